//! What must be true of an act, besides its value, for an `allow` rule to cover it.

use crate::kind::{Kind, Manners};
use crate::run::{Act, ActRecord, ActResult, Detail, Made};
use crate::text::{apply, word};

#[apply(word)]
pub enum Only {
    Missing,
    Created,
    Scratch,
    Tracked,
    Folder,
    State,
}

#[derive(Debug, Clone, Default)]
pub struct Conditions {
    /// The programs that may be the one to act; any if there are none.
    pub by: Vec<String>,
    pub only: Option<Only>,
    /// What `as` lists; any manner if there are none. A read has no manner, and needs none.
    pub manners: Manners,
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        self.by.is_empty() && self.only.is_none() && self.manners.is_empty()
    }

    /// `actor` holds the names that the acting process goes by. With no record, no condition holds.
    pub fn hold_for(&self, act: Option<&Act>, actor: &[String]) -> bool {
        let is_by = self.by.is_empty() || self.by.iter().any(|name| actor.contains(name));
        let is_listed = |act: &Act| {
            act.kind == Kind::Read || act.manner().is_some_and(|it| self.manners.contains(it))
        };
        let record = act.and_then(Act::record);
        is_by
            && (self.manners.is_empty() || act.is_some_and(is_listed))
            && self.only.is_none_or(|only| record.is_some_and(|record| only.holds_for(record)))
    }
}

impl Only {
    fn holds_for(self, act: &ActRecord) -> bool {
        match self {
            Self::Missing => act.kind == Kind::Read && act.result == ActResult::Missing,
            Self::Created => act.made.is_some(),
            Self::Scratch => act.made == Some(Made::Scratch),
            Self::Tracked => act.tracked,
            Self::Folder => act.details.contains(&Detail::ListsFolder),
            Self::State => act.details.contains(&Detail::MayBeState),
        }
    }
}
