//! A v0 diff, for a terminal.

use super::{BAD, BOLD, DIM, GOOD, diff_heading, in_one_line, not_said, paint, section};
use crate::diff::Changes;
use crate::diff::v0::Projection;
use crate::document::NON_CLAIMS;
use crate::report::summary::{changed_outcomes, totals};
use crate::text::visible;

pub fn diff(projection: &Projection, list_unchanged: bool) -> String {
    let surface = projection.surface_for_reading();
    let summary = totals(surface.iter().map(|(_, changes)| changes));
    let mut lines = diff_heading(&summary, projection.status());
    for (index, (side, run)) in projection.sides().into_iter().enumerate() {
        let runtime =
            projection.runtimes.as_ref().map(|sides| format!(" on {}", sides[index].runtime));
        lines.push(format!("  {side}  {}{}", visible(&run.id), runtime.unwrap_or_default()));
    }

    let mut quiet = Vec::new();
    let ids = projection.runtimes.is_none().then(|| projection.binding_ids());
    let categories = surface.iter().map(|(category, changes)| (category.title(), changes));
    for (title, changes) in categories.chain(ids.iter().map(|ids| ("Tool call ids", ids))) {
        if changes.differs() || (list_unchanged && !changes.unchanged.is_empty()) {
            lines.extend(listed(title, changes, list_unchanged));
        } else {
            quiet.push(format!("{} ({})", title.to_lowercase(), changes.unchanged.len()));
        }
    }
    let outcomes = changed_outcomes(projection, "->", |text| visible(text).into_owned());
    lines.extend(section("Changed outcomes", outcomes.iter().map(|line| format!("~ {line}"))));
    lines.extend(in_one_line("Unchanged:", quiet).map(|line| format!("\n{line}")));
    if let Some(sides) = &projection.runtimes {
        let [base, head] = sides
            .each_ref()
            .map(|side| format!("{} {}", visible(&side.sdk.name), visible(&side.sdk.version)));
        lines.push(format!("{} {base} -> {head}", paint(BOLD, "SDKs:")));
        lines.extend(not_said(&NON_CLAIMS));
    }
    lines.join("\n") + "\n"
}

fn listed(title: &str, changes: &Changes, list_unchanged: bool) -> Vec<String> {
    let Changes { added, removed, unchanged } = changes;
    let counts = totals([changes]);
    let unchanged = if list_unchanged { &unchanged[..] } else { &[] };
    let lists = [('+', GOOD, &added[..]), ('-', BAD, &removed[..]), ('=', DIM, unchanged)];
    let values = lists.into_iter().flat_map(|(mark, style, values)| {
        values.iter().map(move |value| paint(style, format!("  {mark} {}", visible(value))))
    });
    let heading = format!("\n{} {counts}", paint(BOLD, format!("{title}:")));
    [heading].into_iter().chain(values).collect()
}
