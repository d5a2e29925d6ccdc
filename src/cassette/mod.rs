//! A cassette: the model's side of a run, in no provider's format.
//!
//! A [`Recorder`] makes one from a live run, and a [`Player`] answers a later run from it. Both take
//! requests as a [`Prompt`], and know nothing of HTTP.

mod coding_agents;
mod conditions;
mod format;
mod player;
mod prompt;
mod recorder;
mod roots;
#[cfg(test)]
mod tests;
mod threads;
mod when;

pub use self::coding_agents::drop_inherited;
pub use self::conditions::Scrubber;
pub use self::format::{CASSETTE, Call, Cassette, MAX_CASSETTE};
pub use self::player::{Answer, Played, Player};
pub use self::prompt::{Api, Form, Message, Prompt, Reply, Tool};
pub use self::recorder::Recorder;
pub use self::roots::TextRoots;
use crate::digest::Digest;

/// What answers the agent's calls to its model.
#[derive(Debug, Clone, Default)]
pub enum Model {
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
