//! Reads the messages of a request. Each request repeats most of the one before it, so an entry
//! that is known by its text is not read again.

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::Api;
use super::prompt::{Message, Prompt, Role, Tool};
use crate::json::Verbatim;

/// The entries that the requests of one run have held.
#[derive(Default)]
pub struct KnownEntries {
    entries: HashMap<Api, HashMap<Box<str>, Entry>>,
    /// The replies that take several entries, by the identities of those.
    joined: HashMap<Vec<u64>, Arc<Message>>,
}

/// What one entry of a request's list comes to.
struct Entry {
    messages: Vec<Arc<Message>>,
    tools: Vec<Tool>,
}

/// Returns the fields of a JSON object, without the one that has the messages, and then that one's
/// entries as they are written.
pub(super) fn split<'t>(body: &'t str, history_field: &str) -> Option<(Verbatim, Vec<&'t str>)> {
    let read = |is_a_list| {
        let mut reader = serde_json::Deserializer::from_str(body);
        let split = reader.deserialize_map(Splitter { history_field, is_a_list }).ok()?;
        reader.end().ok().map(|()| split)
    };
    read(true).or_else(|| read(false))
}

/// Does that in one pass over the text, which is much of the time that a long request takes.
struct Splitter<'a> {
    history_field: &'a str,
    /// If not, the field is one entry, such as a text.
    is_a_list: bool,
}

impl<'t> Visitor<'t> for Splitter<'_> {
    type Value = (Verbatim, Vec<&'t str>);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'t>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let (mut fields, mut entries) = (IndexMap::new(), Vec::new());
        while let Some(key) = map.next_key::<String>()? {
            if key != self.history_field {
                fields.insert(key, map.next_value()?);
            } else if self.is_a_list {
                entries = map.next_value::<Option<_>>()?.unwrap_or_default();
            } else {
                entries = vec![map.next_value()?];
            }
        }
        let entries = entries.into_iter().map(RawValue::get);
        Ok((Verbatim::Object(fields.into_iter().collect()), entries.collect()))
    }
}

impl KnownEntries {
    /// Adds the messages and the tools of these entries. Returns `None` if one cannot be read.
    pub(super) fn add_to(&mut self, prompt: &mut Prompt, entries: &[&str]) -> Option<()> {
        let (codec, known) = (prompt.api.codec(), self.entries.entry(prompt.api).or_default());
        for &text in entries {
            let entry = match known.get(text) {
                Some(entry) => entry,
                None => {
                    let mut alone = Prompt::default();
                    (codec.read_entry)(Verbatim::parse(text)?, &mut alone);
                    let entry = Entry { messages: alone.messages, tools: alone.tools };
                    known.entry(text.into()).or_insert(entry)
                }
            };
            prompt.tools.extend_from_slice(&entry.tools);
            prompt.messages.extend_from_slice(&entry.messages);
        }
        if codec.splits_replies {
            prompt.messages = self.with_replies_joined(&prompt.messages);
        }
        Some(())
    }

    fn with_replies_joined(&mut self, messages: &[Arc<Message>]) -> Vec<Arc<Message>> {
        let runs = messages.chunk_by(|a, b| a.role == Role::Assistant && b.role == Role::Assistant);
        let joined = runs.map(|run| {
            if let [only] = run {
                return Arc::clone(only);
            }
            let pieces = || run.iter().flat_map(|message| message.pieces.clone()).collect();
            let known = self.joined.entry(run.iter().map(|message| message.identity).collect());
            Arc::clone(known.or_insert_with(|| Message::new(Role::Assistant, pieces())))
        });
        joined.collect()
    }
}
