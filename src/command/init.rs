//! Proposes a config, or a scenario for one, from runs of an unchanged agent.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::civil::Date;

use super::agent::Agent;
use super::baseline::{BaselineOptions, RefusedRun, baseline};
use super::frontend::{Frontend, Invocation};
use super::gather::{FEWEST_TO_COMPARE, Runs};
use super::model_source::NewCassette;
use super::output::folder_lock::FolderLock;
use super::output::{settled, unwritable};
use super::runs::{self, ColdUse, declare, settle, shared_view};
use super::scenario::{for_any_checkout, scenario_of};
use super::settings::workspace::{is_there, read_if_there};
use super::workflow::{check_place, workflow};
use crate::bundle::{RawRun, Size};
use crate::config::waiver::append_text;
use crate::config::{CONFIG_FILE, Config, RunOptions, Scenario};
use crate::diagnostic::{Code, NamedText, Problem, Problems, unless};
use crate::encoding::encode_like;
use crate::gate::unsoundness;
use crate::lock::lock_file;
use crate::propose::{NoiseFloor, noise_floor, presets, propose_roots};
use crate::report::proposal::{self, RootsByRuntime};
use crate::report::workflow::Workflow;
use crate::run::{Declaration, Run, View};
use crate::text::printable;

pub struct InitRequest {
    /// Where the config is to go.
    pub config: Utf8PathBuf,
    pub scenario: Option<String>,
    pub runs: Runs,
    pub workflow: bool,
    pub today: Date,
    pub max_size: Size,
}

pub struct Proposal {
    /// A config that the gate accepts, encoded as any file that it replaces is.
    pub config: Vec<u8>,
    pub roots: RootsByRuntime,
    pub floor: NoiseFloor,
    pub run_count: usize,
}

/// What is to be written: all of it, or nothing if a run is refused.
#[derive(Default)]
pub struct Initialized {
    /// `None` if only the workflow was lacking.
    pub proposal: Option<Proposal>,
    /// If the agent was run: the lock's text, and how many capabilities it has.
    pub lock: Option<(String, usize)>,
    pub cassette: Option<NewCassette>,
    pub workflow: Option<Workflow>,
    pub refused: Option<(Vec<RefusedRun>, Config)>,
    _folder_lock: Option<FolderLock>,
}

pub fn run(request: &InitRequest, front: &dyn Frontend) -> Result<Initialized, Problems> {
    let &InitRequest { config: ref path, today, max_size, .. } = request;
    let (given, invocation) = (request.runs.agent.as_ref(), front.invocation());
    let workflow = |config: &Config| {
        let agent = if request.scenario.is_none() { given } else { None };
        let make = || workflow(agent, config, request.unusual_config(), invocation);
        request.workflow.then(make).transpose()
    };
    if request.workflow {
        check_place()?;
        if given.is_none() || (is_there(path) && is_there(&request.lock())) {
            let workflow = workflow(&request.existing()?)?;
            return Ok(Initialized { workflow, ..Initialized::default() });
        }
    }
    request.check_places(invocation)?;
    let in_scenario = given.filter(|_| request.scenario.is_some());
    let in_scenario = in_scenario.map(|agent| for_any_checkout(agent, path, invocation));
    let given = in_scenario.as_ref().or(given);
    let scenario = request.scenario.as_ref().map(|it| scenario_of(it, given, path, invocation));
    let mut scenario = scenario.transpose()?;
    let folder = Some(path.with_file_name(""))
        .filter(|folder| scenario.is_some() && !folder.as_str().is_empty());
    let mut agent =
        given.map(|agent| agent.check().map(|()| Agent { folder, ..agent.clone() })).transpose()?;
    if let (Some(agent), Some(_)) = (&mut agent, &scenario) {
        // The scenario's table keeps them, in the cassette's place.
        agent.flagged = Default::default();
    }
    let gathered = request.runs.gather(agent.as_ref(), FEWEST_TO_COMPARE, None, max_size, front)?;
    scenario.iter_mut().for_each(|it| it.options.store.extend(gathered.confirmed.clone()));
    // Another `init` may have finished in the meantime.
    let mut done =
        Initialized { _folder_lock: Some(FolderLock::at(path)?), ..Initialized::default() };
    request.check_places(invocation)?;

    let no_config = Config::default();
    front.begin("reading runs");
    let raw_runs = runs::read_all(&gathered.inputs, &no_config, max_size)?;
    let runs = Vec::from_iter(raw_runs.iter().map(|it| settle(it.clone(), View::Full, &no_config)));
    front.warn(&runs::warnings(&runs));
    if agent.is_none() {
        runs.iter().for_each(|run| front.findings(&unsoundness(run, &no_config), run, &no_config));
    }
    front.begin("comparing runs");
    let ordinary = gathered.inputs.iter().filter(|input| input.cold.is_none()).count();
    let (mut proposal, config) = request.propose(scenario.as_ref(), raw_runs, &runs, ordinary)?;
    if gathered.inputs.iter().any(|input| input.cold == Some(ColdUse::RulesOnly)) {
        proposal.floor.only_cold.clear();
    }
    done.proposal = Some(proposal);
    if agent.is_none() {
        return Ok(done);
    }

    let options = BaselineOptions { add: false, check: false, upgrade: false, today, max_size };
    let lock = match baseline(&gathered.inputs, &config, None, options)?.lock {
        Ok(lock) => lock,
        Err(refused) => return Ok(Initialized { refused: Some((refused, config)), ..done }),
    };
    front.warn(&lock.warnings);
    let (lock, cassette) = (Some((lock.text, lock.capabilities)), gathered.cassette);
    cassette.iter().try_for_each(NewCassette::make_its_folder)?;
    Ok(Initialized { lock, cassette, workflow: workflow(&config)?, ..done })
}

