//! Google's Gemini.

use serde_json::{Value, json};

use super::json::{items, joined, string, texts};
use super::outgoing::{outgoing_calls, outgoing_text};
use super::prompt::{Form, Message, Prompt, Tool};
use super::reply::{Call, PartialReply, Reply};
use super::{Codec, Written};

pub const CODEC: Codec = Codec {
    name: "gemini",
    is_called_at: |path| path.ends_with(":generateContent") || path.ends_with(STREAMING),
    is_fetched_at: |_| false,
    read_request,
    read_reply,
    write_reply,
};
const STREAMING: &str = ":streamGenerateContent";

/// Returns a field under either of the two spellings that the API takes.
fn field<'v>(object: &'v Value, camel: &str, snake: &str) -> &'v Value {
    object.get(camel).unwrap_or(&object[snake])
}

fn read_request(request: &Value, prompt: &mut Prompt) {
    prompt.streams |= prompt.target.contains(STREAMING);
    prompt.system.push(joined(&field(request, "systemInstruction", "system_instruction")["parts"]));
    for content in items(&request["contents"]) {
        let parts = &content["parts"];
        if content["role"] == "model" {
            // A client may keep each chunk of a stream as a message of its own.
            prompt.add_reply(true, |reply| read_parts(parts, 0, reply));
        } else {
            prompt.messages.push(Message::User(joined(parts)));
        }
        for part in items(parts) {
            for result in items(field(part, "functionResponse", "function_response")) {
                prompt.note_result(&result["id"], &result["name"]);
            }
        }
    }
    for (key, offer) in items(&request["tools"]).iter().filter_map(Value::as_object).flatten() {
        if !["functionDeclarations", "function_declarations"].contains(&key.as_str()) {
            prompt.tools.push(Tool::new(&json!({ "name": key }), Form::BuiltIn, &Value::Null));
            continue;
        }
        for function in items(offer) {
            let schema = field(function, "parametersJsonSchema", "parameters_json_schema");
            let schema = function.get("parameters").unwrap_or(schema);
            prompt.tools.push(Tool::new(function, Form::Function, schema));
        }
    }
}

fn read_reply(chunk: &Value, reply: &mut PartialReply) {
    reply.is_error |= chunk["promptFeedback"]["blockReason"].is_string();
    for candidate in items(&chunk["candidates"]) {
        let choice = candidate["index"].as_u64().unwrap_or(0);
        reply.note_choice(choice, field(candidate, "finishReason", "finish_reason").is_string());
        read_parts(&candidate["content"]["parts"], choice, reply);
        // Each chunk of a stream may say again what the reply is grounded in.
        for tool in grounding_tools(candidate) {
            if !reply.calls.iter().any(|call| call.is_hosted && call.tool == tool) {
                reply.calls.push(hosted(&Value::Null, tool));
            }
        }
    }
}

fn read_parts(parts: &Value, choice: u64, reply: &mut PartialReply) {
    if choice == 0 {
        reply.text.extend(texts(parts));
    }
    for part in items(parts) {
        for call in items(field(part, "functionCall", "function_call")) {
            // Vertex AI can stream a call's arguments, in further parts that have no name.
            let index = (call["willContinue"] == true).then_some(0);
            if call["name"].is_string() || reply.calls.iter().all(|call| call.index.is_none()) {
                let call = Call::new(&call["id"], string(&call["name"]), &call["args"]);
                reply.calls.push(Call { choice, index, ..call });
            }
        }
        for code in items(field(part, "executableCode", "executable_code")) {
            reply.calls.push(hosted(&code["id"], "code_execution"));
        }
        for call in items(&part["toolCall"]) {
            reply.calls.push(hosted(&call["id"], string(field(call, "toolType", "name"))));
        }
    }
}

fn hosted(id: &Value, tool: &str) -> Call {
    Call { is_hosted: true, ..Call::new(id, tool, &Value::Null) }
}

/// Returns the built-in tools that a candidate shows the provider to have run.
fn grounding_tools(candidate: &Value) -> impl Iterator<Item = &'static str> {
    let grounding = &candidate["groundingMetadata"];
    let cites =
        |source| items(&grounding["groundingChunks"]).iter().any(|it| it[source].is_object());
    let tools = [
        ("google_search", cites("web") || !items(&grounding["webSearchQueries"]).is_empty()),
        ("google_maps", cites("maps")),
        ("file_search", cites("retrievedContext")),
        ("url_context", !items(&candidate["urlContextMetadata"]["urlMetadata"]).is_empty()),
    ];
    tools.into_iter().filter(|(_, has_run)| *has_run).map(|(tool, _)| tool)
}

fn write_reply(prompt: &Prompt, reply: &Reply, id: &str) -> Written {
    let text = outgoing_text(reply).into_iter().map(|text| json!({ "text": text }));
    let calls = outgoing_calls(prompt, reply, "call", id).into_iter();
    let calls = calls.map(|call| json!({ "functionCall": { "id": call.id, "name": call.name, "args": call.object() } }));
    let document = json!({
        "candidates": [{ "index": 0, "content": { "role": "model", "parts": Vec::from_iter(text.chain(calls)) }, "finishReason": "STOP" }],
        "usageMetadata": { "promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2 },
        "modelVersion": prompt.model,
        "responseId": id,
    });
    match (prompt.streams, prompt.target.contains("alt=sse")) {
        (true, true) => Written::Events(vec![document]),
        (true, false) => Written::Document(json!([document])),
        (false, _) => Written::Document(document),
    }
}
