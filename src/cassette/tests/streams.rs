//! Cuts a reply's document into events, in small pieces as a provider does.

use crate::json::{Verbatim, object};

fn pieces(text: &str) -> Vec<String> {
    Vec::from_iter(text.chars()).chunks(5).map(String::from_iter).collect()
}

pub fn streamed(api: &str, document: Verbatim) -> String {
    let events = match api {
        "chat-completions" => chat(document),
        "responses" => responses(document),
        "messages" => messages(document),
        _ => gemini(document),
    };
    let end = if api == "chat-completions" { "data: [DONE]\n\n" } else { "" };
    String::from_iter(events.iter().map(|event| format!("data: {event}\n\n"))) + end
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
