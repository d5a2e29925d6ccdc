//! Works out the lock that stands for some runs.

use camino::Utf8PathBuf;
use jiff::civil::Date;

use super::agent::Agent;
use super::frontend::Frontend;
use super::gather::Runs;
use super::merge::settled_lock;
use super::model_source::NewCassette;
use super::output::folder_lock::FolderLock;
use super::runs::{self, ColdUse, RunSource, check_roots, settle, shared_view};
use super::settings::workspace::{Workspace, is_there, read_if_there};
use crate::bundle::{RawRun, Size};
use crate::config::{Config, ListedName, Rule, RunOptions, Scenario, with_remembered};
use crate::diagnostic::{Code, NamedText, Problem, Problems, problem};
use crate::encoding::encode_like;
use crate::gate::{CutOff, Finding, idleness, lost_trace, refusals, rules_used};
use crate::kind::Aspect;
use crate::knowledge::is_sensitive;
use crate::lock::{self, Lock};
use crate::policy::{Policy, signs_of_work};
use crate::propose::{VaryingName, names_of_cold_replay, run_id_warning};
use crate::report::proposal;
use crate::run::{Capability, Footprint, Run, Use, View};

#[derive(Debug, Clone, Copy)]
pub struct BaselineOptions {
    /// Whether to keep what the earlier lock has.
    pub add: bool,
    /// Whether the new lock is only compared with the earlier one.
    pub check: bool,
    /// Whether a version 1 lock may become version 2.
    pub upgrade: bool,
    pub today: Date,
    pub max_size: Size,
}

pub struct Baselined<'a> {
    /// What was odd about the bundles, though they could be read.
    pub warnings: Problems,
    /// The lock, unless a run cannot stand in it.
    pub lock: Result<NewLock<'a>, Vec<RefusedRun>>,
}

/// A run that is not sound, or that breaks a `never` rule.
pub struct RefusedRun {
    pub run: Run,
    pub reasons: Vec<Finding>,
}

pub struct NewLock<'a> {
    pub text: String,
    pub view: View,
    pub capabilities: usize,
    /// One for each run whose id is in a path of the lock, and one if `--linger` cut work off.
    pub warnings: Problems,
    /// The names that differ in the cold replay, and that no rule covers.
    pub lacking_rules: Vec<VaryingName>,
    /// What the lock that it replaces had observed, and it has not.
    pub no_longer_observed: Vec<Aspect>,
    /// The rules that allow something of these runs.
    pub rules_used: Vec<&'a Rule>,
    /// The uses of sensitive paths that it has, and the lock that it replaces had not.
    pub newly_sensitive: Vec<Capability>,
}

pub fn baseline<'a>(
    inputs: &[RunSource],
    config: &'a Config,
    earlier: Option<&NamedText>,
    options: BaselineOptions,
) -> Result<Baselined<'a>, Problems> {
    let inputs = inputs.iter().filter(|input| input.cold != Some(ColdUse::RulesOnly));
    let inputs = Vec::from_iter(inputs.cloned());
    let replaced = read_earlier(earlier, options)?;
    let before = replaced.as_ref().map(|lock| &lock.footprint);
    let kept = if options.add { replaced.as_ref() } else { None };
    let raw_runs = runs::read_all(&inputs, config, options.max_size)?;
    let view = view_to_write(&raw_runs, earlier, options)?;
    let runs = Vec::from_iter(raw_runs.into_iter().map(|raw| settle(raw, view, config)));
    let policy = Policy::without_base(config, options.today);
    runs.iter().try_for_each(|run| check_roots(config, kept, run))?;
    let warnings = runs::warnings(&runs);

    let (mut sound, mut refused) = (Vec::new(), Vec::new());
    for run in runs {
        let mut reasons = refusals(&run, policy);
        if reasons.is_empty() {
            reasons.extend(kept.and_then(|lock| idleness("run", &run, &lock.footprint, config)));
        }
        if view == View::Full && !run.observed(Aspect::Trace) {
            reasons.push(lost_trace());
        }
        if reasons.is_empty() {
            sound.push(run);
        } else {
            refused.push(RefusedRun { run, reasons });
        }
    }
    let lock = if refused.is_empty() {
        let start = kept.map_or_else(Footprint::empty, |lock| lock.footprint.clone());
        let has_cold = inputs.last().is_some_and(|input| input.cold.is_some());
        Ok(new_lock(start, before, &sound, has_cold, policy))
    } else {
        Err(refused)
    };
    Ok(Baselined { warnings, lock })
}

