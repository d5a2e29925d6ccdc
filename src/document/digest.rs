//! The digests of a result that a receipt holds.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::receipt::Job;
use super::write::with_commands_kept;
use crate::digest::Digest;

#[derive(Debug, Clone, Copy)]
pub struct ResultDigests {
    pub bytes: Digest,
    /// Of the bytes as they were written when version 1 receipts were.
    pub version_1: Digest,
    /// `None` if the bytes are no result of that job.
    pub content: Option<Digest>,
}

impl ResultDigests {
    pub fn of(job: Job, json: &[u8]) -> Self {
        let bytes = Digest::of(json);
        let content = match job {
            // These formats are frozen, so their bytes are what they say.
            Job::CrossRuntimeDiff | Job::SameRuntimeDiff => Some(bytes),
            Job::Diff => serde_json::from_slice(json).ok().map(DiffGist::digest),
            Job::Gate => serde_json::from_slice(json).ok().map(Gist::digest),
        };
        let version_1 = with_commands_kept(json).map_or(bytes, |json| Digest::of(json.as_bytes()));
        Self { bytes, version_1, content }
    }
}

/// What a verdict says, without its wording, its order, or the places that it points at.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Gist<'a> {
    verdict: &'a str,
    date: &'a str,
    findings: Vec<Entry<'a>>,
    gaps: Vec<Entry<'a>>,
    notices: Vec<Entry<'a>>,
    allowed: Vec<Allowed<'a>>,
    removed: Vec<Entry<'a>>,
}

#[derive(Deserialize)]
struct Allowed<'a> {
    #[serde(borrow)]
    capabilities: Vec<Entry<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry<'a> {
    code: Option<&'a str>,
    kind: Option<&'a str>,
    #[serde(borrow)]
    value: Cow<'a, str>,
}

impl Gist<'_> {
    /// Stored receipts depend on exactly these bytes.
    fn digest(self) -> Digest {
        let allowed = self.allowed.into_iter().flat_map(|rule| rule.capabilities).collect();
        let mut lists = [self.findings, self.gaps, self.notices, allowed, self.removed];
        for list in &mut lists {
            list.sort_unstable();
            list.dedup();
        }
        Digest::of(
            &serde_json::to_vec(&(self.verdict, self.date, lists)).expect("it has only text"),
        )
    }
}

/// For each kind, its three lists.
type Lists = BTreeMap<String, BTreeMap<String, Vec<String>>>;

/// What a v1 diff says, without its wording, or the kinds that neither run has.
#[derive(Serialize, Deserialize)]
struct DiffGist {
    status: String,
    surface: Lists,
    housekeeping: Lists,
    by_tool: BTreeMap<String, Lists>,
}

impl DiffGist {
    /// Stored receipts depend on exactly these bytes.
    fn digest(mut self) -> Digest {
        for lists in self.by_tool.values_mut().chain([&mut self.surface, &mut self.housekeeping]) {
            lists.retain(|_, changes| changes.values().any(|values| !values.is_empty()));
        }
        Digest::of(&serde_json::to_vec(&self).expect("it has only text"))
    }
}
