//! What only Bedrock's Converse has.

use super::*;
use crate::json::write_frame;

const WHOLE: &str = "/model/arn%3Aaws%3Abedrock%3A%3A1%3Aprofile%2Fm%3A0/converse";
const STREAMED: &str = "/model/arn%3Aaws%3Abedrock%3A%3A1%3Aprofile%2Fm%3A0/converse-stream";

fn asking() -> Value {
    let tools = json!([{ "toolSpec": { "name": "read" } }]);
    let messages = json!([{ "role": "user", "content": [{ "text": "Go." }] }]);
    json!({ "system": [{ "text": "Be." }], "messages": messages, "toolConfig": { "tools": tools } })
}

fn frames(events: &[Value]) -> Vec<u8> {
    events.iter().flat_map(|it| write_frame(Verbatim::parse(&it.to_string()).unwrap())).collect()
}

fn start(index: usize, start: Value) -> Value {
    json!({ ":event-type": "contentBlockStart", "contentBlockIndex": index, "start": start })
}

fn delta(index: usize, delta: Value) -> Value {
    json!({ ":event-type": "contentBlockDelta", "contentBlockIndex": index, "delta": delta })
}

fn stream(blocks: &[Value], reason: &str) -> Vec<u8> {
    let first = json!({ ":event-type": "messageStart", "role": "assistant" });
    let last = json!({ ":event-type": "messageStop", "stopReason": reason });
    frames(&[&[first], blocks, &[last]].concat())
}

fn recorded_stream(body: &[u8]) -> Cassette {
    let mut deck = here().recording();
    deck.live_bytes(STREAMED, &asking(), body);
    deck.cassette()
}

#[test]
fn the_model_and_the_tool_choice_count_and_cache_points_do_not() {
    let cassette = recorded_stream(&stream(&[delta(0, json!({ "text": "Hi" }))], "end_turn"));
    let objections = |target: &str, request: &Value| {
        let mut deck = here().playing(&cassette);
        deck.ask(target, request);
        deck.objections()
    };
    let mut request = asking();
    for list in ["/system", "/messages/0/content", "/toolConfig/tools"] {
        let blocks = request.pointer_mut(list).unwrap().as_array_mut().unwrap();
        blocks.push(json!({ "cachePoint": { "type": "default" } }));
    }
    assert_eq!(objections(WHOLE, &request), NONE);
    assert_eq!(
        objections("/model/other/converse", &request),
        ["the model is other, and was arn:aws:bedrock::1:profile/m:0"]
    );
    request["toolConfig"]["toolChoice"] = json!({ "any": {} });
    assert!(matches!(&objections(WHOLE, &request)[..], [part] if part.contains("toolConfig")));
}

#[test]
fn reasoning_and_a_call_without_input_make_a_plain_turn() {
    let blocks = [
        delta(0, json!({ "reasoningContent": { "text": "Hm." } })),
        delta(0, json!({ "reasoningContent": { "signature": "c2ln" } })),
        delta(0, json!({ "text": "Reading." })),
        start(1, json!({ "toolUse": { "toolUseId": "live", "name": "read", "type": "tool_use" } })),
        delta(1, json!({ "toolUse": { "input": "" } })),
    ];
    let turn = json!({ "text": "Reading.", "calls": [{ "tool": "read", "input": {} }] });
    let cassette = recorded_stream(&stream(&blocks, "tool_use"));
    assert_eq!(replies_of(&cassette), json!([{ "turns": [turn] }]));
}

#[test]
fn hosted_calls_citations_images_and_unknown_events_come_back() {
    let call = |id| json!({ "toolUseId": id, "name": "nova_grounding", "type": "server_tool_use" });
    let unknown = json!({ ":event-type": "novelty", "size": 1 });
    let blocks = [
        start(0, json!({ "toolUse": call("tooluse_live") })),
        delta(0, json!({ "toolUse": { "input": "{\"q\":1}" } })),
        start(1, json!({ "toolResult": { "toolUseId": "tooluse_live", "status": "success" } })),
        delta(1, json!({ "toolResult": [{ "text": "Found." }] })),
        delta(2, json!({ "text": "It " })),
        delta(2, json!({ "citation": { "title": "Notes" } })),
        delta(2, json!({ "text": "is." })),
        start(3, json!({ "image": { "format": "png" } })),
        delta(3, json!({ "image": { "source": { "bytes": "AAAA" } } })),
        unknown.clone(),
    ];
    let cassette = recorded_stream(&stream(&blocks, "end_turn"));
    let id = "tooluse_replay0t0n0";
    let mut content = json!([
        { "toolUse": call(id) },
        { "toolResult": { "toolUseId": id, "status": "success", "content": [{ "text": "Found." }] } },
        { "citationsContent": { "content": [{ "text": "It is." }], "citations": [{ "title": "Notes" }] } },
        { "image": { "format": "png", "source": { "bytes": "AAAA" } } },
    ]);
    content[0]["toolUse"]["input"] = json!({ "q": 1 });
    let [whole, streamed] =
        [WHOLE, STREAMED].map(|it| here().playing(&cassette).ask(it, &asking()));
    assert_eq!(whole["output"]["message"]["content"], content);
    assert_eq!(streamed["output"], whole["output"]);
    assert_eq!(streamed["stream_events"], json!([unknown]));
    assert_eq!(here().playing(&cassette).hear_text(&chat("Be.", &["Go."])), "It is.");
}

#[test]
fn an_exception_in_a_stream_is_an_error_and_is_thrown_again() {
    let exception = json!({ ":exception-type": "throttlingException", "message": "Slow down." });
    let body = frames(&[delta(0, json!({ "text": "It" })), exception.clone()]);
    assert_eq!(read(Api::called_at(STREAMED).unwrap(), &body).state(), ReplyState::Error);
    let given = here().playing(&recorded_stream(&body)).ask(STREAMED, &asking());
    assert_eq!((&given["error"], &given["stopReason"]), (&exception, &Value::Null));
}

#[test]
fn a_stream_that_is_cut_or_damaged_is_unfinished() {
    let state = |body: &[u8]| read(Api::called_at(STREAMED).unwrap(), body).state();
    let mut body = stream(&[delta(0, json!({ "text": "Hi" }))], "end_turn");
    assert_eq!(state(&body), ReplyState::Whole);
    for length in 0..body.len() {
        assert_eq!(state(&body[..length]), ReplyState::Unfinished, "{length}");
    }
    body.extend(frames(&[json!({ ":event-type": "metadata" })]));
    *body.last_mut().unwrap() ^= 1;
    assert_eq!(state(&body), ReplyState::Unfinished);
}
