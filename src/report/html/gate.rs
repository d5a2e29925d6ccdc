//! The verdict, as a page.

use std::collections::{HashMap, HashSet};

use maud::{Markup, html};

use super::changes::approval;
use super::findings::{allowed, groups, tone_of};
use super::table::{Causes, Row, left_beside, table};
use super::timeline::{Lane, Timeline, timeline};
use super::{Tone, command, facts, listing, page, prose, sentences, shown};
use crate::diagnostic::{Code, Problem};
use crate::gate::{Finding, Judgement};
use crate::kind::Kind;
use crate::policy::Severity;
use crate::report::allowed::{AllowedOnce, each_once};
use crate::report::summary::{
    against, cassette, checked, headline, unobserved, warnings_and_notes,
};
use crate::report::{GateReport, TAKES_EFFECT_LATER, remedies};
use crate::run::{Act, Role, Run, Use};
use crate::suite::Grade;

pub fn gate(report: &GateReport) -> String {
    let judgement @ Judgement { verdict, head, .. } = report.judgement;
    let table = table("Every entry", rows(judgement), |row, kind| causes_of(head, row, kind));
    let timeline = lanes(judgement, left_beside(&table));
    let advice =
        html! { (advice(report)) @if let Some(summary) = report.approval { (approval(summary)) } };
    let body = html! {
        (evidence(judgement, report.warnings, &timeline, &advice))
        (table)
        (groups("Notes", &warnings_and_notes(verdict).1, judgement, &timeline))
    };
    let grade = Grade::from(verdict.outcome());
    page(grade.into(), grade.into(), &headline(judgement), &body)
}

/// Returns all from the facts of the run to the timeline, with `advice` after the gaps.
pub(super) fn evidence(
    judgement: &Judgement,
    about_inputs: &[Problem],
    timeline: &Timeline,
    advice: &Markup,
) -> Markup {
    let verdict = &judgement.verdict;
    let groups = |title, findings| groups(title, findings, judgement, timeline);
    let (warnings, _) = warnings_and_notes(verdict);
    html! {
        p.faint {
            (facts(&judgement.head))
            @if let Some(cassette) = cassette(judgement, shown) { " · cassette " (cassette) }
            " · against " (against(&judgement.bases, shown))
        }
        (groups("Findings", &verdict.findings))
        (groups("Why the evidence cannot tell", &verdict.gaps))
        (advice)
        (groups("Warnings", &warnings))
        (sentences("About the inputs", about_inputs.iter().map(|warning| shown(&warning.message))))
        (sentences("Checked", checked(judgement).into_iter()))
        (allowed(judgement))
        (sentences("Not observed", unobserved(judgement).into_iter()))
        (timeline.markup)
    }
}

/// A write stands for the reads of its file. A finding has only the causes of its own acts.
pub(super) fn causes_of(head: &Run, row: &Row, kind: Kind) -> Causes {
    let acts = head.acts_of(kind.row().implies.unwrap_or(kind), row.value);
    let acts =
        acts.filter(|act| act.role != Role::Uncompared && (act.kind == kind || kind != Kind::Read));
    let is_own = |act: &&Act| row.finding.is_none_or(|finding| finding.is_about(act));
    Causes {
        own: head.causes(acts.clone().filter(is_own)),
        others: head.causes(acts.filter(|act| !is_own(act))),
        others_are: "apart from this finding",
    }
}

pub(super) fn remedy((code, remedy): (Code, &str)) -> Markup {
    html! { b { (code) } ": " (prose(remedy)) }
}

fn advice(report: &GateReport) -> Markup {
    let verdict = &report.judgement.verdict;
    let remedies = remedies(&verdict.findings).into_iter().chain(report.remedies_for_gaps());
    let mut steps = Vec::from_iter(remedies.map(remedy));
    for (purpose, line) in report.ways_to_mend_the_cassette() {
        steps.push(html! { (purpose) ": " (command(line)) });
    }
    if let Some((purpose, line)) = report.ways_to_accept().first() {
        steps.push(html! {
            "If what is new is intended, " (purpose) ": " (command(line))
            @if report.commands.from_commit { p.faint { (TAKES_EFFECT_LATER) } }
        });
    }
    listing("What to do", steps.len(), steps.into_iter())
}

