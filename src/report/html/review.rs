//! The v1 diff, as a page.

use maud::{Markup, html};

use super::diff::tone_of;
use super::table::{Causes, Row, left_beside, table};
use super::timeline::{Lane, Mark, timeline};
use super::{Tone, facts, folded, items, listing, page, prose, sentences, shown, touched, within};
use crate::diff::v1::Comparison;
use crate::document::V1_NON_CLAIMS;
use crate::policy::Severity;
use crate::report::review::{Change, Line, OVERLAPS, Review, Section, lines};
use crate::report::summary::{blind_spot, meaning};
use crate::run::{Act, View};
use crate::show::Inventory;

/// The bytes of all the tools' sections, and again of what opens in them.
const TOOLS_BUDGET: usize = 150_000;

pub fn review(comparison: &Comparison) -> String {
    let (Comparison { base, head }, status) = (comparison, comparison.status());
    let Review { summary, cautions, new_offers, highlights, sections, rest } =
        Review::of(comparison, true);
    let causes_of = |kind, value: &str| Causes {
        own: head.causes(kind, value),
        others: base.causes(kind, value),
        others_are: "in the base",
    };
    let table =
        table("Everything touched", rows(comparison), |row, kind| causes_of(kind, row.value));
    let in_head = |tool: Option<&str>, act: &Act| mark_in_head(comparison, tool, act);
    let in_base = |_: Option<&str>, act: &Act| {
        let [before, after] =
            [base, head].map(|side| side.touched.surface.get(act.kind, &act.value));
        (before.is_some() && after.is_none()).then_some((Tone::Faint, "removed"))
    };
    let lanes = [
        Lane { title: "Base", run: base.run, mark: &in_base },
        Lane { title: "Head", run: head.run, mark: &in_head },
    ];
    let timeline = timeline(&lanes, None, Some(left_beside(&table)), None);
    let first = highlights
        .iter()
        .map(|(line, origin)| timeline.highlight(line.change.into(), line.touch, origin.as_ref()));
    let body = html! {
        p.faint { "This judges nothing, and " (meaning(status)) "." }
        @for caution in &cautions { p.unsure { (prose(caution)) } }
        @if comparison.view() == View::V0 {
            @for (side, inventory) in comparison.sides() { p.faint { (side) " " (facts(inventory.run)) } }
        }
        (sentences("Why it is partial", comparison.gaps().map(|gap| shown(&gap.message))))
        (listing("Look at these first", highlights.len(), first))
        @if sections.len() > 1 { (by_tool(&sections, rest)) }
        (listing("Newly offered, and not called", new_offers.len(), new_offers.iter().map(|tool| html! { code { (shown(tool)) } })))
        (timeline.markup)
        (table)
        (sentences("Not observed", comparison.unobserved().iter().map(blind_spot)))
        (sentences("What this diff does not say", V1_NON_CLAIMS.iter().map(|(_, meaning)| meaning)))
    };
    page(tone_of(status), &status.to_string(), &summary, &body)
}

fn tone_of_line(line: Line) -> Tone {
    match line.change {
        _ if line.stands_out() => Tone::Bad,
        change if change.is_new() || change == Change::MovedHere => Tone::Unsure,
        Change::Unchanged => Tone::Faint,
        _ => Tone::Plain,
    }
}

fn mark_in_head(diff: &Comparison, tool: Option<&str>, act: &Act) -> Option<Mark> {
    let (kind, value) = (act.kind, &*act.value);
    let Comparison { base, head } = diff;
    let line = Line::in_head(head.touched.surface.get(kind, value)?, &base.touched.surface);
    let has = |side: &Inventory| Some(side.by_tool.get(tool?)?.usage.get(kind, value).is_some());
    if line.change.is_new() {
        Some((tone_of_line(line), "new"))
    } else {
        (has(base) == Some(false) && has(head) == Some(true))
            .then_some((Tone::Unsure, "new for this tool"))
    }
}

fn by_tool(sections: &[Section], rest: &str) -> Markup {
    let (mut for_sections, mut for_lists) = (TOOLS_BUDGET, TOOLS_BUDGET);
    let mut sections = Vec::from_iter(sections);
    sections.retain(|section| section.tool.is_some() || !section.lines.is_empty());
    sections.sort_by_key(|section| {
        section.lines.len() == section.unchanged
            && section.calls[0].is_some() == section.calls[1].is_some()
    });
    let drawn = sections.iter().map(|section| of_tool(section, rest, &mut for_lists));
    let fitting = within(&mut for_sections, drawn);
    html! {
        section {
            h2 { "Tool by tool" }
            @for section in &fitting { (section) }
            @if fitting.len() < sections.len() { p.faint { a href="#table-title" { "The table" } " has the other tools." } }
        }
    }
}

fn of_tool(section: &Section, rest: &str, budget: &mut usize) -> Markup {
    let (changed, unchanged) = section.lines.split_at(section.lines.len() - section.unchanged);
    let item = |line: &Line| {
        let word: &str = line.change.into();
        html! { span.badge.(tone_of_line(*line)) { (word) } " " (touched(line.touch))  @if matches!(line.change, Change::MovedHere | Change::MovedAway) { i { (line.change.remark()) } } }
    };
    let [before, after] = section.call_counts();
    html! {
        div.tool {
            h3 {
                @match section.tool {
                    Some(tool) => {
                        code { (shown(tool)) }
                        span.faint { (section.presence()) " · " (before) " → " (after) @if section.overlaps { (OVERLAPS) } }
                    }
                    None => (rest),
                }
            }
            ul.listing {
                (items(changed.len(), changed.iter().map(item), budget))
                (folded(&format!("{} unchanged", unchanged.len()), unchanged.len(), unchanged.iter().map(item), budget))
            }
        }
    }
}

/// Housekeeping follows, apart from what either run also did as its work.
fn rows<'a>(Comparison { base, head }: &'a Comparison) -> impl Iterator<Item = Row<'a>> {
    let surface = lines(&base.touched.surface, &head.touched.surface).into_iter().map(
        |line @ Line { change, touch }| Row {
            severity: change.is_new().then(|| Severity::of(touch.kind, touch.value)),
            ..Row::of(tone_of_line(line), change.into(), touch)
        },
    );
    let mut housekeeping = lines(&base.touched.housekeeping, &head.touched.housekeeping);
    housekeeping.retain(|Line { touch, .. }| {
        [base, head].iter().all(|side| side.touched.surface.get(touch.kind, touch.value).is_none())
    });
    let housekeeping = housekeeping.into_iter().map(|Line { change, touch }| Row {
        note: <&str>::from(change).to_owned(),
        ..Row::of(Tone::Faint, "housekeeping", touch)
    });
    surface.chain(housekeeping)
}
