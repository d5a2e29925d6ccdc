//! `assay-diff init RUN...`, and `assay-diff init --record -- CMD`

use camino::Utf8PathBuf;

use super::agent::RunsArgs;
use super::args::{self, Limits};
use super::console::{self, Console, INVOCATION};
use super::exit::{Exit, Ran};
use super::lock_update::{cassette_output, refusal};
use super::output;
use crate::command::init::{self, InitRequest, Proposal};
use crate::config::{CONFIG_FILE, Scenario};
use crate::diagnostic::problem;
use crate::report::proposal;
use crate::report::workflow::WORKFLOW_FILE;
use crate::text::{plural, printable};

const EXAMPLES: &str = "\
Examples:
  assay-diff init --scenario fix --live -- ./agent
                                                   Record it once, and gate with no key or network after
  assay-diff init --record -- ./agent              Run it twice for real; write the config and the lock
  assay-diff init --record --workflow -- ./agent   Write a GitHub workflow too
  assay-diff init run1/ run2/ run3/                Write only the config, from bundles
  assay-diff init openai/ gemini/                  One run of each gives the roots

With --record, the exit status is 3 if a run fails. Nothing is written then.";

/// Propose assay-diff.toml from runs of an unchanged agent; with --record, a lock too
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_args(|arg| if arg.get_id() == "bundles" { arg.required_unless_present_any(["record", "scenario", "after_dashes", "workflow"]) } else { arg }),
    override_usage = "assay-diff init [OPTIONS] --scenario <NAME> --live -- <CMD>...\n       assay-diff init [OPTIONS] --record -- <CMD>...\n       assay-diff init [OPTIONS] <RUN>...",
)]
pub struct InitArgs {
    /// Where to write the config; it must not exist, unless a scenario is added to it
    #[arg(long, value_name = "FILE", default_value = CONFIG_FILE)]
    config: Utf8PathBuf,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    runs: RunsArgs,
    /// Also write .github/workflows/assay-diff.yml, which gates each pull request in one job
    #[arg(long, conflicts_with = "bundles")]
    workflow: bool,
}

pub fn run(InitArgs { config, limits, runs, workflow }: InitArgs) -> Ran {
    let (today, max_size) = (args::today(), limits.max_size);
    let (scenario, mut runs) = (runs.agent.scenario()?, runs.runs()?);
    let new_scenario = scenario.clone().map(|name| Scenario { name, ..Scenario::default() });
    runs.agent = runs.agent.map(|agent| agent.with_usual_cassette(new_scenario.as_ref(), &config));
    let request = InitRequest { config, scenario, runs, workflow, today, max_size };
    let lacks_input =
        ["--varies", "--ignore", "--work-dir", "--policy-decision-log", "--keep-all", "--io-uring"];
    let mut flags = request.runs.agent.iter().flat_map(|agent| agent.flags());
    if workflow
        && request.scenario.is_none()
        && let Some(flag) = flags.find(|flag| lacks_input.contains(&flag.as_str()))
    {
        let why = "for which the Action has no input";
        let problem = problem!(Usage, "`--workflow` cannot be used with `{flag}`, {why}");
        return Err(problem.help("Add `--scenario NAME`, and the config will hold it.").into());
    }
    let done = init::run(&request, &Console)?;
    if let Some((refused, config)) = &done.refused {
        let (report, grade) = refusal(&request.config, refused, config);
        console::say(&report);
        return Ok(grade.into());
    }
    let (mut outputs, wrote_cassette) = cassette_output(done.cassette.as_ref());
    let name = printable(request.config.as_str());
    let arguments = INVOCATION.shell_line(&request.arguments());
    let mut report = match &done.proposal {
        Some(Proposal { config, roots, floor, run_count }) => {
            outputs.push(output::file(&request.config, config.clone()));
            proposal::noise_floor(roots, floor, *run_count)
                + &format!("\n{wrote_cassette}Wrote {name}")
        }
        None => "The config and the lock are there already, so the agent was not run.\n".to_owned(),
    };
    match (&request.runs.agent, &done.lock) {
        (None, _) if done.proposal.is_some() => {
            let flag =
                String::from_iter(request.scenario.iter().map(|it| format!(" --scenario {it}")));
            report +=
                &format!(". Read it, then run `assay-diff baseline{flag}` on the same runs.\n");
        }
        (None, _) | (Some(_), None) => {}
        (Some(agent), Some((lock, capabilities))) => {
            outputs.push(output::file(&request.lock(), lock.as_str()));
            report += &format!(
                ", and {} with {}. Read them, and commit them.\n\
                 Then, to judge the agent after a change:\n  assay-diff gate {}\n",
                printable(request.lock().as_str()),
                plural(*capabilities, "capability"),
                printable(&arguments.text),
            );
            let variables = Vec::from_iter(INVOCATION.shell_line(&agent.arguments()).variables);
            if !variables.is_empty() {
                report += "Each secret in that command is written as a variable. ";
                report += &format!("Set {} before you run it.\n", variables.join(", "));
            }
        }
    }
    if let Some(workflow) = &done.workflow {
        outputs.push(output::file(WORKFLOW_FILE.as_ref(), workflow.text()));
        report += &workflow.what_is_left();
    }
    outputs.push(output::report(report));
    output::write_all(&outputs)?;
    Ok(Exit::Success)
}
