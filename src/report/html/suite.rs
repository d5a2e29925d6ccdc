//! A suite, as one page.

use maud::{Markup, html};

use super::changes::approval;
use super::findings::groups;
use super::gate::{causes_of, evidence, lanes, remedy, rows};
use super::table::{Row, left_beside, table};
use super::timeline::Timeline;
use super::{Tone, command, drawn, listing, page, prose, within};
use crate::report::SuiteReport;
use crate::report::suite::{in_brief, seconds};
use crate::report::summary::warnings_and_notes;
use crate::suite::{Grade, NextStep, ScenarioResult};
use crate::text::plural;

pub fn suite(report: &SuiteReport) -> String {
    let suite = report.suite;
    let table = every_entry(report);
    let mut budget = left_beside(&table);
    let (worst_first, for_a_timeline) = (report.worst_first(), report.share_of(budget / 2));
    let sections =
        within(&mut budget, worst_first.iter().map(|it| scenario(it, report, for_a_timeline)));
    let body = html! {
        ul.listing.scenarios { @for result in &worst_first { (line(result)) } }
        (drawn(&[&suite.gaps[..], &suite.warnings].concat()))
        @if let Some(summary) = &suite.approval { (approval(summary)) }
        (listing("What to do", suite.next_steps.len(), suite.next_steps.iter().map(step)))
        @for section in &sections { (section) }
        @if sections.len() < worst_first.len() {
            p.unsure { (plural(worst_first.len() - sections.len(), "scenario")) " did not fit. The JSON report has them all." }
        }
        (table)
    };
    page(suite.grade().into(), suite.grade().into(), &report.total(), &body)
}

fn line(result: &ScenarioResult) -> Markup {
    html! {
        li {
            span.badge.(Tone::from(result.grade())) { (result.grade()) } " "
            a href={ "#scenario-" (result.name()) } { (result.name()) } ": " (in_brief(result))
            span.cause { (seconds(result.transcript.time)) }
        }
    }
}

fn step(NextStep { purpose, command: line, .. }: &NextStep) -> Markup {
    html! { (prose(purpose)) @if let Some(line) = line { ": " (command(line)) } }
}

/// Only a scenario that did not pass is open, and has a timeline.
fn scenario(result: &ScenarioResult, report: &SuiteReport, for_a_timeline: usize) -> Markup {
    let (name, grade) = (result.name(), result.grade());
    html! {
        details.scenario id={ "scenario-" (name) } open[grade != Grade::Pass] {
            summary { b { (name) } " " span.badge.(Tone::from(grade)) { (grade) } }
            (drawn(result.problems()))
            @if let Ok(judgement) = &result.judged {
                @let timeline = if grade == Grade::Pass { Timeline::default() } else { lanes(judgement, for_a_timeline) };
                @let remedies = report.remedies(name, judgement);
                @let advice = listing("To mend it", remedies.len(), remedies.into_iter().map(remedy));
                (evidence(judgement, &result.warnings, &timeline, &advice))
                (groups("Notes", &warnings_and_notes(&judgement.verdict).1, judgement, &timeline))
            }
        }
    }
}

/// Returns one table for all scenarios, with the most serious rows of any first.
fn every_entry(report: &SuiteReport) -> Markup {
    let judgements = Vec::from_iter(report.suite.judgements());
    let mut all = Vec::new();
    for judgement in &judgements {
        all.extend(
            rows(judgement).map(|row| Row { scenario: judgement.config.scenario_name(), ..row }),
        );
    }
    all.sort_by_key(|row| row.tone);
    table("Every entry", all.into_iter(), |row, kind| {
        let own = judgements.iter().find(|it| it.config.scenario_name() == row.scenario);
        causes_of(&own.expect("each row is of one of them").head, row, kind)
    })
}
