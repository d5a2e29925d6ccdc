//! The workflow that `init --workflow` writes, and its place.

use camino::Utf8Path;

use super::agent::Agent;
use super::frontend::Invocation;
use super::output::unwritable;
use super::settings::workspace::is_there;
use crate::config::{Config, Relayed, RunOptions, Scenario};
use crate::diagnostic::{Problem, problem};
use crate::report::workflow::{WORKFLOW_FILE, Workflow, WorkflowJob};

pub fn check_place() -> Result<(), Problem> {
    if is_there(WORKFLOW_FILE.as_ref()) {
        return Err(problem!(ConfigExists, "{WORKFLOW_FILE} already exists")
            .help("Leave out `--workflow` to keep it."));
    }
    if !is_there(".git".as_ref()) {
        return Err(problem!(Usage, "`--workflow` needs the root of a Git repository")
            .help("GitHub looks for workflows there, and the Action starts the agent there."));
    }
    Ok(())
}

/// Returns a job for an agent that is no scenario, if there is one, and one for each scenario. It
/// also makes the workflow's folder. `path` is the config's, unless commands find it by themselves.
pub fn workflow(
    agent: Option<&Agent>,
    config: &Config,
    path: Option<&str>,
    invocation: &Invocation,
) -> Result<Workflow, Problem> {
    check_place()?;
    let own = agent.map(|agent| {
        // A URL with a secret in it has to come from the job's environment.
        let is_public = |url: &String| invocation.mask().apply(url) == url.as_str();
        let relay = agent.options.relay.iter().cloned();
        let relay = relay.map(|it| Relayed { url: it.url.filter(is_public), ..it });
        let options =
            RunOptions { relay: relay.collect(), store: Vec::new(), ..agent.options.clone() };
        WorkflowJob {
            scenario: None,
            run: invocation.shell_line(&agent.command_words()).text,
            options,
        }
    });
    let scenarios =
        config.scenarios.iter().cloned().filter_map(|Scenario { name, run, options }| {
            Some(WorkflowJob { scenario: Some(name), run: run?, options })
        });
    let jobs = Vec::from_iter(own.into_iter().chain(scenarios));
    if jobs.is_empty() {
        return Err(problem!(Usage, "`--workflow` needs `--record`, or a config with a scenario"));
    }
    let folder = Utf8Path::new(WORKFLOW_FILE).with_file_name("");
    std::fs::create_dir_all(folder).map_err(|error| unwritable(WORKFLOW_FILE, &error))?;
    Ok(Workflow { jobs, config: path.map(str::to_owned) })
}
