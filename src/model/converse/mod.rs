//! Amazon Bedrock's Converse. A block of content is an object with one field, which names its kind.

mod stream;

use std::convert::identity;

use super::assembly::overlay;
use super::outgoing::{outgoing_calls, outgoing_text};
use super::prompt::{Form, Prompt, Role, Tool};
use super::reply::{Call, Reply, Said};
use super::{Codec, VisitId};
use crate::json::{Verbatim, object};
use crate::knowledge::{APIS, has};

pub const CODEC: Codec = Codec {
    name: "converse",
    is_called_at: |path| model_in(path).is_some(),
    is_fetched_at: |_| false,
    history_field: "messages",
    prompt_fields: &["system"],
    read_fields,
    read_entry,
    splits_replies: false,
    read_message,
    add_event: stream::add_event,
    read_reply: |document, said| read_message(&document["output"]["message"], said),
    write_reply,
    usual_fields,
    visit_ids,
    as_queued: identity,
    events: stream::events,
    write_stream: stream::write_stream,
};
const STREAMING: &str = "/converse-stream";

/// Returns the model that a call's path names. An ARN has slashes of its own.
fn model_in(path: &str) -> Option<&str> {
    let start = path.strip_suffix("/converse").or(path.strip_suffix(STREAMING))?;
    start.rsplit_once("/model/").map(|(_, model)| model).filter(|model| !model.is_empty())
}

/// The tools are taken out of `toolConfig`, so that the rest of it is a setting.
fn read_fields(prompt: &mut Prompt) {
    prompt.model = model_in(&prompt.path).unwrap_or_default().to_owned();
    prompt.streams = prompt.path.ends_with(STREAMING);
    let mut system = prompt.fields["system"].clone();
    drop_cache_points(&mut system);
    prompt.add(Role::System, system);
    let Some(config) = prompt.fields.get_mut("toolConfig") else { return };
    let mut offers = config.take("tools");
    drop_cache_points(&mut offers);
    prompt.tools.extend(offers.into_items().into_iter().map(read_tool));
}

/// A cache point is a block of its own, which no model reads.
fn drop_cache_points(blocks: &mut Verbatim) {
    if let Verbatim::List(blocks) = blocks {
        blocks
            .retain(|it| !matches!(it.fields(), [(kind, _)] if has(&APIS.uncounted.fields, kind)));
    }
}

fn read_tool(mut offer: Verbatim) -> Tool {
    if let Some(name) = offer["systemTool"].get("name") {
        offer["name"] = name.clone();
        return Tool::new(offer, Form::Function);
    }
    let mut definition = offer.take("toolSpec");
    if let Some(schema) = definition.get_mut("inputSchema") {
        definition["parameters"] = schema.take("json");
    }
    overlay(&mut definition, offer);
    Tool::new(definition, Form::Function)
}

fn read_entry(mut message: Verbatim, prompt: &mut Prompt) {
    message.get_mut("content").into_iter().for_each(drop_cache_points);
    match message["role"].text() {
        "system" => prompt.add(Role::System, message),
        "assistant" => prompt.add(Role::Assistant, message),
        _ => {
            message.items_of("content").iter_mut().for_each(lift_result);
            prompt.add_with_results(message, "content", |block| {
                let has_failed = block.get("toolResult")?["status"] == "error";
                Some(Role::result(&block["toolUseId"], &Verbatim::Null, has_failed))
            });
        }
    }
}

/// Moves the id and the content of a result to the top of its block, where any other API has them.
fn lift_result(block: &mut Verbatim) {
    if block["toolResult"].is_object() {
        for key in ["toolUseId", "content"] {
            block[key] = block["toolResult"].take(key);
        }
    }
}

fn read_message<'a>(message: &'a Verbatim, said: &mut Said<'a>) {
    for block in message["content"].items() {
        said.add_texts(block);
        said.add_texts(&block["citationsContent"]["content"]);
        for call in block["toolUse"].items() {
            let is_hosted = call["type"] == "server_tool_use";
            let call = Call::new(&call["toolUseId"], call["name"].text(), &call["input"]);
            said.calls.push(Call { is_hosted, ..call });
        }
        if let Some(result) = block.get("toolResult") {
            said.note_hosted(result["toolUseId"].name());
        }
    }
}

fn write_reply(prompt: &Prompt, reply: &Reply) -> Verbatim {
    let text = outgoing_text(reply).map(|text| object! { "text": text });
    let uses = outgoing_calls(prompt, reply).into_iter().map(|call| {
        object! { "toolUse": object! { "name": call.name, "input": call.object() } }
    });
    let content = Vec::from_iter(text.into_iter().chain(uses));
    let message = object! { "role": "assistant", "content": content };
    let reason = if reply.calls.is_empty() { "end_turn" } else { "tool_use" };
    object! { "output": object! { "message": message }, "stopReason": reason }
}

fn usual_fields(prompt: &Prompt) -> Verbatim {
    let usage = object! { "inputTokens": 1, "outputTokens": 1, "totalTokens": 2 };
    let mut fields = object! { "usage": usage, "metrics": object! { "latencyMs": 1 } };
    prompt.echo(&["performanceConfig", "serviceTier"], &mut fields);
    fields
}

/// Only the calls have ids, and not the reply.
fn visit_ids(document: &mut Verbatim, visit: VisitId) {
    let Some(message) = document.get_mut("output").and_then(|it| it.get_mut("message")) else {
        return;
    };
    for call in message.items_of("content").iter_mut().flat_map(|it| it.items_of("toolUse")) {
        visit(call, "toolUseId", "tooluse_");
    }
}
