//! How well a run was observed, and which fields say that it was not.

use std::collections::HashSet;

use crate::diagnostic::{Located, Snippet};
use crate::text::{apply, snake_word, word};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(into = "&str")]
#[strum(serialize_all = "kebab-case")]
pub enum KernelState {
    Complete,
    #[strum(serialize = "partial_ringbuf_drops")]
    Partial,
    Absent,
}

#[apply(word)]
pub enum PolicyState {
    Present,
    Absent,
}

#[apply(snake_word)]
pub enum SdkState {
    SelfReported,
    /// Reserved by the format, and not clean under it.
    Present,
    Absent,
}

#[apply(word)]
pub enum CorrelationStatus {
    Clean,
    Partial,
    Failed,
}

/// A field that keeps a precondition from holding.
#[derive(Debug, Clone)]
pub struct Flaw {
    /// A clause such as "its `policy_layer` is absent".
    pub what: String,
    pub at: Snippet,
}

fn expect<T: PartialEq + std::fmt::Display>(
    key: &str,
    field: &Located<T>,
    clean: T,
) -> Option<Flaw> {
    (field.value != clean).then(|| Flaw {
        what: format!("`{key}` is {}", field.value),
        at: field.at.label(format!("a clean run has {clean}")),
    })
}

#[derive(Debug, Clone)]
pub struct Health {
    pub kernel: Located<KernelState>,
    pub drops: Located<u64>,
    pub policy: Located<PolicyState>,
    pub sdk: Located<SdkState>,
    pub cgroup: Located<CorrelationStatus>,
    /// The key behind this run's redaction tokens, if it has one that another run could share.
    pub redaction_key: Option<String>,
    pub notes: Vec<String>,
}

impl Health {
    /// Returns why the kernel layer may have missed something.
    pub fn kernel_flaws(&self) -> impl Iterator<Item = Flaw> {
        let layer = expect("kernel_layer", &self.kernel, KernelState::Complete);
        layer.into_iter().chain(expect("ringbuf_drops", &self.drops, 0))
    }

    pub fn cgroup_flaw(&self) -> Option<Flaw> {
        expect("cgroup_correlation", &self.cgroup, CorrelationStatus::Clean)
    }

    /// Returns why the health is not clean, as the v0 formats define it.
    pub fn flaws(&self) -> Vec<Flaw> {
        self.kernel_flaws()
            .chain(expect("policy_layer", &self.policy, PolicyState::Present))
            .chain(expect("sdk_layer", &self.sdk, SdkState::SelfReported))
            .chain(self.cgroup_flaw())
            .collect()
    }
}

#[derive(Debug, Clone)]
pub struct Binding {
    pub id: String,
    pub decision: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Correlation {
    pub status: Located<CorrelationStatus>,
    pub ambiguities: Located<Vec<String>>,
    /// Located at the first binding with an unstable id, or else at the list.
    pub bindings: Located<Vec<Binding>>,
}

impl Correlation {
    pub fn flaws(&self) -> Vec<Flaw> {
        let ambiguity = self.ambiguities.value.first().map(|first| Flaw {
            what: format!("`ambiguities` holds {first}"),
            at: self.ambiguities.at.label("a clean run has none"),
        });
        expect("status", &self.status, CorrelationStatus::Clean)
            .into_iter()
            .chain(ambiguity)
            .collect()
    }

    /// Returns why the run lacks stable tool call ids.
    pub fn id_flaw(&self) -> Option<Flaw> {
        let bindings = &self.bindings.value;
        let (what, label) = match Self::first_unstable(bindings).map(|at| &bindings[at].id) {
            None if bindings.is_empty() => {
                ("`bindings` is empty".into(), "a clean run has one or more")
            }
            None => return None,
            Some(id) if id.is_empty() => ("a `tool_call_id` is empty".into(), "no id"),
            Some(id) => (format!("the `tool_call_id` {id} repeats"), "the second time"),
        };
        Some(Flaw { what, at: self.bindings.at.label(label) })
    }

    /// Returns the index of the first binding whose id is empty or a repeat.
    pub fn first_unstable(bindings: &[Binding]) -> Option<usize> {
        let mut seen = HashSet::new();
        bindings.iter().position(|binding| binding.id.is_empty() || !seen.insert(&binding.id))
    }
}
