//! Makes the parts of a request, and keeps them for the requests that follow.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::quality::RandomState;

use super::calls::CallName;
use super::coding_agents::without_late_results;
use super::content::{Content, Leeway};
use super::request::Part;
use super::scrubber::Scrubber;
use crate::json::Verbatim;
use crate::model::{Message, Role};

/// Every request repeats most of the one before it, so each value is scrubbed only once. That also
/// keeps its digest the same when a secret or an id becomes known later.
pub struct PartMaker {
    pub scrubber: Scrubber,
    hasher: RandomState,
    contents: HashMap<u64, Arc<[Arc<Content>]>>,
    parts: HashMap<u64, Arc<Part>>,
}

/// The name of a part, before it is spelled out.
#[derive(Hash, PartialEq, Eq, Clone, Copy)]
pub enum Name<'a> {
    Plain(&'a str),
    Tool(Option<&'a str>, &'a str),
    System,
    User,
    Attachment,
    Reply,
    Result(&'a CallName),
}

/// The parts of one request, while they are added.
#[derive(Default)]
pub struct PartList<'a> {
    pub parts: Vec<Arc<Part>>,
    uses: HashMap<Name<'a>, usize>,
}

impl Name<'_> {
    /// `nth` counts the parts of this name, from 1.
    fn spelled(self, nth: usize) -> String {
        let name = match self {
            Self::User => return format!("user message {nth}"),
            Self::Attachment => return format!("attachment {nth}"),
            Self::Reply => return format!("assistant message {nth}"),
            Self::Plain(name) => name.to_owned(),
            Self::Tool(Some(namespace), tool) => format!("tool {namespace}.{tool}"),
            Self::Tool(None, tool) => format!("tool {tool}"),
            Self::System => "system text".to_owned(),
            Self::Result(call) => format!("the result of {call}"),
        };
        if nth == 1 { name } else { format!("{name} ({nth})") }
    }
}

impl PartMaker {
    pub fn new(scrubber: Scrubber) -> Self {
        let (hasher, contents, parts) = Default::default();
        Self { scrubber, hasher, contents, parts }
    }

    /// Adds a part that is one value.
    pub fn add_value<'a>(
        &mut self,
        list: &mut PartList<'a>,
        name: Name<'a>,
        value: Verbatim,
        leeway: Leeway,
    ) {
        let key = if let Name::Plain(key) = name { key } else { "" };
        let contents = self.contents_of((key, &value, leeway), |scrubber| {
            vec![scrubber.content(key, vec![value.clone()], leeway)]
        });
        self.add(list, name, &contents[0], false);
    }

    pub fn add<'a>(
        &mut self,
        list: &mut PartList<'a>,
        name: Name<'a>,
        content: &Arc<Content>,
        is_excused: bool,
    ) -> &Part {
        let nth = *list.uses.entry(name).and_modify(|uses| *uses += 1).or_insert(1);
        let key = self.hasher.hash_one((name, nth, Arc::as_ptr(content), is_excused));
        let part = self.parts.entry(key).or_insert_with(|| {
            let name = self.scrubber.vault.masked("", &name.spelled(nth));
            Arc::new(Part { name, content: Arc::clone(content), is_excused })
        });
        list.parts.push(Arc::clone(part));
        part
    }

    /// Returns a message's own content and then its attachments, or nothing if none of it counts.
    pub fn contents_of_message(&mut self, message: &Message) -> Arc<[Arc<Content>]> {
        self.contents_of(message.identity, |scrubber| {
            let (mut values, attachments) = message.essence(|id| scrubber.threads.is_reasoning(id));
            let count = values.len();
            values.retain_mut(|value| {
                let Verbatim::String(text) = value else { return true };
                let rest = without_late_results(text).into_owned();
                let is_kept = rest == *text || !rest.trim().is_empty();
                *text = rest;
                is_kept
            });
            let is_a_result = matches!(message.role, Role::Result { .. });
            let was_only_late = values.len() < count && values.iter().all(Verbatim::is_object);
            if !is_a_result && (values.is_empty() || was_only_late) {
                return Vec::new();
            }
            let leeway = if is_a_result { Leeway::Result } else { Leeway::Prose };
            let mut contents = vec![scrubber.content("", values, leeway)];
            for attachment in attachments {
                contents.push(scrubber.content("", vec![attachment], Leeway::Data));
            }
            contents
        })
    }

    fn contents_of(
        &mut self,
        sent: impl Hash,
        make: impl FnOnce(&mut Scrubber) -> Vec<Content>,
    ) -> Arc<[Arc<Content>]> {
        let entry = self.contents.entry(self.hasher.hash_one(sent));
        let made = || make(&mut self.scrubber).into_iter().map(Arc::new).collect();
        Arc::clone(entry.or_insert_with(made))
    }
}
