//! The names of the built-in schemas.

use crate::text::{apply, word};

#[apply(word)]
pub enum Schema {
    Clean,
    Partial,
    SameRuntime,
    Diff,
    Show,
    Verdict,
    Receipt,
    Config,
    Cassette,
    Bundle,
    Trace,
}
