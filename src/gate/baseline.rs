//! Which runs must not go into a lock, and which rules they use.

use std::collections::BTreeSet;

use super::{Finding, compare, evidence};
use crate::config::{Config, Rule};
use crate::diagnostic::Code;
use crate::kind::Aspect;
use crate::policy::{Policy, Subject};
use crate::run::Run;
use crate::text::Word;

/// Returns why a run cannot stand as a baseline: its `never` findings, then its damage.
pub fn refusals(run: &Run, policy: Policy) -> Vec<Finding> {
    [compare::forbidden(run, policy), unsoundness(run, policy.config)].concat()
}

/// Returns why a run cannot be added to a version 2 lock.
pub fn lost_trace() -> Finding {
    let detail = "the lock is version 2, and the run has no trace".to_owned();
    Finding::about(Code::LostObservation, Aspect::Trace.as_str(), detail)
}

/// Returns what is wrong with a run's evidence.
pub fn unsoundness(run: &Run, config: &Config) -> Vec<Finding> {
    evidence::damage("run", run, config)
        .into_iter()
        .chain(evidence::crash("run", run))
        .chain(evidence::shortfalls("run", run, &|_| None))
        .collect()
}

/// Returns the rules that match something of these runs.
pub fn rules_used<'a>(runs: &[Run], policy: Policy<'a>) -> Vec<&'a Rule> {
    let mut used = BTreeSet::new();
    for run in runs {
        let acts = run
            .capabilities
            .iter()
            .flat_map(|used| Subject::all_behind(run, used.kind, used.value));
        used.extend(acts.flat_map(|act| policy.decide(act).matched).map(|hit| hit.rule));
    }
    used.into_iter().map(|index| &policy.config.rules[index]).collect()
}
