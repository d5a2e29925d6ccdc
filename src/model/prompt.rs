//! A request to a model, whichever API carried it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::Api;
use super::reply::{Call, Said};
use crate::json::{Verbatim, object};

/// The fields that may hold a message's content, in one API or another.
pub(super) const CONTENT_FIELDS: [&str; 2] = ["content", "parts"];

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    pub api: Api,
    /// The URL's decoded path, and each `NAME=VALUE` of its query.
    pub path: String,
    pub query: Vec<String>,
    pub model: String,
    /// Every field of the body as it was sent, but for the messages and any tools inside a setting.
    pub fields: Verbatim,
    /// The system text is among them.
    pub messages: Vec<Arc<Message>>,
    pub tools: Vec<Tool>,
    pub streams: bool,
    /// Whether it only asks for the reply to an earlier call, whose id ends its path.
    pub is_fetch: bool,
}

#[derive(Debug)]
pub struct Message {
    pub role: Role,
    /// Objects, as they were sent. Only a reply can take several.
    pub pieces: Vec<Verbatim>,
    /// A number that only an equal message has.
    pub identity: u64,
    calls: OnceLock<Vec<(Option<String>, String)>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Role {
    System,
    /// The user, or anyone else whom no other role fits.
    User,
    Assistant,
    /// What a tool gave back. It names its call by an id, or else by the tool.
    Result {
        call_id: Option<String>,
        tool: Option<String>,
        /// Whether the API's own flag says that the call failed.
        has_failed: bool,
    },
}

#[derive(Debug, Clone)]
pub struct Tool {
    /// Empty if the request does not name it.
    pub name: String,
    pub namespace: Option<String>,
    pub form: Form,
    /// All that the request says of it. The schema of its input is `parameters`, in any API.
    pub definition: Verbatim,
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

impl Role {
    pub(super) fn result(call_id: &Verbatim, tool: &Verbatim, has_failed: bool) -> Self {
        let [call_id, tool] = [call_id, tool].map(|value| value.name().map(str::to_owned));
        Self::Result { call_id, tool, has_failed }
    }
}

impl Message {
    pub(super) fn new(role: Role, pieces: Vec<Verbatim>) -> Arc<Self> {
        let mut hasher = DefaultHasher::new();
        (&role, &pieces).hash(&mut hasher);
        Arc::new(Self { role, pieces, identity: hasher.finish(), calls: OnceLock::new() })
    }

    /// Returns the texts of its content.
    pub fn texts(&self) -> Vec<&str> {
        let mut said = Said::default();
        for piece in &self.pieces {
            CONTENT_FIELDS.iter().for_each(|field| said.add_texts(&piece[field]));
            // What another agent sent is sealed, if a real model wrote it.
            let parts = piece["content"].items().iter();
            said.texts.extend(parts.filter_map(|part| part["encrypted_content"].as_str()));
        }
        said.texts
    }

    /// Returns the text and the calls of an earlier reply.
    pub fn said(&self, api: Api) -> Said<'_> {
        let mut said = Said::default();
        self.pieces.iter().for_each(|piece| (api.codec().read_message)(piece, &mut said));
        said
    }

    /// Returns the id and the tool of each call that an earlier reply left to the client.
    pub fn calls(&self, api: Api) -> &[(Option<String>, String)] {
        let owned = |call: &Call| (call.id.map(str::to_owned), call.tool.to_owned());
        self.calls.get_or_init(|| self.said(api).own_calls().map(owned).collect())
    }
}

impl Tool {
    /// A provider's own tool is named by its type.
    pub(super) fn new(mut definition: Verbatim, form: Form) -> Self {
        const SCHEMA_FIELDS: [&str; 3] =
            ["input_schema", "parametersJsonSchema", "parameters_json_schema"];
        for field in SCHEMA_FIELDS {
            if definition["parameters"].is_null() && definition.get(field).is_some() {
                definition["parameters"] = definition.take(field);
            }
        }
        let kind = definition["type"].as_str().filter(|it| !["function", "custom"].contains(it));
        let name = definition["name"].as_str().or(kind).unwrap_or_default().to_owned();
        Self { name, namespace: None, form, definition }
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
    /// Adds a message. Where it is only a text or a list of parts, that becomes its content.
    pub(super) fn add(&mut self, role: Role, message: Verbatim) {
        let piece = match message {
            Verbatim::Null => return,
            Verbatim::Object(_) => message,
            content => object! { "content": content },
        };
        self.messages.push(Message::new(role, vec![piece]));
    }

    /// Adds a user's message, and as a message of its own each part that `role_of` finds to be a
    /// result.
    pub(super) fn add_with_results(
        &mut self,
        mut message: Verbatim,
        field: &str,
        role_of: fn(&Verbatim) -> Option<Role>,
    ) {
        if message[field].items().iter().all(|part| role_of(part).is_none()) {
            return self.add(Role::User, message);
        }
        let mut others = Vec::new();
        for part in message.take(field).into_items() {
            match role_of(&part) {
                Some(role) => self.add(role, part),
                None => others.push(part),
            }
        }
        if !others.is_empty() || message != (object! { "role": "user" }) {
            message[field] = others.into();
            self.add(Role::User, message);
        }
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

    pub fn messages_of(&self, role: Role) -> impl DoubleEndedIterator<Item = &Message> {
        self.messages.iter().map(Arc::as_ref).filter(move |message| message.role == role)
    }
}
