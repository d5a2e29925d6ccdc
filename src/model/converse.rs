//! Amazon Bedrock's Converse. A block of content is an object with one field, which names its kind.

use std::convert::identity;

use super::assembly::{Assembly, add_input_piece, append, close_input, overlay, take_input_text};
use super::body::Body;
use super::outgoing::{outgoing_calls, outgoing_text};
use super::prompt::{Form, Prompt, Role, Tool};
use super::reply::{Call, Reply, Said};
use super::{Codec, VisitId};
use crate::json::{EVENT_TYPE, Verbatim, is_a_failure, object, write_frame};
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
    add_event,
    read_reply: |document, said| read_message(&document["output"]["message"], said),
    write_reply,
    usual_fields,
    visit_ids,
    as_queued: identity,
    events,
    write_stream,
};
const STREAMING: &str = "/converse-stream";
const INDEX: &str = "contentBlockIndex";
const REASONING: &str = "reasoningContent";
const STOP_FIELDS: [&str; 2] = ["stopReason", "additionalModelResponseFields"];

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

/// Only some kinds of block have an event that starts them, and the token counts come after the
/// message has stopped.
fn add_event(mut event: Verbatim, reply: &mut Assembly) {
    let (kind, index) = (event[EVENT_TYPE].text().to_owned(), event[INDEX].as_u64());
    // This field pads an event to a random length.
    event.take("p");
    match kind.as_str() {
        "" if is_a_failure(&event) => {
            reply.is_error = true;
            reply.document["error"] = event;
        }
        "" => {
            if event["output"].is_object() {
                reply.note_choice(0, false);
            }
            overlay(&mut reply.document, event);
        }
        "messageStart" => {
            reply.note_choice(0, false);
            overlay(&mut reply.document["output"]["message"], without_place(event));
        }
        "contentBlockStart" => {
            let mut block = event.take("start");
            overlay(&mut block, without_place(event));
            open_block(reply, index, block);
        }
        "contentBlockDelta" => {
            let delta = event.take("delta");
            let block = block_for(reply, index, &delta);
            add_delta(block, delta);
            overlay(block, without_place(event));
        }
        "contentBlockStop" => {
            let Some(place) = open_place(reply, index) else { return };
            reply.open.retain(|(own, _)| *own != index);
            if let Some(block) = blocks_of(reply).get_mut(place) {
                close_block(block);
                overlay(block, without_place(event));
            }
        }
        "messageStop" => {
            reply.note_choice(0, true);
            blocks_of(reply).iter_mut().for_each(close_block);
            overlay(&mut reply.document, without_place(event));
        }
        "metadata" => overlay(&mut reply.document, without_place(event)),
        _ => reply.keep_event(event),
    }
}

fn without_place(mut event: Verbatim) -> Verbatim {
    event.retain(|key, _| ![EVENT_TYPE, INDEX].contains(&key));
    event
}

fn blocks_of(reply: &mut Assembly) -> &mut Vec<Verbatim> {
    reply.document["output"]["message"]["content"].as_list()
}

/// Adds a block to the message, and returns its place.
fn open_block(reply: &mut Assembly, index: Option<u64>, block: Verbatim) -> usize {
    let place = blocks_of(reply).len();
    blocks_of(reply).push(block);
    reply.open.push((index, place));
    place
}

fn open_place(reply: &Assembly, index: Option<u64>) -> Option<usize> {
    reply.open.iter().rfind(|(own, _)| *own == index).map(|(_, place)| *place)
}

/// Returns the block that a delta adds to, which may be a new one. Reasoning shares none with the
/// rest, since a cassette leaves its block out.
fn block_for<'r>(
    reply: &'r mut Assembly,
    index: Option<u64>,
    delta: &Verbatim,
) -> &'r mut Verbatim {
    let fits = |block: &Verbatim| block[REASONING].is_null() == delta[REASONING].is_null();
    let place = match open_place(reply, index) {
        Some(place) if blocks_of(reply).get(place).is_some_and(fits) => place,
        _ => open_block(reply, index, object! {}),
    };
    &mut blocks_of(reply)[place]
}

