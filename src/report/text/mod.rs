//! Reports for a terminal. They are always painted; whatever writes one removes the colour where
//! it is not wanted.

mod baseline;
mod changes;
mod diff;
mod export;
mod gate;
mod problem;
mod review;
mod show;
mod suite;

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

pub use self::baseline::{newly_sensitive, waivers};
pub use self::changes::changes;
pub use self::diff::diff;
pub use self::export::remarks;
pub use self::gate::{findings, gate, gate_in_brief};
pub use self::problem::problems;
pub use self::review::review;
pub use self::show::show;
pub use self::suite::{held_back, scenario_heading, scenario_line, suite, suite_ending, turn_line};
use super::summary::{how, status_sentence};
use crate::diff::Status;
use crate::run::{Cause, Use};
use crate::text::{clip, printable, visible};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const UNSURE: Style = AnsiColor::Yellow.on_default();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Returns an empty line, a title and these lines under it, or nothing if there are none.
pub fn section(title: &str, lines: impl IntoIterator<Item: Display>) -> Vec<String> {
    let lines = Vec::from_iter(lines.into_iter().map(|line| format!("  {line}")));
    if lines.is_empty() { lines } else { [vec![String::new(), paint(BOLD, title)], lines].concat() }
}

/// Returns `Title: a, b`, or nothing if there are no items.
fn in_one_line(title: &str, items: impl IntoIterator<Item = String>) -> Option<String> {
    let items = Vec::from_iter(items);
    (!items.is_empty()).then(|| format!("{} {}", paint(BOLD, title), items.join(", ")))
}

fn not_said(non_claims: &[(&str, &str)]) -> Vec<String> {
    let lines = non_claims.iter().map(|(_, meaning)| paint(DIM, format!("  {meaning}")));
    [String::new(), paint(DIM, "This diff does not say:")].into_iter().chain(lines).collect()
}

/// Returns the first two lines of a diff.
fn diff_heading(summary: &str, status: Status) -> Vec<String> {
    let style = if status == Status::Clean { DIM } else { UNSURE };
    let status = paint(style, format!("  {}", status_sentence(status)));
    vec![format!("{} - {summary}", paint(BOLD, "what differs")), status]
}

/// Returns a name from a bundle, short enough to share a line.
fn name(text: &str) -> String {
    visible(&clip(text, 100)).into_owned()
}

/// Returns `read <work>/a.txt`
fn touched(touch: Use) -> String {
    format!("{} {}{}", touch.kind, visible(touch.value), how(touch.manners, touch.failed()))
}

/// Ends the line of an act.
fn caused_by(cause: Option<&Cause>) -> String {
    cause.map(|cause| paint(DIM, format!("  by {}", cause.chain(name)))).unwrap_or_default()
}

/// Returns a report without its colour.
pub fn unpainted(report: &str) -> String {
    anstream::adapter::strip_str(report).to_string()
}

/// A unified diff of two texts, under the given names.
pub fn unified_diff(names: [&str; 2], before: &str, after: &str) -> String {
    // Past the timeout the diff is still right, only longer.
    let timeout = std::time::Duration::from_secs(1);
    let diff = similar::TextDiff::configure().timeout(timeout).diff_lines(before, after);
    let [old, new] = names.map(printable);
    let text = diff.unified_diff().context_radius(2).header(&old, &new).to_string();
    let lines = text.lines().map(|line| match line.chars().next() {
        Some('+') => paint(GOOD, printable(line)),
        Some('-') => paint(BAD, printable(line)),
        Some('@') => paint(DIM, printable(line)),
        _ => printable(line).into_owned(),
    });
    lines.map(|line| line + "\n").collect()
}
