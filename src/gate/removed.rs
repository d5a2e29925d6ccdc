//! What the bases have and the head lacks.

use std::cell::Cell;

use crate::kind::{Access, Aspect, Kind};
use crate::run::{Capability, EquivalentPorts, Footprint, Reach, Run, Uses};

/// What the head could not have observed is left out.
pub fn removed(base: &Footprint, head: &Run, ports: &EquivalentPorts) -> Vec<Capability> {
    let lost: Vec<_> = base.observed.difference(&head.compared).collect();
    // A head that lost sight of writes still shows whether it opened the file at all.
    let may_be_unseen = |kind: Kind, now: Uses| {
        let row = kind.row();
        row.needs.iter().flat_map(|needs| needs.any_of).any(|aspect| lost.contains(&aspect))
            && row.implies.is_none_or(|lesser| now.get(lesser).is_some())
    };
    let is_left_out = |kind: Kind, value: &str| {
        let path = || head.roots.unrooted(value);
        lost.contains(&&Aspect::LibraryReads)
            && kind == Kind::Read
            && head.coverage.omitted.includes(&path(), Access::Read)
    };
    let mut removed = Vec::new();
    let cursor = Cell::new(0);
    for (value, before) in base.capabilities.values() {
        let now = head.capabilities.uses_from(&cursor, value);
        for (kind, reach) in before.iter() {
            let is_kept = now.covering(kind).is_some()
                || (kind == Kind::Endpoint
                    && head.capabilities.reach_on_equivalent_ports(value, ports).is_some());
            if reach != Reach::Blocked
                && !is_kept
                && !may_be_unseen(kind, now)
                && !is_left_out(kind, value)
            {
                removed.push(Capability { kind, value: value.clone() });
            }
        }
    }
    removed.sort_by_key(|capability| capability.kind);
    removed
}
