//! Annotations, as GitHub's workflow commands.

use std::cmp::Reverse;

use super::groups::{Group, group};
use super::summary::{headline, is_warning};
use super::{Anchors, GateReport, SuiteReport, remedy_of};
use crate::diagnostic::Problem;
use crate::gate::{Finding, Judgement};
use crate::suite::Grade;
use crate::text::{clip, printable, visible};

/// A step shows this many errors, and as many warnings.
const SHOWN: usize = 10;
/// GitHub cuts a message at 4,096 characters.
const MESSAGE: usize = 3_000;

struct Annotation<'a> {
    title: String,
    message: String,
    at: Option<(&'a str, usize)>,
    /// How many findings it stands for.
    count: usize,
}

/// The errors and the warnings so far.
#[derive(Default)]
struct Annotations<'a> {
    errors: Vec<Annotation<'a>>,
    warnings: Vec<Annotation<'a>>,
}

pub fn gate(GateReport { judgement, anchors, warnings, .. }: &GateReport) -> String {
    let mut all = Annotations::default();
    all.add(judgement, warnings, anchors, "");
    all.with_summary(judgement.verdict.outcome().into(), &headline(judgement))
}

pub fn suite(report: &SuiteReport) -> String {
    let (suite, mut all) = (report.suite, Annotations::default());
    all.warnings.extend(suite.gaps.iter().map(of_problem));
    let mut scenarios = Vec::from_iter(report.scenarios());
    scenarios.sort_by_key(|(result, _)| Reverse(result.grade()));
    for (result, anchors) in scenarios {
        let stopped = result.problems().iter().map(|it| of_problem(&it.of_scenario(result.name())));
        match &result.judged {
            Ok(judgement) => {
                all.add(judgement, &result.warnings, anchors, &format!("{}: ", result.name()))
            }
            Err(_) if result.grade() == Grade::Error => all.errors.extend(stopped),
            Err(_) => all.warnings.extend(stopped),
        }
    }
    all.warnings.extend(suite.warnings.iter().map(of_problem));
    all.with_summary(suite.grade(), &report.total())
}

pub fn failure(problems: &[Problem]) -> String {
    commands("error", problems.iter().map(of_problem).collect())
}

impl<'a> Annotations<'a> {
    /// `lead` goes before each message.
    fn add(
        &mut self,
        judgement: &Judgement,
        about_inputs: &[Problem],
        anchors: &'a Anchors,
        lead: &str,
    ) {
        let annotate = |findings: &[Finding]| {
            let groups = group(findings, judgement);
            let shown = groups.iter().filter(|group| is_warning(group.first().code));
            Vec::from_iter(shown.map(|group| of_group(group, judgement, anchors, lead)))
        };
        self.errors.extend(annotate(&judgement.verdict.findings));
        self.warnings.extend(annotate(&judgement.verdict.gaps));
        self.warnings.extend(about_inputs.iter().map(of_problem));
        self.warnings.extend(annotate(&judgement.verdict.notices));
    }

    fn with_summary(self, grade: Grade, headline: &str) -> String {
        let summary = format!("::notice title=assay-diff::{grade}: {headline}\n");
        commands("error", self.errors) + &commands("warning", self.warnings) + &summary
    }
}

fn of_group<'a>(
    group: &Group,
    judgement: &Judgement,
    anchors: &'a Anchors,
    lead: &str,
) -> Annotation<'a> {
    let (first, (words, value)) = (group.first(), group.title());
    let value_shown = String::from_iter(value.map(|value| format!(" {}", visible(value))));
    let mut lines = vec![printable(&format!("{lead}{words}{value_shown}")).into_owned()];
    if value.is_none() || group.findings.len() > 1 {
        let values = group.findings.iter().take(5).filter(|finding| finding.kind.is_some());
        lines.extend(values.map(|finding| format!("- {}", visible(&finding.value))));
    }
    lines.extend(group.effects_in_brief());
    lines.extend(group.effects.iter().take(5).map(|read| format!("- {}", visible(&read.value))));
    let causes =
        group.causes(&judgement.head, |cause| cause.chain(|name| visible(name).into_owned()));
    lines.extend(causes.iter().map(|cause| format!("Caused by {cause}")));
    lines.extend(remedy_of(first, judgement).lines().map(|line| printable(line).into_owned()));
    let severity = String::from_iter(first.severity().map(|severity| format!(" ({severity})")));
    let title = format!("{}{severity}", first.code);
    Annotation {
        title,
        message: lines.join("\n"),
        at: anchors.of(first, judgement),
        count: group.len(),
    }
}

fn of_problem<'a>(problem: &Problem) -> Annotation<'a> {
    let place =
        problem.snippets.first().map(|at| format!("at {}:{}:{}", at.file, at.line, at.column));
    let lines =
        [problem.message.as_str()].into_iter().chain(place.as_deref()).chain(problem.advice());
    let message = lines.map(printable).collect::<Vec<_>>().join("\n");
    Annotation { title: problem.code.to_string(), message, at: None, count: 1 }
}

fn commands(level: &str, mut annotations: Vec<Annotation>) -> String {
    if annotations.len() > SHOWN {
        let count: usize = annotations.drain(SHOWN - 1..).map(|annotation| annotation.count).sum();
        let message =
            format!("{count} more not shown here. See the job summary or the JSON report.");
        annotations.push(Annotation { title: "more".to_owned(), message, at: None, count });
    }
    let lines = annotations.iter().map(|Annotation { title, message, at, .. }| {
        let at = at.map(|(file, line)| format!("file={},line={line},", property(&printable(file))));
        let (at, title) = (at.unwrap_or_default(), property(&format!("assay-diff: {title}")));
        format!("::{level} {at}title={title}::{}\n", data(&clip(message, MESSAGE)))
    });
    lines.collect()
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
