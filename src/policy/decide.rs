//! Decides whether one act is forbidden, known, allowed or new.

use jiff::civil::Date;

use crate::config::{Config, Effect, Hit, Rule, one_for_each_rule};
use crate::kind::{Kind, Syntax};
use crate::knowledge::Preset;
use crate::run::{Act, Detail, Reach, Roots, Run};

/// A config's rules on one day.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub config: &'a Config,
    pub today: Date,
}

/// The first of these that holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Forbidden,
    Known,
    Allowed,
    New,
}

#[derive(Debug)]
pub struct Decision {
    pub standing: Standing,
    /// The `never` rules that it breaks.
    pub broken: Vec<Hit>,
    /// The `allow` rules that match it, whatever their access and date.
    pub matched: Vec<Hit>,
    /// Whether one of them has the access that it needs.
    pub is_allowed: bool,
    /// Whether one of those is in force, and is a preset's or has conditions.
    pub is_housekeeping: bool,
}

impl<'a> Policy<'a> {
    /// `granted` is how far the bases got with such an act.
    pub fn decide(self, run: &Run, act: &Act, granted: Option<Reach>) -> Decision {
        let (broken, matched) = (self.forbidding(run, act), self.allowing(run, act));
        let is_allowed = matched.iter().any(|&hit| self.rule(hit).covers(act.kind));
        let goes_further = match granted {
            // Only a trace knows how each act went, so only there does a failure grant no success.
            Some(Reach::Failed) => act.reach.worked() && act.record().is_some(),
            // Of a file that the run makes, nothing is lost.
            Some(Reach::Appended) => {
                act.kind == Kind::Write
                    && act.reach == Reach::Done
                    && act.record().is_some_and(|record| record.made.is_none())
            }
            Some(Reach::Blocked | Reach::Done) | None => false,
        };
        let standing = if !broken.is_empty() {
            Standing::Forbidden
        } else if is_granted(act.reach, granted) && !goes_further {
            Standing::Known
        } else if is_allowed {
            Standing::Allowed
        } else {
            Standing::New
        };
        let is_housekeeping = self.in_force(&matched, act.kind).any(Rule::is_selective);
        Decision { standing, broken, matched, is_allowed, is_housekeeping }
    }

    pub fn rule(self, hit: Hit) -> &'a Rule {
        &self.config.rules[hit.rule]
    }

    /// Whether a rule allows the act today.
    pub fn allows(self, run: &Run, act: &Act) -> bool {
        self.in_force(&self.allowing(run, act), act.kind).next().is_some()
    }

    /// The rules among these that allow such an act today.
    pub(super) fn in_force(self, hits: &[Hit], kind: Kind) -> impl Iterator<Item = &'a Rule> {
        let rules = hits.iter().map(move |&hit| self.rule(hit));
        rules.filter(move |rule| rule.covers(kind) && !rule.is_expired(self.today))
    }

    /// The `allow` rules that match an act, whatever their access and date.
    pub fn allowing(self, run: &Run, act: &Act) -> Vec<Hit> {
        let mut hits = self.matching(run, act);
        hits.retain(|&hit| !self.stands_back(hit, act));
        one_for_each_rule(hits)
    }

    /// A rule of the team's own that would allow an act, if it said `sensitive = true`.
    pub fn withheld(self, run: &Run, act: &Act) -> Option<Hit> {
        let is_withheld = |&hit: &Hit| {
            self.rule(hit).preset.is_none()
                && self.rule(hit).covers(act.kind)
                && self.stands_back(hit, act)
        };
        self.matching(run, act).into_iter().find(is_withheld)
    }

    /// Each pattern that matches a spelling of the act, in a rule whose conditions hold.
    fn matching(self, run: &Run, act: &Act) -> Vec<Hit> {
        if !self.config.has_rules(Effect::Allow) {
            return Vec::new();
        }
        let (record, synonyms) = (act.record(), run.speller.synonyms(act));
        let spellings = synonyms.iter().map(String::as_str).chain([&*act.value]);
        let actor = record.and_then(|record| record.process).map_or(&[][..], |id| &run.actors[id]);
        let hits = spellings.flat_map(|spelling| self.config.matching(act.kind, spelling));
        let holds = |rule: &Rule| {
            rule.conditions.hold_for(record, actor)
                && rule.preset.is_none_or(|preset| applies(preset, run, act))
        };
        hits.filter(|&hit| holds(self.rule(hit))).collect()
    }

    /// Whether a pattern is too broad to decide on this act.
    fn stands_back(self, hit: Hit, act: &Act) -> bool {
        let rule = self.rule(hit);
        let is_preset = rule.preset.is_some();
        let is_broad = !rule.sensitive && (is_preset || self.config.pattern(hit).has_wildcard());
        let needs_a_program = act.kind == Kind::Chmod && rule.conditions.by.is_empty();
        (is_broad && act.is_sensitive())
            || (is_preset && (needs_a_program || act.has(Detail::OtherRepository)))
    }

    /// The `never` rules that an act breaks, under any spelling at all.
    pub fn forbidding(self, run: &Run, act: &Act) -> Vec<Hit> {
        let config = self.config;
        if !config.has_rules(Effect::Never) {
            return Vec::new();
        }
        let mut hits = config.forbidding(act.kind, &act.value, &run.roots);
        let Some(record) = act.record() else { return hits };
        hits.extend(config.forbidding_port(act.kind, &record.value));
        for spelling in run.speller.aliases(act).iter().map(String::as_str).chain([&*act.value]) {
            hits.extend(config.forbidding(act.kind, spelling, &Roots::default()));
            if act.kind.syntax() == Syntax::Socket {
                hits.extend(config.forbidding(Kind::Write, spelling, &Roots::default()));
            }
            if record.moves_folder {
                hits.extend(config.anchored_inside(spelling));
            }
        }
        one_for_each_rule(hits)
    }
}

/// What no rule can say of a preset.
fn applies(preset: Preset, run: &Run, act: &Act) -> bool {
    match preset.data().agent {
        // What a tool call names is the model's doing, even in the agent's own folders.
        Some(_) => {
            run.coding_agents.contains(&preset)
                && act.record().is_some_and(|record| record.named_by.is_none())
        }
        None if preset.is_for_a_live_model() => {
            run.replay.is_none() && act.record().is_some() && act.kind != Kind::Delete
        }
        None => true,
    }
}

/// What was blocked in a base grants nothing, but being blocked again is no change.
pub fn is_granted(reach: Reach, granted: Option<Reach>) -> bool {
    granted.is_some_and(|granted| granted != Reach::Blocked || reach == Reach::Blocked)
}
