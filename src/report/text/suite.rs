//! A suite, as a test runner shows it: a line for each scenario, the details, and a total.

use anstyle::Style;

use super::changes::approval;
use super::gate::{groups, waivers};
use super::{BAD, BOLD, DIM, GOOD, UNSURE, paint, problems, section};
use crate::gate::Finding;
use crate::report::SuiteReport;
use crate::report::suite::{caveats, in_brief, seconds};
use crate::suite::{Grade, NextStep, ScenarioResult, Transcript};
use crate::text::{clip, printable};

/// How many lines of an agent's output are shown, from its end.
const OUTPUT_SHOWN: usize = 30;

pub fn suite(report: &SuiteReport) -> String {
    let scenarios = &report.suite.scenarios;
    let names = Vec::from_iter(scenarios.iter().map(|result| result.name().to_owned()));
    let lines = scenarios.iter().map(|result| scenario_line(result, &names));
    String::from_iter(lines) + &suite_ending(report, false)
}

/// Returns a scenario's line, aligned with those of the others.
pub fn scenario_line(result: &ScenarioResult, among: &[String]) -> String {
    turn_line(result.grade(), result.grade().into(), &result.transcript, among, &in_brief(result))
}

/// Returns such a line with any `word` for how it went, in the colour of `grade`.
pub fn turn_line(
    grade: Grade,
    word: &str,
    Transcript { scenario, time, .. }: &Transcript,
    among: &[String],
    summary: &str,
) -> String {
    let width = among.iter().map(String::len).max().unwrap_or(0);
    let word = paint(style_of(grade).bold(), format!("{word:12}"));
    let time = paint(DIM, format!("{:>7}", seconds(*time)));
    format!("{word}  {scenario:width$}  {time}  {summary}").trim_end().to_owned() + "\n"
}

/// Returns all that follows the scenarios' lines. Remarks may hold a private prompt, so they are
/// only for the user's own screen or log.
pub fn suite_ending(report: &SuiteReport, with_remarks: bool) -> String {
    let (suite, mut out) = (report.suite, String::from("\n"));
    for result in &suite.scenarios {
        let mut body = details(result, report);
        if result.grade() != Grade::Pass {
            body += &held_back(&result.transcript, with_remarks);
        }
        if !body.is_empty() {
            out += &(scenario_heading(result.name()) + &body);
        }
    }
    out += &(problems(&suite.gaps) + &problems(&suite.warnings));

    let mut lines = vec![out.trim_end().to_owned()];
    lines.extend(suite.approval.iter().flat_map(approval));
    lines.extend(section("What to do", suite.next_steps.iter().flat_map(step)));
    let grade = paint(style_of(suite.grade()).bold(), suite.grade());
    lines.push(format!("\n{grade} - {}, in {}", report.total(), seconds(report.time())));
    format!("\n{}\n", lines.join("\n").trim_start())
}

pub fn scenario_heading(name: &str) -> String {
    paint(BOLD, format!("── {name} ──")) + "\n\n"
}

fn style_of(grade: Grade) -> Style {
    match grade {
        Grade::Pass => GOOD,
        Grade::Inconclusive => UNSURE,
        Grade::Fail | Grade::Error => BAD,
    }
}

fn details(result: &ScenarioResult, report: &SuiteReport) -> String {
    let Ok(judgement) = &result.judged else { return problems(result.problems()) };
    let with_short_help = |gap: &Finding| {
        if !report.has_a_step_for(result.name(), judgement, gap.code) {
            return gap.clone();
        }
        Finding { hint: Some("See \"What to do\", below.".to_owned()), ..gap.clone() }
    };
    let gaps = Vec::from_iter(judgement.verdict.gaps.iter().map(with_short_help));
    let lists = [&judgement.verdict.findings, &gaps, &caveats(judgement)];
    let found = String::from_iter(lists.map(|list| groups(list, judgement)));
    let waived = waivers(judgement).join("\n");
    let waived = if waived.is_empty() { waived } else { format!("{}\n\n", waived.trim_start()) };
    found + &problems(&result.warnings) + &waived
}

/// Returns the end of what the agent printed, and then our own remarks on its runs.
pub fn held_back(Transcript { output, remarks, .. }: &Transcript, with_remarks: bool) -> String {
    let printed = Vec::from_iter(output.trim_end().lines());
    let first = printed.len().saturating_sub(OUTPUT_SHOWN);
    let mut lines = Vec::new();
    if first > 0 {
        lines.push(paint(
            DIM,
            format!("The last {OUTPUT_SHOWN} of the {} lines that it printed:", printed.len()),
        ));
    } else if !printed.is_empty() {
        lines.push(paint(DIM, "It printed:"));
    }
    for line in &printed[first..] {
        let line = line.replace('\t', "    ");
        lines.push(format!("{} {}", paint(DIM, "│"), printable(&clip(&line, 1000))));
    }
    lines.extend(remarks.iter().filter(|_| with_remarks).map(|remark| paint(DIM, remark)));
    let block = String::from_iter(lines.iter().map(|line| format!("  {}\n", line.trim_end())));
    if block.is_empty() { block } else { block + "\n" }
}

fn step(NextStep { purpose, command, .. }: &NextStep) -> Vec<String> {
    let command = command.iter().map(|line| printable(line).into_owned());
    [format!("# {purpose}")].into_iter().chain(command).collect()
}
