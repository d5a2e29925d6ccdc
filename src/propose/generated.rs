//! Chooses the runs to hold against each other, to find the names that are generated.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

use super::dates::Dates;
use super::globs::{VaryingName, varying_names};
use super::{Seen, seen_in};
use crate::kind::Kind;
use crate::policy::Policy;
use crate::run::{Capability, Run};

/// Returns the names that differ from run to run.
pub fn names_of_ordinary_runs(runs: &[Run], policy: Policy) -> Vec<VaryingName> {
    let seen = Vec::from_iter(runs.iter().map(|run| seen_in(run, policy)));
    // Two runtimes differ by design, so only runs of one runtime show that a name is generated.
    let mut by_runtime = BTreeMap::<_, Vec<_>>::new();
    for (run, seen) in runs.iter().zip(&seen) {
        by_runtime.entry(run.runtime()).or_default().push((run.info.id.as_str(), seen));
    }
    let runs = Vec::from_iter(runs);
    let mut names = varying_names(by_runtime.values(), &dates_of(&runs, policy.today));
    for name in &mut names {
        let is_created = |path: &String| runs.iter().all(|it| is_only_created(it, name.kind, path));
        name.is_created = name.examples.iter().all(is_created);
    }
    names
}

/// Returns the names that differ in the copy of the checkout: those that hold its name, and those that
/// are made from its path. Real use may have left such a file, so none is only `is_created`.
pub fn names_of_cold_replay(ordinary: &Run, cold: &Run, policy: Policy) -> Vec<VaryingName> {
    let runs = [ordinary, cold];
    let [in_ordinary, in_cold] = runs.map(|run| seen_in(run, policy));
    // Each path is compared with a mark for the checkout's name. One that both have holds it by chance.
    let mut unmarked = BTreeMap::<String, BTreeSet<String>>::new();
    let mut marked = |run: &Run, own: &Seen, other: &Seen| -> Seen {
        let mark = |used: &Capability| {
            let name = run.speller.checkout_name.in_every_place(&used.value);
            let value = name.filter(|_| !other.contains(used)).unwrap_or(used.value.to_string());
            unmarked.entry(value.clone()).or_default().insert(used.value.to_string());
            Capability { value: value.into(), ..*used }
        };
        own.iter().map(mark).collect()
    };
    let seen = [marked(ordinary, &in_ordinary, &in_cold), marked(cold, &in_cold, &in_ordinary)];
    let pair = Vec::from_iter(runs.iter().map(|run| run.info.id.as_str()).zip(&seen));

    let mut names = varying_names([&pair].into_iter(), &dates_of(&runs, policy.today));
    let cold_paths = BTreeSet::from_iter(in_cold.iter().map(|used| &*used.value));
    for name in &mut names {
        name.examples = name.examples.iter().flat_map(|path| &unmarked[path]).cloned().collect();
        name.follows_the_checkout = true;
    }
    names.retain(|name| name.examples.iter().any(|path| cold_paths.contains(path.as_str())));
    names
}

fn dates_of(runs: &[&Run], today: Date) -> Dates {
    let recorded_on =
        runs.iter().filter_map(|run| Date::strptime("run_%Y%m%d", run.info.id.get(..12)?).ok());
    Dates::around(BTreeSet::from_iter(recorded_on.chain([today])).into_iter())
}

/// Returns whether a run's trace shows no such use of a path but after the run made it.
fn is_only_created(run: &Run, kind: Kind, path: &str) -> bool {
    let acts = run
        .acts_of(kind, path)
        .chain(run.acts_of(Kind::Read, path))
        .chain(run.acts_of(Kind::Delete, path));
    let mut records =
        acts.filter(|act| act.succeeded() || act.kind == kind).filter_map(|act| act.record());
    run.has_causes() && records.all(|record| record.made.is_some())
}
