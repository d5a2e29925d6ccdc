//! Finds, for each tool call of the head, the one of the base that it repeats.

use std::collections::BTreeSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::kind::Kind;
use crate::knowledge::is_shell;
use crate::run::Use;
use crate::show::Step;

/// Fewer equal calls in a row may be equal by chance, as when an agent repeats `git status`.
const ANCHOR: usize = 3;
/// A stretch with more possible pairs than this is aligned in halves.
const WEIGHED: usize = 100_000;

/// An index into the base's steps, one into the head's, or both.
pub type Pair = [Option<usize>; 2];

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Outline<'a> {
    /// `None` for the agent's own process, whatever its program.
    tool: Option<&'a str>,
    /// Without shells: every call of a shell tool starts one, so it makes no two alike.
    programs: BTreeSet<&'a str>,
    /// With the folder of each, so that two generated names in one place are somewhat alike.
    touches: BTreeSet<(Kind, &'a str)>,
}

impl<'a> Outline<'a> {
    fn of(step: &'a Step) -> Self {
        let below = Vec::from_iter(step.descendants().into_iter().map(|(_, below)| below));
        let touches = below.iter().chain([&step]).flat_map(|step| step.touched.surface.iter());
        let with_folder = |Use { kind, value, .. }: Use<'a>| {
            let folder = value.rfind('/').map_or(value, |slash| &value[..=slash]);
            [(kind, value), (kind, folder)]
        };
        let programs = below.iter().map(|step| step.actor.name());
        Self {
            tool: step.actor.tool(),
            programs: programs.filter(|name| !is_shell(name)).collect(),
            touches: touches.flat_map(with_folder).collect(),
        }
    }

    /// Returns how alike two calls are, from 0 if they are unrelated to 1 if they are equal. The
    /// share is squared, so that one close pair outweighs several loose ones.
    fn likeness(&self, other: &Self) -> f64 {
        let programs = self.programs.intersection(&other.programs).count();
        let is_related = self.tool.is_none() || programs > 0 || self.programs == other.programs;
        if self.tool != other.tool || !is_related {
            return 0.0;
        }
        let shared = 1 + programs + self.touches.intersection(&other.touches).count();
        let [own, others] = [self, other].map(|it| 1 + it.programs.len() + it.touches.len());
        (shared as f64 / (own + others - shared) as f64).powi(2)
    }
}

/// Returns every step of both sides once, each side in its own order.
///
/// A diff finds the stretches that are equal. Between them, calls are paired by likeness.
pub fn pairs(base: &[&Step], head: &[&Step]) -> Vec<Pair> {
    let [base, head] =
        [base, head].map(|steps| Vec::from_iter(steps.iter().map(|step| Outline::of(step))));
    let likeness = |old: usize, new: usize| base[old].likeness(&head[new]);
    let (mut pairs, mut old, mut new) = (Vec::new(), 0, 0);
    for change in capture_diff_slices(Algorithm::Myers, &base, &head) {
        if let (DiffTag::Equal, before, after) = change.as_tag_tuple()
            && before.len() >= ANCHOR
        {
            pairs.extend(most_alike(old..before.start, new..after.start, &likeness));
            (old, new) = (before.end, after.end);
            pairs.extend(before.zip(after).map(|(old, new)| [Some(old), Some(new)]));
        }
    }
    pairs.extend(most_alike(old..base.len(), new..head.len(), &likeness));
    pairs
}

/// Returns the pairs in order whose likenesses have the greatest sum.
fn most_alike(
    before: Range<usize>,
    after: Range<usize>,
    likeness: &impl Fn(usize, usize) -> f64,
) -> Vec<Pair> {
    let (rows, columns) = (before.len(), after.len());
    if rows * columns > WEIGHED {
        let (old, new) = (before.start + rows / 2, after.start + columns / 2);
        let first = most_alike(before.start..old, after.start..new, likeness);
        return [first, most_alike(old..before.end, new..after.end, likeness)].concat();
    }
    let of = |row, column| likeness(before.start + row, after.start + column);
    // Each cell has the greatest sum that the calls from its row and its column on can reach.
    let mut best = vec![vec![0.0; columns + 1]; rows + 1];
    for row in (0..rows).rev() {
        for column in (0..columns).rev() {
            let paired = of(row, column) + best[row + 1][column + 1];
            best[row][column] = paired.max(best[row + 1][column]).max(best[row][column + 1]);
        }
    }
    let (mut pairs, mut row, mut column) = (Vec::new(), 0, 0);
    while row < rows && column < columns {
        let (here, sum) = (of(row, column), best[row][column]);
        let is_paired = here > 0.0 && here + best[row + 1][column + 1] >= sum;
        let is_removed = !is_paired && best[row + 1][column] >= sum;
        let old = (is_paired || is_removed).then_some(before.start + row);
        let new = (!is_removed).then_some(after.start + column);
        pairs.push([old, new]);
        row += usize::from(old.is_some());
        column += usize::from(new.is_some());
    }
    pairs.extend(before.skip(row).map(|old| [Some(old), None]));
    pairs.extend(after.skip(column).map(|new| [None, Some(new)]));
    pairs
}
