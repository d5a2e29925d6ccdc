//! What a model call tells the trace, from its bytes alone.

use std::io::Write;
use std::sync::mpsc::{self, Receiver};

use proptest::prelude::*;
use proptest::sample::select;

use super::audience::{Audience, News};
use super::model_call::ModelCall;
use super::tap::{BodyReader, End};
use crate::model::Api;
use crate::record::wire::ToolEvent;
use crate::record::wire::samples::{damaged, seeded};

const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";
const MESSAGES: &str = "/v1/messages";
const GEMINI: &str = "/v1beta/models/m:generateContent";
const MISTRAL_ON_VERTEX: &str = "/v1/publishers/mistralai/models/m:rawPredict";

/// Each target and body, and what they give: `+` is an offer, `>` a call, `<` an answer, and `?` a gap.
const REQUESTS: &[(&str, &str, &str)] = &[
    (
        CHAT,
        r#"{"tools":[{"type":"function","function":{"name":"a"}}],"functions":[{"name":"b"}],"messages":[{"role":"user","name":"x"},{"tool_call_id":"1","role":"tool"},{"role":"function","name":"b"}]}"#,
        "+a +b <1: <:b",
    ),
    (
        RESPONSES,
        r#"{"tools":[{"type":"web_search"},{"type":"namespace","name":"n","tools":[{"name":"a"}]}],"input":[{"type":"function_call","call_id":"1"},{"type":"function_call_output","id":"x","call_id":"1"}]}"#,
        "+web_search +a <1:",
    ),
    (
        MESSAGES,
        r#"{"tools":[{"name":"a"}],"messages":[{"content":[{"type":"tool_result","tool_use_id":"1"}]}]}"#,
        "+a <1:",
    ),
    (
        GEMINI,
        r#"{"tools":[{"function_declarations":[{"name":"a"}]},{"codeExecution":{}}],"contents":[{"parts":[{"functionResponse":{"name":"a","response":{"name":"x"}}}]}]}"#,
        "+a +code_execution <:a",
    ),
    (MESSAGES, r#"{"tools":["#, "?"),
    (MESSAGES, "", ""),
    (CHAT, r#"{"tools":[{"type":"function"}]}"#, "?"),
    (GEMINI, r#"{"tools":[{"toolOfNextYear":{}}]}"#, "+tool_of_next_year"),
];

const REPLIES: &[(&str, &str, &str)] = &[
    (
        CHAT,
        r#"{"choices":[{"message":{"tool_calls":[{"id":"1","function":{"name":"a"}}],"function_call":{"name":"b"}}}]}"#,
        ">1:a >:b",
    ),
    (
        CHAT,
        r#"data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"ge","arguments":""}}]},"index":1}]}

data: {"choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"2","function":{"name":"b"}}]}}]}

data: {"choices":[{"index":1,"delta":{"tool_calls":[{"index":0,"function":{"name":"t","arguments":"{"}}]}}]}

data: [DONE]
"#,
        ">1:get >2:b",
    ),
    (CHAT, r#"data: {"choices":[{"delta":{"function_call":{"name":"a"}}}]}"#, ">:a ?"),
    (CHAT, r#"data: {"choices":[{"delta":{},"finish_reason":"stop"}]}"#, ""),
    (
        RESPONSES,
        r#"{"object":"response","error":null,"output":[{"type":"web_search_call","id":"1"},{"type":"shell_call","id":"x","call_id":"2"},{"type":"shell_call_output","call_id":"2"},{"type":"mcp_call","id":"3","name":"a"}]}"#,
        ">1:web_search <1:web_search >2:shell <2:shell >3:a <3:a",
    ),
    (
        RESPONSES,
        r#"event: response.output_item.added
data: {"item":{"type":"function_call","call_id":"1","name":"a"}}

data: {"type":"response.completed","response":{"output":[{"type":"function_call","call_id":"1","name":"a"}]}}
"#,
        ">1:a",
    ),
    (
        MESSAGES,
        r#"{"content":[{"input":{"name":"x"},"type":"tool_use","id":"1","name":"a"},{"type":"server_tool_use","id":"2","name":"b"}],"type":"message"}"#,
        ">1:a >2:b <2:b",
    ),
    (
        MESSAGES,
        r#": ping
data: {"type":"message_start"}

data: {"content_block":
data: {"type":"tool_use","id":"1","name":"a"}}

data: {"type":"message_stop"}
"#,
        ">1:a",
    ),
    (
        GEMINI,
        r#"[{"candidates":[{"content":{"parts":[{"functionCall":{"name":"a"}}]}}]},{"candidates":[{"content":{"parts":[{"executableCode":{}}]}}]}]"#,
        ">:a >:code_execution <:code_execution",
    ),
    (GEMINI, r#"data: {"candidates":[{"finishReason":"STOP"}]}"#, ""),
    (GEMINI, "data: {\"cut\n\ndata: {\"candidates\":[{\"finishReason\":\"STOP\"}]}\n\n", "?"),
    (
        CHAT,
        r#"data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"a","arguments":"{}"}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"b"}},{"index":0,"id":"1","function":{"name":"c"}}]},"finish_reason":"stop"}]}"#,
        ">1:a >1:b >1:c",
    ),
    (
        GEMINI,
        r#"{"candidates":[{"groundingMetadata":{"webSearchQueries":[]},"urlContextMetadata":{}}]}"#,
        "",
    ),
    (
        GEMINI,
        r#"{"candidates":[{"groundingMetadata":{"webSearchQueries":["a","b"]},"urlContextMetadata":{"urlMetadata":[{}]}}]}"#,
        ">:google_search <:google_search >:url_context <:url_context",
    ),
    (MESSAGES, r#"{"error":{"message":"busy"}}"#, ""),
    (MESSAGES, r#"data: {"type":"error"}"#, ""),
    (MESSAGES, r#"data: {"type":"message_start"}"#, "?"),
    (MESSAGES, r#"{"type":"message","content":["#, "?"),
    (MESSAGES, r#"{"answer":42}"#, "?"),
    (MESSAGES, "<html>", "?"),
    (MESSAGES, "", "?"),
    (MISTRAL_ON_VERTEX, r#"{"choices":[{"message":{"function_call":{"name":"a"}}}]}"#, ">:a"),
    (MESSAGES, r#"{"choices":[{"message":{"function_call":{"name":"a"}}}]}"#, "?"),
    (MESSAGES, r#"{"type":"message","content":[{"type":"tool_use","id":"1"}]}"#, "? ?"),
    (
        RESPONSES,
        r#"data: {"type":"response.output_item.done","item":{"type":"function_call","call_id":"1","name":"a"}}

data: {"type":"response.completed","response":{"output":[{"type":"function_call","call_id":"2","name":"b"}]}}
"#,
        ">1:a >2:b",
    ),
    (
        RESPONSES,
        r#"data: {"type":"response.output_item.done","item":{"type":"function_call","call_id":"1","name":"a"}}

data: {"type":"response.completed","response":{"output":[{"type":"function_call","call_id":"2","name":"a"}]}}
"#,
        ">1:a",
    ),
    (
        CHAT,
        r#"data: {"choices":[{"delta":{"executed_tools":[{"index":0,"type":"search","arguments":"{}"}]}}]}

data: {"choices":[{"delta":{"executed_tools":[{"index":0,"type":"search","arguments":"{}","output":"x"}]},"finish_reason":"stop"}]}
"#,
        ">:search <:search",
    ),
    (CHAT, r#"{"choices":[{"message":{"function_call":{"name":"","arguments":""}}}]}"#, ""),
];

fn begin(target: &str, request: &str) -> (ModelCall, Receiver<News>) {
    let (events, receiver) = mpsc::channel();
    let audience = Audience::new(Default::default(), None, events);
    let api = Api::called_at(target).unwrap();
    (ModelCall::begin(&audience, api, target, &Vec::new(), Some(request.as_bytes())), receiver)
}

fn read_reply(target: &str, body: &[u8], piece_size: usize) -> String {
    let (mut call, events) = begin(target, "{}");
    body.chunks(piece_size).for_each(|piece| call.write_all(piece).unwrap());
    call.finish(End::Complete);
    show(&events)
}

pub fn tool_events(news: &Receiver<News>) -> Vec<ToolEvent> {
    news.try_iter().filter_map(|it| if let News::Tool(it) = it { Some(it) } else { None }).collect()
}

fn show(events: &Receiver<News>) -> String {
    let words = tool_events(events).into_iter().filter_map(|event| match event {
        ToolEvent::Offered { tool } => Some(format!("+{tool}")),
        ToolEvent::Called { id, tool } => Some(format!(">{}:{tool}", id.unwrap_or_default())),
        ToolEvent::Answered { id, tool } => {
            Some(format!("<{}:{}", id.unwrap_or_default(), tool.unwrap_or_default()))
        }
        ToolEvent::Given { .. } => None,
        ToolEvent::Unreadable => Some("?".to_owned()),
    });
    Vec::from_iter(words).join(" ")
}

#[test]
fn reads_requests() {
    for (target, body, expected) in REQUESTS {
        assert_eq!(show(&begin(target, body).1), *expected, "{body}");
    }
}

#[test]
fn reads_replies_with_any_line_ending() {
    for (target, body, expected) in REPLIES {
        for ending in ["\n", "\r\n", "\r"] {
            let body = body.replace('\n', ending);
            assert_eq!(read_reply(target, body.as_bytes(), usize::MAX), *expected, "{body}");
        }
    }
}

#[test]
fn a_call_whose_id_changed_is_answered_by_either() {
    let (events, receiver) = mpsc::channel();
    let audience = Audience::new(Default::default(), None, events);
    let begin = |body: &str| {
        let api = Api::called_at(RESPONSES).unwrap();
        ModelCall::begin(&audience, api, RESPONSES, &Vec::new(), Some(body.as_bytes()))
    };
    let item = |id| format!(r#"{{"type":"function_call","call_id":"{id}","name":"a"}}"#);
    let mut call = begin("{}");
    write!(call, "data: {{\"type\":\"response.output_item.done\",\"item\":{}}}\n\n", item(1))
        .unwrap();
    write!(
        call,
        "data: {{\"type\":\"response.completed\",\"response\":{{\"output\":[{}]}}}}\n\n",
        item(2)
    )
    .unwrap();
    begin(r#"{"input":[{"type":"function_call_output","call_id":"2"}]}"#);
    assert_eq!(show(&receiver), ">1:a <1:");
}

#[test]
fn a_streamed_call_is_told_before_its_reply_ends() {
    for (target, event) in [
        (CHAT, r#"{"choices":[{"delta":{"function_call":{"name":"a","arguments":"{"}}}]}"#),
        (CHAT, r#"{"choices":[{"delta":{"function_call":{"name":"a"}},"finish_reason":"stop"}]}"#),
        (
            RESPONSES,
            r#"{"type":"response.output_item.added","item":{"type":"function_call","name":"a"}}"#,
        ),
        (
            MESSAGES,
            r#"{"type":"content_block_start","content_block":{"type":"tool_use","name":"a"}}"#,
        ),
        (GEMINI, r#"{"candidates":[{"content":{"parts":[{"functionCall":{"name":"a"}}]}}]}"#),
    ] {
        let (mut call, events) = begin(target, "{}");
        write!(call, "data: {event}\n\n").unwrap();
        assert_eq!(show(&events), ">:a", "{event}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_reply_reads_the_same_in_pieces(
        target in select(&[CHAT, RESPONSES, MESSAGES, GEMINI]),
        bytes in damaged(REPLIES.iter().map(|it| it.1).collect()),
        size in 1..20usize,
    ) {
        // A gap may be told more than once.
        let read = |size| {
            let events = read_reply(target, &bytes, size);
            (events.contains('?'), events.replace(['?', ' '], ""))
        };
        prop_assert_eq!(read(size), read(usize::MAX));
    }
}
