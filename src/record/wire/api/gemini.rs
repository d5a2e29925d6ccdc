//! Google's Gemini.

use serde_json::{Value, json};

use super::Written;
use super::json::{arguments, formed, items, joined, note_id, string, texts, tool};
use crate::cassette::{Answer, Form, Message, Prompt, Reply};

/// The API takes each key in two spellings.
fn field<'v>(object: &'v Value, camel: &str, snake: &str) -> &'v Value {
    object.get(camel).unwrap_or(&object[snake])
}

pub fn read_request(request: &Value, prompt: &mut Prompt) {
    prompt.system.push(joined(&field(request, "systemInstruction", "system_instruction")["parts"]));
    for content in items(&request["contents"]) {
        if content["role"] != "model" {
            prompt.messages.push(Message::User(joined(&content["parts"])));
            continue;
        }
        // A client may keep each chunk of a stream as a message of its own.
        if !matches!(prompt.messages.last(), Some(Message::Assistant(_))) {
            prompt.messages.push(Message::Assistant(Reply::default()));
        }
        if let Some(Message::Assistant(reply)) = prompt.messages.last_mut() {
            add_parts(reply, &content["parts"]);
        }
    }
    for (key, offer) in items(&request["tools"]).iter().filter_map(Value::as_object).flatten() {
        if !["functionDeclarations", "function_declarations"].contains(&key.as_str()) {
            prompt.tools.push(tool(&json!({ "name": key }), Form::BuiltIn, &Value::Null));
            continue;
        }
        for function in items(offer) {
            let schema = function.get("parameters").unwrap_or(field(
                function,
                "parametersJsonSchema",
                "parameters_json_schema",
            ));
            prompt.tools.push(tool(function, Form::Function, schema));
        }
    }
}

fn add_parts(reply: &mut Reply, parts: &Value) {
    reply.text.extend(texts(parts));
    for call in items(parts)
        .iter()
        .map(|part| field(part, "functionCall", "function_call"))
        .filter(|call| call["name"].is_string())
    {
        note_id(reply, &call["id"]);
        reply.calls.push((string(&call["name"]).to_owned(), arguments(&call["args"])));
    }
}

pub fn read_reply(chunks: &[Value]) -> Reply {
    let mut reply = Reply::default();
    let candidates = chunks.iter().flat_map(|chunk| items(&chunk["candidates"]));
    for candidate in candidates.filter(|candidate| candidate["index"].as_u64().unwrap_or(0) == 0) {
        add_parts(&mut reply, &candidate["content"]["parts"]);
    }
    reply
}

pub fn write_reply(prompt: &Prompt, Answer { turn, id }: &Answer, wants_events: bool) -> Written {
    let text = turn.text.iter().map(|text| json!({ "text": text }));
    let calls = formed(prompt, &turn.calls, "call", id).into_iter();
    let calls = calls.map(|call| json!({ "functionCall": { "id": call.id, "name": call.name, "args": call.object() } }));
    let document = json!({
        "candidates": [{ "index": 0, "content": { "role": "model", "parts": Vec::from_iter(text.chain(calls)) }, "finishReason": "STOP" }],
        "usageMetadata": { "promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2 },
        "modelVersion": prompt.model,
        "responseId": id,
    });
    match (prompt.streams, wants_events) {
        (true, true) => Written::Events(vec![document]),
        (true, false) => Written::Document(json!([document])),
        (false, _) => Written::Document(document),
    }
}
