//! SARIF 2.1.0, as GitHub's code scanning accepts it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::origin::message_with_origin;
use super::summary::is_warning;
use super::{Anchors, GateReport, SuiteReport};
use crate::config::CONFIG_FILE;
use crate::diagnostic::{Class, Code, Problem};
use crate::document::to_json;
use crate::gate::{Finding, Judgement, fingerprint};
use crate::kind::Kind;
use crate::suite::Grade;
use crate::text::{clip, printable, uri_path, visible};

/// Code scanning shows no more than this, and with the limit on a message it stays under 10 MB.
const RESULTS_SHOWN: usize = 5_000;
const MESSAGE: usize = 800;

/// What becomes one result.
struct Alert<'a> {
    code: Code,
    message: String,
    fingerprint: String,
    at: Option<(&'a str, usize)>,
    capability: Option<(Kind, &'a str)>,
    /// Only in a suite.
    scenario: Option<&'a str>,
}

pub fn gate(GateReport { judgement, anchors, .. }: &GateReport) -> Vec<u8> {
    let count = reported(judgement).count();
    let alerts =
        reported(judgement).take(RESULTS_SHOWN).map(|it| Alert::of(it, judgement, anchors));
    let mut log = log(alerts.collect(), count, judgement.verdict.outcome().into());
    // Code scanning keeps one set of alerts for each such category.
    if let Some(name) = judgement.config.scenario_name() {
        log["runs"][0]["automationDetails"] = json!({ "id": format!("assay-diff/{name}/") });
    }
    to_json(&log)
}

/// All scenarios share one run, since code scanning refuses a file with more than 20.
pub fn suite(report: &SuiteReport) -> Vec<u8> {
    let (suite, config) = (report.suite, report.anchors.first());
    let problems = suite.gaps.iter().chain(&suite.warnings);
    let mut alerts = Vec::from_iter(problems.map(|it| Alert::of_problem(it, config)));
    for (result, anchors) in report.scenarios() {
        let stopped = result.problems().iter().map(|it| Alert::of_problem(it, Some(anchors)));
        let found = result.judged.iter().flat_map(|judgement| {
            reported(judgement).map(move |finding| Alert::of(finding, judgement, anchors))
        });
        alerts.extend(stopped.chain(found).map(|alert| alert.in_scenario(result.name())));
    }
    let count = alerts.len();
    alerts.sort_by_key(|alert| (alert.code.class() != Class::Error, alert.code.class()));
    alerts.truncate(RESULTS_SHOWN);
    let mut log = log(alerts, count, suite.grade());
    log["runs"][0]["automationDetails"] = json!({ "id": "assay-diff/" });
    to_json(&log)
}

fn reported(Judgement { verdict, .. }: &Judgement) -> impl Iterator<Item = &Finding> {
    let warnings = verdict.notices.iter().filter(|notice| is_warning(notice.code));
    verdict.findings.iter().chain(&verdict.gaps).chain(warnings)
}

/// `alerts` are the first of `count`.
fn log(alerts: Vec<Alert>, count: usize, grade: Grade) -> Value {
    let left_out = count - alerts.len();
    let notes = (left_out > 0).then(|| {
        json!({ "level": "warning", "message": { "text": format!("{left_out} more not shown. The JSON report has them all.") } })
    });
    let used = BTreeSet::from_iter(alerts.iter().map(|alert| alert.code));
    let rules = Code::all().filter(|code| {
        used.contains(code) || matches!(code.class(), Class::Finding | Class::Gap | Class::Warning)
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "assay-diff",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.map(rule).collect::<Vec<_>>(),
            } },
            "invocations": [{ "executionSuccessful": grade != Grade::Error, "toolExecutionNotifications": Vec::from_iter(notes) }],
            "properties": { "verdict": grade, "resultsLeftOut": left_out },
            "results": Vec::from_iter(alerts.iter().map(Alert::to_result)),
        }],
    })
}

fn level(code: Code) -> &'static str {
    if matches!(code.class(), Class::Finding | Class::Error) { "error" } else { "warning" }
}

fn rule(code: Code) -> Value {
    json!({
        "id": code,
        "shortDescription": { "text": code.title() },
        "fullDescription": { "text": code.meaning() },
        "help": { "text": code.remedy() },
        "defaultConfiguration": { "level": level(code) },
    })
}

impl<'a> Alert<'a> {
    fn of(finding: &'a Finding, judgement: &Judgement, anchors: &'a Anchors) -> Self {
        Self {
            code: finding.code,
            message: message_with_origin(finding, &judgement.head),
            fingerprint: finding.fingerprint(),
            at: anchors.of(finding, judgement),
            capability: finding.kind.map(|kind| (kind, &*finding.value)),
            scenario: None,
        }
    }

    fn of_problem(Problem { code, message, .. }: &Problem, anchors: Option<&'a Anchors>) -> Self {
        Self {
            code: *code,
            message: message.clone(),
            fingerprint: fingerprint(code.as_str(), "", message),
            at: anchors.and_then(|it| it.config.as_ref()).map(|config| (&*config.path, 1)),
            capability: None,
            scenario: None,
        }
    }

    /// The same finding in two scenarios is two alerts.
    fn in_scenario(self, name: &'a str) -> Self {
        Self {
            message: format!("{name}: {}", self.message),
            fingerprint: fingerprint(name, "", &self.fingerprint),
            scenario: Some(name),
            ..self
        }
    }

    fn to_result(&self) -> Value {
        // One result without a location rejects the whole upload, so with no config and no lock it
        // points at where the config would be.
        let (file, line) = self.at.unwrap_or((CONFIG_FILE, 1));
        let mut location = json!({ "physicalLocation": {
            "artifactLocation": { "uri": uri_path(file) },
            "region": { "startLine": line },
        } });
        if let Some((kind, value)) = self.capability {
            location["logicalLocations"] =
                json!([{ "name": clip(&visible(value), MESSAGE), "kind": kind }]);
        }
        let mut result = json!({
            "ruleId": self.code,
            "level": level(self.code),
            "message": { "text": plain(&clip(&printable(&self.message), MESSAGE)) },
            "locations": [location],
            "partialFingerprints": { "primaryLocationLineHash": self.fingerprint },
        });
        if let Some(scenario) = self.scenario {
            result["properties"] = json!({ "scenario": scenario });
        }
        result
    }
}

/// In a SARIF message, `{0}` is a placeholder and `[text](target)` is a link.
fn plain(text: &str) -> String {
    let text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]")
    } else {
        text
    }
}
