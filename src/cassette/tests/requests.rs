//! What counts of a request, and what a report calls it.

use super::*;

/// Returns the objections to a request, in another place and on another day than its recording.
fn objections(target: &str, recorded: &Value, now: &Value) -> Vec<String> {
    let reply = match target {
        CHAT => saying("ok"),
        MESSAGES => json!({ "type": "message", "content": [] }),
        RESPONSES => json!({ "object": "response" }),
        _ => json!({ "candidates": [{}] }),
    };
    let mut deck = here().recording();
    deck.live(target, recorded, &reply);
    let mut deck = elsewhere().playing(&deck.cassette());
    deck.ask(target, now);
    deck.objections()
}

#[test]
fn places_and_days_do_not_count_in_a_message_and_all_else_does() {
    let between =
        |before: &str, after: &str| objections(CHAT, &chat(before, &[]), &chat(after, &[]));
    let alike = [
        ("Work in /w/src", "Work in /other/src"),
        ("Now: 2026-12-29T13:45:06.770336Z.", "Now: 2027-01-02T03:04:05+01:00."),
        ("It is Tuesday, December 29, 2026", "It is Friday, May 7, 2027"),
        ("Tue Dec 29 13:45:17 UTC 2026", "Fri Jan  1 09:00:00 UTC 2027"),
        ("on 29 December 2026 at 1:05 PM", "on 1 May 2027 at 11:45 AM"),
        ("root 3 Dec 29 13:45 a.txt", "root 3 Jan  1  2027 a.txt"),
        ("Today is Monday.", "Today is Friday."),
        ("It is Dec 29, or the 29th of December", "It is Jan  1, or the 1st of January"),
        ("12/29/2026, 1798551906", "1/2/2027, 1800000000.25"),
        ("id 326e20e3-c065-4b72-8f3f-dc0f60b3ae02", "id 01a2c20c-2945-7003-aa1b-223f24a80353"),
    ];
    for (before, after) in alike {
        assert_eq!(between(before, after), NONE, "{before}");
    }
    let unlike = [
        ("Spend at most 1700000000", "Spend at most 1700000001"),
        ("Read /w/a", "Read /other/b"),
        ("Work in /w/src", "Work in /h/src"),
        ("Use 10.0.0.1:22", "Use 10.0.0.1:23"),
        ("Be Ec2InstanceListerReadOnly", "Be Ec2InstanceTerminatorAdmin"),
        ("root 3 Dec 29 13:45 a.txt", "root 18 Dec 29 13:45 a.txt"),
        ("Deploy 3910516e", "Deploy f95c0a7b"),
        ("Answer in 0.5s", "Answer in 9.5s"),
    ];
    for (before, after) in unlike {
        assert_eq!(between(before, after), ["system text"], "{before}");
    }
}

#[test]
fn a_date_or_a_root_counts_in_a_models_name_a_setting_and_a_schema() {
    let tool =
        |text: &str| json!({ "tools": [{ "name": "t", "input_schema": { "description": text } }] });
    let cases = [
        (
            json!({ "model": "m-2026-01-01" }),
            json!({ "model": "m-2026-06-01" }),
            "the model is m-2026-06-01, and was m-2026-01-01",
        ),
        (json!({ "stop": ["Monday"] }), json!({ "stop": ["Friday"] }), "stop"),
        (tool("2026-01-01"), tool("2026-06-01"), "tool t: parameters.description"),
        (tool("/w"), tool("/other"), "tool t: parameters.description"),
    ];
    for (before, after, name) in cases {
        assert_eq!(objections(MESSAGES, &before, &after), [name]);
    }
}

#[test]
fn what_the_manual_lists_does_not_count() {
    let tool =
        |name: &str, folder: &str| json!({ "name": name, "description": format!("In {folder}") });
    let before = json!({
        "system": "Be", "tools": [tool("a", "/w"), tool("b", "/w")], "metadata": { "user_id": "1" },
        "messages": [{ "role": "user", "content": "Go" }], "top_k": null,
    });
    let block = |text| json!([{ "type": "text", "text": text, "cache_control": { "type": "ephemeral" }, "citations": null }]);
    let after = json!({
        "system": block("Be"), "tools": [tool("b", "/other"), tool("a", "/other")], "stream": true,
        "messages": [{ "role": "user", "content": block("Go") }],
    });
    assert_eq!(objections(MESSAGES, &before, &after), NONE);
    assert_eq!(
        objections(
            RESPONSES,
            &json!({ "input": "Go" }),
            &json!({ "input": [{ "type": "message", "id": "m1", "role": "user", "content": [{ "type": "input_text", "text": "Go" }] }] })
        ),
        NONE
    );
    assert_eq!(
        objections(
            GEMINI,
            &json!({ "contents": { "parts": { "text": "Go" } } }),
            &json!({ "contents": [{ "role": "user", "parts": [{ "text": "Go" }] }] })
        ),
        NONE
    );
}

