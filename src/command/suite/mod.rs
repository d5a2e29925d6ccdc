//! Runs the gate, or `baseline`, for several scenarios of one config.

pub mod artifact;
pub mod baseline;
pub mod gate;
mod next_steps;

use std::cell::RefCell;
use std::time::Instant;

use camino::Utf8Path;

use super::agent::Agent;
use super::frontend::{Frontend, Invocation};
use super::settings::{Commit, read_from};
use crate::config::{Config, Scenario};
use crate::diagnostic::{Problem, problem};
use crate::gate::Finding;
use crate::run::Run;
use crate::suite::Transcript;
use crate::text::plural;

/// Gives scenarios their turns. After an interrupt, it runs no more of them.
struct Turns<'a> {
    front: &'a dyn Frontend,
    is_interrupted: bool,
}

impl<'a> Turns<'a> {
    fn begin(count: usize, front: &'a dyn Frontend) -> Self {
        front.note(&format!("taking {} in turn", plural(count, "scenario")));
        Self { front, is_interrupted: false }
    }

    /// Does one scenario's work, with its runs' output held back.
    fn take<T, E: From<Problem>>(
        &mut self,
        scenario: &str,
        work: impl FnOnce(&dyn Frontend) -> Result<T, E>,
    ) -> (Transcript, Result<T, E>) {
        let transcript = Transcript { scenario: scenario.to_owned(), ..Transcript::default() };
        if self.is_interrupted {
            let problem =
                problem!(SuiteInterrupted, "it was not run, since the suite was interrupted");
            return (transcript, Err(problem.into()));
        }
        let aside = Aside { front: self.front, scenario, transcript: transcript.into() };
        let began = Instant::now();
        let result = work(&aside);
        let transcript = Transcript { time: began.elapsed(), ..aside.transcript.into_inner() };
        self.is_interrupted = transcript.was_interrupted;
        (transcript, result)
    }
}

/// The frontend of one scenario. What it passes on has that scenario's name.
struct Aside<'a> {
    front: &'a dyn Frontend,
    scenario: &'a str,
    transcript: RefCell<Transcript>,
}

impl Frontend for Aside<'_> {
    fn invocation(&self) -> &Invocation {
        self.front.invocation()
    }

    /// A spinner's thread would take the signals that are meant for the next run.
    fn begin(&self, _activity: &'static str) {}

    fn note(&self, line: &str) {
        self.front.note(&format!("{}: {line}", self.scenario));
    }

    fn confirm(&self, question: &str) -> bool {
        self.front.confirm(&format!("{}: {question}", self.scenario))
    }

    fn warn(&self, problems: &[Problem]) {
        self.front.warn(&Vec::from_iter(problems.iter().map(|it| it.of_scenario(self.scenario))));
    }

    fn findings(&self, findings: &[Finding], run: &Run, config: &Config) {
        self.front.findings(findings, run, config);
    }

    fn transcript(&self) -> Option<&RefCell<Transcript>> {
        Some(&self.transcript)
    }
}

/// Returns the scenarios that were named, or else all that there are.
fn chosen<'a>(
    named: &[String],
    all: impl IntoIterator<Item = &'a Scenario>,
    config: &Utf8Path,
) -> Result<Vec<String>, Problem> {
    let all = Vec::from_iter(all.into_iter().map(|scenario| scenario.name.clone()));
    if named.is_empty() && all.is_empty() {
        let lack = if config.exists() { "has no scenario" } else { "is not there" };
        return Err(problem!(NoScenario, "there is nothing to run: {config} {lack}")
            .help("Add a scenario with `assay-diff init --scenario NAME --live -- CMD`.")
            .help("Or give a bundle, or end with `--record -- CMD`."));
    }
    Ok(if named.is_empty() { all } else { named.to_vec() })
}

/// Returns the suite's agent, without the flags that the config's chosen scenario has no use for.
///
/// `--live` passes over a scenario with no cassette, and over one whose cassette was written by
/// hand, since that tests what no real model would reply.
fn fitted(agent: &Agent, config: &Config, path: &Utf8Path, commit: Option<&Commit>) -> Agent {
    let mut agent = agent.clone();
    let Some(cassette) = config.scenario.as_ref().and_then(|it| it.cassette_path(path)) else {
        (agent.live, agent.options.store, agent.options.pass_through) = Default::default();
        return agent;
    };
    agent.live = agent.live && !is_written_by_hand(&cassette, commit);
    agent
}

/// The text is asked, since a file with a merge conflict cannot be parsed. For one that has been
/// deleted, the last commit's is.
fn is_written_by_hand(cassette: &Utf8Path, commit: Option<&Commit>) -> bool {
    let deleted = || read_from(Some(&Commit::find("HEAD").ok()?), cassette).ok()?;
    let Ok(file) = read_from(commit, cassette) else { return true };
    let text = file.or_else(deleted).unwrap_or_default().text;
    !text.trim().is_empty() && !text.contains("\"recorded_under\"")
}
