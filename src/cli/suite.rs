//! `assay-diff gate` and `assay-diff baseline`, for several scenarios.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::console::{self, Console};
use super::exit::Ran;
use super::lock_update::{LockReport, LockState};
use super::output;
use super::reports::{Presented, Reports};
use crate::command::output::Target;
use crate::command::suite::baseline::{self, Update, Updated};
use crate::command::suite::gate::{self, Tested};
use crate::document;
use crate::report::{GateFormat, SuiteReport, text};
use crate::suite::Grade;
use crate::text::plural;

/// The report for people goes to stdout if it was asked for there, and otherwise to stderr.
pub fn gate(request: &gate::SuiteRequest, reports: &Reports<GateFormat>) -> Ran {
    let outcome = gate::run(request, &Console, |result, among| {
        let line = text::scenario_line(result, among);
        if reports.shows_text() {
            // If stdout cannot be written, the rest of the report says so.
            let _ = output::print(line);
        } else {
            console::say(&line);
        }
    });
    reports.deliver(outcome, |Tested { suite, anchors, kept }| {
        let (report, json) = (SuiteReport { suite, anchors }, Rc::new(document::suite(suite)?));
        let ending = text::suite_ending(&report, true);
        let mut outputs =
            Vec::from_iter(kept.iter().map(|(path, bytes)| output::file(path, &bytes[..])));
        outputs.extend(reports.0.iter().map(|(format, target)| match (format, target) {
            (GateFormat::Text, Target::Stdout) => output::report(ending.clone()),
            _ => (target.clone(), format.suite(&report, &json)),
        }));
        let notes = if reports.shows_text() { String::new() } else { ending };
        Ok(Presented { outputs, notes, exit: suite.grade().into() })
    })
}

pub fn baseline(request: &baseline::SuiteRequest) -> Ran {
    let (mut ended, mut details) = (BTreeMap::new(), String::new());
    baseline::run(request, &Console, |Updated { transcript, among, update }| {
        let options = request.baseline.options;
        let report = match update {
            Ok(Update::Made(update)) => {
                LockReport::of(&update, options, request.baseline.keep_replies).written()
            }
            Ok(Update::NotStale) => LockReport::new(LockState::NotStale, Grade::Pass),
            Ok(Update::Skipped) => LockReport::new(LockState::Skipped, Grade::Pass),
            Err(problems) => LockReport::stopped(&problems),
        };
        let word = report.state.in_words();
        let why =
            if report.state == LockState::Skipped { "it has no recorded cassette" } else { "" };
        let _ = output::print(text::turn_line(report.grade, &word, &transcript, among, why));
        let mut body = report.notes;
        if !body.is_empty() && !body.ends_with("\n\n") {
            body.push('\n');
        }
        if report.state != LockState::UpToDate && !report.text.is_empty() {
            body += &(report.text + "\n");
        }
        if report.grade != Grade::Pass {
            body += &text::held_back(&transcript, true);
        }
        if !body.is_empty() {
            details += &(text::scenario_heading(&transcript.scenario) + &body);
        }
        // A scenario that shares a cassette may end twice.
        ended.insert(transcript.scenario, (report.grade, report.state));
    })?;

    let mut counts = BTreeMap::<_, usize>::new();
    ended.values().for_each(|(_, state)| *counts.entry(state).or_default() += 1);
    let parts =
        Vec::from_iter(counts.iter().map(|(state, count)| format!("{count} {}", state.in_words())));
    let worst = ended.values().map(|(grade, _)| *grade).max().unwrap_or(Grade::Pass);
    output::print(format!(
        "\n{details}{}: {}\n",
        plural(ended.len(), "scenario"),
        parts.join(", ")
    ))?;
    Ok(worst.into())
}
