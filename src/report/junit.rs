//! JUnit XML, as GitLab and Jenkins read it.

use std::time::Duration;

use quick_xml::escape::escape;

use super::origin::message_with_origin;
use super::summary::headline;
use super::{Anchors, GateReport, SuiteReport, remedy_of};
use crate::diagnostic::Problem;
use crate::gate::{Finding, Judgement, Outcome};
use crate::text::{clip, printable};

/// With the limit on each text, this keeps a file under GitLab's 30 MB.
const CASES_SHOWN: usize = 2_000;
const TEXT: usize = 600;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Passed,
    Failed,
    /// Nothing could be concluded.
    Errored,
}

struct Case {
    state: State,
    code: String,
    /// Unique, since GitLab drops a second case of the same name.
    name: String,
    body: String,
    file: Option<String>,
}

/// A `testsuite` element.
struct CaseList<'a> {
    scenario: Option<&'a str>,
    time: Option<Duration>,
    cases: Vec<Case>,
}

pub fn gate(GateReport { judgement, anchors, .. }: &GateReport) -> String {
    let (scenario, cases) =
        (judgement.config.scenario_name(), of_judgement(judgement, anchors, CASES_SHOWN));
    document(scenario, &[CaseList { scenario, time: None, cases }])
}

pub fn suite(report: &SuiteReport) -> String {
    let limit = report.share_of(CASES_SHOWN).max(1);
    let mut lists = Vec::from_iter(report.scenarios().map(|(result, anchors)| CaseList {
        scenario: Some(result.name()),
        time: Some(result.transcript.time),
        cases: match &result.judged {
            Ok(judgement) => of_judgement(judgement, anchors, limit),
            Err(problems) => of_problems(problems, limit),
        },
    }));
    if !report.suite.gaps.is_empty() {
        lists.push(CaseList {
            scenario: None,
            time: None,
            cases: of_problems(&report.suite.gaps, limit),
        });
    }
    document(None, &lists)
}

pub fn failure(problems: &[Problem]) -> String {
    document(
        None,
        &[CaseList { scenario: None, time: None, cases: of_problems(problems, CASES_SHOWN) }],
    )
}

fn of_judgement(judgement: &Judgement, anchors: &Anchors, limit: usize) -> Vec<Case> {
    let verdict = &judgement.verdict;
    let case = |state, finding: &Finding| Case {
        state,
        code: finding.code.to_string(),
        name: format!("{} [{}]", finding.message(), &finding.fingerprint()[..12]),
        body: match finding.severity() {
            Some(_) => {
                let message = message_with_origin(finding, &judgement.head);
                format!("{message}. {}", remedy_of(finding, judgement))
            }
            None => remedy_of(finding, judgement),
        },
        file: anchors.of(finding, judgement).map(|(file, line)| format!("{file}:{line}")),
    };
    let failures = verdict.findings.iter().map(|finding| (State::Failed, finding));
    let all = failures.chain(verdict.gaps.iter().map(|gap| (State::Errored, gap)));
    let mut cases: Vec<_> = all.take(limit).map(|(state, finding)| case(state, finding)).collect();
    let (state, name) =
        match (verdict.outcome(), verdict.findings.len() + verdict.gaps.len() - cases.len()) {
            (Outcome::Pass, _) => (State::Passed, headline(judgement)),
            (_, 0) => return cases,
            (Outcome::Fail, more) => (State::Failed, format!("{more} more not shown")),
            (Outcome::Inconclusive, more) => (State::Errored, format!("{more} more not shown")),
        };
    let body = "The JSON report has them all.".to_owned();
    cases.push(Case { state, code: verdict.outcome().to_string(), name, body, file: None });
    cases
}

fn of_problems(problems: &[Problem], limit: usize) -> Vec<Case> {
    let cases = problems.iter().take(limit).zip(1..).map(|(problem, number)| Case {
        state: State::Errored,
        code: problem.code.to_string(),
        name: format!("{} [{number}]", problem.message),
        body: problem.advice().join(" "),
        file: problem.snippets.first().map(|at| format!("{}:{}", at.file, at.line)),
    });
    cases.collect()
}

fn name_of(scenario: Option<&str>) -> String {
    scenario.map_or("assay-diff".to_owned(), |name| format!("assay-diff.{name}"))
}

/// Returns the attributes that name and count some lists of cases.
fn totals(scenario: Option<&str>, lists: &[CaseList]) -> String {
    let cases = || lists.iter().flat_map(|list| &list.cases);
    let count = |state| cases().filter(|case| case.state == state).count();
    let (tests, failures, errors) = (cases().count(), count(State::Failed), count(State::Errored));
    let time = lists.iter().filter_map(|list| list.time).reduce(|sum, time| sum + time);
    let time = time.map(|time| format!(r#" time="{:.3}""#, time.as_secs_f64())).unwrap_or_default();
    let name = name_of(scenario);
    format!(r#"name="{name}" tests="{tests}" failures="{failures}" errors="{errors}"{time}"#)
}

fn document(scenario: Option<&str>, lists: &[CaseList]) -> String {
    let mut out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    out += &format!("<testsuites {}>\n", totals(scenario, lists));
    for list in lists {
        out += &format!("  <testsuite {}>\n", totals(list.scenario, std::slice::from_ref(list)));
        out.extend(list.cases.iter().map(|case| element(case, &name_of(list.scenario))));
        out += "  </testsuite>\n";
    }
    out + "</testsuites>\n"
}

fn element(Case { state, code, name, body, file }: &Case, suite: &str) -> String {
    // XML has no way at all to hold most control characters, so they are spelled out first.
    let text = |text: &str| escape(clip(&printable(text), TEXT)).into_owned();
    let start = format!(r#"    <testcase classname="{suite}.{code}" name="{}""#, text(name));
    let tag = match state {
        State::Passed => return start + "/>\n",
        State::Failed => "failure",
        State::Errored => "error",
    };
    let place = file.as_deref().map(|file| format!("\nSee {}", text(file))).unwrap_or_default();
    let (name, body) = (text(name), text(&body.replace('\n', " ")));
    let detail = format!(r#"<{tag} type="{code}" message="{name}">{body}{place}</{tag}>"#);
    format!("{start}>\n      {detail}\n    </testcase>\n")
}
