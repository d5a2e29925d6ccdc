//! What a request is for.

use hyper::Method;
use hyper::header::{ACCEPT, USER_AGENT};
use hyper::http::request::Parts;
use serde_json::Value;

use super::audience::Audience;
use crate::knowledge::{APIS, NETWORK, coding_agents, is_on_the_side};
use crate::model::{Api, KnownEntries};
use crate::url::Origin;

/// What is known of a server before its request is looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Site {
    /// A provider's SDK goes there, by default or by its variable.
    Provider,
    /// `--relay` names it, under any other variable.
    Relayed,
    Other,
}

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
    /// A coding agent asks it for itself, as for its settings, and can do without the reply.
    OnTheSide,
    /// Any other whose reply names no tool.
    Harmless {
        is_needed: bool,
    },
    /// At OpenAI it only keeps a conversation, while at Mistral it is a model call. The reply tells.
    Conversation,
    /// With `is_optional`, it opens the stream on which a server may speak of its own accord.
    Mcp {
        is_optional: bool,
    },
    /// It may be a model call, in an API that we cannot read.
    Unknown,
    /// A download from a package registry, or anything that `pass_through` lists.
    Untouched,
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
        let says_so =
            ["mcp-session-id", "mcp-protocol-version"].iter().any(|it| headers.contains_key(*it));
        let is_mcp = has_a_session
            || says_so
            || (!matches!(by_path, Self::ModelCall(_)) && (opens_a_stream || is_json_rpc()));
        if is_mcp { Self::Mcp { is_optional: says_so && method == Method::GET } } else { by_path }
    }

    /// Under a cassette every server's requests come here, so a path alone makes none a model's.
    pub fn under_cassette(
        request: &Parts,
        body: Option<&[u8]>,
        origin: &Origin,
        site: Site,
        audience: &Audience,
    ) -> Self {
        let Parts { method, uri, headers, .. } = request;
        let client = headers.get(USER_AGENT).and_then(|it| it.to_str().ok()).unwrap_or_default();
        if method != Method::DELETE && NETWORK.is_telemetry(&origin.host, uri.path(), client) {
            return Self::Telemetry { is_sure: true };
        }
        if method != Method::DELETE && is_on_the_side(&origin.host, uri.path()) {
            return Self::OnTheSide;
        }
        if [Method::GET, Method::HEAD].contains(method)
            && audience.scope().is_a_registry(origin, uri.path(), client)
        {
            return Self::Untouched;
        }
        let kind = Self::of(request, body);
        let body = body.unwrap_or_default();
        let is_what_it_seems = match kind {
            Self::Telemetry { is_sure: false } if site == Site::Relayed => {
                audience.seen().models.iter().any(|(own, _)| own == origin)
            }
            _ if site != Site::Other => true,
            Self::Mcp { .. } => true,
            Self::ModelCall(api) => {
                let models = &audience.seen().models;
                let is_known = |(own, path): &(Origin, String)| {
                    own == origin && (path == uri.path() || method == Method::GET)
                };
                models.iter().any(is_known) || asks_a_model(api, uri.path(), body)
            }
            Self::Lookup { .. } => {
                serde_json::from_slice(body).is_ok_and(|it: Value| it["model"].is_string())
            }
            _ => false,
        };
        match is_what_it_seems {
            true => kind,
            false if method == Method::POST => Self::Unknown,
            false => Self::Harmless { is_needed: true },
        }
    }

    /// Returns whether it is something that the agent does, and not a part of how it thinks or reports.
    pub fn is_the_agents_work(self) -> bool {
        matches!(
            self,
            Self::Harmless { .. } | Self::Conversation | Self::Mcp { .. } | Self::Unknown
        )
    }

    /// Returns whether its reply could name a tool.
    pub fn may_name_a_tool(self) -> bool {
        matches!(self, Self::ModelCall(_) | Self::Conversation | Self::Mcp { .. } | Self::Unknown)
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

/// A service may have `/messages` or `/responses` too. Azure leaves the model out of a completion.
fn asks_a_model(api: Api, path: &str, body: &[u8]) -> bool {
    api.read_request(path, body, &mut KnownEntries::default()).is_some_and(|prompt| {
        let is_in_path = !prompt.model.is_empty() && prompt.fields["model"].is_null();
        let has_a_model = !prompt.model.is_empty() || path.ends_with("/completions");
        is_in_path || (has_a_model && !prompt.messages.is_empty())
    })
}
