//! `assay_diff.changes.v1`, and the approver's summary in a verdict or a suite. The comments on
//! these types are the descriptions in their schemas.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Schema, Validated, checked};
use crate::approval::{Approval, Change, Topic};
use crate::diagnostic::Problems;

pub const CHANGES: &str = "assay_diff.changes.v1";

/// What differs between two cassettes, or all that one has. Later releases may add fields and topics.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "What cassettes have, or how they differ")]
pub struct ChangesDocument<'a> {
    #[schemars(extend("const" = CHANGES))]
    schema: &'static str,
    changes: Vec<ChangeEntry<'a>>,
}

/// What approving the working copy's config, locks and cassettes would grant.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "approval")]
pub(super) struct ApprovalEntry<'a> {
    /// The commit that they differ from.
    against: &'a str,
    /// Whether they judged this run. If not, the commit's did.
    in_force: bool,
    changes: Vec<ChangeEntry<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "change")]
struct ChangeEntry<'a> {
    topic: Topic,
    /// Empty if it belongs to a whole file.
    scenarios: &'a [String],
    /// For people; the wording may change.
    text: String,
}

impl<'a> From<&'a Approval> for ApprovalEntry<'a> {
    fn from(Approval { against, is_in_force, changes }: &'a Approval) -> Self {
        Self { against, in_force: *is_in_force, changes: entries(changes) }
    }
}

fn entries(changes: &[Change]) -> Vec<ChangeEntry<'_>> {
    let each = changes.iter().map(|change| ChangeEntry {
        topic: change.topic,
        scenarios: &change.scenarios,
        text: change.sentence(str::to_owned),
    });
    each.collect()
}

pub fn changes(changes: &[Change]) -> Result<Validated<'static>, Problems> {
    checked(Schema::Changes, &ChangesDocument { schema: CHANGES, changes: entries(changes) })
}
