//! What is declared about a side, and by whom.

use crate::diagnostic::Snippet;
use crate::text::{apply, word};

/// Where a setting came from. The first that is given wins.
#[apply(word)]
pub enum Provenance {
    Flag,
    Environment,
    Config,
    Bundle,
}

#[derive(Debug, Clone)]
pub struct Setting {
    pub value: String,
    pub from: Provenance,
    pub at: Snippet,
}

#[derive(Debug, Clone, Default)]
pub struct Declaration {
    pub runtime: Option<Setting>,
    pub prefix: Option<Setting>,
}
