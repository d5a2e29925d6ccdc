//! Keeps track of what each `allow` rule did in one judgement.

use jiff::civil::Date;

use super::{Allowed, Finding};
use crate::config::{Config, Effect, Hit};
use crate::diagnostic::Code;
use crate::run::Capability;

pub struct RuleUse<'a> {
    config: &'a Config,
    /// For each rule that matched anything, what it let through.
    allowed: Vec<Option<Vec<Capability>>>,
}

impl<'a> RuleUse<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { config, allowed: vec![None; config.rules.len()] }
    }

    pub fn matched(&mut self, hits: &[Hit]) {
        for hit in hits {
            self.allowed[hit.rule].get_or_insert_default();
        }
    }

    pub fn let_through(&mut self, hit: Hit, capability: Capability) {
        self.allowed[hit.rule].get_or_insert_default().push(capability);
    }

    /// Returns a warning for each rule that matched nothing.
    pub fn unused(&self, today: Date) -> Vec<Finding> {
        let mut warnings = Vec::new();
        for (index, rule) in self.config.rules.iter().enumerate() {
            let is_the_teams = rule.effect == Effect::Allow && rule.preset.is_none();
            if !is_the_teams || self.allowed[index].is_some() {
                continue;
            }
            let patterns: Vec<_> =
                rule.patterns.iter().map(|pattern| pattern.text.as_str()).collect();
            let state = if rule.is_expired(today) { "has expired, and matches" } else { "matches" };
            let proviso = if rule.conditions.is_empty() {
                ""
            } else if rule.conditions.manners.is_empty() {
                " that meets its `by` and `only`"
            } else {
                " that meets its `as` and any other condition"
            };
            let line = rule.line;
            let detail =
                format!("the `allow` rule at line {line} {state} nothing in the head{proviso}");
            let warning = Finding::about(Code::UnusedAllow, &patterns.join(", "), detail);
            warnings.push(Finding { rules: vec![Hit { rule: index, pattern: 0 }], ..warning });
        }
        warnings
    }

    pub fn into_allowed(self) -> Vec<Allowed> {
        let mut all = Vec::new();
        for (rule, capabilities) in self.allowed.into_iter().enumerate() {
            let mut capabilities = capabilities.unwrap_or_default();
            if !capabilities.is_empty() {
                capabilities.sort_unstable();
                all.push(Allowed { rule, capabilities });
            }
        }
        all
    }
}
