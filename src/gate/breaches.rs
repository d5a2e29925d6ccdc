//! Gathers the acts that break a `never` rule into findings.

use std::collections::{BTreeMap, HashSet};

use super::Finding;
use crate::config::{Hit, one_for_each_rule};
use crate::diagnostic::Code;
use crate::policy::Policy;
use crate::run::{Act, Role, Run};

/// The findings of a run that is compared with nothing.
pub fn forbidden(run: &Run, policy: Policy) -> Vec<Finding> {
    let decided = run.acts.iter().map(|act| (act, policy.forbidding(run, act)));
    findings(run, decided.filter(|(_, broken)| !broken.is_empty()).collect())
}

/// One finding for each capability, from the acts that broke rules and the rules that each broke.
pub fn findings(run: &Run, mut breaches: Vec<(&Act, Vec<Hit>)>) -> Vec<Finding> {
    // A write stands for the reads of its file, unless a trace says more of those.
    breaches.retain(|(act, _)| {
        act.record().is_some() || !run.capabilities.uses(&act.value).is_covered(act.kind)
    });
    // An act that is forbidden as it was named needs no second finding under its real path.
    let compared = breaches.iter().filter(|(act, _)| act.role != Role::Uncompared);
    let named: HashSet<_> = compared.map(|(act, _)| run.roots.unrooted(&act.value)).collect();
    breaches.retain(|(act, _)| act.role != Role::Uncompared || !named.contains(&*act.raw));

    let mut by_capability = BTreeMap::<_, Vec<_>>::new();
    for (act, broken) in breaches {
        by_capability.entry((act.kind, &act.value)).or_default().extend(broken);
    }
    let each = by_capability.into_iter().map(|((kind, value), broken)| Finding {
        rules: one_for_each_rule(broken),
        ..Finding::of(Code::Never, kind, value)
    });
    each.collect()
}
