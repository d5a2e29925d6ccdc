//! What goes into a lock, and which runs must not.

use std::collections::BTreeSet;

use super::{Finding, compare, evidence};
use crate::config::{Config, Rule};
use crate::diagnostic::Code;
use crate::kind::{Aspect, Kind};
use crate::policy::{Policy, Subject};
use crate::run::{Footprint, Run, Use, mask_redactions};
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

/// Returns the part of a run that a lock keeps: no more than the gate needs, in one spelling.
pub fn baseline_of(run: &Run, policy: Policy) -> Footprint {
    let grants = policy.grants(run);
    let lacks_a_rule = |subject: Subject| policy.decide(subject).allowed_by.is_empty();
    let mut lines = Vec::new();
    for Use { kind, value, reach } in grants.capabilities.iter() {
        // A rule that names one token says nothing of the next run's, so the lock must.
        let masked = mask_redactions(value);
        let masked = masked.as_deref().map(|masked| Subject::named(kind, masked, &run.roots));
        if own_acts(run, kind, value).chain(masked).any(lacks_a_rule) {
            let highest_port = match kind {
                Kind::Endpoint => policy.config.ports.spellings(value).last(),
                _ => None,
            };
            lines.push((kind, highest_port.as_deref().unwrap_or(value).into(), reach));
        }
    }
    Footprint { capabilities: lines.into_iter().collect(), ..grants }.into_locked()
}

/// Returns the rules that match something of these runs.
pub fn rules_used<'a>(runs: &[Run], policy: Policy<'a>) -> Vec<&'a Rule> {
    let mut used = BTreeSet::new();
    for run in runs {
        let acts = run.capabilities.iter().flat_map(|used| own_acts(run, used.kind, used.value));
        used.extend(acts.flat_map(|act| policy.decide(act).matched).map(|hit| hit.rule));
    }
    used.into_iter().map(|index| &policy.config.rules[index]).collect()
}

/// Returns the acts that make up a capability.
fn own_acts<'a>(run: &'a Run, kind: Kind, value: &str) -> impl Iterator<Item = Subject<'a>> {
    let acts = run.acts_of(kind, value).filter(move |act| act.kind == kind && act.is_capability());
    acts.map(|act| Subject::of(run, act))
}
