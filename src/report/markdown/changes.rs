//! The approver's summary, and cassettes in the same words, in Markdown.

use super::{bullets, code, section};
use crate::approval::Approval;
use crate::report::ChangesReport;
use crate::report::summary::{approval_lead, owners};

pub fn changes(report: &ChangesReport) -> String {
    let (subject, summary) = report.headline();
    format!("## assay-diff: {subject}\n\n{summary}\n{}", topics(report, 60_000))
}

/// Nothing is folded, since whoever approves must see it.
pub(super) fn approval(approval: &Approval, budget: usize) -> String {
    let (title, lead) = approval_lead(approval, code);
    section(title, &format!("{lead}\n{}", topics(&ChangesReport::of(approval), budget)))
}

/// Each topic has an equal share of what those before it have left, so that none hides another.
fn topics(report: &ChangesReport, budget: usize) -> String {
    let (topics, mut out) = (report.topics(), String::new());
    for (index, (title, changes)) in topics.iter().enumerate() {
        let share = budget.saturating_sub(out.len()) / (topics.len() - index);
        let lines = changes.iter().map(|change| owners(change, code) + &change.sentence(code));
        out += &format!("\n**{title}** ({})\n\n{}", changes.len(), bullets(share, lines));
    }
    out
}
