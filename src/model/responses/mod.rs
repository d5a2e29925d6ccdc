//! OpenAI's Responses.

mod stream;

use super::body::as_events;
use super::outgoing::{OutgoingCall, outgoing_calls, outgoing_text};
use super::prompt::{Form, Prompt, Role, Tool};
use super::reply::{Call, Reply, Said};
use super::{Codec, VisitId};
use crate::json::{Verbatim, object};
use crate::knowledge::APIS;

pub const CODEC: Codec = Codec {
    name: "responses",
    is_called_at: |path| path.ends_with("/responses"),
    is_fetched_at: |path| path.rsplit('/').nth(1) == Some("responses"),
    history_field: "input",
    prompt_fields: &["instructions", "tools"],
    read_fields,
    read_entry,
    splits_replies: true,
    read_message: read_item,
    add_event: stream::add_event,
    read_reply: |response, said| {
        response["output"].items().iter().for_each(|item| read_item(item, said))
    },
    write_reply,
    usual_fields,
    visit_ids,
    as_queued: stream::as_queued,
    events: stream::events,
    write_stream: |_, events| as_events(&events, "type"),
};

fn read_fields(prompt: &mut Prompt) {
    prompt.add(Role::System, prompt.fields["instructions"].clone());
    read_tools(prompt.fields["tools"].clone(), &Verbatim::Null, &mut prompt.tools);
}

fn read_entry(mut item: Verbatim, prompt: &mut Prompt) {
    // Tools can also arrive in the course of a conversation.
    read_tools(item["tools"].clone(), &Verbatim::Null, &mut prompt.tools);
    if item["type"] == "additional_tools" {
        item.take("tools");
    }
    let kind = item["type"].text();
    match item["role"].text() {
        "system" | "developer" => prompt.add(Role::System, item),
        "" if kind.ends_with("_output") => {
            let has_failed = ["failed", "incomplete"].contains(&item["status"].text());
            prompt.add(Role::result(call_id(&item), &item["name"], has_failed), item);
        }
        "" if kind == "agent_message" || !item.is_object() => prompt.add(Role::User, item),
        "" | "assistant" => prompt.add(Role::Assistant, item),
        _ => prompt.add(Role::User, item),
    }
}

/// `namespace` is the one that holds these tools, without them.
fn read_tools(offers: Verbatim, namespace: &Verbatim, tools: &mut Vec<Tool>) {
    for mut offer in offers.into_items() {
        let form = match offer["type"].text() {
            "namespace" => {
                read_tools(offer.take("tools"), &offer, tools);
                continue;
            }
            "function" | "" => Form::Function,
            "custom" => Form::FreeText,
            _ => Form::BuiltIn,
        };
        if namespace.is_object() {
            offer["namespace"] = namespace.clone();
        }
        let namespace = namespace["name"].as_str().map(str::to_owned);
        tools.push(Tool { namespace, ..Tool::new(offer, form) });
    }
}

fn read_item<'a>(item: &'a Verbatim, said: &mut Said<'a>) {
    match item["type"].text() {
        "message" | "" => said.add_texts(&item["content"]),
        // The provider has run a tool that a client could have run, such as a shell.
        kind if kind.ends_with("_output") => said.note_hosted(call_id(item).name()),
        _ => said.calls.extend(call_of(item)),
    }
}

fn call_of(item: &Verbatim) -> Option<Call<'_>> {
    let (kind, name) = (item["type"].text(), item["name"].text());
    let new = |tool, input| Call::new(call_id(item), tool, &item[input]);
    let call = match kind {
        "function_call" => new(name, "arguments"),
        "custom_tool_call" => Call { is_free_form: true, ..new(name, "input") },
        "mcp_call" => new(name, "arguments").hosted(),
        "program" => new(kind, "").hosted(),
        _ => {
            let tool = kind.strip_suffix("_call")?;
            let call = new(item["name"].as_str().unwrap_or(tool), input_field(tool));
            // A client can only answer what has a `call_id`.
            Call { is_hosted: item["call_id"].as_str().is_none(), ..call }
        }
    };
    Some(Call { namespace: item["namespace"].name(), ..call })
}

fn call_id(item: &Verbatim) -> &Verbatim {
    &item[if item["call_id"].as_str().is_some() { "call_id" } else { "id" }]
}

/// Returns the field that holds the input of a built-in tool's call.
fn input_field(tool: &str) -> &'static str {
    match tool {
        "apply_patch" => "operation",
        "tool_search" => "arguments",
        _ => "action",
    }
}

fn call_item(call: &OutgoingCall) -> Verbatim {
    let mut item = match call.form {
        Form::Function | Form::LoneFunction => {
            object! { "type": "function_call", "name": call.name, "arguments": call.text() }
        }
        Form::FreeText => {
            object! { "type": "custom_tool_call", "name": call.name, "input": call.text() }
        }
        Form::BuiltIn => {
            let mut item = object! { "type": format!("{}_call", call.name), "call_id": "" };
            item[input_field(call.name)] = call.object();
            item
        }
    };
    item["status"] = "completed".into();
    if let Some(namespace) = call.namespace {
        item["namespace"] = namespace.into();
    }
    if item["type"] == "tool_search_call" {
        item["execution"] = "client".into();
    }
    item
}

fn write_reply(prompt: &Prompt, reply: &Reply) -> Verbatim {
    let message = outgoing_text(reply).map(|text| {
        let part = object! {
            "type": "output_text", "text": text, "annotations": Vec::new(), "logprobs": Vec::new(),
        };
        object! { "type": "message", "role": "assistant", "status": "completed", "content": vec![part] }
    });
    let calls = outgoing_calls(prompt, reply);
    object! { "output": Vec::from_iter(message.into_iter().chain(calls.iter().map(call_item))) }
}

/// A response repeats most of its request.
fn usual_fields(prompt: &Prompt) -> Verbatim {
    let usage = object! {
        "input_tokens": 1,
        "input_tokens_details": object! { "cached_tokens": 0, "cache_write_tokens": 0 },
        "output_tokens": 1,
        "output_tokens_details": object! { "reasoning_tokens": 0 },
        "total_tokens": 2,
    };
    let mut fields = object! {
        "object": "response", "created_at": 1, "model": &*prompt.model, "status": "completed",
        "output": Vec::new(), "error": Verbatim::Null, "incomplete_details": Verbatim::Null,
        "instructions": Verbatim::Null, "parallel_tool_calls": true, "tool_choice": "auto",
        "tools": Vec::new(), "usage": usage,
    };
    for key in APIS.replies.echoed_prompts.iter().chain(&APIS.replies.echoed_settings) {
        match &prompt.fields[key] {
            Verbatim::Null => {}
            Verbatim::String(id) if key == "conversation" => fields[key] = object! { "id": &**id },
            sent => fields[key] = sent.clone(),
        }
    }
    fields
}

fn visit_ids(response: &mut Verbatim, visit: VisitId) {
    for item in response.items_of("output") {
        let kind = item["type"].text().to_owned();
        if ["function_call", "custom_tool_call"].contains(&kind.as_str()) {
            visit(item, "call_id", "call_");
        } else if kind.ends_with("_call") && item["call_id"].as_str().is_some() {
            // An empty `call_id` is left, since only that tells a client's call from a hosted one.
            item.retain(|key, id| key != "call_id" || !id.is_empty());
            visit(item, "call_id", "call_");
            if item.get("call_id").is_none() {
                item["call_id"] = "".into();
            }
        }
        if kind != "reasoning" {
            visit(item, "id", if kind == "message" { "msg_" } else { "fc_" });
        }
    }
    visit(response, "id", "resp_");
}
