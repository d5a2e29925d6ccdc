//! Decides how one act stands. The decision is final, and there is no other way to ask.

use jiff::civil::Date;

use super::base::Base;
use super::subject::Subject;
use crate::config::{Config, Hit, Rule, one_for_each_rule};
use crate::kind::{Aspect, Kind};
use crate::knowledge::commands::known_part;
use crate::run::{Act, Reach, Run, Use, denied_tool};

/// A config's rules on one day, and what they are held against.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub config: &'a Config,
    pub today: Date,
    /// With none, nothing is known.
    pub base: Option<&'a Base<'a>>,
}

/// The most serious comes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Known,
    Allowed,
    /// Only a rule that has expired allows it.
    Expired,
    /// It is a denial by the agent's own policy, and no base has it.
    Denied,
    Unclear(Doubt),
    /// No base has it as this kind: its own, or a lesser one where they cannot tell the two apart.
    New(Kind),
    Forbidden,
}

/// Why the evidence cannot tell whether an act is new.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    RedactionKey,
    Unobserved,
    UnreadableCommand,
    /// An earlier release recorded one side, and did not say which mode change or signal it was.
    UnknownManner,
}

#[derive(Debug)]
pub struct Decision {
    pub standing: Standing,
    /// How far the bases got with such an act.
    pub granted: Option<Reach>,
    /// The `never` rules that it breaks.
    pub broken: Vec<Hit>,
    /// Those that it may break: as a command that could not be read, or an open that may be a write.
    pub may_break: Vec<Hit>,
    /// The `allow` rules that match it, whatever their access and date.
    pub matched: Vec<Hit>,
    /// Those of them that allow it today.
    pub allowed_by: Vec<Hit>,
    /// Those of them that have expired. Each fails the gate, whatever else covers the act.
    pub expired: Vec<Hit>,
    /// A rule of the team's own that would allow it, if it said `sensitive = true`, or named its
    /// mode change.
    pub too_broad: Option<Hit>,
    /// Whether a preset allows it, or a rule with conditions.
    pub is_housekeeping: bool,
}

impl<'a> Policy<'a> {
    pub fn without_base(config: &'a Config, today: Date) -> Self {
        Self { config, today, base: None }
    }

    pub fn rule(self, hit: Hit) -> &'a Rule {
        &self.config.rules[hit.rule]
    }

    pub fn decide(self, subject: Subject) -> Decision {
        let (config, Use { kind, value, .. }) = (self.config, subject.used);
        let mut matched = subject.matching_allows(config);
        let too_broad =
            Vec::from_iter(matched.extract_if(.., |hit| subject.is_too_serious_for(*hit, config)));
        let matched = one_for_each_rule(matched);
        let covers = |hit: &Hit| self.rule(*hit).covers(kind);
        let (expired, mut allowed_by): (Vec<Hit>, Vec<Hit>) =
            matched.iter().partition(|hit| self.rule(**hit).is_expired(self.today));
        allowed_by.retain(covers);

        let against = self.base.zip(subject.origin);
        let granted = against.and_then(|(base, (_, act))| base.granted(act, &config.ports));
        let (broken, may_break) = (subject.broken_rules(config), self.may_break(subject));
        let is_unreadable = kind == Kind::Command && known_part(value).is_some();
        let standing = if !broken.is_empty() {
            Standing::Forbidden
        } else if is_unreadable && (!may_break.is_empty() || matched.is_empty()) {
            Standing::Unclear(Doubt::UnreadableCommand)
        } else if against.is_some_and(|(_, (_, act))| is_known(act, granted)) {
            Standing::Known
        } else if kind == Kind::Decision && denied_tool(value).is_some() {
            Standing::Denied
        } else if !allowed_by.is_empty() {
            Standing::Allowed
        } else if expired.iter().any(covers) {
            Standing::Expired
        } else if let Some((base, (head, act))) = against {
            new_or_unclear(base, head, act, !matched.is_empty())
        } else {
            Standing::New(kind)
        };
        Decision {
            standing,
            granted,
            broken,
            may_break,
            matched,
            is_housekeeping: allowed_by.iter().any(|&hit| self.rule(hit).is_selective()),
            allowed_by,
            expired,
            too_broad: too_broad
                .into_iter()
                .find(|hit| self.rule(*hit).preset.is_none() && covers(hit)),
        }
    }

    fn may_break(self, Subject { used, roots, origin }: Subject) -> Vec<Hit> {
        let hides_writes =
            || origin.is_some_and(|(run, _)| !run.compared.contains(&Aspect::AccessModes));
        match (used.kind, known_part(used.value)) {
            (Kind::Command, Some(known)) => self.config.maybe_forbidding(known),
            (Kind::Read, _) if hides_writes() => {
                self.config.forbidding(Kind::Write, used.value, roots)
            }
            _ => Vec::new(),
        }
    }
}

fn is_known(act: &Act, granted: Option<Reach>) -> bool {
    match (granted, act.record()) {
        // Only a trace knows how each act went, so only there does a failure grant no success.
        (Some(Reach::Failed), Some(_)) => !act.reach.worked(),
        _ => is_granted(act.reach, granted),
    }
}

/// What was blocked in a base grants nothing, but being blocked again is no change.
fn is_granted(reach: Reach, granted: Option<Reach>) -> bool {
    granted.is_some_and(|granted| granted != Reach::Blocked || reach == Reach::Blocked)
}

/// An act that nothing covers is new if the bases would have shown it.
fn new_or_unclear(base: &Base, head: &Run, act: &Act, matches_a_rule: bool) -> Standing {
    let Use { kind, value, reach, .. } = act.as_use();
    // A base that cannot tell a write from a read still knows which files were opened at all.
    let is_new_as = |&lesser: &Kind| {
        let granted = base.uses(value).covering(lesser).max(base.granted_if_masked(lesser, value));
        !matches_a_rule && !is_granted(reach, granted) && base.would_show(lesser, value, head)
    };
    if is_granted(reach, base.granted_if_masked(kind, value)) {
        Standing::Unclear(Doubt::RedactionKey)
    } else if base.may_have(act, head) {
        Standing::Unclear(Doubt::Unobserved)
    } else if base.cannot_compare_manner(act) {
        Standing::Unclear(Doubt::UnknownManner)
    } else if base.would_show(kind, value, head) {
        Standing::New(kind)
    } else {
        let lesser = kind.row().implies.filter(is_new_as);
        lesser.map_or(Standing::Unclear(Doubt::Unobserved), Standing::New)
    }
}
