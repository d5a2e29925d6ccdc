//! The v1 diff as a migration review: what stands out, and then each tool, base beside head.

use std::collections::BTreeMap;

use super::origin::Origin;
use crate::diff::Changes;
use crate::diff::v1::{ByKind, Comparison};
use crate::kind::Kind;
use crate::policy::Severity;
use crate::run::{Use, View, WORK};
use crate::show::{Inventory, Usage, seriousness};
use crate::text::plural;

/// What became of a capability between the two runs as wholes. A reader cares most for the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    Added,
    #[strum(serialize = "now succeeds")]
    NowSucceeds,
    Removed,
    #[strum(serialize = "now fails")]
    NowFails,
    /// The base has it too, but not under this tool.
    #[strum(serialize = "moved here")]
    MovedHere,
    #[strum(serialize = "moved away")]
    MovedAway,
    Unchanged,
}

impl Change {
    pub fn mark(self) -> char {
        match self {
            Self::Added => '+',
            Self::Removed => '-',
            Self::NowSucceeds | Self::NowFails | Self::MovedHere | Self::MovedAway => '~',
            Self::Unchanged => '=',
        }
    }

    pub fn is_new(self) -> bool {
        matches!(self, Self::Added | Self::NowSucceeds)
    }

    /// Follows the value, where the mark does not say enough.
    pub fn remark(self) -> &'static str {
        match self {
            Self::NowSucceeds => " (now succeeds)",
            Self::NowFails => " (now fails)",
            Self::MovedHere => " (the base has it elsewhere)",
            Self::MovedAway => " (the head has it elsewhere)",
            Self::Added | Self::Removed | Self::Unchanged => "",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub change: Change,
    pub touch: Use<'a>,
}

impl<'a> Line<'a> {
    /// Returns one of the head's touches, beside what the base did.
    pub fn in_head(touch: Use<'a>, base: &Usage) -> Self {
        let change = match base.get(touch.kind, touch.value) {
            None => Change::Added,
            Some(before) if before.failed() == touch.failed() => Change::Unchanged,
            Some(_) if touch.failed() => Change::NowFails,
            Some(_) => Change::NowSucceeds,
        };
        Self { change, touch }
    }

    /// Returns whether a report must show it before any other, and cut it last.
    pub fn stands_out(&self) -> bool {
        self.change.is_new() && Severity::of(self.touch.kind, self.touch.value) == Severity::High
    }
}

/// Returns each value of two sets with what became of it, the most serious change first.
pub fn lines<'a>(base: &Usage<'a>, head: &Usage<'a>) -> Vec<Line<'a>> {
    let in_head = head.iter().map(|touch| Line::in_head(touch, base));
    let gone = base.iter().filter(|touch| head.get(touch.kind, touch.value).is_none());
    sorted(in_head.chain(gone.map(|touch| Line { change: Change::Removed, touch })).collect())
}

fn sorted(mut lines: Vec<Line>) -> Vec<Line> {
    lines
        .sort_by_cached_key(|line| (line.change.max(Change::NowSucceeds), seriousness(line.touch)));
    lines
}

/// One tool, or all that happened outside any.
pub struct Section<'a> {
    pub tool: Option<&'a str>,
    /// How often the base and the head called it. `None` where no call was seen.
    pub calls: [Option<usize>; 2],
    pub overlaps: bool,
    /// Without the unchanged ones, unless they were asked for.
    pub lines: Vec<Line<'a>>,
    pub unchanged: usize,
}

/// Follows a tool or a call that shares acts with another.
pub const OVERLAPS: &str = " (overlaps another call, so some of this may be that one's)";

impl<'a> Section<'a> {
    /// Returns the first few lines of each change and kind, so that no crowd hides another sort.
    pub fn sample(&self, of_each: usize) -> Vec<&Line<'a>> {
        let mut counts = BTreeMap::<_, usize>::new();
        let sample = self.lines.iter().filter(|line| {
            let count = counts.entry((line.change, line.touch.kind)).or_default();
            *count += 1;
            *count <= of_each
        });
        sample.collect()
    }

    /// Returns `only in the head`, or `in both`
    pub fn presence(&self) -> &'static str {
        match self.calls {
            [Some(_), None] => "only in the base",
            [None, Some(_)] => "only in the head",
            _ => "in both",
        }
    }

    /// Returns `2 calls`, for each side.
    pub fn call_counts(&self) -> [String; 2] {
        self.calls.map(|calls| match calls {
            None => "no call seen".to_owned(),
            // Only a policy log tells of it, which keeps no count.
            Some(0) => "called".to_owned(),
            Some(calls) => plural(calls, "call"),
        })
    }

    pub fn is_quiet(&self) -> bool {
        self.lines.is_empty() && self.calls[0].is_some() == self.calls[1].is_some()
    }
}

