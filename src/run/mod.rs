//! The model: one [`Run`] of an agent, with its acts, its processes and its tool calls.

mod act;
mod capability;
mod cause;
mod coverage;
mod declaration;
mod endpoint;
mod health;
mod info;
mod kernel_event;
mod links;
mod processes;
mod redaction;
mod roots;
mod runtime;
mod settled;
mod soundness;
mod speller;
mod trace;

pub use self::act::{Act, Role, Witness, uses_of};
pub use self::capability::{
    Capabilities, Capability, Footprint, Reach, SignOfWork, Use, Uses, View, denied_tool,
};
pub use self::cause::Cause;
pub use self::coverage::{Coverage, Omitted, Unobserved};
pub use self::declaration::{Declarable, Declaration, Provenance, Setting, check_prefix};
pub use self::endpoint::{EquivalentPorts, has_named_port, parse_endpoint, parse_named_endpoint};
#[cfg(target_os = "linux")]
pub use self::health::CorrelationStatus;
pub use self::health::{Binding, Correlation, Flaw, Health, KernelState, PolicyState, SdkState};
pub use self::info::{Lifecycle, Member, RunInfo, Side};
pub use self::kernel_event::{EventKind, KernelEvent};
pub use self::links::Links;
pub use self::processes::Processes;
pub use self::redaction::{has_secret, mask_redactions};
pub use self::roots::{Roots, WORK, split_root};
pub use self::runtime::Runtime;
pub use self::settled::Run;
pub use self::soundness::Soundness;
pub use self::speller::Speller;
pub use self::trace::{
    ActRecord, ActResult, BuiltInRoot, CallSource, Detail, Loss, LossCause, Made, Offers, Process,
    Replay, Shortfall, ShortfallCause, Start, ToolCall, Trace, TraceRecord,
};
