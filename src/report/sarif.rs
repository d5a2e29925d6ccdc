//! SARIF 2.1.0, as GitHub's code scanning accepts it.

use serde_json::{Value, json};

use super::GateReport;
use super::summary::is_warning;
use crate::config::CONFIG_FILE;
use crate::diagnostic::{Class, Code};
use crate::document::to_json;
use crate::gate::Finding;
use crate::text::{clip, printable, uri_path, visible};

/// Code scanning shows no more than this, and with the limit on a message it stays under 10 MB.
const RESULTS_SHOWN: usize = 5_000;
const MESSAGE: usize = 800;

pub fn gate(report: &GateReport) -> Vec<u8> {
    let verdict = &report.judgement.verdict;
    let warnings = verdict.notices.iter().filter(|notice| is_warning(notice.code));
    let mut all = verdict.findings.iter().chain(&verdict.gaps).chain(warnings);
    let results = Vec::from_iter(all.by_ref().take(RESULTS_SHOWN).map(|it| result(it, report)));
    let left_out = all.count();
    let notes = (left_out > 0).then(|| {
        json!({ "level": "warning", "message": { "text": format!("{left_out} more not shown. The JSON report has them all.") } })
    });
    let rules = Code::all()
        .filter(|code| matches!(code.class(), Class::Finding | Class::Gap | Class::Warning));
    let mut log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "assay-diff",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.map(rule).collect::<Vec<_>>(),
            } },
            "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": Vec::from_iter(notes) }],
            "properties": { "verdict": verdict.outcome(), "resultsLeftOut": left_out },
            "results": results,
        }],
    });
    // Code scanning keeps one set of alerts for each such category.
    if let Some(name) = report.judgement.config.scenario_name() {
        log["runs"][0]["automationDetails"] = json!({ "id": format!("assay-diff/{name}/") });
    }
    to_json(&log)
}

fn level(code: Code) -> &'static str {
    if code.class() == Class::Finding { "error" } else { "warning" }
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

fn result(finding: &Finding, report: &GateReport) -> Value {
    // One result without a location rejects the whole upload, so with no config and no lock it
    // points at where the config would be.
    let (file, line) = report.anchors.of(finding, report.judgement).unwrap_or((CONFIG_FILE, 1));
    let mut location = json!({ "physicalLocation": {
        "artifactLocation": { "uri": uri_path(file) },
        "region": { "startLine": line },
    } });
    if let Some(kind) = finding.kind {
        location["logicalLocations"] =
            json!([{ "name": clip(&visible(&finding.value), MESSAGE), "kind": kind }]);
    }
    json!({
        "ruleId": finding.code,
        "level": level(finding.code),
        "message": { "text": plain(&clip(&printable(&finding.message_with_cause()), MESSAGE)) },
        "locations": [location],
        "partialFingerprints": { "primaryLocationLineHash": finding.fingerprint() },
    })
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
