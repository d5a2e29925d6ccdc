//! What the APIs' JSON has in common. A field that is missing, or of another type, is empty.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Deserializer, Value, json};

/// Returns each document in a text. Half a character is dropped, since clients cut a tool's output
/// anywhere.
pub fn parse(text: &str) -> Option<Vec<Value>> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)(\\ud[89ab]..\\ud[c-f]..|\\\\)|\\ud[89a-f]..").expect("it is valid")
    });
    let documents = |text: &str| Result::from_iter(Deserializer::from_str(text).into_iter()).ok();
    documents(text).or_else(|| documents(&ESCAPE.replace_all(text, "$1")))
}

/// Returns an id or a name. Some servers send an empty string for each one that they leave out.
pub fn id(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Returns a list's items. A lone object stands for a list of one.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Object(_) => std::slice::from_ref(value),
        _ => &[],
    }
}

/// Returns the texts of a message's content: a string, or a list of parts.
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

/// Returns the arguments that a model wrote. What is no JSON object stays text, to be given again
/// as it was.
pub fn arguments(value: &Value) -> Value {
    match (value, parse(string(value)).as_deref_mut()) {
        (Value::Object(_), _) => value.clone(),
        (_, Some([])) => json!({}),
        (_, Some([object @ Value::Object(_)])) => object.take(),
        _ => value.clone(),
    }
}
