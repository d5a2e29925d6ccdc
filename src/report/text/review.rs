//! The v1 diff, for a terminal.

use super::{BAD, BOLD, DIM, GOOD, UNSURE, caused_by, name, paint, status_line, touched};
use crate::diff::v1::Comparison;
use crate::document::V1_NON_CLAIMS;
use crate::report::review::{Change, Line, OVERLAPS, Review, Section, totals};
use crate::report::summary::{blind_spot, model, runtime};
use crate::run::Run;
use crate::text::plural;

/// How many lines of one change and kind a section lists, unless all were asked for.
const LISTED: usize = 10;

pub fn review(comparison: &Comparison, list_unchanged: bool) -> String {
    let review = Review::of(comparison, list_unchanged);
    let mut lines = vec![status_line(comparison.status())];
    for (side, inventory) in comparison.sides() {
        lines.push(format!("  {side}  {}", described(inventory.run)));
    }
    lines.push(format!("  {}", review.summary));
    lines.extend(review.cautions.iter().map(|caution| paint(UNSURE, format!("  ! {caution}"))));

    if !review.highlights.is_empty() {
        lines.extend([String::new(), paint(BOLD, "Look at these first")]);
        lines.extend(
            review.highlights.iter().map(|(high, cause)| line(high) + &caused_by(cause.as_ref())),
        );
    }
    let (quiet, changed): (Vec<_>, Vec<_>) =
        review.sections.iter().partition(|section| section.is_quiet());
    for section in changed {
        lines.extend([String::new(), heading(section, review.rest)]);
        let listed = section.sample(if list_unchanged { usize::MAX } else { LISTED });
        let left_out = section.lines.len() - listed.len();
        lines.extend(listed.into_iter().map(line));
        if left_out > 0 {
            let changes = plural(left_out, "more change");
            lines.push(format!("  and {changes} like these; `--unchanged` lists everything"));
        }
    }

    lines.push(String::new());
    let quiet = Vec::from_iter(quiet.iter().filter_map(|section| section.tool).map(name));
    if !quiet.is_empty() {
        lines.push(format!("{} {}", paint(BOLD, "Tools with no change:"), quiet.join(", ")));
    }
    if !review.new_offers.is_empty() {
        let offers = Vec::from_iter(review.new_offers.iter().copied().map(name));
        lines.push(format!(
            "{} {}",
            paint(BOLD, "Newly offered, and not called:"),
            offers.join(", ")
        ));
    }
    lines.push(format!("{} {}", paint(BOLD, "Housekeeping:"), totals(&comparison.housekeeping())));
    let unobserved = comparison.unobserved();
    if !unobserved.is_empty() {
        lines.extend([String::new(), paint(BOLD, "Not observed")]);
        lines.extend(unobserved.iter().map(|unobserved| format!("  {}", blind_spot(unobserved))));
    }
    lines.extend([String::new(), paint(DIM, "This diff does not say:")]);
    lines.extend(V1_NON_CLAIMS.map(|(_, meaning)| paint(DIM, format!("  {meaning}"))));
    lines.join("\n") + "\n"
}

fn described(run: &Run) -> String {
    let model = model(run).map(|model| format!("  model: {model}")).unwrap_or_default();
    format!("{}  runtime: {}{model}", name(&run.info.id), runtime(run, name))
}

fn heading(section: &Section, rest: &str) -> String {
    let [base, head] = section.call_counts();
    let unchanged = if section.unchanged > 0 {
        format!("  {} unchanged", section.unchanged)
    } else {
        String::new()
    };
    match section.tool {
        Some(tool) => {
            let title = paint(BOLD, format!("Tool {}", name(tool)));
            let overlap = if section.overlaps { OVERLAPS } else { "" };
            format!(
                "{title}, {}{}{overlap}",
                section.presence(),
                paint(DIM, format!("  {base} -> {head}{unchanged}"))
            )
        }
        None => paint(BOLD, rest) + &paint(DIM, unchanged),
    }
}

fn line(&Line { change, touch }: &Line) -> String {
    let style = match change {
        Change::Added => GOOD,
        Change::Removed => BAD,
        Change::NowSucceeds | Change::NowFails => UNSURE,
        Change::MovedHere | Change::MovedAway | Change::Unchanged => DIM,
    };
    paint(style, format!("  {} {}{}", change.mark(), touched(touch), change.remark()))
}
