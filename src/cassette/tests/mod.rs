//! A deck on its own, with no relay and no tracer.

mod choosing;
mod converse;
mod http;
mod interactions;
mod properties;
mod replies;
mod requests;
mod secrets;
mod streams;
mod variables;
mod varying;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::*;
use crate::digest::Digest;
use crate::json::Verbatim;
use crate::model::{Api, Prompt, ReplyReader, ReplyState};
use crate::run::BuiltInRoot;
use crate::secret::{Secrets, made_up};

const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";
const MESSAGES: &str = "/v1/messages";
const GEMINI: &str = "/v1beta/models/m:generateContent";

/// Where and when a run takes place.
#[derive(Clone)]
struct Place {
    work: &'static str,
    environment: BTreeMap<String, String>,
    exceptions: Exceptions,
    now: fn() -> Timestamp,
}

fn here() -> Place {
    let now = || "2027-01-01T12:00:00Z".parse().unwrap();
    Place { work: "/w", environment: BTreeMap::new(), exceptions: Exceptions::default(), now }
}

fn elsewhere() -> Place {
    Place { work: "/other", now: || "2027-05-07T03:00:00Z".parse().unwrap(), ..here() }
}

impl Place {
    fn with(mut self, name: &str, value: &str) -> Self {
        self.environment.insert(name.to_owned(), value.to_owned());
        self
    }

    fn deck(self, model: &ModelSource) -> Deck {
        let roots = [(BuiltInRoot::Work, self.work.to_owned()), (BuiltInRoot::Home, "/h".into())];
        let setting = Setting {
            roots: TextRoots::new(roots),
            secrets: Secrets::of(&self.environment, &[]),
            environment: self.environment,
            exceptions: self.exceptions,
            now: self.now,
        };
        Deck::new(model, setting).unwrap()
    }

    fn recording(self) -> Deck {
        self.deck(&ModelSource::Recorded { replaced: Cassette::default() })
    }

    /// The cassette goes through its text, as it does between two runs.
    fn playing(self, cassette: &Cassette) -> Deck {
        let cassette = serde_json::from_str(&cassette.to_text()).unwrap();
        self.deck(&ModelSource::Replayed {
            cassette,
            sha256: Digest::of(b""),
            purpose: Purpose::Test,
        })
    }
}

fn prompt(target: &str, request: &impl ToString) -> Prompt {
    Api::called_at(target)
        .unwrap()
        .read_request(target, request.to_string().as_bytes(), &mut Default::default())
        .unwrap()
}

fn read(api: Api, body: impl AsRef<[u8]>) -> ReplyReader {
    let mut reader = ReplyReader::new(api);
    reader.feed(body.as_ref(), &mut |_| {});
    reader.finish(&mut |_| {});
    reader
}

impl Deck {
    fn live(&mut self, target: &str, request: &impl ToString, body: &impl ToString) {
        self.live_bytes(target, request, body.to_string().as_bytes());
    }

    fn live_bytes(&mut self, target: &str, request: &impl ToString, body: &[u8]) {
        let prompt = prompt(target, request);
        let (number, reader) = (self.call(&prompt, &Vec::new()), read(prompt.api, body));
        self.hear(number, &prompt, &reader.reply, reader.state() == ReplyState::Whole);
    }

    fn live_error(&mut self, request: &Value, status: u16, body: &Value) {
        let number = self.call(&prompt(CHAT, request), &Vec::new());
        self.hear_error(number, status, body.to_string().as_bytes());
    }

    /// Returns the document that the reply's body adds up to, an error's status, or null.
    fn ask_verbatim(&mut self, target: &str, request: &impl ToString) -> Verbatim {
        let prompt = prompt(target, request);
        let number = self.call(&prompt, &Vec::new());
        match self.answer_call(number, &prompt) {
            Ok(Answer::Document(it)) => read(prompt.api, prompt.write_body(it).1).reply.document,
            Ok(Answer::Error { status, .. }) => usize::from(status).into(),
            Err(_) => Verbatim::Null,
        }
    }

