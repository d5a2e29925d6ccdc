//! `assay-diff.lock`: a baseline as sorted lines, made to be read in `git diff`.

mod read;
mod write;

use std::collections::BTreeMap;

pub use self::read::{read, view_of};
pub use self::write::write;
use crate::diagnostic::Snippet;
use crate::kind::Kind;
use crate::run::{Footprint, View};

pub const LOCK_FILE: &str = "assay-diff.lock";
/// Starts the line of a write that only adds to its file. Such lines stand among the writes.
/// Any other manner follows `as`.
const APPEND: &str = "append";
const LATEST_VERSION: u64 = 2;
/// The first line. It is also how `validate` knows a lock.
pub const HEADER: &str =
    "# assay-diff.lock: what the agent is known to touch. `assay-diff baseline` writes it.";

/// Each scenario has a lock of its own, so that none grants anything to another.
pub fn lock_file(scenario: Option<&str>) -> String {
    scenario.map_or(LOCK_FILE.to_owned(), |name| format!("assay-diff.{name}.lock"))
}

/// Returns the scenario whose lock has this file name.
pub fn scenario_of_lock(name: &str) -> Option<&str> {
    name.strip_prefix("assay-diff.")?.strip_suffix(".lock")
}

/// A lock's version says which view of its runs it holds.
fn version_of(view: View) -> u64 {
    match view {
        View::V0 => 1,
        View::Full => 2,
    }
}

#[derive(Debug, Default)]
pub struct Lock {
    pub footprint: Footprint,
    /// Each root that the lock uses, at its first use.
    pub roots: BTreeMap<String, Snippet>,
    pub landmarks: Landmarks,
    /// The first line that is out of order. A merge can do that, and it harms nothing.
    pub unsorted: Option<Snippet>,
}

/// Lines that a report can point at.
#[derive(Debug, Default)]
pub struct Landmarks {
    pub observed: Option<usize>,
    /// The line at which each kind starts.
    pub kinds: BTreeMap<Kind, usize>,
}
