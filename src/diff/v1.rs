//! The comparison behind `assay_diff.diff.v1`, which takes any two runs.

use std::collections::{BTreeMap, BTreeSet};

use super::{Changes, Status};
use crate::diagnostic::Problem;
use crate::kind::Kind;
use crate::run::{Run, Side, Unobserved, Use, View};
use crate::show::{Inventory, Usage};
use crate::text::Word;

/// The changes of every kind.
pub type ByKind<'a> = BTreeMap<Kind, Changes<'a>>;

pub struct Comparison<'a> {
    pub base: Inventory<'a>,
    pub head: Inventory<'a>,
}

impl<'a> Comparison<'a> {
    /// Both runs must be in one view.
    pub fn new([base, head]: &'a [Run; 2]) -> Self {
        Self { base: Inventory::of("base", base), head: Inventory::of("head", head) }
    }

    pub fn sides(&self) -> [(Side, &Inventory<'a>); 2] {
        [(Side::Base, &self.base), (Side::Head, &self.head)]
    }

    pub fn view(&self) -> View {
        View::of(&self.head.run.compared)
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Problem> {
        self.base.gaps.iter().chain(&self.head.gaps)
    }

    pub fn status(&self) -> Status {
        if self.gaps().next().is_none() { Status::Clean } else { Status::PartialHealth }
    }

    pub fn surface(&self) -> ByKind<'a> {
        by_kind(&self.base.touched.surface, &self.head.touched.surface)
    }

    /// Returns what both runs touched and the head did more with: the base's use, and then the head's.
    pub fn in_new_manners(&self) -> impl Iterator<Item = [Use<'a>; 2]> {
        let base = &self.base.touched.surface;
        let head = self.head.touched.surface.iter();
        let shared = head.filter_map(|after| Some([base.get(after.kind, after.value)?, after]));
        shared.filter(|[before, after]| after.manners.go_beyond(before.manners))
    }

    pub fn housekeeping(&self) -> ByKind<'a> {
        by_kind(&self.base.touched.housekeeping, &self.head.touched.housekeeping)
    }

    /// Returns the tools that either run called.
    pub fn tools(&self) -> BTreeSet<&'a str> {
        self.base.by_tool.keys().chain(self.head.by_tool.keys()).copied().collect()
    }

    pub fn of_tool(&self, tool: &str) -> ByKind<'a> {
        let unused = Usage::default();
        let [base, head] = [&self.base, &self.head]
            .map(|side| side.by_tool.get(tool).map_or(&unused, |used| &used.usage));
        by_kind(base, head)
    }

    /// Returns what a side says nothing about. That includes all that only the other side observed.
    pub fn unobserved(&self) -> Vec<Unobserved> {
        let (base, head) = (&self.base.run.coverage, &self.head.run.coverage);
        Unobserved::between(base, head, &(&(&base.aspects | &head.aspects) | &Inventory::wanted()))
    }
}

fn by_kind<'a>(base: &Usage<'a>, head: &Usage<'a>) -> ByKind<'a> {
    Kind::all().map(|kind| (kind, Changes::between(base.values(kind), head.values(kind)))).collect()
}
