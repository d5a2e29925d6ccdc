//! Proposes the narrowest config under which runs of an unchanged agent agree.

mod dates;
mod globs;
mod names;
mod presets;
mod roots;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

use self::dates::Dates;
pub use self::globs::VaryingName;
use self::presets::unrelayed;
pub use self::presets::{Unrelayed, presets};
pub use self::roots::{ProposedRoot, propose_roots, run_id_warning};

use crate::kind::{Kind, RuleKey};
use crate::knowledge::Preset;
use crate::knowledge::commands::known_part;
use crate::policy::Policy;
use crate::run::{Capability, EquivalentPorts, Run, parse_endpoint, split_root};
use crate::text::Word;

/// The capabilities of one run, with a write standing for its read.
type Seen = BTreeSet<Capability>;

/// What is stable across the runs, what varies, and what absorbs it.
#[derive(Debug, Default)]
pub struct NoiseFloor {
    /// How many capabilities of each kind every run has.
    pub stable: BTreeMap<Kind, usize>,
    /// How many distinct paths lie under each root.
    pub rooted: BTreeMap<String, usize>,
    pub presets: Vec<Preset>,
    pub ports: EquivalentPorts,
    pub unrelayed: Vec<Unrelayed>,
    pub names: Vec<VaryingName>,
    /// What no rule absorbs, with the number of runs that have it.
    pub unexplained: Vec<(Capability, usize)>,
    /// Whether each run did something of one kind that no other did, as the next one then will.
    pub is_never_the_same: bool,
    /// The commands that could not be read.
    pub unreadable: BTreeSet<String>,
    /// A few tracked files that the first run changed, so that the next may have found its work done.
    pub changed_at_first: Vec<String>,
}

/// Measures runs under the proposed roots, and a policy of these presets.
pub fn noise_floor(recorded: &[Run], policy: Policy, presets: Vec<Preset>) -> NoiseFloor {
    let capabilities = |run: &Run| -> Seen {
        let grants = policy.grants(run).capabilities;
        grants.iter().map(Capability::from).collect()
    };
    let mut runs: Vec<Seen> = recorded.iter().map(capabilities).collect();
    let mut floor = NoiseFloor { presets, unrelayed: unrelayed(recorded), ..NoiseFloor::default() };
    let paths: BTreeSet<_> =
        runs.iter().flatten().filter(|used| used.kind.is_path()).map(|used| &used.value).collect();
    for (root, _) in paths.into_iter().filter_map(|path| split_root(path)) {
        *floor.rooted.entry(root.to_owned()).or_default() += 1;
    }

    floor.ports = lookup_ports(&runs);
    let fold = |used: &Capability| match floor.ports.spellings(&used.value).last() {
        Some(value) if used.kind == Kind::Endpoint => Capability { value: value.into(), ..*used },
        _ => used.clone(),
    };
    runs = runs.iter().map(|run| run.iter().map(fold).collect()).collect();
    let varied = varying(&runs);

    // Two runtimes differ by design, so only runs of one runtime show that a name is generated.
    let mut by_runtime = BTreeMap::<_, Vec<_>>::new();
    for (whole, run) in recorded.iter().zip(&runs) {
        by_runtime.entry(whole.runtime()).or_default().push((whole.info.id.as_str(), run));
    }
    let recorded_on =
        recorded.iter().filter_map(|run| Date::strptime("run_%Y%m%d", run.info.id.get(..12)?).ok());
    let dates = Dates::around(BTreeSet::from_iter(recorded_on.chain([policy.today])).into_iter());
    floor.names = globs::varying_names(by_runtime.values(), &dates);
    for name in &mut floor.names {
        name.is_created = name
            .examples
            .iter()
            .all(|path| recorded.iter().all(|run| is_only_created(run, name.kind, path)));
    }
    let absorbed: BTreeSet<_> = floor
        .names
        .iter()
        .flat_map(|name| name.examples.iter().map(|path| (name.kind.key(), path.as_str())))
        .collect();
    let is_absorbed = |used: &Capability| {
        [RuleKey::Files, RuleKey::Execs].contains(&used.kind.key())
            && absorbed.contains(&(used.kind.key(), &*used.value))
    };
    for capability in runs
        .iter()
        .take(1)
        .flatten()
        .filter(|used| !varied.contains_key(used) && !is_absorbed(used))
    {
        *floor.stable.entry(capability.kind).or_default() += 1;
    }
    floor.unexplained = varied
        .iter()
        .filter(|(used, _)| !is_absorbed(used))
        .map(|(used, count)| (used.clone(), *count))
        .collect();
    let has_its_own = |run: &Seen, kind| {
        floor
            .unexplained
            .iter()
            .any(|(used, count)| *count == 1 && used.kind == kind && run.contains(used))
    };
    floor.is_never_the_same = by_runtime.len() == 1
        && Kind::all().any(|kind| runs.iter().all(|run| has_its_own(run, kind)));
    let commands = recorded
        .iter()
        .flat_map(|run| run.capabilities.iter())
        .filter(|used| used.kind == Kind::Command);
    floor.unreadable = commands
        .filter(|used| known_part(used.value).is_some())
        .map(|used| used.value.to_owned())
        .collect();
    if let [first, _, ..] = recorded {
        floor.changed_at_first = changed_tracked_files(first).map(str::to_owned).collect();
    }
    floor
}

fn changed_tracked_files(run: &Run) -> impl Iterator<Item = &str> {
    let changes = run.records().filter(|(act, record)| {
        record.tracked && act.succeeded() && matches!(act.kind, Kind::Write | Kind::Delete)
    });
    // Making a folder that is there already is a write too.
    let is_a_folder = |path: &str| {
        run.records().any(|(other, _)| {
            other.value.strip_prefix(path).is_some_and(|rest| rest.starts_with('/'))
        })
    };
    BTreeSet::from_iter(changes.map(|(act, _)| &*act.value))
        .into_iter()
        .filter(move |path| !is_a_folder(path))
        .take(3)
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

/// Returns what some of the runs have and others lack, with how many have it.
fn varying(runs: &[Seen]) -> BTreeMap<Capability, usize> {
    let mut counts = BTreeMap::<_, usize>::new();
    for capability in runs.iter().flatten() {
        *counts.entry(capability).or_default() += 1;
    }
    counts
        .into_iter()
        .filter(|(_, count)| *count < runs.len())
        .map(|(used, count)| (used.clone(), count))
        .collect()
}

/// Returns port 0 with the one port that looked-up addresses are mostly used on. A third port would
/// be made equivalent to that one for every address, as SSH to HTTPS.
fn lookup_ports(runs: &[Seen]) -> EquivalentPorts {
    let endpoints = runs.iter().flatten().filter(|used| used.kind == Kind::Endpoint);
    let endpoints: BTreeSet<_> = endpoints.filter_map(|used| parse_endpoint(&used.value)).collect();
    let mut addresses = BTreeMap::<u16, usize>::new();
    for used in endpoints
        .iter()
        .filter(|used| used.port() != 0 && endpoints.contains(&(used.ip(), 0).into()))
    {
        *addresses.entry(used.port()).or_default() += 1;
    }
    let usual = addresses.into_iter().max_by_key(|&(port, count)| (port == 443, count));
    EquivalentPorts(usual.into_iter().flat_map(|(port, _)| [0, port]).collect())
}
