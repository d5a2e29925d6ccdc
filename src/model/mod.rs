//! The model APIs. Each is one file, which reads a request, reads a reply and writes a reply.
//!
//! The trace and the cassette both take what they know of a call from here.

mod chat;
mod gemini;
mod json;
mod messages;
mod outgoing;
mod prompt;
mod reader;
mod reply;
mod responses;
#[cfg(test)]
mod tests;

use encoding_rs::UTF_8;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[cfg(test)]
pub use self::prompt::{Form, Tool};
pub use self::prompt::{Message, Prompt};
pub use self::reader::{ReplyReader, ReplyState};
pub use self::reply::{PartialReply, Reply};
use crate::text::Word;

const APIS: &[Codec] = &[chat::CODEC, responses::CODEC, messages::CODEC, gemini::CODEC];

/// The most bytes of one request or reply that are read.
pub const MAX_BODY: usize = 64 << 20;

/// All that is particular to one API.
struct Codec {
    /// What a cassette calls it.
    name: &'static str,
    /// Whether a POST to this URL path asks for a model's reply. Gateways put anything in front.
    is_called_at: fn(&str) -> bool,
    /// Whether a GET of this path fetches the reply to an earlier call.
    is_fetched_at: fn(&str) -> bool,
    read_request: fn(&Value, &mut Prompt),
    /// Adds a whole reply, or one event of a stream, to what has come so far.
    read_reply: fn(&Value, &mut PartialReply),
    /// Its third argument must stand in each id of the reply.
    write_reply: fn(&Prompt, &Reply, &str) -> Written,
}

/// A reply's body: one document, or server-sent events.
enum Written {
    Document(Value),
    Events(Vec<Value>),
}

/// One of the [`APIS`], by its place among them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

    /// Returns `None` if the body is no JSON object.
    pub fn read_request(self, target: &str, body: &[u8]) -> Option<Prompt> {
        let documents = json::parse(&UTF_8.decode_with_bom_removal(body).0)?;
        let [request @ Value::Object(_)] = &documents[..] else { return None };
        let path = decoded_path(target);
        let in_path = path.rsplit_once("/models/").and_then(|(_, rest)| rest.rsplit_once(':'));
        let mut prompt = Prompt {
            api: self,
            target: [path.as_str(), target.find('?').map_or("", |at| &target[at..])].concat(),
            model: in_path.map_or(json::string(&request["model"]), |(model, _)| model).to_owned(),
            streams: request["stream"] == true,
            ..Prompt::default()
        };
        (self.codec().read_request)(request, &mut prompt);
        Some(prompt)
    }

    /// Returns the content type and the body that give a reply, whose first id names it, to a
    /// request.
    pub fn write_reply(self, prompt: &Prompt, reply: &Reply) -> (&'static str, String) {
        let events = match (self.codec().write_reply)(prompt, reply, &reply.ids[0]) {
            Written::Document(document) => return ("application/json", document.to_string()),
            Written::Events(events) => events,
        };
        let event = |data: &Value| match (data.as_str(), data["type"].as_str()) {
            (Some(word), _) => format!("data: {word}\n\n"),
            (None, Some(name)) => format!("event: {name}\ndata: {data}\n\n"),
            (None, None) => format!("data: {data}\n\n"),
        };
        ("text/event-stream", events.iter().map(event).collect())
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
