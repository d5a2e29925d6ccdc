//! A receipt: what it takes to repeat a diff or a gate.
//!
//! The comments on these types are the descriptions in its schema.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::derived::{Day, statuses_and_outcomes};
use super::{Schema, checked};
use crate::diagnostic::{NamedText, Problems};
use crate::diff::Status;
use crate::digest::Digest;
use crate::gate::Outcome;
use crate::run::{Member, Provenance};
use crate::text::{Word, apply, word};

#[apply(word)]
pub enum ReceiptVersion {
    #[serde(rename = "assay_diff.receipt.v1")]
    #[strum(serialize = "assay_diff.receipt.v1")]
    V1,
    #[serde(rename = "assay_diff.receipt.v2")]
    #[strum(serialize = "assay_diff.receipt.v2")]
    V2,
}

impl ReceiptVersion {
    pub const LATEST: Self = Self::V2;
}

/// The files of a bundle that flags can name one by one.
pub const LOOSE_MEMBERS: [Member; 4] =
    [Member::Health, Member::Surface, Member::Correlation, Member::Sdk];

#[apply(word)]
pub enum Job {
    CrossRuntimeDiff,
    SameRuntimeDiff,
    Diff,
    Gate,
}

/// Everything that `assay-diff verify` needs to repeat a diff or a gate. Paths are relative to the receipt.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub schema: ReceiptVersion,
    #[schemars(length(min = 1))]
    pub tool_version: String,
    /// As they were typed. They are for people; `verify` uses the other fields.
    pub arguments: Vec<String>,
    pub job: Job,
    /// The UTC date that was used.
    #[schemars(with = "Day")]
    pub date: Date,
    /// The limit on a bundle's size, in bytes.
    pub max_size: u64,
    pub config: Option<StoredText>,
    /// The scenario of that config whose rules held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    pub lock: Option<StoredText>,
    pub bases: Vec<StoredRun>,
    pub head: StoredRun,
    pub result: Conclusion,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "text")]
pub struct StoredText {
    #[schemars(length(min = 1))]
    pub name: String,
    pub sha256: Digest,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "input")]
pub struct StoredRun {
    #[schemars(with = "Option<String>")]
    pub path: Option<Utf8PathBuf>,
    /// Bundle files that were named one by one.
    #[schemars(with = "BTreeMap<String, String>", extend("propertyNames" = { "enum": LOOSE_MEMBERS.map(Member::as_str) }))]
    pub loose: BTreeMap<Member, Utf8PathBuf>,
    #[serde(flatten)]
    pub resolved: Resolved,
    /// The digest of each of the bundle's files.
    pub files: BTreeMap<String, Digest>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Resolved {
    #[schemars(length(min = 1))]
    pub run_id: String,
    pub runtime: Option<StoredSetting>,
    pub work_dir_prefix: Option<StoredSetting>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "setting")]
pub struct StoredSetting {
    pub value: String,
    pub from: Provenance,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "result")]
pub struct Conclusion {
    /// The diff's status or the gate's verdict.
    #[schemars(schema_with = "statuses_and_outcomes")]
    pub outcome: Answer,
    /// Of the JSON result's bytes, whichever formats were written.
    pub sha256: Digest,
    /// Of what the result says, without its wording. Version 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Digest")]
    pub content_sha256: Option<Digest>,
    /// Where the JSON was written, if to a file.
    #[schemars(with = "Option<String>")]
    pub path: Option<Utf8PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(untagged)]
pub enum Answer {
    #[strum(to_string = "the status {0}")]
    Diff(Status),
    #[strum(to_string = "the verdict {0}")]
    Gate(Outcome),
}

impl Receipt {
    pub fn to_json(&self) -> Result<Vec<u8>, Problems> {
        Ok(checked(Schema::Receipt, self)?.to_vec())
    }

    pub fn inputs(&self) -> impl Iterator<Item = &StoredRun> {
        self.bases.iter().chain([&self.head])
    }
}

impl From<&NamedText> for StoredText {
    fn from(NamedText { name, text }: &NamedText) -> Self {
        Self { name: name.clone(), sha256: Digest::of(text.as_bytes()), text: text.clone() }
    }
}

impl From<&StoredText> for NamedText {
    fn from(file: &StoredText) -> Self {
        Self { name: file.name.clone(), text: file.text.clone() }
    }
}
