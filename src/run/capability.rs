//! What the gate compares: capabilities, and how far a run got with each.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use strum::VariantArray;

use super::{EquivalentPorts, parse_named_endpoint};
use crate::kind::{Aspect, Kind, Manners};
use crate::knowledge::is_sensitive;
use crate::text::{Word, apply, word};

/// How far the most successful attempt got.
#[apply(word)]
pub enum Reach {
    /// Stopped by enforcement. In a base, this grants nothing.
    Blocked,
    Failed,
    /// It succeeded, or the evidence does not say.
    Done,
}

impl Reach {
    pub fn worked(self) -> bool {
        self == Self::Done
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[derive(serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "capability")]
pub struct Capability {
    pub kind: Kind,
    pub value: Arc<str>,
}

/// A capability, and how far a run got with it.
#[derive(Debug, Clone, Copy)]
pub struct Use<'a> {
    pub kind: Kind,
    pub value: &'a str,
    pub reach: Reach,
    /// It is given only where the acts are at hand.
    pub manners: Manners,
}

impl<'a> Use<'a> {
    pub fn new(kind: Kind, value: &'a str, reach: Reach) -> Self {
        Self { kind, value, reach, manners: Manners::default() }
    }

    pub fn failed(self) -> bool {
        !self.reach.worked()
    }

    pub fn is_sensitive(self) -> bool {
        is_sensitive(self.kind, self.value)
    }
}

impl From<Use<'_>> for Capability {
    fn from(Use { kind, value, .. }: Use) -> Self {
        Self { kind, value: value.into() }
    }
}

/// Returns the tool that a `deny:` decision names.
pub fn denied_tool(decision: &str) -> Option<&str> {
    decision.strip_prefix("deny:")
}

/// How far one value got as each kind of capability.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Uses {
    reaches: [Option<Reach>; Kind::VARIANTS.len()],
    /// Whether there is a read for which no write stands.
    pub reads_apart: bool,
}

impl Uses {
    pub fn get(self, kind: Kind) -> Option<Reach> {
        self.reaches[kind as usize]
    }

    /// Returns what [`get`](Self::get) does, where a kind also covers the one that it implies.
    pub fn covering(self, kind: Kind) -> Option<Reach> {
        self.get(kind).max(self.implying(kind))
    }

    fn implying(self, kind: Kind) -> Option<Reach> {
        let used = Kind::all().filter_map(|greater| Some((greater, self.get(greater)?)));
        used.filter(|(greater, _)| greater.row().implies == Some(kind))
            .map(|(_, reach)| reach)
            .max()
    }

    pub fn raise(&mut self, kind: Kind, reach: Reach) {
        self.reaches[kind as usize] = self.get(kind).max(Some(reach));
    }

    /// Returns whether a greater kind got as far as this one, and so stands for it.
    pub fn is_covered(self, kind: Kind) -> bool {
        let (greater, own) = (self.implying(kind), self.get(kind));
        !self.reads_apart
            && (greater >= own.max(Some(Reach::Blocked)) || greater.is_some_and(Reach::worked))
    }

    /// Returns each use, except one that another covers.
    pub fn iter(self) -> impl Iterator<Item = (Kind, Reach)> {
        let uses = Kind::all().filter_map(move |kind| Some((kind, self.get(kind)?)));
        uses.filter(move |&(kind, _)| !self.is_covered(kind))
    }
}

impl FromIterator<(Kind, Reach)> for Uses {
    fn from_iter<I: IntoIterator<Item = (Kind, Reach)>>(each: I) -> Self {
        let mut uses = Self::default();
        each.into_iter().for_each(|(kind, reach)| uses.raise(kind, reach));
        uses
    }
}

/// A set of capabilities, in the order of their values.
#[derive(Debug, Clone, Default)]
pub struct Capabilities(Vec<(Arc<str>, Uses)>);

