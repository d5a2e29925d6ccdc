//! `assay_diff.suite.v1`. The comments on these types are the descriptions in its schema.

use schemars::JsonSchema;
use serde::Serialize;

use super::changes::ApprovalEntry;
use super::verdict::{VerdictDocument, whole_verdict};
use super::{Schema, Validated, checked};
use crate::diagnostic::{Code, Problem, Problems};
use crate::gate::Verdict;
use crate::suite::{Grade, ScenarioResult, Suite};

pub const SUITE: &str = "assay_diff.suite.v1";

/// What `assay-diff gate` concluded of several scenarios. Later releases may add fields and codes.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "The verdicts of a suite")]
pub struct SuiteDocument<'a> {
    #[schemars(extend("const" = SUITE))]
    schema: &'static str,
    /// The first of error, fail, inconclusive and pass that any scenario has. It is no pass if there are gaps.
    verdict: Grade,
    counts: Totals,
    #[schemars(length(min = 1))]
    scenarios: Vec<ScenarioEntry<'a>>,
    /// The gaps that belong to no one run.
    gaps: Vec<ProblemEntry<'a>>,
    /// They change no verdict.
    warnings: Vec<ProblemEntry<'a>>,
    /// Only if the working copy's files differ from those of the commit that was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<ApprovalEntry<'a>>,
    /// What to do, in order.
    next_steps: Vec<StepEntry<'a>>,
}

/// The sums over all verdicts.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "totals")]
struct Totals {
    findings: usize,
    /// With the suite's own, and one for each inconclusive scenario that has no verdict.
    gaps: usize,
    notices: usize,
    allowed: usize,
    removed: usize,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "scenario")]
struct ScenarioEntry<'a> {
    #[schemars(length(min = 1))]
    name: &'a str,
    outcome: Grade,
    /// How long it took to run, undo and judge.
    milliseconds: u64,
    /// null if it was not judged.
    verdict: Option<VerdictDocument<'a>>,
    /// Why it was not judged.
    problems: Vec<ProblemEntry<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "problem")]
struct ProblemEntry<'a> {
    /// See `assay-diff explain`.
    #[schemars(with = "String", length(min = 1))]
    code: Code,
    message: &'a str,
    help: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "next_step")]
struct StepEntry<'a> {
    /// For people; the wording may change.
    purpose: &'a str,
    /// A shell line.
    command: Option<&'a str>,
    /// The scenarios whose changes it accepts. Of several steps that have any, one is enough.
    accepts: &'a [String],
}

pub fn suite(suite: &Suite) -> Result<Validated<'static>, Problems> {
    let sum = |count: fn(&Verdict) -> usize| -> usize {
        suite.judgements().map(|it| count(&it.verdict)).sum()
    };
    let not_judged = suite.scenarios.iter().filter(|it| it.judged.is_err());
    let own_gaps = suite.gaps.len() + not_judged.filter(|it| it.grade() != Grade::Error).count();
    let steps = suite.next_steps.iter().map(|step| StepEntry {
        purpose: &step.purpose,
        command: step.command.as_deref(),
        accepts: &step.accepts,
    });
    let document = SuiteDocument {
        schema: SUITE,
        verdict: suite.grade(),
        counts: Totals {
            findings: sum(|verdict| verdict.findings.len()),
            gaps: own_gaps + sum(|verdict| verdict.gaps.len()),
            notices: sum(|verdict| verdict.notices.len()),
            allowed: sum(|verdict| verdict.allowed_capabilities().len()),
            removed: sum(|verdict| verdict.removed.len()),
        },
        scenarios: suite.scenarios.iter().map(scenario).collect(),
        gaps: problems(&suite.gaps),
        warnings: problems(&suite.warnings),
        approval: suite.approval.as_ref().map(ApprovalEntry::from),
        next_steps: steps.collect(),
    };
    checked(Schema::Suite, &document)
}

fn scenario(result: &ScenarioResult) -> ScenarioEntry<'_> {
    ScenarioEntry {
        name: result.name(),
        outcome: result.grade(),
        milliseconds: result.transcript.time.as_millis() as u64,
        verdict: result.judged.as_ref().ok().map(whole_verdict),
        problems: problems(result.problems()),
    }
}

fn problems(problems: &[Problem]) -> Vec<ProblemEntry<'_>> {
    let each = problems.iter().map(|problem| ProblemEntry {
        code: problem.code,
        message: &problem.message,
        help: problem.advice().join("\n"),
    });
    each.collect()
}
