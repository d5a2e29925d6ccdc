//! `assay-diff record -o FILE -- CMD`

use std::ffi::OsString;

use camino::Utf8PathBuf;

use super::agent::RecordFlags;
use super::console::{Console, INVOCATION};
use crate::command::record;
use crate::command::recorder::await_other_tests;
use crate::command::settings::workspace::Workspace;
use crate::diagnostic::Problems;

const EXAMPLES: &str = "\
Examples:
  assay-diff record -o run.tar.gz -- python agent.py
  assay-diff record -o run.tar.gz --runtime openai-agents \\
      --policy-decision-log decisions.ndjson -- python agent.py

The exit status is the command's own, or 128 plus the signal that ended it.
It is 2 if the command could not be started, or the bundle not written.";

/// Run a command and record a bundle of it (Linux, without root)
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RecordArgs {
    /// Where to write the bundle, a .tar.gz
    #[arg(short, long, value_name = "FILE")]
    output: Utf8PathBuf,
    /// The agent's runtime, such as openai-agents or gemini-google-genai
    #[arg(long, value_name = "NAME")]
    runtime: Option<String>,
    #[command(flatten)]
    flags: RecordFlags,
    /// The config that has the scenario [default: the nearest assay-diff.toml]
    #[arg(long, value_name = "FILE", requires = "scenario")]
    config: Option<Utf8PathBuf>,
    /// The program and its arguments
    #[arg(value_name = "CMD", required_unless_present = "scenario", trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// Returns the command's own exit status.
pub fn run(args: RecordArgs) -> Result<u8, Problems> {
    let RecordArgs { output, runtime, flags, config, command } = args;
    let (scenario, agent) = (flags.scenario.first().cloned(), flags.agent(command, runtime));
    await_other_tests(&agent, &Console)?;
    let workspace = scenario.map(|name| Workspace::find(config, Some(name), &INVOCATION));
    record::run(&agent, workspace.as_ref(), &output, &Console)
}
