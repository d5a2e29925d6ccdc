//! What people and CI services read. One file a format, each a plain function of an outcome.
//!
//! Text from a bundle is data. Every format escapes it at the moment that it is written.

mod allowed;
mod anchor;
pub mod catalogue;
mod format;
mod github;
mod groups;
mod html;
mod junit;
mod markdown;
mod origin;
pub mod proposal;
mod review;
mod sarif;
mod show;
mod suite;
mod summary;
pub mod text;
mod validation;
pub mod workflow;

use std::collections::BTreeSet;

pub use self::anchor::{Anchors, RepoFile};
pub use self::format::{DescriptionFormat, GateFormat, Rendered, ReportFormat, ValidateFormat};
pub use self::show::ShowReport;
pub use self::suite::SuiteReport;
use crate::approval::{Approval, Change, Topic, by_topic};
use crate::diagnostic::{Class, Code, Problem};
use crate::gate::{FINDINGS_FIRST, Finding, Judgement, may_keep_replies};
use crate::text::plural;

/// A judgement, with what only the command line knows.
pub struct GateReport<'a> {
    pub judgement: &'a Judgement,
    /// What was odd about the inputs, though they could be used.
    pub warnings: &'a [Problem],
    pub commands: Commands,
    pub anchors: Anchors,
    pub approval: Option<&'a Approval>,
}

/// What differs between two cassettes, or all that one has.
pub struct ChangesReport<'a> {
    pub changes: &'a [Change],
    pub is_of_one_file: bool,
}

impl<'a> ChangesReport<'a> {
    fn of(approval: &'a Approval) -> Self {
        Self { changes: &approval.changes, is_of_one_file: false }
    }

    /// Returns each topic's title, with its changes.
    fn topics(&self) -> Vec<(&'static str, &'a [Change])> {
        let title = if self.is_of_one_file { Topic::title_in_one_file } else { Topic::title };
        by_topic(self.changes).map(|(topic, changes)| (title(topic), changes)).collect()
    }

    /// Returns a word or two, and the rest of their sentence.
    fn headline(&self) -> (&'static str, String) {
        match self.changes.len() {
            _ if self.is_of_one_file => ("one cassette", "what it replies, and to what".to_owned()),
            0 => ("two cassettes", "nothing differs".to_owned()),
            count => ("two cassettes", plural(count, "difference")),
        }
    }
}

/// The ways to accept a change, ready to paste.
pub struct Commands {
    pub add_to_baseline: String,
    pub allow_new: String,
    /// Whether a commit's config and lock judged the run, which neither command changes.
    pub from_commit: bool,
    pub head: HeadOrigin,
}

/// Where the judged run came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HeadOrigin {
    Given,
    RecordedAndKept,
    /// Its bundle is gone, so the commands run the agent again.
    Recorded,
}

const TAKES_EFFECT_LATER: &str = "Another commit's config and lock judged this run. A change to them counts once it \
                                  is merged, or a maintainer approves it.";

impl GateReport<'_> {
    /// Returns what each useful command does, and the command. The likelier one is first. There is
    /// none while the gate would stay red or inconclusive after it.
    fn ways_to_accept(&self) -> Vec<(&'static str, &str)> {
        let Judgement { verdict, bases, .. } = self.judgement;
        let has = |code| verdict.findings.iter().any(|finding| finding.code == code);
        if !self.judgement.may_be_added() {
            return Vec::new();
        }
        if self.judgement.has_old_lock() {
            return vec![("write the old lock afresh", &self.judgement.renew_lock)];
        }
        let waive = ("waive it with rules in the config", self.commands.allow_new.as_str());
        let add = |purpose| (purpose, self.commands.add_to_baseline.as_str());
        let mut ways = if bases.is_empty() {
            vec![add("add it to the lock"), waive]
        } else {
            vec![waive, add("keep a lock instead of a base")]
        };
        // No rule waives a changed tool.
        ways.retain(|way| *way != waive || !has(Code::ChangedTool));
        if self.commands.head != HeadOrigin::Given {
            ways.truncate(1);
        }
        ways
    }

    /// Returns what to do about the gaps, besides the commands that mend a cassette.
    fn remedies_for_gaps(&self) -> BTreeSet<(Code, &str)> {
        let verdict = &self.judgement.verdict;
        let has_commands = !self.ways_to_mend_the_cassette().is_empty();
        let lead = if verdict.findings.is_empty() {
            "If the change is intended, bring the cassette up to date."
        } else {
            FINDINGS_FIRST
        };
        let each = remedies(&verdict.gaps).into_iter().map(|(code, remedy)| {
            (code, if has_commands && code.is_of_cassette() { lead } else { remedy })
        });
        each.collect()
    }

    /// Returns each command that would close a gap of the cassette, after what it is for.
    fn ways_to_mend_the_cassette(&self) -> Vec<(&'static str, &str)> {
        let Judgement { head, cassette_commands, .. } = self.judgement;
        let is_due = self.judgement.has_outgrown_its_cassette();
        let Some(commands) = cassette_commands.as_ref().filter(|_| is_due) else {
            return Vec::new();
        };
        let mut ways = vec![(
            "To record the cassette again, with the model's key set",
            commands.record_again.as_str(),
        )];
        if may_keep_replies(head) {
            ways.push((
                "If its replies still hold, to keep them, with no key",
                &commands.keep_replies,
            ));
        }
        ways
    }
}

/// Returns what to do about one finding, for a format in which it stands alone.
fn remedy_of(finding: &Finding, judgement: &Judgement) -> String {
    match judgement.config.scenario_name() {
        Some(name) => finding.remedy().replace("--add RUN", &format!("--add --scenario {name}")),
        None => finding.remedy(),
    }
}

/// Returns what to do about each sort of these findings, once, as the terminal puts it. A new
/// capability has its commands instead, and the hint of any other that fails stands beside it.
fn remedies(findings: &[Finding]) -> BTreeSet<(Code, &str)> {
    let each = findings.iter().filter(|finding| !finding.is_new()).map(|finding| {
        let hint = finding.hint.as_deref().filter(|_| finding.code.class() == Class::Gap);
        (finding.code, hint.unwrap_or(finding.code.remedy()))
    });
    each.collect()
}
