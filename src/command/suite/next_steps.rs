//! Works out what to do about a suite that did not pass: above all, one command that accepts it.

use camino::Utf8Path;

use crate::approval::{Approval, Topic};
use crate::command::agent::Agent;
use crate::command::frontend::Invocation;
use crate::command::gate::GateRequest;
use crate::command::settings::unused::UnusedFile;
use crate::command::settings::workspace::read_text;
use crate::config::Scenario;
use crate::diagnostic::Code;
use crate::gate::{Finding, may_keep_replies};
use crate::suite::{Grade, NextStep, ScenarioResult, Suite};
use crate::text::{first_few, has_conflict, quoted};

const RECORD_STALE: [&str; 2] = ["--live", "--stale"];
const APPROVE_NOW: &str = "The changes to the gate's files do not count yet; a plain `assay-diff gate` \
                           tries them. If they are intended, a maintainer approves them, which in our \
                           workflow is the label `gate-approved`.";
const APPROVE_LATER: &str = "Then commit the files. They count once a maintainer approves them, \
                             which in our workflow is the label `gate-approved`.";

/// What it takes to accept a scenario.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Add,
    /// Its lock or its cassette has a merge conflict.
    Settle,
    /// Its cassette is stale, and either new replies or the old ones would do.
    Replies,
    NewReplies,
}

/// A scenario that did not pass, and that `baseline` can accept.
struct Acceptable<'a> {
    result: &'a ScenarioResult,
    /// As the working copy has it, which may be under a new name.
    scenario: &'a Scenario,
    need: Need,
}

pub struct Advisor<'a> {
    pub gate: &'a GateRequest,
    pub suite: &'a Suite,
    pub kept: Option<&'a Utf8Path>,
    pub artifact: Option<&'a str>,
    /// Those of the working copy, which is what `baseline` goes by.
    pub own_scenarios: &'a [Scenario],
    pub unused: &'a [UnusedFile],
    pub invocation: &'a Invocation,
}

fn step(purpose: impl Into<String>, command: Option<String>) -> NextStep {
    NextStep { purpose: purpose.into(), command, accepts: Vec::new() }
}

impl<'a> Advisor<'a> {
    pub fn next_steps(&self) -> Vec<NextStep> {
        let mut steps = Vec::new();
        let moves = Vec::from_iter(self.unused.iter().filter_map(UnusedFile::move_command));
        if !moves.is_empty() {
            steps.push(step("If a scenario was renamed, move its files", Some(moves.join(" && "))));
        }
        let pending = self.suite.pending();
        let (mut acceptable, mut to_mend) = (Vec::new(), Vec::new());
        for result in self.suite.scenarios.iter().filter(|it| it.grade() != Grade::Pass) {
            match (self.acceptable(result), &result.judged) {
                (Some(it), _) if pending.is_some_and(|pending| it.is_met_by(pending)) => {}
                (Some(_), Ok(judgement)) if judgement.has_old_lock() => {
                    let purpose = "If the agent is unchanged, write the old lock afresh";
                    steps.push(step(purpose, Some(judgement.renew_lock.clone())));
                }
                (Some(it), _) => acceptable.push(it),
                (None, Ok(_)) if !result.transcript.was_interrupted => to_mend.push(result),
                // An error has its own help.
                (None, _) => {}
            }
        }
        steps.extend(warning_of_serious_findings(&acceptable));
        steps.extend(self.ways_to_accept(&acceptable));
        steps.extend(to_mend.first().map(|result| self.run_alone(result)));
        if pending.is_some() && self.suite.grade() != Grade::Pass {
            steps.push(step(APPROVE_NOW, None));
        } else if self.gate.is_judged_by_a_commit() && !acceptable.is_empty() {
            steps.push(step(APPROVE_LATER, None));
        }
        steps
    }

