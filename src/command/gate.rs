//! Judges a run against its bases or the lock.

use camino::Utf8Path;
use jiff::civil::Date;

use super::agent::Agent;
use super::frontend::{Frontend, Invocation};
use super::model_source::replayed;
use super::output::folder_lock::FolderLock;
use super::output::{Target, check_targets};
use super::plan::{Failure, Plan, files_of};
use super::recorder::{Then, record};
use super::runs::{RunSource, check_roots, read_all, settle, shared_view};
use super::scratch::Scratch;
use super::settings::unused::{UnusedFile, unused_files};
use super::settings::{Commit, Settings, approval};
use super::waive::{Terms, Waived, waive};
use crate::approval::Approval;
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
    pub reference: Option<Reference>,
    /// If given, what is new is waived on these terms.
    pub waiver: Option<Terms>,
    /// If given, it is recorded as the head, whose bundle is kept only if that input has a path.
    pub agent: Option<Agent>,
}

/// A commit with which the working copy's config, locks and cassettes are compared.
pub struct Reference {
    pub name: String,
    /// Whether its files judge, in place of the working copy's.
    pub judges: bool,
}

impl GateRequest {
    pub fn is_judged_by_a_commit(&self) -> bool {
        self.reference.as_ref().is_some_and(|reference| reference.judges)
    }

    /// Returns the commit whose files judge, if one's do, and how the working copy differs from the
    /// commit that was named.
    pub(super) fn consult_git(
        &self,
        invocation: &Invocation,
    ) -> Result<(Option<Commit>, Option<Approval>), Problem> {
        let Some(Reference { name, judges }) = &self.reference else { return Ok((None, None)) };
        let (commit, workspace) = (Commit::find(name)?, &self.plan.workspace);
        let approval = approval(&commit, !judges, workspace, self.own_cassette(), invocation)?;
        Ok((judges.then_some(commit), approval))
    }

    /// Returns the cassette that a flag names.
    fn own_cassette(&self) -> Option<&Utf8Path> {
        self.agent.as_ref()?.options.cassette.as_deref()
    }
}

pub struct Gated {
    pub settings: Settings,
    pub judgement: Judgement,
    pub approval: Option<Approval>,
    pub waived: Option<Waived>,
    _config_lock: Option<FolderLock>,
}

pub fn run(request: &GateRequest, front: &dyn Frontend) -> Result<Gated, Failure> {
    let GateRequest { plan, waiver, agent, .. } = request;
    let Plan { inputs, workspace, today, max_size, .. } = plan;
    match agent {
        Some(_) => check_outputs(plan).map_err(Failure::Refused)?,
        None => plan.begin(None, front)?,
    }
    waiver.iter().try_for_each(|terms| terms.check(*today))?;
    let (commit, approval) = request.consult_git(front.invocation())?;
    let unused = match workspace.scenario {
        Some(_) => unused_files(&workspace.config, request.own_cassette()),
        None => Vec::new(),
    };
    let (mut settings, config) = read_settings(plan, commit.as_ref(), &unused, front)?;
    settings.warnings.extend(unused.iter().map(UnusedFile::problem));
    let judgement = match agent {
        Some(agent) => {
            let scratch;
            let mut head = inputs.last().expect("there is always a head").clone();
            if head.origin.path.is_none() {
                scratch = Scratch::new(&front.invocation().temp_dir).map_err(Failure::Refused)?;
                head.origin = scratch.place("this run").map_err(Failure::Refused)?;
            }
            Prepared::new(plan, agent, (&mut settings, config), commit.as_ref(), front)?
                .record_and_judge(head, plan, front)?
        }
        None => gate(inputs, settings.lock.as_ref(), config, *today, *max_size)?,
    };
    let Some(terms) = waiver else {
        return Ok(Gated { settings, judgement, approval, waived: None, _config_lock: None });
    };
    let _config_lock = Some(FolderLock::at(&workspace.config).map_err(Failure::Refused)?);
    let (waived, judgement) = waive(judgement, terms, &workspace.config)?;
    Ok(Gated { settings, judgement, approval, waived, _config_lock })
}

/// An agent that is ready to be run. Its baseline is read first, so that no agent can change it, and
/// none runs in vain.
pub(super) struct Prepared {
    agent: Agent,
    model: ModelSource,
    baseline: Baseline,
    cassette_commands: CassetteCommands,
    renew_lock: String,
}

