//! Replies that are more than text and calls.

use super::*;

fn events(events: &[Value]) -> String {
    String::from_iter(events.iter().map(|event| format!("data: {event}\n\n")))
}

/// Records one reply, and returns the turn and what a replay gives.
fn round_trip(target: &str, request: &Value, body: &impl ToString) -> (Value, Value) {
    let mut deck = here().recording();
    deck.live(target, request, body);
    let cassette = deck.cassette();
    let mut deck = elsewhere().playing(&cassette);
    let given = deck.ask(target, request);
    assert_eq!(deck.objections(), NONE);
    (replies_of(&cassette)[0]["turns"][0].clone(), given)
}

#[test]
fn a_second_choice_and_commentary_stay_apart() {
    let mut reply = saying("one");
    let mut second = saying("two")["choices"][0].clone();
    (second["index"], second["finish_reason"]) = (json!(1), json!("length"));
    reply["choices"].as_array_mut().unwrap().push(second);
    let (_, given) = round_trip(CHAT, &json!({ "n": 2, "stream": true }), &reply);
    assert_eq!(given["choices"], reply["choices"]);

    let message = |phase, text| json!({ "type": "message", "phase": phase, "content": [{ "type": "output_text", "text": text }] });
    let output = json!([message("commentary", "Hm."), message("final_answer", "4")]);
    let (turn, given) = round_trip(
        RESPONSES,
        &json!({ "stream": true }),
        &json!({ "object": "response", "output": output }),
    );
    assert_eq!(turn, json!({ "api": "responses", "reply": { "output": output } }));
    assert_eq!(
        [&given["output"][1]["phase"], &given["output"][1]["content"][0]["text"]],
        ["final_answer", "4"]
    );
}

#[test]
fn an_input_that_was_cut_off_is_streamed_again_as_it_was() {
    let body = events(&[
        json!({ "type": "message_start", "message": { "type": "message", "content": [] } }),
        json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "tool_use", "id": "t", "name": "rm", "input": {} } }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "partial_json": "{\"path\": \"a" } }),
        json!({ "type": "quota", "left": 3 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": "max_tokens" } }),
        json!({ "type": "message_stop" }),
    ]);
    let (_, given) = round_trip(MESSAGES, &json!({ "stream": true }), &body);
    assert_eq!(
        [&given["content"][0]["input"], &given["stop_reason"]],
        ["{\"path\": \"a", "max_tokens"]
    );
    assert_eq!(given["stream_events"], json!([{ "type": "quota", "left": 3 }]));
}

