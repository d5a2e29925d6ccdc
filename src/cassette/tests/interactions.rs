//! What only Gemini's Interactions has.

use super::*;

const INTERACTIONS: &str = "/v1beta/interactions";

fn interaction(status: &str, steps: Value) -> Value {
    json!({ "id": "v1_live", "object": "interaction", "status": status, "steps": steps })
}

fn output(text: &str) -> Value {
    json!({ "type": "model_output", "content": [{ "type": "text", "text": text }] })
}

fn stream(events: &[Value]) -> String {
    let first = json!({ "event_type": "interaction.created", "interaction": interaction("in_progress", json!([])) });
    [first].iter().chain(events).map(|event| format!("data: {event}\n\n")).collect()
}

fn start(index: usize, step: Value) -> Value {
    json!({ "event_type": "step.start", "index": index, "step": step })
}

fn delta(index: usize, delta: Value) -> Value {
    json!({ "event_type": "step.delta", "index": index, "delta": delta })
}

#[test]
fn a_request_goes_on_from_the_interaction_that_it_names() {
    let first =
        json!({ "model": "m", "input": "Go.", "tools": [{ "type": "function", "name": "read" }] });
    let answering = |reply: &Value, result: &str| {
        let call_id = &reply["steps"].as_array().unwrap().last().unwrap()["id"];
        let result = json!({ "type": "function_result", "call_id": call_id, "result": result });
        json!({ "model": "m", "previous_interaction_id": reply["id"], "input": [result] })
    };
    let call =
        json!({ "type": "function_call", "id": "un6k8t18", "name": "read", "arguments": {} });
    let reply =
        interaction("requires_action", json!([{ "type": "thought", "signature": "c2ln" }, call]));
    let mut deck = here().recording();
    deck.live(INTERACTIONS, &first, &reply);
    let mut last = interaction("completed", json!([output("Done.")]));
    last["id"] = "v1_later".into();
    deck.live(INTERACTIONS, &answering(&reply, "Read."), &last);
    let cassette = deck.cassette();
    let turns = json!([{ "calls": [{ "tool": "read", "input": {} }] }, { "text": "Done." }]);
    assert_eq!(replies_of(&cassette), json!([{ "turns": turns }]));

    for (result, has_failed) in [("Read.", false), ("Error: no such file", true)] {
        let mut deck = here().playing(&cassette);
        let reply = deck.ask(INTERACTIONS, &first);
        assert_eq!(deck.ask(INTERACTIONS, &answering(&reply, result))["steps"], last["steps"]);
        let played = deck.finish().played;
        assert_eq!((played.has_new_failure, played.stale.len()), (has_failed, has_failed.into()));
    }
}

#[test]
fn an_interaction_that_was_polled_for_is_one_turn_without_its_input() {
    let fetch = |deck: &mut Deck, id: &str| {
        let target = format!("{INTERACTIONS}/{id}?stream=false");
        let api = Api::fetched_at(&target).unwrap();
        let prompt = api.read_request(&target, b"", &mut Default::default()).unwrap();
        (deck.call(&prompt, &Vec::new()), prompt)
    };
    let request = json!({ "agent": "research", "background": true, "input": "planted" });
    let input = json!({ "type": "user_input", "content": [{ "type": "text", "text": "planted" }] });
    let mut deck = here().recording();
    deck.live(INTERACTIONS, &request, &interaction("in_progress", json!([])));
    let (number, prompt) = fetch(&mut deck, "v1_live");
    let reply = interaction("completed", json!([input, output("Late")]));
    deck.hear(number, &prompt, &read(prompt.api, reply.to_string()).reply, true);
    let cassette = deck.cassette();
    assert_eq!(replies_of(&cassette), json!([{ "turns": [{ "text": "Late" }] }]));

    let mut deck = here().playing(&cassette);
    let begun = deck.ask(INTERACTIONS, &request);
    assert_eq!([&begun["status"], &begun["agent"]], ["in_progress", "research"]);
    assert_eq!(begun["steps"], Value::Null);
    let (number, prompt) = fetch(&mut deck, begun["id"].as_str().unwrap());
    let Ok(Answer::Document(fetched)) = deck.answer_call(number, &prompt) else { panic!() };
    assert_eq!(prompt.api.said(&fetched).texts, ["Late"]);
    assert_eq!(deck.objections(), NONE);
}

#[test]
fn hosted_calls_annotations_images_and_unknown_events_come_back() {
    let image = json!({ "type": "image", "data": "AAAA" });
    let unknown = json!({ "event_type": "novelty", "size": 1 });
    let body = stream(&[
        start(0, json!({ "type": "google_search_call", "id": "search-1" })),
        delta(0, json!({ "type": "google_search_call", "arguments": { "queries": ["q"] } })),
        start(1, json!({ "type": "google_search_result", "call_id": "search-1" })),
        delta(1, json!({ "type": "google_search_result", "result": [{ "title": "Notes" }] })),
        start(2, json!({ "type": "thought" })),
        delta(
            2,
            json!({ "type": "thought_summary", "content": { "type": "text", "text": "Hm." } }),
        ),
        start(3, output("It ")),
        delta(3, json!({ "type": "text", "text": "is." })),
        delta(3, json!({ "type": "text_annotation_delta", "annotations": [{ "end_index": 2 }] })),
        delta(3, image.clone()),
        unknown.clone(),
        json!({ "event_type": "interaction.completed", "interaction": { "status": "completed" } }),
    ]);
    let mut request = json!({ "model": "m", "input": "Go." });
    let api = Api::called_at(INTERACTIONS).unwrap();
    let document = read(api, &body).reply.document;
    let calls = Vec::from_iter(api.said(&document).calls.iter().map(|it| (it.tool, it.is_hosted)));
    assert_eq!(calls, [("google_search", true)]);
    let mut deck = here().recording();
    deck.live(INTERACTIONS, &request, &body);
    let cassette = deck.cassette();

    let id = "call_replay0t0n0";
    let text = json!({ "type": "text", "text": "It is.", "annotations": [{ "end_index": 2 }] });
    let steps = json!([
        { "type": "google_search_call", "id": id, "arguments": { "queries": ["q"] } },
        { "type": "google_search_result", "call_id": id, "result": [{ "title": "Notes" }] },
        { "type": "model_output", "content": [text, image] },
    ]);
    assert_eq!(here().playing(&cassette).ask(INTERACTIONS, &request)["steps"], steps);
    request["stream"] = true.into();
    let streamed = here().playing(&cassette).ask(INTERACTIONS, &request);
    assert_eq!((&streamed["steps"], &streamed["stream_events"]), (&steps, &json!([unknown])));
}

#[test]
fn a_stream_that_breaks_off_or_fails_does_so_again() {
    let request = json!({ "model": "m", "input": "Go.", "stream": true });
    let error = json!({ "event_type": "error", "error": { "message": "Too busy." } });
    let events = [start(0, output("It")), error];
    for (count, state) in [(1, ReplyState::Unfinished), (2, ReplyState::Error)] {
        let mut deck = here().recording();
        deck.live(INTERACTIONS, &request, &stream(&events[..count]));
        let (mut deck, prompt) = (here().playing(&deck.cassette()), prompt(INTERACTIONS, &request));
        let number = deck.call(&prompt, &Vec::new());
        let Ok(Answer::Document(given)) = deck.answer_call(number, &prompt) else { panic!() };
        let reader = read(prompt.api, prompt.write_body(given).1);
        assert_eq!(reader.state(), state);
        assert_eq!(prompt.api.said(&reader.reply.document).texts, ["It"]);
    }
}