fn add_delta(block: &mut Verbatim, delta: Verbatim) {
    for (kind, mut more) in delta.into_fields() {
        match kind.as_str() {
            "toolUse" => {
                add_input_piece(&mut block["toolUse"], "input", &more.take("input"));
                append(&mut block["toolUse"], more);
            }
            "toolResult" => block["toolResult"]["content"].as_list().extend(more.into_items()),
            "citation" => block["citationsContent"]["citations"].as_list().push(more),
            REASONING if more.get("redactedContent").is_none() => {
                append(&mut block[REASONING]["reasoningText"], more);
            }
            _ => append(block, Verbatim::Object(vec![(kind, more)])),
        }
    }
}

/// Gives a block the form that it has in a reply that is not streamed.
fn close_block(block: &mut Verbatim) {
    for call in block.items_of("toolUse") {
        close_input(call, "input");
        if call["input"].is_null() {
            call["input"] = object! {};
        }
    }
    if block.get("citationsContent").is_some() && block.get("text").is_some() {
        let text = object! { "text": block.take("text") };
        block["citationsContent"]["content"].as_list().push(text);
    }
}

fn event(kind: &str, payload: Verbatim) -> Verbatim {
    let mut fields = vec![(EVENT_TYPE.to_owned(), kind.into())];
    fields.extend(payload.into_fields());
    Verbatim::Object(fields)
}

/// A reply that has no reason to stop was cut off, and so is its stream.
fn events(mut document: Verbatim) -> Vec<Verbatim> {
    let mut message = document["output"].take("message");
    document.retain(|key, value| key != "output" || !value.is_empty());
    let blocks = message.take("content").into_items();
    let mut events = Vec::new();
    if !message.is_null() {
        events.push(event("messageStart", message));
    }
    for (index, block) in blocks.into_iter().enumerate() {
        events.extend(block_events(block).into_iter().map(|mut event| {
            event[INDEX] = index.into();
            event
        }));
    }
    let error = document.take("error");
    if document.get("stopReason").is_some() {
        let fields = document.into_fields().into_iter();
        let (stop, metadata) = fields.partition(|(key, _)| STOP_FIELDS.contains(&key.as_str()));
        events.push(event("messageStop", Verbatim::Object(stop)));
        events.push(event("metadata", Verbatim::Object(metadata)));
    }
    events.extend(error.into_items());
    events
}

/// Clients take only one field in a start or a delta.
fn block_events(block: Verbatim) -> Vec<Verbatim> {
    let (mut start, mut deltas) = (object! {}, Vec::new());
    for (kind, mut value) in block.into_fields() {
        match kind.as_str() {
            "toolUse" => {
                let input = take_input_text(&mut value, "input");
                value.take("input");
                deltas.push(object! { "toolUse": object! { "input": input } });
                start[&kind] = value;
            }
            "toolResult" => {
                deltas.push(object! { "toolResult": value.take("content").into_items() });
                start[&kind] = value;
            }
            "image" => {
                start[&kind] = object! { "format": value.take("format") };
                deltas.push(object! { "image": value });
            }
            "citationsContent" => {
                deltas.extend(value.take("content").into_items());
                let citations = value.take("citations").into_items().into_iter();
                deltas.extend(citations.map(|citation| object! { "citation": citation }));
                if !value.is_empty() {
                    deltas.push(object! { "citationsContent": value });
                }
            }
            REASONING if value.get("reasoningText").is_some() => {
                for field in value.take("reasoningText").into_fields() {
                    deltas.push(object! { "reasoningContent": Verbatim::Object(vec![field]) });
                }
            }
            _ => deltas.push(Verbatim::Object(vec![(kind, value)])),
        }
    }
    let mut events = Vec::new();
    if !start.fields().is_empty() {
        events.push(event("contentBlockStart", object! { "start": start }));
    }
    events.extend(deltas.into_iter().map(|it| event("contentBlockDelta", object! { "delta": it })));
    events.push(event("contentBlockStop", object! {}));
    events
}

fn write_stream(_: &Prompt, events: Vec<Verbatim>) -> Body {
    ("application/vnd.amazon.eventstream", events.into_iter().flat_map(write_frame).collect())
}