pub struct Review<'a> {
    /// The totals of the surface.
    pub summary: String,
    /// What can make a change only seem one, in our own words.
    pub cautions: Vec<String>,
    /// The tools that only the head was offered, and never called.
    pub new_offers: Vec<&'a str>,
    /// What is new and of high severity, with where it came from.
    pub highlights: Vec<(Line<'a>, Option<Origin<'a>>)>,
    /// The head's own tools, the shared ones, the base's own, and then the rest.
    pub sections: Vec<Section<'a>>,
    /// What the part outside any tool is called.
    pub rest: &'static str,
}

impl<'a> Review<'a> {
    pub fn of(comparison: &Comparison<'a>, list_unchanged: bool) -> Self {
        let Comparison { base, head } = comparison;
        let all = lines(&base.touched.surface, &head.touched.surface);
        let totals = totals(&comparison.surface());
        let summary = match all.iter().filter(|line| line.change == Change::NowSucceeds).count() {
            0 => totals,
            count => format!("{totals}, of which {count} failed before and now worked"),
        };
        let offers = head.run.offers.keys().map(String::as_str);
        let offers = offers.filter(|tool| !base.run.offers.contains_key(*tool));
        let new_offers = offers.filter(|tool| !head.by_tool.contains_key(tool)).collect();
        let highlights = all
            .into_iter()
            .filter(Line::stands_out)
            .map(|line| (line, head.act(line.touch).and_then(|act| Origin::of(act, head.run))));

        let unused = Usage::default();
        let section = |tool: Option<&'a str>, calls, [before, after]: [&Usage<'a>; 2]| {
            let mut lines = lines(before, after);
            lines.retain(|line| tool.is_none() || line.touch.kind != Kind::Tool);
            let mut lines =
                sorted(lines.into_iter().map(|line| placed(line, base, head)).collect());
            let unchanged = lines.iter().filter(|line| line.change == Change::Unchanged).count();
            lines.retain(|line| list_unchanged || line.change != Change::Unchanged);
            let overlaps = [base, head].iter().any(|side| {
                tool.and_then(|tool| side.by_tool.get(tool)).is_some_and(|used| used.overlaps)
            });
            Section { tool, calls, overlaps, lines, unchanged }
        };
        let of_tool = |tool: &'a str| {
            let uses = [base, head].map(|side| side.by_tool.get(tool));
            let usage = uses.map(|used| used.map_or(&unused, |used| &used.usage));
            section(Some(tool), uses.map(|used| Some(used?.calls)), usage)
        };
        let mut sections = Vec::from_iter(comparison.tools().into_iter().map(of_tool));
        sections.sort_by_key(|section| (section.calls[0].is_some(), section.calls[1].is_none()));
        let rest = if sections.is_empty() || comparison.view() == View::V0 {
            "The whole run"
        } else {
            "Outside tool calls"
        };
        sections.push(section(None, [None; 2], [&base.outside_tools, &head.outside_tools]));
        let (cautions, highlights) = (cautions(comparison), highlights.collect());
        Self { summary, cautions, new_offers, highlights, sections, rest }
    }
}

fn cautions(comparison: &Comparison) -> Vec<String> {
    let mut cautions = Vec::new();
    let [base, head] = comparison.sides().map(|(side, inventory)| (side, inventory.run));
    for ((side, run), (_, other)) in [(base, head), (head, base)] {
        let mut caution = |text: &str| cautions.push(format!("The {side} {text}."));
        if run.succeeded() == Some(false) {
            caution("did not finish successfully, so it lacks what it never reached");
        }
        if !run.roots.has(WORK) {
            caution("declares no work dir, so its paths differ wherever that folder does");
        }
        for unseen in other.coverage.aspects.difference(&run.coverage.aspects) {
            let what = unseen.describe();
            caution(&format!("did not observe {what}, so a difference there may not be real"));
        }
    }
    cautions
}

/// Returns a line of one section, now that the rest of both runs is known.
fn placed<'a>(line: Line<'a>, base: &Inventory<'a>, head: &Inventory<'a>) -> Line<'a> {
    let [before, after] =
        [base, head].map(|side| side.touched.surface.get(line.touch.kind, line.touch.value));
    let change = match (line.change, before, after) {
        (Change::Added, Some(before), _) if before.failed() && !line.touch.failed() => {
            Change::NowSucceeds
        }
        (Change::Added, Some(_), _) => Change::MovedHere,
        (Change::Removed, _, Some(_)) => Change::MovedAway,
        (change, ..) => change,
    };
    Line { change, ..line }
}

/// Returns `2 added, 0 removed, 14 unchanged`
pub fn totals(by_kind: &ByKind) -> String {
    let sum = |count: fn(&Changes) -> usize| by_kind.values().map(count).sum::<usize>();
    let added = sum(|changes| changes.added.len());
    let removed = sum(|changes| changes.removed.len());
    let unchanged = sum(|changes| changes.unchanged.len());
    format!("{added} added, {removed} removed, {unchanged} unchanged")
}
