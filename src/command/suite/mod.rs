//! Runs the gate, or `baseline`, for several scenarios of one config.

pub mod artifact;
pub mod baseline;
pub mod gate;
mod next_steps;

use std::cell::RefCell;
use std::time::Instant;

use camino::Utf8Path;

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
            let problem = problem!(RunCrashed, "it was not run, since the suite was interrupted");
            return (transcript, Err(problem.help("Run the suite again.").into()));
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

/// Returns whether a suite's `--live` applies to a scenario. It passes over one with no cassette,
/// and one whose cassette was written by hand, since that tests what no real model would reply.
fn takes_the_real_model(config: &Config, path: &Utf8Path, commit: Option<&Commit>) -> bool {
    let Some(cassette) = config.scenario.as_ref().and_then(|it| it.cassette_path(path)) else {
        return false;
    };
    // The text is asked, since a file with a merge conflict cannot be parsed.
    read_from(commit, &cassette).is_ok_and(|file| {
        file.is_none_or(|it| it.text.trim().is_empty() || it.text.contains("\"recorded_under\""))
    })
}
