//! The stream of Converse. Only some kinds of block have an event that starts them, and the token
//! counts come after the message has stopped.

use crate::json::{EVENT_TYPE, Verbatim, is_a_failure, object, write_frame};
use crate::model::assembly::{
    Assembly, add_input_piece, append, close_input, overlay, take_input_text,
};
use crate::model::body::Body;
use crate::model::prompt::Prompt;

const INDEX: &str = "contentBlockIndex";
const REASONING: &str = "reasoningContent";
const STOP_FIELDS: [&str; 2] = ["stopReason", "additionalModelResponseFields"];

pub fn add_event(mut event: Verbatim, reply: &mut Assembly) {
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
pub fn events(mut document: Verbatim) -> Vec<Verbatim> {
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

pub fn write_stream(_: &Prompt, events: Vec<Verbatim>) -> Body {
    ("application/vnd.amazon.eventstream", events.into_iter().flat_map(write_frame).collect())
}
