//! What the formats share of a suite.

use std::collections::BTreeSet;
use std::time::Duration;

use super::summary::{headline, is_warning};
use super::{Anchors, remedies};
use crate::diagnostic::Code;
use crate::gate::{Finding, Judgement};
use crate::suite::{Grade, ScenarioResult, Suite};
use crate::text::{Word, plural};

pub struct SuiteReport<'a> {
    pub suite: &'a Suite,
    /// One for each scenario.
    pub anchors: &'a [Anchors],
}

impl<'a> SuiteReport<'a> {
    pub(super) fn scenarios(&self) -> impl Iterator<Item = (&'a ScenarioResult, &'a Anchors)> {
        self.suite.scenarios.iter().zip(self.anchors)
    }

    pub(super) fn worst_first(&self) -> Vec<&'a ScenarioResult> {
        let mut all = Vec::from_iter(&self.suite.scenarios);
        all.sort_by_key(|result| std::cmp::Reverse(result.grade()));
        all
    }

    /// Returns how much of a budget each scenario gets that did not pass.
    pub(super) fn share_of(&self, budget: usize) -> usize {
        budget / self.suite.scenarios.iter().filter(|it| it.grade() != Grade::Pass).count().max(1)
    }

    /// Returns `3 scenarios: 1 failed, 2 passed`.
    pub(super) fn total(&self) -> String {
        let Suite { scenarios, gaps, .. } = self.suite;
        let mut parts = Vec::new();
        for grade in Grade::all() {
            let count = scenarios.iter().filter(|result| result.grade() == grade).count();
            let words = match grade {
                Grade::Pass => "passed",
                Grade::Inconclusive => "inconclusive",
                Grade::Fail => "failed",
                Grade::Error => "with an error",
            };
            parts.extend((count > 0).then(|| format!("{count} {words}")));
        }
        parts.reverse();
        parts.extend(
            (!gaps.is_empty()).then(|| format!("and {}", plural(gaps.len(), "broken file"))),
        );
        format!("{}: {}", plural(scenarios.len(), "scenario"), parts.join(", "))
    }

    pub(super) fn time(&self) -> Duration {
        self.suite.scenarios.iter().map(|result| result.transcript.time).sum()
    }

    /// Returns what to do about a scenario's findings and gaps, where the suite's steps do not say.
    pub(super) fn remedies(
        &self,
        name: &str,
        judgement: &'a Judgement,
    ) -> BTreeSet<(Code, &'a str)> {
        let verdict = &judgement.verdict;
        let mut all = &remedies(&verdict.findings) | &remedies(&verdict.gaps);
        all.retain(|(code, _)| !self.has_a_step_for(name, judgement, *code));
        all
    }

    /// Returns whether the suite's next steps say what to do about a scenario's gap or finding.
    pub(super) fn has_a_step_for(&self, name: &str, judgement: &Judgement, code: Code) -> bool {
        let is_pending = self.suite.pending().is_some();
        let can_accept = self.suite.can_accept(name) || (is_pending && !judgement.has_forbidden());
        can_accept && code.is_of_cassette() && judgement.has_outgrown_its_cassette()
    }
}

/// Returns how a scenario came out in a few words, with no text from a bundle or a config.
pub(super) fn in_brief(result: &ScenarioResult) -> String {
    let Ok(judgement) = &result.judged else {
        return match result.problems()[0].code {
            Code::UnapprovedScenario => "not run, since it waits for approval".to_owned(),
            code => format!("not judged ({code})"),
        };
    };
    let codes = |list: &[Finding]| {
        let shown = list.iter().map(|it| it.code).filter(|code| *code != Code::UnusedAllow);
        Vec::from_iter(BTreeSet::from_iter(shown).into_iter().map(Code::as_str)).join(", ")
    };
    let (gaps, notices) = (codes(&judgement.verdict.gaps), codes(&judgement.verdict.notices));
    match result.grade() {
        Grade::Inconclusive => format!("the evidence cannot tell ({gaps})"),
        Grade::Fail if !gaps.is_empty() => format!("{} ({gaps})", headline(judgement)),
        Grade::Pass if !notices.is_empty() => format!("{} ({notices})", headline(judgement)),
        Grade::Pass | Grade::Fail | Grade::Error => headline(judgement),
    }
}

/// Returns the notices that even a pass must show, since they make it mean less.
pub(super) fn caveats(judgement: &Judgement) -> Vec<Finding> {
    let is_shown =
        |notice: &&Finding| is_warning(notice.code) || notice.code == Code::PassedThrough;
    judgement.verdict.notices.iter().filter(is_shown).cloned().collect()
}

pub(super) fn seconds(time: Duration) -> String {
    format!("{:.1} s", time.as_secs_f64())
}
