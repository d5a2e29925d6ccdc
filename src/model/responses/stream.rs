//! The stream of a response. It shows each item when it is added, when it is done, and at the end.

use crate::json::{Verbatim, object};
use crate::model::assembly::{Assembly, overlay};
use crate::model::native::is_pending;

/// The fields by which an event says where it belongs.
const PLACE_FIELDS: [&str; 6] =
    ["type", "sequence_number", "output_index", "item_id", "content_index", "obfuscation"];

pub fn add_event(mut event: Verbatim, reply: &mut Assembly) {
    let (kind, index) = (event["type"].text().to_owned(), event["output_index"].as_u64());
    let has_ended = ["response.completed", "response.incomplete"].contains(&kind.as_str());
    reply.is_error |= kind == "response.failed";
    let take_with_rest = |event: &mut Verbatim, key| {
        let mut value = event.take(key);
        event.retain(|key, _| !PLACE_FIELDS.contains(&key));
        overlay(&mut value, std::mem::take(event));
        value
    };
    if event["item"].is_object() {
        let item = take_with_rest(&mut event, "item");
        add_item(item, index, kind == "response.output_item.added", reply);
    } else if event["response"].is_object() || kind.is_empty() || has_ended {
        let mut response = take_with_rest(&mut event, "response");
        if has_ended || response["object"] == "response" {
            reply.note_choice(0, has_ended);
        }
        if let (true, Some(status)) = (has_ended, kind.strip_prefix("response.")) {
            response["status"] = response["status"].name().unwrap_or(status).into();
        }
        add_response(response, reply);
    } else if event.get("output_index").or(event.get("item_id")).is_some() {
        reply.item("output", index).into_iter().for_each(|item| add_delta(item, &kind, &event));
    } else if !kind.ends_with(".delta") && !kind.ends_with(".done") {
        reply.keep_event(event);
    }
}

fn add_item(item: Verbatim, index: Option<u64>, is_new: bool, reply: &mut Assembly) {
    let items = reply.document["output"].as_list();
    let is_its_start = |&(own, place): &(Option<u64>, usize)| {
        own == index && items.get(place).is_some_and(|known| is_same_kind(known, &item))
    };
    if is_new {
        reply.open_item("output", index, item);
    } else if let Some(open) = reply.open.iter().position(is_its_start) {
        let known = &mut items[reply.open.remove(open).1];
        *known = updated(std::mem::take(known), item, &mut reply.aliases);
    } else {
        items.push(item);
    }
}

/// Some servers leave the items out of the last event, and some give them other ids there.
fn add_response(mut response: Verbatim, reply: &mut Assembly) {
    let mut known = reply.document.take("output").into_items();
    let mut items = response.take("output").into_items();
    for item in &mut items {
        let has_its_id = |known: &Verbatim| !item["id"].is_empty() && known["id"] == item["id"];
        let earlier = known.iter().position(has_its_id);
        if let Some(place) = earlier.or_else(|| known.iter().position(|it| is_same_kind(it, item)))
        {
            *item = updated(known.remove(place), std::mem::take(item), &mut reply.aliases);
        }
    }
    reply.document = updated(std::mem::take(&mut reply.document), response, &mut reply.aliases);
    reply.document["output"] = if items.is_empty() { known } else { items }.into();
}

fn is_same_kind(known: &Verbatim, later: &Verbatim) -> bool {
    known["type"] == later["type"] && (known["name"].is_empty() || known["name"] == later["name"])
}

/// Returns the later form of something, with its first ids and any field that only the earlier had.
fn updated(known: Verbatim, mut later: Verbatim, aliases: &mut Vec<(String, String)>) -> Verbatim {
    for (key, value) in known.into_fields() {
        let is_an_id = ["id", "call_id"].contains(&key.as_str());
        match (is_an_id, value.name(), later[&key].name()) {
            (true, Some(first), Some(other)) if first != other => {
                aliases.push((other.to_owned(), first.to_owned()));
                later[&key] = value;
            }
            _ if later.get(&key).is_none() && value != "in_progress" => later[&key] = value,
            _ => {}
        }
    }
    later
}

