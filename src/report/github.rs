//! Annotations, as GitHub's workflow commands.

use super::GateReport;
use super::groups::{Group, group};
use super::summary::{headline, is_warning};
use crate::diagnostic::Problem;
use crate::gate::Finding;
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

pub fn gate(report: &GateReport) -> String {
    let verdict = &report.judgement.verdict;
    let annotate = |findings: &[Finding]| {
        let groups = group(findings, report.judgement);
        let shown = groups.iter().filter(|group| is_warning(group.first().code));
        Vec::from_iter(shown.map(|group| of_group(group, report)))
    };
    let mut warnings = annotate(&verdict.gaps);
    warnings.extend(report.warnings.iter().map(of_problem).chain(annotate(&verdict.notices)));
    let (outcome, headline) = (verdict.outcome(), headline(report.judgement));
    let summary = format!("::notice title=assay-diff::{outcome}: {headline}\n");
    commands("error", annotate(&verdict.findings)) + &commands("warning", warnings) + &summary
}

pub fn failure(problems: &[Problem]) -> String {
    commands("error", problems.iter().map(of_problem).collect())
}

fn of_group<'a>(group: &Group, report: &'a GateReport) -> Annotation<'a> {
    let (first, (words, value)) = (group.first(), group.title());
    let title = words + &String::from_iter(value.map(|value| format!(" {}", visible(value))));
    let mut lines = vec![printable(&title).into_owned()];
    if value.is_none() || group.findings.len() > 1 {
        let values = group.findings.iter().take(5).filter(|finding| finding.kind.is_some());
        lines.extend(values.map(|finding| format!("- {}", visible(&finding.value))));
    }
    let causes = group.causes(|cause| cause.chain(|name| visible(name).into_owned()));
    lines.extend(causes.iter().map(|cause| format!("Caused by {cause}")));
    lines.extend(first.remedy().lines().map(|line| printable(line).into_owned()));
    let at = report.anchors.of(first, report.judgement);
    let severity = String::from_iter(first.severity().map(|severity| format!(" ({severity})")));
    let title = format!("{}{severity}", first.code);
    Annotation { title, message: lines.join("\n"), at, count: group.len() }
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
