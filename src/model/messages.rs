//! Anthropic's Messages.

use std::convert::identity;
use std::mem::replace;

use super::assembly::{Assembly, add_input_piece, append, close_input, overlay, take_input_text};
use super::body::as_events;
use super::outgoing::{outgoing_calls, outgoing_text};
use super::prompt::{Form, Prompt, Role, Tool};
use super::reply::{Call, Reply, Said};
use super::{Codec, VisitId};
use crate::json::{Verbatim, object};

pub const CODEC: Codec = Codec {
    name: "messages",
    // OpenAI's Assistants API has messages too. The last two are Vertex AI's.
    is_called_at: |path| {
        (path.ends_with("/messages") && !path.contains("/threads/"))
            || path.ends_with(":rawPredict")
            || path.ends_with(":streamRawPredict")
    },
    is_fetched_at: |_| false,
    history_field: "messages",
    prompt_fields: &["system", "tools"],
    read_fields,
    read_entry,
    splits_replies: false,
    read_message: read_reply,
    add_event,
    read_reply,
    write_reply,
    usual_fields,
    visit_ids,
    as_queued: identity,
    events,
    write_stream: |_, events| as_events(&events, "type"),
};

fn read_entry(message: Verbatim, prompt: &mut Prompt) {
    match message["role"].text() {
        "system" => prompt.add(Role::System, message),
        "assistant" => prompt.add(Role::Assistant, message),
        _ => prompt.add_with_results(message, "content", |block| {
            let has_failed = block["is_error"] == true;
            let is_a_result = block["type"] == "tool_result";
            is_a_result.then(|| Role::result(&block["tool_use_id"], &Verbatim::Null, has_failed))
        }),
    }
}

fn read_fields(prompt: &mut Prompt) {
    prompt.add(Role::System, prompt.fields["system"].clone());
    for offer in prompt.fields["tools"].clone().into_items() {
        prompt.tools.push(Tool::new(offer, Form::Function));
    }
}

fn is_a_call(block: &Verbatim) -> bool {
    block["type"].text().ends_with("tool_use")
}

fn read_reply<'a>(message: &'a Verbatim, said: &mut Said<'a>) {
    said.add_texts(&message["content"]);
    for block in message["content"].items().iter().filter(|block| is_a_call(block)) {
        let call = Call::new(&block["id"], block["name"].text(), &block["input"]);
        said.calls.push(Call { is_hosted: block["type"] != "tool_use", ..call });
    }
}

fn add_event(mut event: Verbatim, reply: &mut Assembly) {
    let (kind, index) = (event["type"].text().to_owned(), event["index"].as_u64());
    let without_place = |mut event: Verbatim| {
        event.retain(|key, _| !["type", "index"].contains(&key));
        event
    };
    match kind.as_str() {
        "message" => {
            reply.note_choice(0, false);
            overlay(&mut reply.document, event);
        }
        "message_start" | "message_delta" | "message_stop" | "error" => {
            overlay(&mut reply.document, event.take("message"));
            overlay(&mut reply.document, event.take("delta"));
            overlay(&mut reply.document, without_place(event));
            reply.document.items_of("content").iter_mut().for_each(|it| close_input(it, "input"));
            match kind.as_str() {
                "message_start" => reply.note_choice(0, false),
                "message_stop" => reply.end_every_choice(),
                _ => {}
            }
        }
        "content_block_delta" | "content_block_stop" => {
            let Some(block) = reply.item("content", index) else { return reply.keep_event(event) };
            add_delta(block, without_place(event.take("delta")));
            overlay(block, without_place(event));
        }
        _ if event["content_block"].is_object() => {
            let mut block = event.take("content_block");
            overlay(&mut block, without_place(event));
            reply.open_item("content", index, block);
        }
        "" => overlay(&mut reply.document, event),
        _ => reply.keep_event(event),
    }
}

fn add_delta(block: &mut Verbatim, mut delta: Verbatim) {
    add_input_piece(block, "input", &delta.take("partial_json"));
    if delta.get("citation").is_some() {
        block["citations"].as_list().push(delta.take("citation"));
    }
    append(block, delta);
}

fn write_reply(prompt: &Prompt, reply: &Reply) -> Verbatim {
    let calls = outgoing_calls(prompt, reply);
    let text = outgoing_text(reply).map(|text| object! { "type": "text", "text": text });
    let uses = calls
        .iter()
        .map(|call| object! { "type": "tool_use", "name": call.name, "input": call.object() });
    let reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
    object! { "content": Vec::from_iter(text.into_iter().chain(uses)), "stop_reason": reason }
}

fn usual_fields(prompt: &Prompt) -> Verbatim {
    object! {
        "type": "message", "role": "assistant", "model": &*prompt.model, "content": Vec::new(),
        "stop_reason": Verbatim::Null, "stop_sequence": Verbatim::Null,
        "usage": object! { "input_tokens": 1, "output_tokens": 1 },
    }
}

fn visit_ids(document: &mut Verbatim, visit: VisitId) {
    for block in document.items_of("content").iter_mut().filter(|block| is_a_call(block)) {
        visit(block, "id", if block["type"] == "tool_use" { "toolu_" } else { "srvtoolu_" });
    }
    visit(document, "id", "msg_");
}

fn events(mut message: Verbatim) -> Vec<Verbatim> {
    let blocks = replace(&mut message["content"], Vec::new().into()).into_items();
    let error = message.take("error");
    let mut ending = object! { "type": "message_delta", "delta": object! {} };
    for (key, value) in message.fields() {
        if key.starts_with("stop_") || key == "container" {
            ending["delta"][key] = value.clone();
        } else if ["usage", "context_management"].contains(&key.as_str()) {
            ending[key] = value.clone();
        }
    }
    (message["stop_reason"], message["stop_sequence"]) = Default::default();
    let mut events = vec![object! { "type": "message_start", "message": message }];
    for (index, mut block) in blocks.into_iter().enumerate() {
        let deltas = take_deltas(&mut block).into_iter();
        events.push(
            object! { "type": "content_block_start", "index": index, "content_block": block },
        );
        events.extend(
            deltas.map(|it| object! { "type": "content_block_delta", "index": index, "delta": it }),
        );
        events.push(object! { "type": "content_block_stop", "index": index });
    }
    if error.is_null() {
        events.extend([ending, object! { "type": "message_stop" }]);
    } else {
        events.push(object! { "type": "error", "error": error });
    }
    events
}

/// Takes out of a block what clients expect to get as deltas, and returns those.
fn take_deltas(block: &mut Verbatim) -> Vec<Verbatim> {
    if is_a_call(block) {
        let text = take_input_text(block, "input");
        return vec![object! { "type": "input_json_delta", "partial_json": text }];
    }
    if block["type"] != "text" {
        return Vec::new();
    }
    let citations = block.take("citations").into_items().into_iter();
    let citations = citations.map(|it| object! { "type": "citations_delta", "citation": it });
    let text = object! { "type": "text_delta", "text": replace(&mut block["text"], "".into()) };
    citations.chain([text]).collect()
}
