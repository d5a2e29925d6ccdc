//! What a head is judged against: the union of its bases, or the lock that stands for them.

use std::cell::Cell;
use std::collections::HashMap;

use crate::kind::{Aspect, Kind, Unwatched};
use crate::run::{
    Act, CallSource, Detail, EquivalentPorts, Footprint, Reach, Run, Use, Uses, Witness,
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
        let Footprint { capabilities, users, .. } = self.known;
        let reads_apart = act.has(Detail::ReadsEarlierContent);
        if let Some(user) = act.user() {
            let users_as = |kind| users.get(&(kind, act.value.clone()));
            let of_user = |kind| users_as(kind)?.get(user).copied();
            // Where no user is named, the command's own process is meant.
            if !user.is_empty() || users_as(act.kind).is_some() {
                let by_write = if act.kind == Kind::Read && !reads_apart {
                    of_user(Kind::Write)
                } else {
                    None
                };
                return of_user(act.kind).max(by_write);
            }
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
        // The lock may have a named port by its number, or a program by its path.
        let renamed = act.record().filter(|record| record.known_as.is_some());
        granted.max(renamed.and_then(|record| capabilities.uses(&record.value).get(act.kind)))
    }

    /// Returns how far the bases got with values that differ from this one only in a redaction
    /// token.
    pub(super) fn granted_if_masked(&self, kind: Kind, value: &str) -> Option<Reach> {
        let alike = self.masked.get(&mask_redactions(value)?)?;
        alike.iter().filter_map(|value| self.known.capabilities.uses(value).covering(kind)).max()
    }

    /// Returns whether an act would be known if it was an append, or a longer command, which a head
    /// that was recorded in less detail than the bases cannot say.
    pub(super) fn may_have(&self, act: &Act, head: &Run) -> bool {
        let is_longer = |known: Use| {
            let rest = known.value.strip_prefix(&*act.value);
            known.kind == Kind::Command && rest.is_some_and(|rest| rest.starts_with(' '))
        };
        self.known.observed.contains(&Aspect::Details)
            && !head.compared.contains(&Aspect::Details)
            && (self.uses(&act.value).get(act.kind) == Some(Reach::Appended)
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
