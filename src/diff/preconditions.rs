//! The v0 preconditions, and the status that follows from them.

use serde::Serialize;

use crate::diagnostic::{Code, Problem, Problems};
use crate::run::{Flaw, RunInfo, Side, Soundness};

/// Whether the evidence behind a diff is whole. It says nothing of what differs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(serde::Serialize, serde::Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    /// Every precondition holds.
    Clean,
    /// A run lacks a layer, or lost events.
    #[serde(rename = "partial:health")]
    #[strum(serialize = "partial:health")]
    PartialHealth,
    /// A run's tool calls are not cleanly tied to policy decisions.
    #[serde(rename = "partial:correlation")]
    #[strum(serialize = "partial:correlation")]
    PartialCorrelation,
}

/// In the contract's names and order.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Preconditions {
    pub base_health_clean: bool,
    pub head_health_clean: bool,
    pub base_correlation_clean: bool,
    pub head_correlation_clean: bool,
    pub stable_tool_call_ids_required: bool,
    pub stable_tool_call_ids_present: bool,
}

impl Preconditions {
    pub fn new(base: Soundness, head: Soundness) -> Self {
        Self {
            base_health_clean: base.health_clean,
            head_health_clean: head.health_clean,
            base_correlation_clean: base.correlation_clean,
            head_correlation_clean: head.correlation_clean,
            stable_tool_call_ids_required: true,
            stable_tool_call_ids_present: base.and(head).stable_tool_call_ids_present,
        }
    }

    pub fn status(self) -> Status {
        if !(self.base_health_clean && self.head_health_clean) {
            Status::PartialHealth
        } else if !(self.base_correlation_clean
            && self.head_correlation_clean
            && self.stable_tool_call_ids_present)
        {
            Status::PartialCorrelation
        } else {
            Status::Clean
        }
    }
}

/// Returns one problem for a side's health and one for its correlation, each showing every field at
/// fault.
pub fn flaws(side: Side, run: &RunInfo) -> Problems {
    let problem = |code, subject: &str, flaws: Vec<Flaw>| {
        let reasons: Vec<_> = flaws.iter().map(|flaw| flaw.what.as_str()).collect();
        let message = format!("the {side}'s {subject} is not clean: {}", reasons.join(", "));
        (!flaws.is_empty())
            .then(|| Problem::new(code, message).at(flaws.into_iter().map(|flaw| flaw.at)))
    };
    let correlation = run
        .correlation
        .iter()
        .flat_map(|report| report.flaws().into_iter().chain(report.id_flaw()));
    let health = problem(Code::PartialHealth, "health", run.health.flaws());
    health
        .into_iter()
        .chain(problem(Code::PartialCorrelation, "correlation", correlation.collect()))
        .collect()
}
