//! Anthropic's Messages.

use serde_json::{Value, json};

use super::json::{items, joined, string, texts};
use super::outgoing::{outgoing_calls, outgoing_text};
use super::prompt::{Form, Message, Prompt, Tool};
use super::reply::{Call, PartialReply, Reply};
use super::{Codec, Written};

pub const CODEC: Codec = Codec {
    name: "messages",
    // OpenAI's Assistants API has messages too. The last two are Vertex AI's.
    is_called_at: |path| {
        (path.ends_with("/messages") && !path.contains("/threads/"))
            || path.ends_with(":rawPredict")
            || path.ends_with(":streamRawPredict")
    },
    is_fetched_at: |_| false,
    read_request,
    read_reply,
    write_reply,
};

fn read_request(request: &Value, prompt: &mut Prompt) {
    prompt.system.extend(texts(&request["system"]).map(str::to_owned));
    for message in items(&request["messages"]) {
        let content = &message["content"];
        match string(&message["role"]) {
            "system" => prompt.system.push(joined(content)),
            "assistant" => prompt.add_reply(false, |reply| read_content(content, None, reply)),
            _ => prompt.messages.push(Message::User(joined(content))),
        }
        for block in items(content).iter().filter(|block| block["type"] == "tool_result") {
            prompt.note_result(&block["tool_use_id"], &Value::Null);
        }
    }
    for offer in items(&request["tools"]) {
        prompt.tools.push(Tool::new(offer, Form::Function, &offer["input_schema"]));
    }
}

fn read_reply(event: &Value, reply: &mut PartialReply) {
    let index = event["index"].as_u64();
    match string(&event["type"]) {
        "message" | "message_start" => {
            reply.note_choice(0, false);
            read_content(&event.get("message").unwrap_or(event)["content"], None, reply);
        }
        "content_block_delta" => {
            reply.text += string(&event["delta"]["text"]);
            if let Some(call) = reply.calls.iter_mut().rfind(|call| call.index == index) {
                call.pieces += string(&event["delta"]["partial_json"]);
            }
        }
        "message_stop" => reply.end_every_choice(),
        _ => read_content(&event["content_block"], index, reply),
    }
}

fn read_content(content: &Value, index: Option<u64>, reply: &mut PartialReply) {
    reply.text.extend(texts(content));
    for block in items(content).iter().filter(|it| string(&it["type"]).ends_with("tool_use")) {
        let call = Call::new(&block["id"], string(&block["name"]), &block["input"]);
        reply.calls.push(Call { is_hosted: block["type"] != "tool_use", index, ..call });
    }
}

fn write_reply(prompt: &Prompt, reply: &Reply, id: &str) -> Written {
    let calls = outgoing_calls(prompt, reply, "toolu", id);
    let text = outgoing_text(reply).into_iter().map(|text| json!({ "type": "text", "text": text }));
    let uses = calls.iter().map(|call| json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.object() }));
    let blocks = Vec::from_iter(text.chain(uses));
    let reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
    let message = |content: &[Value], reason: Option<&str>| {
        json!({
            "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": prompt.model,
            "content": content, "stop_reason": reason, "stop_sequence": null,
            "usage": { "input_tokens": 1, "output_tokens": 1 },
        })
    };
    if !prompt.streams {
        return Written::Document(message(&blocks, Some(reason)));
    }
    let mut events = vec![json!({ "type": "message_start", "message": message(&[], None) })];
    for (index, mut block) in blocks.into_iter().enumerate() {
        let delta = if block["type"] == "text" {
            json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], json!("")) })
        } else {
            json!({ "type": "input_json_delta", "partial_json": std::mem::replace(&mut block["input"], json!({})).to_string() })
        };
        events.extend([
            json!({ "type": "content_block_start", "index": index, "content_block": block }),
            json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            json!({ "type": "content_block_stop", "index": index }),
        ]);
    }
    events.extend([
        json!({ "type": "message_delta", "delta": { "stop_reason": reason, "stop_sequence": null }, "usage": { "output_tokens": 1 } }),
        json!({ "type": "message_stop" }),
    ]);
    Written::Events(events)
}