#[test]
fn each_part_that_changed_is_named_with_no_word_of_it() {
    let request = |system: &str, modes: Value, second: &str| {
        let mut request = chat(system, &["Go.", "Well?", second]);
        let schema = json!({ "properties": { "mode": { "enum": modes } } });
        request["tools"] = json!([{ "function": { "name": "save", "parameters": schema } }]);
        request
    };
    let before = request("a\nb\nc\nd\ne\nf", json!(["r", "w"]), "Yes.");
    let mut after = request("a\nb\nc\nplanted\ntext\nf", json!(["r"]), "No.");
    after["tool_choice"] = json!("none");
    assert_eq!(
        objections(CHAT, &before, &after),
        [
            "tool_choice is new",
            "tool save: parameters.mode.enum",
            "system text, lines 4 to 5",
            "user message 2"
        ]
    );
    let mut shorter = request("a\nb\nf", json!(["r", "w"]), "Yes.");
    shorter["tools"] = json!([]);
    assert_eq!(
        objections(CHAT, &before, &shorter),
        ["system text, with lines removed or moved", "tool save is gone"]
    );
}

#[test]
fn a_result_counts_and_under_varies_only_whether_it_failed() {
    let varies = || Place {
        exceptions: Exceptions { varies: vec!["read_file".into()], ignore: Vec::new() },
        ..here()
    };
    let cassette = record_call(here().recording(), &json!({}), "1 passed in 0.12s").cassette();
    let objections = |place: Place, cassette: &Cassette, result| {
        let mut deck = place.playing(cassette);
        replay_call(&mut deck, result);
        deck.objections()
    };
    assert_eq!(objections(here(), &cassette, "1 passed in 3.45s"), NONE);
    assert_eq!(
        objections(here(), &cassette, "2 passed in 0.12s"),
        ["the result of read_file, call 1"]
    );
    assert_eq!(objections(varies(), &cassette, "2 passed in 0.12s"), NONE);
    assert_eq!(
        objections(varies(), &cassette, "Error: no token"),
        ["the result of read_file, call 1, which now fails"]
    );
    let without_text = record_call(varies().recording(), &json!({}), "old").cassette();
    assert_eq!(objections(here(), &without_text, "old"), ["the result of read_file, call 1"]);
}

#[test]
fn the_times_that_test_runners_print_do_not_count_and_other_lengths_of_time_do() {
    for text in
        ["ok  \tpkg\tVARIESs", "Time:   VARIES s", "--- PASS: TestA (VARIESs)", "took VARIES ms"]
    {
        let [one, other] = ["0.01", "1.25"].map(|time| text.replace("VARIES", time));
        assert_eq!(clock::untimed(&one), clock::untimed(&other));
    }
    assert_eq!(clock::untimed("timeout = 0.5s, within 1.5s"), "timeout = 0.5s, within 1.5s");
}

