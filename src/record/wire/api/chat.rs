//! OpenAI's chat completions.

use serde_json::{Value, json};

use super::Written;
use super::json::{Formed, arguments, formed, items, joined, note_id, string, texts, tool};
use crate::cassette::{Answer, Form, Message, Prompt, Reply};

pub fn read_request(request: &Value, prompt: &mut Prompt) {
    for message in items(&request["messages"]) {
        match string(&message["role"]) {
            "system" | "developer" => prompt.system.push(joined(&message["content"])),
            "assistant" => prompt.messages.push(Message::Assistant(read_message([message]))),
            "user" => prompt.messages.push(Message::User(joined(&message["content"]))),
            _ => prompt.messages.push(Message::Result),
        }
    }
    for offer in items(&request["tools"]) {
        prompt.tools.push(match (offer.get("function"), offer.get("custom")) {
            (Some(function), _) => tool(function, Form::Function, &function["parameters"]),
            (None, Some(custom)) => tool(custom, Form::FreeText, &Value::Null),
            (None, None) => tool(offer, Form::Function, &Value::Null),
        });
    }
    let lone = items(&request["functions"]).iter();
    prompt
        .tools
        .extend(lone.map(|function| tool(function, Form::LoneFunction, &function["parameters"])));
}

pub fn read_reply(chunks: &[Value]) -> Reply {
    let choices = chunks.iter().flat_map(|chunk| items(&chunk["choices"]));
    let first = choices.filter(|choice| choice["index"].as_u64().unwrap_or(0) == 0);
    read_message(first.map(|choice| {
        choice.get("delta").filter(|delta| delta.is_object()).unwrap_or(&choice["message"])
    }))
}

#[derive(Default)]
struct Call<'a> {
    index: Option<u64>,
    id: &'a str,
    name: String,
    input: String,
    is_free_form: bool,
}

/// Joins the pieces of one message. A whole message is one piece.
fn read_message<'a>(pieces: impl IntoIterator<Item = &'a Value>) -> Reply {
    let (mut reply, mut calls) = (Reply::default(), Vec::<Call>::new());
    for piece in pieces {
        reply.text.extend(texts(&piece["content"]).chain(piece["refusal"].as_str()));
        for (position, part) in
            items(&piece["tool_calls"]).iter().chain(items(&piece["function_call"])).enumerate()
        {
            let (index, id) = (part["index"].as_u64(), string(&part["id"]));
            let fields = [&part["function"], &part["custom"]]
                .into_iter()
                .find(|it| it.is_object())
                .unwrap_or(part);
            // Some servers give every call the same index or none, and even the same id.
            let name = string(&fields["name"]);
            let is_over = |call: &Call| {
                let has_whole_input = || {
                    serde_json::from_str::<Value>(&call.input).is_ok()
                        && !string(&fields["arguments"]).is_empty()
                };
                if name == call.name {
                    has_whole_input()
                } else {
                    !id.is_empty() || !call.input.is_empty()
                }
            };
            let is_same = |call: &Call| {
                call.index == index
                    && (id.is_empty() || id == call.id)
                    && (index.is_some() || position == 0)
            };
            let at = calls
                .iter()
                .rposition(is_same)
                .filter(|&at| name.is_empty() || calls[at].name.is_empty() || !is_over(&calls[at]));
            let at = at.unwrap_or_else(|| {
                note_id(&mut reply, &part["id"]);
                calls.push(Call {
                    index,
                    id,
                    is_free_form: part["custom"].is_object(),
                    ..Call::default()
                });
                calls.len() - 1
            });
            let call = &mut calls[at];
            // Others repeat the name in every piece.
            if call.name != name {
                call.name += name;
            }
            match &fields["arguments"] {
                object @ Value::Object(_) => call.input = object.to_string(),
                text => call.input.extend([string(text), string(&fields["input"])]),
            }
        }
    }
    let whole = calls.into_iter().map(|call| {
        let text = Value::from(call.input);
        (call.name, if call.is_free_form { text } else { arguments(&text) })
    });
    Reply { calls: whole.collect(), ..reply }
}

pub fn write_reply(prompt: &Prompt, Answer { turn, id }: &Answer) -> Written {
    let calls = formed(prompt, &turn.calls, "call", id);
    let function = |call: &Formed| json!({ "name": call.name, "arguments": call.text() });
    let listed = calls.iter().enumerate().map(|(index, call)| {
        let mut entry = match call.form {
            Form::FreeText => json!({ "id": call.id, "type": "custom", "custom": { "name": call.name, "input": call.text() } }),
            _ => json!({ "id": call.id, "type": "function", "function": function(call) }),
        };
        if prompt.streams {
            entry["index"] = index.into();
        }
        entry
    });
    let mut message = json!({ "role": "assistant", "content": turn.text });
    let reason = match &calls[..] {
        [] => "stop",
        [only] if only.form == Form::LoneFunction => {
            message["function_call"] = function(only);
            "function_call"
        }
        _ => {
            message["tool_calls"] = listed.collect();
            "tool_calls"
        }
    };
    let document = |object: &str, choice: Value, usage: Value| json!({ "id": format!("chatcmpl-{id}"), "object": object, "created": 1, "model": prompt.model, "choices": [choice], "usage": usage });
    let usage = json!({ "prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2 });
    if !prompt.streams {
        return Written::Document(document(
            "chat.completion",
            json!({ "index": 0, "message": message, "finish_reason": reason }),
            usage,
        ));
    }
    Written::Events(vec![
        document(
            "chat.completion.chunk",
            json!({ "index": 0, "delta": message, "finish_reason": null }),
            Value::Null,
        ),
        document(
            "chat.completion.chunk",
            json!({ "index": 0, "delta": {}, "finish_reason": reason }),
            usage,
        ),
        "[DONE]".into(),
    ])
}