    fn ask(&mut self, target: &str, request: &impl ToString) -> Value {
        self.ask_verbatim(target, request).to_string().parse().unwrap()
    }

    /// Returns the text of a reply on chat completions.
    fn hear_text(&mut self, request: &Value) -> String {
        let reply = self.ask(CHAT, request);
        reply["choices"][0]["message"]["content"].as_str().map_or(reply.to_string(), str::to_owned)
    }

    fn cassette(&mut self) -> Cassette {
        self.finish().draft.unwrap().to_cassette().ok().unwrap()
    }

    /// Returns all that would keep a gate from passing.
    fn objections(&mut self) -> Vec<String> {
        let Played { mismatches, unasked, stale, other_api, .. } = self.finish().played;
        let unasked = unasked.iter().map(|place| format!("{place} was never asked for"));
        let moved = other_api.then(|| "another API".to_owned());
        mismatches.into_iter().chain(unasked).chain(stale.into_keys()).chain(moved).collect()
    }
}

const NONE: [&str; 0] = [];

/// A request on chat completions. `said` alternates between the user and the assistant.
fn chat(system: &str, said: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    let said = roles.zip(said).map(|(role, text)| json!({ "role": role, "content": text }));
    let system = json!({ "role": "system", "content": system });
    json!({ "model": "m", "messages": Vec::from_iter([system].into_iter().chain(said)) })
}

fn saying(text: &str) -> Value {
    let message = json!({ "role": "assistant", "content": text });
    json!({ "choices": [{ "index": 0, "message": message, "finish_reason": "stop" }] })
}

fn calling(id: &str, tool: &str, input: &Value) -> Value {
    let function = json!({ "name": tool, "arguments": input.to_string() });
    let calls = json!([{ "id": id, "type": "function", "function": function }]);
    let message = json!({ "role": "assistant", "tool_calls": calls });
    json!({ "choices": [{ "index": 0, "message": message, "finish_reason": "tool_calls" }] })
}

/// Returns the request that answers a reply's one call.
fn answering(request: &Value, reply: &Value, result: &str) -> Value {
    let (mut next, message) = (request.clone(), &reply["choices"][0]["message"]);
    let result = json!({ "role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": result });
    next["messages"].as_array_mut().unwrap().extend([message.clone(), result]);
    next
}

fn offering(tool: &str) -> Value {
    let mut request = chat("Be careful.", &["Go."]);
    request["tools"] = json!([{ "type": "function", "function": { "name": tool } }]);
    request
}

/// Records one call of a tool that gave this result.
fn record_call(mut deck: Deck, input: &Value, result: &str) -> Deck {
    let (first, reply) = (offering("read_file"), calling("call_live", "read_file", input));
    deck.live(CHAT, &first, &reply);
    deck.live(CHAT, &answering(&first, &reply, result), &saying("Done."));
    deck
}

/// Replays that call, and returns the input that the tool was given.
fn replay_call(deck: &mut Deck, result: &str) -> Value {
    let reply = deck.ask(CHAT, &offering("read_file"));
    assert_eq!(deck.hear_text(&answering(&offering("read_file"), &reply, result)), "Done.");
    let call = &reply["choices"][0]["message"]["tool_calls"][0];
    call["function"]["arguments"].as_str().unwrap().parse().unwrap()
}

fn recorded(exchanges: &[(Value, &str)]) -> Cassette {
    let mut deck = here().recording();
    exchanges.iter().for_each(|(request, text)| deck.live(CHAT, request, &saying(text)));
    deck.cassette()
}

fn by_hand(conversations: &Value) -> Deck {
    let text = json!({ "schema": CASSETTE, "conversations": conversations }).to_string();
    here().playing(&serde_json::from_str(&text).unwrap())
}

fn replies_of(cassette: &Cassette) -> Value {
    serde_json::to_string(&cassette.conversations).unwrap().parse().unwrap()
}
