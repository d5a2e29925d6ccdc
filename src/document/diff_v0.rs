//! The two frozen diff formats. Field order here is key order there.

use serde::Serialize;

use super::{Schema, Validated, checked};
use crate::diagnostic::Problems;
use crate::diff::v0::{ByCategory, Category, ChangedOutcome, Projection, RuntimeSide, Sdk};
use crate::diff::{Changes, Preconditions, Status};
use crate::run::Runtime;

pub const CROSS_RUNTIME: &str = "assay.runner.cross_runtime_diff.v0";
pub const SAME_RUNTIME: &str = "assay.runner.capability_diff.v0";

/// Each non-claim of a cross-runtime diff, and what it means in plain words.
pub const NON_CLAIMS: [(&str, &str); 5] = [
    (
        "cross_runtime_no_acceptability_judgment",
        "whether a change is acceptable; `assay-diff gate` does",
    ),
    ("cross_runtime_no_declared_capability_input", "what the agent is declared or permitted to do"),
    (
        "cross_runtime_no_derived_binding_identity",
        "which tool call in one run matches which in the other",
    ),
    (
        "cross_runtime_no_filename_semantic_equivalence",
        "whether files with different names serve one purpose",
    ),
    ("cross_runtime_no_sdk_capability_equivalence", "whether the two SDKs can do the same things"),
];
const NOTES: [&str; 3] = [
    "cross_runtime_diff_binding_ids_out_of_scope: binding ids are not cross-runtime comparable in v0; required only for within-runtime correlation",
    "cross_runtime_diff_sdk_metadata_side_band: sdk metadata reported as side-band runtime provenance, not capability surface",
    "cross_runtime_diff_work_dir_prefix_canonicalized: filesystem_paths normalized via the A1 work-dir prefix rule",
];
const IDEMPOTENT: &str = "capability_diff_idempotent: base and head evidence sets are identical";

type Empty = [&'static str; 0];

#[derive(Serialize)]
struct CrossRuntime<'a> {
    schema: &'static str,
    base_run_id: &'a str,
    head_run_id: &'a str,
    base_runtime: Runtime,
    head_runtime: Runtime,
    status: Status,
    preconditions: CrossPreconditions,
    scope: Scope,
    canonicalization: ByCategory<&'static str>,
    surface: ByCategory<Changes<'a>>,
    binding_ids: Comparison,
    policy_outcomes: Comparison,
    sdk_metadata: SdkMetadata<'a>,
    unbound: ByCategory<Empty>,
    non_claims: [&'static str; 5],
    ambiguities: Empty,
    notes: [&'static str; 3],
}

#[derive(Serialize)]
struct SameRuntime<'a> {
    schema: &'static str,
    base_run_id: &'a str,
    head_run_id: &'a str,
    status: Status,
    preconditions: Preconditions,
    scope: Scope,
    surface: ByCategory<Changes<'a>>,
    binding_ids: Changes<'a>,
    policy_outcomes: PolicyOutcomes<'a>,
    unbound: ByCategory<Empty>,
    ambiguities: Empty,
    notes: &'static [&'static str],
}

#[derive(Serialize)]
struct CrossPreconditions {
    #[serde(flatten)]
    shared: Preconditions,
    runtimes_distinct: bool,
}

#[derive(Serialize)]
struct Scope {
    projection: &'static str,
    uses_raw_telemetry: bool,
    uses_proof_pack: bool,
    per_binding_capability_values: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cross_runtime: bool,
}

const SCOPE: Scope = Scope {
    projection: "surface_set",
    uses_raw_telemetry: false,
    uses_proof_pack: false,
    per_binding_capability_values: false,
    cross_runtime: false,
};

#[derive(Serialize)]
struct Comparison {
    comparison: &'static str,
}

const OUT_OF_SCOPE: Comparison = Comparison { comparison: "out_of_scope_cross_runtime_v0" };

#[derive(Serialize)]
struct SdkMetadata<'a> {
    comparison: &'static str,
    base: &'a Sdk,
    head: &'a Sdk,
}

#[derive(Serialize)]
struct PolicyOutcomes<'a> {
    changed: Vec<ChangedOutcome<'a>>,
}

/// Returns the projection as its document, self-validated.
pub fn diff_v0(projection: &Projection) -> Result<Validated<'static>, Problems> {
    match (&projection.runtimes, projection.status()) {
        (Some(sides), Status::Clean) => checked(Schema::Clean, &cross_runtime(projection, sides)),
        (Some(sides), _) => checked(Schema::Partial, &cross_runtime(projection, sides)),
        (None, _) => checked(Schema::SameRuntime, &same_runtime(projection)),
    }
}

fn cross_runtime<'a>(
    projection: &'a Projection,
    [base, head]: &'a [RuntimeSide; 2],
) -> CrossRuntime<'a> {
    CrossRuntime {
        schema: CROSS_RUNTIME,
        base_run_id: &projection.base.id,
        head_run_id: &projection.head.id,
        base_runtime: base.runtime,
        head_runtime: head.runtime,
        status: projection.status(),
        preconditions: CrossPreconditions {
            shared: projection.preconditions(),
            runtimes_distinct: base.runtime != head.runtime,
        },
        scope: Scope { cross_runtime: true, ..SCOPE },
        canonicalization: ByCategory::new(|category| {
            if category == Category::Files { "work_dir_prefix_only" } else { "none" }
        }),
        surface: projection.surface(),
        binding_ids: OUT_OF_SCOPE,
        policy_outcomes: OUT_OF_SCOPE,
        sdk_metadata: SdkMetadata {
            comparison: "side_band_provenance",
            base: &base.sdk,
            head: &head.sdk,
        },
        unbound: ByCategory::default(),
        non_claims: NON_CLAIMS.map(|(code, _)| code),
        ambiguities: [],
        notes: NOTES,
    }
}

fn same_runtime(projection: &Projection) -> SameRuntime<'_> {
    let (surface, binding_ids, changed) =
        (projection.surface(), projection.binding_ids(), projection.changed_outcomes());
    let differs = surface.iter().any(|(_, changes)| changes.differs())
        || binding_ids.differs()
        || !changed.is_empty();
    SameRuntime {
        schema: SAME_RUNTIME,
        base_run_id: &projection.base.id,
        head_run_id: &projection.head.id,
        status: projection.status(),
        preconditions: projection.preconditions(),
        scope: SCOPE,
        surface,
        binding_ids,
        policy_outcomes: PolicyOutcomes { changed },
        unbound: ByCategory::default(),
        ambiguities: [],
        notes: if projection.status() == Status::Clean && !differs { &[IDEMPOTENT] } else { &[] },
    }
}
