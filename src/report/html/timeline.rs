//! Runs side by side on one scale of time, a bar for each tool call and program.

use std::collections::HashMap;

use maud::{Markup, html};

use super::pairs::{Pair, pairs};
use super::{Tone, chain, entry, facts, folded, items, shown, touched};
use crate::kind::Kind;
use crate::report::show::remark;
use crate::report::summary::attempt;
use crate::run::{Cause, Run, Use};
use crate::show::{Actor, Step, seriousness};
use crate::text::plural;

/// Past this many steps, only those that lead to a mark are drawn, and the calls beside them.
const STEPS: usize = 2_000;

/// What sets a capability apart: a colour, and a word such as `new`.
pub type Mark = (Tone, &'static str);
/// The mark of a capability, in a call of a tool or outside any.
pub type Marker<'a> = &'a dyn Fn(Option<&str>, Kind, &str) -> Option<Mark>;

pub struct Lane<'a> {
    pub title: &'static str,
    pub run: &'a Run,
    pub mark: Marker<'a>,
}

#[derive(Default)]
pub struct Timeline {
    pub markup: Markup,
    /// For each marked capability of the last lane, a link to the first step that shows it.
    links: HashMap<(Kind, String), Markup>,
}

impl Timeline {
    pub fn link(&self, kind: Kind, value: &str) -> Option<&Markup> {
        self.links.get(&(kind, value.to_owned()))
    }

    /// Returns an entry for a touch that stands out, with the link to its step.
    pub fn highlight(&self, badge: &str, touch: Use, cause: Option<&Cause>) -> Markup {
        let words = format!("{}{}", touch.kind, attempt(touch.failed()));
        html! {
            (entry(Tone::Bad, badge, &words, Some(touch.value)))
            @if let Some(cause) = cause { span.cause { (chain(cause)) } }
            @if let Some(link) = self.link(touch.kind, touch.value) { (link) }
        }
    }
}

/// Returns one lane, or the base's and the head's, in about `budget` bytes. With no budget, nothing
/// is folded or left out. Its steps' ids have the scenario's name, since a page may have several.
pub fn timeline(
    lanes: &[Lane],
    note: Option<&str>,
    budget: Option<usize>,
    scenario: Option<&str>,
) -> Timeline {
    if lanes.iter().all(|lane| !lane.run.has_causes()) {
        let markup =
            html! { p.faint { "There is no timeline, since not every run here has a trace." } };
        return Timeline { markup, ..Timeline::default() };
    }
    let trees = Vec::from_iter(lanes.iter().map(|lane| Step::of(lane.run)));
    let tops = Vec::from_iter(trees.iter().map(Step::steps));
    let rows: Vec<Pair> = match &tops[..] {
        [base, head] => pairs(base, head),
        _ => (0..tops[0].len()).map(|index| [Some(index), None]).collect(),
    };
    let total: usize = trees.iter().map(|tree| tree.descendants().len()).sum();
    let has_a_mark = |row: &Pair| {
        let mut cells = lanes.iter().zip(&tops).zip(row);
        cells.any(|((lane, steps), index)| {
            index.is_some_and(|index| lane.leads_to_a_mark(steps[index], steps[index].actor.tool()))
        })
    };
    let is_crowded = budget.is_some() && total > STEPS && rows.iter().any(has_a_mark);
    let length =
        trees.iter().filter_map(|tree| Some(*tree.span.as_ref()?.end())).max().unwrap_or(0).max(1);
    let half = budget.unwrap_or(usize::MAX) / 2;
    let mut pen = Pen {
        id_ending: scenario.map(|name| format!("-of-{name}")).unwrap_or_default(),
        length,
        is_crowded,
        folds: budget.is_some(),
        for_steps: half,
        for_lists: half,
        drawn: 0,
        links: HashMap::new(),
    };
    let markup = html! {
        section {
            h2 { "Timeline" }
            @if let Some(note) = note { p.faint { (note) } }
            div.pair {
                @for lane in lanes {
                    div.lane {
                        h3 { (lane.title) span.faint { "0 to " (seconds(length)) } }
                        p.faint { (facts(lane.run)) }
                    }
                }
            }
            @for row in rows.iter().filter(|row| !is_crowded || has_a_mark(row)) {
                @if pen.for_steps > 0 {
                    div.pair {
                        @for (side, lane) in lanes.iter().enumerate() {
                            @match row[side] {
                                Some(index) => (pen.branch(lane, tops[side][index], side + 1 == lanes.len(), lanes.len() > 1)),
                                None => p.lane.unmatched { "No such call" },
                            }
                        }
                    }
                }
            }
            @if pen.drawn < total { p.faint { (plural(total - pen.drawn, "more step")) " not shown. " code { "assay-diff show --all" } " has them." } }
        }
    };
    Timeline { markup, links: pen.links }
}

fn seconds(microseconds: u64) -> String {
    format!("{:.2} s", microseconds as f64 / 1e6)
}