    fn own(&self, result: &ScenarioResult) -> Option<&'a Scenario> {
        let new_name = self.suite.pending().and_then(|it| it.new_name_of(result.name()));
        let name = new_name.unwrap_or(result.name());
        Scenario::named(name, self.own_scenarios)
    }

    /// Returns `None` where no command would make it pass.
    fn acceptable(&self, result: &'a ScenarioResult) -> Option<Acceptable<'a>> {
        let (scenario, workspace) = (self.own(result)?, &self.gate.plan.workspace);
        let (lock, cassette) =
            (workspace.of_scenario(&scenario.name).lock, scenario.cassette_path(&workspace.config));
        let mut files = cassette.iter().chain([&lock]).flat_map(|path| read_text(path));
        let need = match &result.judged {
            _ if files.any(|file| has_conflict(&file.text)) => Need::Settle,
            // An unused lock may be its own, which a new one would not replace.
            Err(problems)
                if problems[0].code == Code::NoBase && !lock.exists() && self.unused.is_empty() =>
            {
                Need::Add
            }
            Err(_) => return None,
            Ok(judgement) if judgement.may_be_added() => Need::Add,
            Ok(judgement)
                if judgement.has_forbidden() || !judgement.has_outgrown_its_cassette() =>
            {
                return None;
            }
            Ok(judgement) => {
                let is_only_stale =
                    judgement.verdict.gaps.iter().all(|gap| gap.code == Code::CassetteStale);
                if is_only_stale && may_keep_replies(&judgement.head) {
                    Need::Replies
                } else {
                    Need::NewReplies
                }
            }
        };
        Some(Acceptable { result, scenario, need })
    }

    /// Returns commands of which any one accepts all these scenarios. The likelier one is first.
    fn ways_to_accept(&self, all: &[Acceptable]) -> Vec<NextStep> {
        let has = |need| all.iter().any(|it| it.need == need);
        let way = |purpose: &str, flags: &[&str], bundles| NextStep {
            accepts: all.iter().map(|it| it.result.name().to_owned()).collect(),
            ..step(purpose, Some(self.baseline(flags, all, bundles)))
        };
        if all.is_empty() {
            return Vec::new();
        }
        if has(Need::Settle) && !has(Need::NewReplies) {
            let has_a_cassette = all.iter().any(|it| it.scenario.options.cassette.is_some());
            let flag = if has_a_cassette { "--keep-replies" } else { "--add" };
            return vec![way("Settle the merge, with no key", &[flag], None)];
        }

        let mut ways = Vec::new();
        let (mut purpose, mut flag) = ("If what is new is intended, add it to the locks", "--add");
        if has(Need::Replies) || has(Need::NewReplies) {
            let add = (has(Need::Add) || has(Need::Settle)).then_some("--add");
            let lead = "If all this is intended, record the stale cassettes again. That runs the agent for real, and needs the model's key";
            ways.push(way(lead, &[add.as_slice(), &RECORD_STALE].concat(), None));
            (purpose, flag) =
                ("Or accept all of it under the old replies, with no key", "--keep-replies");
        }
        if has(Need::NewReplies) {
            return ways;
        }
        match (self.artifact, self.kept) {
            _ if !all.iter().all(Acceptable::has_its_bundle) => {
                ways.push(way(purpose, &[flag], None))
            }
            (Some(artifact), _) => {
                ways.push(way(purpose, &[flag], None));
                let purpose =
                    "Or, if only the runs in CI differ, download their artifact and take those";
                ways.push(way(purpose, &[flag], Some(artifact)));
            }
            (None, kept) => ways.push(way(purpose, &[flag], kept.map(Utf8Path::as_str))),
        }
        ways
    }

    fn baseline(&self, flags: &[&str], all: &[Acceptable], bundles: Option<&str>) -> String {
        let passed = self.suite.scenarios.iter().filter(|it| it.grade() == Grade::Pass);
        let passed =
            passed.filter(|result| self.own(result).is_some_and(|own| own.name == result.name()));
        let (own, run) = (self.own_scenarios.len(), self.suite.scenarios.len());
        let takes_no_other = match bundles {
            Some(_) => all.len() + passed.count() == own.max(run),
            None if flags == RECORD_STALE => all.len() + passed.count() == own,
            // A new run of a scenario that passed here could add to its lock what nobody has read.
            None => all.len() == own,
        };

        let start = ["assay-diff", "baseline"].iter().chain(flags);
        let mut words = Vec::from_iter(start.map(|word| (*word).to_owned()));
        words.extend(self.gate.plan.workspace.flags());
        if !takes_no_other {
            words.extend(
                all.iter().flat_map(|it| ["--scenario".to_owned(), it.scenario.name.clone()]),
            );
        }
        match bundles {
            Some(bundles) => words.push(bundles.to_owned()),
            None => words.extend(self.gate.agent.iter().flat_map(Agent::flags)),
        }
        self.invocation.shell_line(&words).text
    }

    /// Returns the step for a scenario that only a change to the agent or the rules can mend.
    fn run_alone(&self, result: &ScenarioResult) -> NextStep {
        let name = result.name();
        let mut words = vec!["assay-diff".to_owned(), "gate".to_owned()];
        words.extend(self.gate.plan.workspace.of_scenario(name).flags());
        if let Some(reference) = self.gate.reference.as_ref().filter(|it| it.judges) {
            words.extend(["--config-ref".to_owned(), reference.name.clone()]);
        }
        let purpose = match self.own(result) {
            Some(_) => format!(
                "No command accepts `{name}`. Mend the agent or its rules, and try it alone"
            ),
            None => format!(
                "The working copy has no `{name}`, and that test does not pass. Mend the agent, and try it"
            ),
        };
        step(purpose, Some(self.invocation.shell_line(&words).text))
    }
}

impl Acceptable<'_> {
    fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.result.judged.iter().flat_map(|judgement| &judgement.verdict.findings)
    }

    fn has_its_bundle(&self) -> bool {
        self.result.judged.is_ok() && self.result.name() == self.scenario.name
    }

    /// Returns whether the working copy has accepted it already, and only awaits approval.
    fn is_met_by(&self, approval: &Approval) -> bool {
        let name = &self.scenario.name;
        let granted =
            approval.changes_of(name, &[Topic::CapabilityAdded, Topic::SensitivePathAdded]);
        let granted = String::from_iter(granted.map(|change| change.sentence(str::to_owned)));
        let of_cassette = [Topic::ReplyChanged, Topic::ReplyKept, Topic::RequestChanged];
        let has_its_replies = match self.need {
            Need::Add => self.result.judged.is_ok(),
            Need::Replies | Need::NewReplies => {
                approval.changes_of(name, &of_cassette).next().is_some()
            }
            Need::Settle => false,
        };
        has_its_replies && self.findings().all(|finding| granted.contains(&quoted(&finding.value)))
    }
}

/// One command for all makes it easy to accept a broken guard along with a changed prompt.
fn warning_of_serious_findings(all: &[Acceptable]) -> Option<NextStep> {
    let serious = all.iter().filter(|it| it.findings().any(Finding::stands_out));
    let names = Vec::from_iter(serious.map(|it| format!("`{}`", it.result.name())));
    if names.is_empty() {
        return None;
    }
    let names = first_few(10, names.into_iter()).join(", ");
    Some(step(
        format!("First read the high findings of {names}, since what follows accepts them too."),
        None,
    ))
}
