//! `assay_diff.verdict.v1`. It names no file outside a bundle, so it is the same on any machine.
//!
//! The comments on these types are the descriptions in its schema.

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::changes::ApprovalEntry;
use super::derived::{Day, outcomes};
use super::write::{serialize_in_batches, write_json};
use super::{Schema, Validated, check_own};
use crate::approval::Approval;
use crate::config::{Config, Effect, Rule};
use crate::diagnostic::{Code, Problems, both};
use crate::gate::{Finding, Judgement, Outcome};
use crate::kind::{Access, Kind};
use crate::knowledge::Preset;
use crate::parallel::side_by_side;
use crate::policy::Severity;
use crate::run::{Act, Capability, Cause, Member, Run, Soundness, Unobserved};
use crate::text::Word;

pub const VERDICT: &str = "assay_diff.verdict.v1";

/// How many entries of each list are validated at a time.
const PAGE: usize = 1000;

/// What `assay-diff gate` concluded. Later releases may add fields, codes and kinds.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "Gate verdict")]
pub struct VerdictDocument<'a> {
    #[schemars(extend("const" = VERDICT))]
    schema: &'static str,
    /// fail if there are findings, else inconclusive if there are gaps, else pass.
    #[schemars(schema_with = "outcomes")]
    verdict: Outcome,
    /// The UTC date on which `expires` was judged.
    #[schemars(with = "Day")]
    date: Date,
    /// Empty when the head was judged against a lock.
    bases: Vec<RunEntry<'a>>,
    head: RunEntry<'a>,
    counts: Counts,
    /// What fails the gate, the most serious first.
    #[schemars(with = "[FindingEntry]")]
    findings: Findings<'a>,
    /// Why the evidence cannot tell.
    #[schemars(with = "[FindingEntry]")]
    gaps: Findings<'a>,
    /// Warnings and notes. They change no verdict.
    #[schemars(with = "[FindingEntry]")]
    notices: Findings<'a>,
    /// What each `allow` rule let through that no base has.
    allowed: Vec<AllowedEntry<'a>>,
    /// What a base has and the head lacks.
    #[serde(serialize_with = "capabilities")]
    removed: &'a [Capability],
    preconditions: PreconditionsEntry,
    /// What the verdict says nothing about.
    not_observed: &'a [Unobserved],
    /// Only if the working copy's files differ from those of the commit that was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<ApprovalEntry<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "run")]
struct RunEntry<'a> {
    #[schemars(length(min = 1))]
    run_id: &'a str,
    runtime: Option<&'a str>,
    #[schemars(with = "[String]")]
    missing_files: Vec<Member>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "counts")]
struct Counts {
    findings: usize,
    gaps: usize,
    notices: usize,
    allowed: usize,
    removed: usize,
    /// The head's capabilities that a base has too.
    known: usize,
}

/// Converted as they are written, since there can be a million.
struct Findings<'a>(&'a [Finding], &'a Judgement);

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "finding")]
struct FindingEntry<'a> {
    /// See `assay-diff explain`.
    #[schemars(with = "String", length(min = 1))]
    code: Code,
    /// null when it is about a run or a rule.
    kind: Option<Kind>,
    value: &'a str,
    /// For people; the wording may change.
    #[schemars(length(min = 1))]
    message: String,
    /// Depends only on code, kind and value.
    #[schemars(pattern("^[0-9a-f]{32}$"))]
    fingerprint: String,
    rules: Vec<RuleEntry<'a>>,
    /// The first event of each sort that shows it.
    events: Vec<EventEntry<'a>>,
    /// On a finding of the full view.
    #[serde(skip_serializing_if = "Option::is_none")]
    severity: Option<Severity>,
    /// On a finding of the full view.
    #[serde(skip_serializing_if = "Option::is_none")]
    causes: Option<&'a [Cause]>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "rule")]
struct RuleEntry<'a> {
    effect: Effect,
    /// Where the rule starts in the config.
    #[schemars(range(min = 1))]
    line: usize,
    #[schemars(length(min = 1))]
    reason: &'a str,
    #[schemars(with = "Option<Day>")]
    expires: Option<Date>,
    /// The preset that the rule is from. `line` is then where the config names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("enum" = Vec::from_iter(Preset::all().map(Some).chain([None]))))]
    preset: Option<Preset>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "event")]
struct EventEntry<'a> {
    /// A file of the head's bundle.
    #[schemars(with = "String", length(min = 1))]
    file: Member,
    #[schemars(range(min = 1))]
    line: Option<u32>,
    pid: Option<u32>,
    access: Option<Access>,
    success: Option<bool>,
    /// The value as the recorder spelled it.
    raw: &'a str,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "allowed")]
struct AllowedEntry<'a> {
    rule: RuleEntry<'a>,
    capabilities: &'a [Capability],
}

/// The v0 preconditions. Several bases must all meet one; null where a lock cannot say.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "preconditions")]
struct PreconditionsEntry {
    base_health_clean: Option<bool>,
    head_health_clean: bool,
    base_correlation_clean: Option<bool>,
    head_correlation_clean: bool,
    #[schemars(extend("const" = true))]
    stable_tool_call_ids_required: bool,
    stable_tool_call_ids_present: Option<bool>,
}

