//! OpenAI's chat completions.

use serde_json::{Value, json};

use super::json::{id, items, joined, parse, string, texts};
use super::outgoing::{OutgoingCall, outgoing_calls, outgoing_text};
use super::prompt::{Form, Message, Prompt, Tool};
use super::reply::{Call, PartialReply, Reply};
use super::{Codec, Written};

pub const CODEC: Codec = Codec {
    name: "chat-completions",
    // Vertex AI passes each publisher's own API on.
    is_called_at: |path| {
        path.ends_with("/chat/completions")
            || (path.contains("/publishers/mistralai/") && path.ends_with("awPredict"))
    },
    is_fetched_at: |_| false,
    read_request,
    read_reply,
    write_reply,
};

fn read_request(request: &Value, prompt: &mut Prompt) {
    for message in items(&request["messages"]) {
        match string(&message["role"]) {
            "system" | "developer" => prompt.system.push(joined(&message["content"])),
            "assistant" => prompt.add_reply(false, |reply| read_message(message, 0, false, reply)),
            "user" => prompt.messages.push(Message::User(joined(&message["content"]))),
            _ => {
                prompt.note_result(&message["tool_call_id"], &message["name"]);
                prompt.messages.push(Message::Result);
            }
        }
    }
    for offer in items(&request["tools"]) {
        prompt.tools.push(match (offer.get("function"), offer.get("custom")) {
            (Some(function), _) => Tool::new(function, Form::Function, &function["parameters"]),
            (None, Some(custom)) => Tool::new(custom, Form::FreeText, &Value::Null),
            (None, None) => Tool::new(offer, Form::Function, &Value::Null),
        });
    }
    for function in items(&request["functions"]) {
        prompt.tools.push(Tool::new(function, Form::LoneFunction, &function["parameters"]));
    }
}

fn read_reply(chunk: &Value, reply: &mut PartialReply) {
    if chunk["object"] == "chat.completion" {
        reply.note_choice(0, false);
    }
    for choice in items(&chunk["choices"]) {
        let index = choice["index"].as_u64().unwrap_or(0);
        let is_piece = choice["delta"].is_object() && !choice["message"].is_object();
        let message = &choice[if is_piece { "delta" } else { "message" }];
        if message.is_object() || reply.choices.contains_key(&index) {
            reply.note_choice(index, !string(&choice["finish_reason"]).is_empty());
        }
        read_message(message, index, is_piece, reply);
    }
}

fn read_message(message: &Value, choice: u64, is_piece: bool, reply: &mut PartialReply) {
    if choice == 0 {
        reply.text.extend(texts(&message["content"]).chain(message["refusal"].as_str()));
    }
    for part in items(&message["tool_calls"]).iter().chain(items(&message["function_call"])) {
        let fields = [&part["function"], &part["custom"]].into_iter().find(|it| it.is_object());
        let fields = fields.unwrap_or(part);
        let piece = Call {
            id: id(&part["id"]),
            tool: string(&fields["name"]).to_owned(),
            pieces: match &fields["arguments"] {
                object @ Value::Object(_) => object.to_string(),
                text => [string(text), string(&fields["input"])].concat(),
            },
            is_free_form: part["custom"].is_object(),
            choice,
            index: part["index"].as_u64(),
            ..Call::default()
        };
        match continued_by(&piece, &mut reply.calls) {
            Some(call) if is_piece => {
                // A name may come in pieces, or be repeated in each.
                if call.tool != piece.tool {
                    call.tool += &piece.tool;
                }
                call.pieces += &piece.pieces;
                call.id = call.id.take().or(piece.id);
            }
            _ => reply.calls.push(piece),
        }
    }
}

/// Returns the call that a piece adds to. Some servers give every call the same index or none, and
/// even the same id.
fn continued_by<'c>(piece: &Call, calls: &'c mut [Call]) -> Option<&'c mut Call> {
    let has_its_index = |call: &Call| (call.choice, call.index) == (piece.choice, piece.index);
    let has_its_id = |call: &Call| has_its_index(call) && piece.id.is_some() && call.id == piece.id;
    let at =
        calls.iter().rposition(has_its_id).or_else(|| calls.iter().rposition(has_its_index))?;
    let call = &mut calls[at];
    let is_continued = if piece.tool.is_empty() || call.tool.is_empty() {
        true
    } else if piece.id.is_some() && call.id.is_some() && piece.id != call.id {
        false
    } else if piece.tool == call.tool {
        piece.pieces.is_empty() || parse(&call.pieces).is_none_or(|whole| whole.is_empty())
    } else {
        piece.id.is_none() && call.pieces.is_empty()
    };
    is_continued.then_some(call)
}

fn write_reply(prompt: &Prompt, reply: &Reply, id: &str) -> Written {
    let calls = outgoing_calls(prompt, reply, "call", id);
    let function = |call: &OutgoingCall| json!({ "name": call.name, "arguments": call.text() });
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
    let mut message = json!({ "role": "assistant", "content": outgoing_text(reply) });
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
