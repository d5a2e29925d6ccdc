//! Finds, for each tool call of the head, the one of the base that it repeats.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::kind::Kind;
use crate::knowledge::is_shell;
use crate::show::Step;

/// How many of the base's calls may be passed over to find a like one.
const LOOK_AHEAD: usize = 20;

/// An index into the base's steps, one into the head's, or both.
pub type Pair = [Option<usize>; 2];

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Outline<'a> {
    /// `None` for the agent's own process, whatever its program.
    tool: Option<&'a str>,
    /// Without shells: every call of a shell tool starts one, so it makes no two alike.
    programs: BTreeSet<&'a str>,
    touches: BTreeSet<(Kind, &'a str)>,
}

impl<'a> Outline<'a> {
    fn of(step: &'a Step) -> Self {
        let below = Vec::from_iter(step.descendants().into_iter().map(|(_, below)| below));
        let touches = below.iter().chain([&step]).flat_map(|step| step.touched.surface.iter());
        let programs = below.iter().map(|step| step.actor.name());
        Self {
            tool: step.actor.tool(),
            programs: programs.filter(|name| !is_shell(name)).collect(),
            touches: touches.map(|touch| (touch.kind, touch.value)).collect(),
        }
    }

    /// Returns how much two calls share. `None` if they are unrelated.
    fn likeness(&self, other: &Self) -> Option<usize> {
        let programs = self.programs.intersection(&other.programs).count();
        let is_related = self.tool.is_none() || programs > 0 || self.programs == other.programs;
        (self.tool == other.tool && is_related)
            .then(|| programs + self.touches.intersection(&other.touches).count())
    }
}

/// Returns every step of both sides once, each side in its own order.
pub fn pairs(base: &[&Step], head: &[&Step]) -> Vec<Pair> {
    let [base, head] =
        [base, head].map(|steps| Vec::from_iter(steps.iter().map(|step| Outline::of(step))));
    let mut pairs = Vec::new();
    for change in capture_diff_slices(Algorithm::Myers, &base, &head) {
        match change.as_tag_tuple() {
            (DiffTag::Equal, before, after) => {
                pairs.extend(before.zip(after).map(|(a, b)| [Some(a), Some(b)]))
            }
            (_, before, after) => pair_alike(&base, before, &head, after, &mut pairs),
        }
    }
    pairs
}

fn pair_alike(
    base: &[Outline],
    mut before: Range<usize>,
    head: &[Outline],
    after: Range<usize>,
    pairs: &mut Vec<Pair>,
) {
    for index in after {
        let near = before.clone().take(LOOK_AHEAD).rev();
        let best = near.filter_map(|other| Some((base[other].likeness(&head[index])?, other)));
        let best = best.max_by_key(|(likeness, _)| *likeness).map(|(_, other)| other);
        if let Some(best) = best {
            pairs.extend((before.start..best).map(|skipped| [Some(skipped), None]));
            before.start = best + 1;
        }
        pairs.push([best, Some(index)]);
    }
    pairs.extend(before.map(|index| [Some(index), None]));
}
