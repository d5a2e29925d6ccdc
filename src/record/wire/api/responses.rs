//! OpenAI's Responses.

use serde_json::{Value, json};

use super::Written;
use super::json::{Formed, arguments, formed, items, joined, note_id, string, texts, tool};
use crate::cassette::{Answer, Form, Message, Prompt, Reply, Tool};

pub fn read_request(request: &Value, prompt: &mut Prompt) {
    prompt.system.push(joined(&request["instructions"]));
    read_tools(&request["tools"], None, &mut prompt.tools);
    if let Some(id) = request["previous_response_id"].as_str() {
        prompt.messages.extend([
            Message::Assistant(Reply { ids: vec![id.to_owned()], ..Reply::default() }),
            Message::Result,
        ]);
    }
    prompt.messages.extend(request["input"].as_str().map(|text| Message::User(text.to_owned())));
    for item in items(&request["input"]) {
        // Tools can also arrive in the course of a conversation.
        read_tools(&item["tools"], None, &mut prompt.tools);
        let kind = string(&item["type"]);
        match (string(&item["role"]), prompt.messages.last_mut()) {
            ("system" | "developer", _) => prompt.system.push(joined(&item["content"])),
            ("user", _) => prompt.messages.push(Message::User(joined(&item["content"]))),
            _ if kind == "agent_message" => prompt.messages.push(from_agent(&item["content"])),
            _ if kind.ends_with("_output") => prompt.messages.push(Message::Result),
            ("", Some(Message::Assistant(reply))) => add_item(reply, item),
            _ => {
                let mut reply = Reply::default();
                add_item(&mut reply, item);
                prompt.messages.push(Message::Assistant(reply));
            }
        }
    }
}

/// Reads what another agent sent. Its payload is sealed if a real model wrote it.
fn from_agent(content: &Value) -> Message {
    let payloads = items(content).iter().map(|part| string(&part["encrypted_content"]));
    Message::User(texts(content).chain(payloads).collect())
}

fn read_tools(offers: &Value, namespace: Option<&str>, tools: &mut Vec<Tool>) {
    for offer in items(offers) {
        let form = match string(&offer["type"]) {
            "namespace" => {
                read_tools(&offer["tools"], offer["name"].as_str(), tools);
                continue;
            }
            "function" | "" => Form::Function,
            "custom" => Form::FreeText,
            _ => Form::BuiltIn,
        };
        tools.push(Tool {
            namespace: namespace.map(str::to_owned),
            ..tool(offer, form, &offer["parameters"])
        });
    }
}

/// The field that holds the input of a built-in tool's call.
fn input_field(tool: &str) -> &'static str {
    match tool {
        "apply_patch" => "operation",
        "tool_search" => "arguments",
        _ => "action",
    }
}

fn add_item(reply: &mut Reply, item: &Value) {
    note_id(reply, &item["call_id"]);
    note_id(reply, &item["id"]);
    let (kind, name) = (string(&item["type"]), string(&item["name"]));
    let name = item["namespace"]
        .as_str()
        .map_or_else(|| name.to_owned(), |space| format!("{space}.{name}"));
    match (kind, kind.strip_suffix("_call")) {
        ("message" | "", _) => reply.text.extend(texts(&item["content"])),
        ("function_call", _) => reply.calls.push((name, arguments(&item["arguments"]))),
        ("custom_tool_call", _) => reply.calls.push((name, string(&item["input"]).into())),
        // One with no `call_id` is the provider's own to run.
        (_, Some(tool)) if item["call_id"].is_string() => {
            reply.calls.push((tool.to_owned(), arguments(&item[input_field(tool)])))
        }
        _ => {}
    }
}

pub fn read_reply(events: &[Value]) -> Reply {
    let response = events
        .iter()
        .map(|event| event.get("response").unwrap_or(event))
        .rfind(|it| it["id"].is_string());
    let response = response.unwrap_or(&Value::Null);
    let mut reply = Reply::default();
    note_id(&mut reply, &response["id"]);
    // Some servers leave the items out of a stream's last event.
    let done = events
        .iter()
        .filter(|event| event["type"] == "response.output_item.done")
        .map(|event| &event["item"]);
    match items(&response["output"]) {
        [] => done.for_each(|item| add_item(&mut reply, item)),
        output => output.iter().for_each(|item| add_item(&mut reply, item)),
    }
    reply
}

