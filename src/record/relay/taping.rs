//! What a cassette does with a request: answers it, or keeps the reply that it is about to get.

use std::io::Write;

use hyper::HeaderMap;
use hyper::http::request::Parts;
use serde_json::json;

use super::answers::Answer;
use super::decode::Bounded;
use super::model_call::{Audience, ModelCall};
use super::request_kind::RequestKind;
use super::tap::{BodyReader, End, WholeBody};
use super::upstream::Upstream;
use crate::cassette::{self, CASSETTE, Deck, Headers, HttpReply, HttpRequest, Purpose};
use crate::json::Verbatim;
use crate::record::tape::Tape;

/// A request that came to a relay under a cassette.
pub struct Taping<'a> {
    pub audience: &'a Audience,
    pub kind: RequestKind,
    pub sent: HttpRequest,
    /// Whether the relay's variable is one that a provider's SDK reads.
    is_at_a_provider: bool,
}

/// What becomes of a request that is no call to a model.
pub enum Fate {
    Answered(HttpReply),
    /// It goes to the upstream. Its reply is recorded, if it has a number.
    Forwarded(Option<usize>),
}

pub fn text_headers(headers: &HeaderMap) -> Headers {
    let text = |value: &[u8]| String::from_utf8_lossy(value).into_owned();
    headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect()
}

fn reply(status: u16, content_type: &str, body: String) -> HttpReply {
    let headers = vec![("content-type".to_owned(), content_type.to_owned())];
    HttpReply { status, headers, body: body.into_bytes() }
}

/// Returns a reply of the relay's own, as text.
pub fn own_reply(status: u16, message: &str) -> HttpReply {
    reply(status, "text/plain; charset=utf-8", format!("assay-diff: {message}\n"))
}

/// Returns an error that each API's clients can show.
fn refusal(status: u16, why: &str) -> HttpReply {
    let error = json!({ "type": "invalid_request_error", "message": format!("assay-diff: {why}") });
    reply(status, "application/json", json!({ "type": "error", "error": error }).to_string())
}

impl<'a> Taping<'a> {
    /// `body` is decoded.
    pub fn new(
        audience: &'a Audience,
        upstream: &Upstream,
        request: &Parts,
        kind: RequestKind,
        body: Vec<u8>,
    ) -> Self {
        let sent = HttpRequest {
            method: request.method.to_string(),
            origin: upstream.stored_origin(),
            target: request.uri.path_and_query().map_or("/", |target| target.as_str()).to_owned(),
            headers: text_headers(&request.headers),
            body,
            is_for_a_model: matches!(kind, RequestKind::Lookup { .. } | RequestKind::Conversation),
        };
        Self { audience, kind, sent, is_at_a_provider: upstream.is_a_providers() }
    }

    /// Answers a call to a model. The trace learns of the reply as it would in a live run.
    pub fn answer_call(&self, mut call: ModelCall) -> HttpReply {
        let mut deck = self.audience.tape.deck().expect("a cassette is being played");
        // Only a call that was redirected has an exchange.
        if deck.has_exchange_at(&self.sent) {
            let number = deck.http(&self.sent);
            if let Some(redirect) = deck.answer_http(number, &self.sent) {
                return redirect;
            }
        }
        let Some((number, prompt)) = call.take_on_tape() else {
            let why = "a request to the model was cut off, over 64 MiB, or no JSON object";
            deck.note_mismatch(why.to_owned());
            call.got(Answer::Status(400));
            return refusal(400, why);
        };
        let answer = deck.answer_call(number, &prompt);
        drop(deck);
        let error = match answer {
            Ok(cassette::Answer::Document(document)) => {
                let (content_type, body) = prompt.write_body(document);
                let end = call.write_all(body.as_bytes()).map_or(End::Broken, |()| End::Complete);
                call.finish(end);
                return reply(200, content_type, body);
            }
            Ok(cassette::Answer::Error { status, body: Verbatim::String(text) }) => {
                reply(status, "text/plain", text)
            }
            Ok(cassette::Answer::Error { status, body }) => {
                reply(status, "application/json", body.to_string())
            }
            Err(why) => refusal(400, &why),
        };
        call.got(Answer::Status(error.status));
        error
    }

    /// Decides on any other request.
    pub fn fate(&self) -> Fate {
        let mut deck = self.audience.tape.deck().expect("there is a cassette");
        let is_left_out = match self.kind {
            RequestKind::Telemetry { is_sure } => is_sure || self.is_at_a_provider,
            RequestKind::Mcp { is_of_a_stream } => is_of_a_stream,
            _ => false,
        };
        let number = (!is_left_out).then(|| deck.http(&self.sent));
        let Some((_, purpose)) = deck.playing() else { return Fate::Forwarded(number) };
        if let Some(reply) = number.and_then(|number| deck.answer_http(number, &self.sent)) {
            return Fate::Answered(reply);
        }
        let is_mcp = matches!(self.kind, RequestKind::Mcp { .. });
        let is_forwarded = if is_mcp {
            !deck.has_exchange_at(&self.sent)
        } else {
            // A provider would want a key.
            purpose == Purpose::Upgrade
                && !is_left_out
                && !self.is_at_a_provider
                && !self.sent.is_for_a_model
        };
        if is_forwarded {
            return Fate::Forwarded(number.filter(|_| purpose == Purpose::Upgrade));
        }
        let why = format!("the cassette has no reply to {}", deck.stored_line(&self.sent));
        if !is_left_out && self.is_needed(&deck) {
            deck.note_mismatch(why.clone());
        }
        // That status is how a server says that it has no stream to offer.
        Fate::Answered(refusal(if is_mcp && is_left_out { 405 } else { 404 }, &why))
    }

    /// Returns whether a replay that cannot answer this request has gone astray. Only a recording of
    /// this version shows that the agent did not make it before.
    fn is_needed(&self, deck: &Deck) -> bool {
        let is_whole = deck
            .playing()
            .is_some_and(|(it, _)| it.schema == CASSETTE && it.recorded_under.is_some());
        let is_strict =
            is_whole && !self.is_at_a_provider && !deck.is_coding_agent(&self.sent.headers);
        match self.kind {
            RequestKind::Lookup { is_needed } => is_needed,
            RequestKind::Harmless { is_needed } => is_needed || is_strict,
            RequestKind::Telemetry { .. } => is_strict,
            _ => true,
        }
    }

    /// Returns what records the reply to this request. A stream may be left before its end.
    pub fn recorder(self, number: usize, head: HttpReply) -> Box<dyn BodyReader> {
        let (tape, sent) = (self.audience.tape.clone(), self.sent);
        Box::new(WholeBody(Bounded::default(), move |body: &[u8], end| {
            if end == End::Broken {
                return note_loss(&tape, &sent);
            }
            let reply = HttpReply { body: body.to_vec(), ..head.clone() };
            tape.deck().iter_mut().for_each(|deck| deck.hear_http(number, &sent, reply.clone()));
        }))
    }
}

fn note_loss(tape: &Tape, sent: &HttpRequest) {
    if let Some(mut deck) = tape.deck() {
        let line = deck.stored_line(sent);
        deck.note_loss(format!(
            "the reply to {line} was cut off, over 64 MiB, or in an unknown encoding"
        ));
    }
}