/// A version 1 lock stays one until it is upgraded, and adding to a lock keeps its version.
fn view_to_write(
    runs: &[RawRun],
    earlier: Option<&NamedText>,
    options: BaselineOptions,
) -> Result<View, Problem> {
    if let Some(untraced) = runs.iter().find(|run| options.upgrade && run.view() == View::V0) {
        return Err(problem!(
            Usage,
            "`--upgrade` needs runs with a trace, and {} has none",
            untraced.info.name
        )
        .help("Record the unchanged agent again, with this release of `assay-diff record`."));
    }
    Ok(match earlier.and_then(lock::view_of) {
        Some(View::V0) if !options.upgrade => View::V0,
        Some(View::Full) if options.add => View::Full,
        _ => shared_view(runs),
    })
}

fn read_earlier(
    earlier: Option<&NamedText>,
    options: BaselineOptions,
) -> Result<Option<Lock>, Problems> {
    let BaselineOptions { add, check, .. } = options;
    // Writing anew is the way out of a broken lock, but not a way to lose a newer one.
    match earlier.map(lock::read) {
        Some(Err(problems)) if add || check || problems[0].code == Code::NewerVersion => {
            Err(problems)
        }
        read => Ok(read.and_then(Result::ok)),
    }
}

/// With `has_cold`, the last run is a cold replay.
fn new_lock<'a>(
    mut baseline: Footprint,
    before: Option<&Footprint>,
    runs: &[Run],
    has_cold: bool,
    policy: Policy<'a>,
) -> NewLock<'a> {
    let (mut warnings, mut lacking_rules) = (Vec::new(), Vec::new());
    for (index, run) in runs.iter().enumerate() {
        let mut own = policy.grants_beyond_rules(run);
        if has_cold && index == runs.len() - 1 {
            // What it did through links to the user's folders is left out of it.
            own.signs_of_work = signs_of_work(&runs[0]);
            // No later run will have a name that was made for the copy.
            lacking_rules = names_of_cold_replay(&runs[0], run, policy);
            let recurs =
                |used: &Use| !lacking_rules.iter().any(|it| it.examples.contains(used.value));
            let kept = own.capabilities.iter().filter(recurs);
            own.capabilities = kept.map(|it| (it.kind, it.value.into(), it.reach)).collect();
        }
        let own = own.into_locked();
        let values = own.capabilities.iter().map(|used| (used.kind, used.value));
        warnings.extend(run_id_warning(values, &run.info));
        baseline.absorb(own);
    }
    warnings.extend(runs.iter().find_map(|run| cut_off_warning(run, policy)));
    let is_newly_sensitive = |used: &Use| {
        before.is_some_and(|before| {
            before.capabilities.uses(used.value).covering(used.kind).is_none()
        }) && is_sensitive(used.kind, used.value)
    };
    let sensitive = baseline.capabilities.iter().filter(is_newly_sensitive);
    let lost = before.iter().flat_map(|before| before.observed.difference(&baseline.observed));
    NewLock {
        text: lock::write(&baseline),
        view: baseline.view(),
        capabilities: baseline.capabilities.iter().count(),
        warnings,
        lacking_rules,
        no_longer_observed: lost.copied().collect(),
        newly_sensitive: sensitive.map(Capability::from).collect(),
        rules_used: rules_used(runs, policy),
    }
}

/// Such a run is not refused, since its cure may be a rule in a config that `init` has yet to write.
fn cut_off_warning(run: &Run, policy: Policy) -> Option<Problem> {
    let gaps = CutOff::in_run(run, policy).gaps;
    let programs = Vec::from_iter(gaps.iter().map(|gap| &*gap.value)).join(", ");
    (!gaps.is_empty()).then(|| {
        problem!(WorkCutOff, "the gate will be inconclusive, since `--linger` cut off {programs}")
    })
}

#[derive(Clone)]
pub struct BaselineRequest {
    pub workspace: Workspace,
    pub runs: Runs,
    pub options: BaselineOptions,
    pub keep_replies: bool,
    /// The cassette of the bundles whose replies are kept, unless it is the scenario's.
    pub cassette: Option<Utf8PathBuf>,
}

