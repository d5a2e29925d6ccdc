//! A v0 diff, as a page.

use maud::{Markup, html};

use super::table::{Causes, Row, table};
use super::{Tone, page, prose, sentences, shown};
use crate::diff::v0::Projection;
use crate::diff::{Changes, Status};
use crate::document::NON_CLAIMS;
use crate::report::review::Change;
use crate::report::summary::{changed_outcomes, status_sentence, totals};

/// Returns the page of either diff. `sides` names the base, and then the head.
pub fn diff_page(status: Status, summary: &str, sides: [Markup; 2], body: &Markup) -> String {
    let (tone, title) = match status {
        Status::Clean => (Tone::Plain, "what differs"),
        _ => (Tone::Unsure, "what differs, in part"),
    };
    let body = html! {
        dl.sides { @for (side, run) in ["Base", "Head"].iter().zip(sides) { dt { (side) } dd { (run) } } }
        p class=(if status == Status::Clean { Tone::Faint } else { tone }) { (prose(&status_sentence(status))) }
        (body)
    };
    page(tone, title, summary, &body)
}

pub fn diff(projection: &Projection) -> String {
    let (status, surface) = (projection.status(), projection.surface_for_reading());
    type List = for<'a> fn(&'a Changes) -> &'a [&'a str];
    let lists: [(Tone, Change, List); 3] = [
        (Tone::Unsure, Change::Added, |changes| &changes.added),
        (Tone::Plain, Change::Removed, |changes| &changes.removed),
        (Tone::Faint, Change::Unchanged, |changes| &changes.unchanged),
    ];
    // Files come last, so that they cannot crowd out an endpoint.
    let mut categories = Vec::from_iter(surface.iter());
    categories.rotate_left(1);
    let rows = lists.into_iter().flat_map(|(tone, change, list)| {
        categories.iter().flat_map(move |(category, changes)| {
            let kind = category.plain_kind();
            list(changes).iter().map(move |value| Row {
                kind_word: Some(kind.key().into()),
                ..Row::new(tone, change.into(), kind, value)
            })
        })
    });
    let sides = [0, 1].map(|index| {
        html! {
            code { (shown(&projection.sides()[index].1.id)) }
            @if let Some(sides) = &projection.runtimes { " · runtime " (sides[index].runtime) }
        }
    });
    let body = html! {
        (sentences("Why it is partial", projection.flaws().iter().map(|flaw| shown(&flaw.message))))
        p.faint { "A v0 diff has no timeline. With traced runs, --contract v1 draws one." }
        (table("The surface", rows, |_, _| Causes::default()))
        (sentences("Changed outcomes", changed_outcomes(projection, "→", shown).iter()))
        @if projection.runtimes.is_some() {
            (sentences("What this diff does not say", NON_CLAIMS.iter().map(|(_, meaning)| meaning)))
        }
    };
    diff_page(status, &totals(surface.iter().map(|(_, changes)| changes)), sides, &body)
}
