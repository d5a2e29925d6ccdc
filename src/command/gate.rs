//! Judges a run against its bases or the lock.

use jiff::civil::Date;

use super::agent::Agent;
use super::frontend::Frontend;
use super::model_source::replayed;
use super::output::folder_lock::FolderLock;
use super::output::{Target, check_targets};
use super::plan::{Failure, Plan, files_of};
use super::recorder::{Then, record};
use super::runs::{RunSource, check_roots, read_all, settle, shared_view};
use super::scratch::Scratch;
use super::settings::Settings;
use super::waive::{Terms, Waived, waive};
use crate::bundle::{RawRun, Size};
use crate::cassette::{ModelSource, Purpose};
use crate::config::Config;
use crate::diagnostic::{NamedText, Problem, Problems, both, problem};
use crate::gate::{CassetteCommands, Judgement, Verdict};
use crate::lock::{self, Lock};
use crate::parallel::side_by_side;
use crate::policy::Policy;
use crate::run::{Footprint, View};

/// Judges the last input against the others, or against `lock` if there are none.
pub fn gate(
    inputs: &[RunSource],
    lock: Option<&NamedText>,
    config: Config,
    today: Date,
    max_size: Size,
) -> Result<Judgement, Problems> {
    let base_count = inputs.len() - 1;
    let (lock, mut bases) = both(read_lock(lock, base_count), read_all(inputs, &config, max_size))?;
    let head = bases.pop().expect("the head is an input");
    let renew_lock = match config.scenario_name() {
        Some(name) => format!("assay-diff baseline --scenario {name} --runs 2"),
        None => "assay-diff baseline --record --runs 2 -- CMD".to_owned(),
    };
    Baseline { lock, bases, config }.judge(head, today, None, renew_lock)
}

/// All that a head is judged by. Once it has been read, no agent that runs can change it.
struct Baseline {
    lock: Option<Lock>,
    bases: Vec<RawRun>,
    config: Config,
}

impl Baseline {
    fn judge(
        self,
        head: RawRun,
        today: Date,
        cassette_commands: Option<CassetteCommands>,
        renew_lock: String,
    ) -> Result<Judgement, Problems> {
        let Self { lock, bases, config } = self;
        let view = lock.as_ref().map_or_else(|| shared_view(&bases), |lock| lock.footprint.view());
        let policy = Policy::without_base(&config, today);
        let mut known = Footprint::empty();
        let take_grants = |base: RawRun| {
            let mut base = settle(base.without_quotations(), view, &config);
            known.absorb(policy.grants(&base));
            base.forget_untraced_acts();
            base
        };
        let (bases, head): (Vec<_>, _) = side_by_side(
            head.acts.len() > 10_000,
            || bases.into_iter().map(take_grants).collect(),
            || settle(head, view, &config),
        );
        // A head with no trace is compared with no line of such a lock, and is inconclusive for that.
        let is_compared = view == View::of(&head.compared);
        check_roots(&config, if is_compared { lock.as_ref() } else { None }, &head)?;
        let (known, lock) =
            lock.map_or((known, None), |lock| (lock.footprint, Some(lock.landmarks)));
        let verdict = Verdict::default();
        let unjudged = Judgement {
            verdict,
            known,
            bases,
            lock,
            head,
            config,
            today,
            cassette_commands,
            renew_lock,
        };
        Ok(unjudged.judged())
    }
}

/// Returns the lock, unless there are bases.
fn read_lock(file: Option<&NamedText>, base_count: usize) -> Result<Option<Lock>, Problems> {
    match file {
        _ if base_count > 0 => Ok(None),
        Some(file) => lock::read(file).map(Some),
        None => {
            Err(problem!(NoBase, "there is no BASE, and no assay-diff.lock to stand for one")
                .into())
        }
    }
}

pub struct GateRequest {
    pub plan: Plan,
    /// The commit whose config and lock judge, in place of the working copy's.
    pub config_ref: Option<String>,
    /// If given, what is new is waived on these terms.
    pub waiver: Option<Terms>,
    /// If given, it is recorded as the head, whose bundle is kept only if that input has a path.
    pub agent: Option<Agent>,
}

pub struct Gated {
    pub settings: Settings,
    pub judgement: Judgement,
    pub waived: Option<Waived>,
    _config_lock: Option<FolderLock>,
}

