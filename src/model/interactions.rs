//! Gemini's Interactions.

use super::assembly::{Assembly, add_input_piece, append, close_input, overlay, take_input_text};
use super::body::{Body, as_events};
use super::native::is_pending;
use super::outgoing::{outgoing_calls, outgoing_text};
use super::prompt::{Form, Prompt, Role, Tool};
use super::reply::{Call, Reply, Said};
use super::{Codec, VisitId};
use crate::json::{Verbatim, object};

pub const CODEC: Codec = Codec {
    name: "interactions",
    is_called_at,
    is_fetched_at: |path| path.rsplit_once('/').is_some_and(|(folder, _id)| is_called_at(folder)),
    history_field: "input",
    prompt_fields: &["system_instruction", "tools"],
    read_fields,
    read_entry,
    splits_replies: true,
    read_message: read_step,
    add_event,
    read_reply,
    write_reply,
    usual_fields,
    visit_ids,
    as_queued: as_begun,
    events,
    write_stream,
};
const COMPLETED: &str = "interaction.completed";

/// Many services have "interactions", so the version must stand before them, or Vertex AI's location.
fn is_called_at(path: &str) -> bool {
    let Some(start) = path.strip_suffix("/interactions") else { return false };
    let mut folders = start.rsplit('/');
    let version = folders.next().unwrap_or_default();
    version == "v1"
        || ["v1alpha", "v1beta"].iter().any(|it| version.starts_with(it))
        || (folders.next() == Some("locations") && folders.nth(1) == Some("projects"))
}

fn read_fields(prompt: &mut Prompt) {
    if prompt.model.is_empty() {
        prompt.model = prompt.fields["agent"].text().to_owned();
    }
    prompt.add(Role::System, prompt.fields["system_instruction"].clone());
    read_tools(prompt.fields["tools"].clone(), prompt);
}

fn read_tools(offers: Verbatim, prompt: &mut Prompt) {
    for offer in offers.into_items() {
        let form = if offer.get("name").is_some() { Form::Function } else { Form::BuiltIn };
        prompt.tools.push(Tool::new(offer, form));
    }
}

/// An entry is a step, or else a text or one part of what the user says.
fn read_entry(mut entry: Verbatim, prompt: &mut Prompt) {
    match entry["type"].text() {
        "user_input" => {
            entry.take("type");
            prompt.add(Role::User, entry);
        }
        "system_input" => {
            read_tools(entry["added_tools"].clone(), prompt);
            prompt.add(Role::System, entry);
        }
        "function_result" => {
            let has_failed = entry["is_error"] == true || !entry["result"]["error"].is_empty();
            // An object is the tool's own data. Any other result is a text or a list of parts.
            if !entry["result"].is_object() && entry.get("content").is_none() {
                entry["content"] = entry.take("result");
            }
            prompt.add(Role::result(&entry["call_id"], &entry["name"], has_failed), entry);
        }
        "model_output" | "thought" => prompt.add(Role::Assistant, entry),
        kind if kind.ends_with("_call") || kind.ends_with("_result") => {
            prompt.add(Role::Assistant, entry);
        }
        "" => prompt.add(Role::User, entry),
        _ => prompt.add(Role::User, vec![entry].into()),
    }
}

/// Before the API had steps, it gave its calls among `outputs`.
fn read_reply<'a>(interaction: &'a Verbatim, said: &mut Said<'a>) {
    for step in interaction["steps"].items().iter().chain(interaction["outputs"].items()) {
        read_step(step, said);
    }
}

fn read_step<'a>(step: &'a Verbatim, said: &mut Said<'a>) {
    let call_of = |tool| Call::new(&step["id"], tool, &step["arguments"]);
    match step["type"].text() {
        "model_output" => said.add_texts(&step["content"]),
        "function_call" => said.calls.push(call_of(step["name"].text())),
        "mcp_server_tool_call" => said.calls.push(call_of(step["name"].text()).hosted()),
        // An agent that the provider hosts runs some functions itself.
        "function_result" => said.note_hosted(step["call_id"].name()),
        kind => said.calls.extend(kind.strip_suffix("_call").map(|tool| call_of(tool).hosted())),
    }
}

