//! Answers a request from a cassette.

use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::mpsc::Sender;

use hyper::StatusCode;
use hyper::header::HeaderMap;
use hyper::http::request::Parts;
use serde_json::json;

use super::answers::{Answer, ModelCalls};
use super::decode::Decoder;
use super::reading::{End, Keeper, Reader, Reading, keep_reply};
use super::request_kind::RequestKind;
use super::tape::locked;
use crate::cassette::{MAX_CASSETTE, Player};
use crate::parallel::side_by_side;
use crate::record::wire::ToolEvent;
use crate::record::wire::api::{read_request, write_reply};

/// From so many bytes on, reading a request takes longer than starting a thread.
const LONG_REQUEST: usize = 64 << 10;

/// A reply that the relay makes itself.
pub struct Made {
    pub status: StatusCode,
    pub content_type: &'static str,
    pub body: String,
}

impl Made {
    /// An error that each of the four APIs' clients can show.
    fn error(status: StatusCode, message: &str) -> Self {
        let error =
            json!({ "type": "invalid_request_error", "message": format!("assay-diff: {message}") });
        Self {
            status,
            content_type: "application/json",
            body: json!({ "type": "error", "error": error }).to_string(),
        }
    }
}

pub struct Replayer<'a> {
    pub player: &'a Mutex<Player>,
    pub calls: &'a ModelCalls,
    pub events: &'a Sender<ToolEvent>,
}

impl Replayer<'_> {
    /// `body` is as it came, unless it was cut off or over the limit.
    pub fn answer(&self, request: &Parts, kind: RequestKind, body: Option<&[u8]>) -> Made {
        let (method, path) = (&request.method, request.uri.path());
        let body = body.and_then(|body| decoded(&request.headers, body));

        if let RequestKind::ModelCall(_) = kind {
            return self.answer_call(&request.uri.to_string(), body.as_deref());
        }

        let mut player = locked(self.player);
        if let Some(reply) = player.other(&format!("{method} {path}")) {
            return Made {
                status: StatusCode::OK,
                content_type: "application/json",
                body: reply.to_string(),
            };
        }
        let why = format!("the cassette has no reply to {method} {path}");
        if !matches!(kind, RequestKind::Harmless { is_needed: false, .. }) {
            player.note_mismatch(why.clone());
        }
        Made::error(StatusCode::NOT_FOUND, &why)
    }

    fn answer_call(&self, target: &str, body: Option<&[u8]>) -> Made {
        let call = self.calls.begin();
        let bytes = body.unwrap_or_default();
        // The agent waits meanwhile, so a core is spare.
        let (prompt, ()) = side_by_side(
            bytes.len() > LONG_REQUEST,
            || body.and_then(|body| read_request(target, body)),
            || self.read(Reader::Request(Box::default(), call.clone()), None, bytes),
        );
        let mut player = locked(self.player);
        let answered = match &prompt {
            Some(prompt) => {
                player.answer(prompt).map(|answer| write_reply(target, prompt, &answer))
            }
            None => {
                let why = "a request to the model was cut off, over 64 MiB, or no JSON object";
                player.note_mismatch(why.to_owned());
                Err(why.to_owned())
            }
        };
        match answered {
            Ok((content_type, body)) => {
                let keeper =
                    prompt.map(|prompt| keep_reply(prompt.api, self.events.clone(), |_| {}));
                self.read(Reader::Reply(Box::default(), call), keeper, body.as_bytes());
                Made { status: StatusCode::OK, content_type, body }
            }
            Err(why) => {
                call.got(Answer::Status(StatusCode::BAD_REQUEST.as_u16()));
                Made::error(StatusCode::BAD_REQUEST, &why)
            }
        }
    }

    /// The trace learns of tools from the same readers as in a live run.
    fn read(&self, reader: Reader, keeper: Option<Keeper>, body: &[u8]) {
        if let Some(mut reading) = Reading::start(reader, keeper, &HeaderMap::new(), self.events) {
            let end = reading.feed(body).map_or(End::Broken, |()| End::Complete);
            reading.finish(end);
        }
    }
}

fn decoded(headers: &HeaderMap, body: &[u8]) -> Option<Vec<u8>> {
    let mut decoder = Decoder::new(headers, Bounded(Vec::new()))?;
    decoder.feed(body).and_then(|()| decoder.close()).ok()?;
    Some(std::mem::take(&mut decoder.output().0))
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(MAX_CASSETTE - self.0.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