impl Capabilities {
    /// Adds a value that comes after all the others, unless it has no use.
    pub fn push(&mut self, value: &Arc<str>, uses: Uses) {
        if uses != Uses::default() {
            self.0.push((value.clone(), uses));
        }
    }

    pub fn uses(&self, value: &str) -> Uses {
        let found = self.0.binary_search_by(|(known, _)| (**known).cmp(value));
        found.map_or_else(|_| Uses::default(), |index| self.0[index].1)
    }

    /// Returns the same, and quicker for values that are asked for in order. `cursor` keeps the
    /// last place.
    pub fn uses_from(&self, cursor: &Cell<usize>, value: &str) -> Uses {
        let is_before = |(known, _): &(Arc<str>, Uses)| **known < *value;
        let mut at = cursor.get();
        if at > 0 && !is_before(&self.0[at - 1]) {
            at = self.0.partition_point(is_before);
        }
        at += self.0[at..].iter().take_while(|entry| is_before(entry)).count();
        cursor.set(at);
        self.0.get(at).filter(|(known, _)| **known == *value).map_or_else(Uses::default, |it| it.1)
    }

    /// Returns how far it got with this endpoint's host, on any port that covers this one.
    pub fn reach_on_equivalent_ports(&self, value: &str, ports: &EquivalentPorts) -> Option<Reach> {
        // Looking a name up is less than using it on any port.
        if let Some((name, 0)) = parse_named_endpoint(value) {
            let endpoints = self.values().filter_map(|(value, uses)| {
                Some((uses.get(Kind::Endpoint)?, parse_named_endpoint(value)?.0))
            });
            return endpoints.filter(|(_, known)| *known == name).map(|(reach, _)| reach).max();
        }
        ports.spellings(value).filter_map(|other| self.uses(&other).get(Kind::Endpoint)).max()
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = (&Arc<str>, Uses)> {
        self.0.iter().map(|(value, uses)| (value, *uses))
    }

    /// Returns each use, except one that another covers.
    pub fn iter(&self) -> impl Iterator<Item = Use<'_>> {
        self.values().flat_map(|(value, uses)| {
            uses.iter().map(move |(kind, reach)| Use::new(kind, value, reach))
        })
    }

    /// Returns those aspects, and programs if there are any: whatever recorded them sees programs.
    pub fn seen_with(&self, observed: &BTreeSet<Aspect>) -> BTreeSet<Aspect> {
        let has_programs = self.values().any(|(_, uses)| uses.get(Kind::Exec).is_some());
        observed.iter().copied().chain(has_programs.then_some(Aspect::Programs)).collect()
    }

    /// Makes each read stand apart from a write of the same file.
    pub(super) fn set_reads_apart(&mut self) {
        for (_, uses) in &mut self.0 {
            uses.reads_apart = uses.get(Kind::Read).is_some();
        }
    }

    pub(super) fn absorb(&mut self, Self(mut values): Self) {
        if !self.0.is_empty() {
            values.append(&mut self.0);
            values = Self::from_unordered(values).0;
        }
        self.0 = values;
    }

    fn from_unordered(mut values: Vec<(Arc<str>, Uses)>) -> Self {
        // The stable sort merges runs, and the input is mostly a few long ones.
        values.sort_by(|(a, _), (b, _)| a.cmp(b));
        values.dedup_by(|(value, uses), (kept_value, kept)| {
            let is_repeat = value == kept_value;
            if is_repeat {
                kept.reaches =
                    std::array::from_fn(|kind| kept.reaches[kind].max(uses.reaches[kind]));
                kept.reads_apart |= uses.reads_apart;
            }
            is_repeat
        });
        Self(values)
    }
}

impl FromIterator<(Kind, Arc<str>, Reach)> for Capabilities {
    fn from_iter<I: IntoIterator<Item = (Kind, Arc<str>, Reach)>>(each: I) -> Self {
        let values =
            each.into_iter().map(|(kind, value, reach)| (value, Uses::from_iter([(kind, reach)])));
        Self::from_unordered(values.collect())
    }
}
