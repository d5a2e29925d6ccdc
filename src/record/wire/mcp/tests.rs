use proptest::prelude::*;

use super::{McpMessage, McpOverHttp, McpReader};
use crate::record::wire::samples::{damaged, seeded};

/// Each line, and what it gives.
const LINES: &[(&str, &str)] = &[
    (r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}"#, "call 1 a, input"),
    (
        r#" {"params":{"n\u0061me":"\ud83d\ude00é\/","arguments":{"name":"x"}},"method":"tools\/call","id":"1","jsonrpc":"2.0"}"#,
        "call \"1\" 😀é/, input",
    ),
    (
        r#"[{"jsonrpc":"2.0","id":1.0,"method":"tools/list"},{"jsonrpc":"2.0","method":"tools/call","params":{"x":[NaN,"]\""],"name":"b"}}]"#,
        "list 1, call - b",
    ),
    (
        r#"{"jsonrpc":"2.0","id":2,"result":{"tools":[{"name":"a"},{"name":"b"}]}}"#,
        "tools 2 a+b, end 2",
    ),
    (r#"{"jsonrpc":"2.0","id":2,"result":{"resultType":"input_required"}}"#, "end 2"),
    (r#"{"jsonrpc":"2.0","id":2,"error":{"code":-1}}"#, "end 2"),
    (r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":3}}"#, "stop 3"),
    (r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":7}}"#, "?"),
    (r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"na"#, "?"),
    (
        r#"{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"a"}}"#,
        "call 1 prompts/get, input",
    ),
    (r#"{"id":1,"method":"tools/call","params":{"name":"a"}}"#, ""),
    (r#"[INFO] sent {"jsonrpc":"2.0","id":1,"method":"tools/list"}"#, ""),
];

fn read(text: &str) -> String {
    show(McpReader::default().feed(text.as_bytes()))
}

fn show(messages: Vec<McpMessage>) -> String {
    let show = |message| match message {
        McpMessage::Call { id, tool } => format!("call {} {tool}", id.as_deref().unwrap_or("-")),
        McpMessage::Given { .. } => "input".to_owned(),
        McpMessage::List { id } => format!("list {id}"),
        McpMessage::Listed { id, tools } => format!(
            "tools {id} {}",
            Vec::from_iter(tools.into_iter().map(|(name, _)| name)).join("+")
        ),
        McpMessage::Reply { id } => format!("end {id}"),
        McpMessage::Cancelled { id } => format!("stop {id}"),
        McpMessage::Unreadable => "?".to_owned(),
    };
    Vec::from_iter(messages.into_iter().map(show)).join(", ")
}

#[test]
fn reads_each_line_whatever_came_before() {
    for (line, expected) in LINES {
        assert_eq!(read(&format!("plain\n{{\"cut\n{line}\r\n")), *expected, "{line}");
    }
}

#[test]
fn nothing_long_or_deep_hides_a_call() {
    let long = "x".repeat(100 << 20);
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let name = "€".repeat(999);
    let line = format!(
        r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"arguments":["{long}",{deep}],"name":"{name}"}}}}"#
    );
    assert_eq!(read(&line), format!("call - {}", "€".repeat(85)));
}

#[test]
fn a_list_of_tools_that_cannot_be_parsed_is_a_gap() {
    assert_eq!(
        read(r#"{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"a","x":NaN}]}}"#),
        "?, end 1"
    );
}

#[test]
fn http_carries_messages_in_bodies_and_in_events_however_they_are_split() {
    let reply = "{\"jsonrpc\":\"2.0\",\n\"id\":1,\"result\":{}}";
    let event = format!("event: message\r\ndata: {}\r\n\r\n", reply.replace('\n', "\ndata:"));
    let chunks = String::from_iter(
        [&event[..30], &event[30..]].map(|chunk| format!("{:x}\r\n{chunk}\r\n", chunk.len())),
    );
    let replies = [
        format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{reply}", reply.len()),
        "HTTP/1.1 202 Accepted\r\n\r\n".to_owned(),
        format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}0\r\n\r\n"),
        format!("HTTP/1.0 200 OK\r\n\r\n{reply}"),
    ];
    for size in [1, 7, 1000] {
        let mut reader = McpOverHttp::default();
        let messages =
            replies.concat().as_bytes().chunks(size).flat_map(|piece| reader.feed(piece)).collect();
        assert_eq!(show(messages), "end 1, end 1, end 1");
    }
}

#[test]
fn a_title_describes_a_tool_only_if_it_says_more_than_a_name() {
    let listed = |outer: &str, inner: &str| {
        let schema =
            format!(r#"{{"title":"{outer}","properties":{{"repo_path":{{"title":"{inner}"}}}}}}"#);
        let line = format!(
            r#"{{"jsonrpc":"2.0","id":1,"result":{{"tools":[{{"name":"a","inputSchema":{schema}}}]}}}}"#
        );
        McpReader::default().feed(line.as_bytes())
    };
    assert_eq!(listed("GitStatus", "Repo Path"), listed("git_statusArguments", "repo_path"));
    assert_ne!(listed("GitStatus", "Repo Path"), listed("GitStatus", "Put your keys here"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn it_reads_the_same_in_pieces(bytes in damaged(LINES.iter().map(|it| it.0).collect()), size in 1..20usize) {
        let mut reader = McpReader::default();
        let in_pieces = Vec::from_iter(bytes.chunks(size).flat_map(|piece| reader.feed(piece)));
        prop_assert_eq!(in_pieces, McpReader::default().feed(&bytes));
    }
}
