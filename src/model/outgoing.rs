//! What each API needs to write a plain reply.

use super::prompt::{Form, Prompt};
use super::reply::Reply;
use crate::json::{Verbatim, object};

/// Returns the text to write. A reply with no call needs one, even if it is empty.
pub fn outgoing_text(reply: &Reply) -> Option<&str> {
    (!reply.text.is_empty() || reply.calls.is_empty()).then_some(&reply.text)
}

/// A call, in the form in which the request offers its tool.
pub struct OutgoingCall<'a> {
    pub name: &'a str,
    pub namespace: Option<&'a str>,
    pub form: Form,
    input: &'a Verbatim,
    parameters: &'a [(String, Verbatim)],
}

pub fn outgoing_calls<'a>(prompt: &'a Prompt, reply: &'a Reply) -> Vec<OutgoingCall<'a>> {
    let each = reply.calls.iter().map(|(name, input)| {
        let tool = prompt.tool(name);
        OutgoingCall {
            name: tool.map_or(name, |tool| &tool.name),
            namespace: tool.and_then(|tool| tool.namespace.as_deref()),
            form: tool.map_or(Form::Function, |tool| tool.form),
            input,
            parameters: tool.map_or(&[], |it| it.definition["parameters"]["properties"].fields()),
        }
    });
    each.collect()
}

impl OutgoingCall<'_> {
    /// Returns the input as an object. Free text goes to the tool's one parameter.
    pub fn object(&self) -> Verbatim {
        let input = self.input.clone();
        match (&input, self.parameters) {
            (Verbatim::String(_), [(only, _)]) => Verbatim::Object(vec![(only.clone(), input)]),
            (Verbatim::String(_), _) => object! { "input": input },
            _ => input,
        }
    }

    /// Returns the input as a model writes it. A free-form tool takes the one field of an object.
    pub fn text(&self) -> String {
        match (self.form, self.input, self.input.fields()) {
            (Form::FreeText, Verbatim::String(text), _)
            | (Form::FreeText, _, [(_, Verbatim::String(text))]) => text.clone(),
            // Broken JSON, as a model once wrote it.
            (_, Verbatim::String(text), _) if text.trim_start().starts_with('{') => text.clone(),
            _ => self.object().to_string(),
        }
    }
}
