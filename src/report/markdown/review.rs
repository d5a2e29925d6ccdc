//! The v1 diff, in Markdown. The sections' budgets add up to less than a comment can hold.

use super::{
    bullets, caused_by, cell, code, counts, fitting, folded_list, quoting, section, touched, within,
};
use crate::diff::Changes;
use crate::diff::v1::Comparison;
use crate::document::V1_NON_CLAIMS;
use crate::kind::Kind;
use crate::report::review::{Change, Line, OVERLAPS, Review, Section, lines};
use crate::report::summary::{blind_spot, ending, model, runtime, status_sentence};
use crate::run::Run;

/// How many lines of one change and kind a section lists.
const LISTED: usize = 15;

pub fn review(comparison: &Comparison, list_unchanged: bool) -> String {
    let (review, status) = (Review::of(comparison, list_unchanged), comparison.status());
    let mut out = "## assay-diff: what differs\n\n".to_owned();
    out += &format!("**{}**. {}\n\n", review.summary, status_sentence(status));
    out.extend(review.cautions.iter().map(|caution| format!("⚠️ {caution}\n\n")));
    out += &runs(comparison);
    let first = review
        .highlights
        .iter()
        .map(|(it, origin)| line(it) + &caused_by(origin.as_ref().map(|origin| &origin.cause)));
    out += &section("Look at these first", &bullets(14_000, first));
    let tools = Vec::from_iter(review.sections.iter().filter_map(tool_row));
    if !tools.is_empty() {
        out += "\n### Tools\n\n| Tool | Base | Head | What it touches |\n|---|---|---|---|\n";
        out += &fitting(6_000, tools.into_iter());
    }
    let changed = Vec::from_iter(review.sections.iter().filter(|it| !it.lines.is_empty()));
    out += &fitting(24_000, changed.iter().map(|changed| of_tool(changed, review.rest)));
    let surface = comparison.surface();
    let kinds = Kind::by_key().map(|kind| (kind.row().title, &surface[&kind]));
    out += &counts(kinds.filter(|(_, changes)| **changes != Changes::default()));

    let offers = review.new_offers.iter().map(|tool| code(tool));
    out += &folded_list("Tools newly offered, and not called", 1_000, offers);
    let mut housekeeping =
        lines(&comparison.base.touched.housekeeping, &comparison.head.touched.housekeeping);
    housekeeping.retain(|line| matches!(line.change, Change::Added | Change::Removed));
    out += &folded_list("Housekeeping that differs", 4_000, housekeeping.iter().map(line));
    let gaps = Vec::from_iter(comparison.gaps().map(|gap| quoting(&gap.message)));
    out += &folded_list("Why it is partial", 2_000, gaps.iter());
    out += &folded_list("Not observed", 1_000, comparison.unobserved().iter().map(blind_spot));
    out + &folded_list("What this diff does not say", 1_000, V1_NON_CLAIMS.iter().map(|it| it.1))
}

fn runs(Comparison { base, head }: &Comparison) -> String {
    let row = |title: &str, fact: fn(&Run) -> String| {
        format!("| {title} | {} | {} |\n", fact(base.run), fact(head.run))
    };
    [
        "| | Base | Head |\n|---|---|---|\n".to_owned(),
        row("Run", |run| cell(&run.info.id)),
        row("Runtime", |run| runtime(run, cell)),
        row("Model", |run| model(run).unwrap_or("not known").to_owned()),
        row("Agent", ending),
    ]
    .concat()
}

fn tool_row(section: &Section) -> Option<String> {
    let [base, head] = section.call_counts();
    let count =
        |marks: char| section.lines.iter().filter(|line| line.change.mark() == marks).count();
    let counts = [
        (count('+'), "added"),
        (count('-'), "removed"),
        (count('~'), "moved or changed"),
        (section.unchanged, "unchanged"),
    ];
    let some = counts.iter().filter(|(count, _)| *count > 0);
    let counts = Vec::from_iter(some.map(|(count, word)| format!("{count} {word}")));
    let touches = if counts.is_empty() { "nothing".to_owned() } else { counts.join(", ") };
    Some(format!("| {} | {base} | {head} | {touches} |\n", cell(section.tool?)))
}

fn of_tool(section: &Section, rest: &str) -> String {
    let title = section
        .tool
        .map_or(rest.to_owned(), |tool| format!("Tool {}, {}", code(tool), section.presence()));
    let items =
        section.sample(LISTED).into_iter().map(|listed| (format!("- {}\n", line(listed)), 1));
    let overlap = if section.overlaps { OVERLAPS } else { "" };
    format!("\n### {title}{overlap}\n\n{}", within(6_000, section.lines.len(), items))
}

fn line(&Line { change, touch }: &Line) -> String {
    let word: &str = change.into();
    let emphasis = if change.is_new() { "**" } else { "" };
    format!("{emphasis}{word}{emphasis}: {}", touched(touch))
}
