use serde_json::{Value, json};

use super::{Api, Prompt, Reply, ReplyReader, ReplyState, Role};
use crate::json::Verbatim;

fn request(target: &str, body: &Value) -> Prompt {
    Api::called_at(target)
        .unwrap()
        .read_request(target, body.to_string().as_bytes(), &mut Default::default())
        .unwrap()
}

fn call(tool: &str, input: Value) -> (String, Verbatim) {
    (tool.to_owned(), Verbatim::parse(&input.to_string()).unwrap())
}

fn write_reply(
    prompt: &Prompt,
    text: &str,
    calls: &[(String, Verbatim)],
) -> (&'static str, Vec<u8>) {
    let plain = prompt.plain_document(&Reply { text: text.to_owned(), calls: calls.to_vec() });
    let mut document = prompt.whole_document(plain, Verbatim::Null);
    prompt.api.ids(&mut document, "id");
    prompt.write_body(document)
}

fn read_reply(target: &str, body: &[u8]) -> Reply {
    let api = Api::called_at(target).unwrap();
    let mut reader = ReplyReader::new(api);
    body.chunks(1).for_each(|byte| reader.feed(byte, &mut |_| {}));
    reader.finish(&mut |_| {});
    assert_eq!(reader.state(), ReplyState::Whole, "{}", body.escape_ascii());
    api.said(&reader.reply.document).to_reply()
}

/// Returns the same request in each API, with its target when it streams and when it does not.
fn requests() -> [([&'static str; 2], Value); 6] {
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
        (
            ["/v1beta/interactions", "/v1beta1/projects/p/locations/global/interactions"],
            json!({ "agent": "m", "system_instruction": "Be", "input": [{ "type": "text", "text": "Go" }], "tools": [flat] }),
        ),
        (
            ["/model/m/converse-stream", "/bedrock/model/m/converse"],
            json!({ "system": [{ "text": "Be" }], "messages": [{ "role": "user", "content": [{ "text": "Go" }] }], "toolConfig": { "tools": [{ "toolSpec": { "name": "read", "inputSchema": { "json": schema } } }] } }),
        ),
    ]
}

#[test]
fn each_api_reads_alike_and_its_written_reply_reads_back() {
    let calls = [call("read", json!({ "path": "a\n\"é" })), call("read", json!({}))];
    let text = "Two.\n\nAt once.";
    for (targets, mut body) in requests() {
        for (target, streams) in targets.into_iter().zip([true, false]) {
            body["stream"] = (streams && !target.contains("/model")).into();
            let prompt = request(target, &body);
            let tool = &prompt.tools[0];
            assert_eq!(
                (&*prompt.model, prompt.streams, &*tool.name),
                ("m", streams, "read"),
                "{target}"
            );
            assert!(tool.definition["parameters"]["properties"]["path"].is_object());
            let said = Vec::from_iter(prompt.messages.iter().map(|it| (&it.role, it.texts())));
            assert_eq!(said, [(&Role::System, vec!["Be"]), (&Role::User, vec!["Go"])]);

            let (content_type, written) = write_reply(&prompt, text, &calls);
            assert_eq!(content_type != "application/json", streams);
            let reply = read_reply(target, &written);
            assert_eq!((&*reply.text, &reply.calls[..]), (text, &calls[..]), "{target}");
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
    let calls = calls.map(|(tool, input)| call(tool, input));
    let (_, written) = write_reply(&prompt, "", &calls);
    let output = &serde_json::from_slice::<Value>(&written).unwrap()["output"];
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
    let reply = read_reply("/chat/completions", (body + "data: [DONE]\r\n\r\n").as_bytes());
    assert_eq!(reply.text, "Hm");
    assert_eq!(reply.calls, [call("a", json!({ "x": 1 })), call("b", json!("{oops"))]);
}

#[test]
fn only_the_paths_of_model_calls_have_an_api() {
    let paths = [
        "/v1/embeddings",
        "/v1/messages/count_tokens",
        "/v1/threads/t/messages",
        "/interactions",
        "/api/v10/interactions",
        "/v1/customers/7/interactions",
        "/v1beta/interactions/i/cancel",
        "/converse",
        "/model/converse",
        "/model/m/count-tokens",
    ];
    for path in paths {
        assert_eq!(Api::called_at(path), None, "{path}");
    }
}
