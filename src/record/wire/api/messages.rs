//! Anthropic's Messages.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Written;
use super::json::{arguments, formed, items, joined, note_id, string, texts, tool};
use crate::cassette::{Answer, Form, Message, Prompt, Reply};

pub fn read_request(request: &Value, prompt: &mut Prompt) {
    prompt.system.extend(texts(&request["system"]).map(str::to_owned));
    for message in items(&request["messages"]) {
        let content = &message["content"];
        match string(&message["role"]) {
            "system" => prompt.system.push(joined(content)),
            "assistant" => prompt.messages.push(Message::Assistant(read_content(content))),
            _ => prompt.messages.push(Message::User(joined(content))),
        }
    }
    prompt.tools.extend(
        items(&request["tools"])
            .iter()
            .map(|offer| tool(offer, Form::Function, &offer["input_schema"])),
    );
}

fn read_content(content: &Value) -> Reply {
    let mut reply = Reply { text: texts(content).collect(), ..Reply::default() };
    for block in items(content).iter().filter(|block| block["type"] == "tool_use") {
        note_id(&mut reply, &block["id"]);
        reply.calls.push((string(&block["name"]).to_owned(), arguments(&block["input"])));
    }
    reply
}

pub fn read_reply(events: &[Value]) -> Reply {
    // Each block by its index, with the text that its deltas have brought.
    let mut blocks = BTreeMap::<_, (Value, String)>::new();
    for event in events {
        let index = event["index"].as_u64();
        match string(&event["type"]) {
            "message" => return read_content(&event["content"]),
            "content_block_start" => {
                blocks.entry(index).or_default().0 = event["content_block"].clone()
            }
            "content_block_delta" => blocks
                .entry(index)
                .or_default()
                .1
                .extend(["text", "partial_json"].map(|key| string(&event["delta"][key]))),
            _ => {}
        }
    }
    let whole = blocks.into_values().map(|(mut block, added)| {
        if block["type"] == "text" {
            block["text"] = [string(&block["text"]), &added].concat().into();
        } else if block["type"] == "tool_use" && !added.is_empty() {
            block["input"] = added.into();
        }
        block
    });
    read_content(&whole.collect())
}

pub fn write_reply(prompt: &Prompt, Answer { turn, id }: &Answer) -> Written {
    let calls = formed(prompt, &turn.calls, "toolu", id);
    let text = turn.text.iter().map(|text| json!({ "type": "text", "text": text }));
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
