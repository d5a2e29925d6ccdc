//! OpenAI's chat completions.

use std::convert::identity;

use super::assembly::{Assembly, append, choice_at, overlay};
use super::body::as_events;
use super::essence::drop_reasoning;
use super::outgoing::{OutgoingCall, outgoing_calls, outgoing_text};
use super::prompt::{Form, Prompt, Role, Tool};
use super::reply::{Call, Reply, Said};
use super::{Codec, VisitId};
use crate::json::{Verbatim, object};

pub const CODEC: Codec = Codec {
    name: "chat-completions",
    // Vertex AI passes each publisher's own API on.
    is_called_at: |path| {
        path.ends_with("/chat/completions")
            || (path.contains("/publishers/mistralai/") && path.ends_with("awPredict"))
    },
    is_fetched_at: |_| false,
    history_field: "messages",
    prompt_fields: &["tools", "functions"],
    read_fields,
    read_entry,
    splits_replies: false,
    read_message: |message, said| read_message(message, 0, said),
    add_event,
    read_reply,
    write_reply,
    usual_fields,
    visit_ids,
    as_queued: identity,
    events,
    write_stream: |_, events| as_events(&events, "type"),
};
const CHUNK: &str = "chat.completion.chunk";

fn read_entry(message: Verbatim, prompt: &mut Prompt) {
    let role = match message["role"].text() {
        "system" | "developer" => Role::System,
        "assistant" => Role::Assistant,
        "tool" | "function" => Role::result(&message["tool_call_id"], &message["name"], false),
        _ => Role::User,
    };
    prompt.add(role, message);
}

fn read_fields(prompt: &mut Prompt) {
    for mut offer in prompt.fields["tools"].clone().into_items() {
        let key = body_key(&offer);
        let form = if key == "custom" { Form::FreeText } else { Form::Function };
        for (own, value) in offer.take(key).into_fields() {
            // A field that stands both outside and inside counts in each place.
            let is_taken = offer.get(&own).is_some();
            offer[&if is_taken { format!("{key}.{own}") } else { own }] = value;
        }
        prompt.tools.push(Tool::new(offer, form));
    }
    for function in prompt.fields["functions"].clone().into_items() {
        prompt.tools.push(Tool::new(function, Form::LoneFunction));
    }
}

/// Returns the field of a tool or a call that has its name.
fn body_key(entry: &Verbatim) -> &'static str {
    if entry["custom"].is_object() { "custom" } else { "function" }
}

fn read_reply<'a>(document: &'a Verbatim, said: &mut Said<'a>) {
    for choice in document["choices"].items() {
        read_message(&choice["message"], choice["index"].as_u64().unwrap_or(0), said);
    }
}

fn read_message<'a>(message: &'a Verbatim, choice: u64, said: &mut Said<'a>) {
    if choice == 0 {
        said.add_texts(&message["content"]);
        said.add_texts(&message["refusal"]);
    }
    let entries = message["tool_calls"].items().iter().chain(message["function_call"].items());
    let calls = entries.filter(|entry| !entry.is_empty()).map(call_of);
    // Groq runs some tools itself.
    let executed = message["executed_tools"].items().iter().map(|tool| {
        let name = tool["name"].name().unwrap_or(tool["type"].text());
        Call::new(&Verbatim::Null, name, &tool["arguments"]).hosted()
    });
    said.calls.extend(calls.chain(executed).map(|call| Call { choice, ..call }));
}

fn call_of(entry: &Verbatim) -> Call<'_> {
    let body = entry.get(body_key(entry)).filter(|body| body.is_object()).unwrap_or(entry);
    let given = body.get("arguments").unwrap_or(&body["input"]);
    Call {
        is_free_form: body_key(entry) == "custom",
        may_be_half_named: given.name().is_none() && !given.is_object(),
        ..Call::new(&entry["id"], body["name"].text(), given)
    }
}

