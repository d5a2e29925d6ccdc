//! What every format of `show` has: a summary, the sensitive acts, and a tree with its long parts folded.

use super::review::OVERLAPS;
use crate::kind::Kind;
use crate::policy::Severity;
use crate::run::{Cause, Use};
use crate::show::{Inventory, Step};
use crate::text::{counted, plural};

/// How many touches one step lists, besides those of high severity.
const LISTED: usize = 12;

pub struct ShowReport<'a> {
    pub inventory: Inventory<'a>,
    pub tree: Step<'a>,
    pub lists_all: bool,
}

impl<'a> ShowReport<'a> {
    /// Returns `3 tool calls, 2 programs, 1 endpoint, 9 reads`
    pub fn counts(&self) -> String {
        let Inventory { touched, by_tool, .. } = &self.inventory;
        let calls = (by_tool.values().map(|used| used.calls).sum(), "tool call");
        let of_kind = |kind: Kind| (touched.surface.values(kind).count(), kind.row().noun);
        let kinds = Kind::by_rank().into_iter().map(of_kind);
        counted([calls].into_iter().chain(kinds), "nothing but housekeeping")
    }

    pub fn sensitive(&self) -> Vec<(Use<'a>, Option<Cause>)> {
        let touches = self.inventory.touched.surface.by_seriousness().into_iter();
        let sensitive = touches.filter(|touch| touch.is_sensitive());
        sensitive.map(|touch| (touch, self.inventory.cause(touch))).collect()
    }

    /// Returns the touches of a step to list, and a phrase for those that are folded.
    pub fn listed(&self, step: &Step<'a>) -> (Vec<Use<'a>>, Option<String>) {
        let mut touches = step.touched.surface.by_seriousness();
        if self.lists_all {
            touches.extend(step.touched.housekeeping.by_seriousness());
            return (touches, None);
        }
        let high = touches
            .partition_point(|touch| Severity::of(touch.kind, touch.value) == Severity::High);
        let more = touches.split_off(touches.len().min(high + LISTED)).len();
        (touches, folded(more, step.touched.housekeeping.len()))
    }
}

/// Follows a step's name.
pub fn remark(step: &Step) -> &'static str {
    if step.overlaps { OVERLAPS } else { "" }
}

/// Returns `3 more, and 40 acts of housekeeping`
fn folded(more: usize, housekeeping: usize) -> Option<String> {
    let minor = format!("{} of housekeeping", plural(housekeeping, "act"));
    match (more, housekeeping) {
        (0, 0) => None,
        (0, _) => Some(minor),
        (_, 0) => Some(format!("{more} more")),
        _ => Some(format!("{more} more, and {minor}")),
    }
}
