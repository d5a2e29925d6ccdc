//! The file. These comments are the descriptions in its schema.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::Api;
use crate::text::Word;

pub const CASSETTE: &str = "assay_diff.cassette.v1";
/// How the `schema` of any version starts.
pub const ANY_CASSETTE: &str = "assay_diff.cassette.";
/// In bytes.
pub const MAX_CASSETTE: usize = 64 << 20;

/// The model's side of a run.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "assay-diff cassette")]
pub struct Cassette {
    /// For an editor.
    #[serde(rename = "$schema", default, skip_serializing_if = "Option::is_none")]
    pub editor_schema: Option<String>,
    #[schemars(extend("const" = CASSETTE))]
    pub schema: String,
    /// Regular expressions for text in a prompt that varies, and so must not make the cassette stale.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    #[schemars(length(min = 1))]
    pub conversations: Vec<Conversation>,
    /// The replies to other requests, such as `POST /v1/embeddings`, in order. The last one repeats.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("propertyNames" = { "pattern": "^[A-Z]+ /[^? ]*$" }))]
    pub other: BTreeMap<String, Vec<Value>>,
    /// What the model was asked. Without it, the cassette is never stale.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_under: Option<RecordedUnder>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "conversation")]
pub struct Conversation {
    /// Text that a user message of its first request must hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub when: Option<String>,
    /// A side call, such as for a title, offers no tools. It may go unused, or be used again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub side: bool,
    #[schemars(length(min = 1))]
    pub turns: Vec<Turn>,
}

/// One reply of the model: text, calls, or both.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "turn", extend("minProperties" = 1))]
pub struct Turn {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1))]
    pub calls: Vec<Call>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "call")]
pub struct Call {
    #[schemars(length(min = 1))]
    pub tool: String,
    /// An object, or a string for a free-form tool.
    #[serde(default = "no_input", skip_serializing_if = "Value::is_null")]
    #[schemars(extend("type" = ["object", "string"]))]
    pub input: Value,
    /// false if the request must not offer this tool.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub offered: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "recorded_under")]
pub struct RecordedUnder {
    #[schemars(with = "BTreeSet<String>", extend("items" = { "type": "string", "enum": Vec::from_iter(Api::all()) }))]
    pub apis: BTreeSet<Api>,
    /// The model's name, or several with commas between them.
    pub model: String,
    pub tools: BTreeSet<String>,
    /// Of each conversation's model, opening messages, system text and tools, as they stood at each turn.
    pub digests: BTreeSet<String>,
    /// A short digest of each line of those, only to show which lines are new.
    pub lines: String,
}

fn no_input() -> Value {
    Value::Object(Default::default())
}

fn yes() -> bool {
    true
}

impl Cassette {
    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).expect("its keys are strings") + "\n"
    }

    /// Returns how many of its turns and other replies another cassette lacks.
    pub fn replies_not_in(&self, other: &Self) -> usize {
        let mut theirs = other.replies();
        let is_lacking = |reply: &Value| {
            let found = theirs.iter().position(|their| their == reply);
            found.map(|index| theirs.swap_remove(index)).is_none()
        };
        self.replies().into_iter().filter(is_lacking).count()
    }

    fn replies(&self) -> Vec<Value> {
        let turns = self.conversations.iter().flat_map(|conversation| &conversation.turns);
        turns
            .map(|turn| serde_json::json!(turn))
            .chain(self.other.values().flatten().cloned())
            .collect()
    }
}

impl Turn {
    /// Returns the same turn, with its text and each string of its inputs rewritten.
    pub(super) fn rewritten(&self, rewrite: &impl Fn(&str) -> String) -> Self {
        let call = |call: &Call| Call { input: rewritten(&call.input, rewrite), ..call.clone() };
        Self {
            text: self.text.as_deref().map(rewrite),
            calls: self.calls.iter().map(call).collect(),
        }
    }
}

pub(super) fn rewritten(value: &Value, rewrite: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => rewrite(text).into(),
        Value::Array(items) => items.iter().map(|item| rewritten(item, rewrite)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (rewrite(key), rewritten(field, rewrite))).collect()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    }
}
