//! Reports as one HTML file that loads nothing, and reads without its script.
//!
//! maud escapes all that is spliced into a page, and the page's policy runs no script but ours.

mod changes;
mod diff;
mod findings;
mod gate;
mod pairs;
mod review;
mod show;
mod suite;
mod table;
mod timeline;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use self::changes::changes;
pub use self::diff::diff;
pub use self::gate::gate;
pub use self::review::review;
pub use self::show::show;
pub use self::suite::suite;
use super::summary::{ending, how, model, runtime};
use super::text;
use crate::diagnostic::Problem;
use crate::digest::Digest;
use crate::run::{Cause, Run, Use};
use crate::suite::Grade;
use crate::text::{apply, clip, printable, visible, word};

/// How many entries of a list show before it is opened.
const LISTED: usize = 12;
/// The bytes of one list, beyond which only the table has its entries.
const LIST_BUDGET: usize = 40_000;

/// The colour of a verdict, a row or a step. Words always say the same.
#[apply(word)]
enum Tone {
    Bad,
    Unsure,
    Good,
    Plain,
    Faint,
}

impl From<Grade> for Tone {
    fn from(grade: Grade) -> Self {
        match grade {
            Grade::Pass => Self::Good,
            Grade::Inconclusive => Self::Unsure,
            Grade::Fail | Grade::Error => Self::Bad,
        }
    }
}

/// `verdict` is a word or two, and `summary` the rest of its sentence.
fn page(tone: Tone, verdict: &str, summary: &str, body: &Markup) -> String {
    // A browser hashes the script with LF, whatever a checkout gave it.
    let script = include_str!("page.js").replace("\r\n", "\n");
    let hash = BASE64_STANDARD.encode(Digest::of(script.as_bytes()).0);
    let policy = format!(
        "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{hash}'; base-uri 'none'; form-action 'none'"
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "assay-diff: " (verdict) }
                style { (PreEscaped(include_str!("page.css"))) }
                script { (PreEscaped(script)) }
            }
            body {
                main {
                    h1 class=(tone) { b { (verdict) } " " (summary) }
                    button #to-search type="button" hidden aria-keyshortcuts="/" { "Search " kbd { "/" } }
                    (body)
                }
            }
        }
    };
    page.into_string() + "\n"
}

/// Returns why the input could not be used.
pub fn failure(problems: &[Problem]) -> String {
    page(Tone::Bad, "error", "the input could not be used", &drawn(problems))
}

/// Returns problems as a terminal shows them.
fn drawn(problems: &[Problem]) -> Markup {
    let drawn = text::unpainted(&text::problems(problems));
    html! { @if !problems.is_empty() { pre tabindex="0" { (clip(drawn.trim_end(), 100_000)) } } }
}

fn command(line: &str) -> Markup {
    html! { code.command { (clip(&printable(line), 1_500)) } }
}

/// Returns text from a bundle or a config, with what is invisible spelled out.
fn shown(value: &str) -> String {
    visible(&clip(value, 400)).into_owned()
}

fn chain(cause: &Cause) -> String {
    clip(&cause.chain(shown), 400).into_owned()
}

/// Returns as many of the pieces as `budget` still has room for.
fn within(budget: &mut usize, pieces: impl Iterator<Item = Markup>) -> Vec<Markup> {
    pieces
        .map_while(|piece| {
            *budget = budget.checked_sub(piece.0.len())?;
            Some(piece)
        })
        .collect()
}

/// Returns list items: the first few, and the rest behind one that opens.
fn items(total: usize, mut each: impl Iterator<Item = Markup>, budget: &mut usize) -> Markup {
    html! {
        @for item in each.by_ref().take(LISTED) { li { (item) } }
        @let more = total.saturating_sub(LISTED);
        (folded(&format!("{more} more"), more, each, budget))
    }
}

/// Returns a list item that opens to show `total` others, or nothing if there are none.
fn folded(
    title: &str,
    total: usize,
    each: impl Iterator<Item = Markup>,
    budget: &mut usize,
) -> Markup {
    let fitting = within(budget, each.map(|item| html! { li { (item) } }));
    html! {
        @if total > 0 {
            li {
                details.more {
                    summary { (title) }
                    ul {
                        @for item in &fitting { (item) }
                        @if fitting.len() < total { li { a href="#table-title" { "The table" } " has " (total - fitting.len()) " others." } }
                    }
                }
            }
        }
    }
}

/// Returns a titled list, or nothing if it would be empty.
fn listing(title: &str, total: usize, each: impl Iterator<Item = Markup>) -> Markup {
    let mut budget = LIST_BUDGET;
    html! { @if total > 0 { section { h2 { (title) } ul.listing { (items(total, each, &mut budget)) } } } }
}

/// Returns `read <work>/a.txt`
fn touched(touch: Use) -> Markup {
    let how = how(touch.manners, touch.failed());
    html! { (touch.kind) " " code { (shown(touch.value)) } @if !how.is_empty() { i { (how) } } }
}

/// Returns one of our own sentences, with what it has in backticks as code.
fn prose(sentence: &str) -> Markup {
    html! {
        @for (index, part) in sentence.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// Returns a titled list of our own sentences.
fn sentences(title: &str, lines: impl Iterator<Item = impl AsRef<str>>) -> Markup {
    let each = Vec::from_iter(lines.map(|line| prose(line.as_ref())));
    listing(title, each.len(), each.into_iter())
}

/// Returns an entry of a listing: a badge, and what happened to which value.
fn entry(tone: Tone, badge: &str, words: &str, value: Option<&str>) -> Markup {
    html! {
        span.badge.(tone) { (badge) } " " (words) " "
        @if let Some(value) = value { code { (shown(value)) } }
    }
}

fn facts(run: &Run) -> Markup {
    html! {
        code { (shown(&run.info.id)) } " · runtime " (runtime(run, shown))
        @if let Some(model) = model(run) { " · model " (model) }
        @if run.succeeded() == Some(false) { " · " span.unsure { "the agent " (ending(run)) } }
    }
}