pub fn run(request: &GateRequest, front: &dyn Frontend) -> Result<Gated, Failure> {
    let GateRequest { plan, waiver, agent, .. } = request;
    let Plan { inputs, workspace, today, max_size, .. } = plan;
    let (settings, judgement) = if let Some(agent) = agent {
        record_and_judge(request, agent, front)?
    } else {
        plan.begin(None, front)?;
        let (settings, config) = read_settings(request, front)?;
        let judgement = gate(inputs, settings.lock.as_ref(), config, *today, *max_size)?;
        (settings, judgement)
    };
    let Some(terms) = waiver else {
        return Ok(Gated { settings, judgement, waived: None, _config_lock: None });
    };
    let _config_lock = Some(FolderLock::at(&workspace.config).map_err(Failure::Refused)?);
    let (waived, judgement) = waive(judgement, terms, &workspace.config)?;
    Ok(Gated { settings, judgement, waived, _config_lock })
}

/// The baseline is read first, so that the agent cannot change it, and does not run in vain.
fn record_and_judge(
    request: &GateRequest,
    agent: &Agent,
    front: &dyn Frontend,
) -> Result<(Settings, Judgement), Failure> {
    let plan = &request.plan;
    let (head, bases) = plan.inputs.split_last().expect("there is always a head");
    let (mut head, mut scratch) = (head.clone(), None);
    let kept = head.origin.path.as_deref().map(Target::new);
    if kept.is_none() {
        let made = Scratch::new(&front.invocation().temp_dir).map_err(Failure::Refused)?;
        head.origin = scratch.insert(made).place("this run").map_err(Failure::Refused)?;
    }
    check_outputs(plan, bases, kept.as_ref()).map_err(Failure::Refused)?;
    let (mut settings, config) = read_settings(request, front)?;
    let cassette_commands = Some(agent.cassette_commands(&plan.workspace, front.invocation()));
    let renew_lock = agent.renew_lock(&plan.workspace, front.invocation());
    let agent = agent.complete(&config, settings.config_path(), front.invocation())?;
    agent.note_other_folder(&plan.workspace, front);
    let cassette = agent.options.cassette.as_slice();
    check_targets(plan.reports.iter().chain(&plan.receipt).chain(&kept), cassette)
        .map_err(Failure::Refused)?;
    let model = match cassette {
        [path] if !agent.live => {
            let (name, file) = settings.cassette(path)?;
            replayed(&name, file.as_ref(), Purpose::Test)?
        }
        _ => ModelSource::Live,
    };
    let lock = read_lock(settings.lock.as_ref(), bases.len());
    let (lock, bases) = both(lock, read_all(bases, &config, plan.max_size))?;
    let path = head.origin.path.as_deref().expect("the head has a place");
    record(&agent, &model, path, Then::GoOn, front)?;
    plan.begin(None, front)?;
    let head = read_all(&[head], &config, plan.max_size)?.remove(0);
    let baseline = Baseline { lock, bases, config };
    Ok((settings, baseline.judge(head, plan.today, cassette_commands, renew_lock)?))
}

/// Refuses, before the agent has run, what would be refused after.
fn check_outputs(plan: &Plan, bases: &[RunSource], kept: Option<&Target>) -> Result<(), Problem> {
    if kept.is_some_and(|target| target.file().is_none()) {
        return Err(problem!(Usage, "`--keep` needs a file, which the gate then reads")
            .help("Give it a name such as head.tar.gz."));
    }
    if plan.receipt.is_some() && kept.is_none() {
        return Err(problem!(Usage, "a receipt needs the bundle that it speaks of")
            .help("Save that with `--keep FILE`."));
    }
    let read = Vec::from_iter(bases.iter().flat_map(files_of).chain(plan.workspace.files()));
    check_targets(plan.reports.iter().chain(&plan.receipt).chain(kept), &read)
}

fn read_settings(
    request: &GateRequest,
    front: &dyn Frontend,
) -> Result<(Settings, Config), Problems> {
    let GateRequest { plan, config_ref, waiver, .. } = request;
    waiver.iter().try_for_each(|terms| terms.check(plan.today))?;
    let with_lock = plan.inputs.len() == 1;
    let mut settings = match config_ref {
        Some(reference) => Settings::from_commit(reference, &plan.workspace, with_lock)?,
        None => Settings::from_working_copy(&plan.workspace, with_lock)?,
    };
    settings.lock = settings.lock.map(|lock| front.invocation().masked_file(lock));
    let config = Config::read_for(settings.config.clone(), plan.workspace.scenario.as_deref())?;
    if with_lock && settings.lock.is_none() && !config.scenarios.is_empty() {
        let names = Vec::from_iter(config.scenarios.iter().map(|scenario| scenario.name.as_str()));
        let help = match config.scenario_name() {
            Some(name) => format!("Write it with `assay-diff baseline --scenario {name}`."),
            None => format!("Give `--scenario` with one of: {}.", names.join(", ")),
        };
        let lock = &plan.workspace.lock;
        let problem = problem!(NoBase, "there is no BASE, and no {lock} to stand for one");
        return Err(problem.help(help).into());
    }
    Ok((settings, config))
}
