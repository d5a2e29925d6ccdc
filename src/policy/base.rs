//! What a head is judged against: the union of its bases, or the lock that stands for them.

use std::cell::Cell;
use std::collections::HashMap;

use crate::kind::{Aspect, Kind, Manner, Unwatched};
use crate::run::{
    Act, CallSource, Detail, EquivalentPorts, Footprint, Reach, Run, Use, Uses, Way, Witness,
    mask_redactions,
};

pub struct Base<'a> {
    pub known: &'a Footprint,
    /// The runs behind `known`; none if it came from a lock, whose runs were sound.
    pub runs: &'a [Run],
    /// Whether a run lost events, which could have been anything.
    pub is_damaged: bool,
    /// Whether an earlier release recorded it, which saw less of a trace than the head's did.
    pub is_old: bool,
    /// The redacted values whose tokens the head cannot share, by their masked spelling.
    masked: HashMap<String, Vec<&'a str>>,
    /// Where the last value was found. A head asks for its values in order.
    cursor: Cell<usize>,
}

impl<'a> Base<'a> {
    pub fn new(known: &'a Footprint, runs: &'a [Run], head: &Run) -> Self {
        let head_key = &head.info.health.redaction_key;
        let mut masked = HashMap::<_, Vec<_>>::new();
        for (value, keys) in &known.redacted {
            if keys.iter().any(|key| key.is_none() || key != head_key) {
                let spelling = mask_redactions(value).unwrap_or_default();
                masked.entry(spelling).or_default().push(value.as_str());
            }
        }
        let is_damaged = runs.iter().any(|base| base.info.health.kernel_flaws().next().is_some());
        let is_old = head.compared.difference(&known.observed).any(|it| it.part_of().is_some());
        Self { known, runs, is_damaged, is_old, masked, cursor: Cell::new(0) }
    }

    pub(super) fn uses(&self, value: &str) -> Uses {
        self.known.capabilities.uses_from(&self.cursor, value)
    }

    /// Returns how far the bases got with such an act.
    pub(super) fn granted(&self, act: &Act, ports: &EquivalentPorts) -> Option<Reach> {
        let Footprint { capabilities, ways, .. } = self.known;
        let reads_apart = act.has(Detail::ReadsEarlierContent);
        // The lock may have a named port by its number, or a program by its path.
        let renamed = act.record().filter(|record| record.known_as.is_some());
        let as_renamed = renamed.and_then(|it| self.granted_in_its_way(act.kind, &it.value, act));
        let has_a_user = act.user().is_some_and(|user| !user.is_empty());
        if has_a_user || act.manner().is_some() || ways.contains_key(&(act.kind, act.value.clone()))
        {
            let by_write = if act.kind == Kind::Read && !reads_apart {
                self.granted_in_its_way(Kind::Write, &act.value, act)
            } else {
                None
            };
            return self
                .granted_in_its_way(act.kind, &act.value, act)
                .max(by_write)
                .max(as_renamed);
        }
        let uses = self.uses(&act.value);
        let mut granted = match reads_apart {
            true if uses.is_covered(act.kind) => None,
            true => uses.get(act.kind),
            false => uses.covering(act.kind),
        };
        if act.kind == Kind::Endpoint {
            granted = granted.max(capabilities.reach_on_equivalent_ports(&act.value, ports));
        }
        granted.max(as_renamed)
    }

    /// Returns how far the bases got with a capability, by this act's user and in a manner that grants it.
    fn granted_in_its_way(&self, kind: Kind, value: &str, act: &Act) -> Option<Reach> {
        let is_made = act.record().is_some_and(|record| record.made.is_some());
        let grants_it = |manner: Option<Manner>| match (act.kind, manner) {
            (Kind::Read, _) => true,
            (_, None) if !act.kind.always_has_a_manner() => true,
            // Of a file that the run makes, nothing is lost by overwriting it.
            (Kind::Write, Some(Manner::Append)) if is_made => true,
            _ => manner == act.manner(),
        };
        let ways = self.known.ways_of(kind, value).into_iter();
        let by_its_user = ways.filter(|(way, _)| act.user().is_none_or(|user| user == way.user));
        by_its_user.filter(|(way, _)| grants_it(way.manner)).map(|(_, reach)| reach).max()
    }

    /// Returns whether the bases have this mode change or signal, and only one side says which it was.
    pub(super) fn cannot_compare_manner(&self, act: &Act) -> bool {
        let differs_in_detail = |way: &Way| way.manner.is_some() != act.manner().is_some();
        act.kind.always_has_a_manner()
            && self.known.ways_of(act.kind, &act.value).keys().any(differs_in_detail)
    }

    /// Returns how far the bases got with values that differ from this one only in a redaction
    /// token.
    pub(super) fn granted_if_masked(&self, kind: Kind, value: &str) -> Option<Reach> {
        let alike = self.masked.get(&mask_redactions(value)?)?;
        alike.iter().filter_map(|value| self.known.capabilities.uses(value).covering(kind)).max()
    }

    /// Returns whether an act would be known if it had a manner, or was a longer command, which a head
    /// that was recorded in less detail than the bases cannot say.
    pub(super) fn may_have(&self, act: &Act, head: &Run) -> bool {
        let is_longer = |known: Use| {
            let rest = known.value.strip_prefix(&*act.value);
            known.kind == Kind::Command && rest.is_some_and(|rest| rest.starts_with(' '))
        };
        self.known.observed.contains(&Aspect::Details)
            && !head.compared.contains(&Aspect::Details)
            && (self.known.ways_of(act.kind, &act.value).keys().any(|way| way.manner.is_some())
                || (act.kind == Kind::Command && self.known.capabilities.iter().any(is_longer)))
    }

    /// Returns whether the bases would show this capability of the head, had they had it.
    pub(super) fn would_show(&self, kind: Kind, value: &str, head: &Run) -> bool {
        if self.is_damaged {
            return false;
        }
        let Some(needs) = &kind.row().needs else { return true };
        // The policy layer sees only the tools that go through it, and a bare trace those that go over MCP.
        let sees_it = |aspect: &Aspect| match aspect {
            Aspect::Policy => head
                .acts_of(kind, value)
                .any(|act| matches!(act.witness, Witness::Policy { .. } | Witness::Surface { .. })),
            Aspect::Trace if kind == Kind::Tool => {
                let mut calls = head.calls.iter();
                calls.any(|call| call.tool == value && call.sources.contains(&CallSource::Mcp))
            }
            _ => true,
        };
        let mut observed =
            needs.any_of.iter().filter(|aspect| self.known.observed.contains(aspect));
        needs.otherwise == Unwatched::StillNew || observed.any(sees_it)
    }
}
