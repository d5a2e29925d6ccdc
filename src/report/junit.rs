//! JUnit XML, as GitLab and Jenkins read it.

use quick_xml::escape::escape;

use super::GateReport;
use super::summary::headline;
use crate::diagnostic::Problem;
use crate::gate::{Finding, Outcome};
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

pub fn gate(GateReport { judgement, anchors, .. }: &GateReport) -> String {
    let (verdict, scenario) = (&judgement.verdict, judgement.config.scenario_name());
    let case = |state, finding: &Finding| Case {
        state,
        code: finding.code.to_string(),
        name: format!("{} [{}]", finding.message(), &finding.fingerprint()[..12]),
        body: match finding.severity() {
            Some(_) => format!("{}. {}", finding.message_with_cause(), finding.remedy()),
            None => finding.remedy(),
        },
        file: anchors.of(finding, judgement).map(|(file, line)| format!("{file}:{line}")),
    };
    let failures = verdict.findings.iter().map(|finding| (State::Failed, finding));
    let all = failures.chain(verdict.gaps.iter().map(|gap| (State::Errored, gap)));
    let mut cases: Vec<_> =
        all.take(CASES_SHOWN).map(|(state, finding)| case(state, finding)).collect();
    let (state, name) =
        match (verdict.outcome(), verdict.findings.len() + verdict.gaps.len() - cases.len()) {
            (Outcome::Pass, _) => (State::Passed, headline(judgement)),
            (_, 0) => return document(&cases, scenario),
            (Outcome::Fail, more) => (State::Failed, format!("{more} more not shown")),
            (Outcome::Inconclusive, more) => (State::Errored, format!("{more} more not shown")),
        };
    let body = "The JSON report has them all.".to_owned();
    cases.push(Case { state, code: verdict.outcome().to_string(), name, body, file: None });
    document(&cases, scenario)
}

pub fn failure(problems: &[Problem]) -> String {
    let cases = problems.iter().take(CASES_SHOWN).zip(1..).map(|(problem, number)| Case {
        state: State::Errored,
        code: problem.code.to_string(),
        name: format!("{} [{number}]", problem.message),
        body: problem.advice().join(" "),
        file: problem.snippets.first().map(|at| format!("{}:{}", at.file, at.line)),
    });
    document(&cases.collect::<Vec<_>>(), None)
}

fn document(cases: &[Case], scenario: Option<&str>) -> String {
    let suite = scenario.map_or("assay-diff".to_owned(), |name| format!("assay-diff.{name}"));
    let count = |state| cases.iter().filter(|case| case.state == state).count();
    let (tests, failures, errors) = (cases.len(), count(State::Failed), count(State::Errored));
    let totals =
        format!(r#"name="{suite}" tests="{tests}" failures="{failures}" errors="{errors}""#);
    let cases: String = cases.iter().map(|case| element(case, &suite)).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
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
