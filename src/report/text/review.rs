//! The v1 diff, for a terminal.

use super::{BAD, BOLD, DIM, GOOD, UNSURE, caused_by, diff_heading, name, paint, touched};
use super::{in_one_line, not_said, section};
use crate::diff::v1::Comparison;
use crate::document::V1_NON_CLAIMS;
use crate::report::review::{Change, Line, OVERLAPS, Review, Section};
use crate::report::summary::{blind_spot, model, runtime, totals};
use crate::run::Run;
use crate::text::plural;

/// How many lines of one change and kind a section lists, unless all were asked for.
const LISTED: usize = 10;

pub fn review(comparison: &Comparison, list_unchanged: bool) -> String {
    let review = Review::of(comparison, list_unchanged);
    let mut lines = diff_heading(&review.summary, comparison.status());
    for (side, inventory) in comparison.sides() {
        lines.push(format!("  {side}  {}", described(inventory.run)));
    }
    lines.extend(review.cautions.iter().map(|caution| paint(UNSURE, format!("  ! {caution}"))));

    let first = review
        .highlights
        .iter()
        .map(|(it, origin)| line(it) + &caused_by(origin.as_ref().map(|origin| &origin.cause)));
    lines.extend(section("Look at these first", first));
    let (quiet, changed): (Vec<_>, Vec<_>) =
        review.sections.iter().partition(|section| section.is_quiet());
    for section in changed {
        lines.extend([String::new(), heading(section, review.rest)]);
        let listed = section.sample(if list_unchanged { usize::MAX } else { LISTED });
        let left_out = section.lines.len() - listed.len();
        lines.extend(listed.into_iter().map(|listed| format!("  {}", line(listed))));
        if left_out > 0 {
            let changes = plural(left_out, "more change");
            lines.push(format!("  and {changes} like these; `--unchanged` lists everything"));
        }
    }

    lines.push(String::new());
    let quiet = quiet.iter().filter_map(|section| section.tool).map(name);
    lines.extend(in_one_line("Tools with no change:", quiet));
    let offers = review.new_offers.iter().copied().map(name);
    lines.extend(in_one_line("Newly offered, and not called:", offers));
    lines.extend(in_one_line("Housekeeping:", [totals(comparison.housekeeping().values())]));
    lines.extend(section("Not observed", comparison.unobserved().iter().map(blind_spot)));
    lines.extend(not_said(&V1_NON_CLAIMS));
    lines.join("\n") + "\n"
}

fn described(run: &Run) -> String {
    let model = model(run).map(|model| format!("  model: {model}")).unwrap_or_default();
    format!("{}  runtime: {}{model}", name(&run.info.id), runtime(run, name))
}

fn heading(section: &Section, rest: &str) -> String {
    let [base, head] = section.call_counts();
    let unchanged = (section.unchanged > 0).then(|| format!("  {} unchanged", section.unchanged));
    let unchanged = unchanged.unwrap_or_default();
    let Some(tool) = section.tool else { return paint(BOLD, rest) + &paint(DIM, unchanged) };
    let title = paint(BOLD, format!("Tool {}", name(tool)));
    let counts = paint(DIM, format!("  {base} -> {head}{unchanged}"));
    let overlap = if section.overlaps { OVERLAPS } else { "" };
    format!("{title}, {}{counts}{overlap}", section.presence())
}

fn line(&Line { change, touch }: &Line) -> String {
    let style = match change {
        Change::Added | Change::NewHere | Change::NewManner => GOOD,
        Change::Removed | Change::GoneHere => BAD,
        Change::NowSucceeds | Change::NowFails => UNSURE,
        Change::MovedHere | Change::MovedAway | Change::Unchanged => DIM,
    };
    paint(style, format!("{} {}{}", change.mark(), touched(touch), change.remark()))
}
