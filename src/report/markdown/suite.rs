//! A suite as one comment. The sections' budgets add up to less than a comment can hold.

use std::fmt::Write;

use super::changes::approval;
use super::gate::{cassette_in_doubt, command, listed, of_rule, remedy_list};
use super::{code, drawn, fitting, folded, icon, quoting, section};
use crate::diagnostic::{Code, Problem};
use crate::gate::Finding;
use crate::report::SuiteReport;
use crate::report::allowed::waived;
use crate::report::suite::{caveats, in_brief, seconds};
use crate::suite::{Grade, NextStep, ScenarioResult};

/// What the scenarios' own sections share.
const DETAILS: usize = 28_000;
/// The least that one of them gets, even if others then do not fit.
const LEAST_DETAILS: usize = 2_500;

pub fn suite(report: &SuiteReport) -> String {
    let suite = report.suite;
    let mut out = format!("## {} assay-diff: {}\n\n", icon(suite.grade()), suite.grade());
    let _ = write!(
        out,
        "**{}**.\n\n| | Scenario | Result | Time |\n|---|---|---|--:|\n",
        report.total()
    );
    let worst_first = report.worst_first();
    out += &fitting(8_000, worst_first.iter().map(|result| row(result)));
    let problems = Vec::from_iter(suite.gaps.iter().chain(&suite.warnings));
    out += &fitting(3_000, problems.into_iter().map(quoted_problem));

    let share = report.share_of(DETAILS).max(LEAST_DETAILS);
    let mut sections = Vec::from_iter(worst_first.iter().map(|it| details(it, report, share)));
    sections.retain(|section| !section.is_empty());
    out += &fitting(DETAILS, sections.into_iter());
    out.extend(suite.approval.iter().map(|it| approval(it, 16_000)));
    out + &section("What to do", fitting(8_000, suite.next_steps.iter().map(step)).trim_start())
}

fn row(result: &ScenarioResult) -> String {
    let (grade, name, time) =
        (result.grade(), code(result.name()), seconds(result.transcript.time));
    format!("| {} | {name} | {grade}: {} | {time} |\n", icon(grade), in_brief(result))
}

fn quoted_problem(problem: &Problem) -> String {
    format!("\n> ⚠️ **{}** · {}\n", problem.code, quoting(&problem.message))
}

/// Returns a scenario's section, in less than `budget` bytes. One whose row says all has none.
fn details(result: &ScenarioResult, report: &SuiteReport, budget: usize) -> String {
    let title = format!("{} {}", icon(result.grade()), code(result.name()));
    if result.problems().iter().any(|problem| problem.code == Code::UnapprovedScenario) {
        return String::new();
    }
    let tenth = budget / 10;
    let Ok(judgement) = &result.judged else {
        return section(&title, &drawn(9 * tenth, result.problems()));
    };
    let (verdict, caveats) = (&judgement.verdict, caveats(judgement));
    let mut body = listed(&verdict.findings, 4 * tenth, judgement);
    body += &listed(&verdict.gaps, 2 * tenth, judgement);
    body += &listed(&caveats, tenth.max(500), judgement);
    body += &fitting(tenth, result.warnings.iter().map(quoted_problem));
    body.extend(cassette_in_doubt(judgement).map(|line| format!("\n{line}\n")));
    let remedies = remedy_list(report.remedies(result.name(), judgement));
    if !remedies.is_empty() && remedies.len() <= tenth.max(600) {
        let _ = write!(body, "\nTo mend it:\n\n{remedies}");
    }
    if result.grade() != Grade::Pass {
        let is_a_note = |it: &&Finding| caveats.iter().all(|caveat| caveat.code != it.code);
        let notes = Vec::from_iter(verdict.notices.iter().filter(is_a_note).cloned());
        body += &folded("Notes", notes.len(), &listed(&notes, tenth, judgement));
    }
    let waived = waived(judgement);
    let count = waived.iter().map(|allowed| allowed.uses.len()).sum();
    body +=
        &folded("Allowed by rules", count, &fitting(tenth.min(1_000), waived.iter().map(of_rule)));
    section(&title, &body)
}

fn step(NextStep { purpose, command: line, .. }: &NextStep) -> String {
    match line {
        Some(line) => format!("\n{purpose}:\n\n{}", command(line)),
        None => format!("\n{purpose}\n"),
    }
}
