//! The verdicts of several scenarios, as one result.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::approval::Approval;
use crate::config::Config;
use crate::diagnostic::{Class, Code, Problem, Problems};
use crate::gate::{Finding, Judgement, Outcome};
use crate::text::{apply, word};

/// How a scenario or a suite came out. The worst is last.
#[apply(word)]
pub enum Grade {
    Pass,
    Inconclusive,
    Fail,
    /// Its input could not be used.
    Error,
}

impl From<Outcome> for Grade {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Pass,
            Outcome::Fail => Self::Fail,
            Outcome::Inconclusive => Self::Inconclusive,
        }
    }
}

impl Grade {
    /// Returns that of a command which these problems stopped.
    pub fn of_problems(problems: &[Problem]) -> Self {
        match problems.first() {
            Some(problem) if problem.code.class() == Class::Gap => Self::Inconclusive,
            _ => Self::Error,
        }
    }
}

/// What is held back of one scenario's runs, to be shown only if it does not pass.
#[derive(Debug, Default)]
pub struct Transcript {
    pub scenario: String,
    /// What the agent and its `before` line printed, with secrets masked.
    pub output: String,
    /// What we had to say of the runs. It may hold a private prompt, so no file gets it.
    pub remarks: Vec<String>,
    pub time: Duration,
    pub was_interrupted: bool,
}

pub struct ScenarioResult {
    pub transcript: Transcript,
    /// The judgement, or why there is none.
    pub judged: Result<Judgement, Problems>,
    /// What was odd about its inputs, though they could be used.
    pub warnings: Problems,
}

impl ScenarioResult {
    pub fn name(&self) -> &str {
        &self.transcript.scenario
    }

    pub fn grade(&self) -> Grade {
        match &self.judged {
            Ok(judgement) => judgement.verdict.outcome().into(),
            Err(problems) => Grade::of_problems(problems),
        }
    }

    /// Returns why it has no judgement, if it has none.
    pub fn problems(&self) -> &[Problem] {
        self.judged.as_ref().err().map_or(&[], Vec::as_slice)
    }
}

/// Something to do next, for some scenarios.
#[derive(Debug, Clone)]
pub struct NextStep {
    /// Our own words. They lead up to the command, if there is one.
    pub purpose: String,
    pub command: Option<String>,
    /// The scenarios whose changes the command accepts.
    pub accepts: Vec<String>,
}

pub struct Suite {
    /// In the config's order.
    pub scenarios: Vec<ScenarioResult>,
    /// The gaps that belong to no one run.
    pub gaps: Problems,
    pub warnings: Problems,
    pub approval: Option<Approval>,
    pub next_steps: Vec<NextStep>,
}

impl Suite {
    pub fn grade(&self) -> Grade {
        let least = if self.gaps.is_empty() { Grade::Pass } else { Grade::Inconclusive };
        self.scenarios.iter().map(ScenarioResult::grade).fold(least, Grade::max)
    }

    pub fn judgements(&self) -> impl Iterator<Item = &Judgement> {
        self.scenarios.iter().flat_map(|scenario| &scenario.judged)
    }

    /// Returns the working copy's changes, if they await approval.
    pub fn pending(&self) -> Option<&Approval> {
        self.approval.as_ref().filter(|approval| !approval.is_in_force)
    }

    /// Returns whether one of its next steps accepts what a scenario has changed.
    pub fn can_accept(&self, scenario: &str) -> bool {
        self.next_steps.iter().any(|step| step.accepts.iter().any(|name| name == scenario))
    }
}

/// Leaves one `unused-allow` for a rule that all scenarios share, and only if `has_all` of them and
/// none uses it. `shared` is the config outside any scenario.
pub fn weigh_shared_rules(scenarios: &mut [ScenarioResult], shared: &Config, has_all: bool) {
    let line_of = |notice: &Finding, config: &Config| {
        (notice.code == Code::UnusedAllow).then(|| config.rules[notice.rules[0].rule].line)
    };
    let warned = scenarios.iter().flat_map(|it| &it.judged).map(|judgement| {
        let notices = judgement.verdict.notices.iter();
        BTreeSet::from_iter(notices.filter_map(|notice| line_of(notice, &judgement.config)))
    });
    let warned = Vec::from_iter(warned);
    let is_known = has_all && warned.len() == scenarios.len();
    for line in BTreeSet::from_iter(shared.rules.iter().map(|rule| rule.line)) {
        let is_unused = is_known && warned.iter().all(|lines| lines.contains(&line));
        for judgement in scenarios.iter_mut().flat_map(|it| &mut it.judged).skip(is_unused.into()) {
            judgement
                .verdict
                .notices
                .retain(|notice| line_of(notice, &judgement.config) != Some(line));
        }
    }
}
