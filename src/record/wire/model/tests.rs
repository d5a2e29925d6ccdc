use super::{ReplyReader, RequestReader};
use crate::record::wire::ToolEvent;
use crate::record::wire::api::api_of;

/// Each body, and what it gives: `+` is an offer, `>` a call, `<` an answer, and `?` a gap.
pub const REQUESTS: &[(&str, &str)] = &[
    (
        r#"{"tools":[{"type":"function","function":{"name":"a"}}],"functions":[{"name":"b"}],"messages":[{"role":"user","name":"x"},{"tool_call_id":"1","role":"tool"},{"role":"function","name":"b"}]}"#,
        "+a +b <1: <:b",
    ),
    (
        r#"{"tools":[{"type":"web_search"},{"type":"namespace","name":"n","tools":[{"name":"a"}]}],"input":[{"type":"function_call","call_id":"1"},{"type":"function_call_output","id":"x","call_id":"1"}]}"#,
        "+web_search +a <1:",
    ),
    (
        r#"{"tools":[{"name":"a"}],"messages":[{"content":[{"type":"tool_result","tool_use_id":"1"}]}]}"#,
        "+a <1:",
    ),
    (
        r#"{"tools":[{"function_declarations":[{"name":"a"}]},{"codeExecution":{}}],"contents":[{"parts":[{"functionResponse":{"name":"a","response":{"name":"x"}}}]}]}"#,
        "+a +code_execution <:a",
    ),
    (r#"{"tools":["#, "?"),
    ("", ""),
];

pub const REPLIES: &[(&str, &str)] = &[
    (
        r#"{"choices":[{"message":{"tool_calls":[{"id":"1","function":{"name":"a"}}],"function_call":{"name":"b"}}}]}"#,
        ">1:a >:b",
    ),
    (
        r#"data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"ge","arguments":""}}]},"index":1}]}

data: {"choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"2","function":{"name":"b"}}]}}]}

data: {"choices":[{"index":1,"delta":{"tool_calls":[{"index":0,"function":{"name":"t","arguments":"{"}}]}}]}

data: [DONE]
"#,
        ">1:get >2:b",
    ),
    (r#"data: {"choices":[{"delta":{"function_call":{"name":"a"}}}]}"#, ">:a ?"),
    (r#"data: {"choices":[{"delta":{},"finish_reason":"stop"}]}"#, ""),
    (
        r#"{"object":"response","error":null,"output":[{"type":"web_search_call","id":"1"},{"type":"shell_call","id":"x","call_id":"2"},{"type":"shell_call_output","call_id":"2"},{"type":"mcp_call","id":"3","name":"a"}]}"#,
        ">1:web_search <1:web_search >2:shell <2: >3:a <3:a",
    ),
    (
        r#"event: response.output_item.added
data: {"item":{"type":"function_call","call_id":"1","name":"a"}}

data: {"type":"response.completed","response":{"output":[{"type":"function_call","call_id":"1","name":"a"}]}}
"#,
        ">1:a",
    ),
    (
        r#"{"content":[{"input":{"name":"x"},"type":"tool_use","id":"1","name":"a"},{"type":"server_tool_use","id":"2","name":"b"}],"type":"message"}"#,
        ">1:a >2:b <2:b",
    ),
    (
        r#": ping
data: {"type":"message_start"}

data: {"content_block":
data: {"type":"tool_use","id":"1","name":"a"}}

data: {"type":"message_stop"}
"#,
        ">1:a",
    ),
    (
        r#"[{"candidates":[{"content":{"parts":[{"functionCall":{"name":"a"}}]}}]},{"candidates":[{"content":{"parts":[{"executableCode":{}}]}}]}]"#,
        ">:a >:code_execution <:code_execution",
    ),
    (r#"data: {"candidates":[{"finishReason":"STOP"}]}"#, ""),
    ("data: {\"cut\n\ndata: {\"candidates\":[{\"finishReason\":\"STOP\"}]}\n\n", "?"),
    (
        r#"data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"a","arguments":"{}"}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"b"}},{"index":0,"id":"1","function":{"name":"c"}}]},"finish_reason":"stop"}]}"#,
        ">1:a >1:b >1:c",
    ),
    (
        r#"{"candidates":[{"groundingMetadata":{"webSearchQueries":[]},"urlContextMetadata":{}}]}"#,
        "",
    ),
    (
        r#"{"candidates":[{"groundingMetadata":{"webSearchQueries":["a","b"]},"urlContextMetadata":{"urlMetadata":[{}]}}]}"#,
        ">:google_search <:google_search >:url_context <:url_context",
    ),
    (r#"{"error":{"message":"busy"}}"#, ""),
    (r#"data: {"type":"error"}"#, ""),
    (r#"data: {"type":"message_start"}"#, "?"),
    (r#"{"type":"message","content":["#, "?"),
    (r#"{"answer":42}"#, "?"),
    ("<html>", "?"),
    ("", "?"),
];

pub fn read_request(pieces: &[&[u8]]) -> String {
    let mut reader = RequestReader::default();
    let events = pieces.iter().flat_map(|piece| reader.feed(piece)).collect();
    show([events, reader.finish()].concat())
}

pub fn read_reply(pieces: &[&[u8]]) -> String {
    let mut reader = ReplyReader::default();
    let events = pieces.iter().flat_map(|piece| reader.feed(piece)).collect();
    show([events, reader.finish()].concat())
}

fn show(events: Vec<ToolEvent>) -> String {
    let words = events.into_iter().map(|event| match event {
        ToolEvent::Offered { tool } => format!("+{tool}"),
        ToolEvent::Called { id, tool } => format!(">{}:{tool}", id.unwrap_or_default()),
        ToolEvent::Answered { id, tool } => {
            format!("<{}:{}", id.unwrap_or_default(), tool.unwrap_or_default())
        }
        ToolEvent::Given { .. } => unreachable!("only a whole reply gives inputs"),
        ToolEvent::Unreadable => "?".to_owned(),
    });
    Vec::from_iter(words).join(" ")
}

#[test]
fn reads_requests() {
    for (body, expected) in REQUESTS {
        assert_eq!(read_request(&[body.as_bytes()]), *expected, "{body}");
    }
}

#[test]
fn reads_replies_with_any_line_ending() {
    for (body, expected) in REPLIES {
        for ending in ["\n", "\r\n", "\r"] {
            assert_eq!(read_reply(&[body.replace('\n', ending).as_bytes()]), *expected, "{body}");
        }
    }
}

#[test]
fn reports_a_streamed_call_once_its_choice_finishes() {
    let chunk =
        br#"data: {"choices":[{"delta":{"function_call":{"name":"a"}},"finish_reason":"stop"}]}"#;
    assert_eq!(show(ReplyReader::default().feed(chunk)), ">:a");
}

#[test]
fn knows_the_paths_of_model_calls() {
    for path in ["/v1/chat/completions", "/v1/messages?beta=true", "/m/g:streamGenerateContent"] {
        assert!(api_of(path).is_some(), "{path}");
    }
    for path in ["/v1/embeddings", "/v1/messages/count_tokens", "/v1/threads/t/messages"] {
        assert!(api_of(path).is_none(), "{path}");
    }
}
