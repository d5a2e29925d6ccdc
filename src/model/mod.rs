//! The model APIs. Each is one file, which reads a request, reads a reply and writes a reply.
//!
//! The trace and the cassette both take what they know of a call from here. Nothing is dropped for
//! being unknown: a request is a [`Prompt`] with all its fields, and a reply is the one document
//! that its stream adds up to. `essence` and `native` list what is left out of each.

mod assembly;
mod body;
mod chat;
mod converse;
mod essence;
mod gemini;
mod history;
mod interactions;
mod messages;
mod native;
mod outgoing;
mod prompt;
mod reader;
mod reply;
mod responses;
mod spacing;
#[cfg(test)]
mod tests;

use encoding_rs::UTF_8;
use serde::{Deserialize, Serialize};

pub use self::assembly::Assembly;
use self::body::{Body, as_json};
pub use self::essence::sort_keys;
pub use self::history::KnownEntries;
pub use self::native::{Native, is_pending};
pub use self::prompt::{Message, Prompt, Role};
pub use self::reader::{ReplyReader, ReplyState};
pub use self::reply::{Call, Reply, Said};
pub use self::spacing::respace;
use crate::json::{Verbatim, object};
use crate::text::Word;

const APIS: &[Codec] = &[
    chat::CODEC,
    responses::CODEC,
    messages::CODEC,
    gemini::CODEC,
    interactions::CODEC,
    converse::CODEC,
];

/// The most bytes of one request or reply that are read.
pub const MAX_BODY: usize = 64 << 20;

/// Is given an object that has an id, the key of that id, and how such an id begins.
type VisitId<'a> = &'a mut dyn FnMut(&mut Verbatim, &str, &str);

/// All that is particular to one API.
struct Codec {
    /// What a cassette calls it.
    name: &'static str,
    /// Whether a POST to this URL path asks for a model's reply. Gateways put anything in front.
    is_called_at: fn(&str) -> bool,
    /// Whether a GET of this path fetches the reply to an earlier call.
    is_fetched_at: fn(&str) -> bool,
    /// The field of a request that has the messages.
    history_field: &'static str,
    /// The fields that have the system text and the tools. Any other is a setting.
    prompt_fields: &'static [&'static str],
    /// Adds to a prompt the system text and the tools of its own fields.
    read_fields: fn(&mut Prompt),
    /// Adds to a prompt one entry of the list of messages.
    read_entry: fn(Verbatim, &mut Prompt),
    /// Whether one earlier reply may take several entries.
    splits_replies: bool,
    /// Reads an earlier reply, as a request repeats it.
    read_message: for<'a> fn(&'a Verbatim, &mut Said<'a>),
    /// Adds a whole reply, or one event of a stream, to what has come so far.
    add_event: fn(Verbatim, &mut Assembly),
    read_reply: for<'a> fn(&'a Verbatim, &mut Said<'a>),
    /// Returns the document of a plain reply, without its ids and its usual fields.
    write_reply: fn(&Prompt, &Reply) -> Verbatim,
    /// Returns the top-level fields that a reply has, unless it says otherwise.
    usual_fields: fn(&Prompt) -> Verbatim,
    /// Visits each place of a reply where an id belongs, whether it has one or not.
    visit_ids: fn(&mut Verbatim, VisitId),
    /// Returns a whole document as it was before any of it had been made, if it can be fetched.
    as_queued: fn(Verbatim) -> Verbatim,
    /// Returns the events that add up to a document.
    events: fn(Verbatim) -> Vec<Verbatim>,
    write_stream: fn(&Prompt, Vec<Verbatim>) -> Body,
}

/// One of the [`APIS`], by its place among them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub struct Api(usize);

impl Api {
    /// `target` is a URL's path and query, here and below.
    pub fn called_at(target: &str) -> Option<Self> {
        let path = decoded_path(target);
        APIS.iter().position(|api| (api.is_called_at)(&path)).map(Self)
    }

    pub fn fetched_at(target: &str) -> Option<Self> {
        let path = decoded_path(target);
        APIS.iter().position(|api| (api.is_fetched_at)(&path)).map(Self)
    }

    fn codec(self) -> &'static Codec {
        &APIS[self.0]
    }

    /// Returns `None` if the body is no JSON object. The fetch of a reply has no body.
    pub fn read_request(
        self,
        target: &str,
        body: &[u8],
        known: &mut KnownEntries,
    ) -> Option<Prompt> {
        let path = decoded_path(target);
        let query = target.split_once('?').map_or("", |(_, query)| query);
        let query = Vec::from_iter(query.split_terminator('&').map(str::to_owned));
        let is_fetch = body.is_empty() && (self.codec().is_fetched_at)(&path);
        let (body, _) = UTF_8.decode_with_bom_removal(body);
        let (fields, entries) = if is_fetch {
            (object! { "stream": query.iter().any(|pair| pair == "stream=true") }, Vec::new())
        } else {
            history::split(&body, self.codec().history_field)?
        };
        let in_path = path.rsplit_once("/models/").and_then(|(_, rest)| rest.rsplit_once(':'));
        let mut prompt = Prompt {
            api: self,
            model: in_path.map_or(fields["model"].text(), |(model, _)| model).to_owned(),
            streams: fields["stream"] == true,
            is_fetch,
            path,
            query,
            fields,
            ..Prompt::default()
        };
        (self.codec().read_fields)(&mut prompt);
        known.add_to(&mut prompt, &entries)?;
        Some(prompt)
    }

    /// Returns the text and the calls of a reply's document.
    pub fn said(self, document: &Verbatim) -> Said<'_> {
        let mut said = Said::default();
        (self.codec().read_reply)(document, &mut said);
        said
    }

    /// Returns what a call in the background gets at once, in place of this whole document.
    pub fn as_queued(self, document: Verbatim) -> Verbatim {
        (self.codec().as_queued)(document)
    }
}

impl Prompt {
    /// Returns the content type and the body that give a whole document to this request.
    pub fn write_body(&self, mut document: Verbatim) -> Body {
        let other_events = document.take(assembly::OTHER_EVENTS).into_items();
        if !self.streams {
            return as_json(&document);
        }
        let mut events = (self.api.codec().events)(document);
        let before_end = events.len().saturating_sub(1).max(1).min(events.len());
        events.splice(before_end..before_end, other_events);
        (self.api.codec().write_stream)(self, events)
    }
}

fn decoded_path(target: &str) -> String {
    let path = target.split_once('?').map_or(target, |(path, _query)| path);
    percent_encoding::percent_decode_str(path.trim_end_matches('/')).decode_utf8_lossy().into()
}

impl Word for Api {
    fn all() -> impl Iterator<Item = Self> {
        (0..APIS.len()).map(Self)
    }

    fn as_str(self) -> &'static str {
        self.codec().name
    }
}

impl From<Api> for &str {
    fn from(api: Api) -> Self {
        api.as_str()
    }
}

impl TryFrom<String> for Api {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::parse(&name).ok_or_else(|| format!("expected one of {}", Self::listed()))
    }
}
