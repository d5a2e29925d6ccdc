//! Google's Gemini.

use std::convert::identity;

use super::assembly::{Assembly, append, choice_at, overlay};
use super::body::{Body, as_events, as_json};
use super::outgoing::{outgoing_calls, outgoing_text};
use super::prompt::{Form, Prompt, Role, Tool};
use super::reply::{Call, Reply, Said};
use super::{Codec, VisitId};
use crate::json::{Verbatim, object};

pub const CODEC: Codec = Codec {
    name: "gemini",
    is_called_at: |path| path.ends_with(":generateContent") || path.ends_with(STREAMING),
    is_fetched_at: |_| false,
    history_field: "contents",
    prompt_fields: &["systemInstruction", "system_instruction", "tools"],
    read_fields,
    read_entry,
    // A client may keep each chunk of a stream as a message of its own.
    splits_replies: true,
    read_message: |content, said| read_parts(&content["parts"], 0, said),
    add_event,
    read_reply,
    write_reply,
    usual_fields,
    visit_ids,
    as_queued: identity,
    events: |document| vec![document],
    write_stream,
};
const STREAMING: &str = ":streamGenerateContent";
const CALL: [&str; 2] = ["functionCall", "function_call"];

/// Returns a field under either of the two spellings that the API takes.
fn field<'v>(object: &'v Verbatim, [camel, snake]: [&str; 2]) -> &'v Verbatim {
    object.get(camel).unwrap_or(&object[snake])
}

fn read_entry(content: Verbatim, prompt: &mut Prompt) {
    if content["role"] == "model" {
        return prompt.add(Role::Assistant, content);
    }
    prompt.add_with_results(content, "parts", |part| {
        let result = field(part, ["functionResponse", "function_response"]);
        let has_failed = !result["response"]["error"].is_empty();
        result.is_object().then(|| Role::result(&result["id"], &result["name"], has_failed))
    });
}

fn read_fields(prompt: &mut Prompt) {
    prompt.streams |= prompt.path.ends_with(STREAMING);
    for key in ["systemInstruction", "system_instruction"] {
        prompt.add(Role::System, prompt.fields[key].clone());
    }
    let offers = prompt.fields["tools"].clone().into_items().into_iter();
    for (key, offer) in offers.flat_map(Verbatim::into_fields).filter(|(_, it)| !it.is_null()) {
        if ["functionDeclarations", "function_declarations"].contains(&key.as_str()) {
            let functions = offer.into_items().into_iter();
            prompt.tools.extend(functions.map(|function| Tool::new(function, Form::Function)));
        } else {
            prompt.tools.push(Tool::new(object! { "name": key, "with": offer }, Form::BuiltIn));
        }
    }
}

fn add_event(mut chunk: Verbatim, reply: &mut Assembly) {
    reply.is_error |= chunk["promptFeedback"]["blockReason"].as_str().is_some();
    for mut piece in chunk.take("candidates").into_items() {
        let index = piece["index"].as_u64().unwrap_or(0);
        reply.note_choice(index, !field(&piece, ["finishReason", "finish_reason"]).is_empty());
        let candidate = choice_at(&mut reply.document["candidates"], index);
        let parts = piece.get_mut("content").map(|content| content.take("parts"));
        let citations = piece.take("citationMetadata");
        overlay(candidate, piece);
        if !citations.is_null() {
            append(candidate, object! { "citationMetadata": citations });
        }
        let mut parts = parts.unwrap_or_default().into_items().into_iter();
        let Some(first) = parts.next() else { continue };
        let known = candidate["content"]["parts"].as_list();
        match known.last_mut() {
            Some(last) if is_same_text(last, &first) => append(last, first),
            _ => known.push(first),
        }
        known.extend(parts);
    }
    overlay(&mut reply.document, chunk);
}

