//! `assay_diff.diff.v1`. The comments on these types are the descriptions in its schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::run::RunSummary;
use super::{Schema, Validated, checked};
use crate::diagnostic::Problems;
use crate::diff::v1::{ByKind, Comparison};
use crate::diff::{Changes, Status};
use crate::kind::{Aspect, Kind, Manner};
use crate::run::{Unobserved, View};

pub const DIFF: &str = "assay_diff.diff.v1";

/// Each non-claim, and what it means in plain words.
pub const V1_NON_CLAIMS: [(&str, &str); 4] = [
    ("no_acceptability_judgment", "whether a change is acceptable; `assay-diff gate` does"),
    ("no_proof_of_absence", "what either agent could do, and did not in this run"),
    ("no_tool_equivalence", "whether tools with one name, or with two, do the same job"),
    ("no_content_comparison", "what was read, written or sent"),
];
const NOTES: [&str; 3] = [
    "paths_rooted: a path under a root is spelled <root>/path",
    "housekeeping_apart: a value is housekeeping in a run if the built-in presets other than project cover every act on it",
    "tools_by_time_and_process: by_tool has the acts that happened during a tool's calls, or in processes that they started",
];

/// What differs between any two runs. Later releases may add fields and kinds.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "Diff of any two runs")]
pub struct DiffDocument<'a> {
    #[schemars(extend("const" = DIFF))]
    schema: &'static str,
    /// partial:health if either run has a gap. It says nothing of what differs.
    #[schemars(with = "String", extend("enum" = [Status::Clean, Status::PartialHealth]))]
    status: Status,
    /// full if both runs have a trace. In v0, paths are as they were named and hosts are addresses.
    view: View,
    base: RunSummary<'a>,
    head: RunSummary<'a>,
    /// What the runs touched, housekeeping apart.
    surface: Kinds<'a>,
    /// Those of the surface's unchanged values that the head used in a manner that the base did not.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    new_manners: Vec<NewManner<'a>>,
    /// What their toolchains did for themselves.
    housekeeping: Kinds<'a>,
    /// The part of the surface that each tool's calls touched. Empty in the v0 view.
    by_tool: BTreeMap<&'a str, Kinds<'a>>,
    /// What the diff says nothing about.
    not_observed: Vec<Unobserved>,
    #[schemars(extend("const" = V1_NON_CLAIMS.map(|(code, _)| code)))]
    non_claims: [&'static str; V1_NON_CLAIMS.len()],
    #[schemars(extend("const" = NOTES))]
    notes: [&'static str; NOTES.len()],
}

/// A side's manners are empty if it made the full write, or ran the real command.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "new-manner")]
struct NewManner<'a> {
    kind: Kind,
    value: &'a str,
    base: Vec<Manner>,
    head: Vec<Manner>,
}

/// The changes of each kind. `daemon`, `request` and `signal` are there if a recorder looked for them.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "kinds")]
struct Kinds<'a>(#[schemars(with = "BTreeMap<String, Changes>")] ByKind<'a>);

pub fn diff_v1<'a>(comparison: &Comparison<'a>) -> Result<Validated<'static>, Problems> {
    let tools = comparison.tools().into_iter();
    let is_observed = |aspect| comparison.sides().iter().any(|(_, side)| side.run.observed(aspect));
    let kinds = |mut changes: ByKind<'a>| {
        changes.retain(|kind, _| match kind {
            Kind::Daemon => is_observed(Aspect::Daemons),
            Kind::Signal => is_observed(Aspect::Details),
            Kind::Request => is_observed(Aspect::Requests),
            _ => true,
        });
        Kinds(changes)
    };
    let new_manners = comparison.in_new_manners().map(|uses| {
        let [base, head] = uses.map(|used| used.manners.iter().collect());
        NewManner { kind: uses[0].kind, value: uses[0].value, base, head }
    });
    let document = DiffDocument {
        schema: DIFF,
        status: comparison.status(),
        view: comparison.view(),
        base: RunSummary::of(&comparison.base),
        head: RunSummary::of(&comparison.head),
        surface: kinds(comparison.surface()),
        new_manners: new_manners.collect(),
        housekeeping: kinds(comparison.housekeeping()),
        by_tool: tools.map(|tool| (tool, kinds(comparison.of_tool(tool)))).collect(),
        not_observed: comparison.unobserved(),
        non_claims: V1_NON_CLAIMS.map(|(code, _)| code),
        notes: NOTES,
    };
    checked(Schema::Diff, &document)
}
