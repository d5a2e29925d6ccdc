//! What a run's recorder observed, and what it left out.

use std::collections::{BTreeMap, BTreeSet};

use super::{Member, Side};
use crate::kind::{Access, Aspect};
use crate::knowledge::{is_dropped_by_runner, is_installed};
use crate::text::Word;

#[derive(Debug, Clone, Default)]
pub struct Coverage {
    pub aspects: BTreeSet<Aspect>,
    /// What the run is known to have used where its recorder could not look.
    pub evaded: BTreeSet<Aspect>,
    pub saw_mcp: bool,
    pub omitted: Omitted,
    /// Whether the kernel layer lacks what the surface has, with no manifest to say that it is whole.
    pub seems_cut: bool,
    /// How many records of each layer are of an unknown kind, or have no value.
    pub unread: Vec<(Member, usize)>,
}

impl Coverage {
    /// Returns that of a recording by Assay-Runner with every layer.
    pub fn of_runner() -> Self {
        let aspects = [Aspect::AccessModes, Aspect::ExitStatus, Aspect::Policy, Aspect::Sdk].into();
        Self { aspects, omitted: Omitted::SystemOpens, ..Self::default() }
    }

    /// Returns what it says nothing about: what the run evaded, and what it lacks of the aspects
    /// that every reader expects or that this one `wants`.
    pub fn unobserved(&self, wants: &BTreeSet<Aspect>) -> Vec<Aspect> {
        let is_lacking = |aspect: &Aspect| {
            (aspect.is_expected() || wants.contains(aspect)) && !self.aspects.contains(aspect)
        };
        Aspect::all().filter(|aspect| is_lacking(aspect) || self.evaded.contains(aspect)).collect()
    }
}

#[derive(Debug, Clone, serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "unobserved")]
pub struct Unobserved {
    pub aspect: Aspect,
    pub sides: Vec<Side>,
}

impl Unobserved {
    /// Returns what either side of a comparison says nothing about.
    pub fn between(base: &Coverage, head: &Coverage, wants: &BTreeSet<Aspect>) -> Vec<Self> {
        let mut by_aspect = BTreeMap::<_, Vec<_>>::new();
        for (side, coverage) in [(Side::Base, base), (Side::Head, head)] {
            for aspect in coverage.unobserved(wants) {
                by_aspect.entry(aspect).or_default().push(side);
            }
        }
        by_aspect.into_iter().map(|(aspect, sides)| Self { aspect, sides }).collect()
    }
}

/// The opens that a recorder leaves out by design.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Omitted {
    /// Assay-Runner drops every open in some folders, writes included.
    #[default]
    SystemOpens,
    /// `assay-diff record` drops reads of what is installed.
    InstalledReads,
    /// `assay-diff record --keep-all`
    Nothing,
}

impl Omitted {
    /// Returns whether such an open of this resolved path is left out.
    pub fn includes(self, path: &str, access: Access) -> bool {
        match self {
            Self::SystemOpens => is_dropped_by_runner(path),
            Self::InstalledReads => access == Access::Read && is_installed(path),
            Self::Nothing => false,
        }
    }
}