fn write_reply(prompt: &Prompt, reply: &Reply) -> Verbatim {
    let output = outgoing_text(reply).map(|text| {
        object! { "type": "model_output", "content": vec![object! { "type": "text", "text": text }] }
    });
    let calls = outgoing_calls(prompt, reply).into_iter().map(|call| {
        object! { "type": "function_call", "name": call.name, "arguments": call.object() }
    });
    let status = if reply.calls.is_empty() { "completed" } else { "requires_action" };
    object! { "status": status, "steps": Vec::from_iter(output.into_iter().chain(calls)) }
}

fn usual_fields(prompt: &Prompt) -> Verbatim {
    const TIME: &str = "1970-01-01T00:00:01Z";
    let usage = object! { "total_input_tokens": 1, "total_output_tokens": 1, "total_tokens": 2 };
    let mut fields = object! {
        "object": "interaction", "created": TIME, "updated": TIME, "status": "completed",
        "steps": Vec::new(), "usage": usage,
    };
    prompt.echo(&["model", "agent", "previous_interaction_id", "service_tier"], &mut fields);
    fields
}

fn visit_ids(interaction: &mut Verbatim, visit: VisitId) {
    for step in interaction.items_of("steps") {
        if step["type"].text().ends_with("_call") {
            visit(step, "id", "call_");
        }
    }
    visit(interaction, "id", "v1_");
}

/// Each step starts, gets its deltas and stops. The last event has the interaction without them.
fn add_event(mut event: Verbatim, reply: &mut Assembly) {
    event.take("event_id");
    let (kind, index) = (event["event_type"].text().to_owned(), event["index"].as_u64());
    match kind.as_str() {
        "" => {
            if event["object"] == "interaction" || event.get("steps").is_some() {
                reply.note_choice(0, false);
            }
            add_interaction(event, reply);
        }
        "interaction.created" | COMPLETED => {
            reply.note_choice(0, kind == COMPLETED);
            let mut interaction = event.take("interaction");
            overlay(&mut interaction, without_place(event));
            add_interaction(interaction, reply);
        }
        "interaction.status_update" | "error" => overlay(&mut reply.document, without_place(event)),
        "step.start" if event["step"].is_object() => {
            let mut step = event.take("step");
            overlay(&mut step, rest_of_step_event(event));
            reply.open_item("steps", index, step);
        }
        "step.delta" | "step.stop" => {
            let step = reply.item("steps", index).filter(|it| has_a_place_in(it, &event["delta"]));
            let Some(step) = step else { return reply.keep_event(event) };
            if kind == "step.stop" {
                close_input(step, "arguments");
            } else {
                add_delta(step, event.take("delta"));
            }
            overlay(step, rest_of_step_event(event));
        }
        _ => reply.keep_event(event),
    }
    reply.is_error |= reply.document["status"] == "failed";
}

fn without_place(mut event: Verbatim) -> Verbatim {
    event.retain(|key, _| !["event_type", "index", "interaction_id"].contains(&key));
    event
}

/// Returns what an event says of its step, without the running token counts. The last event has
/// their sum.
fn rest_of_step_event(mut event: Verbatim) -> Verbatim {
    event.retain(|key, value| match key {
        "usage" | "step_usage" => false,
        "metadata" => {
            value.take("total_usage");
            !value.is_empty()
        }
        _ => true,
    });
    without_place(event)
}

/// An interaction that is fetched repeats the request's input, which may be private and is left out.
fn add_interaction(mut interaction: Verbatim, reply: &mut Assembly) {
    const INPUTS: [&str; 3] = ["user_input", "system_input", "function_result"];
    interaction.take("input");
    overlay(&mut reply.document, interaction);
    if let Some(Verbatim::List(steps)) = reply.document.get_mut("steps") {
        let inputs = steps.iter().take_while(|step| INPUTS.contains(&step["type"].text())).count();
        steps.drain(..inputs);
        steps.iter_mut().for_each(|step| close_input(step, "arguments"));
    }
}