fn add_event(mut chunk: Verbatim, reply: &mut Assembly) {
    if chunk["object"] == "chat.completion" {
        reply.note_choice(0, false);
    }
    // Reasoning may come as a list of parts, ahead of a text that is a string.
    drop_reasoning(&mut chunk);
    chunk.retain(|key, value| key != "object" || !(*value == CHUNK || value.is_empty()));
    for mut piece in chunk.take("choices").into_items() {
        let index = piece["index"].as_u64().unwrap_or(0);
        let (delta, message) = (piece.take("delta"), piece.take("message"));
        if delta.is_object() || message.is_object() || reply.choices.contains_key(&index) {
            reply.note_choice(index, !piece["finish_reason"].is_empty());
        }
        let choice = choice_at(&mut reply.document["choices"], index);
        let logprobs = piece.take("logprobs");
        overlay(choice, piece);
        // Some servers send the whole message so far beside each delta.
        let is_whole = ["content", "tool_calls"].iter().any(|key| !message[key].is_empty());
        if is_whole || !delta.is_object() {
            overlay(&mut choice["message"], message);
        } else {
            add_delta(&mut choice["message"], delta);
        }
        if !logprobs.is_null() {
            append(choice, object! { "logprobs": logprobs });
        }
    }
    overlay(&mut reply.document, chunk);
}

fn add_delta(message: &mut Verbatim, mut delta: Verbatim) {
    if message.is_null() {
        *message = object! { "role": "assistant", "content": Verbatim::Null };
    }
    let (calls, lone_call) = (delta.take("tool_calls"), delta.take("function_call"));
    overlay(message, object! { "role": delta.take("role") });
    append(message, delta);
    if !lone_call.is_empty() {
        add_to_call(&mut message["function_call"], lone_call);
    }
    for mut piece in calls.into_items().into_iter().filter(|piece| !piece.is_empty()) {
        let calls = message["tool_calls"].as_list();
        let Some(call) = continued_by(&piece, calls).map(|place| &mut calls[place]) else {
            calls.push(piece);
            continue;
        };
        let key = body_key(call);
        add_to_call(&mut call[key], piece.take(key));
        piece.retain(|key, _| key != "id" || call["id"].is_empty());
        overlay(call, piece);
    }
}

/// A name may come in pieces, or be repeated in each.
fn add_to_call(body: &mut Verbatim, mut piece: Verbatim) {
    for key in ["arguments", "input"] {
        if let (Some(Verbatim::String(known)), Some(more)) =
            (body.get_mut(key), piece[key].as_str())
        {
            known.push_str(more);
            piece.take(key);
        }
    }
    append(body, piece);
}

/// Returns the place of the call that a piece adds to. Some servers give every call the same index
/// or none, and even the same id.
fn continued_by(entry: &Verbatim, calls: &[Verbatim]) -> Option<usize> {
    let piece = call_of(entry);
    let has_its_index = |call: &Verbatim| call["index"] == entry["index"];
    let has_its_id =
        |call: &Verbatim| has_its_index(call) && piece.id.is_some() && call["id"] == entry["id"];
    let place =
        calls.iter().rposition(has_its_id).or_else(|| calls.iter().rposition(has_its_index))?;
    let call = call_of(&calls[place]);
    let is_continued = if piece.tool.is_empty() || call.tool.is_empty() {
        true
    } else if piece.id.is_some() && call.id.is_some() && piece.id != call.id {
        false
    } else if piece.tool == call.tool {
        let is_whole = call.given.is_object() || Verbatim::parse(call.given.text()).is_some();
        piece.may_be_half_named || !is_whole
    } else {
        piece.id.is_none() && call.may_be_half_named
    };
    is_continued.then_some(place)
}

