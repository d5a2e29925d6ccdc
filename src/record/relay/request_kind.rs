//! What a request is for.

use hyper::header::ACCEPT;
use hyper::http::request::Parts;
use hyper::{Method, Uri};
use serde_json::Value;

use crate::knowledge::{APIS, coding_agents};
use crate::model::Api;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RequestKind {
    ModelCall(Api),
    /// It names no tool.
    Harmless {
        /// Whether a cassette keeps its reply.
        is_stored: bool,
        /// Whether a replay that cannot answer it has gone astray.
        is_needed: bool,
    },
    /// At OpenAI it only keeps a conversation, while at Mistral it is a model call. The reply tells.
    Conversation,
    /// The tracer reads it, on its way to the relay.
    Mcp,
    /// It may be a model call, in an API that we cannot read.
    Unknown,
}

/// Returns `POST /v1/embeddings`, as a cassette and the log name a request. A query may hold a key.
pub fn request_line(method: &Method, uri: &Uri) -> String {
    format!("{method} {}", uri.path())
}

/// Returns whether the reply to a [`RequestKind::Conversation`] holds nothing that a model said.
pub fn only_keeps_a_conversation(reply: &[u8]) -> bool {
    let reply: Value = serde_json::from_slice(reply).unwrap_or_default();
    reply.as_object().is_some_and(|fields| {
        ["outputs", "output", "choices"].iter().all(|key| !fields.contains_key(*key))
    })
}

fn is_mcp(Parts { method, headers, uri, .. }: &Parts, body: Option<&[u8]>) -> bool {
    let accepts = headers.get(ACCEPT).and_then(|types| types.to_str().ok()).unwrap_or_default();
    let opens_a_stream = method == Method::GET && accepts == "text/event-stream";
    // MCP's older transport posts to `/messages` too.
    let has_a_session = uri.query().is_some_and(|query| query.starts_with("session"))
        && uri.path().trim_end_matches('/').ends_with("/messages");
    let is_json_rpc = || {
        let message: Value = serde_json::from_slice(body.unwrap_or_default()).unwrap_or_default();
        message["jsonrpc"] == "2.0" || message[0]["jsonrpc"] == "2.0"
    };
    let is_model_call =
        matches!(RequestKind::by_path(method, uri.path()), RequestKind::ModelCall(_));
    has_a_session
        || ["mcp-session-id", "mcp-protocol-version"].iter().any(|name| headers.contains_key(*name))
        || (!is_model_call && (opens_a_stream || is_json_rpc()))
}

impl RequestKind {
    /// With no `body`, MCP may be taken for [`Self::Unknown`].
    pub fn of(request: &Parts, body: Option<&[u8]>) -> Self {
        if is_mcp(request, body) {
            Self::Mcp
        } else {
            Self::by_path(&request.method, request.uri.path())
        }
    }

    fn by_path(method: &Method, path: &str) -> Self {
        let harmless = |is_stored, is_needed| Self::Harmless { is_stored, is_needed };
        let is_in = |folder: &str| path.split('/').any(|name| name == folder);
        let is_in_any = |folders: &[String]| folders.iter().any(|folder| is_in(folder));
        let is_telemetry = || coding_agents().any(|(_, agent)| is_in_any(&agent.telemetry_folders));
        let action = path.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
        let ends_in = |actions: &[String]| actions.iter().any(|known| known == action);
        let api = if method == Method::GET { Api::fetched_at(path) } else { Api::called_at(path) };
        match (method, api) {
            (&Method::POST | &Method::GET, Some(api)) => Self::ModelCall(api),
            (&Method::POST, _) if path.ends_with("/responses/compact") => harmless(false, true),
            (&Method::POST, _) if is_in("conversations") => Self::Conversation,
            (&Method::POST, _) if ends_in(&APIS.lookups) => harmless(true, true),
            (&Method::POST, _) if ends_in(&APIS.token_counts) => harmless(true, false),
            (&Method::POST, _) if ends_in(&APIS.bookkeeping) || is_telemetry() => {
                harmless(false, false)
            }
            (&Method::POST, _) if !is_in_any(&APIS.harmless_folders) => Self::Unknown,
            (&Method::GET, _) => harmless(is_in("models"), false),
            _ => harmless(false, !method.is_safe()),
        }
    }
}
