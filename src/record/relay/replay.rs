//! Answers a request from a cassette.

use std::io::Write;
use std::sync::Mutex;

use hyper::StatusCode;
use hyper::http::request::Parts;
use serde_json::json;

use super::answers::Answer;
use super::model_call::ModelCall;
use super::request_kind::{RequestKind, request_line};
use super::tap::{BodyReader, End};
use super::tape::locked;
use crate::cassette::Player;
use crate::model::Prompt;

/// A reply that the relay makes itself.
pub struct OwnReply {
    pub status: StatusCode,
    pub content_type: &'static str,
    pub body: String,
}

impl OwnReply {
    /// Returns an error that each API's clients can show.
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

/// Answers a request that is no model call.
pub fn answer_other(player: &Mutex<Player>, request: &Parts, kind: RequestKind) -> OwnReply {
    let request = request_line(&request.method, &request.uri);
    let mut player = locked(player);
    if let Some(reply) = player.other(&request) {
        let body = reply.to_string();
        return OwnReply { status: StatusCode::OK, content_type: "application/json", body };
    }
    let why = format!("the cassette has no reply to {request}");
    if !matches!(kind, RequestKind::Harmless { is_needed: false, .. }) {
        player.note_mismatch(why.clone());
    }
    OwnReply::error(StatusCode::NOT_FOUND, &why)
}

pub fn answer_call(
    player: &Mutex<Player>,
    mut call: ModelCall,
    prompt: Option<Prompt>,
) -> OwnReply {
    let mut player = locked(player);
    let written = match prompt {
        Some(mut prompt) => {
            player.answer(&mut prompt).map(|reply| prompt.api.write_reply(&prompt, &reply))
        }
        None => {
            let why = "a request to the model was cut off, over 64 MiB, or no JSON object";
            player.note_mismatch(why.to_owned());
            Err(why.to_owned())
        }
    };
    match written {
        Ok((content_type, body)) => {
            // The trace learns of the calls as it would in a live run.
            let end = call.write_all(body.as_bytes()).map_or(End::Broken, |()| End::Complete);
            call.finish(end);
            OwnReply { status: StatusCode::OK, content_type, body }
        }
        Err(why) => {
            call.got(Answer::Status(StatusCode::BAD_REQUEST.as_u16()));
            OwnReply::error(StatusCode::BAD_REQUEST, &why)
        }
    }
}