/// An item that is done has all of this again, so it matters only in a stream that breaks off.
fn add_delta(item: &mut Verbatim, kind: &str, event: &Verbatim) {
    let text = match kind {
        "response.content_part.added" => {
            return item["content"].as_list().push(event["part"].clone());
        }
        "response.output_text.delta" => {
            item.items_of("content").last_mut().map(|part| &mut part["text"])
        }
        "response.function_call_arguments.delta" => Some(&mut item["arguments"]),
        "response.custom_tool_call_input.delta" => Some(&mut item["input"]),
        _ => None,
    };
    match text {
        Some(Verbatim::String(text)) => text.push_str(event["delta"].text()),
        Some(none) => *none = event["delta"].clone(),
        None => {}
    }
}

/// Returns a whole document as it was before any of it had been made.
pub fn as_queued(mut document: Verbatim) -> Verbatim {
    (document["status"], document["output"]) = ("queued".into(), Vec::new().into());
    (document["usage"], document["error"], document["incomplete_details"]) = Default::default();
    document
}

pub fn events(response: Verbatim) -> Vec<Verbatim> {
    let mut begun = as_queued(response.clone());
    begun["status"] = "in_progress".into();
    let mut events = vec![object! { "type": "response.created", "response": begun }];
    for (index, item) in response["output"].items().iter().enumerate() {
        events.extend(item_events(item).into_iter().map(|mut event| {
            (event["output_index"], event["item_id"]) = (index.into(), item["id"].clone());
            event
        }));
    }
    let ending = match response["status"].text() {
        _ if is_pending(&response) => None,
        "incomplete" => Some("response.incomplete"),
        "failed" => Some("response.failed"),
        _ => Some("response.completed"),
    };
    events.extend(ending.map(|kind| object! { "type": kind, "response": response }));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = number.into();
    }
    events
}

/// An item is added empty, filled by a delta, and done.
fn item_events(item: &Verbatim) -> Vec<Verbatim> {
    let mut empty = item.clone();
    empty["status"] = "in_progress".into();
    let mut filling = Vec::new();
    match item["type"].text() {
        "message" => {
            empty["content"] = Vec::new().into();
            for (index, part) in item["content"].items().iter().enumerate() {
                filling.extend(part_events(part).into_iter().map(|mut event| {
                    event["content_index"] = index.into();
                    event
                }));
            }
        }
        kind @ ("function_call" | "custom_tool_call") => {
            let field = if kind == "function_call" { "arguments" } else { "input" };
            let (name, text) = (format!("response.{kind}_{field}"), item[field].clone());
            let mut done = object! { "type": format!("{name}.done"), "name": item["name"].clone() };
            (empty[field], done[field]) = ("".into(), text.clone());
            filling.extend([object! { "type": format!("{name}.delta"), "delta": text }, done]);
        }
        _ => {}
    }
    let added = object! { "type": "response.output_item.added", "item": empty };
    let done = object! { "type": "response.output_item.done", "item": item.clone() };
    [vec![added], filling, vec![done]].concat()
}

fn part_events(part: &Verbatim) -> Vec<Verbatim> {
    let (kind, mut empty) = (part["type"].text(), part.clone());
    let mut filling = Vec::new();
    if ["output_text", "refusal"].contains(&kind) {
        let field = if kind == "refusal" { kind } else { "text" };
        let event =
            |stage| object! { "type": format!("response.{kind}.{stage}"), "logprobs": Vec::new() };
        let (mut delta, mut done) = (event("delta"), event("done"));
        (delta["delta"], done[field]) = (part[field].clone(), part[field].clone());
        (empty[field], empty["annotations"]) = ("".into(), Vec::new().into());
        let annotations = part["annotations"].items().iter().enumerate().map(|(index, it)| {
            object! {
                "type": "response.output_text.annotation.added",
                "annotation_index": index, "annotation": it.clone(),
            }
        });
        filling.extend([delta].into_iter().chain(annotations).chain([done]));
    }
    let added = object! { "type": "response.content_part.added", "part": empty };
    let done = object! { "type": "response.content_part.done", "part": part.clone() };
    [vec![added], filling, vec![done]].concat()
}
