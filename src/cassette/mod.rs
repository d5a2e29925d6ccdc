//! A cassette: what a run's model and services replied, and digests of what they were asked.
//!
//! A [`Deck`] records or plays one for a run. Either way the `examiner` takes each `request` apart
//! into named `parts`, whose `content` the `scrubber` rids of what does not count. Live, the
//! `recorder` keeps the replies. In a replay the `chooser` holds each request against the `recorded`
//! ones, and the `player` answers it and notes each `difference`. What a run asked is a `take`, and
//! a `draft` turns that into digests, without the words that are `varying`.

mod calls;
mod chooser;
pub mod clock;
mod coding_agents;
mod content;
mod deck;
mod difference;
mod draft;
mod examiner;
mod format;
mod gate_files;
mod http;
mod layout;
mod merge;
mod parts;
mod player;
mod programs;
mod recorded;
mod recorder;
mod request;
mod roots;
mod scrubber;
mod settings;
mod surroundings;
mod take;
#[cfg(test)]
mod tests;
mod threads;
mod varying;
mod vault;
mod version_1;

pub use self::deck::{Deck, Exceptions, Finished, ModelSource, Purpose, Setting};
pub use self::difference::{Difference, new_text};
pub use self::draft::{Draft, Refusal, Settled};
pub use self::format::{
    ANY_CASSETTE, CASSETTE, Cassette, Conversation, Exchange, MAX_CASSETTE, Turn,
};
pub use self::http::{Headers, HttpReply, HttpRequest};
pub use self::player::{Answer, Played};
pub use self::programs::Started;
pub use self::roots::TextRoots;
pub use self::surroundings::Surroundings;
pub use self::take::Take;
pub use self::vault::MADE_UP_KEY;
pub use self::version_1::{VERSION_1, Version1};
