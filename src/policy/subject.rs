//! What a decision is about, and which of a config's rules match it.

use crate::config::{Config, Effect, Hit, Rule, one_for_each_rule};
use crate::git::git_folder_above;
use crate::kind::{Access, Kind, Syntax};
use crate::knowledge::Preset;
use crate::run::{Act, ActRecord, Detail, Made, Reach, Roots, Run, Use};

/// An act of a run, or a capability that is only named, as by a line of a lock.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub(super) used: Use<'a>,
    pub(super) roots: &'a Roots,
    pub(super) origin: Option<(&'a Run, &'a Act)>,
}

impl<'a> Subject<'a> {
    pub fn of(run: &'a Run, act: &'a Act) -> Self {
        Self { used: act.as_use(), roots: &run.roots, origin: Some((run, act)) }
    }

    /// Returns the acts that make up a capability.
    pub fn all_behind(run: &'a Run, kind: Kind, value: &str) -> impl Iterator<Item = Self> {
        let acts =
            run.acts_of(kind, value).filter(move |act| act.kind == kind && act.is_capability());
        acts.map(|act| Self::of(run, act))
    }

    /// Nothing says who did it or how, so no rule's conditions hold for it.
    pub fn named(kind: Kind, value: &'a str, roots: &'a Roots) -> Self {
        Self { used: Use::new(kind, value, Reach::Done), roots, origin: None }
    }

    pub(super) fn record(self) -> Option<&'a ActRecord> {
        self.origin?.1.record()
    }

    /// Returns the `never` rules that it breaks, under any spelling at all.
    pub(super) fn broken_rules(self, config: &Config) -> Vec<Hit> {
        if !config.has_rules(Effect::Never) {
            return Vec::new();
        }
        let Use { kind, value, .. } = self.used;
        let mut hits = config.forbidding(kind, value, self.roots);
        hits.extend(config.forbidding_port(kind, self.record().map_or(value, |it| &it.value)));
        if let Some(((run, act), record)) = self.origin.zip(self.record()) {
            for spelling in run.speller.aliases(act).iter().map(String::as_str).chain([value]) {
                hits.extend(config.forbidding(kind, spelling, &Roots::default()));
                if kind.syntax() == Syntax::Socket {
                    hits.extend(config.forbidding(Kind::Write, spelling, &Roots::default()));
                }
                if record.moves_folder {
                    hits.extend(config.anchored_inside(spelling));
                }
            }
        }
        one_for_each_rule(hits)
    }

    /// Returns each `allow` pattern that matches one of its spellings, in a rule whose conditions
    /// hold.
    pub(super) fn matching_allows(self, config: &Config) -> Vec<Hit> {
        if !config.has_rules(Effect::Allow) {
            return Vec::new();
        }
        let (mut synonyms, mut actor) = (Vec::new(), &[][..]);
        if let Some((run, act)) = self.origin {
            synonyms = run.speller.synonyms(act);
            actor =
                self.record().and_then(|record| record.process).map_or(actor, |id| &run.actors[id]);
        }
        let holds = |rule: &Rule| {
            rule.conditions.hold_for(self.origin.map(|(_, act)| act), actor)
                && rule.preset.is_none_or(|preset| self.is_within(preset, actor))
        };
        let spellings = synonyms.iter().map(String::as_str).chain([self.used.value]);
        let hits = spellings.flat_map(|spelling| config.matching(self.used.kind, spelling));
        hits.filter(|hit| holds(&config.rules[hit.rule])).collect()
    }

    /// Returns whether this preset's rules apply to it. `actor` has the names of the process that acted.
    fn is_within(self, preset: Preset, actor: &[String]) -> bool {
        let data = preset.data();
        let Some(((run, act), record)) = self.origin.zip(self.record()) else {
            return data.agent.is_none() && !preset.is_for_a_live_model();
        };
        let is_a_loss = act.kind == Kind::Delete && !act.has(Detail::Replaced);
        let plants_code = act.has(Detail::PlantsCode) && record.made != Some(Made::Scratch);
        // What is missing in CI may be there where the agent really runs.
        let is_work = plants_code || act.has(Detail::AskedFor);
        if (data.spares_files && is_a_loss) || (is_work && !data.covers_work) {
            false
        } else if data.agent.is_some() {
            // What a tool call names is the model's doing, even in the agent's own folders.
            run.coding_agents.contains(&preset) && record.named_by.is_none()
        } else if preset.is_for_a_live_model() {
            let is_by_git = actor.iter().any(|name| name == "git");
            run.replay.is_none() && (is_by_git || !changes_a_repository(run, act))
        } else {
            true
        }
    }

    /// Returns whether an `allow` pattern that matches it is too broad to allow it.
    pub(super) fn is_too_serious_for(self, hit: Hit, config: &Config) -> bool {
        let (rule, act) = (&config.rules[hit.rule], self.origin.map(|(_, act)| act));
        let is_preset = rule.preset.is_some();
        let is_broad = !rule.sensitive && (is_preset || config.pattern(hit).has_wildcard());
        let is_in_other_repository = act.is_some_and(|act| act.has(Detail::OtherRepository));
        // A preset must name the program that changes a mode, and any other rule the change.
        let is_unnamed_mode_change = self.used.kind == Kind::Chmod
            && if is_preset {
                rule.conditions.by.is_empty()
            } else {
                rule.conditions.manners.is_empty() && act.and_then(Act::manner).is_some()
            };
        is_unnamed_mode_change
            || (is_preset && is_in_other_repository)
            || (is_broad && act.map_or_else(|| self.used.is_sensitive(), Act::is_sensitive))
    }
}

/// Returns whether an act changes what is in a Git folder that was there before the run.
fn changes_a_repository(run: &Run, act: &Act) -> bool {
    let Some(folder) = git_folder_above(&act.value) else { return false };
    let is_made = |act: &Act| act.record().is_some_and(|record| record.made.is_some());
    act.access() == Some(Access::Write) && !run.acts_of(Kind::Write, folder).any(is_made)
}
