//! The approver's summary, and cassettes in the same words, for a terminal.

use super::{BOLD, DIM, paint, section};
use crate::approval::{Approval, Change};
use crate::report::ChangesReport;
use crate::report::summary::{approval_lead, owners};
use crate::text::{clip, first_few, printable};

/// How many changes of one topic a gate's report lists.
const SHOWN: usize = 40;

pub fn changes(report: &ChangesReport) -> String {
    let (subject, summary) = report.headline();
    let mut lines = vec![format!("{} - {summary}", paint(BOLD, subject))];
    for (title, changes) in report.topics() {
        lines.extend(section(title, changes.iter().map(line)));
    }
    lines.join("\n") + "\n"
}

pub(super) fn approval(approval: &Approval) -> Vec<String> {
    let (title, lead) = approval_lead(approval, |name| printable(name).into_owned());
    let mut lines = vec![paint(DIM, lead)];
    for (title, changes) in ChangesReport::of(approval).topics() {
        lines.push(title.to_owned());
        lines.extend(first_few(SHOWN, changes.iter().map(line)).iter().map(|it| format!("  {it}")));
    }
    section(title, lines)
}

fn line(change: &Change) -> String {
    let sentence = change.sentence(|value| format!("`{}`", clip(value, 400)));
    printable(&(owners(change, str::to_owned) + &sentence)).into_owned()
}
