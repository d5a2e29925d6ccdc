//! Which reply a request gets.

use super::*;

fn turns(texts: &[&str]) -> Value {
    json!({ "turns": Vec::from_iter(texts.iter().map(|text| json!({ "text": text }))) })
}

/// Asks for recorded replies in the reverse of their order, and expects each to be its own.
fn assert_told_apart(start: &[(Value, &str)], rivals: &[(Value, &str)]) {
    let cassette = recorded(&[start, rivals].concat());
    assert!(!cassette.to_text().contains("when"));
    let mut deck = elsewhere().playing(&cassette);
    for (request, text) in start.iter().chain(rivals.iter().rev()) {
        assert_eq!(deck.hear_text(request), *text);
    }
    assert_eq!(deck.objections(), NONE);
}

#[test]
fn sub_agents_and_branches_each_get_their_own_reply() {
    assert_told_apart(
        &[],
        &[(chat("Praise.", &["Go."]), "good"), (chat("Blame.", &["Go."]), "bad")],
    );
    let branch = |text| chat("s", &["a", "1", text]);
    assert_told_apart(
        &[(chat("s", &["a"]), "1")],
        &[(branch("left"), "L"), (branch("right"), "R")],
    );
}

#[test]
fn of_requests_that_differ_only_in_a_date_the_exact_one_wins() {
    let of = |day| chat("s", &[&format!("Sum up 2026-12-{day}.")]);
    assert_told_apart(&[], &[(of(10), "calm"), (of(11), "busy"), (of(12), "mixed")]);
}

#[test]
fn the_same_request_gets_its_replies_in_order_and_then_the_last() {
    let mut deck =
        here().playing(&recorded(&["z", "a", "m"].map(|text| (chat("s", &["Roll."]), text))));
    assert_eq!([(); 4].map(|()| deck.hear_text(&chat("s", &["Roll."]))), ["z", "a", "m", "m"]);
    assert_eq!(deck.objections(), NONE);
}

#[test]
fn a_request_that_only_names_its_reply_goes_on_from_that_one() {
    let reply = |id: &str, text: &str| json!({ "type": "message", "id": id, "content": [{ "type": "text", "text": text }], "stop_reason": "end_turn" });
    let opening = |text| json!({ "messages": [{ "role": "user", "content": text }] });
    let after = |id: &Value| json!({ "thread": { "previous_message_id": id }, "messages": [{ "role": "user", "content": "More." }] });
    let mut deck = here().recording();
    for (task, text) in [("a", "A"), ("b", "B")] {
        deck.live(MESSAGES, &opening(task), &reply(task, text));
        deck.live(MESSAGES, &after(&json!(task)), &reply("later", &format!("more {text}")));
    }
    let cassette = deck.cassette();
    assert_eq!(replies_of(&cassette), json!([turns(&["A", "more A"]), turns(&["B", "more B"])]));

    let mut deck = here().playing(&cassette);
    let ids = ["a", "b"].map(|task| deck.ask(MESSAGES, &opening(task))["id"].clone());
    assert_eq!(
        [1, 0].map(|it| deck.ask(MESSAGES, &after(&ids[it]))["content"][0]["text"].clone()),
        ["more B", "more A"]
    );
    assert_eq!(deck.objections(), NONE);
}

#[test]
fn a_stale_run_starts_the_conversation_that_is_most_like_it_and_goes_on() {
    let exchanges = [(&["a"][..], "A"), (&["b"], "B"), (&["b", "B", "more"], "B2")];
    let cassette = recorded(&exchanges.map(|(said, text)| (chat("old", said), text)));
    let mut deck = here().playing(&cassette);
    for (said, text) in exchanges {
        assert_eq!(deck.hear_text(&chat("new", said)), text);
    }
    assert_eq!(deck.objections(), ["in conversation 2, system text"]);
}

