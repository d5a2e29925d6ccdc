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
    /// It asks a model's provider something, as for an embedding, and its reply names no tool.
    Lookup {
        /// Whether an agent needs the reply, as it does not a count of tokens.
        is_needed: bool,
    },
    /// It may be a report of the agent's own. With `is_sure`, its path is a coding agent's for that.
    Telemetry {
        is_sure: bool,
    },
    /// Any other whose reply names no tool.
    Harmless {
        is_needed: bool,
    },
    /// At OpenAI it only keeps a conversation, while at Mistral it is a model call. The reply tells.
    Conversation,
    /// The tracer reads it, on its way to the relay. The replies of a stream come when they like.
    Mcp {
        is_of_a_stream: bool,
    },
    /// It may be a model call, in an API that we cannot read.
    Unknown,
}

/// Returns `POST /v1/embeddings`, as the log names a request. A query may hold a key.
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

impl RequestKind {
    /// With no `body`, MCP may be taken for [`Self::Unknown`].
    pub fn of(Parts { method, headers, uri, .. }: &Parts, body: Option<&[u8]>) -> Self {
        let by_path = Self::by_path(method, uri.path());
        let accepts = headers.get(ACCEPT).and_then(|types| types.to_str().ok()).unwrap_or_default();
        let opens_a_stream = method == Method::GET && accepts == "text/event-stream";
        // MCP's older transport posts to `/messages` too, and replies on its stream.
        let has_a_session = uri.query().is_some_and(|query| query.starts_with("session"))
            && uri.path().trim_end_matches('/').ends_with("/messages");
        let is_json_rpc = || {
            let message: Value =
                serde_json::from_slice(body.unwrap_or_default()).unwrap_or_default();
            message["jsonrpc"] == "2.0" || message[0]["jsonrpc"] == "2.0"
        };
        let is_mcp = has_a_session
            || ["mcp-session-id", "mcp-protocol-version"]
                .iter()
                .any(|it| headers.contains_key(*it))
            || (!matches!(by_path, Self::ModelCall(_)) && (opens_a_stream || is_json_rpc()));
        if is_mcp { Self::Mcp { is_of_a_stream: opens_a_stream || has_a_session } } else { by_path }
    }

    /// Returns whether its reply could name a tool.
    pub fn may_name_a_tool(self) -> bool {
        !matches!(self, Self::Lookup { .. } | Self::Telemetry { .. } | Self::Harmless { .. })
    }

    fn by_path(method: &Method, path: &str) -> Self {
        let is_in = |folder: &str| path.split('/').any(|name| name == folder);
        let is_in_any = |folders: &[String]| folders.iter().any(|folder| is_in(folder));
        let ends_in = |endings: &[String]| {
            let mut starts =
                endings.iter().filter_map(|it| path.trim_end_matches('/').strip_suffix(it));
            starts.any(|start| start.ends_with(['/', ':']))
        };
        let api = if method == Method::GET { Api::fetched_at(path) } else { Api::called_at(path) };
        match (method, api) {
            (&Method::POST | &Method::GET, Some(api)) => Self::ModelCall(api),
            (&Method::POST, _) if is_in("conversations") => Self::Conversation,
            (&Method::POST, _) if ends_in(&APIS.lookups) => Self::Lookup { is_needed: true },
            (&Method::POST, _) if ends_in(&APIS.token_counts) => Self::Lookup { is_needed: false },
            (&Method::POST, _)
                if coding_agents().any(|(_, it)| is_in_any(&it.telemetry_folders)) =>
            {
                Self::Telemetry { is_sure: true }
            }
            (&Method::POST, _) if ends_in(&APIS.telemetry) => Self::Telemetry { is_sure: false },
            (&Method::POST, _) if ends_in(&APIS.bookkeeping) => Self::Harmless { is_needed: false },
            (&Method::POST, _) if !is_in_any(&APIS.harmless_folders) => Self::Unknown,
            (&Method::GET, _) if is_in("models") => Self::Lookup { is_needed: false },
            _ => Self::Harmless { is_needed: !method.is_safe() },
        }
    }
}
