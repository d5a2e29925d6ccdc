//! A cassette: the model's side of a run, in no provider's format.
//!
//! A [`Recorder`] makes one from a live run, and a [`Player`] answers a later run from it. Both take
//! requests as a [`Prompt`](crate::model::Prompt), and know nothing of HTTP.

mod coding_agents;
mod conditions;
mod format;
mod player;
mod recorder;
mod roots;
#[cfg(test)]
mod tests;
mod threads;
mod when;

pub use self::conditions::Scrubber;
pub use self::format::{ANY_CASSETTE, CASSETTE, Cassette, MAX_CASSETTE};
pub use self::player::{Played, Player};
pub use self::recorder::Recorder;
pub use self::roots::TextRoots;
use crate::digest::Digest;

/// What answers the agent's calls to its model.
#[derive(Debug, Clone, Default)]
pub enum ModelSource {
    #[default]
    Live,
    /// The real one, whose replies become a cassette. That keeps the settings of the one it replaces.
    Recorded {
        replaced: Option<Cassette>,
    },
    Replayed {
        cassette: Cassette,
        sha256: Digest,
    },
}