#[test]
fn another_api_gets_the_same_replies_and_is_an_objection() {
    let mut deck = here().playing(&recorded(&[(chat("s", &["a"]), "A"), (chat("s", &["b"]), "B")]));
    for (task, text) in [("b", "B"), ("a", "A")] {
        let request = json!({ "system": "new", "messages": [{ "role": "user", "content": task }] });
        assert_eq!(deck.ask(MESSAGES, &request)["content"][0]["text"], text);
    }
    assert_eq!(deck.objections(), ["another API"]);
}

#[test]
fn a_retry_gets_the_same_turn_and_equal_texts_do_not_confuse_it() {
    let mut deck = by_hand(&json!([turns(&["ok", "ok", "ok", "end"])]));
    let said = ["a", "ok", "b", "ok", "c", "ok", "d"];
    let answers =
        [1, 1, 3, 3, 5, 5, 7, 7].map(|length| deck.hear_text(&chat("s", &said[..length])));
    assert_eq!(answers, ["ok", "ok", "ok", "ok", "ok", "ok", "end", "end"]);
    assert_eq!(deck.objections(), NONE);
}

#[test]
fn conversations_that_begin_alike_each_go_their_own_way() {
    let mut deck = by_hand(&json!([turns(&["Sure", "one"]), turns(&["Sure", "two"])]));
    let asked = [&["a"][..], &["b"], &["b", "Sure", "go"], &["a", "Sure", "go"]];
    assert_eq!(asked.map(|said| deck.hear_text(&chat("s", said))), ["Sure", "Sure", "two", "one"]);
}

#[test]
fn a_reply_quoted_by_a_user_continues_nothing() {
    let mut deck = by_hand(&json!([turns(&["plan", "unused"]), turns(&["review"])]));
    assert_eq!(["a", "plan"].map(|text| deck.hear_text(&chat("s", &[text]))), ["plan", "review"]);
    assert_eq!(deck.objections(), ["turn 2 of conversation 1 was never asked for"]);
}

#[test]
fn a_known_side_call_takes_no_ordinary_conversation_and_may_come_again() {
    let mut deck =
        by_hand(&json!([turns(&["main"]), { "side": true, "turns": [{ "text": "title" }] }]));
    for text in ["a", "b"] {
        assert_eq!(deck.hear_text(&chat("You are a title generator. Be brief.", &[text])), "title");
    }
    assert_eq!(deck.hear_text(&offering("shell")), "main");
    assert_eq!(deck.hear_text(&offering("another")), "null");
}

#[test]
fn a_forked_sub_agent_goes_on_from_none_of_its_parents_messages() {
    let mut deck = by_hand(
        &json!([turns(&["Forking", "unused"]), { "when": "Help", "turns": [{ "text": "forked" }] }]),
    );
    assert_eq!(deck.hear_text(&chat("s", &["Go"])), "Forking");
    assert_eq!(
        deck.hear_text(&chat("s", &["Go", "Forking", "<fork-boilerplate>\nHelp"])),
        "forked"
    );
}

#[test]
fn a_call_with_no_result_is_a_mismatch_as_it_is_for_a_provider() {
    let conversations =
        json!([{ "turns": [{ "calls": [{ "tool": "shell" }] }, { "text": "Done." }] }]);
    let why = "a request has no result for shell, call 1, which a provider would refuse";
    let mut deck = by_hand(&conversations);
    let reply = deck.ask(CHAT, &offering("shell"));
    let mut next = answering(&offering("shell"), &reply, "ok");
    next["messages"][3]["tool_call_id"] = json!("another");
    assert_eq!((deck.hear_text(&next), deck.objections()[0].as_str()), ("null".to_owned(), why));

    let mut deck = by_hand(&conversations);
    let reply = deck.ask(RESPONSES, &json!({ "tools": [{ "name": "shell" }] }));
    deck.ask(RESPONSES, &json!({ "previous_response_id": reply["id"], "input": "More." }));
    assert_eq!(deck.objections()[0], why);
}
