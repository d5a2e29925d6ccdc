//! What a cassette does with a request: answers it, or keeps the reply that it is about to get.

use std::io::Write;

use http_body_util::{Either, Full};
use hyper::body::Bytes;
use hyper::header::{CONTENT_LENGTH, HeaderName, HeaderValue, TRANSFER_ENCODING};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Response, StatusCode};
use serde_json::json;

use super::answers::Answer;
use super::audience::Audience;
use super::decode::Bounded;
use super::model_call::ModelCall;
use super::request_kind::{RequestKind, Site};
use super::sessions::{OpenStream, StreamRecorder};
use super::tap::{BodyReader, End, Tap, WholeBody};
use crate::cassette::{self, CASSETTE, Deck, Headers, HttpReply, HttpRequest, Purpose};
use crate::json::Verbatim;
use crate::url::Origin;

/// The most bytes of a service's reply that a cassette takes.
const LARGEST_STORED: usize = 16 << 20;

/// The upstream's reply, or one of our own.
pub type Outgoing = Response<Either<Tap, Either<Full<Bytes>, OpenStream>>>;

/// A request that came to the server under a cassette that is being recorded or played.
pub struct Taping<'a> {
    audience: &'a Audience,
    kind: RequestKind,
    site: Site,
    pub origin: Origin,
    pub sent: HttpRequest,
}

/// What becomes of a request that is no call to a model.
pub enum Fate {
    Answered(Box<Outgoing>),
    /// It goes to the upstream. Its reply is recorded, if it has a number.
    Forwarded(Option<usize>),
}

/// A header that HTTP cannot carry is left out, as is one that would frame the body anew.
pub fn outgoing(HttpReply { status, headers, body }: HttpReply) -> Outgoing {
    let mut reply = Response::new(Either::Right(Either::Left(body.into())));
    *reply.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    for (name, value) in headers {
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
            && ![CONTENT_LENGTH, TRANSFER_ENCODING].contains(&name)
        {
            reply.headers_mut().append(name, value);
        }
    }
    reply
}

pub fn text_headers(headers: &HeaderMap) -> Headers {
    let text = |value: &[u8]| String::from_utf8_lossy(value).into_owned();
    headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect()
}

