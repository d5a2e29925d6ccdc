//! Runs and judges each scenario.

use camino::Utf8PathBuf;

use super::next_steps::Advisor;
use super::{Turns, artifact, chosen, fitted};
use crate::approval::Topic;
use crate::command::agent::Agent;
use crate::command::frontend::Frontend;
use crate::command::gate::{GateRequest, Prepared, read_settings};
use crate::command::output::check_targets;
use crate::command::plan::{Failure, Plan};
use crate::command::runs::{self, RunSource};
use crate::command::scratch::Scratch;
use crate::command::settings::unused::{UnusedFile, unused_files};
use crate::command::settings::{Commit, Settings};
use crate::config::{Config, Scenario};
use crate::diagnostic::{Problem, Problems, problem};
use crate::report::Anchors;
use crate::suite::{ScenarioResult, Suite, weigh_shared_rules};

pub struct SuiteRequest {
    /// What every scenario is run with. Its workspace has no scenario.
    pub gate: GateRequest,
    /// None stands for all.
    pub scenarios: Vec<String>,
    /// The folder for each run's bundle and output.
    pub keep: Option<Utf8PathBuf>,
    /// The name under which a report's reader downloads that folder.
    pub artifact: Option<String>,
}

pub struct Tested {
    pub suite: Suite,
    /// One for each scenario.
    pub anchors: Vec<Anchors>,
    /// The files for the folder that is kept.
    pub kept: Vec<(Utf8PathBuf, Vec<u8>)>,
}

/// `on_end` is given each scenario as it ends, and the names of all.
pub fn run(
    request: &SuiteRequest,
    front: &dyn Frontend,
    on_end: impl Fn(&ScenarioResult, &[String]),
) -> Result<Tested, Failure> {
    let Plan { workspace, reports, .. } = &request.gate.plan;
    check_targets(reports, &workspace.files()).map_err(Failure::Refused)?;
    request.keep.as_deref().map(artifact::check_folder).transpose().map_err(Failure::Refused)?;
    let scratch = Scratch::new(&front.invocation().temp_dir).map_err(Failure::Refused)?;
    let (commit, approval) = request.gate.consult_git(front.invocation())?;
    let settings = Settings::read(commit.as_ref(), workspace, false)?;
    let shared = Config::read(settings.config.clone())?;
    let judging = &shared.scenarios;
    // If the working copy's config cannot be read, the approval says so.
    let own = workspace.read_rules().map(|config| config.scenarios).unwrap_or_default();
    let mut unapproved = own.clone();
    unapproved.retain(|it| Scenario::named(&it.name, judging).is_none());
    let names = chosen(&request.scenarios, judging.iter().chain(&unapproved), &workspace.config)?;
    let unused = unused_files(&workspace.config, None);

    // All are read before any is run, so that no agent can change what judges another.
    let (mut ready, mut anchors) = (Vec::new(), Vec::new());
    for name in &names {
        let plan = Plan { workspace: workspace.of_scenario(name), ..request.gate.plan.clone() };
        let prepared = match &commit {
            Some(commit) if Scenario::named(name, &unapproved).is_some() => {
                Err(not_approved(commit).into())
            }
            _ => prepare(&plan, request.agent(), commit.as_ref(), &unused, front),
        };
        let own_settings = prepared.as_ref().map_or(&settings, |(_, settings)| settings);
        anchors.push(own_settings.anchors(&plan.workspace));
        if let Err(Failure::Refused(problem)) = prepared {
            return Err(Failure::Refused(problem));
        }
        ready.push((plan, prepared.map(|(prepared, _)| prepared)));
    }

    let (mut turns, mut scenarios) = (Turns::begin(names.len(), front), Vec::new());
    for (name, (plan, prepared)) in names.iter().zip(ready) {
        let origin = scratch.place(name).map_err(Failure::Refused)?;
        let head = RunSource::new(origin, plan.inputs[0].given.clone());
        let (transcript, judged) =
            turns.take(name, |front| prepared?.record_and_judge(head, &plan, front));
        let judged = judged.map_err(|it| front.invocation().without_secrets(&it.into_problems()));
        let warnings = runs::warnings(judged.iter().map(|judgement| &judgement.head));
        let result = ScenarioResult { transcript, judged, warnings };
        on_end(&result, &names);
        scenarios.push(result);
    }
    weigh_shared_rules(&mut scenarios, &shared, judging.iter().all(|it| names.contains(&it.name)));

    let kept = request
        .keep
        .as_deref()
        .map(|folder| artifact::files(folder, &scenarios, judging, &scratch));
    let warnings = unused.iter().map(UnusedFile::problem).collect();
    let mut suite =
        Suite { scenarios, gaps: Vec::new(), warnings, approval, next_steps: Vec::new() };
    suite.gaps = broken_files(&suite);
    let advisor = Advisor {
        gate: &request.gate,
        suite: &suite,
        kept: request.keep.as_deref(),
        artifact: request.artifact.as_deref(),
        own_scenarios: &own,
        unused: &unused,
        invocation: front.invocation(),
    };
    suite.next_steps = advisor.next_steps();
    Ok(Tested { suite, anchors, kept: kept.transpose()?.unwrap_or_default() })
}

impl SuiteRequest {
    fn agent(&self) -> &Agent {
        self.gate.agent.as_ref().expect("a suite runs its agents")
    }
}

fn prepare(
    plan: &Plan,
    agent: &Agent,
    commit: Option<&Commit>,
    unused: &[UnusedFile],
    front: &dyn Frontend,
) -> Result<(Prepared, Settings), Failure> {
    let (mut settings, config) = read_settings(plan, commit, unused, front)?;
    let agent = fitted(agent, &config, settings.config_path(), commit);
    Ok((Prepared::new(plan, &agent, (&mut settings, config), commit, front)?, settings))
}

fn not_approved(commit: &Commit) -> Problem {
    let reference = &commit.reference;
    problem!(UnapprovedScenario, "it is not in {reference}, so it waits for approval")
}

/// Returns a gap for each file that would stop the gate once the working copy's files judge.
fn broken_files(suite: &Suite) -> Problems {
    let changes = suite.pending().into_iter().flat_map(|it| &it.changes);
    let broken = changes.filter(|change| change.topic == Topic::FileBroken);
    let gap = |fault| problem!(BrokenChange, "in the working copy, {fault}");
    broken.map(|change| gap(change.sentence(str::to_owned))).collect()
}