#[test]
fn arguments_come_back_with_their_spacing_from_a_plain_turn() {
    let calling = |all: &[&str]| {
        let each = all.iter().map(|arguments| json!({ "type": "function", "function": { "name": "save", "arguments": arguments } }));
        json!({ "choices": [{ "finish_reason": "tool_calls", "message": { "role": "assistant", "tool_calls": Value::from_iter(each) } }] })
    };
    let arguments_of = |reply: &Value| {
        let calls = reply["choices"][0]["message"]["tool_calls"].as_array().unwrap();
        Vec::from_iter(calls.iter().map(|call| call["function"]["arguments"].clone()))
    };
    let written = ["{\"a\":1}", " {\n \"a_b\": [-1.5e+3, null] ,\"c\": \"x, \\\"y\\\": $1\"}"];
    for streams in [false, true] {
        let (turn, given) = round_trip(CHAT, &json!({ "stream": streams }), &calling(&written));
        assert_eq!(turn["calls"][0]["input"], json!({ "a": 1 }));
        assert_eq!(arguments_of(&given), written);
    }

    let mut deck = here().recording();
    deck.live(CHAT, &json!({}), &calling(&[r#"{"a": "old"}"#, r#"{"a": "old"}"#]));
    let mut edited = deck.cassette();
    for (call, input) in edited.conversations[0].turns[0].calls.iter_mut().zip(["1", "[1]"]) {
        call.input["a"] = Verbatim::parse(input).unwrap();
    }
    assert!(!edited.to_text().contains("old"));
    let given = elsewhere().playing(&edited).ask(CHAT, &json!({}));
    assert_eq!(arguments_of(&given), [r#"{"a": 1}"#, r#"{"a":[1]}"#]);
}

#[test]
fn a_providers_search_keeps_its_result_and_the_paused_turn_goes_on() {
    let search = json!({ "type": "server_tool_use", "id": "srvtoolu_live", "name": "web_search", "input": { "query": "q" } });
    let found =
        json!({ "type": "web_search_tool_result", "tool_use_id": "srvtoolu_live", "content": [] });
    let thought = json!({ "type": "thinking", "thinking": "planted thought", "signature": "c2ln" });
    let reply = |content: Value, reason| json!({ "type": "message", "id": "msg_live", "content": content, "stop_reason": reason });
    let user = json!({ "role": "user", "content": "Go." });
    let after = |reply: &Value| json!({ "messages": [user, { "role": "assistant", "content": reply["content"] }] });
    let (first, paused) =
        (json!({ "messages": [user] }), reply(json!([thought, search]), "pause_turn"));
    let mut deck = here().recording();
    deck.live(MESSAGES, &first, &paused);
    deck.live(MESSAGES, &after(&paused), &reply(json!([found]), "end_turn"));
    let cassette = deck.cassette();
    assert!(!cassette.to_text().contains("_live") && !cassette.to_text().contains("planted"));

    let mut deck = elsewhere().playing(&cassette);
    let paused = deck.ask(MESSAGES, &first);
    let ended = deck.ask(MESSAGES, &after(&paused));
    assert_eq!(paused["stop_reason"], "pause_turn");
    assert_eq!(ended["content"][0]["tool_use_id"], paused["content"][0]["id"]);
    assert_eq!(deck.objections(), NONE);
}

#[test]
fn what_a_reply_repeats_of_its_request_is_not_stored_and_is_filled_in() {
    let request = json!({ "instructions": "planted rule", "house_style": "planted style", "temperature": 0.5 });
    let mut reply = request.clone();
    (reply["object"], reply["output"], reply["top_p"]) = (json!("response"), json!([]), json!(1));
    let mut deck = here().recording();
    deck.live(RESPONSES, &request, &reply);
    assert!(!deck.cassette().to_text().contains("planted"));
    let (_, given) = round_trip(RESPONSES, &request, &reply);
    reply.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&given[key], value));
}

#[test]
fn a_function_call_of_empty_strings_is_no_call() {
    let mut reply = saying("Hi");
    reply["choices"][0]["message"]["function_call"] = json!({ "name": "", "arguments": "" });
    assert_eq!(round_trip(CHAT, &json!({}), &reply).0, json!({ "text": "Hi" }));
}

#[test]
fn an_error_that_was_acted_on_is_a_turn_and_one_that_was_retried_is_not() {
    let (long, short) = (chat("s", &["a", "1", "long"]), chat("s", &["a", "1", "short"]));
    let mut deck = here().recording();
    deck.live_error(&chat("s", &["a"]), 429, &json!({ "error": "busy" }));
    deck.live(CHAT, &chat("s", &["a"]), &saying("1"));
    deck.live_error(&long, 400, &json!({ "error": "too long", "request_id": "r1" }));
    deck.live(CHAT, &short, &saying("2"));
    let cassette = deck.cassette();
    let error =
        json!({ "api": "chat-completions", "status": 400, "reply": { "error": "too long" } });
    assert_eq!(
        replies_of(&cassette),
        json!([{ "turns": [{ "text": "1" }, error, { "text": "2" }] }])
    );

    for (system, objections) in [("s", &NONE[..]), ("other", &["system text"])] {
        let mut deck = here().playing(&cassette);
        let asked = [&["a"][..], &["a", "1", "long"], &["a", "1", "short"]];
        assert_eq!(asked.map(|said| deck.hear_text(&chat(system, said))), ["1", "400", "2"]);
        assert_eq!(deck.objections(), objections);
    }
}

#[test]
fn a_reply_that_was_polled_for_is_one_turn_and_is_fetched_again() {
    let fetch = |deck: &mut Deck, id: &str| {
        let target = format!("{RESPONSES}/{id}");
        let prompt = Api::fetched_at(&target)
            .unwrap()
            .read_request(&target, b"", &mut Default::default())
            .unwrap();
        (deck.call(&prompt, &Vec::new()), prompt)
    };
    let message = json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "Late" }] });
    let response = |status, output: Value| json!({ "id": "resp_live", "object": "response", "status": status, "background": true, "instructions": "planted", "output": output });
    let request = json!({ "background": true, "instructions": "planted", "input": "Go." });
    let mut deck = here().recording();
    deck.live(RESPONSES, &request, &response("queued", json!([])));
    for reply in [response("in_progress", json!([])), response("completed", json!([message]))] {
        let (number, prompt) = fetch(&mut deck, "resp_live");
        deck.hear(number, &prompt, &read(prompt.api, reply.to_string()).reply, true);
    }
    let cassette = deck.cassette();
    assert_eq!(replies_of(&cassette), json!([{ "turns": [{ "text": "Late" }] }]));

    let mut deck = here().playing(&cassette);
    let queued = deck.ask(RESPONSES, &request);
    assert_eq!(queued["status"], "queued");
    let (number, prompt) = fetch(&mut deck, queued["id"].as_str().unwrap());
    let Ok(Answer::Document(fetched)) = deck.answer_call(number, &prompt) else { panic!() };
    assert_eq!(prompt.api.said(&fetched).texts, ["Late"]);
    assert_eq!(deck.objections(), NONE);
}

#[test]
fn the_same_replies_to_another_request_change_no_line_among_the_replies() {
    let record = |system: &str, tokens: usize, order: [usize; 2]| {
        let mut deck = here().recording();
        for index in order {
            let mut reply = saying(["first", "second"][index]);
            (reply["id"], reply["usage"]) = (json!(system), json!({ "prompt_tokens": tokens }));
            deck.live(CHAT, &chat(system, &[["a", "b"][index]]), &reply);
        }
        deck.cassette()
    };
    let (old, new) = (record("short", 5, [0, 1]), record("much longer", 6, [1, 0]));
    assert_eq!(replies_of(&old), replies_of(&new));
    assert_eq!(
        here().playing(&new).ask(CHAT, &chat("much longer", &["a"]))["usage"],
        json!({ "prompt_tokens": 6 })
    );
}

#[test]
fn on_another_api_a_native_turn_gives_its_text_and_says_what_it_lost() {
    let reply =
        json!({ "content": [{ "type": "text", "text": "It is" }], "stop_reason": "max_tokens" });
    let conversations = json!([{ "turns": [{ "api": "messages", "reply": reply }] }]);
    let whole = by_hand(&conversations).ask(MESSAGES, &json!({ "model": "m" }));
    assert_eq!(
        [&whole["type"], &whole["model"], &whole["stop_reason"]],
        ["message", "m", "max_tokens"]
    );
    let mut deck = by_hand(&conversations);
    assert_eq!(deck.hear_text(&chat("s", &["a"])), "It is");
    assert_eq!(deck.finish().played.reduced.len(), 1);
}
