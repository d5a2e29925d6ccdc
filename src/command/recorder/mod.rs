//! The steps that need the recorder, which only Linux has.

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod elsewhere;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;

use std::collections::BTreeSet;

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub use self::elsewhere::{
    await_other_tests, held_folder, keep_original, new_held_folder, record, undo,
};
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use self::linux::{
    await_other_tests, held_folder, keep_original, new_held_folder, record, undo,
};
use crate::cassette::Draft;
use crate::diagnostic::Problems;

/// What this process does once the recording is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Then {
    Exit,
    /// It has a result of its own for stdout, so the agent prints to stderr.
    GoOn,
}

pub struct Ended {
    /// As a shell reports it.
    pub status: u8,
    pub succeeded: bool,
    pub timed_out: bool,
    pub interrupted: bool,
    /// Of a cold replay's `used_files`, those that it lacked.
    pub lacking_files: Vec<String>,
    /// What the recorder knows to have kept the agent from its work.
    pub shortfalls: Problems,
    /// What `pass_through` would have to list, for it to have all that it needed.
    pub lacking_passes: BTreeSet<String>,
    /// Its cassette, with all that it asked. A live run that failed has none.
    pub draft: Option<Draft>,
}
