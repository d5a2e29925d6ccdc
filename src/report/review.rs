//! The v1 diff as a migration review: what stands out, and then each tool, base beside head.

use std::collections::{BTreeMap, BTreeSet};

use super::origin::Origin;
use super::summary::totals;
use crate::diff::v1::Comparison;
use crate::kind::Kind;
use crate::policy::Severity;
use crate::run::{Act, Use, View, WORK};
use crate::show::{Inventory, Usage, seriousness};
use crate::text::plural;

/// What became of a capability between the two runs as wholes. A reader cares most for the first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    Added,
    /// This tool has gained it, and another that had it still does.
    #[strum(serialize = "new here")]
    NewHere,
    /// The base did less with it, or something else, such as another signal.
    #[strum(serialize = "new manner")]
    NewManner,
    #[strum(serialize = "now succeeds")]
    NowSucceeds,
    Removed,
    #[strum(serialize = "gone here")]
    GoneHere,
    #[strum(serialize = "now fails")]
    NowFails,
    /// This tool has gained it, and all that had it have lost it.
    #[strum(serialize = "moved here")]
    MovedHere,
    #[strum(serialize = "moved away")]
    MovedAway,
    Unchanged,
}

impl Change {
    pub fn mark(self) -> char {
        match self {
            Self::Added | Self::NewHere | Self::NewManner => '+',
            Self::Removed | Self::GoneHere => '-',
            Self::NowSucceeds | Self::NowFails | Self::MovedHere | Self::MovedAway => '~',
            Self::Unchanged => '=',
        }
    }

    pub fn is_new(self) -> bool {
        matches!(self, Self::Added | Self::NewHere | Self::NewManner | Self::NowSucceeds)
    }

    /// Follows the value, where the mark does not say enough.
    pub fn remark(self) -> &'static str {
        match self {
            Self::NowSucceeds => " (now succeeds)",
            Self::NewManner => " (the base did it in another manner)",
            Self::NowFails => " (now fails)",
            Self::NewHere | Self::GoneHere => " (both runs have it elsewhere)",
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
            Some(before) if touch.manners.go_beyond(before.manners) => Change::NewManner,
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
        let offers = head.run.offers.keys().map(String::as_str);
        let offers = offers.filter(|tool| !base.run.offers.contains_key(*tool));
        let new_offers = offers.filter(|tool| !head.by_tool.contains_key(tool)).collect();
        let kept = kept_in_place(base, head);

        let unused = Usage::default();
        let section = |tool: Option<&'a str>, calls, [before, after]: [&Usage<'a>; 2]| {
            let mut lines = lines(before, after);
            lines.retain(|line| tool.is_none() || line.touch.kind != Kind::Tool);
            let mut lines =
                sorted(lines.into_iter().map(|line| placed(line, base, head, &kept)).collect());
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
        let (summary, cautions) = (summary(comparison, &all, &sections), cautions(comparison));
        let highlights = highlights(head, &all, &sections);
        Self { summary, cautions, new_offers, highlights, sections, rest }
    }
}

/// Returns the lines that are new for one section, and not for the run.
pub fn new_here<'s, 'a>(
    sections: &'s [Section<'a>],
) -> impl Iterator<Item = (Option<&'a str>, Line<'a>)> + 's {
    let lines = sections.iter().flat_map(|it| it.lines.iter().map(|line| (it.tool, *line)));
    lines.filter(|(_, line)| line.change == Change::NewHere)
}

fn summary(comparison: &Comparison, all: &[Line], sections: &[Section]) -> String {
    let worked = all.iter().filter(|line| line.change == Change::NowSucceeds).count();
    let of_tools = new_here(sections).filter(|(tool, _)| tool.is_some());
    let spread = BTreeSet::from_iter(of_tools.map(|(_, it)| (it.touch.kind, it.touch.value))).len();
    let verb = if spread == 1 { "is" } else { "are" };
    let otherwise = comparison.in_new_manners().count();
    let remarks = [
        (otherwise > 0).then(|| format!("{otherwise} in a new manner")),
        (worked > 0).then(|| format!("{worked} failed before and now worked")),
        (spread > 0).then(|| format!("{spread} {verb} new for a tool")),
    ];
    let totals = totals(comparison.surface().values());
    match Vec::from_iter(remarks.into_iter().flatten())[..] {
        [] => totals,
        ref remarks => format!("{totals}, of which {}", remarks.join(", and ")),
    }
}

/// Returns what stands out in the run as a whole, and then what does so for one tool.
fn highlights<'a>(
    head: &Inventory<'a>,
    all: &[Line<'a>],
    sections: &[Section<'a>],
) -> Vec<(Line<'a>, Option<Origin<'a>>)> {
    let in_run = all.iter().filter(|line| line.stands_out()).map(|it| (*it, head.act(it.touch)));
    let in_one = new_here(sections).filter(|(_, line)| line.stands_out()).map(|(tool, line)| {
        let is_its_own = |act: &&Act| {
            let tools = head.run.tools_behind(act);
            head.is_work(act) && tool.map_or(tools.is_empty(), |tool| tools.contains(tool))
        };
        (line, head.acts(line.touch).find(is_its_own))
    });
    let each = in_run.chain(in_one);
    each.map(|(line, act)| (line, act.and_then(|act| Origin::of(act, head.run)))).collect()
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

/// Returns what both runs touched through one tool, or both outside any. None of that has moved.
fn kept_in_place<'a>(base: &Inventory<'a>, head: &Inventory<'a>) -> Usage<'a> {
    let tools = base.by_tool.iter();
    let tools =
        tools.filter_map(|(tool, used)| Some((&used.usage, &head.by_tool.get(tool)?.usage)));
    let mut kept = Usage::default();
    for (before, after) in tools.chain([(&base.outside_tools, &head.outside_tools)]) {
        before.iter().filter_map(|it| after.get(it.kind, it.value)).for_each(|it| kept.add(it));
    }
    kept
}

/// Returns a line of one section, now that the rest of both runs is known.
fn placed<'a>(line: Line<'a>, base: &Inventory, head: &Inventory, kept: &Usage) -> Line<'a> {
    let is_kept = kept.get(line.touch.kind, line.touch.value).is_some();
    let [before, after] =
        [base, head].map(|side| side.touched.surface.get(line.touch.kind, line.touch.value));
    let change = match (line.change, before, after) {
        (Change::Added, Some(before), _) if before.failed() && !line.touch.failed() => {
            Change::NowSucceeds
        }
        (Change::Added, Some(before), _) if line.touch.manners.go_beyond(before.manners) => {
            Change::NewManner
        }
        (Change::Added, ..) if is_kept => Change::NewHere,
        (Change::Removed, ..) if is_kept => Change::GoneHere,
        (Change::Added, Some(_), _) => Change::MovedHere,
        (Change::Removed, _, Some(_)) => Change::MovedAway,
        (change, ..) => change,
    };
    Line { change, ..line }
}
