//! The kinds of capability. Each is one [`Row`] in `table.rs`, from which the gate, the config, the
//! lock, the reports and the schemas all follow.

mod aspect;
mod manner;
mod table;

pub use self::aspect::Aspect;
pub use self::manner::{Manner, Manners};
pub use self::table::{Kind, RuleKey};
use crate::text::{Word, apply, word};

/// All that is particular to one kind. Its word in the lock and in JSON is its variant's name.
#[derive(Debug)]
pub struct Row {
    /// Heads its row in a table of counts.
    pub title: &'static str,
    /// Completes "forbidden ..." and "3 ...s".
    pub noun: &'static str,
    /// Its place among new capabilities in a report. The most serious has the lowest.
    pub rank: u8,
    /// Where a rule lists it. Kinds that share a key share `syntax` and `patterns`.
    pub key: RuleKey,
    pub syntax: Syntax,
    /// What that key takes, as the config's schema describes it.
    pub patterns: &'static str,
    /// The `access` that an `allow` needs to cover it.
    pub access: Access,
    /// A lesser kind that having this one grants too.
    pub implies: Option<Kind>,
    /// `None` if every recording observes it.
    pub needs: Option<Needs>,
    /// The finding for one that no base has.
    pub code: NewCode,
    /// Completes "no base can tell whether ... is new".
    pub this: &'static str,
}

/// What a run must have observed for a kind to be compared.
#[derive(Debug)]
pub struct Needs {
    pub any_of: &'static [Aspect],
    /// What one is, against bases that observed none of them.
    pub otherwise: Unwatched,
    /// Why a `never` cannot see it in a head that observed none of them, and what to do.
    pub lack: &'static str,
    pub cure: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unwatched {
    NotComparable,
    StillNew,
}

#[derive(Debug)]
pub struct NewCode {
    pub word: &'static str,
    pub headline: &'static str,
    pub meaning: &'static str,
    pub remedy: &'static str,
}

/// How a kind's values are spelled, and so how its patterns are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// A path, which may be a folder.
    File,
    /// The path of a program.
    Program,
    /// A path, or `@name`.
    Socket,
    /// An address and a port.
    Endpoint,
    /// An address and a port, or `@name`.
    Listener,
    /// A program's name and a few words.
    Command,
    Name,
    /// `DECISION:TOOL`
    Decision,
}

impl Syntax {
    pub fn is_path(self) -> bool {
        match self {
            Self::File | Self::Program | Self::Socket => true,
            Self::Endpoint | Self::Listener | Self::Command | Self::Name | Self::Decision => false,
        }
    }
}

#[apply(word)]
pub enum Access {
    Read,
    Write,
}

impl Kind {
    pub fn key(self) -> RuleKey {
        self.row().key
    }

    pub fn syntax(self) -> Syntax {
        self.row().syntax
    }

    pub fn is_path(self) -> bool {
        self.syntax().is_path()
    }

    /// Returns whether the agent's own logs tell of it, in either view.
    pub fn is_from_a_log(self) -> bool {
        self.row().needs.as_ref().is_some_and(|needs| needs.any_of.contains(&Aspect::Policy))
    }

    /// Returns whether each act of this kind has a [`Manner`], unless an earlier release recorded it.
    /// In any other kind, an act that has none grants every manner.
    pub fn always_has_a_manner(self) -> bool {
        matches!(self, Self::Chmod | Self::Signal)
    }

    /// Returns whether only the full view has it.
    pub fn needs_trace(self) -> bool {
        let needs = self.row().needs.as_ref();
        needs.is_some_and(|needs| {
            matches!(
                needs.any_of,
                [Aspect::Trace | Aspect::Daemons | Aspect::Details | Aspect::Requests]
            )
        })
    }

    pub fn by_rank() -> Vec<Self> {
        let mut kinds: Vec<_> = Self::all().collect();
        kinds.sort_by_key(|kind| kind.row().rank);
        kinds
    }

    /// Returns every kind, in the order of the config's keys, and under each the least serious
    /// first.
    pub fn by_key() -> impl Iterator<Item = Self> {
        let mut kinds = Self::by_rank();
        kinds.reverse();
        kinds.sort_by_key(|kind| kind.key());
        kinds.into_iter()
    }
}

impl RuleKey {
    /// Returns the kinds that a pattern under this key matches.
    pub fn kinds(self) -> impl Iterator<Item = Kind> {
        Kind::all().filter(move |kind| kind.key() == self)
    }

    /// Returns the kind that such a pattern stands for when the rule says nothing of `access`.
    pub fn plain_kind(self) -> Kind {
        let plain = self.kinds().find(|kind| kind.row().access == Access::Read);
        plain.expect("a test finds one for every key")
    }

    pub fn syntax(self) -> Syntax {
        self.plain_kind().syntax()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_sort_as_the_lines_of_a_lock_do() {
        assert!(Kind::spellings().is_sorted());
    }

    #[test]
    fn every_key_has_a_plain_kind_and_its_other_kinds_read_patterns_alike() {
        for key in RuleKey::all() {
            let plain = key.plain_kind().row();
            for row in key.kinds().map(Kind::row) {
                assert_eq!((row.syntax, row.patterns), (plain.syntax, plain.patterns), "{key}");
            }
        }
    }
}
