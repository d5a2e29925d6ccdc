//! Brings each scenario's lock, and its cassette, up to date.

use std::collections::{BTreeSet, VecDeque};

use camino::Utf8PathBuf;
use indexmap::IndexSet;

use super::artifact::SortedBundles;
use super::{Turns, chosen, fitted};
use crate::command::baseline::{self, BaselineRequest, LockUpdate};
use crate::command::frontend::Frontend;
use crate::command::output::settled;
use crate::config::{Config, Scenario};
use crate::diagnostic::{Code, Problem, Problems, problem};
use crate::suite::Transcript;

pub struct SuiteRequest {
    /// What every scenario is given. Its workspace has no scenario.
    pub baseline: BaselineRequest,
    /// None stands for all, or for all that have a bundle.
    pub scenarios: Vec<String>,
    /// Unless the agents are run.
    pub bundles: SortedBundles,
    /// Whether `--live` records only the cassettes that a replay finds stale.
    pub only_stale: bool,
}

/// What became of one scenario.
pub struct Updated<'a> {
    pub transcript: Transcript,
    /// The names of all in the suite.
    pub among: &'a [String],
    pub update: Result<Update<'a>, Problems>,
}

pub enum Update<'a> {
    Made(Box<LockUpdate<'a>>),
    /// `--stale` found that its cassette still fits.
    NotStale,
    /// `--stale` did not run it, since it has no recorded cassette.
    Skipped,
}

/// `on_end` is given each scenario as it ends, and writes its files. So a recording that has cost
/// money does not wait for the rest.
pub fn run(
    request: &SuiteRequest,
    front: &dyn Frontend,
    mut on_end: impl FnMut(Updated),
) -> Result<(), Problems> {
    let workspace = &request.baseline.workspace;
    let all = workspace.read_rules()?.scenarios;
    let names = request.names(&all)?;
    let cassette_of = |name: &str| {
        let scenario = Scenario::named(name, &all)?;
        settled(&scenario.cassette_path(&workspace.config)?).ok()
    };

    let (mut turns, mut recorded) =
        (Turns::begin(names.len(), front), BTreeSet::<Utf8PathBuf>::new());
    let (mut waiting, mut done) = (VecDeque::from_iter(&names), Vec::<&String>::new());
    while let Some(name) = waiting.pop_front() {
        let (config, cassette) = (workspace.of_scenario(name).read_rules(), cassette_of(name));
        let has_new_replies = cassette.as_ref().is_some_and(|it| recorded.contains(it));
        let (transcript, update) = turns.take(name, |front| {
            request.update(name, config.as_ref().map_err(Clone::clone)?, has_new_replies, front)
        });
        let is_recorded = request.is_live()
            && matches!(&update, Ok(Update::Made(it)) if it.cassette.is_some() && it.baselined.lock.is_ok());
        on_end(Updated { transcript, among: &names, update });
        if is_recorded && !has_new_replies && !request.baseline.options.check {
            // A new recording has dropped the digests of those that share it, so they go again.
            waiting.extend(done.extract_if(.., |other| cassette_of(other) == cassette));
            recorded.extend(cassette);
        }
        done.push(name);
    }
    Ok(())
}

impl SuiteRequest {
    fn is_live(&self) -> bool {
        self.baseline.runs.agent.as_ref().is_some_and(|agent| agent.live)
    }

    fn names(&self, all: &[Scenario]) -> Result<Vec<String>, Problem> {
        if self.baseline.runs.agent.is_some() || !self.scenarios.is_empty() {
            return chosen(&self.scenarios, all, &self.baseline.workspace.config);
        }
        let with_bundles = self.bundles.of_scenarios.iter().map(|(name, _)| name.clone());
        Ok(IndexSet::<String>::from_iter(with_bundles).into_iter().collect())
    }

    /// `has_new_replies` if another scenario has just recorded the cassette that this one shares.
    fn update<'a>(
        &self,
        name: &str,
        config: &'a Config,
        has_new_replies: bool,
        front: &dyn Frontend,
    ) -> Result<Update<'a>, Problems> {
        let mut request = self.baseline.clone();
        request.workspace = request.workspace.of_scenario(name);
        request.runs.bundles = self.bundles.of_scenario(name);
        if request.runs.agent.is_none() && request.runs.bundles.is_empty() {
            return Err(no_bundle(name).into());
        }
        let has_cassette = config.scenario.as_ref().is_some_and(|it| it.options.cassette.is_some());
        request.keep_replies = has_cassette && (request.keep_replies || has_new_replies);
        let agent =
            request.runs.agent.map(|it| fitted(&it, config, &request.workspace.config, None));
        let is_live = !has_new_replies && agent.as_ref().is_some_and(|agent| agent.live);
        request.runs.agent = agent;
        let run = |live| {
            let mut request = request.clone();
            request.runs.agent.iter_mut().for_each(|agent| agent.live = live);
            baseline::run(&request, config, front).map(Box::new)
        };

        if !self.only_stale || has_new_replies {
            return run(is_live).map(Update::Made);
        }
        if !is_live && !request.options.add {
            return Ok(Update::Skipped);
        }
        let replayed = run(false);
        if is_live && calls_for_new_replies(&replayed) {
            // It holds the folder's lock.
            drop(replayed);
            return run(true).map(Update::Made);
        }
        let replayed = replayed?;
        let is_news = request.options.add || replayed.baselined.lock.is_err();
        Ok(if is_news { Update::Made(replayed) } else { Update::NotStale })
    }
}

pub fn no_bundle(scenario: &str) -> Problem {
    problem!(NotABundle, "none of the bundles is of the scenario `{scenario}`")
        .help("Give those of a suite that ran it, or leave them out to run it now.")
}

/// Returns whether a replay found its cassette stale, missing or broken. One that broke a `never`
/// must not be done for real.
fn calls_for_new_replies(replayed: &Result<Box<LockUpdate>, Problems>) -> bool {
    let codes = match replayed {
        Ok(update) => {
            let refused = update.baselined.lock.as_ref().err().into_iter().flatten();
            Vec::from_iter(refused.flat_map(|run| &run.reasons).map(|reason| reason.code))
        }
        Err(problems) => problems.iter().map(|problem| problem.code).collect(),
    };
    !codes.contains(&Code::Never)
        && codes.iter().any(|code| code.is_of_cassette() || *code == Code::BadCassette)
}
