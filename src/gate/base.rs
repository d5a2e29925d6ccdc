//! What a head is judged against: the union of its bases, or the lock that stands for them.

use std::collections::HashMap;

use crate::kind::{Aspect, Kind, Unwatched};
use crate::knowledge::commands::may_have_been;
use crate::run::{Act, CallSource, Detail, Footprint, Reach, Run, Uses, Witness, mask_redactions};

pub struct Base<'a> {
    pub known: &'a Footprint,
    /// The runs behind `known`; none if it came from a lock, whose runs were sound.
    pub runs: &'a [Run],
    /// Whether a run lost events, which could have been anything.
    pub is_damaged: bool,
    /// The redacted values whose tokens the head cannot share, by their masked spelling.
    masked: HashMap<String, Vec<&'a str>>,
}

impl<'a> Base<'a> {
    pub fn new(known: &'a Footprint, runs: &'a [Run], head: &Run) -> Self {
        let head_key = &head.info.health.redaction_key;
        let mut masked = HashMap::<_, Vec<_>>::new();
        for (value, keys) in &known.redacted {
            if keys.iter().any(|key| key.is_none() || key != head_key) {
                masked
                    .entry(mask_redactions(value).unwrap_or_default())
                    .or_default()
                    .push(value.as_str());
            }
        }
        let is_damaged = runs.iter().any(|base| base.info.health.kernel_flaws().next().is_some());
        Self { known, runs, is_damaged, masked }
    }

    /// How far the bases got with such an act. `uses` is how they used its value.
    pub fn granted(&self, head: &Run, act: &Act, uses: Uses) -> Option<Reach> {
        let reads_apart = act.has(Detail::ReadsEarlierContent);
        if let Some(user) = head.user(act) {
            let of_user =
                |kind| self.known.users.get(&(kind, act.value.clone()))?.get(&user).copied();
            let by_write = of_user(Kind::Write).filter(|_| act.kind == Kind::Read && !reads_apart);
            // A lock without details names no user, and a base of that age grants the same.
            let is_unnamed =
                user.is_empty() && !self.known.users.contains_key(&(act.kind, act.value.clone()));
            if !is_unnamed {
                return of_user(act.kind).max(by_write);
            }
        }
        let own = if reads_apart {
            uses.get(act.kind).filter(|_| !uses.is_covered(act.kind))
        } else {
            uses.covering(act.kind)
        };
        // The lock may have a named port by its number, or a program by its path.
        let renamed = act.record().filter(|record| record.known_as.is_some());
        own.max(
            renamed.and_then(|record| self.known.capabilities.uses(&record.value).get(act.kind)),
        )
    }

    /// Whether only one side has details, and this act could be known but for them.
    pub fn is_too_coarse_for(&self, head: &Run, act: &Act, uses: Uses) -> bool {
        let commands = || {
            self.known
                .capabilities
                .iter()
                .filter(|used| used.kind == Kind::Command)
                .map(|used| used.value)
        };
        match (self.known.observed.contains(&Aspect::Details), head.has_details()) {
            (false, true) => {
                let was_used = uses
                    .covering(act.kind)
                    .is_some_and(|reach| reach.worked() || !act.reach.worked());
                was_used
                    || act.has(Detail::OnceUnseen)
                    || (act.kind == Kind::Command
                        && commands().any(|earlier| may_have_been(earlier, &act.value)))
            }
            (true, false) => {
                uses.get(act.kind) == Some(Reach::Appended)
                    || (act.kind == Kind::Command
                        && commands().any(|later| may_have_been(&act.value, later)))
            }
            _ => false,
        }
    }

    /// How far the bases got with values that differ from this one only in a redaction token.
    pub fn reach_if_masked(&self, kind: Kind, value: &str) -> Option<Reach> {
        let alike = self.masked.get(&mask_redactions(value)?)?;
        alike.iter().filter_map(|value| self.known.capabilities.uses(value).covering(kind)).max()
    }

    /// Whether the bases would show this capability of the head, had they had it.
    pub fn would_show(&self, kind: Kind, value: &str, head: &Run) -> bool {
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
        needs.otherwise == Unwatched::StillNew
            || needs
                .any_of
                .iter()
                .filter(|aspect| self.known.observed.contains(aspect))
                .any(sees_it)
    }
}