fn reply(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> HttpReply {
    let headers = vec![("content-type".to_owned(), content_type.to_owned())];
    HttpReply { status, headers, body: body.into() }
}

/// Returns a reply of our own, as text.
pub fn own_reply(status: u16, message: &str) -> HttpReply {
    reply(status, "text/plain; charset=utf-8", format!("assay-diff: {message}\n"))
}

/// Returns an error that each API's clients can show.
fn refusal(status: u16, why: &str) -> HttpReply {
    let message = format!("assay-diff: {why}");
    let error = json!({ "type": "invalid_request_error", "message": message });
    let body = json!({ "type": "error", "error": error, "message": message });
    reply(status, "application/json", body.to_string())
}

impl<'a> Taping<'a> {
    /// `body` is decoded.
    pub fn new(
        audience: &'a Audience,
        origin: &Origin,
        site: Site,
        request: &Parts,
        kind: RequestKind,
        body: Vec<u8>,
    ) -> Self {
        let sent = HttpRequest {
            method: request.method.to_string(),
            origin: audience.scope().stored_origin(origin),
            target: request.uri.path_and_query().map_or("/", |target| target.as_str()).to_owned(),
            headers: text_headers(&request.headers),
            body,
            is_excused: kind == RequestKind::OnTheSide,
            is_for_a_model: matches!(kind, RequestKind::Lookup { .. } | RequestKind::Conversation),
        };
        if let Some(mut deck) = audience.tape.deck() {
            deck.vault().settings.note_url(&format!("{}{}", sent.origin, sent.target));
        }
        Self { audience, kind, site, origin: origin.clone(), sent }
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
                let end = call.write_all(&body).map_or(End::Broken, |()| End::Complete);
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
        let Audience { tape, sessions, .. } = self.audience;
        let is_left_out = matches!(
            self.kind,
            RequestKind::Telemetry { .. } | RequestKind::Mcp { is_optional: true }
        );
        if self.kind == RequestKind::Untouched || (is_left_out && !tape.is_playing()) {
            return Fate::Forwarded(None);
        }
        let mut deck = tape.deck().expect("there is a cassette");
        let number = (!is_left_out).then(|| deck.http(&self.sent));
        if let Some(reply) = number.and_then(|number| deck.answer_http(number, &self.sent)) {
            return Fate::Answered(self.recorded(reply).into());
        }
        // A provider would want a key.
        let needs_no_key = self.site != Site::Provider && !self.sent.is_for_a_model;
        let is_recorded = match deck.playing() {
            None => true,
            Some((_, Purpose::Upgrade)) => needs_no_key,
            Some((_, Purpose::Download)) => {
                needs_no_key
                    && self.kind.is_the_agents_work()
                    && ["GET", "HEAD"].contains(&&*self.sent.method)
            }
            Some(_) => false,
        };
        if let (Some(number), true) = (number, is_recorded) {
            drop(deck);
            let is_answered_elsewhere = sessions.await_reply(number, &self.sent, tape);
            return Fate::Forwarded(Some(number).filter(|_| !is_answered_elsewhere));
        }
        let why = format!("the cassette has no reply to {}", deck.stored_line(&self.sent));
        if self.sent.headers.iter().any(|(name, value)| name == "upgrade" && value != "h2c") {
            let entry = self.audience.scope().entry_for(&self.origin);
            self.audience.obstacles().add(entry, "was asked to leave HTTP, as for a WebSocket");
        } else if self.is_needed(&deck) {
            deck.note_mismatch(why.clone());
        }
        // That status is how a server says that it has no stream to offer.
        let is_a_stream = self.kind == RequestKind::Mcp { is_optional: true };
        Fate::Answered(outgoing(refusal(if is_a_stream { 405 } else { 404 }, &why)).into())
    }

    /// Returns a reply of the cassette as it goes out.
    fn recorded(&self, mut reply: HttpReply) -> Outgoing {
        let sessions = &self.audience.sessions;
        if let Some(stream) = sessions.reopen(&self.sent, &reply) {
            return outgoing(reply).map(|_| Either::Right(Either::Right(stream)));
        }
        sessions.divert(&self.sent, &mut reply);
        let length = reply.headers.iter().find(|(name, _)| name == CONTENT_LENGTH.as_str());
        let length = length.and_then(|(_, length)| length.parse::<u64>().ok());
        let mut reply = outgoing(reply);
        if let Some(length) = length.filter(|_| self.sent.method == "HEAD") {
            reply.headers_mut().insert(CONTENT_LENGTH, length.into());
        }
        reply
    }

    /// Returns whether a replay that cannot answer this request has gone astray. Only a recording of
    /// this version shows that the agent did not make it before.
    fn is_needed(&self, deck: &Deck) -> bool {
        let is_whole = deck
            .playing()
            .is_some_and(|(it, _)| it.schema == CASSETTE && it.recorded_under.is_some());
        let is_strict =
            is_whole && self.site != Site::Provider && !deck.is_coding_agent(&self.sent.headers);
        match self.kind {
            RequestKind::Lookup { is_needed } => is_needed,
            RequestKind::Harmless { is_needed } => is_needed || is_strict,
            RequestKind::Telemetry { .. } | RequestKind::Mcp { is_optional: true } => false,
            RequestKind::OnTheSide => false,
            _ => true,
        }
    }

    /// Returns what records the reply to this request. A stream may be left before its end.
    pub fn recorder(self, number: usize, head: HttpReply) -> Option<Box<dyn BodyReader>> {
        // A replay's 404 serves as well as any other failure.
        if self.kind == RequestKind::OnTheSide && head.status >= 400 {
            return None;
        }
        let (audience, sent, own_head) = (self.audience.clone(), self.sent.clone(), head.clone());
        let entry = audience.scope().entry_for(&self.origin);
        let whole = Box::new(WholeBody(Bounded::default(), move |body: &[u8], end| {
            if body.len() > LARGEST_STORED {
                audience
                    .obstacles()
                    .add(entry.clone(), "gave a reply of over 16 MiB, too large to store");
            } else if end != End::Broken {
                let reply = HttpReply { body: body.to_vec(), ..own_head.clone() };
                audience.tape.hear_http(number, &sent, reply);
            } else if let Some(mut deck) = audience.tape.deck() {
                let line = deck.stored_line(&sent);
                deck.note_loss(format!(
                    "the reply to {line} was cut off, or in an unknown encoding"
                ));
            }
        }));
        if !matches!(self.kind, RequestKind::Mcp { .. }) || self.sent.method != "GET" {
            return Some(whole);
        }
        let (sessions, tape) = (self.audience.sessions.clone(), self.audience.tape.clone());
        let (sent, state) = (self.sent, Default::default());
        Some(Box::new(StreamRecorder { sessions, tape, number, sent, head, whole, state }))
    }
}