/// Returns whether the first part of a chunk goes on with the text that the last chunk ended in.
fn is_same_text(last: &Verbatim, first: &Verbatim) -> bool {
    [last, first].iter().all(|part| part["text"].as_str().is_some())
        && (last["thought"] == true) == (first["thought"] == true)
}

fn read_reply<'a>(document: &'a Verbatim, said: &mut Said<'a>) {
    for candidate in document["candidates"].items() {
        read_parts(&candidate["content"]["parts"], candidate["index"].as_u64().unwrap_or(0), said);
        said.calls.extend(grounding_tools(candidate).map(|tool| hosted(&Verbatim::Null, tool)));
    }
}

fn read_parts<'a>(parts: &'a Verbatim, choice: u64, said: &mut Said<'a>) {
    if choice == 0 {
        said.add_texts(parts);
    }
    // Vertex AI can stream a call's arguments, in further parts that have no name.
    let mut is_continued = false;
    for part in parts.items() {
        for call in field(part, CALL).items() {
            if call["name"].as_str().is_some() || !is_continued {
                let call = Call::new(&call["id"], call["name"].text(), &call["args"]);
                said.calls.push(Call { choice, ..call });
            }
            is_continued |= call["willContinue"] == true;
        }
        for code in field(part, ["executableCode", "executable_code"]).items() {
            said.calls.push(hosted(&code["id"], "code_execution"));
        }
        for call in part["toolCall"].items() {
            said.calls.push(hosted(&call["id"], field(call, ["toolType", "name"]).text()));
        }
    }
}

fn hosted<'a>(id: &'a Verbatim, tool: &'a str) -> Call<'a> {
    Call::new(id, tool, &Verbatim::Null).hosted()
}

/// Returns the built-in tools that a candidate shows the provider to have run.
fn grounding_tools(candidate: &Verbatim) -> impl Iterator<Item = &'static str> {
    let grounding = &candidate["groundingMetadata"];
    let cites =
        |source| grounding["groundingChunks"].items().iter().any(|it| it[source].is_object());
    let tools = [
        ("google_search", cites("web") || !grounding["webSearchQueries"].items().is_empty()),
        ("google_maps", cites("maps")),
        ("file_search", cites("retrievedContext")),
        ("url_context", !candidate["urlContextMetadata"]["urlMetadata"].items().is_empty()),
    ];
    tools.into_iter().filter(|(_, has_run)| *has_run).map(|(tool, _)| tool)
}

fn write_reply(prompt: &Prompt, reply: &Reply) -> Verbatim {
    let text = outgoing_text(reply).map(|text| object! { "text": text });
    let calls = outgoing_calls(prompt, reply).into_iter().map(|call| {
        object! { "functionCall": object! { "name": call.name, "args": call.object() } }
    });
    let content =
        object! { "role": "model", "parts": Vec::from_iter(text.into_iter().chain(calls)) };
    let candidate = object! { "index": 0, "content": content, "finishReason": "STOP" };
    object! { "candidates": vec![candidate] }
}

fn usual_fields(prompt: &Prompt) -> Verbatim {
    let usage = object! { "promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2 };
    object! { "usageMetadata": usage, "modelVersion": &*prompt.model }
}

fn visit_ids(document: &mut Verbatim, visit: VisitId) {
    let candidates = document.items_of("candidates").iter_mut();
    for content in candidates.filter_map(|candidate| candidate.get_mut("content")) {
        for part in content.items_of("parts") {
            for key in CALL {
                let named = part.get_mut(key).filter(|call| call["name"].name().is_some());
                named.into_iter().for_each(|call| visit(call, "id", "call_"));
            }
        }
    }
    visit(document, "responseId", "");
}

/// A stream is one JSON list, unless the request asks for server-sent events.
fn write_stream(prompt: &Prompt, chunks: Vec<Verbatim>) -> Body {
    if prompt.query.iter().any(|pair| pair == "alt=sse") {
        as_events(&chunks, "type")
    } else {
        as_json(&chunks.into())
    }
}
