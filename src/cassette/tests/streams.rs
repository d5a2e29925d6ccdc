//! Cuts a reply's document into events, in small pieces as a provider does.

use crate::json::{Verbatim, object, write_frame};

fn pieces(text: &str) -> Vec<String> {
    Vec::from_iter(text.chars()).chunks(5).map(String::from_iter).collect()
}

pub fn streamed(api: &str, document: Verbatim) -> Vec<u8> {
    let events = match api {
        "chat-completions" => chat(document),
        "responses" => responses(document),
        "messages" => messages(document),
        "interactions" => interactions(document),
        "converse" => return converse(document).into_iter().flat_map(write_frame).collect(),
        _ => gemini(document),
    };
    let end =
        if ["chat-completions", "interactions"].contains(&api) { "data: [DONE]\n\n" } else { "" };
    (String::from_iter(events.iter().map(|event| format!("data: {event}\n\n"))) + end).into_bytes()
}

fn chat(mut document: Verbatim) -> Vec<Verbatim> {
    let mut choice = document.take("choices").into_items().remove(0);
    let (mut message, usage) = (choice.take("message"), document.take("usage"));
    let (text, mut call) =
        (message.take("content"), message.take("tool_calls").into_items().remove(0));
    let arguments = std::mem::replace(&mut call["function"]["arguments"], "".into());
    call["index"] = 0.into();
    let mut deltas = vec![message];
    deltas.extend(pieces(text.text()).into_iter().map(|piece| object! { "content": piece }));
    deltas.push(object! { "tool_calls": vec![call] });
    deltas.extend(pieces(arguments.text()).into_iter().map(|piece| {
        object! { "tool_calls": vec![object! { "index": 0, "function": object! { "arguments": piece } }] }
    }));
    let choices =
        deltas.into_iter().map(|it| object! { "index": choice["index"].clone(), "delta": it });
    let mut choices = Vec::from_iter(choices.map(|choice| vec![choice]));
    choice["delta"] = object! {};
    choices.extend([vec![choice], Vec::new()]);
    if document["object"] == "chat.completion" {
        document["object"] = "chat.completion.chunk".into();
    }
    let mut chunks = Vec::from_iter(choices.into_iter().map(|choices| {
        let mut chunk = document.clone();
        chunk["choices"] = choices.into();
        chunk
    }));
    chunks.last_mut().unwrap()["usage"] = usage;
    chunks
}

/// Its last event has no items, as with some servers.
fn responses(mut document: Verbatim) -> Vec<Verbatim> {
    let items = document.take("output").into_items().into_iter().enumerate();
    let mut events =
        vec![object! { "type": "response.created", "response": object! { "object": "response" } }];
    for (index, item) in items {
        let start = object! { "type": item["type"].clone() };
        for (kind, item) in
            [("response.output_item.added", start), ("response.output_item.done", item)]
        {
            events.push(object! { "type": kind, "output_index": index, "item": item });
        }
    }
    events.push(object! { "type": "response.completed", "response": document });
    events
}

fn messages(mut document: Verbatim) -> Vec<Verbatim> {
    let (blocks, reason) = (document.take("content").into_items(), document.take("stop_reason"));
    let usage = object! { "output_tokens": document["usage"].take("output_tokens") };
    let mut events =
        vec![object! { "type": "message_start", "message": document }, object! { "type": "ping" }];
    for (index, mut block) in blocks.into_iter().enumerate() {
        let (field, text) = match block.get("input") {
            Some(_) => {
                ("partial_json", std::mem::replace(&mut block["input"], object! {}).to_string())
            }
            None => ("text", std::mem::replace(&mut block["text"], "".into()).text().to_owned()),
        };
        events.push(
            object! { "type": "content_block_start", "index": index, "content_block": block },
        );
        for piece in pieces(&text) {
            let delta = Verbatim::Object(vec![(field.to_owned(), piece.into())]);
            events.push(object! { "type": "content_block_delta", "index": index, "delta": delta });
        }
        events.push(object! { "type": "content_block_stop", "index": index });
    }
    events.push(object! { "type": "message_delta", "delta": object! { "stop_reason": reason }, "usage": usage });
    events.push(object! { "type": "message_stop" });
    events
}

fn gemini(mut document: Verbatim) -> Vec<Verbatim> {
    let candidate = &mut document.items_of("candidates")[0];
    let (index, first) =
        (candidate["index"].clone(), &mut candidate["content"].items_of("parts")[0]);
    let mut texts = pieces(first["text"].text());
    first["text"] = texts.pop().unwrap().into();
    let chunks = texts.into_iter().map(|text| {
        let content = object! { "parts": vec![object! { "text": text }] };
        object! { "candidates": vec![object! { "index": index.clone(), "content": content }] }
    });
    Vec::from_iter(chunks).into_iter().chain([document]).collect()
}

fn interactions(mut document: Verbatim) -> Vec<Verbatim> {
    let steps = document.take("steps").into_items();
    let begun = object! { "id": document["id"].clone(), "status": "in_progress" };
    let mut events = vec![
        object! { "event_type": "interaction.created", "interaction": begun },
        object! { "event_type": "interaction.status_update", "interaction_id": document["id"].clone(), "status": "in_progress" },
    ];
    for (index, mut step) in steps.into_iter().enumerate() {
        let mut deltas = Vec::new();
        if step["type"] == "function_call" {
            let arguments = std::mem::replace(&mut step["arguments"], object! {}).to_string();
            let pieces = pieces(&arguments).into_iter();
            deltas.extend(pieces.map(|it| object! { "type": "arguments_delta", "arguments": it }));
        } else if step["type"] == "model_output" && step["content"].items()[0]["type"] == "text" {
            let mut part = step.take("content").into_items().remove(0);
            let texts = pieces(std::mem::replace(&mut part["text"], "".into()).text());
            deltas.push(part);
            deltas.extend(texts.into_iter().map(|text| object! { "type": "text", "text": text }));
        }
        events.push(object! { "event_type": "step.start", "index": index, "step": step });
        for delta in deltas {
            events.push(object! { "event_type": "step.delta", "index": index, "delta": delta, "event_id": "e" });
        }
        events.push(object! { "event_type": "step.stop", "index": index, "step_usage": object! { "total_tokens": 3 } });
    }
    events.push(object! { "event_type": "interaction.completed", "interaction": document });
    events
}

fn converse(mut document: Verbatim) -> Vec<Verbatim> {
    let mut message = document["output"].take("message");
    let blocks = message.take("content").into_items();
    let mut events = vec![("messageStart", message)];
    for (index, mut block) in blocks.into_iter().enumerate() {
        let mut deltas = Vec::new();
        if block.get("toolUse").is_some() {
            let inputs = pieces(&block["toolUse"].take("input").to_string()).into_iter();
            deltas.extend(inputs.map(|it| object! { "toolUse": object! { "input": it } }));
            events.push((
                "contentBlockStart",
                object! { "contentBlockIndex": index, "start": block },
            ));
        } else {
            deltas.extend(
                pieces(block.take("text").text()).into_iter().map(|it| object! { "text": it }),
            );
            deltas.push(block);
        }
        for delta in deltas {
            events.push((
                "contentBlockDelta",
                object! { "contentBlockIndex": index, "delta": delta },
            ));
        }
        events.push(("contentBlockStop", object! { "contentBlockIndex": index }));
    }
    events.push(("messageStop", object! { "stopReason": document.take("stopReason") }));
    events.push(("metadata", document));
    let padded = events.into_iter().map(|(kind, mut event)| {
        (event[":event-type"], event["p"]) = (kind.into(), "abcdefg".into());
        event
    });
    padded.collect()
}
