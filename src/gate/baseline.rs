//! What goes into a lock, and which runs must not.

use std::collections::BTreeSet;

use super::{Finding, breaches, evidence};
use crate::config::{Config, Rule};
use crate::diagnostic::Code;
use crate::kind::{Aspect, Kind};
use crate::policy::Policy;
use crate::run::{Act, Capabilities, Footprint, Run, Use, Witness, mask_redactions};
use crate::text::Word;

/// Why a run cannot stand as a baseline: its `never` findings, then its damage.
pub fn refusals(run: &Run, policy: Policy) -> Vec<Finding> {
    [breaches::forbidden(run, policy), unsoundness(run, policy.config)].concat()
}

/// Why a run cannot be added to a version 2 lock.
pub fn lost_trace() -> Finding {
    let detail = "the lock is version 2, and the run has no trace".to_owned();
    Finding::about(Code::LostObservation, Aspect::Trace.as_str(), detail)
}

/// What is wrong with a run's evidence.
pub fn unsoundness(run: &Run, config: &Config) -> Vec<Finding> {
    evidence::damage("run", run, config)
        .into_iter()
        .chain(evidence::crash("run", run))
        .chain(evidence::shortfalls("run", run))
        .collect()
}

/// The part of a run that a lock keeps: no more than the gate needs, in one spelling.
pub fn baseline_of(run: &Run, policy: Policy) -> Footprint {
    let grants = policy.grants(run);
    let is_allowed = |act: &Act| policy.allows(run, act);
    let needs_a_line = |&Use { kind, value, .. }: &Use| {
        // A rule that names one token says nothing of the next run's, so the lock must.
        let masked = mask_redactions(value)
            .map(|masked| Act::new(kind, &masked, Witness::Surface { offset: None }));
        !own_acts(run, kind, value).chain(&masked).all(is_allowed)
    };
    let lines =
        grants.capabilities.iter().filter(needs_a_line).map(|Use { kind, value, reach }| {
            let highest_port =
                policy.config.ports.spellings(value).last().filter(|_| kind == Kind::Endpoint);
            (kind, highest_port.as_deref().unwrap_or(value).into(), reach)
        });
    let capabilities = Capabilities::from_iter(lines);
    let capabilities =
        if run.has_details() { capabilities.with_reads_apart() } else { capabilities };
    Footprint { capabilities, ..grants }
}

/// The rules that allow something of these runs.
pub fn rules_used<'a>(runs: &[Run], policy: Policy<'a>) -> Vec<&'a Rule> {
    let mut used = BTreeSet::new();
    for run in runs {
        let acts = run.capabilities.iter().flat_map(|used| own_acts(run, used.kind, used.value));
        used.extend(acts.flat_map(|act| policy.allowing(run, act)).map(|hit| hit.rule));
    }
    used.into_iter().map(|index| &policy.config.rules[index]).collect()
}

/// The acts that make up a capability.
fn own_acts<'a>(run: &'a Run, kind: Kind, value: &str) -> impl Iterator<Item = &'a Act> {
    run.acts_of(kind, value).filter(move |act| act.kind == kind && act.is_capability())
}
