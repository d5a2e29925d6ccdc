//! Finds the rules that match a capability, in one pass however many rules there are.

use std::collections::BTreeMap;

use super::endpoint::EndpointPattern;
use super::glob::{GlobSet, SPECIAL};
use super::pattern::{Role, Shape};
use super::{Config, Effect, Pattern, Rule};
use crate::kind::{Kind, RuleKey, Syntax};
use crate::knowledge::commands;
use crate::run::{EquivalentPorts, Roots, has_secret, parse_named_endpoint};

/// A pattern that matched, by its rule's index and its own in that rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub rule: usize,
    pub pattern: usize,
}

/// Every pattern that can play one role.
#[derive(Debug, Default)]
pub(super) struct Matcher {
    globs: BTreeMap<RuleKey, GlobSet<Hit>>,
    endpoints: BTreeMap<RuleKey, Vec<(EndpointPattern, Hit)>>,
    /// A name that may be used on some port may also be looked up.
    takes_lookups: bool,
}

impl Matcher {
    pub fn new(rules: &[Rule], role: Role) -> Self {
        let effect = if role == Role::Allow { Effect::Allow } else { Effect::Never };
        let (mut globs, mut endpoints) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (hit, pattern) in patterns(rules, effect) {
            if let Shape::Endpoint(endpoint) = &pattern.shape {
                endpoints.entry(pattern.key).or_default().push((endpoint.clone(), hit));
            } else if let Some(glob) = pattern.glob(role) {
                globs.entry(pattern.key).or_default().push((glob, hit));
            }
        }
        Self {
            globs: globs.into_iter().map(|(key, globs)| (key, GlobSet::new(globs))).collect(),
            endpoints,
            takes_lookups: role == Role::Allow,
        }
    }

    /// Returns the patterns that a capability breaks, under its rooted or its absolute spelling.
    pub fn broken(&self, rules: &[Rule], kind: Kind, value: &str, roots: &Roots) -> Vec<Hit> {
        let hits = |value: &str| self.hits(kind.key(), value, &EquivalentPorts::default());
        let mut found = hits(value);
        if kind.is_path() && self.globs.contains_key(&kind.key()) {
            found.extend(roots.unroot(value).iter().flat_map(|absolute| hits(absolute)));
        }
        if kind.syntax() == Syntax::Program
            && let Some(twin) = merged_twin(value)
        {
            found.extend(hits(&twin));
        }
        if kind.syntax() == Syntax::Command {
            // `aws s3` forbids `aws s3 rm`, and `docker rm` forbids `docker container rm`.
            for spelling in commands::spellings(value) {
                let ends = spelling.match_indices(' ').map(|(at, _)| at).chain([spelling.len()]);
                found.extend(ends.flat_map(|end| hits(&spelling[..end])));
            }
        }
        found.retain(|hit| {
            rules[hit.rule].access <= kind.row().access || kind.syntax() != Syntax::File
        });
        one_for_each_rule(found)
    }

    fn hits(&self, key: RuleKey, value: &str, equivalent: &EquivalentPorts) -> Vec<Hit> {
        let mut hits = self.globs.get(&key).map(|globs| globs.matching(value)).unwrap_or_default();
        let endpoints = self.endpoints.get(&key).into_iter().flatten();
        hits.extend(
            endpoints
                .filter(|(pattern, _)| pattern.matches(value, equivalent, self.takes_lookups))
                .map(|(_, hit)| *hit),
        );
        hits
    }

    /// Returns a pattern that matches everything that `inner` does.
    pub fn containing(&self, key: RuleKey, inner: &EndpointPattern) -> Option<Hit> {
        self.endpoints
            .get(&key)?
            .iter()
            .find(|(pattern, _)| pattern.contains(inner))
            .map(|(_, hit)| *hit)
    }
}

/// On today's distributions `/bin` is a link to `/usr/bin`, so a program there has two paths.
fn merged_twin(path: &str) -> Option<String> {
    let short = path.strip_prefix("/usr").unwrap_or(path);
    let is_merged = short.starts_with("/bin/") || short.starts_with("/sbin/");
    is_merged.then(|| if short == path { format!("/usr{path}") } else { short.to_owned() })
}

