//! The stream of an interaction. Each step starts, gets its deltas and stops. The last event has the
//! interaction without them.

use crate::json::{Verbatim, object};
use crate::model::assembly::{
    Assembly, add_input_piece, append, close_input, overlay, take_input_text,
};
use crate::model::body::{Body, as_events};
use crate::model::native::is_pending;
use crate::model::prompt::Prompt;

const COMPLETED: &str = "interaction.completed";

pub fn add_event(mut event: Verbatim, reply: &mut Assembly) {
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
pub fn as_begun(mut interaction: Verbatim) -> Verbatim {
    const OUTCOMES: [&str; 5] = ["steps", "usage", "error", "errors", "continuation_token"];
    interaction.retain(|key, _| !OUTCOMES.contains(&key));
    interaction["status"] = "in_progress".into();
    interaction
}

pub fn events(mut interaction: Verbatim) -> Vec<Verbatim> {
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
pub fn write_stream(_: &Prompt, events: Vec<Verbatim>) -> Body {
    let (content_type, mut bytes) = as_events(&events, "event_type");
    if events.last().is_some_and(|event| event["event_type"] == COMPLETED) {
        bytes.extend(b"event: done\ndata: [DONE]\n\n");
    }
    (content_type, bytes)
}