fn call_item(call: &Formed) -> Value {
    let mut item = match call.form {
        Form::Function | Form::LoneFunction => {
            json!({ "type": "function_call", "name": call.name, "arguments": call.text() })
        }
        Form::FreeText => {
            json!({ "type": "custom_tool_call", "name": call.name, "input": call.text() })
        }
        Form::BuiltIn => {
            json!({ "type": format!("{}_call", call.name), input_field(call.name): call.object() })
        }
    };
    (item["id"], item["call_id"], item["status"]) =
        (format!("fc_{}", call.id).into(), call.id.clone().into(), "completed".into());
    if let Some(namespace) = call.namespace {
        item["namespace"] = namespace.into();
    }
    if item["type"] == "tool_search_call" {
        item["execution"] = "client".into();
    }
    item
}

pub fn write_reply(prompt: &Prompt, Answer { turn, id }: &Answer) -> Written {
    let message = turn.text.iter().map(|text| {
        let part = json!({ "type": "output_text", "text": text, "annotations": [], "logprobs": [] });
        json!({ "type": "message", "id": format!("msg_{id}"), "role": "assistant", "status": "completed", "content": [part] })
    });
    let output = Vec::from_iter(
        message.chain(formed(prompt, &turn.calls, "call", id).iter().map(call_item)),
    );
    let response = |status: &str, output: &[Value]| {
        json!({
            "id": format!("resp_{id}"), "object": "response", "created_at": 1, "model": prompt.model,
            "status": status, "output": output, "error": null, "incomplete_details": null,
            "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
            "usage": {
                "input_tokens": 1, "input_tokens_details": { "cached_tokens": 0, "cache_write_tokens": 0 },
                "output_tokens": 1, "output_tokens_details": { "reasoning_tokens": 0 }, "total_tokens": 2,
            },
        })
    };
    if !prompt.streams {
        return Written::Document(response("completed", &output));
    }
    let mut events =
        vec![json!({ "type": "response.created", "response": response("in_progress", &[]) })];
    for (index, item) in output.iter().enumerate() {
        events.extend(item_events(item).into_iter().map(|mut event| {
            (event["output_index"], event["item_id"]) = (index.into(), item["id"].clone());
            event
        }));
    }
    events
        .push(json!({ "type": "response.completed", "response": response("completed", &output) }));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = number.into();
    }
    Written::Events(events)
}

/// An item is added empty, filled by a delta, and done.
fn item_events(item: &Value) -> Vec<Value> {
    let mut empty = item.clone();
    empty["status"] = "in_progress".into();
    let filling = match string(&item["type"]) {
        "message" => {
            empty["content"] = json!([]);
            let (part, text) = (&item["content"][0], &item["content"][0]["text"]);
            vec![
                json!({ "type": "response.content_part.added", "content_index": 0, "part": { "type": "output_text", "text": "", "annotations": [] } }),
                json!({ "type": "response.output_text.delta", "content_index": 0, "delta": text, "logprobs": [] }),
                json!({ "type": "response.output_text.done", "content_index": 0, "text": text, "logprobs": [] }),
                json!({ "type": "response.content_part.done", "content_index": 0, "part": part }),
            ]
        }
        kind @ ("function_call" | "custom_tool_call") => {
            let field = if kind == "function_call" { "arguments" } else { "input" };
            empty[field] = "".into();
            vec![
                json!({ "type": format!("response.{kind}_{field}.delta"), "delta": item[field] }),
                json!({ "type": format!("response.{kind}_{field}.done"), field: item[field], "name": item["name"] }),
            ]
        }
        _ => Vec::new(),
    };
    let added = json!({ "type": "response.output_item.added", "item": empty });
    [vec![added], filling, vec![json!({ "type": "response.output_item.done", "item": item })]]
        .concat()
}
