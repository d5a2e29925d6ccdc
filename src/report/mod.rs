//! What people and CI services read. One file a format, each a plain function of an outcome.
//!
//! Text from a bundle is data. Every format escapes it at the moment that it is written.

mod anchor;
pub mod catalogue;
pub mod github;
mod groups;
pub mod junit;
pub mod markdown;
pub mod proposal;
pub mod sarif;
mod summary;
pub mod text;
pub mod validation;

pub use self::anchor::{Anchors, RepoFile};
pub use self::text::Palette;
use crate::gate::Judgement;
use crate::source::Problem;

/// A judgement, with what only the command line knows.
pub struct GateReport<'a> {
    pub judgement: &'a Judgement,
    /// What was odd about the inputs, though they could be used.
    pub warnings: &'a [Problem],
    pub commands: Commands,
    pub anchors: Anchors,
}

/// The two ways to accept a change, ready to paste.
pub struct Commands {
    pub add_to_baseline: String,
    pub allow_new: String,
}
