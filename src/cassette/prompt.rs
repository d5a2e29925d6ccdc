//! A request to a model and its reply, whichever API carried them.

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub enum Api {
    ChatCompletions,
    Responses,
    Messages,
    Gemini,
}

#[derive(Debug, Clone)]
pub struct Prompt {
    pub api: Api,
    pub model: String,
    pub system: Vec<String>,
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    pub streams: bool,
}

#[derive(Debug, Clone)]
pub enum Message {
    User(String),
    Assistant(Reply),
    /// What a tool gave back. Nothing is kept of it.
    Result,
}

#[derive(Debug, Clone, Default)]
pub struct Reply {
    /// Whatever a later request may know it by: its own id, and those of its items and calls.
    pub ids: Vec<String>,
    pub text: String,
    /// Each tool with its input.
    pub calls: Vec<(String, Value)>,
}

#[derive(Debug, Clone)]
pub struct Tool {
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

impl Prompt {
    pub fn new(api: Api, model: &str, streams: bool) -> Self {
        let (system, messages, tools) = Default::default();
        Self { api, model: model.to_owned(), system, messages, tools, streams }
    }

    /// The tool of this name, which may have its namespace and a dot in front.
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

    /// A called tool's name without its namespace, unless that would mean another tool.
    pub(super) fn shortest_name(&self, name: &str) -> String {
        let is_only = |tool: &&Tool| {
            self.tools
                .iter()
                .filter(|other| other.name == tool.name)
                .all(|other| other.namespace == tool.namespace)
        };
        self.tool(name).filter(is_only).map_or(name, |tool| &tool.name).to_owned()
    }

    pub(super) fn user_texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.messages.iter().filter_map(|message| {
            if let Message::User(text) = message { Some(text.as_str()) } else { None }
        })
    }
}