pub struct LockUpdate<'a> {
    pub baselined: Baselined<'a>,
    pub path: Utf8PathBuf,
    /// The config, as it holds for the lock's scenario.
    pub rules: &'a Config,
    /// The lock that is there, with LF and without secrets.
    pub earlier: Option<NamedText>,
    /// Whether that is the new lock already.
    pub is_up_to_date: bool,
    pub cassette: Option<NewCassette>,
    /// The config's path and its whole new text, if its scenario is to remember something.
    pub config: Option<(Utf8PathBuf, Vec<u8>)>,
    _folder_lock: Option<FolderLock>,
}

pub fn run<'a>(
    request: &BaselineRequest,
    config: &'a Config,
    front: &dyn Frontend,
) -> Result<LockUpdate<'a>, Problems> {
    let BaselineRequest { workspace, runs, options, keep_replies, cassette } = request;
    if options.add
        && !is_there(&workspace.lock)
        && let Some(help) = workspace.choice_of_scenario(config)
    {
        return Err(problem!(NoBase, "there is no {} to add to", workspace.lock).help(help).into());
    }
    let with_cassette =
        |it: &Agent| it.with_usual_cassette(config.scenario.as_ref(), &workspace.config);
    let complete = |agent: Agent| agent.complete(config, &workspace.config, front.invocation());
    let agent = runs.agent.as_ref().map(with_cassette).map(complete).transpose()?;
    agent.iter().for_each(|agent| agent.note_other_folder(workspace, front));
    let of_agent = agent.as_ref().and_then(|agent| agent.options.cassette.clone());
    let of_scenario = || config.scenario.as_ref()?.cassette_path(&workspace.config);
    let no_cassette = || {
        problem!(Usage, "`--keep-replies` needs a cassette")
            .help("Give `--cassette FILE`, or a `--scenario` that has one.")
    };
    let kept = of_agent.or(cassette.clone()).or_else(of_scenario);
    let kept = keep_replies.then(|| kept.ok_or_else(no_cassette)).transpose()?;
    let gathered = runs.gather(agent.as_ref(), 1, kept.as_deref(), options.max_size, front)?;
    let _folder_lock = if options.check { None } else { Some(FolderLock::at(&workspace.lock)?) };
    let stored = workspace.read_lock()?;
    let stored = stored.map(|file| NamedText { text: file.text.replace("\r\n", "\n"), ..file });
    let mut earlier = stored.clone();
    if options.add && !options.check {
        earlier = earlier.map(|file| settled_lock(file, front));
    }
    let earlier = earlier.map(|file| front.invocation().masked_file(file));
    front.begin("reading runs");
    let baselined = baseline(&gathered.inputs, config, earlier.as_ref(), *options)?;
    if let Ok(NewLock { lacking_rules, .. }) = &baselined.lock
        && !lacking_rules.is_empty()
    {
        front.warn(&[proposal::lacking_rules(config.scenario_name(), lacking_rules)]);
    }
    if let (Some(cassette), Ok(_), false) = (&gathered.cassette, &baselined.lock, options.check) {
        cassette.make_its_folder()?;
        cassette.save_replaced(front)?;
    }
    let both = stored.zip(baselined.lock.as_ref().ok());
    let is_up_to_date = both.is_some_and(|(old, new)| old.text.trim_end() == new.text.trim_end());
    let flags = runs.agent.as_ref().filter(|_| !options.check);
    let remembered = remembering(flags, gathered.confirmed, workspace)?;
    Ok(LockUpdate {
        baselined,
        path: workspace.lock.clone(),
        rules: config,
        earlier,
        is_up_to_date,
        cassette: gathered.cassette,
        config: remembered.map(|bytes| (workspace.config.clone(), bytes)),
        _folder_lock,
    })
}

/// Returns the config with what a scenario lacks of these flags, which its new lock and cassette need.
fn remembering(
    flags: Option<&Agent>,
    confirmed: Vec<ListedName>,
    workspace: &Workspace,
) -> Result<Option<Vec<u8>>, Problems> {
    let (Some(agent), Some(scenario)) = (flags, &workspace.scenario) else { return Ok(None) };
    let Some(file) = read_if_there(&workspace.config)? else { return Ok(None) };
    let is_usual = agent.live && agent.options.cassette.is_none();
    let options = RunOptions {
        cassette: is_usual.then(|| Scenario::usual_cassette(scenario)),
        store: [&agent.options.store[..], &confirmed].concat(),
        ..agent.options.clone()
    };
    let as_it_is =
        |text: String| encode_like(&std::fs::read(&workspace.config).unwrap_or_default(), &text);
    Ok(with_remembered(&file.text, scenario, &options).map(as_it_is))
}
