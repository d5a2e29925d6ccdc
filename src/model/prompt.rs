//! A request to a model, whichever API carried it.

use serde_json::Value;

use super::Api;
use super::json::{id, string};
use super::reply::{PartialReply, Reply};

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    pub api: Api,
    /// The URL's decoded path, and its query.
    pub target: String,
    pub model: String,
    pub system: Vec<String>,
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    /// The id and the tool of each call that it has a result for, earlier turns included.
    pub results: Vec<(Option<String>, Option<String>)>,
    pub streams: bool,
}

#[derive(Debug, Clone)]
pub enum Message {
    User(String),
    Assistant(Reply),
    /// What a tool gave back. Nothing is kept of it.
    Result,
}

#[derive(Debug, Clone)]
pub struct Tool {
    /// Empty if the request does not name it.
    pub name: String,
    pub namespace: Option<String>,
    pub form: Form,
    pub description: String,
    pub parameters: Vec<String>,
}

/// How a request offers a tool, and so how a reply must call it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Function,
    /// One of chat completions' `functions`, from before it had `tools`.
    LoneFunction,
    FreeText,
    /// The API has an item of its own for it, as Responses has for `shell`.
    BuiltIn,
}

impl Tool {
    /// `schema` is the JSON Schema of its input. A provider's own tool is named by its type.
    pub(super) fn new(fields: &Value, form: Form, schema: &Value) -> Self {
        let kind = fields["type"].as_str().filter(|kind| !["function", "custom"].contains(kind));
        let parameters = schema["properties"].as_object().into_iter().flat_map(|all| all.keys());
        Self {
            name: fields["name"].as_str().or(kind).unwrap_or_default().to_owned(),
            namespace: None,
            form,
            description: string(&fields["description"]).to_owned(),
            parameters: parameters.cloned().collect(),
        }
    }

    /// Returns its name in a trace. An API may spell a built-in tool `googleSearch` or
    /// `google_search`.
    pub fn traced_name(&self) -> String {
        let mut name = String::new();
        for letter in self.name.chars() {
            if self.form == Form::BuiltIn && letter.is_ascii_uppercase() {
                name.extend(['_', letter.to_ascii_lowercase()]);
            } else {
                name.push(letter);
            }
        }
        name
    }
}

impl Prompt {
    /// Adds an earlier reply, which `read` reads as it would a new one. With `goes_on`, it is the
    /// rest of the last message if that is a reply too.
    pub(super) fn add_reply(&mut self, goes_on: bool, read: impl FnOnce(&mut PartialReply)) {
        let mut partial = PartialReply::default();
        read(&mut partial);
        if !(goes_on && matches!(self.messages.last(), Some(Message::Assistant(_)))) {
            self.messages.push(Message::Assistant(Reply::default()));
        }
        if let Some(Message::Assistant(reply)) = self.messages.last_mut() {
            partial.add_to(reply);
        }
    }

    pub(super) fn note_result(&mut self, call_id: &Value, tool: &Value) {
        self.results.push((id(call_id), id(tool)));
    }

    /// Returns the tool of this name, which may have its namespace and a dot in front.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        let in_namespace = |tool: &&Tool| {
            Some((tool.namespace.as_deref(), tool.name.as_str()))
                == name.rsplit_once('.').map(|(space, own)| (Some(space), own))
        };
        self.tools
            .iter()
            .find(|tool| tool.name == name)
            .or_else(|| self.tools.iter().find(in_namespace))
    }

    /// Returns a called tool's name without its namespace, unless that would mean another tool.
    pub fn shortest_name(&self, name: &str) -> String {
        let is_only = |tool: &&Tool| {
            self.tools
                .iter()
                .filter(|other| other.name == tool.name)
                .all(|other| other.namespace == tool.namespace)
        };
        self.tool(name).filter(is_only).map_or(name, |tool| &tool.name).to_owned()
    }

    pub fn user_texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.messages.iter().filter_map(|message| {
            if let Message::User(text) = message { Some(text.as_str()) } else { None }
        })
    }
}
