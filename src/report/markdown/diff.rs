//! A v0 diff, in Markdown.

use std::fmt::Write;

use super::{bullets, code, counts, folded, folded_list, quoting, section, within};
use crate::diff::Changes;
use crate::diff::v0::{ByCategory, Projection, RuntimeSide};
use crate::document::NON_CLAIMS;
use crate::report::summary::{changed_outcomes, status_sentence, totals};

pub fn diff(projection: &Projection, list_unchanged: bool) -> String {
    let surface = projection.surface_for_reading();
    let summary = totals(surface.iter().map(|(_, changes)| changes));
    let status = status_sentence(projection.status());
    let mut out = format!("## assay-diff: what differs\n\n**{summary}**. {status}\n\n");
    for (index, (side, run)) in projection.sides().into_iter().enumerate() {
        let runtime = projection.runtimes.as_ref().map(|sides| {
            let RuntimeSide { runtime, sdk } = &sides[index];
            format!(" on `{runtime}`, with {} {}", code(&sdk.name), code(&sdk.version))
        });
        let _ = writeln!(out, "- {side}: {}{}", code(&run.id), runtime.unwrap_or_default());
    }
    out += &counts(surface.iter().map(|(category, changes)| (category.title(), changes)));

    out += &section("Added", &values(&surface, 30_000, |changes| &changes.added).1);
    let outcomes = changed_outcomes(projection, "→", code);
    out += &section("Changed outcomes", &bullets(4_000, outcomes.iter()));
    let (count, removed) = values(&surface, 10_000, |changes| &changes.removed);
    out += &folded("Removed", count, &removed);
    if list_unchanged {
        let (count, unchanged) = values(&surface, 8_000, |changes| &changes.unchanged);
        out += &folded("Unchanged", count, &unchanged);
    }
    let flaws = projection.flaws();
    out += &folded_list("Why it is partial", 4_000, flaws.iter().map(|it| quoting(&it.message)));
    if projection.runtimes.is_some() {
        out += &folded_list("What this diff does not say", 1_000, NON_CLAIMS.iter().map(|it| it.1));
    }
    out
}

/// Returns one list of every category. Each has its share of the budget, so that files cannot crowd
/// out an endpoint.
fn values<'a>(
    surface: &'a ByCategory<Changes>,
    budget: usize,
    list: fn(&'a Changes) -> &'a Vec<&'a str>,
) -> (usize, String) {
    let mut lists = Vec::from_iter(surface.iter().map(|(category, it)| (category, list(it))));
    lists.retain(|(_, values)| !values.is_empty());
    let sections = lists.iter().map(|(category, values)| {
        let lines = values.iter().take(100).map(|value| (format!("- {}\n", code(value)), 1));
        format!("**{}**\n\n{}", category.title(), within(budget / lists.len(), values.len(), lines))
    });
    (lists.iter().map(|(_, values)| values.len()).sum(), sections.collect::<Vec<_>>().join("\n"))
}
