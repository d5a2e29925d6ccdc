//! OpenAI's Responses.

use serde_json::{Value, json};

use super::json::{id, items, joined, string, texts};
use super::outgoing::{OutgoingCall, outgoing_calls, outgoing_text};
use super::prompt::{Form, Message, Prompt, Tool};
use super::reply::{Call, PartialReply, Reply};
use super::{Codec, Written};

pub const CODEC: Codec = Codec {
    name: "responses",
    is_called_at: |path| path.ends_with("/responses"),
    is_fetched_at: |path| path.rsplit('/').nth(1) == Some("responses"),
    read_request,
    read_reply,
    write_reply,
};

fn read_request(request: &Value, prompt: &mut Prompt) {
    prompt.system.push(joined(&request["instructions"]));
    read_tools(&request["tools"], None, &mut prompt.tools);
    if let Some(id) = request["previous_response_id"].as_str() {
        prompt.add_reply(false, |reply| reply.ids.push(id.to_owned()));
        prompt.messages.push(Message::Result);
    }
    prompt.messages.extend(request["input"].as_str().map(|text| Message::User(text.to_owned())));
    for item in items(&request["input"]) {
        // Tools can also arrive in the course of a conversation.
        read_tools(&item["tools"], None, &mut prompt.tools);
        let (kind, content) = (string(&item["type"]), &item["content"]);
        match string(&item["role"]) {
            "system" | "developer" => prompt.system.push(joined(content)),
            "user" => prompt.messages.push(Message::User(joined(content))),
            _ if kind == "agent_message" => {
                // What another agent sent is sealed if a real model wrote it.
                let sealed = items(content).iter().map(|part| string(&part["encrypted_content"]));
                prompt.messages.push(Message::User(texts(content).chain(sealed).collect()));
            }
            _ if kind.ends_with("_output") => {
                prompt.note_result(call_id(item), &item["name"]);
                prompt.messages.push(Message::Result);
            }
            role => prompt.add_reply(role.is_empty(), |reply| read_item(item, reply)),
        }
    }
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
        let namespace = namespace.map(str::to_owned);
        tools.push(Tool { namespace, ..Tool::new(offer, form, &offer["parameters"]) });
    }
}

/// A stream shows each item when it is added, when it is done, and in its last event.
fn read_reply(event: &Value, reply: &mut PartialReply) {
    let (item, index) = (&event["item"], Some(event["output_index"].as_u64().unwrap_or(0)));
    let (kind, response) = (string(&event["type"]), event.get("response").unwrap_or(event));
    if kind == "response.output_item.added" {
        reply.calls.extend(call_of(item).map(|call| Call { index, ..call }));
    } else if item.is_object() {
        reply.calls.retain(|call| call.index != index);
        read_item(item, reply);
    }
    // Some servers leave the items out of the last event.
    if !items(&response["output"]).is_empty() {
        *reply = PartialReply { is_error: reply.is_error, ..PartialReply::default() };
        items(&response["output"]).iter().for_each(|item| read_item(item, reply));
    }
    let has_ended = ["response.completed", "response.incomplete"].contains(&kind);
    if has_ended || response["object"] == "response" {
        reply.ids.splice(..0, id(&response["id"]));
        reply.note_choice(0, has_ended);
    }
    reply.is_error |= kind == "response.failed";
}

fn read_item(item: &Value, reply: &mut PartialReply) {
    reply.ids.extend(id(&item["id"]));
    match string(&item["type"]) {
        "message" | "" => reply.text.extend(texts(&item["content"])),
        // The provider has run a tool that a client could have run, such as a shell.
        kind if kind.ends_with("_output") => {
            let answered = id(call_id(item));
            for call in reply.calls.iter_mut().filter(|call| call.id == answered) {
                call.is_hosted = true;
            }
        }
        _ => reply.calls.extend(call_of(item)),
    }
}

fn call_of(item: &Value) -> Option<Call> {
    let (kind, name) = (string(&item["type"]), string(&item["name"]));
    let new = |tool, input| Call::new(call_id(item), tool, &item[input]);
    let call = match kind {
        "function_call" => new(name, "arguments"),
        "custom_tool_call" => {
            Call { is_free_form: true, pieces: string(&item["input"]).to_owned(), ..new(name, "") }
        }
        "mcp_call" => Call { is_hosted: true, ..new(name, "arguments") },
        "program" => Call { is_hosted: true, ..new(kind, "") },
        _ => {
            let tool = kind.strip_suffix("_call")?;
            let call = new(item["name"].as_str().unwrap_or(tool), input_field(tool));
            // A client can only answer what has a `call_id`.
            Call { is_hosted: !item["call_id"].is_string(), ..call }
        }
    };
    Some(Call { namespace: id(&item["namespace"]), ..call })
}

fn call_id(item: &Value) -> &Value {
    &item[if item["call_id"].is_string() { "call_id" } else { "id" }]
}

/// Returns the field that holds the input of a built-in tool's call.
fn input_field(tool: &str) -> &'static str {
    match tool {
        "apply_patch" => "operation",
        "tool_search" => "arguments",
        _ => "action",
    }
}

fn call_item(call: &OutgoingCall) -> Value {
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

fn write_reply(prompt: &Prompt, reply: &Reply, id: &str) -> Written {
    let message = outgoing_text(reply).into_iter().map(|text| {
        let part = json!({ "type": "output_text", "text": text, "annotations": [], "logprobs": [] });
        json!({ "type": "message", "id": format!("msg_{id}"), "role": "assistant", "status": "completed", "content": [part] })
    });
    let output = Vec::from_iter(
        message.chain(outgoing_calls(prompt, reply, "call", id).iter().map(call_item)),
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
