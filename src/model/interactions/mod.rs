//! Gemini's Interactions.

mod stream;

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
    add_event: stream::add_event,
    read_reply,
    write_reply,
    usual_fields,
    visit_ids,
    as_queued: stream::as_begun,
    events: stream::events,
    write_stream: stream::write_stream,
};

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