pub(super) fn lanes(
    Judgement { verdict, head, bases, config, .. }: &Judgement,
    budget: usize,
) -> Timeline {
    let mut by_value = HashMap::<&str, Vec<&Finding>>::new();
    for finding in verdict.findings.iter().chain(&verdict.gaps) {
        by_value.entry(&finding.value).or_default().push(finding);
    }
    let removed =
        HashSet::<_>::from_iter(verdict.removed.iter().map(|gone| (gone.kind, &*gone.value)));
    let in_head = |_: Option<&str>, act: &Act| {
        let about = by_value.get(&*act.value)?.iter().filter(|finding| finding.is_about(act));
        about.map(|finding| (tone_of(finding), status(finding))).min()
    };
    let in_base = |_: Option<&str>, act: &Act| {
        removed.contains(&(act.kind, &*act.value)).then_some((Tone::Faint, "removed"))
    };
    let mut lanes = vec![Lane { title: "Head", run: head, mark: &in_head }];
    if let (Some(run), true) = (bases.first(), head.has_causes()) {
        lanes.insert(0, Lane { title: "Base", run, mark: &in_base });
    }
    let note = match bases.len() {
        0 => Some("The lock stands for the base, and has no timeline."),
        1 => None,
        _ => Some("Only the first base is drawn."),
    };
    timeline(&lanes, note, Some(budget), config.scenario_name())
}

fn status(finding: &Finding) -> &'static str {
    if finding.is_new() { "new" } else { finding.code.as_str() }
}

/// Each capability has one row, under the first thing that there is to say of it.
pub(super) fn rows(judgement: &Judgement) -> impl Iterator<Item = Row<'_>> {
    let verdict = &judgement.verdict;
    let mut findings = Vec::from_iter(&verdict.findings);
    findings
        .sort_by_cached_key(|finding| (!finding.is_on_a_sensitive_path(), !finding.stands_out()));
    let findings = findings.into_iter().map(|finding| row(tone_of(finding), finding));
    let gaps = verdict.gaps.iter().map(|gap| row(Tone::Unsure, gap));
    let notices = verdict.notices.iter().map(|notice| row(Tone::Plain, notice));
    let removed =
        verdict.removed.iter().map(|gone| Row::new(Tone::Faint, "removed", gone.kind, &gone.value));
    let known = judgement.known_uses().map(|used| {
        accepted(Tone::Plain, "known", judgement.head.with_manners(used), String::new())
    });
    let allowed = each_once(judgement).flat_map(|AllowedOnce { rule, uses }| {
        let why = match rule.preset {
            Some(preset) => format!("the preset {preset}"),
            None => format!("line {}: {}", rule.line, shown(&rule.reason)),
        };
        uses.into_iter().map(move |used| accepted(Tone::Faint, "allowed", used, why.clone()))
    });
    let mut seen = HashSet::new();
    let rows = findings.chain(gaps).chain(notices).chain(removed).chain(known).chain(allowed);
    rows.filter(move |row| row.kind.is_none_or(|kind| seen.insert((kind, row.value))))
}

/// An attempt that failed was never let through, so its status says neither `known` nor `allowed`.
fn accepted<'a>(tone: Tone, status: &'static str, used: Use<'a>, why: String) -> Row<'a> {
    if used.failed() {
        let note = if why.is_empty() { status.to_owned() } else { why };
        return Row { note, ..Row::new(tone, "tried, and failed", used.kind, used.value) };
    }
    Row { note: why, ..Row::of(tone, status, used) }
}

fn row(tone: Tone, finding: &Finding) -> Row<'_> {
    Row {
        tone: if finding.severity() == Some(Severity::Low) { Tone::Plain } else { tone },
        severity: finding.severity(),
        status: status(finding),
        kind: finding.kind,
        kind_word: None,
        scenario: None,
        finding: Some(finding),
        value: &finding.value,
        failed: finding.only_failed(),
        manners: finding.manners(),
        note: finding.detail.as_deref().map(shown).unwrap_or_default(),
    }
}
