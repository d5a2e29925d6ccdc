//! One recorded run of an agent.

use std::collections::BTreeMap;

use super::{Correlation, Health};
use crate::diagnostic::{Located, Problems};
use crate::digest::Digest;
use crate::text::{Word, apply, word};

#[apply(word)]
pub enum Side {
    Base,
    Head,
}

/// A file of a bundle, by its path in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(serde::Serialize, serde::Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(into = "&str", try_from = "String")]
pub enum Member {
    #[strum(serialize = "manifest.json")]
    Manifest,
    #[strum(serialize = "observation-health.json")]
    Health,
    #[strum(serialize = "capability-surface.json")]
    Surface,
    #[strum(serialize = "correlation-report.json")]
    Correlation,
    #[strum(serialize = "events.ndjson")]
    Events,
    #[strum(serialize = "layers/kernel.ndjson")]
    Kernel,
    #[strum(serialize = "layers/policy.ndjson")]
    Policy,
    #[strum(serialize = "layers/sdk.ndjson")]
    Sdk,
    #[strum(serialize = "layers/trace.ndjson")]
    Trace,
}

impl TryFrom<String> for Member {
    type Error = strum::ParseError;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        path.parse()
    }
}

impl Member {
    /// Returns the `schema` of each of this file's records.
    pub fn schema(self) -> &'static str {
        match self {
            Self::Manifest => "assay.runner.archive_manifest.v0",
            Self::Health => "assay.runner.observation_health.v0",
            Self::Surface => "assay.runner.capability_surface.v0",
            Self::Correlation => "assay.runner.correlation_report.v0",
            Self::Events => "assay.runner.event.v0",
            Self::Kernel => "assay.runner.kernel_event.v0",
            Self::Policy => "assay.runner.policy_event.v0",
            Self::Sdk => "assay.runner.sdk_event.v0",
            Self::Trace => "assay_diff.trace.v1",
        }
    }

    pub fn is_ndjson(self) -> bool {
        matches!(self, Self::Events | Self::Kernel | Self::Policy | Self::Sdk | Self::Trace)
    }

    /// Returns whether a folder that holds this file is a bundle. The other names are common
    /// elsewhere.
    pub fn marks_a_bundle(self) -> bool {
        matches!(self, Self::Health | Self::Surface | Self::Correlation)
    }
}

/// What `events.ndjson` says of the run as a whole.
#[derive(Debug, Clone, Default)]
pub struct Lifecycle {
    pub shim: Option<Located<String>>,
    pub work_dir: Option<Located<String>>,
    /// From `run_finished`. Health stays clean when an agent crashes; only this tells.
    pub success: Option<Located<bool>>,
    /// How an agent that did not succeed ended, if its recorder says: `exit status 7`, `signal 9`.
    pub failure: Option<String>,
}

/// What a bundle says of its run as a whole. A part is `None` if it is missing, or was not asked for.
#[derive(Debug, Clone)]
pub struct RunInfo {
    /// The bundle, as the user named it.
    pub name: String,
    pub id: String,
    pub health: Health,
    pub correlation: Option<Correlation>,
    pub lifecycle: Option<Lifecycle>,
    /// What messages call each file that the bundle has.
    pub labels: BTreeMap<Member, String>,
    /// The digest of each file as it was read, by its path in the bundle.
    pub digests: BTreeMap<String, Digest>,
    pub warnings: Problems,
}

impl RunInfo {
    pub fn has(&self, member: Member) -> bool {
        self.labels.contains_key(&member)
    }

    /// Returns the v0 files that it lacks.
    pub fn missing(&self) -> impl Iterator<Item = Member> {
        Member::all().filter(|&member| member != Member::Trace && !self.has(member))
    }

    pub fn label(&self, member: Member) -> String {
        self.labels.get(&member).cloned().unwrap_or_else(|| format!("{}/{member}", self.name))
    }
}
