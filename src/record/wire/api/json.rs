//! What the four APIs' JSON has in common. A field that is missing, or of another type, is empty.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::cassette::{Call, Form, Prompt, Reply, Tool};

/// Clients cut a tool's output anywhere, even between the halves of a character.
pub fn parse(text: &str) -> Option<Value> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)(\\ud[89ab]..\\ud[c-f]..|\\\\)|\\ud[89a-f]..").expect("it is valid")
    });
    serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&ESCAPE.replace_all(text, "$1")))
        .ok()
}

/// A body's document, the items of its list, or the data of its events.
pub fn pieces(body: &str) -> Vec<Value> {
    match parse(body) {
        Some(Value::Array(items)) => items,
        Some(document) => vec![document],
        None => {
            let body = body.replace("\r\n", "\n").replace('\r', "\n");
            let data = |event: &str| {
                String::from_iter(event.lines().filter_map(|line| line.strip_prefix("data:")))
            };
            body.split("\n\n").filter_map(|event| parse(&data(event))).collect()
        }
    }
}

pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list's items. A lone object stands for a list of one.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Object(_) => std::slice::from_ref(value),
        _ => &[],
    }
}

/// The texts of a message's content: a string, or a list of parts.
pub fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let of_parts = items(content)
        .iter()
        .filter(|part| part["thought"] != true)
        .filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()));
    content.as_str().into_iter().chain(of_parts)
}

pub fn joined(content: &Value) -> String {
    Vec::from_iter(texts(content)).join("\n")
}

/// `schema` is the JSON Schema of its input.
pub fn tool(fields: &Value, form: Form, schema: &Value) -> Tool {
    let parameters =
        schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
    Tool {
        name: fields["name"].as_str().unwrap_or(string(&fields["type"])).to_owned(),
        namespace: None,
        form,
        description: string(&fields["description"]).to_owned(),
        parameters: parameters.cloned().collect(),
    }
}

pub fn note_id(reply: &mut Reply, id: &Value) {
    reply.ids.extend(id.as_str().filter(|id| !id.is_empty()).map(str::to_owned));
}

/// Arguments that a model wrote as text. What is no JSON object stays text, to be given again as it was.
pub fn arguments(value: &Value) -> Value {
    match value {
        Value::Object(_) => value.clone(),
        _ if string(value).trim().is_empty() => json!({}),
        _ => parse(string(value)).filter(Value::is_object).unwrap_or_else(|| value.clone()),
    }
}

/// A call, in the form in which the request offers its tool.
pub struct Formed<'a> {
    pub id: String,
    pub name: &'a str,
    pub namespace: Option<&'a str>,
    pub form: Form,
    input: &'a Value,
    parameters: &'a [String],
}

/// Each call's id is `prefix`, `id` and its number.
pub fn formed<'a>(
    prompt: &'a Prompt,
    calls: &'a [Call],
    prefix: &str,
    id: &str,
) -> Vec<Formed<'a>> {
    let each = calls.iter().enumerate().map(|(number, call)| {
        let tool = prompt.tool(&call.tool);
        Formed {
            id: format!("{prefix}_{id}n{number}"),
            name: tool.map_or(&call.tool, |tool| &tool.name),
            namespace: tool.and_then(|tool| tool.namespace.as_deref()),
            form: tool.map_or(Form::Function, |tool| tool.form),
            input: &call.input,
            parameters: tool.map_or(&[], |tool| &tool.parameters),
        }
    });
    each.collect()
}

impl Formed<'_> {
    /// The input as an object. Free text goes to the tool's one parameter.
    pub fn object(&self) -> Value {
        match (self.input, self.parameters) {
            (Value::String(_), [only]) => json!({ only: self.input }),
            (Value::String(_), _) => json!({ "input": self.input }),
            _ => self.input.clone(),
        }
    }

    /// The input as a model writes it. A free-form tool takes the one field of an object.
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
