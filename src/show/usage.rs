//! Sets of capabilities for a reader: by kind, or by seriousness.

use std::collections::BTreeMap;

use crate::kind::{Kind, Manners};
use crate::policy::Severity;
use crate::run::{Reach, Use};

/// Sorts the most serious first, and what worked before what was only tried.
pub fn seriousness(used: Use) -> impl Ord + use<> {
    (Severity::of(used.kind, used.value), !used.is_sensitive(), used.failed(), used.kind.row().rank)
}

/// How far each capability got, and in which manners.
#[derive(Debug, Default)]
pub struct Usage<'a>(BTreeMap<(Kind, &'a str), (Reach, Manners)>);

impl<'a> Usage<'a> {
    pub fn add(&mut self, Use { kind, value, reach, manners }: Use<'a>) {
        let (furthest, all) = self.0.entry((kind, value)).or_insert((reach, manners));
        (*furthest, *all) = (reach.max(*furthest), all.and(manners));
    }

    pub fn get<'v>(&self, kind: Kind, value: &'v str) -> Option<Use<'v>> {
        let &(reach, manners) = self.0.get(&(kind, value))?;
        Some(Use { kind, value, reach, manners })
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns them by kind, and then in code-point order.
    pub fn iter(&self) -> impl Iterator<Item = Use<'a>> {
        self.0.iter().map(|(&(kind, value), &(reach, manners))| Use { kind, value, reach, manners })
    }

    pub fn values(&self, kind: Kind) -> impl Iterator<Item = &'a str> {
        let from_here = self.0.range((kind, "")..).map(|(key, _)| *key);
        from_here.take_while(move |(own, _)| *own == kind).map(|(_, value)| value)
    }

    pub fn by_seriousness(&self) -> Vec<Use<'a>> {
        let mut touches = Vec::from_iter(self.iter());
        touches.sort_by_cached_key(|used| seriousness(*used));
        touches
    }
}

/// A capability is housekeeping if every act behind it is, and else part of the surface.
#[derive(Debug, Default)]
pub struct Touched<'a> {
    pub surface: Usage<'a>,
    pub housekeeping: Usage<'a>,
}

impl<'a> Touched<'a> {
    pub fn add(&mut self, touch: Use<'a>, is_housekeeping: bool) {
        if !is_housekeeping {
            self.housekeeping.0.remove(&(touch.kind, touch.value));
            self.surface.add(touch);
        } else if self.surface.get(touch.kind, touch.value).is_none() {
            self.housekeeping.add(touch);
        }
    }
}
