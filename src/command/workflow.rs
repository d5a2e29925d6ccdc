//! The workflow that `init --workflow` writes, and its place.

use camino::Utf8Path;

use super::agent::Agent;
use super::frontend::Invocation;
use super::output::unwritable;
use super::settings::workspace::is_there;
use crate::config::{Config, Relayed, RunOptions};
use crate::diagnostic::{Problem, problem};
use crate::report::workflow::{GatedAgent, WORKFLOW_FILE, Workflow};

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

/// Returns the one job that gates an agent which is no scenario, or else all of the config's. It
/// also makes the workflow's folder. `path` is the config's, unless commands find it by themselves.
pub fn workflow(
    agent: Option<&Agent>,
    config: &Config,
    path: Option<&str>,
    invocation: &Invocation,
) -> Result<Workflow, Problem> {
    check_place()?;
    let scenarios = config.scenarios.iter().cloned();
    let scenarios =
        scenarios.filter_map(|it| Some(GatedAgent { run: it.run?, options: it.options }));
    let mut agents = Vec::from_iter(scenarios);
    match agent {
        Some(agent) if agents.is_empty() => agents.push(as_inputs(agent, invocation)),
        Some(_) => {
            return Err(problem!(
                Usage,
                "the workflow runs the config's scenarios, and this command is none"
            )
            .help("Make it one with `--scenario NAME`, or give only `--workflow`."));
        }
        None if agents.is_empty() => {
            return Err(problem!(
                Usage,
                "`--workflow` needs `--record`, or a config with a scenario"
            ));
        }
        None => {}
    }
    let folder = Utf8Path::new(WORKFLOW_FILE).with_file_name("");
    std::fs::create_dir_all(folder).map_err(|error| unwritable(WORKFLOW_FILE, &error))?;
    Ok(Workflow { agents, is_a_suite: agent.is_none(), config: path.map(str::to_owned) })
}

fn as_inputs(agent: &Agent, invocation: &Invocation) -> GatedAgent {
    // A URL with a secret in it has to come from the job's environment.
    let is_public = |url: &String| invocation.mask().apply(url) == url.as_str();
    let relay = agent.options.relay.iter().cloned();
    let relay = relay.map(|it| Relayed { url: it.url.filter(is_public), ..it });
    let options = RunOptions { relay: relay.collect(), store: Vec::new(), ..agent.options.clone() };
    GatedAgent { run: invocation.shell_line(&agent.command_words()).text, options }
}
