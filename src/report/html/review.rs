//! The v1 diff, as a page.

use std::collections::HashMap;

use maud::{Markup, html};

use super::diff::diff_page;
use super::table::{Causes, Row, left_beside, table};
use super::timeline::{Lane, Mark, timeline};
use super::{Tone, facts, folded, items, listing, prose, sentences, shown, touched, within};
use crate::diff::v1::Comparison;
use crate::document::V1_NON_CLAIMS;
use crate::kind::Kind;
use crate::policy::Severity;
use crate::report::review::{Change, Line, OVERLAPS, Review, Section, lines, new_here};
use crate::report::summary::blind_spot;
use crate::run::Act;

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
    let table = table("Everything touched", rows(comparison, &sections), |row, kind| {
        causes_of(kind, row.value)
    });
    let gains = gains(&sections);
    let in_head = |tool: Option<&str>, act: &Act| mark_in_head(comparison, &gains, tool, act);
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
        @for caution in &cautions { p.unsure { (prose(caution)) } }
        (sentences("Why it is partial", comparison.gaps().map(|gap| shown(&gap.message))))
        (listing("Look at these first", highlights.len(), first))
        @if sections.len() > 1 { (by_tool(&sections, rest)) }
        (listing("Newly offered, and not called", new_offers.len(), new_offers.iter().map(|tool| html! { code { (shown(tool)) } })))
        (timeline.markup)
        (table)
        (sentences("Not observed", comparison.unobserved().iter().map(blind_spot)))
        (sentences("What this diff does not say", V1_NON_CLAIMS.iter().map(|(_, meaning)| meaning)))
    };
    diff_page(status, &summary, [base, head].map(|side| facts(side.run)), &body)
}

fn tone_of_line(line: Line) -> Tone {
    match line.change {
        _ if line.stands_out() => Tone::Bad,
        change if change.is_new() || change == Change::MovedHere => Tone::Unsure,
        Change::Unchanged => Tone::Faint,
        _ => Tone::Plain,
    }
}

/// What a tool has gained, by the tool, the kind and the value.
type Gains<'a> = HashMap<(Option<&'a str>, Kind, &'a str), Line<'a>>;

/// All that a new tool does is new for it, so of that only what stands out counts.
fn gains<'a>(sections: &[Section<'a>]) -> Gains<'a> {
    let mut gains = Gains::new();
    for Section { tool, calls, lines, .. } in sections {
        let is_a_new_tool = tool.is_some() && calls[0].is_none();
        let gained = lines.iter().filter(|line| {
            let is_gained = line.change.is_new() || line.change == Change::MovedHere;
            line.stands_out() || (is_gained && !is_a_new_tool)
        });
        gains.extend(gained.map(|line| ((*tool, line.touch.kind, line.touch.value), *line)));
    }
    gains
}

/// Neither housekeeping nor a failed attempt is marked for a change that another act made.
fn mark_in_head(diff: &Comparison, gains: &Gains, tool: Option<&str>, act: &Act) -> Option<Mark> {
    let Comparison { base, head } = diff;
    let in_run =
        Line::in_head(head.touched.surface.get(act.kind, &act.value)?, &base.touched.surface);
    let (line, word) = if in_run.change.is_new() {
        (in_run, "new")
    } else {
        let gained = *gains.get(&(tool, act.kind, &*act.value))?;
        (gained, gained.change.into())
    };
    let is_the_change = line.change != Change::NowSucceeds || !act.as_use().failed();
    (is_the_change && head.is_work(act)).then(|| (tone_of_line(line), word))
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
        html! { span.badge.(tone_of_line(*line)) { (word) } " " (touched(line.touch))  @if !matches!(line.change, Change::NowSucceeds | Change::NowFails) { i { (line.change.remark()) } } }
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
fn rows<'a>(
    Comparison { base, head }: &'a Comparison,
    sections: &[Section<'a>],
) -> impl Iterator<Item = Row<'a>> {
    let mut notes = HashMap::<_, Vec<_>>::new();
    for (tool, Line { touch, .. }) in new_here(sections) {
        let note = tool.map_or("new outside tool calls".to_owned(), |tool| {
            format!("new for tool {}", shown(tool))
        });
        notes.entry((touch.kind, touch.value)).or_default().push(note);
    }
    let surface = lines(&base.touched.surface, &head.touched.surface).into_iter().map(
        move |line @ Line { change, touch }| Row {
            note: notes.remove(&(touch.kind, touch.value)).unwrap_or_default().join(", "),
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
