//! Proposes the presets and the relay.

use std::collections::{BTreeMap, BTreeSet};

use crate::kind::{Aspect, Kind};
use crate::knowledge::{APIS, CodingAgent, Occasion, Preset, Provider, coding_agents, family_of};
use crate::path::short_name;
use crate::policy::signs_of_work;
use crate::run::{Detail, Run, SignOfWork};
use crate::text::Word;

/// Returns the presets that these runs have use for. Their conditions need every run to have a
/// trace. `is_live` if a real model answered any of them, or the run that their cassette was
/// recorded from.
pub fn presets(runs: &[Run], cold: Option<&Run>, is_live: bool) -> Vec<Preset> {
    if !runs.iter().all(|run| run.observed(Aspect::Trace)) {
        return Vec::new();
    }
    let starts =
        runs.iter().chain(cold).flat_map(Run::records).filter(|(act, _)| act.kind == Kind::Exec);
    let programs = starts.flat_map(|(act, record)| [&*act.value, &record.value]);
    let ran: BTreeSet<_> = programs.map(short_name).map(family_of).collect();
    let varies = is_live && model_varies(runs);
    let writes_in_work =
        |run| signs_of_work(run).is_some_and(|signs| signs.contains(&SignOfWork::WorkChange));
    let is_of_use = |preset: &Preset| match preset.data().proposed_for {
        Occasion::OwnPrograms => {
            preset.data().programs.keys().any(|name| ran.contains(name.as_str()))
                || runs.iter().any(|run| run.coding_agents.contains(preset))
        }
        Occasion::EveryRun => true,
        Occasion::AnotherPreset => false,
        Occasion::LiveModel => varies,
        Occasion::LiveEdits => varies && runs.iter().any(writes_in_work),
    };
    let (mut proposed, mut wanted) =
        (BTreeSet::new(), Vec::from_iter(Preset::all().filter(is_of_use)));
    while let Some(preset) = wanted.pop() {
        if proposed.insert(preset) {
            wanted.extend(preset.data().needs.iter().filter_map(|name| Preset::parse(name)));
        }
    }
    proposed.into_iter().collect()
}

/// Returns whether the model chooses programs, or was seen to take another path. Two short runs may look
/// alike though it does.
///
/// A script may start a program only in its first run, which is no variation: there, one run has
/// all that the other has.
fn model_varies(runs: &[Run]) -> bool {
    let calls = Vec::from_iter(
        runs.iter().map(|run| tally(run.calls.iter().map(|call| call.tool.as_str()))),
    );
    let programs =
        Vec::from_iter(runs.iter().map(|run| {
            tally(run.processes.starters().map(|process| short_name(&process.program)))
        }));
    let starts_one_more_often = |own: &Tally| {
        programs.iter().any(|other| own.iter().any(|(name, count)| other.get(name) < Some(count)))
    };
    // Two runtimes differ by design.
    let is_one_agent = runs
        .iter()
        .all(|run| (run.runtime(), &run.frameworks) == (runs[0].runtime(), &runs[0].frameworks));
    let has_a_shell = |run: &Run| run.acts.iter().any(|act| act.has(Detail::ChosenByModel));
    runs.iter().any(|run| !run.coding_agents.is_empty() || has_a_shell(run))
        || (is_one_agent
            && (calls.iter().any(|own| *own != calls[0])
                || programs.iter().all(starts_one_more_often)))
}

type Tally<'a> = BTreeMap<&'a str, usize>;

fn tally<'a>(names: impl Iterator<Item = &'a str>) -> Tally<'a> {
    let mut counts = Tally::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts
}

/// What a run used with no relay.
#[derive(Debug)]
pub enum Unrelayed {
    Model(&'static Provider),
    Agent(Preset, &'static CodingAgent),
}

pub fn unrelayed(runs: &[Run]) -> Vec<Unrelayed> {
    let without_relay = || runs.iter().filter(|run| !run.compared.contains(&Aspect::ModelCalls));
    let agents = coding_agents()
        .filter(|(preset, _)| without_relay().any(|run| run.coding_agents.contains(preset)));
    let agents = Vec::from_iter(agents.map(|(preset, agent)| Unrelayed::Agent(preset, agent)));
    if !agents.is_empty() {
        return agents;
    }
    let used = APIS.providers.iter().filter(|provider| {
        let endpoint = format!("{}:443", provider.host);
        without_relay().any(|run| run.capabilities.uses(&endpoint).get(Kind::Endpoint).is_some())
    });
    used.map(Unrelayed::Model).collect()
}
