//! One run of an agent, and the words that every later module shares.
//!
//! A bundle is read into a [`Recording`]. Once it is settled what can be compared, that becomes a [`Run`].

mod act;
mod actors;
mod capability;
mod cause;
mod coding_agent;
mod coverage;
mod damage;
mod declaration;
mod endpoint;
mod health;
mod info;
mod processes;
mod recording;
mod settled;
mod speller;

mod kernel_event;
mod links;
mod provider;
mod redaction;
mod roots;
mod runtime;
mod script;
pub mod sensitive;
mod soundness;
pub mod subcommand;
mod trace;

pub use self::act::{Act, Role, Witness, uses_of};
pub use self::actors::{SHELLS, family_of};
pub use self::capability::{
    Capabilities, Capability, Footprint, Reach, SignOfWork, Use, Uses, View, denied_tool,
};
pub use self::cause::Cause;
pub use self::coding_agent::CodingAgent;
pub use self::coverage::{Coverage, Omitted, Unobserved, is_installed};
pub use self::declaration::{Declarable, Declaration, Provenance, Setting, check_prefix};
pub use self::endpoint::{EquivalentPorts, has_named_port, parse_endpoint, parse_named_endpoint};
#[cfg(target_os = "linux")]
pub use self::health::CorrelationStatus;
pub use self::health::{Binding, Correlation, Flaw, Health, KernelState, PolicyState, SdkState};
pub use self::info::{Lifecycle, Member, RunInfo, Side};
pub use self::processes::Processes;
pub use self::recording::Recording;
pub use self::settled::Run;
pub use self::speller::Speller;

pub use self::kernel_event::{EventKind, KernelEvent};
pub use self::links::Links;
pub use self::provider::{KEY_VARIABLES, PROVIDERS, Provider, Relayed};
pub use self::redaction::{has_secret, mask_redactions};
pub use self::roots::{Roots, WORK, split_root};
pub use self::runtime::Runtime;
pub use self::script::{Script, script_of};
pub use self::sensitive::is_sensitive;
pub use self::soundness::Soundness;
pub use self::trace::{
    ActRecord, ActResult, BuiltInRoot, CallSource, Detail, Loss, LossCause, Made, Offers, Process,
    Replay, Shortfall, ShortfallCause, Start, ToolCall, Trace, TraceRecord,
};
