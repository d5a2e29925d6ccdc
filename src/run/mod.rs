//! The model: one [`Run`] of an agent, with its acts, its processes and its tool calls.

mod act;
mod capability;
mod cause;
mod checkout_name;
mod coverage;
mod declaration;
mod digests;
mod endpoint;
mod footprint;
mod health;
mod info;
mod kernel_event;
mod links;
mod processes;
mod redaction;
mod roots;
mod runtime;
mod soundness;
mod speller;
mod trace;

use std::collections::{BTreeSet, HashSet};

pub use self::act::{Act, Role, Witness, manners_of, uses_of};
pub use self::capability::{Capabilities, Capability, Reach, Use, Uses, denied_tool};
pub use self::cause::Cause;
pub use self::checkout_name::{CHECKOUT_NAME, CheckoutName};
pub use self::coverage::{Coverage, Omitted, Unobserved};
pub use self::declaration::{Declaration, Provenance, Setting};
pub use self::digests::{PartDigest, Place, RequestDigests, VaryingWord};
pub use self::endpoint::{EquivalentPorts, has_named_port, parse_endpoint, parse_named_endpoint};
pub use self::footprint::{Footprint, SignOfWork, View, Way};
#[cfg(target_os = "linux")]
pub use self::health::CorrelationStatus;
pub use self::health::{Binding, Correlation, Flaw, Health, KernelState, PolicyState, SdkState};
pub use self::info::{Lifecycle, Member, RunInfo, Side};
pub use self::kernel_event::{EventKind, KernelEvent};
pub use self::links::Links;
pub use self::processes::{ANYWHERE, Processes};
pub use self::redaction::{has_secret, mask_redactions};
pub use self::roots::{Roots, WORK, split_root};
pub use self::runtime::Runtime;
pub use self::soundness::Soundness;
pub use self::speller::Speller;
pub use self::trace::{
    ActRecord, ActResult, BuiltInRoot, CallSource, Detail, Loss, LossCause, Made, Offers, Process,
    Replay, Shortfall, ShortfallCause, Start, ToolCall, Trace, TraceRecord,
};
use crate::diagnostic::Snippet;
use crate::kind::{Aspect, Kind};
use crate::knowledge::Preset;

/// A run from any recorder. One that saw less has less coverage, and empty lists.
#[derive(Debug)]
pub struct Run {
    pub info: RunInfo,
    pub declared: Declaration,
    pub coverage: Coverage,
    /// The part of its coverage that is compared. The other side may lack the rest.
    pub compared: BTreeSet<Aspect>,
    /// Those that its capabilities are spelled under.
    pub roots: Roots,
    pub speller: Speller,
    pub capabilities: Capabilities,
    /// The tools that were on offer. An offer is no capability.
    pub offers: Offers,
    pub frameworks: BTreeSet<String>,
    pub processes: Processes,
    /// For each process, the names by which a rule's `by` knows it.
    pub actors: Vec<Vec<String>>,
    /// The presets of the coding agents that ran.
    pub coding_agents: BTreeSet<Preset>,
    pub calls: Vec<ToolCall>,
    pub losses: Vec<Loss>,
    pub shortfalls: Vec<Shortfall>,
    pub replay: Option<Replay>,
    /// What its `pass_through` listed.
    pub passed_through: Vec<String>,
    /// In the order of their values.
    pub acts: Vec<Act>,
    /// The text that the surface's acts point into.
    pub surface_text: String,
}

impl Run {
    pub fn observed(&self, aspect: Aspect) -> bool {
        self.coverage.aspects.contains(&aspect)
    }

    /// Returns whether the acts that are compared say which process and tool call they belong to.
    pub fn has_causes(&self) -> bool {
        self.compared.contains(&Aspect::Trace)
    }

    pub fn runtime(&self) -> Option<&str> {
        self.declared.runtime.as_ref().map(|runtime| runtime.value.as_str())
    }

    /// Returns whether the agent finished successfully, if its bundle says.
    pub fn succeeded(&self) -> Option<bool> {
        Some(self.info.lifecycle.as_ref()?.success.as_ref()?.value)
    }

    /// Returns the acts on each value.
    pub fn acts_by_value(&self) -> impl Iterator<Item = &[Act]> {
        self.acts.chunk_by(|a, b| a.value == b.value)
    }

    /// Returns the acts of its trace, each with its record.
    pub fn records(&self) -> impl Iterator<Item = (&Act, &ActRecord)> {
        self.acts.iter().filter_map(|act| Some((act, act.record()?)))
    }

    /// Returns every act that shows a capability, in order.
    pub fn acts_of(&self, kind: Kind, value: &str) -> impl Iterator<Item = &Act> + Clone {
        let from_here = &self.acts[self.acts.partition_point(|act| *act.value < *value)..];
        from_here
            .iter()
            .take_while(move |act| *act.value == *value)
            .filter(move |act| act.shows(kind))
    }

    /// Returns one of its uses with the manners of the acts behind it, which takes a search.
    pub fn with_manners<'a>(&self, used: Use<'a>) -> Use<'a> {
        if !self.has_causes() {
            return used;
        }
        let acts = self.acts_of(used.kind, used.value);
        let acts = acts.filter(|act| act.kind == used.kind && act.is_capability());
        Use { manners: manners_of(acts), ..used }
    }

    /// Returns the acts to quote for a capability: those of the v0 layers, or else the surface's
    /// entry, or else the first of each sort in the trace.
    pub fn evidence(&self, kind: Kind, value: &str, is_meant: impl Fn(&Act) -> bool) -> Vec<&Act> {
        let acts = self.acts_of(kind, value).filter(|act| is_meant(act));
        let mut quoted = Vec::from_iter(acts.clone().filter(|act| act.record().is_none()));
        quoted.truncate(quoted.iter().filter(|act| !act.is_only_listed()).count().max(1));
        if quoted.is_empty() {
            let mut sorts = HashSet::new();
            quoted.extend(
                acts.filter(|act| sorts.insert((act.kind, act.record().map(|it| it.result)))),
            );
        }
        quoted
    }

    /// Returns where the bundle shows an act.
    pub fn snippet(&self, act: &Act) -> Option<Snippet> {
        act.snippet(&self.info.label(act.witness.file()), &self.surface_text)
    }

    /// Frees all that a base's timeline does not need, once its grants are taken.
    pub fn forget_untraced_acts(&mut self) {
        self.acts.retain(|act| act.record().is_some());
        self.acts.shrink_to_fit();
        self.capabilities = Capabilities::default();
    }
}
