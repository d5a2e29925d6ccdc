//! Runs side by side on one scale of time, a bar for each tool call and program.

use std::collections::{BTreeMap, HashMap};

use maud::{Markup, html};

use super::pairs::{Pair, pairs};
use super::{Tone, chain, entry, facts, folded, items, shown, touched};
use crate::kind::Kind;
use crate::report::origin::Origin;
use crate::report::show::remark;
use crate::report::summary::how;
use crate::run::{Act, Member, Run, Use};
use crate::show::{Actor, Step, seriousness};
use crate::text::plural;

/// Past this many steps, only those that lead to a mark are drawn, and the calls beside them.
const STEPS: usize = 2_000;

/// What sets an act apart: a colour, and a word such as `new`.
pub type Mark = (Tone, &'static str);
/// The mark of an act, in a call of a tool or outside any.
pub type Marker<'a> = &'a dyn Fn(Option<&str>, &Act) -> Option<Mark>;
/// For each marked act, by its file and line, the id of the first step that shows it.
type Targets = HashMap<(Member, Option<u32>), String>;
/// A step's marked touches, each with the most serious mark of its acts there.
type Marked<'a> = BTreeMap<(Kind, &'a str), (Mark, Use<'a>)>;

pub struct Lane<'a> {
    pub title: &'static str,
    pub run: &'a Run,
    pub mark: Marker<'a>,
}

#[derive(Default)]
pub struct Timeline {
    pub markup: Markup,
    /// Those of the last lane.
    targets: Targets,
}

impl Timeline {
    /// Returns the call behind an act, as a link if its step is drawn.
    pub fn place(&self, origin: &Origin) -> Markup {
        let witness = &origin.act.witness;
        html! {
            @if let Some(id) = self.targets.get(&(witness.file(), witness.line())) {
                a.place href={ "#" (id) } { (origin.call().as_deref().unwrap_or("outside any call")) }
            } @else if let Some(call) = origin.call() {
                span.place { (call) }
            }
        }
    }

    /// Returns an entry for a touch that stands out, with the link to its step.
    pub fn highlight(&self, badge: &str, touch: Use, origin: Option<&Origin>) -> Markup {
        let words = format!("{}{}", touch.kind, how(touch.manners, touch.failed()));
        html! {
            (entry(Tone::Bad, badge, &words, Some(touch.value)))
            @if let Some(origin) = origin { span.cause { (chain(&origin.cause)) } (self.place(origin)) }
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
        targets: Targets::new(),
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
                                None => p.lane.unmatched data-side=(lane.title) { "No such call" },
                            }
                        }
                    }
                }
            }
            @if pen.drawn < total { p.faint { (plural(total - pen.drawn, "more step")) " not shown. " code { "assay-diff show --all" } " has them." } }
        }
    };
    Timeline { markup, targets: pen.targets }
}

fn seconds(microseconds: u64) -> String {
    format!("{:.2} s", microseconds as f64 / 1e6)
}

impl Lane<'_> {
    fn leads_to_a_mark(&self, step: &Step, tool: Option<&str>) -> bool {
        step.own_acts.iter().chain(&step.acts).any(|act| (self.mark)(tool, act).is_some())
            || step.steps().into_iter().any(|inner| self.leads_to_a_mark(inner, tool))
    }

    /// Returns those of some acts that have a mark. Housekeeping can break a rule too.
    fn marks<'s>(&self, acts: &[&'s Act], tool: Option<&str>) -> Vec<(Mark, &'s Act)> {
        acts.iter().filter_map(|&act| Some(((self.mark)(tool, act)?, act))).collect()
    }
}

fn by_touch<'a>(marks: &[(Mark, &'a Act)]) -> Marked<'a> {
    let mut marked = Marked::new();
    for &(mark, act) in marks {
        let (kept, touch) = marked.entry((act.kind, &act.value)).or_insert((mark, act.as_use()));
        (*kept, touch.reach) = (mark.min(*kept), act.reach.max(touch.reach));
    }
    marked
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
    targets: Targets,
}

impl Pen {
    /// Returns a tool call or a process of the agent's own, with all the steps below it.
    fn branch(&mut self, lane: &Lane, top: &Step, is_linked: bool, has_a_twin: bool) -> Markup {
        let tool = top.actor.tool();
        let below = top.descendants().into_iter().map(|(depth, step)| (depth + 1, step));
        let is_crowded = self.is_crowded;
        let below = below.filter(|(_, step)| !is_crowded || lane.leads_to_a_mark(step, tool));
        html! {
            ol.lane data-side=[has_a_twin.then_some(lane.title)] {
                @for (depth, step) in [(0, top)].into_iter().chain(below) {
                    @if self.for_steps > 0 { (self.step(lane, step, tool, depth, is_linked)) }
                }
            }
        }
    }

    fn step(
        &mut self,
        lane: &Lane,
        step: &Step,
        tool: Option<&str>,
        depth: usize,
        is_linked: bool,
    ) -> Markup {
        self.drawn += 1;
        let id = format!("step-{}{}", self.drawn, self.id_ending);
        let [own_marks, marks] = [&step.own_acts, &step.acts].map(|acts| lane.marks(acts, tool));
        for (_, Act { witness, .. }) in own_marks.iter().chain(&marks).filter(|_| is_linked) {
            self.targets.entry((witness.file(), witness.line())).or_insert_with(|| id.clone());
        }
        let own_mark = own_marks.iter().map(|(mark, _)| *mark).min();
        let tone = own_marks.iter().chain(&marks).map(|((tone, _), _)| *tone).min();
        let (tone, marked) = (tone.unwrap_or(Tone::Plain), by_touch(&marks));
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
                    ul { (self.touches(step, &marked)) }
                }
            }
        };
        self.for_steps =
            self.for_steps.saturating_sub(markup.0.len() - (lists_before - self.for_lists));
        markup
    }

    fn touches(&mut self, step: &Step, marked: &Marked) -> Markup {
        let [plain, minor] = [&step.touched.surface, &step.touched.housekeeping].map(|usage| {
            let mut touches = usage.by_seriousness();
            touches.retain(|touch| !marked.contains_key(&(touch.kind, touch.value)));
            touches
        });
        let mut marked = Vec::from_iter(marked.values());
        marked.sort_by_cached_key(|((tone, _), touch)| (*tone, seriousness(*touch)));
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
