//! The replies that a run was given, and which of them a request goes on from.
//!
//! Conversations can run at once, but each request holds or names the replies that came before it.
//! A reply is known here by the number of the request that got it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, RandomState};

use regex::Captures;

use super::content::WORD;
use crate::json::Verbatim;
use crate::model::{Api, Message, Reply};
use crate::run::Place;

/// Stands in each id of ours, before the numbers of its conversation and its turn.
const ID_MARK: &str = "replay";
/// A shorter id could stand in a text by chance.
const SHORTEST_ID: usize = 6;

#[derive(Default)]
pub struct Threads {
    hasher: RandomState,
    /// By each of their keys, in the order in which they were given.
    replies: HashMap<u64, Vec<usize>>,
    continued: HashSet<usize>,
    /// What stands for each id in a digest. It is the same for that reply in any run.
    tokens: HashMap<String, String>,
    reasoning_ids: HashSet<String>,
    calls: HashMap<usize, Vec<GivenCall>>,
}

pub struct GivenCall {
    /// Its id, and any other that a stream gave it.
    pub ids: Vec<String>,
    pub tool: String,
    pub input: Verbatim,
}

/// A reply that was just given.
pub struct Given<'a> {
    pub api: Api,
    pub document: &'a Verbatim,
    /// Its ids in the order of their places, and later names for them.
    pub ids: &'a [Option<String>],
    pub aliases: &'a [(String, String)],
    pub reasoning_ids: &'a [String],
}

/// What a reply can be known by, the surest first.
#[derive(Hash)]
enum Key<'a> {
    Id(&'a str),
    /// Its content, with the digest of all the messages before it.
    History(u64, &'a Reply),
    Calls(&'a [(String, Verbatim)]),
    Text(&'a str),
}

/// Returns what stands in the ids of the reply at a place.
pub fn id_mark(place: Place) -> String {
    match place {
        Place::Turn { conversation, turn } => format!("{ID_MARK}{conversation}t{turn}"),
        Place::Http(index) => format!("{ID_MARK}{index}"),
    }
}

/// Returns our part of an id, without what an API or a client has put around it.
fn own_id(id: &str) -> &str {
    let Some(start) = id.rfind(ID_MARK) else { return id };
    let after =
        id[start + ID_MARK.len()..].trim_start_matches(|c: char| c.is_ascii_digit() || c == 't');
    &id[start..id.len() - after.len()]
}

/// Returns the text of the entry `key`, with each id replaced that `known` has.
pub fn replace_ids<'t>(key: &str, text: &'t str, known: &HashMap<String, String>) -> Cow<'t, str> {
    if let Some(new) = known.get(text).filter(|_| key.to_ascii_lowercase().ends_with("id")) {
        return new.clone().into();
    }
    let replaced = |word: &str| {
        // An id may be the name of a file.
        let (stem, ending) = word.split_at(word.find('.').unwrap_or(word.len()));
        let new = known.get(stem).filter(|_| stem.len() >= SHORTEST_ID)?;
        Some(format!("{new}{ending}"))
    };
    if known.is_empty() || !WORD.find_iter(text).any(|word| replaced(word.as_str()).is_some()) {
        return text.into();
    }
    WORD.replace_all(text, |word: &Captures| replaced(&word[0]).unwrap_or(word[0].to_owned()))
}

impl Threads {
    /// Notes the reply to a request. `history` is the digest of that request's messages, and
    /// `digest` that of what the reply says.
    pub fn note(&mut self, request: usize, history: u64, digest: u64, given: &Given) {
        let with_aliases = |id: &str| {
            let aliases = given.aliases.iter().filter(|(_, first)| first == id);
            Vec::from_iter(aliases.map(|(later, _)| later.clone()).chain([id.to_owned()]))
        };
        let mut ids = Vec::from_iter(given.reasoning_ids.iter().flat_map(|id| with_aliases(id)));
        self.reasoning_ids.extend(ids.clone());
        for (place, id) in given.ids.iter().enumerate() {
            for id in id.iter().flat_map(|id| with_aliases(id)) {
                self.tokens.insert(id.clone(), format!("<id {place} of {digest:x}>"));
                ids.push(id);
            }
        }
        let said = given.api.said(given.document);
        let calls = said.own_calls().map(|call| GivenCall {
            ids: call.id.map(with_aliases).unwrap_or_default(),
            tool: call.tool.to_owned(),
            input: call.input(),
        });
        self.calls.insert(request, calls.collect());
        for key in self.keys(ids.iter().map(String::as_str), history, &said.to_reply()) {
            let replies = self.replies.entry(key).or_default();
            if !replies.contains(&request) {
                replies.push(request);
            }
        }
    }

    /// Returns the reply that a message repeats. `history` is the digest of the messages before it.
    pub fn repeated_by(&mut self, api: Api, message: &Message, history: u64) -> Option<usize> {
        let said = message.said(api);
        let of_items = message.pieces.iter().filter_map(|piece| piece["id"].name());
        let ids = said.calls.iter().filter_map(|call| call.id).chain(of_items);
        let keys = self.keys(ids, history, &said.to_reply());
        // Some servers give every reply the same ids.
        let known = keys.iter().filter_map(|key| self.replies.get(key));
        let alike = known.min_by_key(|alike| alike.len())?;
        // Of replies that cannot be told apart, each is continued once. After that it is a retry.
        let reply = *alike.iter().find(|it| !self.continued.contains(it)).or(alike.last())?;
        self.continued.insert(reply);
        Some(reply)
    }

    /// Returns the latest reply that had this id.
    pub fn with_id(&self, id: &str) -> Option<usize> {
        self.replies.get(&self.hasher.hash_one(Key::Id(own_id(id))))?.last().copied()
    }

    pub fn calls_of(&self, reply: usize) -> &[GivenCall] {
        self.calls.get(&reply).map_or(&[], Vec::as_slice)
    }

    pub fn is_reasoning(&self, id: &str) -> bool {
        self.reasoning_ids.contains(id)
    }

    /// Returns the text of a request's entry, with a token for each id that a reply gave.
    pub fn without_ids<'t>(&self, key: &str, text: &'t str) -> Cow<'t, str> {
        replace_ids(key, text, &self.tokens)
    }

    fn keys<'a>(
        &self,
        ids: impl Iterator<Item = &'a str>,
        history: u64,
        reply: &Reply,
    ) -> Vec<u64> {
        let mut keys = Vec::from_iter(ids.map(|id| self.hasher.hash_one(Key::Id(own_id(id)))));
        let calls = (!reply.calls.is_empty()).then_some(Key::Calls(&reply.calls));
        let text = Some(reply.text.trim()).filter(|text| !text.is_empty()).map(Key::Text);
        let of_content = [Key::History(history, reply)].into_iter().chain(calls).chain(text);
        keys.extend(of_content.map(|key| self.hasher.hash_one(key)));
        keys
    }
}
