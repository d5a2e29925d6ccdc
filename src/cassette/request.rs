//! A request as named parts, each of which counts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::content::Content;
use crate::model::Api;
use crate::run::PartDigest;

/// The part that has nothing but the order of the messages.
pub const ORDER: &str = "the order of the messages";

#[derive(Debug, Serialize, Deserialize)]
pub struct Part {
    /// What a report calls it. No two parts of a request have the same.
    pub name: String,
    pub content: Arc<Content>,
    /// Whether it is a result of which only the failure counts.
    pub is_excused: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Request {
    /// `None` for any request but a call to a model.
    pub api: Option<Api>,
    pub model: String,
    pub parts: Vec<Arc<Part>>,
    /// The names of its latest results whose calls failed.
    pub failed: Vec<String>,
    /// Whether its parts only pick its reply, and never make a cassette stale.
    pub is_excused: bool,
    /// Whether it is a coding agent's own call on the side, as for a title.
    pub is_side: bool,
    /// The number of the request whose reply it goes on from.
    pub parent: Option<usize>,
    /// An earlier call for which it has no result.
    pub unanswered: Option<String>,
}

impl Part {
    pub fn fits(&self, recorded: &PartDigest) -> bool {
        self.is_excused || self.content.fits(recorded)
    }
}

impl Request {
    pub fn by_name(&self) -> HashMap<&str, &Part> {
        self.parts.iter().map(|part| (part.name.as_str(), &**part)).collect()
    }

    /// Returns a number that only a request with the same digests has.
    pub fn identity(&self) -> u64 {
        self.hash_of(|content| content.digest)
    }

    /// Returns a number that also differs with any date or UUID.
    pub fn exact_identity(&self) -> u64 {
        self.hash_of(|content| content.exact)
    }

    fn hash_of(&self, digest: fn(&Content) -> u64) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.parts.iter().for_each(|part| digest(&part.content).hash(&mut hasher));
        hasher.finish()
    }
}
