//! Proposes the narrowest config under which runs of an unchanged agent agree.

mod dates;
mod generated;
mod globs;
mod names;
mod presets;
mod roots;
mod state;

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;

pub use self::generated::names_of_cold_replay;
use self::generated::names_of_ordinary_runs;
pub use self::globs::VaryingName;
use self::presets::unrelayed;
pub use self::presets::{Unrelayed, presets};
pub use self::roots::{ProposedRoot, propose_roots, run_id_warning};
pub use self::state::StateFolder;
use self::state::state_folders;

use crate::config::Config;
use crate::diagnostic::Problems;
use crate::kind::Kind;
use crate::knowledge::Preset;
use crate::knowledge::commands::known_part;
use crate::policy::{Policy, Subject};
use crate::run::{Capability, EquivalentPorts, Run, parse_endpoint, split_root};
use crate::text::Word;

/// The capabilities of one run, with a write standing for its read.
type Seen = BTreeSet<Capability>;

/// Returns those that no rule covers.
fn seen_in(run: &Run, policy: Policy) -> Seen {
    policy.grants_beyond_rules(run).capabilities.iter().map(Capability::from).collect()
}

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
    pub state: Vec<StateFolder>,
    pub names: Vec<VaryingName>,
    /// What no rule absorbs, with the number of ordinary runs that have it.
    pub unexplained: Vec<(Capability, usize)>,
    /// What no rule absorbs, and only the cold replay has.
    pub only_cold: Vec<Capability>,
    /// Whether each run did something of one kind that no other did, as the next one then will.
    pub is_never_the_same: bool,
    /// The commands that could not be read.
    pub unreadable: BTreeSet<String>,
    /// A few tracked files that the first run changed, so that the next may have found its work done.
    pub changed_at_first: Vec<String>,
}

/// Proposes rules for some runs, which were read under the proposed roots. Each kind of rule is for what
/// those before it have left, so `config_with` gives the config that has what is proposed so far.
pub fn noise_floor(
    ordinary: &[Run],
    cold: Option<&Run>,
    presets: Vec<Preset>,
    today: Date,
    config_with: impl Fn(&NoiseFloor) -> Result<Config, Problems>,
) -> Result<NoiseFloor, Problems> {
    let mut floor = NoiseFloor { presets, unrelayed: unrelayed(ordinary), ..NoiseFloor::default() };
    let config = config_with(&floor)?;
    let policy = Policy::without_base(&config, today);
    let runs = Vec::from_iter(ordinary.iter().map(|run| seen_in(run, policy)));
    let paths: BTreeSet<_> =
        runs.iter().flatten().filter(|used| used.kind.is_path()).map(|used| &used.value).collect();
    for (root, _) in paths.into_iter().filter_map(|path| split_root(path)) {
        *floor.rooted.entry(root.to_owned()).or_default() += 1;
    }
    floor.ports = lookup_ports(&runs);
    floor.state = cold.map(|cold| state_folders(ordinary, cold, policy)).unwrap_or_default();

    let config = config_with(&floor)?;
    floor.names = names_of_ordinary_runs(ordinary, Policy::without_base(&config, today));
    if let Some(cold) = cold {
        let config = config_with(&floor)?;
        let policy = Policy::without_base(&config, today);
        floor.names.extend(names_of_cold_replay(&ordinary[0], cold, policy));
    }

    let config = config_with(&floor)?;
    for run in ordinary.iter().chain(cold) {
        floor.note_mode_changes(run, Policy::without_base(&config, today));
    }

    let config = config_with(&floor)?;
    floor.measure(ordinary, cold, Policy::without_base(&config, today));
    Ok(floor)
}

impl NoiseFloor {
    /// A rule covers a mode change only if it names it, so each proposed glob takes note of its own.
    fn note_mode_changes(&mut self, run: &Run, policy: Policy) {
        for act in run.acts.iter().filter(|act| act.kind == Kind::Chmod) {
            let decision = policy.decide(Subject::of(run, act));
            let Some(hit) = decision.too_broad.filter(|_| decision.allowed_by.is_empty()) else {
                continue;
            };
            let of_names = self.names.iter_mut().map(|name| (&name.glob, &mut name.modes));
            let of_state = self.state.iter_mut().map(|folder| (&folder.glob, &mut folder.modes));
            for (glob, modes) in of_names.chain(of_state) {
                if *glob == policy.config.pattern(hit).text {
                    modes.extend(act.manner());
                }
            }
        }
    }

    /// Notes what the proposed rules leave.
    fn measure(&mut self, ordinary: &[Run], cold: Option<&Run>, policy: Policy) {
        let runs = Vec::from_iter(ordinary.iter().map(|run| seen_in(run, policy)));
        let varied = varying(&runs);
        for capability in runs.iter().take(1).flatten().filter(|used| !varied.contains_key(used)) {
            *self.stable.entry(capability.kind).or_default() += 1;
        }
        self.unexplained = varied.into_iter().collect();
        self.only_cold = cold.into_iter().flat_map(|cold| seen_in(cold, policy)).collect();
        self.only_cold.retain(|used| !runs.iter().any(|run| run.contains(used)));

        let has_its_own = |run: &Seen, kind| {
            self.unexplained
                .iter()
                .any(|(used, count)| *count == 1 && used.kind == kind && run.contains(used))
        };
        self.is_never_the_same = ordinary.iter().all(|run| run.runtime() == ordinary[0].runtime())
            && Kind::all().any(|kind| runs.iter().all(|run| has_its_own(run, kind)));
        let commands = ordinary
            .iter()
            .flat_map(|run| run.capabilities.iter())
            .filter(|used| used.kind == Kind::Command);
        self.unreadable = commands
            .filter(|used| known_part(used.value).is_some())
            .map(|used| used.value.to_owned())
            .collect();
        if let [first, _, ..] = ordinary {
            self.changed_at_first = changed_tracked_files(first).map(str::to_owned).collect();
        }
    }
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
