//! Finds the reply that a request goes on from.
//!
//! No two runs send the same bytes, and conversations can run at once. But each request holds the
//! replies that came before it, so those are what is recognised.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, RandomState};

use crate::model::{Message, Prompt, Reply};

/// The replies that were given, each at a place of type `P`.
pub struct Threads<P> {
    hasher: RandomState,
    /// By each of their keys, in the order in which they were given.
    places: HashMap<u64, Vec<P>>,
    continued: HashSet<P>,
}

/// What a reply can be known by, the surest first.
#[derive(Hash)]
enum Key<'a> {
    Id(&'a str),
    /// Its content, with all the messages before it.
    History(u64),
    Calls(&'a [(String, serde_json::Value)]),
    Text(&'a str),
}

/// The messages of a request, as far as they identify a conversation.
pub struct History {
    /// The keys of each reply in it.
    replies: Vec<Vec<u64>>,
    whole: u64,
}

impl History {
    /// Frees all but what [`Threads::note`] needs.
    pub fn forget_replies(&mut self) {
        self.replies = Vec::new();
    }
}

impl<P: Copy + Eq + Hash> Threads<P> {
    pub fn new() -> Self {
        Self { hasher: RandomState::new(), places: HashMap::new(), continued: HashSet::new() }
    }

    /// `id_of` takes off whatever a client has added to an id.
    pub fn history(&self, prompt: &Prompt, id_of: fn(&str) -> &str) -> History {
        let mut history = History { replies: Vec::new(), whole: 0 };
        for message in &prompt.messages {
            match message {
                Message::User(text) => history.whole = self.hasher.hash_one((history.whole, text)),
                Message::Assistant(reply) => {
                    history.whole = self.followed_by(history.whole, reply);
                    history.replies.push(self.keys(reply, history.whole, id_of));
                }
                Message::Result => {}
            }
        }
        history
    }

    /// Returns the place of the latest reply in a history that was given here.
    pub fn latest(&mut self, history: &History) -> Option<P> {
        let mut keys = history.replies.iter().rev().flatten();
        let alike = keys.find_map(|key| self.places.get(key))?;
        // Of replies that cannot be told apart, each is continued once. After that it is a retry.
        let place = *alike.iter().find(|place| !self.continued.contains(place)).or(alike.last())?;
        self.continued.insert(place);
        Some(place)
    }

    /// Notes the reply that a request with this history got.
    pub fn note(&mut self, history: &History, reply: &Reply, place: P) {
        for key in self.keys(reply, self.followed_by(history.whole, reply), |id| id) {
            let places = self.places.entry(key).or_default();
            if places.last() != Some(&place) {
                places.push(place);
            }
        }
    }

    fn followed_by(&self, before: u64, reply: &Reply) -> u64 {
        self.hasher.hash_one((before, content(reply).next()))
    }

    fn keys(&self, reply: &Reply, with_history: u64, id_of: fn(&str) -> &str) -> Vec<u64> {
        let ids = reply.ids.iter().map(|id| Key::Id(id_of(id)));
        let keys = ids.chain([Key::History(with_history)]).chain(content(reply));
        keys.map(|key| self.hasher.hash_one(key)).collect()
    }
}

fn content(reply: &Reply) -> impl Iterator<Item = Key<'_>> {
    let calls = (!reply.calls.is_empty()).then_some(Key::Calls(&reply.calls));
    calls.into_iter().chain(Some(reply.text.trim()).filter(|text| !text.is_empty()).map(Key::Text))
}
