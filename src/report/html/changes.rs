//! The approver's summary, and cassettes in the same words, on a page.

use maud::{Markup, html};

use super::{Tone, page, prose, shown, within};
use crate::approval::{Approval, Change};
use crate::report::ChangesReport;
use crate::report::summary::{approval_lead, owners};
use crate::text::{clip, printable};

pub fn changes(report: &ChangesReport) -> String {
    let (subject, summary) = report.headline();
    let lists = lists(report, 4_000_000);
    let body = html! { @for (title, list) in lists { section { h2 { (title) } (list) } } };
    page(Tone::Plain, subject, &summary, &body)
}

pub(super) fn approval(approval: &Approval) -> Markup {
    let (title, lead) = approval_lead(approval, |name| format!("`{}`", shown(name)));
    html! {
        section #approval {
            h2 { (title) }
            p.faint { (prose(&lead)) }
            @for (title, list) in lists(&ChangesReport::of(approval), 150_000) { h3 { (title) } (list) }
        }
    }
}

/// Returns each topic's title and list. Nothing is folded, since whoever approves must see it.
fn lists(report: &ChangesReport, budget: usize) -> Vec<(&'static str, Markup)> {
    let topics = report.topics();
    let list = |changes: &[Change]| {
        let fitting = within(&mut (budget / topics.len()), changes.iter().map(item));
        html! {
            ul.listing {
                @for item in &fitting { (item) }
                @if fitting.len() < changes.len() {
                    li.unsure { (changes.len() - fitting.len()) " more did not fit. The JSON report has them all." }
                }
            }
        }
    };
    topics.iter().map(|(title, changes)| (*title, list(changes))).collect()
}

fn item(change: &Change) -> Markup {
    html! {
        li {
            b { (owners(change, str::to_owned)) }
            @for (words, value) in change.pieces() {
                (prose(words))
                @if let Some(value) = value { code { (printable(&clip(value, 2_000))) } }
            }
        }
    }
}
