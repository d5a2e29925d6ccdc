//! The words that every other module shares.

mod capability;
mod category;
mod declaration;
mod digest;
mod endpoint;
mod health;
mod layers;
mod noise;
mod path;
mod run;
mod runtime;
mod surface;

pub use capability::{
    Aspect, Baseline, Capabilities, Kind, Reach, Uses, denied_tool, mask_redactions,
};
pub use category::{ByCategory, Category};
pub use declaration::{Declarable, Declaration, Provenance, Setting, check_prefix};
pub use digest::Digest;
pub use endpoint::{EquivalentPorts, parse_endpoint};
pub use health::{
    Binding, Correlation, CorrelationStatus, Flaw, Health, KernelState, PolicyState, RECORDER_NOTE,
    SdkState,
};
pub use layers::{
    AccessMode, EventKind, KernelEvent, KernelLayer, Lifecycle, OpenStatus, OperationFlag,
    PolicyLayer, Sdk, SdkLayer,
};
pub use noise::{is_noise, runner_drops};
pub use path::{Roots, WORK, resolve, split_root};
pub use run::{Member, Run, Side};
pub use runtime::Runtime;
pub use surface::Surface;

/// Stores each distinct string once, packed, under a small index.
pub type Interner = string_interner::DefaultStringInterner;
pub type Symbol = string_interner::DefaultSymbol;
