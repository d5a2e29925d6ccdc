//! A model's reply, whichever API carried it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::json::{arguments, id};

/// What a model said, and which calls it left to the client.
#[derive(Debug, Clone, Default)]
pub struct Reply {
    /// Whatever a later request may know it by: its own id, and those of its items and calls.
    pub ids: Vec<String>,
    pub text: String,
    /// Each tool with its input. A tool's namespace and a dot stand in front of its name.
    pub calls: Vec<(String, Value)>,
}

/// A reply as far as it has come. A request may ask for several choices, and the text is the first one's.
#[derive(Default)]
pub struct PartialReply {
    pub ids: Vec<String>,
    pub text: String,
    pub calls: Vec<Call>,
    /// Whether each choice has ended. It is empty until something has the shape of the API's reply.
    pub choices: BTreeMap<u64, bool>,
    pub is_error: bool,
}

#[derive(Default)]
pub struct Call {
    pub id: Option<String>,
    /// Empty if nothing has named it.
    pub tool: String,
    pub namespace: Option<String>,
    /// An object, or text. It is null while more of the tool's name may come.
    pub input: Value,
    /// The text of the input, if that comes in pieces. It takes the place of `input`.
    pub pieces: String,
    pub is_free_form: bool,
    /// Whether the provider runs it, so that no request will answer it.
    pub is_hosted: bool,
    pub choice: u64,
    /// The number by which later events of a stream add to it.
    pub index: Option<u64>,
}

impl Call {
    pub fn new(call_id: &Value, tool: &str, input: &Value) -> Self {
        Self { id: id(call_id), tool: tool.to_owned(), input: arguments(input), ..Self::default() }
    }

    /// Returns whether its name is whole, so that a client could run it.
    pub fn is_named(&self) -> bool {
        let has_input = !self.input.is_null() || !self.pieces.is_empty();
        !self.tool.is_empty() && has_input
    }

    pub fn whole_input(&self) -> Value {
        if self.is_free_form {
            self.pieces.as_str().into()
        } else if self.pieces.is_empty() {
            arguments(&self.input)
        } else {
            arguments(&self.pieces.as_str().into())
        }
    }
}

impl PartialReply {
    pub fn note_choice(&mut self, choice: u64, has_ended: bool) {
        *self.choices.entry(choice).or_default() |= has_ended;
    }

    pub fn end_every_choice(&mut self) {
        self.choices.values_mut().for_each(|has_ended| *has_ended = true);
    }

    /// Adds the first choice to a reply, without the calls that the provider runs.
    pub fn add_to(&self, reply: &mut Reply) {
        reply.ids.extend_from_slice(&self.ids);
        reply.text += &self.text;
        for call in self.calls.iter().filter(|call| call.choice == 0 && !call.is_hosted) {
            let tool = match &call.namespace {
                Some(namespace) => format!("{namespace}.{}", call.tool),
                None => call.tool.clone(),
            };
            reply.ids.extend(call.id.clone());
            reply.calls.push((tool, call.whole_input()));
        }
    }
}