#[test]
fn a_failed_program_is_that_of_the_call_whose_command_it_has() {
    let start = |programs: &mut programs::Programs, pid, line: &str, is_shell, has_failed| {
        let arguments = ["-c".to_owned(), line.to_owned()];
        programs.start(pid, Started { arguments: &arguments, is_shell, coding_agent: None });
        programs.end(pid, has_failed);
    };
    let inputs = [r#"{"cmd":"cat a"}"#, r#""run({\"cmd\": \"cat a\\nexit 3\"})""#]
        .map(|it| Verbatim::parse(it).unwrap());
    let mut programs = programs::Programs::default();
    start(&mut programs, 1, "cat a", true, false);
    start(&mut programs, 2, "cat a\nexit 3", true, true);
    let failed = |programs: &programs::Programs, since, is_coding_agent| {
        let failed = programs.failed_calls(since, &[&inputs[0], &inputs[1]], is_coding_agent);
        Vec::from_iter(std::collections::BTreeSet::from_iter(failed))
    };
    assert_eq!(failed(&programs, 0, true), [1]);
    start(&mut programs, 3, "snapshot", false, true);
    assert_eq!((failed(&programs, 2, true), failed(&programs, 2, false)), (vec![], vec![0, 1]));
}

#[test]
fn ignored_text_does_not_count_in_a_message_or_a_setting() {
    let ignoring = || Place {
        exceptions: Exceptions {
            varies: Vec::new(),
            ignore: vec!["Ticket [0-9]+".into(), "^seed: [0-9]+".into()],
        },
        ..here()
    };
    let request = |ticket: &str, seed: u8| {
        let mut request = chat(ticket, &[]);
        (request["seed"], request["top_k"]) = (json!(seed), json!(1));
        request
    };
    let mut deck = ignoring().recording();
    deck.live(CHAT, &request("See Ticket 1", 1), &saying("ok"));
    let cassette = deck.cassette();
    for (text, expected) in [("See Ticket 22", &NONE[..]), ("Close Ticket 1", &["system text"])] {
        let mut deck = ignoring().playing(&cassette);
        deck.ask(CHAT, &request(text, 2));
        assert_eq!(deck.objections(), expected);
    }
}

#[test]
fn what_a_coding_agent_fills_in_hides_no_other_text() {
    let between =
        |before: String, after: String| objections(CHAT, &chat(&before, &[]), &chat(&after, &[]));
    let alike = [
        "# gitStatus\nThis is the git status now.\n?? VARIES\n</system-reminder>",
        " - Platform: linux\n - Shell: VARIES\n - OS Version: Linux VARIES",
        "<shell>VARIES</shell>\n  <current_date>2026-12-29</current_date>\n  <timezone>VARIES</timezone>",
        "The writable roots are `/tmp`, `/VARIES`.\n</permissions instructions>",
        "Today's date is VARIES (formatted according to the user's locale).\nMy operating system is: linux",
        "Showing up to 200 items (files + folders).\n\n/w/\n├───VARIES/\n│   └───VARIES\n└───b",
        "<location>/VARIES/gemini-cli/bundle/builtin/a/SKILL.md</location>",
        "Be aware: OS: linux, Shell: VARIES",
    ];
    for block in alike {
        let text = |varying, rule| format!("{0}\n{rule}\n{0}", block.replace("VARIES", varying));
        assert_eq!(between(text("one", "Be careful."), text("two", "Be careful.")), NONE);
        assert_ne!(between(text("one", "Be careful."), text("one", "Be bold.")), NONE);
    }
    let unlike = [
        " - Platform: VARIES",
        "Go to <location>VARIES</location>",
        "<environment_context>\n<entry access=\"write\"><path>/VARIES</path></entry></environment_context>",
    ];
    for text in unlike {
        assert_ne!(between(text.replace("VARIES", "one"), text.replace("VARIES", "two")), NONE);
    }
    let notice = "[SYSTEM NOTIFICATION - NOT USER INPUT]\n<task-notification>\n<task-id>b2g</task-id>\n</task-notification>";
    let mut later = chat("s", &["a"]);
    later["messages"].as_array_mut().unwrap().push(json!({ "role": "system", "content": notice }));
    assert_eq!(objections(CHAT, &chat("s", &["a"]), &later), NONE);
}

#[test]
fn only_a_path_that_starts_with_a_root_is_rooted_and_any_text_comes_back() {
    let roots = |work: &str, home: &str| {
        TextRoots::new([(BuiltInRoot::Work, work.into()), (BuiltInRoot::Home, home.into())])
    };
    let cases = [
        ("cat /h/w/a /h/.ssh", "cat <work>/a <home>/.ssh"),
        ("in /h/w. Then (/h), -I/h/w", "in <work>. Then (<home>), -I<work>"),
        ("file:///h/w/a PATH=/h/bin:/h/w", "file://<work>/a PATH=<home>/bin:<work>"),
        ("/h/w2 /h/w.txt", "<home>/w2 <home>/w.txt"),
        ("/hat /x/h ./h ~/h https://h/ </h>", "/hat /x/h ./h ~/h https://h/ </h>"),
        (r"<work>/a <\home> <bin>", r"<\work>/a <\\home> <bin>"),
    ];
    for (text, stored) in cases {
        assert_eq!(roots("/h/w", "/h").stored(text), stored);
    }
    assert_eq!(
        roots("/a", "/b").spelled_out(r"<work>/x <\work> <home> <venv>"),
        "/a/x <work> /b <venv>"
    );

    let (mut rng, roots) = (fastrand::Rng::with_seed(23), roots("/h/w", "/h"));
    let pieces = ["/h", "/w", "<", ">", "\\", "work", "home", "<work>", " ", ".", "é"];
    for _ in 0..5000 {
        let text =
            String::from_iter((0..rng.usize(..8)).map(|_| pieces[rng.usize(..pieces.len())]));
        assert_eq!(roots.spelled_out(&roots.stored(&text)), text);
    }
}
