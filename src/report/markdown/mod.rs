//! Reports in GitHub's Markdown, small enough for a comment and so for a job summary too.
//!
//! Text from a bundle or a config appears only as code, where no link, mention or HTML is live.

mod changes;
mod diff;
mod gate;
mod review;
mod show;
mod suite;

use std::fmt::Display;

pub use self::changes::changes;
pub use self::diff::diff;
pub use self::gate::gate;
pub use self::review::review;
pub use self::show::show;
pub use self::suite::suite;
use super::summary::how;
use super::text;
use crate::diagnostic::Problem;
use crate::diff::Changes;
use crate::run::{Cause, Use};
use crate::suite::Grade;
use crate::text::{clip, visible};

/// Returns why the input could not be used.
pub fn failure(problems: &[Problem]) -> String {
    let heading = "## assay-diff: error\n\nThe input could not be used, so nothing was judged.\n\n";
    heading.to_owned() + &drawn(50_000, problems)
}

/// Returns problems as a terminal shows them, a code block for each.
fn drawn(budget: usize, problems: &[Problem]) -> String {
    let blocks = problems.iter().map(|problem| {
        let drawn = text::unpainted(&text::problems(std::slice::from_ref(problem)));
        let lines: Vec<_> =
            drawn.trim_end().lines().take(40).map(|line| clip(line, 500).into_owned()).collect();
        fenced("text", &lines.join("\n")) + "\n"
    });
    fitting(budget, blocks)
}

fn icon(grade: Grade) -> &'static str {
    match grade {
        Grade::Pass => "✅",
        Grade::Inconclusive => "⚠️",
        Grade::Fail | Grade::Error => "❌",
    }
}

fn longest_run_of_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Returns untrusted text as a code span.
fn code(value: &str) -> String {
    let value = visible(value);
    let value = clip(&value, 400);
    let ticks = "`".repeat(longest_run_of_backticks(&value) + 1);
    let pad = if value.starts_with(['`', ' ']) || value.ends_with(['`', ' ']) { " " } else { "" };
    format!("{ticks}{pad}{value}{pad}{ticks}")
}

/// Returns one of our own sentences as a code span, since it quotes a bundle or a config.
fn quoting(sentence: &str) -> String {
    code(&sentence.replace('`', ""))
}

/// Returns a code span for a table, where a bar would end the cell even inside one.
fn cell(value: &str) -> String {
    code(value).replace('|', r"\u{7c}")
}

fn touched(touch: Use) -> String {
    format!("{} {}{}", touch.kind, code(touch.value), how(touch.manners, touch.failed()))
}

/// Ends the line of an act.
fn caused_by(cause: Option<&Cause>) -> String {
    cause.map(|cause| format!(" · {}", cause.chain(code))).unwrap_or_default()
}

/// Returns a table of how many values each titled row has gained, lost and kept.
fn counts<'a>(rows: impl Iterator<Item = (&'a str, &'a Changes<'a>)>) -> String {
    let mut table = "\n| | Added | Removed | Unchanged |\n|---|--:|--:|--:|\n".to_owned();
    table.extend(rows.map(|(title, Changes { added, removed, unchanged })| {
        format!("| {title} | {} | {} | {} |\n", added.len(), removed.len(), unchanged.len())
    }));
    table
}

/// Returns a list within a budget, an item a line.
fn bullets(budget: usize, items: impl ExactSizeIterator<Item: Display>) -> String {
    fitting(budget, items.map(|item| format!("- {item}\n")))
}

/// Returns as many pieces as fit in `budget` bytes, and then a count of the rest.
fn fitting(budget: usize, pieces: impl ExactSizeIterator<Item = String>) -> String {
    within(budget, pieces.len(), pieces.map(|piece| (piece, 1)))
}

/// Returns printable lines as a code block.
fn fenced(language: &str, body: &str) -> String {
    let fence = "`".repeat(longest_run_of_backticks(body).max(2) + 1);
    format!("{fence}{language}\n{body}\n{fence}\n")
}

/// Does what [`fitting`] does, for pieces that each stand for some number of the `total` items.
fn within(budget: usize, total: usize, pieces: impl Iterator<Item = (String, usize)>) -> String {
    let (mut out, mut shown) = (String::new(), 0);
    for (piece, items) in pieces {
        if out.len() + piece.len() > budget {
            break;
        }
        out += &piece;
        shown += items;
    }
    if shown < total {
        out += &format!("\n_{} more not shown._\n", total - shown);
    }
    out
}

/// Returns a section, or nothing if it would be empty.
fn section(title: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("\n### {title}\n\n{body}") }
}

fn folded_list(title: &str, budget: usize, items: impl ExactSizeIterator<Item: Display>) -> String {
    folded(title, items.len(), &bullets(budget, items))
}

/// Returns a section that starts closed, or nothing if it would be empty.
fn folded(title: &str, count: usize, body: &str) -> String {
    if count == 0 {
        String::new()
    } else {
        format!("\n<details><summary>{title} ({count})</summary>\n\n{body}\n</details>\n")
    }
}
