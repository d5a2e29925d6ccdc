//! The flags that say how to run an agent, and which runs a command starts from.

use std::ffi::OsString;
use std::io::{IsTerminal, stderr, stdout};
use std::num::NonZeroU8;
use std::path::Path;

use camino::Utf8PathBuf;
use clap::{Arg, ArgAction};
use indexmap::IndexSet;

use super::args::RunDeclaration;
use super::console::{Console, INVOCATION};
use crate::bundle::Origin;
use crate::command::agent::{Agent, exceptions_of};
use crate::command::gather::Runs;
use crate::command::recorder::await_other_tests;
use crate::command::shell::command_of;
use crate::config::{RunOptions, scenario_name};
use crate::diagnostic::{Code, Problem, problem};

#[derive(clap::Args)]
pub struct RecordFlags {
    /// Run this scenario of the config, under its rules and its lock. Other flags win over its keys
    #[arg(long, value_name = "NAME", value_parser = scenario_name, action = ArgAction::Set, num_args = 1)]
    pub scenario: Vec<String>,
    #[command(flatten)]
    options: RunOptions,
    /// Call the real model and services, and record the cassette [default: cassettes/SCENARIO.json]. `gate` leaves the file alone
    #[arg(long)]
    live: bool,
    /// Show the new text of a stale request on stderr, as is done on a terminal. It may be private
    #[arg(long)]
    show_prompts: bool,
}

impl RecordFlags {
    pub fn agent(self, command: Vec<OsString>, runtime: Option<String>) -> Agent {
        let options = RunOptions { runtime, ..self.options };
        let is_a_test = !self.scenario.is_empty() || options.cassette.is_some();
        let shows_prompts = self.show_prompts || stderr().is_terminal();
        Agent {
            command,
            flagged: exceptions_of(&options),
            shows_prompts,
            options,
            live: self.live,
            is_a_test,
            ..Agent::default()
        }
    }
}

/// Lets `--scenario` be repeated, for a command that can take a suite.
pub fn with_several_scenarios(arg: Arg) -> Arg {
    if arg.get_id() != "scenario" {
        return arg;
    }
    let help = "Run this scenario of the config; repeatable. Other flags win over its keys [default: all, with no bundle and no command]";
    arg.action(ArgAction::Append).help(help)
}

#[derive(clap::Args)]
#[command(next_help_heading = "Running the agent (Linux)")]
pub struct AgentArgs {
    /// Run and record the command after --; its output goes to stderr
    #[arg(long)]
    record: bool,
    #[command(flatten)]
    flags: RecordFlags,
    /// With --record, the program and its arguments; without it, more bundles
    #[arg(value_name = "CMD", last = true)]
    after_dashes: Vec<OsString>,
    /// The command as one shell line, which is how the Action has it
    #[arg(long, hide = true, requires = "record", conflicts_with = "after_dashes")]
    shell_line: Option<String>,
}

impl AgentArgs {
    /// Returns the agent to record, if there is one, once other test runs are out of its way.
    /// Otherwise what follows `--` joins `bundles`.
    pub fn agent(
        mut self,
        runtime: Option<String>,
        bundles: &mut Vec<Utf8PathBuf>,
    ) -> Result<Option<Agent>, Problem> {
        let misuse = |message: String| {
            Problem::new(Code::Usage, message)
                .help("To run an agent, end with `--record -- python agent.py`.")
        };
        if let Some(line) = &self.shell_line {
            self.after_dashes = command_of(line, &INVOCATION.variables, &self.flags.options.relay);
        }
        let has_scenario = !self.flags.scenario.is_empty();
        self.record |= self.flags.live && bundles.is_empty() && !self.after_dashes.is_empty();
        if self.record && self.after_dashes.is_empty() && !has_scenario {
            return Err(misuse("`--record` needs `--`, and then the command".to_owned()));
        }
        // A command that lacks its flag fails at its first word, so no message repeats its arguments.
        let taken = if self.hint().is_some() { 1 } else { self.after_dashes.len() };
        let mut agent = self.flags.agent(self.after_dashes, runtime);
        if self.record || (has_scenario && bundles.is_empty() && agent.command.is_empty()) {
            await_other_tests(&agent, &Console)?;
            return Ok(Some(agent));
        }
        // Without an agent, it declares the bundles' runtime.
        agent.options.runtime = None;
        if let Some(flag) = agent.flags().first() {
            return Err(misuse(format!("`{flag}` needs `--record`")));
        }
        for word in &agent.command[..taken] {
            let not_text = || misuse(format!("{} is not UTF-8", word.display()));
            bundles.push(word.to_str().ok_or_else(not_text)?.into());
        }
        Ok(None)
    }

