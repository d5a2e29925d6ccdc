//! What must be true of an act, besides its value, for an `allow` rule to cover it.

use crate::kind::Kind;
use crate::run::{ActRecord, ActResult, Detail, Made};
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
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        self.by.is_empty() && self.only.is_none()
    }

    /// `actor` holds the names that the acting process goes by. With no record, no condition holds.
    pub fn hold_for(&self, record: Option<&ActRecord>, actor: &[String]) -> bool {
        let is_by = self.by.is_empty() || self.by.iter().any(|name| actor.contains(name));
        is_by && self.only.is_none_or(|only| record.is_some_and(|record| only.holds_for(record)))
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