/// Returns whether [`add_delta`] can add a delta to a step and lose nothing of it.
fn has_a_place_in(step: &Verbatim, delta: &Verbatim) -> bool {
    ["model_output", "thought"].contains(&step["type"].text())
        || ["", "arguments_delta", step["type"].text()].contains(&delta["type"].text())
}

fn add_delta(step: &mut Verbatim, mut delta: Verbatim) {
    if step["type"] == "model_output" {
        return add_part(step["content"].as_list(), delta);
    }
    match delta.take("type").text() {
        "arguments_delta" => add_input_piece(step, "arguments", &delta.take("arguments")),
        "thought_summary" => add_part(step["summary"].as_list(), delta.take("content")),
        _ => {}
    }
    append(step, delta);
}

/// A delta goes on with the last text, or annotates the last part, or else is a part of its own.
fn add_part(parts: &mut Vec<Verbatim>, mut delta: Verbatim) {
    match parts.last_mut() {
        Some(last) if last["type"] == "text" && delta["type"] == "text" => append(last, delta),
        Some(last) if delta["type"].text().ends_with("_annotation_delta") => {
            delta.take("type");
            append(last, delta);
        }
        _ => parts.push(delta),
    }
}

/// Returns a whole interaction as it was before any of it had been made.
fn as_begun(mut interaction: Verbatim) -> Verbatim {
    const OUTCOMES: [&str; 5] = ["steps", "usage", "error", "errors", "continuation_token"];
    interaction.retain(|key, _| !OUTCOMES.contains(&key));
    interaction["status"] = "in_progress".into();
    interaction
}

fn events(mut interaction: Verbatim) -> Vec<Verbatim> {
    let steps = interaction.take("steps").into_items();
    let begun = as_begun(interaction.clone());
    let mut events = vec![object! { "event_type": "interaction.created", "interaction": begun }];
    for (index, mut step) in steps.into_iter().enumerate() {
        let deltas = take_deltas(&mut step);
        events.push(object! { "event_type": "step.start", "index": index, "step": step });
        for delta in deltas {
            events.push(object! { "event_type": "step.delta", "index": index, "delta": delta });
        }
        events.push(object! { "event_type": "step.stop", "index": index });
    }
    let error = interaction.take("error");
    if !error.is_null() {
        events.push(object! { "event_type": "error", "error": error });
    }
    if !is_pending(&interaction) {
        events.push(object! { "event_type": COMPLETED, "interaction": interaction });
    }
    events
}

/// Takes out of a step what clients expect to get as deltas, and returns those.
fn take_deltas(step: &mut Verbatim) -> Vec<Verbatim> {
    match step["type"].text() {
        "model_output" => {
            step.take("content").into_items().into_iter().flat_map(part_deltas).collect()
        }
        "function_call" => {
            let arguments = take_input_text(step, "arguments");
            vec![object! { "type": "arguments_delta", "arguments": arguments }]
        }
        kind if kind.ends_with("_call") || kind.ends_with("_result") => {
            let mut delta = object! {};
            step.retain(|key, value| {
                let is_moved = ["arguments", "result", "is_error", "signature"].contains(&key);
                if is_moved || ["type", "name", "server_name"].contains(&key) {
                    delta[key] = value.clone();
                }
                !is_moved
            });
            vec![delta]
        }
        _ => Vec::new(),
    }
}

fn part_deltas(mut part: Verbatim) -> Vec<Verbatim> {
    if part["annotations"].is_empty() {
        return vec![part];
    }
    let kind = format!("{}_annotation_delta", part["type"].text());
    let annotations = object! { "type": kind, "annotations": part.take("annotations") };
    vec![part, annotations]
}

/// Only the stream of an interaction that came to its end says that it is done.
fn write_stream(_: &Prompt, events: Vec<Verbatim>) -> Body {
    let (content_type, mut bytes) = as_events(&events, "event_type");
    if events.last().is_some_and(|event| event["event_type"] == COMPLETED) {
        bytes.extend(b"event: done\ndata: [DONE]\n\n");
    }
    (content_type, bytes)
}
