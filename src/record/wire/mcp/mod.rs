//! Reads MCP: one JSON-RPC message, or one batch, a line.

mod http;
mod skim;
#[cfg(test)]
mod tests;
mod text;

use std::mem::take;

use serde_json::{Value, json};

pub use self::http::McpOverHttp;
use self::skim::{Key, Skimmer, Token};
use self::text::shorten;
use crate::json::Verbatim;

/// A longer message still tells of its call, but not of an input or a list of tools.
const LONGEST_KEPT: usize = 16 << 20;

/// An id that is a string keeps its quotes, so that `1` and `"1"` differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum McpMessage {
    Call {
        id: Option<String>,
        tool: String,
    },
    /// The input of the call just before.
    Given {
        tool: String,
        input: Verbatim,
    },
    List {
        id: String,
    },
    /// Each tool's name, and as text its description and input schema.
    Listed {
        id: String,
        tools: Vec<(String, String)>,
    },
    /// A result or an error, for a request of any kind.
    Reply {
        id: String,
    },
    Cancelled {
        id: String,
    },
    /// A call whose name cannot be read, or such a list of tools.
    Unreadable,
}

/// Reads one direction of one channel, which may carry anything else as well.
#[derive(Default)]
pub struct McpReader {
    skimmer: Skimmer,
    draft: Draft,
    skips_line: bool,
    /// The text since the last message ended.
    source: Vec<u8>,
}

impl McpReader {
    pub fn feed(&mut self, mut bytes: &[u8]) -> Vec<McpMessage> {
        let mut messages = Vec::new();
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.read(&bytes[..end], &mut messages);
            if !self.skimmer.is_between_values() {
                self.abandon_line(&mut messages);
            }
            (self.skips_line, self.source) = (false, Vec::new());
            bytes = &bytes[end + 1..];
        }
        self.read(bytes, &mut messages);
        messages
    }

    pub fn is_within_message(&self) -> bool {
        !self.skimmer.is_between_values()
    }

    fn read(&mut self, piece: &[u8], messages: &mut Vec<McpMessage>) {
        if self.skips_line {
            return;
        }
        let (source, draft) = (&mut self.source, &mut self.draft);
        // A message can end only at a `}`, and is then parsed whole if it has more to tell.
        for piece in piece.split_inclusive(|&byte| byte == b'}') {
            if source.len() < LONGEST_KEPT {
                source.extend(&piece[..piece.len().min(LONGEST_KEPT - source.len())]);
            }
            let mut visit = |path: &[Key], token: Token| match (path, token) {
                ([], Token::ObjectEnd) => take(draft).conclude(&take(source), messages),
                _ => draft.visit(path, token),
            };
            if self.skimmer.feed(piece, &mut visit).is_err() {
                self.skips_line = true;
                return self.abandon_line(messages);
            }
        }
    }

    /// A broken call still counts, since its server may be more lenient than we are.
    fn abandon_line(&mut self, messages: &mut Vec<McpMessage>) {
        self.skimmer = Skimmer::default();
        let draft = take(&mut self.draft);
        if draft.method == Some(Method::Call) {
            messages.push(draft.into_call());
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::Display)]
enum Method {
    #[strum(serialize = "tools/call")]
    Call,
    #[strum(serialize = "resources/read")]
    ReadResource,
    #[strum(serialize = "prompts/get")]
    GetPrompt,
    #[strum(serialize = "tools/list")]
    List,
    #[strum(serialize = "notifications/cancelled")]
    Cancelled,
}

/// Returns whether a call goes by its method, as reading a resource does, and not by a tool's name.
pub fn is_a_method(tool: &str) -> bool {
    tool.parse::<Method>().is_ok()
}

/// What is known of the message whose object is open.
#[derive(Default)]
struct Draft {
    is_json_rpc: bool,
    method: Option<Method>,
    id: Option<String>,
    cancelled_id: Option<String>,
    tool: Option<String>,
    is_reply: bool,
    lists_tools: bool,
}