pub fn one_for_each_rule(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_unstable();
    hits.dedup_by_key(|hit| hit.rule);
    hits
}

impl Config {
    /// Returns the `allow` patterns that match a value in its rooted spelling, whatever their
    /// access, date and conditions.
    pub fn matching(&self, kind: Kind, value: &str) -> Vec<Hit> {
        let mut hits = self.allow.hits(kind.key(), value, &self.ports);
        // No `never` can see what a token stands for, so no wildcard may let it pass.
        if !hits.is_empty() && has_secret(value) {
            hits.retain(|&hit| has_secret(&self.pattern(hit).text));
        }
        hits
    }

    /// Returns the `never` rules that a capability breaks.
    pub fn forbidding(&self, kind: Kind, value: &str, roots: &Roots) -> Vec<Hit> {
        self.never.broken(&self.rules, kind, value, roots)
    }

    /// Returns the `never` rules on every address that match a name by its port. No rule on some
    /// addresses can, where a proxy keeps the address to itself.
    pub fn forbidding_port(&self, kind: Kind, value: &str) -> Vec<Hit> {
        let named =
            parse_named_endpoint(value).filter(|(_, port)| kind == Kind::Endpoint && *port != 0);
        let anywhere =
            named.and_then(|(_, port)| EndpointPattern::new("0.0.0.0/0", &vec![port..=port]).ok());
        Vec::from_iter(anywhere.and_then(|anywhere| self.never.containing(kind.key(), &anywhere)))
    }

    /// Returns the `never` rules that may match a command, of which only the `known` start could be
    /// read.
    pub fn maybe_forbidding(&self, known: &str) -> Vec<Hit> {
        let may_match = |(_, pattern): &(Hit, &Pattern)| {
            let fixed = pattern.text.split(SPECIAL).next().unwrap_or_default();
            pattern.key == RuleKey::Commands
                && (fixed.starts_with(known) || (fixed != pattern.text && known.starts_with(fixed)))
        };
        one_for_each_rule(
            self.patterns(Effect::Never).filter(may_match).map(|(hit, _)| hit).collect(),
        )
    }

    /// Returns the `never` rules that match a folder above a file, and by ending in `/*` not the
    /// file.
    pub fn stopping_short_of(&self, kind: Kind, value: &str, roots: &Roots) -> Vec<Hit> {
        self.beneath_never.broken(&self.rules, kind, value, roots)
    }

    /// Returns the `never` rules on files that name something under this folder.
    pub fn anchored_inside(&self, folder: &str) -> Vec<Hit> {
        let on_files = self
            .patterns(Effect::Never)
            .filter(|(_, pattern)| pattern.key.syntax() == Syntax::File);
        let anchored = on_files.filter(|(_, pattern)| {
            pattern.glob(Role::Never).is_some_and(|glob| glob.is_anchored_inside(folder))
        });
        anchored.map(|(hit, _)| hit).collect()
    }

    pub fn has_rules(&self, effect: Effect) -> bool {
        let matcher = if effect == Effect::Allow { &self.allow } else { &self.never };
        !matcher.globs.is_empty() || !matcher.endpoints.is_empty()
    }

    pub fn pattern(&self, hit: Hit) -> &Pattern {
        &self.rules[hit.rule].patterns[hit.pattern]
    }

    /// Returns every pattern of every rule with this effect.
    pub fn patterns(&self, effect: Effect) -> impl Iterator<Item = (Hit, &Pattern)> {
        patterns(&self.rules, effect)
    }
}

fn patterns(rules: &[Rule], effect: Effect) -> impl Iterator<Item = (Hit, &Pattern)> {
    let rules = rules.iter().enumerate().filter(move |(_, rule)| rule.effect == effect);
    rules.flat_map(|(rule, Rule { patterns, .. })| {
        patterns
            .iter()
            .enumerate()
            .map(move |(index, pattern)| (Hit { rule, pattern: index }, pattern))
    })
}