fn write_reply(prompt: &Prompt, reply: &Reply) -> Verbatim {
    let calls = outgoing_calls(prompt, reply);
    let function = |call: &OutgoingCall| object! { "name": call.name, "arguments": call.text() };
    let listed = calls.iter().map(|call| match call.form {
        Form::FreeText => {
            let custom = object! { "name": call.name, "input": call.text() };
            object! { "type": "custom", "custom": custom }
        }
        _ => object! { "type": "function", "function": function(call) },
    });
    let content = outgoing_text(reply).map_or(Verbatim::Null, Verbatim::from);
    let mut message = object! { "role": "assistant", "content": content };
    let reason = match &calls[..] {
        [] => "stop",
        [only] if only.form == Form::LoneFunction => {
            message["function_call"] = function(only);
            "function_call"
        }
        _ => {
            message["tool_calls"] = listed.collect();
            "tool_calls"
        }
    };
    let choice = object! { "index": 0, "message": message, "finish_reason": reason };
    object! { "choices": vec![choice] }
}

fn usual_fields(prompt: &Prompt) -> Verbatim {
    let usage = object! { "prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2 };
    object! { "object": "chat.completion", "created": 1, "model": &*prompt.model, "usage": usage }
}

fn visit_ids(document: &mut Verbatim, visit: VisitId) {
    let choices = document.items_of("choices").iter_mut();
    for message in choices.filter_map(|choice| choice.get_mut("message")) {
        let calls = message.items_of("tool_calls").iter_mut();
        calls.filter(|call| !call.is_empty()).for_each(|call| visit(call, "id", "call_"));
    }
    visit(document, "id", "chatcmpl-");
}

/// Each message is one delta. What follows it has the reason and the token counts.
fn events(mut document: Verbatim) -> Vec<Verbatim> {
    let (choices, error) = (document.take("choices").into_items(), document.take("error"));
    let usage = document.take("usage");
    document["object"] = CHUNK.into();
    let chunk = |choices: Vec<Verbatim>| {
        let mut chunk = document.clone();
        chunk["choices"] = choices.into();
        chunk
    };
    let (mut events, mut endings) = (Vec::new(), Vec::new());
    for (place, mut choice) in choices.into_iter().enumerate() {
        let mut delta = choice.take("message");
        // Providers send the text and each call in chunks of their own, and some clients read only one
        // of those in a chunk.
        let has_calls = !delta.items_of("tool_calls").is_empty();
        let calls = if has_calls { delta.take("tool_calls").into_items() } else { Vec::new() };
        let mut deltas = vec![delta];
        for (index, mut call) in calls.into_iter().enumerate() {
            call["index"] = index.into();
            deltas.push(object! { "tool_calls": vec![call] });
        }
        let index = choice.get("index").cloned().unwrap_or(place.into());
        for delta in deltas {
            let piece =
                object! { "index": index.clone(), "delta": delta, "finish_reason": Verbatim::Null };
            events.push(chunk(vec![piece]));
        }
        (choice["index"], choice["delta"]) = (index, object! {});
        endings.push(choice);
    }
    events.extend(endings.into_iter().map(|ending| chunk(vec![ending])));
    if let (Some(last), false) = (events.last_mut(), usage.is_null()) {
        last["usage"] = usage;
    }
    events.extend((!error.is_null()).then(|| object! { "error": error }));
    events.push("[DONE]".into());
    events
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_and_each_call_are_streamed_in_chunks_of_their_own() {
        let calls = Vec::from(["a", "b"].map(|id| object! { "id": id }));
        let message = object! { "content": "Now.", "tool_calls": calls };
        let events = events(object! { "choices": vec![object! { "message": message }] });
        let deltas = events.iter().take(3).map(|it| it["choices"].items()[0]["delta"].to_string());
        assert_eq!(
            Vec::from_iter(deltas),
            [
                r#"{"content":"Now."}"#,
                r#"{"tool_calls":[{"id":"a","index":0}]}"#,
                r#"{"tool_calls":[{"id":"b","index":1}]}"#,
            ]
        );
    }
}
