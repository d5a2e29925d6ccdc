//! The v1 diff, in Markdown. The sections' budgets add up to less than a comment can hold.

use std::fmt::Write;

use super::{bullets, caused_by, cell, code, counts, folded, touched, within};
use crate::diff::Changes;
use crate::diff::v1::Comparison;
use crate::document::V1_NON_CLAIMS;
use crate::kind::Kind;
use crate::report::review::{Change, Line, OVERLAPS, Review, Section, lines};
use crate::report::summary::{blind_spot, ending, meaning, model, runtime};
use crate::run::Run;

/// How many lines of one change and kind a section lists.
const LISTED: usize = 15;

pub fn review(comparison: &Comparison, list_unchanged: bool) -> String {
    let (review, status) = (Review::of(comparison, list_unchanged), comparison.status());
    let mut out = format!(
        "## assay-diff: what differs\n\n**{}**. The diff is `{status}`: {}.\n\n",
        review.summary,
        meaning(status)
    );
    out.extend(review.cautions.iter().map(|caution| format!("⚠️ {caution}\n\n")));
    out += &runs(comparison);
    if !review.highlights.is_empty() {
        let items =
            review.highlights.iter().map(|(high, cause)| line(high) + &caused_by(cause.as_ref()));
        let _ = write!(out, "\n### Look at these first\n\n{}", bullets(14_000, items));
    }
    let tools = Vec::from_iter(review.sections.iter().filter_map(tool_row));
    if !tools.is_empty() {
        out += "\n### Tools\n\n| Tool | Base | Head | What it touches |\n|---|---|---|---|\n";
        out += &within(6_000, tools.len(), tools.iter().map(|row| (row.clone(), 1)));
    }
    let changed =
        Vec::from_iter(review.sections.iter().filter(|section| !section.lines.is_empty()));
    out += &within(
        24_000,
        changed.len(),
        changed.iter().map(|changed| (section(changed, review.rest), 1)),
    );
    let surface = comparison.surface();
    let kinds = Kind::by_key().map(|kind| (kind.row().title, &surface[&kind]));
    out += &counts(kinds.filter(|(_, changes)| **changes != Changes::default()));

    let offers = review.new_offers.iter().map(|tool| code(tool));
    out += &folded(
        "Tools newly offered, and not called",
        review.new_offers.len(),
        &bullets(1_000, offers),
    );
    let mut housekeeping =
        lines(&comparison.base.touched.housekeeping, &comparison.head.touched.housekeeping);
    housekeeping.retain(|line| matches!(line.change, Change::Added | Change::Removed));
    out += &folded(
        "Housekeeping that differs",
        housekeeping.len(),
        &bullets(4_000, housekeeping.iter().map(line)),
    );
    let gaps = Vec::from_iter(comparison.gaps().map(|gap| code(&gap.message.replace('`', ""))));
    out += &folded("Why it is partial", gaps.len(), &bullets(2_000, gaps.iter().cloned()));
    let unobserved = comparison.unobserved();
    out += &folded(
        "Not observed",
        unobserved.len(),
        &bullets(1_000, unobserved.iter().map(blind_spot)),
    );
    let non_claims = V1_NON_CLAIMS.iter().map(|(_, meaning)| (*meaning).to_owned());
    out + &folded("What this diff does not say", V1_NON_CLAIMS.len(), &bullets(1_000, non_claims))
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
        row("Agent", |run| ending(run).to_owned()),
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
    let counts = Vec::from_iter(
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!("{count} {word}")),
    );
    let touches = if counts.is_empty() { "nothing".to_owned() } else { counts.join(", ") };
    Some(format!("| {} | {base} | {head} | {touches} |\n", cell(section.tool?)))
}

fn section(section: &Section, rest: &str) -> String {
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