/// Returns the judgement as its document, self-validated.
///
/// A verdict can be far larger than its judgement, so it is never held whole. It is validated as
/// several verdicts that each have one page of every list, and serialized again to be written.
pub fn verdict<'a>(
    judgement: &'a Judgement,
    approval: Option<&'a Approval>,
) -> Result<Validated<'a>, Problems> {
    let verdict = &judgement.verdict;
    let lengths =
        [verdict.findings.len(), verdict.gaps.len(), verdict.notices.len(), verdict.removed.len()];
    let allowed = verdict.allowed.iter().map(|allowed| allowed.capabilities.len());
    let pages = allowed.chain(lengths).max().unwrap_or(0).div_ceil(PAGE).max(1);
    let allowed = verdict.allowed_capabilities().len();
    let document = move |number| VerdictDocument {
        approval: approval.map(ApprovalEntry::from),
        ..document(judgement, allowed, number)
    };

    let check_every_other = |first: usize| {
        let mut numbers = (first..pages).step_by(2);
        numbers.try_for_each(|number| {
            let page = serde_json::to_vec(&document(Some(number)));
            check_own(Schema::Verdict, &page.expect("our documents have string keys"))
        })
    };
    let (even, odd) = side_by_side(pages > 1, || check_every_other(0), || check_every_other(1));
    both(even, odd)?;
    Ok(Validated(Box::new(move |out| write_json(out, &document(None)))))
}

/// Returns a judgement's document as a part of another, which validates it.
pub(super) fn whole_verdict(judgement: &Judgement) -> VerdictDocument<'_> {
    document(judgement, judgement.verdict.allowed_capabilities().len(), None)
}

/// Returns one page of a list, or all of it.
fn page<T>(list: &[T], number: Option<usize>) -> &[T] {
    number.map_or(list, |number| list.chunks(PAGE).nth(number).unwrap_or_default())
}

fn document(judgement: &Judgement, allowed: usize, number: Option<usize>) -> VerdictDocument<'_> {
    let Judgement { verdict, bases, head, config, today, .. } = judgement;
    let [findings, gaps, notices] =
        [&verdict.findings, &verdict.gaps, &verdict.notices].map(|list| page(list, number));
    let removed = page(&verdict.removed, number);
    let by_rule = verdict.allowed.iter().map(|allowed| AllowedEntry {
        rule: rule(config, allowed.rule),
        capabilities: page(&allowed.capabilities, number),
    });
    VerdictDocument {
        schema: VERDICT,
        verdict: Outcome::of(findings.len(), gaps.len()),
        date: *today,
        bases: bases.iter().map(run).collect(),
        head: run(head),
        counts: Counts {
            findings: findings.len(),
            gaps: gaps.len(),
            notices: notices.len(),
            allowed,
            removed: removed.len(),
            known: verdict.known,
        },
        findings: Findings(findings, judgement),
        gaps: Findings(gaps, judgement),
        notices: Findings(notices, judgement),
        allowed: by_rule.filter(|entry| !entry.capabilities.is_empty()).collect(),
        removed,
        preconditions: preconditions(bases, head),
        not_observed: &verdict.unobserved,
        approval: None,
    }
}

fn run(run: &Run) -> RunEntry<'_> {
    let missing_files = run.info.missing().collect();
    RunEntry { run_id: &run.info.id, runtime: run.runtime(), missing_files }
}

fn rule(config: &Config, index: usize) -> RuleEntry<'_> {
    let Rule { effect, line, ref reason, ref expires, preset, .. } = config.rules[index];
    RuleEntry { effect, line, reason, expires: expires.as_ref().map(|day| day.value), preset }
}

fn preconditions(bases: &[Run], head: &Run) -> PreconditionsEntry {
    let base = bases.iter().map(|base| Soundness::of(&base.info)).reduce(Soundness::and);
    let head = Soundness::of(&head.info);
    let base_has_ids = base.map(|base| base.stable_tool_call_ids_present);
    let have_ids = if head.stable_tool_call_ids_present { base_has_ids } else { Some(false) };
    PreconditionsEntry {
        base_health_clean: base.map(|base| base.health_clean),
        head_health_clean: head.health_clean,
        base_correlation_clean: base.map(|base| base.correlation_clean),
        head_correlation_clean: head.correlation_clean,
        stable_tool_call_ids_required: true,
        stable_tool_call_ids_present: have_ids,
    }
}

impl Serialize for Findings<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_in_batches(self.0, |findings| entries(findings, self.1), serializer)
    }
}

fn entries<'a>(findings: &'a [Finding], judgement: &'a Judgement) -> Vec<FindingEntry<'a>> {
    let Judgement { head, config, .. } = judgement;
    let entries = findings.iter().map(|finding| FindingEntry {
        code: finding.code,
        kind: finding.kind,
        value: &finding.value,
        message: finding.message(),
        fingerprint: finding.fingerprint(),
        rules: finding.rules.iter().map(|hit| rule(config, hit.rule)).collect(),
        events: finding.evidence(head).into_iter().map(event).collect(),
        severity: finding.severity(),
        causes: finding.weight.as_ref().map(|weight| &weight.causes[..]),
    });
    entries.collect()
}

fn capabilities<S: Serializer>(list: &[Capability], serializer: S) -> Result<S::Ok, S::Error> {
    serialize_in_batches(list, Vec::from_iter, serializer)
}

fn event(act: &Act) -> EventEntry<'_> {
    EventEntry {
        file: act.witness.file(),
        line: act.witness.line(),
        pid: act.witness.pid(),
        access: act.access(),
        success: act.witness.success(),
        raw: &act.raw,
    }
}
