use serde_json::{Value, json};

use super::{Api, Message, Prompt, Reply, ReplyReader, ReplyState};

fn request(target: &str, body: &Value) -> Prompt {
    Api::called_at(target).unwrap().read_request(target, body.to_string().as_bytes()).unwrap()
}

fn write_reply(prompt: &Prompt, text: &str, calls: &[(String, Value)]) -> (&'static str, String) {
    let reply = Reply { ids: vec!["id".to_owned()], text: text.to_owned(), calls: calls.to_vec() };
    prompt.api.write_reply(prompt, &reply)
}

fn read_reply(target: &str, body: &str) -> Reply {
    let (mut reader, mut reply) =
        (ReplyReader::new(Api::called_at(target).unwrap()), Reply::default());
    reader.feed(body.as_bytes(), &mut |_| {});
    reader.finish(&mut |_| {});
    assert_eq!(reader.state(), ReplyState::Whole, "{body}");
    reader.reply.add_to(&mut reply);
    reply
}

/// Returns the same request in each API, with its target when it streams and when it does not.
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
    let text = "Two.\n\nAt once.";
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

            let (content_type, written) = write_reply(&prompt, text, &calls);
            assert_eq!(content_type == "text/event-stream", streams);
            let reply = read_reply(target, &written);
            assert_eq!((&*reply.text, &reply.calls[..]), (text, &calls[..]), "{written}");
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
    let calls = [
        ("exec", json!("ls()")),
        ("shell", json!({ "commands": ["ls"] })),
        ("apply_patch", json!({ "type": "delete_file", "path": "x" })),
        ("b.get", json!({})),
    ];
    let calls = calls.map(|(tool, input)| (tool.to_owned(), input));
    let (_, written) = write_reply(&prompt, "", &calls);
    let output = &serde_json::from_str::<Value>(&written).unwrap()["output"];
    assert_eq!([&output[0]["type"], &output[0]["input"]], ["custom_tool_call", "ls()"]);
    assert_eq!([&output[1]["type"], &output[1]["action"]["commands"][0]], ["shell_call", "ls"]);
    assert_eq!([&output[2]["type"], &output[2]["operation"]["path"]], ["apply_patch_call", "x"]);
    assert_eq!([&output[3]["name"], &output[3]["namespace"]], ["get", "b"]);
    assert_eq!(read_reply("/responses", &written).calls, calls);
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
    let reply = read_reply("/chat/completions", &(body + "data: [DONE]\r\n\r\n"));
    assert_eq!((reply.ids, reply.text), (vec!["1".to_owned(), "2".to_owned()], "Hm".to_owned()));
    assert_eq!(
        reply.calls,
        [("a".to_owned(), json!({ "x": 1 })), ("b".to_owned(), json!("{oops"))]
    );
}

#[test]
fn half_a_character_in_a_request_hides_nothing() {
    let body = br#"{"messages":[{"role":"user","content":"\ud83d\ude00 \\ud83d cut \ud83d"}]}"#;
    let prompt = Api::called_at("/chat/completions").unwrap().read_request("", body).unwrap();
    assert!(matches!(&prompt.messages[..], [Message::User(text)] if text == "😀 \\ud83d cut "));
}

#[test]
fn only_the_paths_of_model_calls_have_an_api() {
    for path in ["/v1/embeddings", "/v1/messages/count_tokens", "/v1/threads/t/messages"] {
        assert_eq!(Api::called_at(path), None, "{path}");
    }
}