    /// Returns the scenarios that were named, each once.
    pub fn scenarios(&self) -> Vec<String> {
        IndexSet::<&String>::from_iter(&self.flags.scenario).into_iter().cloned().collect()
    }

    /// Returns the one scenario of a command that is no suite.
    pub fn scenario(&self) -> Result<Option<String>, Problem> {
        let mut scenarios = self.scenarios();
        if scenarios.len() > 1 {
            return Err(problem!(Usage, "a bundle or a command belongs to one `--scenario`")
                .help("Leave it out to run each scenario's own command."));
        }
        Ok(scenarios.pop())
    }

    /// Returns whether neither these flags nor the bundles say what to run or judge, so that only
    /// the config can.
    pub fn leaves_all_to_the_config(&self, bundles: &[Utf8PathBuf]) -> bool {
        let awaits_a_command = self.record && self.flags.scenario.is_empty();
        bundles.is_empty()
            && self.after_dashes.is_empty()
            && self.shell_line.is_none()
            && !awaits_a_command
    }

    /// Returns what every scenario of a suite is run with, once other test runs are out of the way.
    pub fn for_a_suite(self, runtime: Option<String>) -> Result<Agent, Problem> {
        if self.flags.options.cassette.is_some() {
            return Err(problem!(
                Usage,
                "`--cassette` needs one `--scenario`, or `--record` and a command"
            )
            .help("In a suite, each scenario has its own."));
        }
        let shows_prompts =
            self.flags.show_prompts || (stderr().is_terminal() && stdout().is_terminal());
        let agent =
            Agent { is_a_test: true, shows_prompts, ..self.flags.agent(Vec::new(), runtime) };
        await_other_tests(&agent, &Console)?;
        Ok(agent)
    }

    /// Returns what to say if what follows `--` looks like a command, and will be taken for a
    /// bundle.
    pub fn hint(&self) -> Option<&'static str> {
        let first = self.after_dashes.first()?;
        (!self.record && !self.flags.live && first != "-" && !Path::new(first).exists())
            .then_some("bundles follow `--` here. To run a command, add `--record`.")
    }
}

#[derive(clap::Args)]
pub struct RunsArgs {
    /// Bundles of an unchanged agent
    #[arg(value_name = "RUN")]
    bundles: Vec<Utf8PathBuf>,
    #[command(flatten)]
    declaration: RunDeclaration,
    #[command(flatten)]
    pub agent: AgentArgs,
    /// How many times to run it [default: 2 for init and with --live or --keep-replies, or else 1]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroU8>,
}

impl RunsArgs {
    pub fn leaves_all_to_the_config(&self) -> bool {
        self.agent.leaves_all_to_the_config(&self.bundles)
    }

    pub fn for_a_suite(self) -> Result<Runs, Problem> {
        let (given, agent) =
            (self.declaration.given(), self.agent.for_a_suite(self.declaration.head_runtime)?);
        Ok(Runs { bundles: Vec::new(), agent: Some(agent), count: self.runs, given, hint: None })
    }

    /// Returns the cassette that was named beside bundles, where no agent is run.
    pub fn take_cassette_of_bundles(&mut self) -> Option<Utf8PathBuf> {
        self.agent
            .flags
            .options
            .cassette
            .take_if(|_| !self.agent.record && !self.bundles.is_empty())
    }

    pub fn runs(mut self) -> Result<Runs, Problem> {
        let (given, hint) = (self.declaration.given(), self.agent.hint());
        let agent = self.agent.agent(self.declaration.head_runtime, &mut self.bundles)?;
        if self.runs.is_some() && agent.is_none() {
            return Err(problem!(Usage, "`--runs` needs `--record` when bundles are given"));
        }
        let bundles = self.bundles.into_iter().map(Origin::at).collect();
        Ok(Runs { bundles, agent, count: self.runs, given, hint })
    }
}
