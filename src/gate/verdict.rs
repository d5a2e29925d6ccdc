//! What the gate concludes.

use super::Finding;
use crate::diagnostic::Code;
use crate::kind::Kind;
use crate::run::{Capability, Reach, Unobserved, Use};

/// The gate's answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(serde::Serialize, serde::Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    /// No addition was observed.
    Pass,
    /// The agent has a capability that is new or forbidden.
    Fail,
    /// The evidence cannot tell.
    Inconclusive,
}

impl Outcome {
    pub(crate) fn of(findings: usize, gaps: usize) -> Self {
        match (findings, gaps) {
            (1.., _) => Self::Fail,
            (0, 1..) => Self::Inconclusive,
            (0, 0) => Self::Pass,
        }
    }
}

/// What one `allow` rule let through that no base has.
#[derive(Debug, Clone)]
pub struct Allowed {
    pub rule: usize,
    pub capabilities: Vec<Capability>,
}

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// What fails the gate, the most serious first.
    pub findings: Vec<Finding>,
    /// Why the evidence cannot tell.
    pub gaps: Vec<Finding>,
    /// Warnings and notes.
    pub notices: Vec<Finding>,
    pub allowed: Vec<Allowed>,
    pub removed: Vec<Capability>,
    /// How many of the head's capabilities a base has too.
    pub known: usize,
    pub unobserved: Vec<Unobserved>,
}

impl Verdict {
    pub fn outcome(&self) -> Outcome {
        Outcome::of(self.findings.len(), self.gaps.len())
    }

    /// Returns what the rules let through, each once however many rules match it.
    pub fn allowed_capabilities(&self) -> Vec<&Capability> {
        let mut all: Vec<_> =
            self.allowed.iter().flat_map(|allowed| &allowed.capabilities).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Returns what a rule may be written for. One for a daemon would also hide the work that was cut off.
    pub fn waivable(&self) -> impl Iterator<Item = Use<'_>> {
        let new = self.findings.iter().filter_map(|finding| {
            let used = Use::new(finding.code.new_kind()?, &finding.value, Reach::Done);
            Some(Use { manners: finding.manners(), ..used })
        });
        let was_cut_off = |program: &str| {
            self.gaps.iter().any(|gap| gap.code == Code::WorkCutOff && *gap.value == *program)
        };
        new.filter(move |used| used.kind != Kind::Daemon || !was_cut_off(used.value))
    }

    /// Returns the capabilities that fail only for being new.
    pub fn new_capabilities(&self) -> impl Iterator<Item = (Kind, &str)> {
        self.findings.iter().filter_map(|finding| Some((finding.code.new_kind()?, &*finding.value)))
    }
}
