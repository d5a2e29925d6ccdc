//! What the rules let through, for a reader. A capability that several rules allow counts once.

use std::collections::{BTreeMap, HashSet};

use crate::config::Rule;
use crate::gate::Judgement;
use crate::knowledge::Preset;
use crate::run::Use;
use crate::show::seriousness;

/// What one rule let through, and no rule before it.
pub struct AllowedOnce<'a> {
    pub rule: &'a Rule,
    pub uses: Vec<Use<'a>>,
}

impl<'a> AllowedOnce<'a> {
    /// Returns its uses in an order in which cutting the list hides only the least.
    pub fn by_seriousness(&self) -> impl ExactSizeIterator<Item = Use<'a>> + use<'a> {
        let mut uses = self.uses.clone();
        uses.sort_by_cached_key(|used| seriousness(*used));
        uses.into_iter()
    }
}

/// The team's own rules come before the presets.
pub fn each_once(judgement: &Judgement) -> impl Iterator<Item = AllowedOnce<'_>> {
    let Judgement { verdict, config, .. } = judgement;
    let mut by_rule = Vec::from_iter(&verdict.allowed);
    by_rule.sort_by_key(|allowed| config.rules[allowed.rule].preset.is_some());
    let mut seen = HashSet::new();
    let each = by_rule.into_iter().map(move |allowed| {
        let unseen = allowed.capabilities.iter().filter(|it| seen.insert((it.kind, &*it.value)));
        let uses = unseen.map(|capability| judgement.in_head(capability)).collect();
        AllowedOnce { rule: &config.rules[allowed.rule], uses }
    });
    each.filter(|allowed| !allowed.uses.is_empty())
}

/// Every run has housekeeping, so only what the team's own rules allow is news.
pub fn waived(judgement: &Judgement) -> Vec<AllowedOnce<'_>> {
    each_once(judgement).take_while(|allowed| allowed.rule.preset.is_none()).collect()
}

/// Returns how many of the rest each preset let through.
pub fn by_preset(judgement: &Judgement) -> BTreeMap<Preset, usize> {
    let mut counts = BTreeMap::new();
    for AllowedOnce { rule, uses } in each_once(judgement) {
        if let Some(preset) = rule.preset {
            *counts.entry(preset).or_default() += uses.len();
        }
    }
    counts
}
