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
use crate::gate::may_keep_replies;
use crate::suite::{Grade, NextStep, ScenarioResult, Suite};
use crate::text::has_conflict;

const RECORD_STALE: [&str; 2] = ["--live", "--stale"];
const APPROVE_NOW: &str = "The changes to the gate's files do not count yet. If they are intended, a \
                           maintainer approves them, which in our workflow is the label `gate-approved`.";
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

pub struct Advisor<'a> {
    pub gate: &'a GateRequest,
    pub kept: Option<&'a Utf8Path>,
    pub artifact: Option<&'a str>,
    /// Those of the working copy, which is what `baseline` goes by.
    pub own_scenarios: &'a [Scenario],
    pub invocation: &'a Invocation,
}

fn step(purpose: impl Into<String>, command: Option<String>) -> NextStep {
    NextStep { purpose: purpose.into(), command, accepts: Vec::new() }
}

impl Advisor<'_> {
    pub fn next_steps(&self, suite: &Suite, unused: &[UnusedFile]) -> Vec<NextStep> {
        let mut steps = Vec::new();
        let moves = Vec::from_iter(unused.iter().filter_map(UnusedFile::move_command));
        if !moves.is_empty() {
            let purpose = "If a scenario was renamed, move its files";
            steps.push(step(purpose, Some(moves.join(" && "))));
        }
        let pending = suite.approval.as_ref().filter(|approval| !approval.is_in_force);
        let (mut needs, mut unexplained) = (Vec::new(), Vec::new());
        for result in suite.scenarios.iter().filter(|it| it.grade() != Grade::Pass) {
            match (self.need_of(result), &result.judged) {
                (Some(need), _) if pending.is_some_and(|it| meets(it, result.name(), need)) => {}
                (Some(Need::Add), Ok(judgement)) if judgement.has_old_lock() => {
                    let command = Some(judgement.renew_lock.clone());
                    steps.push(step(
                        "If the agent is unchanged, write the old lock afresh",
                        command,
                    ));
                }
                (Some(need), _) => needs.push((result.name(), need)),
                (None, Ok(_)) => unexplained.push(result.name()),
                // An error has its own help.
                (None, Err(_)) => {}
            }
        }
        let passed = suite.scenarios.iter().filter(|it| it.grade() == Grade::Pass);
        let passed = passed.filter(|it| self.own(it.name()).is_some()).count();
        steps.extend(self.ways_to_accept(&needs, needs.len() + passed == self.own_scenarios.len()));
        steps.extend(unexplained.first().map(|name| self.run_alone(name)));
        if pending.is_some() && suite.grade() != Grade::Pass {
            steps.push(step(APPROVE_NOW, None));
        } else if self.gate.is_judged_by_a_commit() && !needs.is_empty() {
            steps.push(step(APPROVE_LATER, None));
        }
        steps
    }

    fn own(&self, name: &str) -> Option<&Scenario> {
        self.own_scenarios.iter().find(|scenario| scenario.name == name)
    }

    /// Returns `None` where no command would make it pass.
    fn need_of(&self, result: &ScenarioResult) -> Option<Need> {
        let (scenario, workspace) = (self.own(result.name())?, &self.gate.plan.workspace);
        let files = [
            Some(workspace.of_scenario(&scenario.name).lock),
            scenario.cassette_path(&workspace.config),
        ];
        if files.iter().flatten().flat_map(|it| read_text(it)).any(|it| has_conflict(&it.text)) {
            return Some(Need::Settle);
        }
        let judgement = result.judged.as_ref().ok()?;
        if judgement.may_be_added() {
            return Some(Need::Add);
        }
        if judgement.has_forbidden() || !judgement.has_outgrown_its_cassette() {
            return None;
        }
        let is_only_stale =
            judgement.verdict.gaps.iter().all(|gap| gap.code == Code::CassetteStale);
        let may_keep = is_only_stale && may_keep_replies(&judgement.head);
        Some(if may_keep { Need::Replies } else { Need::NewReplies })
    }

    /// Returns commands of which any one accepts all these scenarios. The likelier one is first.
    fn ways_to_accept(&self, needs: &[(&str, Need)], all_others_passed: bool) -> Vec<NextStep> {
        if needs.is_empty() {
            return Vec::new();
        }
        let names = Vec::from_iter(needs.iter().map(|(name, _)| (*name).to_owned()));
        let has = |wanted| needs.iter().any(|(_, need)| *need == wanted);
        let way = |purpose: &str, flags: &[&str], bundles: Option<&str>| {
            // A new run of a scenario that passed here could add to its lock what nobody has read.
            let leaves_others_alone = bundles.is_some() || flags == RECORD_STALE;
            let needs_no_names = names.len() == self.own_scenarios.len()
                || (all_others_passed && leaves_others_alone);
            let command = self.baseline(flags, if needs_no_names { &[] } else { &names }, bundles);
            NextStep { accepts: names.clone(), ..step(purpose, Some(command)) }
        };
        let has_a_cassette =
            names.iter().any(|name| self.own(name).is_some_and(|it| it.options.cassette.is_some()));
        if has(Need::Settle) && !has(Need::NewReplies) {
            let flag = if has_a_cassette { "--keep-replies" } else { "--add" };
            return vec![way("Settle the merge, with no key", &[flag], None)];
        }

        let mut ways = Vec::new();
        let (mut purpose, mut flag) = ("If what is new is intended, add it to the locks", "--add");
        if has(Need::Replies) || has(Need::NewReplies) {
            let add = (has(Need::Add) || has(Need::Settle)).then_some("--add");
            let lead = "If all this is intended, record the stale cassettes again. That runs the agent for real, and needs the model's key";
            ways.push(way(lead, &[add.as_slice(), &RECORD_STALE].concat(), None));
            (purpose, flag) = ("Or accept it under the old replies, with no key", "--keep-replies");
        }
        if has(Need::NewReplies) {
            return ways;
        }
        match self.artifact {
            Some(artifact) => {
                ways.push(way(purpose, &[flag], None));
                let purpose =
                    "Or, if only the runs in CI differ, download their artifact and take those";
                ways.push(way(purpose, &[flag], Some(artifact)));
            }
            None => ways.push(way(purpose, &[flag], self.kept.map(Utf8Path::as_str))),
        }
        ways
    }

    fn baseline(&self, flags: &[&str], names: &[String], bundles: Option<&str>) -> String {
        let mut words = Vec::from_iter(
            ["assay-diff", "baseline"].iter().chain(flags).map(|it| (*it).to_owned()),
        );
        words.extend(self.gate.plan.workspace.flags());
        words.extend(names.iter().flat_map(|name| ["--scenario".to_owned(), name.clone()]));
        match bundles {
            Some(bundles) => words.push(bundles.to_owned()),
            None => words.extend(self.gate.agent.iter().flat_map(Agent::flags)),
        }
        self.invocation.shell_line(&words).text
    }

    /// Returns the step for a scenario that only a change to the agent or the rules can mend.
    fn run_alone(&self, name: &str) -> NextStep {
        let mut words = vec!["assay-diff".to_owned(), "gate".to_owned()];
        words.extend(self.gate.plan.workspace.of_scenario(name).flags());
        let mut purpose = format!("No command accepts `{name}`. Mend it, and try it alone");
        if let (None, Some(reference)) = (self.own(name), &self.gate.reference) {
            words.extend(["--config-ref".to_owned(), reference.name.clone()]);
            purpose = format!(
                "The working copy has no `{name}`, and that test does not pass. Mend the agent, and try it"
            );
        }
        step(purpose, Some(self.invocation.shell_line(&words).text))
    }
}

/// Returns whether the working copy has such a change as a scenario needs, which only awaits approval.
fn meets(approval: &Approval, scenario: &str, need: Need) -> bool {
    let topics: &[Topic] = match need {
        Need::Add => &[Topic::CapabilityAdded, Topic::SensitivePathAdded],
        Need::Replies | Need::NewReplies => {
            &[Topic::ReplyChanged, Topic::ReplyKept, Topic::RequestChanged]
        }
        Need::Settle => &[],
    };
    let mut changes = approval.changes.iter().filter(|change| topics.contains(&change.topic));
    changes.any(|change| change.scenarios.iter().any(|name| name == scenario))
}