impl Draft {
    fn visit(&mut self, path: &[Key], token: Token) {
        use Key::*;
        use Token::Text;
        match (path, token) {
            ([Jsonrpc], Text(version)) => self.is_json_rpc = version == "2.0",
            ([Method], Text(method)) => self.method = method.parse().ok(),
            ([Id], _) => self.id = id_of(token),
            ([Params, RequestId], _) => self.cancelled_id = id_of(token),
            ([Params, Name], Text(name)) => self.tool = Some(name.to_owned()),
            ([Result | Error], _) => self.is_reply = true,
            ([Result, Tools, Name], Text(_)) => self.lists_tools = true,
            _ => {}
        }
    }

    /// `source` is its text, with whatever stood before it in a batch.
    fn conclude(self, source: &[u8], messages: &mut Vec<McpMessage>) {
        if !self.is_json_rpc {
            return;
        }
        let text = || str::from_utf8(&source[memchr::memchr(b'{', source)?..]).ok();
        let whole = || serde_json::from_str::<Value>(text()?).ok();
        let given = |tool| {
            Some(McpMessage::Given { tool, input: Verbatim::parse(text()?)?.take("params") })
        };
        match self.method {
            Some(Method::Call) => {
                let input = self.tool.clone().and_then(given);
                messages.extend([self.into_call()].into_iter().chain(input));
            }
            Some(method @ (Method::ReadResource | Method::GetPrompt)) => {
                messages.push(McpMessage::Call { id: self.id, tool: method.to_string() });
                messages.extend(given(method.to_string()));
            }
            Some(Method::List) => messages.extend(self.id.map(|id| McpMessage::List { id })),
            Some(Method::Cancelled) => {
                messages.extend(self.cancelled_id.map(|id| McpMessage::Cancelled { id }));
            }
            None if self.is_reply => {
                let Some(id) = self.id else { return };
                if self.lists_tools {
                    let listed =
                        |whole| McpMessage::Listed { id: id.clone(), tools: tools_in(&whole) };
                    messages.push(whole().map_or(McpMessage::Unreadable, listed));
                }
                messages.push(McpMessage::Reply { id });
            }
            None => {}
        }
    }

    fn into_call(self) -> McpMessage {
        self.tool.map_or(McpMessage::Unreadable, |tool| McpMessage::Call { id: self.id, tool })
    }
}

fn tools_in(reply: &Value) -> Vec<(String, String)> {
    let described = |tool: &Value| {
        let mut name = tool["name"].as_str()?.to_owned();
        shorten(&mut name);
        let schema = without_generated_labels(&tool["inputSchema"], "");
        Some((name, json!([tool["description"], schema]).to_string()))
    };
    reply["result"]["tools"].as_array().into_iter().flatten().filter_map(described).collect()
}

/// Libraries give each part of a schema a title that only repeats its name, and name their dialect.
fn without_generated_labels(schema: &Value, name: &str) -> Value {
    let is_generated = |key: &str, value: &Value| match (key, value.as_str()) {
        ("title", Some(title)) => {
            !title.contains(' ') || title.replace(' ', "_").eq_ignore_ascii_case(name)
        }
        (key, text) => key == "$schema" && text.is_some(),
    };
    match schema {
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(key, value)| !is_generated(key, value));
            kept.map(|(key, value)| (key, without_generated_labels(value, key))).collect()
        }
        Value::Array(items) => {
            items.iter().map(|item| without_generated_labels(item, name)).collect()
        }
        _ => schema.clone(),
    }
}

fn id_of(token: Token) -> Option<String> {
    match token {
        Token::Text(text) => Some(format!("\"{text}\"")),
        Token::Bare(integer) if integer.parse::<i128>().is_ok() => Some(integer.to_owned()),
        // A server in JavaScript answers the id `1.0` with `1`.
        Token::Bare(number) => number.parse::<f64>().ok().map(|number| number.to_string()),
        Token::ObjectStart | Token::ObjectEnd => None,
    }
}