impl Lane<'_> {
    fn leads_to_a_mark(&self, step: &Step, tool: Option<&str>) -> bool {
        !self.own_marks(step, tool).is_empty()
            || !self.marked(step, tool).is_empty()
            || step.steps().into_iter().any(|inner| self.leads_to_a_mark(inner, tool))
    }

    /// Returns the marks of the capabilities that a step stands for itself.
    fn own_marks<'s>(&self, step: &'s Step, tool: Option<&str>) -> Vec<(Mark, Kind, &'s str)> {
        let marked = |(kind, value)| Some(((self.mark)(tool, kind, value)?, kind, value));
        step.actor.capabilities().into_iter().filter_map(marked).collect()
    }

    /// Returns a step's marked touches, the most serious first. Housekeeping can break a rule too.
    fn marked<'s>(&self, step: &Step<'s>, tool: Option<&str>) -> Vec<(Mark, Use<'s>)> {
        let touches = step.touched.surface.iter().chain(step.touched.housekeeping.iter());
        let mut marked = Vec::from_iter(
            touches.filter_map(|touch| Some(((self.mark)(tool, touch.kind, touch.value)?, touch))),
        );
        marked.sort_by_cached_key(|((tone, _), touch)| (*tone, seriousness(*touch)));
        marked
    }
}

/// Draws steps until its bytes run out.
struct Pen {
    id_ending: String,
    length: u64,
    is_crowded: bool,
    folds: bool,
    for_steps: usize,
    /// For what shows only once a fold is opened.
    for_lists: usize,
    drawn: usize,
    links: HashMap<(Kind, String), Markup>,
}

impl Pen {
    /// Returns a tool call or a process of the agent's own, with all the steps below it.
    fn branch(&mut self, lane: &Lane, top: &Step, is_linked: bool, has_a_twin: bool) -> Markup {
        let tool = top.actor.tool();
        let place = match top.actor {
            Actor::Call { id, .. } => format!("call {}", id + 1),
            Actor::Run | Actor::Program { .. } => "outside any call".to_owned(),
        };
        let below = top.descendants().into_iter().map(|(depth, step)| (depth + 1, step));
        let is_crowded = self.is_crowded;
        let below = below.filter(|(_, step)| !is_crowded || lane.leads_to_a_mark(step, tool));
        html! {
            ol.lane data-side=[has_a_twin.then_some(lane.title)] {
                @for (depth, step) in [(0, top)].into_iter().chain(below) {
                    @if self.for_steps > 0 { (self.step(lane, step, tool, depth, is_linked.then_some(&place))) }
                }
            }
        }
    }

    /// `place` is the text of a link to it, if links lead here.
    fn step(
        &mut self,
        lane: &Lane,
        step: &Step,
        tool: Option<&str>,
        depth: usize,
        place: Option<&String>,
    ) -> Markup {
        self.drawn += 1;
        let id = format!("step-{}{}", self.drawn, self.id_ending);
        let (own_marks, marked) = (lane.own_marks(step, tool), lane.marked(step, tool));
        if let Some(place) = place {
            let own = own_marks.iter().map(|(_, kind, value)| (*kind, *value));
            for (kind, value) in own.chain(marked.iter().map(|(_, it)| (it.kind, it.value))) {
                let link = || html! { a.place href={ "#" (id) } { (place) } };
                self.links.entry((kind, value.to_owned())).or_insert_with(link);
            }
        }
        let own_mark = own_marks.iter().map(|(mark, ..)| *mark).min();
        let marks = own_mark.into_iter().chain(marked.first().map(|(mark, _)| *mark));
        let tone = marks.min().map_or(Tone::Plain, |(tone, _)| tone);
        let (start, end) = step.span.clone().map_or((0, 0), |span| span.into_inner());
        let [from, length] =
            [start, end - start].map(|time| 100.0 * time as f64 / self.length as f64);
        let lists_before = self.for_lists;
        let markup = html! {
            li id=(id) style={ "--depth:" (depth) } {
                details open[!marked.is_empty()] {
                    summary.step {
                        span.name {
                            @if let Actor::Call { id, .. } = step.actor { b { (id + 1) ". tool " } }
                            code { (shown(step.actor.name())) }
                            @if step.overlaps { i { (remark(step)) } }
                            @if let Some((tone, word)) = own_mark { " " span.badge.(tone) { (word) } }
                        }
                        span.track title={ (seconds(start)) " to " (seconds(end)) } {
                            span.bar.(tone) style=(format!("--from:{from:.1}%;--for:{length:.1}%")) {}
                        }
                    }
                    ul { (self.touches(lane, step, tool, &marked)) }
                }
            }
        };
        self.for_steps =
            self.for_steps.saturating_sub(markup.0.len() - (lists_before - self.for_lists));
        markup
    }

    fn touches(
        &mut self,
        lane: &Lane,
        step: &Step,
        tool: Option<&str>,
        marked: &[(Mark, Use)],
    ) -> Markup {
        let [plain, minor] = [&step.touched.surface, &step.touched.housekeeping].map(|usage| {
            let mut touches = usage.by_seriousness();
            touches.retain(|touch| (lane.mark)(tool, touch.kind, touch.value).is_none());
            touches
        });
        let badged = marked.iter().map(
            |((tone, word), touch)| html! { span.badge.(tone) { (word) } " " (touched(*touch)) },
        );
        let total = marked.len() + plain.len();
        let title = format!("{} of housekeeping", plural(minor.len(), "act"));
        html! {
            @let (work, housekeeping) = (badged.chain(plain.into_iter().map(touched)), minor.iter().copied().map(touched));
            @if self.folds {
                (items(total, work, &mut self.for_lists))
                (folded(&title, minor.len(), housekeeping, &mut self.for_lists))
            } @else {
                @for item in work { li { (item) } }
                @for item in housekeeping { li.faint { (item) } }
            }
            @if total + minor.len() == 0 { li.faint { @if step.steps().is_empty() { "It touched nothing." } @else { "What it did is in the steps below." } } }
        }
    }
}
