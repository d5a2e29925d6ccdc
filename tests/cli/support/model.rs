//! The scripted model. It answers in the API that a request's path names, whole or as a stream.

use serde_json::{Value, json};

use super::{Received, Server, Stream, reply};

/// What the model does in one turn.
pub enum Move {
    Call(&'static str, Value),
    Say(&'static str),
    /// Answers with the status 401.
    Refuse,
}

/// How each API marks a tool's result in a request.
const RESULT_MARKS: [&str; 4] =
    [r#""tool_call_id""#, r#""function_call_output""#, r#""tool_result""#, r#""functionResponse""#];

impl Server {
    /// `script` is given each request, and the number of tool results in it.
    pub fn model(script: impl Fn(&Received, usize) -> Move + Send + Sync + 'static) -> Self {
        Self::plain(move |request: &Received, stream: &mut dyn Stream| {
            let results = RESULT_MARKS.map(|mark| request.body.matches(mark).count()).iter().sum();
            let (call, text) = match script(request, results) {
                Move::Call(tool, input) => {
                    (Some(Call { id: format!("call_{}", fastrand::u64(..)), tool, input }), "")
                }
                Move::Say(text) => (None, text),
                Move::Refuse => return reply(stream, "401 Unauthorized", "{}"),
            };
            let path = request.head.split([' ', '?']).nth(1).unwrap();
            let (whole, events) = match path.rsplit(['/', ':']).next().unwrap() {
                "completions" => chat(call, text),
                "responses" => responses(call, text),
                "messages" => anthropic(call, text),
                _ => gemini(call, text),
            };
            let body: Value = serde_json::from_str(&request.body).unwrap();
            if body["stream"] != true && !path.ends_with(":streamGenerateContent") {
                return reply(
                    stream,
                    "200 OK\r\nContent-Type: application/json",
                    whole.to_string(),
                );
            }
            let events = events.iter().map(|event| match event["type"].as_str() {
                Some(name) => format!("event: {name}\ndata: {event}\n\n"),
                None => format!("data: {event}\n\n"),
            });
            reply(stream, "200 OK\r\nContent-Type: text/event-stream", String::from_iter(events))
        })
    }

    /// A model that makes these calls in turn, and is then done.
    pub fn calling(calls: Vec<(&'static str, Value)>) -> Self {
        Self::model(move |_, results| match calls.get(results) {
            Some((tool, input)) => Move::Call(tool, input.clone()),
            None => Move::Say("Done."),
        })
    }
}

struct Call {
    id: String,
    tool: &'static str,
    input: Value,
}

/// One reply, whole and as the events of a stream.
type Reply = (Value, Vec<Value>);

fn chat(call: Option<Call>, text: &str) -> Reply {
    let (message, reason) = match call {
        Some(Call { id, tool, input }) => {
            let function = json!({ "name": tool, "arguments": input.to_string() });
            let call = json!({ "index": 0, "id": id, "type": "function", "function": function });
            (json!({ "role": "assistant", "tool_calls": [call] }), "tool_calls")
        }
        None => (json!({ "role": "assistant", "content": text }), "stop"),
    };
    let wrap = |object: &str, key: &str| {
        let choice = json!({ "index": 0, key: message, "finish_reason": reason });
        json!({ "id": "c", "object": object, "created": 1, "model": "m", "choices": [choice] })
    };
    (wrap("chat.completion", "message"), vec![wrap("chat.completion.chunk", "delta")])
}

fn responses(call: Option<Call>, text: &str) -> Reply {
    let item = match call {
        Some(Call { id, tool, input }) => {
            json!({ "type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string() })
        }
        None => {
            let content = [json!({ "type": "output_text", "text": text })];
            json!({ "type": "message", "id": "m", "role": "assistant", "content": content })
        }
    };
    let whole = json!({ "id": "r", "object": "response", "status": "completed", "output": [item] });
    let events = vec![
        json!({ "type": "response.output_item.done", "output_index": 0, "item": item }),
        json!({ "type": "response.completed", "response": whole }),
    ];
    (whole, events)
}

fn anthropic(call: Option<Call>, text: &str) -> Reply {
    let block = match call {
        Some(Call { id, tool, input }) => {
            json!({ "type": "tool_use", "id": id, "name": tool, "input": input })
        }
        None => json!({ "type": "text", "text": text }),
    };
    let message = |content: Value| {
        let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
        json!({ "id": "m", "type": "message", "role": "assistant", "content": content, "usage": usage })
    };
    let events = vec![
        json!({ "type": "message_start", "message": message(json!([])) }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_stop" }),
    ];
    (message(json!([block])), events)
}

fn gemini(call: Option<Call>, text: &str) -> Reply {
    let part = match call {
        Some(Call { tool, input, .. }) => {
            json!({ "functionCall": { "name": tool, "args": input } })
        }
        None => json!({ "text": text }),
    };
    let content = json!({ "role": "model", "parts": [part] });
    let whole = json!({ "candidates": [{ "content": content, "finishReason": "STOP" }] });
    (whole.clone(), vec![whole])
}