impl Prepared {
    pub fn new(
        plan: &Plan,
        agent: &Agent,
        (settings, config): (&mut Settings, Config),
        commit: Option<&Commit>,
        front: &dyn Frontend,
    ) -> Result<Self, Failure> {
        let cassette_commands = agent.cassette_commands(&plan.workspace, front.invocation());
        let renew_lock = agent.renew_lock(&plan.workspace, front.invocation());
        let agent = agent.complete(&config, settings.config_path(), front.invocation())?;
        agent.note_other_folder(&plan.workspace, front);
        let cassette = agent.options.cassette.as_slice();
        check_targets(plan.reports.iter().chain(&plan.receipt).chain(&kept_bundle(plan)), cassette)
            .map_err(Failure::Refused)?;
        let model = match cassette {
            [path] if !agent.live => {
                let (name, file) = settings.cassette(commit, path)?;
                replayed(&name, file.as_ref(), Purpose::Test)?
            }
            _ => ModelSource::Live,
        };
        let lock = read_lock(settings.lock.as_ref(), bases_of(plan).len());
        let (lock, bases) = both(lock, read_all(bases_of(plan), &config, plan.max_size))?;
        let baseline = Baseline { lock, bases, config };
        Ok(Self { agent, model, baseline, cassette_commands, renew_lock })
    }

    /// `head` has the place for the run's bundle.
    pub fn record_and_judge(
        self,
        head: RunSource,
        plan: &Plan,
        front: &dyn Frontend,
    ) -> Result<Judgement, Failure> {
        let path = head.origin.path.as_deref().expect("the head has a place");
        record(&self.agent, &self.model, path, Then::GoOn, front)?;
        plan.begin(None, front)?;
        let head = read_all(&[head], &self.baseline.config, plan.max_size)?.remove(0);
        Ok(self.baseline.judge(head, plan.today, Some(self.cassette_commands), self.renew_lock)?)
    }
}

fn bases_of(plan: &Plan) -> &[RunSource] {
    &plan.inputs[..plan.inputs.len() - 1]
}

/// Returns where the bundle of a head that is yet to be recorded is kept.
fn kept_bundle(plan: &Plan) -> Option<Target> {
    plan.inputs.last()?.origin.path.as_deref().map(Target::new)
}

/// Refuses, before the agent has run, what would be refused after.
fn check_outputs(plan: &Plan) -> Result<(), Problem> {
    let kept = kept_bundle(plan);
    if kept.as_ref().is_some_and(|target| target.file().is_none()) {
        return Err(problem!(Usage, "`--keep` needs a file, which the gate then reads")
            .help("Give it a name such as head.tar.gz."));
    }
    if plan.receipt.is_some() && kept.is_none() {
        return Err(problem!(Usage, "a receipt needs the bundle that it speaks of")
            .help("Save that with `--keep FILE`."));
    }
    let read = bases_of(plan).iter().flat_map(files_of).chain(plan.workspace.files());
    check_targets(plan.reports.iter().chain(&plan.receipt).chain(&kept), &Vec::from_iter(read))
}

/// `unused` are the files of the working copy that no scenario uses.
pub(super) fn read_settings(
    plan: &Plan,
    commit: Option<&Commit>,
    unused: &[UnusedFile],
    front: &dyn Frontend,
) -> Result<(Settings, Config), Problems> {
    let with_lock = plan.inputs.len() == 1;
    let mut settings = Settings::read(commit, &plan.workspace, with_lock)?;
    settings.lock = settings.lock.map(|lock| front.invocation().masked_file(lock));
    let config = Config::read_for(settings.config.clone(), plan.workspace.scenario.as_deref())?;
    if with_lock && settings.lock.is_none() && !config.scenarios.is_empty() {
        let lock = &plan.workspace.lock;
        let problem = problem!(NoBase, "there is no BASE, and no {lock} to stand for one");
        return Err(problem.help_lines(how_to_get(lock, &config, unused)).into());
    }
    Ok((settings, config))
}

fn how_to_get(lock: &Utf8Path, config: &Config, unused: &[UnusedFile]) -> Vec<String> {
    let Some(name) = config.scenario_name() else {
        let names = Vec::from_iter(config.scenarios.iter().map(|scenario| scenario.name.as_str()));
        return vec![format!("Give `--scenario` with one of: {}.", names.join(", "))];
    };
    let write = format!("`assay-diff baseline --scenario {name}`");
    let own = unused.iter().find(|file| file.belongs_at.as_deref() == Some(lock));
    match own.and_then(UnusedFile::move_command) {
        Some(command) => vec![
            format!("If the scenario was renamed, move its lock: `{command}`"),
            format!("If it is new, write one with {write}."),
        ],
        None => vec![format!(
            "Write it with {write}. If the scenario was renamed, move its old lock there."
        )],
    }
}
