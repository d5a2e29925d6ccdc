//! What each API needs to write a reply.

use serde_json::{Value, json};

use super::prompt::{Form, Prompt};
use super::reply::Reply;

/// Returns the text to write. A reply with no call needs one, even if it is empty.
pub fn outgoing_text(reply: &Reply) -> Option<&str> {
    (!reply.text.is_empty() || reply.calls.is_empty()).then_some(&reply.text)
}

/// A call, in the form in which the request offers its tool.
pub struct OutgoingCall<'a> {
    pub id: String,
    pub name: &'a str,
    pub namespace: Option<&'a str>,
    pub form: Form,
    input: &'a Value,
    parameters: &'a [String],
}

/// Returns a reply's calls. Each one's id is `prefix`, `id` and its number.
pub fn outgoing_calls<'a>(
    prompt: &'a Prompt,
    reply: &'a Reply,
    prefix: &str,
    id: &str,
) -> Vec<OutgoingCall<'a>> {
    let each = reply.calls.iter().enumerate().map(|(number, (name, input))| {
        let tool = prompt.tool(name);
        OutgoingCall {
            id: format!("{prefix}_{id}n{number}"),
            name: tool.map_or(name, |tool| &tool.name),
            namespace: tool.and_then(|tool| tool.namespace.as_deref()),
            form: tool.map_or(Form::Function, |tool| tool.form),
            input,
            parameters: tool.map_or(&[], |tool| &tool.parameters),
        }
    });
    each.collect()
}

impl OutgoingCall<'_> {
    /// Returns the input as an object. Free text goes to the tool's one parameter.
    pub fn object(&self) -> Value {
        match (self.input, self.parameters) {
            (Value::String(_), [only]) => json!({ only: self.input }),
            (Value::String(_), _) => json!({ "input": self.input }),
            _ => self.input.clone(),
        }
    }

    /// Returns the input as a model writes it. A free-form tool takes the one field of an object.
    pub fn text(&self) -> String {
        let only_field = self
            .input
            .as_object()
            .filter(|fields| fields.len() == 1)
            .and_then(|fields| fields.values().next()?.as_str());
        match (self.form, self.input.as_str()) {
            (Form::FreeText, text) => {
                text.or(only_field).map_or_else(|| self.input.to_string(), str::to_owned)
            }
            // Broken JSON, as a model once wrote it.
            (_, Some(text)) if text.trim_start().starts_with('{') => text.to_owned(),
            _ => self.object().to_string(),
        }
    }
}
