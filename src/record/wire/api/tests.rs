use serde_json::{Value, json};

use super::{api_of, read_reply, read_request, write_reply};
use crate::cassette::{Answer, Api, Message, Prompt};
use crate::record::wire::ToolEvent;
use crate::record::wire::model::{ReplyReader, ReplyState};

fn request(target: &str, body: &Value) -> Prompt {
    read_request(target, body.to_string().as_bytes()).unwrap()
}

fn answer(turn: Value) -> Answer {
    Answer { turn: serde_json::from_value(turn).unwrap(), id: "replay0t0".to_owned() }
}

/// The same request in each API, with its target when it streams and when it does not.
fn requests() -> [([&'static str; 2], Value); 4] {
    let schema = json!({ "type": "object", "properties": { "path": {} } });
    let function = json!({ "name": "read", "description": "Reads", "parameters": schema });
    let user = json!({ "role": "user", "content": "Go" });
    let mut flat = function.clone();
    flat["type"] = "function".into();
    [
        (
            ["/v1/chat/completions"; 2],
            json!({ "model": "m", "messages": [{ "role": "system", "content": "Be" }, user], "tools": [{ "type": "function", "function": function }] }),
        ),
        (
            ["/v1/responses"; 2],
            json!({ "model": "m", "instructions": "Be", "input": "Go", "tools": [flat] }),
        ),
        (
            ["/v1/messages?beta=true"; 2],
            json!({ "model": "m", "system": [{ "text": "Be" }], "messages": [user], "tools": [{ "name": "read", "description": "Reads", "input_schema": schema }] }),
        ),
        (
            [
                "/v1beta/models/m:streamGenerateContent?alt=sse",
                "/v1beta/models/m%3AgenerateContent",
            ],
            json!({ "systemInstruction": { "parts": [{ "text": "Be" }] }, "contents": [{ "parts": [{ "text": "Go" }] }], "tools": [{ "functionDeclarations": [function] }] }),
        ),
    ]
}

#[test]
fn each_api_reads_alike_and_its_written_reply_reads_back() {
    let calls = [("read".to_owned(), json!({ "path": "a\n\"é" })), ("read".to_owned(), json!({}))];
    let turn = json!({ "text": "Two.\n\nAt once.", "calls": [{ "tool": "read", "input": calls[0].1 }, { "tool": "read" }] });
    for (targets, mut body) in requests() {
        for (target, streams) in targets.into_iter().zip([true, false]) {
            body["stream"] = (streams && !target.contains("models")).into();
            let prompt = request(target, &body);
            let tool = &prompt.tools[0];
            assert_eq!(
                (&*prompt.model, prompt.system.concat(), prompt.streams),
                ("m", "Be".to_owned(), streams),
                "{target}"
            );
            assert_eq!(
                (&*tool.name, &*tool.description, &tool.parameters[..]),
                ("read", "Reads", &["path".to_owned()][..])
            );
            assert!(matches!(&prompt.messages[..], [Message::User(text)] if text == "Go"));

            let (content_type, written) = write_reply(target, &prompt, &answer(turn.clone()));
            assert_eq!(content_type == "text/event-stream", streams);
            let reply = read_reply(api_of(target).unwrap(), written.as_bytes());
            assert_eq!(
                (&*reply.text, &reply.calls[..]),
                ("Two.\n\nAt once.", &calls[..]),
                "{written}"
            );
            let mut skimmer = ReplyReader::default();
            let events = skimmer.feed(written.as_bytes());
            assert_eq!(
                events.iter().filter(|event| matches!(event, ToolEvent::Called { .. })).count(),
                2,
                "{written}"
            );
            assert_eq!(skimmer.state(), ReplyState::Whole);
        }
    }
}

#[test]
fn a_call_takes_the_form_in_which_its_tool_is_offered() {
    let in_namespace = |name| json!({ "type": "namespace", "name": name, "tools": [{ "type": "function", "name": "get" }] });
    let tools = json!([{ "type": "custom", "name": "exec" }, { "type": "shell" }, { "type": "apply_patch" }, in_namespace("a"), in_namespace("b")]);
    let prompt = request(
        "/responses",
        &json!({ "input": [{ "type": "additional_tools", "role": "developer", "tools": tools }] }),
    );
    let calls = json!([
        { "tool": "exec", "input": "ls()" },
        { "tool": "shell", "input": { "commands": ["ls"] } },
        { "tool": "apply_patch", "input": { "type": "delete_file", "path": "x" } },
        { "tool": "b.get", "input": {} },
    ]);
    let (_, written) = write_reply("/responses", &prompt, &answer(json!({ "calls": calls })));
    let output = &serde_json::from_str::<Value>(&written).unwrap()["output"];
    assert_eq!([&output[0]["type"], &output[0]["input"]], ["custom_tool_call", "ls()"]);
    assert_eq!([&output[1]["type"], &output[1]["action"]["commands"][0]], ["shell_call", "ls"]);
    assert_eq!([&output[2]["type"], &output[2]["operation"]["path"]], ["apply_patch_call", "x"]);
    assert_eq!([&output[3]["name"], &output[3]["namespace"]], ["get", "b"]);
    let read = read_reply(Api::Responses, written.as_bytes()).calls;
    assert_eq!(
        Value::from_iter(read.iter().map(|(tool, input)| json!({ "tool": tool, "input": input }))),
        calls
    );
}

#[test]
fn streamed_pieces_are_joined_and_broken_arguments_are_kept() {
    let pieces = [
        json!({ "content": "Hm" }),
        json!({ "tool_calls": [{ "index": 0, "id": "1", "function": { "name": "a", "arguments": "{\"x\"" } }] }),
        json!({ "tool_calls": [{ "index": 1, "id": "2", "function": { "name": "b", "arguments": "{oops" } }] }),
        json!({ "tool_calls": [{ "index": 0, "function": { "name": "a", "arguments": ":1}" } }] }),
    ];
    let body = String::from_iter(
        pieces.map(|delta| format!("data: {}\r\n\r\n", json!({ "choices": [{ "delta": delta }] }))),
    );
    let reply = read_reply(Api::ChatCompletions, (body + "data: [DONE]\r\n\r\n").as_bytes());
    assert_eq!((reply.ids, reply.text), (vec!["1".to_owned(), "2".to_owned()], "Hm".to_owned()));
    assert_eq!(
        reply.calls,
        [("a".to_owned(), json!({ "x": 1 })), ("b".to_owned(), json!("{oops"))]
    );
}

#[test]
fn half_a_character_in_a_request_hides_nothing() {
    let body = br#"{"messages":[{"role":"user","content":"\ud83d\ude00 \\ud83d cut \ud83d"}]}"#;
    let prompt = read_request("/chat/completions", body).unwrap();
    assert!(matches!(&prompt.messages[..], [Message::User(text)] if text == "😀 \\ud83d cut "));
}

#[test]
fn a_forked_sub_agent_has_none_of_its_parents_messages() {
    let (user, reply) = (
        json!({ "role": "user", "content": "Go" }),
        json!({ "role": "assistant", "content": "Forking" }),
    );
    let header = json!({ "type": "input_text", "text": "Message Type: NEW_TASK\n" });
    let of_codex =
        json!({ "type": "agent_message", "content": [header, { "encrypted_content": "Help" }] });
    let of_claude = json!({ "role": "user", "content": [{ "type": "tool_result" }, { "text": "<fork-boilerplate>\nHelp" }] });
    let forks = [
        request("/responses", &json!({ "input": [user, reply, of_codex] })),
        request("/messages", &json!({ "messages": [user, reply, of_claude] })),
    ];
    for fork in forks {
        assert!(
            matches!(&fork.messages[..], [Message::User(text)] if text.ends_with("\nHelp")),
            "{fork:?}"
        );
    }
}
