//! The files of Assay's v0 bundle. Only this reader and the v0 diff know its five categories.

mod category;
mod kernel;
mod logs;
mod reports;
mod surface;

pub use self::category::{ByCategory, Category};
pub use self::kernel::KernelLayer;
#[cfg(target_os = "linux")]
pub use self::kernel::{AccessMode, OpenStatus, OperationFlag};
pub(super) use self::logs::read_lifecycle;
pub use self::logs::{PolicyLayer, Sdk, SdkLayer};
pub(super) use self::reports::{read_correlation, read_health};
pub use self::surface::Surface;
pub(super) use self::surface::Values;
/// Starts the health note by which `assay-diff record` says what it observed.
pub const RECORDER_NOTE: &str = "assay_diff_record:";

/// Starts the note by which it says that the run set up a ring.
pub const IO_URING_NOTE: &str = "io_uring_used:";
