//! The line of the repository that a finding points at. An observed path is never one.

use crate::gate::{Finding, Judgement};

/// A file of the working copy, by its path from the repository root.
#[derive(Debug, Clone)]
pub struct RepoFile {
    pub path: String,
    /// How many of its first lines are those of the file that judged the run.
    pub same_lines: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Anchors {
    pub config: Option<RepoFile>,
    pub lock: Option<RepoFile>,
}

impl Anchors {
    /// Returns the rule that a finding broke; else where the lock would have it; else the config's
    /// top.
    pub(super) fn of(&self, finding: &Finding, judgement: &Judgement) -> Option<(&str, usize)> {
        let config = &judgement.config;
        let in_config =
            finding.at.iter().find(|at| config.file.is_some() && at.file == config.name());
        let of_rule = finding.rules.first().map(|hit| config.rules[hit.rule].line);
        let rule = of_rule.or(in_config.map(|at| at.line));
        let in_lock = judgement.lock.as_ref().and_then(|lock| {
            finding.kind.and_then(|kind| lock.kinds.get(&kind).copied()).or(lock.observed)
        });
        let choices = [(&self.config, rule), (&self.lock, in_lock), (&self.config, Some(1))];
        // Under `--config-ref` the line is the commit's, and may be another line here.
        choices.into_iter().find_map(|(file, line)| {
            let (file, line) = (file.as_ref()?, line?);
            Some((file.path.as_str(), if line <= file.same_lines { line } else { 1 }))
        })
    }
}