impl InitRequest {
    pub fn lock(&self) -> Utf8PathBuf {
        self.config.with_file_name(lock_file(self.scenario.as_deref()))
    }

    /// Returns the config's path, unless it is the one that commands find by themselves.
    fn unusual_config(&self) -> Option<&str> {
        Some(self.config.as_str()).filter(|path| *path != CONFIG_FILE)
    }

    /// Returns what a command needs to find this config, and to run this agent. A cassette is then
    /// replayed.
    pub fn arguments(&self) -> Vec<String> {
        let config = self.unusual_config().map(|path| ["--config", path].map(str::to_owned));
        let agent = match (&self.scenario, &self.runs.agent) {
            (Some(name), _) => vec!["--scenario".to_owned(), name.clone()],
            (None, Some(agent)) => {
                let options = RunOptions { store: Vec::new(), ..agent.options.clone() };
                Agent { live: false, options, ..agent.clone() }.arguments()
            }
            (None, None) => Vec::new(),
        };
        config.into_iter().flatten().chain(agent).collect()
    }

    fn existing(&self) -> Result<Config, Problems> {
        Config::read(read_if_there(&self.config)?)
    }

    /// Refuses to overwrite the config or its scenario, or a lock or a cassette that is to be written.
    fn check_places(&self, invocation: &Invocation) -> Result<(), Problems> {
        settled(&self.config).map_err(|error| unwritable(&self.config, &error))?;
        let taken = |path: &Utf8Path| is_there(path).then(|| format!("{path} already exists"));
        let (in_config, what) = match &self.scenario {
            Some(name) => {
                let has_it = Scenario::named(name, &self.existing()?.scenarios).is_some();
                let message = format!("{} already has the scenario `{name}`", self.config);
                (has_it.then_some(message), "the scenario's table")
            }
            None => (taken(&self.config), "the config"),
        };
        let exists = |message| Problem::new(Code::ConfigExists, message);
        if self.runs.agent.is_none() {
            return unless(Vec::from_iter(in_config.map(exists)), ());
        }
        let Some(message) = in_config.or(taken(&self.lock())) else {
            let cassette = self.runs.agent.as_ref().and_then(Agent::cassette_to_record);
            let is_filled = |path: &&Utf8Path| path.metadata().is_ok_and(|found| found.len() > 0);
            let help = "Give `--cassette` a new file, or delete that one. To replay it, leave out `--live`.";
            let in_the_way = cassette.filter(is_filled).and_then(taken);
            return unless(Vec::from_iter(in_the_way.map(|it| exists(it).help(help))), ());
        };
        let arguments = invocation.shell_line(&self.arguments()).text;
        Err(exists(message)
            .help(format!(
                "To start afresh, delete {what} and the lock. To write only the lock again:"
            ))
            .help(format!("  assay-diff baseline --runs 2 {}", printable(&arguments)))
            .into())
    }

    /// `unrooted` are the same runs under no config. After the `ordinary` ones may come a cold replay.
    fn propose(
        &self,
        scenario: Option<&Scenario>,
        raw_runs: Vec<RawRun>,
        unrooted: &[Run],
        ordinary: usize,
    ) -> Result<(Proposal, Config), Problems> {
        let (unrooted, cold) = unrooted.split_at(ordinary);
        let roots = propose_roots(unrooted);
        let before = self.existing()?.file.map_or(proposal::HEADING.to_owned(), |file| file.text);
        let config_with = |floor: &NoiseFloor| {
            let text = match scenario {
                Some(scenario) => {
                    append_text(&before, &proposal::scenario(scenario, &roots, floor))
                }
                None => proposal::config(&roots, floor),
            };
            let file = NamedText { name: self.config.to_string(), text };
            Config::read_for(Some(file), self.scenario.as_deref())
        };
        // What varies is measured under the roots, just as the gate will read them.
        let agent = self.runs.agent.as_ref();
        let is_live = agent.is_some_and(|agent| agent.live)
            || unrooted.iter().any(|run| run.replay.is_none());
        let presets = presets(unrooted, cold.first(), is_live);
        let before_rules = config_with(&NoiseFloor::default())?;
        let view = shared_view(&raw_runs);
        let mut runs = Vec::new();
        for raw in raw_runs {
            let given = Declaration { prefix: None, ..raw.declared };
            let declared = declare(&raw.info, &given, &before_rules)?;
            runs.push(settle(RawRun { declared, ..raw }, view, &before_rules));
        }
        let (runs, cold) = runs.split_at(ordinary);
        let mut floor = noise_floor(runs, cold.first(), presets, self.today, config_with)?;
        if agent.is_none_or(|agent| agent.is_a_test || agent.options.before.is_some()) {
            floor.changed_at_first.clear();
        }
        let config = config_with(&floor)?;
        let text = config.file.as_ref().map_or("", |file| &file.text);
        let bytes = encode_like(&std::fs::read(&self.config).unwrap_or_default(), text);
        Ok((Proposal { config: bytes, roots, floor, run_count: runs.len() }, config))
    }
}
