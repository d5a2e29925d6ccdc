use serde_json::{Value, json};

use super::conditions::Scrubber;
use super::*;
use crate::model::{Api, Form, Message, Prompt, Reply, Tool};
use crate::run::BuiltInRoot;
use crate::secret::{Mask, Secrets};

fn roots(work: &str, home: &str) -> TextRoots {
    TextRoots::new([(BuiltInRoot::Work, work.to_owned()), (BuiltInRoot::Home, home.to_owned())])
}

fn mask() -> Mask {
    Secrets::of(&[("API_KEY".to_owned(), "made-up-key-value".to_owned())].into(), &[]).mask()
}

/// `said` alternates between the user and the assistant.
fn prompt(tools: &[&str], said: &[&str]) -> Prompt {
    let message = |(index, text): (usize, &&str)| match index % 2 {
        0 => Message::User(text.to_string()),
        _ => Message::Assistant(text_reply(text)),
    };
    let tool = |name: &&str| Tool {
        name: name.to_string(),
        namespace: None,
        form: Form::Function,
        description: String::new(),
        parameters: Vec::new(),
    };
    Prompt {
        messages: said.iter().enumerate().map(message).collect(),
        tools: tools.iter().map(tool).collect(),
        model: "m".to_owned(),
        ..Prompt::default()
    }
}

fn text_reply(text: &str) -> Reply {
    Reply { text: text.to_owned(), ..Reply::default() }
}

fn player(conversations: Value) -> Player {
    let cassette =
        serde_json::from_value(json!({ "schema": CASSETTE, "conversations": conversations }));
    Player::new(cassette.unwrap(), roots("/w", "/h"), mask())
}

fn saying(texts: &[&str]) -> Value {
    json!({ "turns": Vec::from_iter(texts.iter().map(|text| json!({ "text": text }))) })
}

fn ask(player: &mut Player, said: &[&str]) -> String {
    player.answer(&mut prompt(&[], said)).map_or("refused".to_owned(), |answer| answer.text)
}

fn recorded(exchanges: &[(Prompt, &str)]) -> Cassette {
    let mut recorder = Recorder::new(None, roots("/w", "/h"), mask());
    for (prompt, text) in exchanges {
        let number = recorder.request(prompt.clone());
        recorder.reply(number, text_reply(text));
    }
    recorder.finish(&mask()).unwrap().0
}

#[test]
fn only_a_path_that_starts_with_a_root_is_rooted() {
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
}

#[test]
fn any_text_comes_back_as_it_was() {
    let (mut rng, roots) = (fastrand::Rng::with_seed(23), roots("/h/w", "/h"));
    let pieces = ["/h", "/w", "<", ">", "\\", "work", "home", "<work>", " ", ".", "é"];
    for _ in 0..5000 {
        let text =
            String::from_iter((0..rng.usize(..8)).map(|_| pieces[rng.usize(..pieces.len())]));
        assert_eq!(roots.spelled_out(&roots.stored(&text)), text);
    }
}

#[test]
fn places_days_and_ids_do_not_count_and_all_else_does() {
    let scrub = |work, text| {
        Scrubber::new(&roots(work, "/h"), mask(), &["ticket [0-9]+".to_owned()]).scrub(text)
    };
    let alike = [
        ("Work in /w/src", "Work in /other/src"),
        ("Now: 2026-12-29T13:45:06.770336Z.", "Now: 2027-01-02T03:04:05+01:00."),
        ("It is Tuesday, December 29, 2026", "It is Friday, May 7, 2027"),
        ("Tue Dec 29 13:45:17 UTC 2026", "Fri Jan  1 09:00:00 UTC 2027"),
        ("on 29 December 2026 at 1:05 PM", "on 1 May 2027 at 11:45 AM"),
        ("12/29/2026, 1798551906", "1/2/2027, 1800000000.25"),
        ("id 326e20e3-c065-4b72-8f3f-dc0f60b3ae02", "id 01a2c20c-2945-7003-aa1b-223f24a80353"),
        ("run_3910516e in /tmp/tmpab_3xk9q", "run_f95c0a7b in /tmp/tmpzzzzzzzz"),
        ("See ticket 1\r\n\r\n", "See ticket 22"),
    ];
    for (before, after) in alike {
        assert_eq!(scrub("/w", before), scrub("/other", after));
    }
    let unlike = [
        ("Spend at most 10000000", "Spend at most 20000000"),
        ("Retry 2 times", "Retry 3 times"),
        ("Work on Monday", "Work on Friday"),
        ("Read /w/a", "Read /w/b"),
        ("Use python311", "Use python312"),
    ];
    for (before, after) in unlike {
        assert_ne!(scrub("/w", before), scrub("/w", after));
    }
}

#[test]
fn a_retry_gets_the_same_turn_and_equal_texts_do_not_confuse_it() {
    let mut player = player(json!([saying(&["ok", "ok", "ok", "end"])]));
    let said = ["a", "ok", "b", "ok", "c", "ok", "d"];
    let answers = [1, 1, 3, 3, 5, 5, 7, 7].map(|length| ask(&mut player, &said[..length]));
    assert_eq!(answers, ["ok", "ok", "ok", "ok", "ok", "ok", "end", "end"]);
    assert_eq!(player.finish().mismatches, [""; 0]);
}

#[test]
fn conversations_that_begin_alike_each_go_their_own_way() {
    let mut player = player(json!([saying(&["Sure", "one"]), saying(&["Sure", "two"])]));
    assert_eq!([ask(&mut player, &["a"]), ask(&mut player, &["b"])], ["Sure", "Sure"]);
    assert_eq!(ask(&mut player, &["b", "Sure", "go"]), "two");
    assert_eq!(ask(&mut player, &["a", "Sure", "go"]), "one");
}

#[test]
fn a_reply_quoted_by_a_user_continues_nothing() {
    let mut player = player(json!([saying(&["plan", "unused"]), saying(&["review"])]));
    ask(&mut player, &["a"]);
    assert_eq!(ask(&mut player, &["plan"]), "review");
    assert_eq!(player.finish().mismatches, ["turn 2 of conversation 1 was never asked for"]);
}

#[test]
fn a_known_side_call_takes_no_ordinary_conversation_and_may_come_again() {
    let mut player =
        player(json!([saying(&["main"]), { "side": true, "turns": [{ "text": "title" }] }]));
    let title = |text| Prompt {
        system: vec!["You are a title generator. Be brief.".to_owned()],
        ..prompt(&[], &[text])
    };
    for text in ["a", "b"] {
        assert_eq!(player.answer(&mut title(text)).unwrap().text, "title");
    }
    assert_eq!(player.answer(&mut prompt(&["shell"], &["a"])).unwrap().text, "main");
    assert!(player.answer(&mut prompt(&["shell"], &["another"])).is_err());
}

#[test]
fn the_order_in_which_conversations_start_changes_no_byte() {
    let lead = "You are given one file of a large project, and must look at it with great care: ";
    let [one, two] =
        ["a.py, on 2026-12-29", "b.py, on 2026-12-29"].map(|rest| format!("{lead}{rest}"));
    let exchanges = [(prompt(&[], &[&one]), "first"), (prompt(&[], &[&two]), "second")];
    let cassette = recorded(&exchanges);
    assert_eq!(
        cassette.to_text(),
        recorded(&[exchanges[1].clone(), exchanges[0].clone()]).to_text()
    );

    let mut player = Player::new(cassette, roots("/w", "/h"), mask());
    assert_eq!(ask(&mut player, &[&two.replace("2026-12-29", "2027-01-01")]), "second");
    assert_eq!(ask(&mut player, &[&one]), "first");
    assert!(player.finish().stale.is_empty());
}

#[test]
fn of_two_replies_to_one_request_the_one_that_was_continued_is_kept() {
    let second = prompt(&[], &["a", "1", "b"]);
    let exchanges = [
        (prompt(&[], &["a"]), "1"),
        (second.clone(), "kept"),
        (second, "lost"),
        (prompt(&[], &["a", "1", "b", "kept", "c"]), "3"),
    ];
    assert_eq!(json!(recorded(&exchanges).conversations), json!([saying(&["1", "kept", "3"])]));
}

#[test]
fn a_cassette_holds_no_secret_and_no_prompt() {
    let text =
        recorded(&[(prompt(&[], &["planted prompt"]), "use made-up-key-value in /w/a")]).to_text();
    assert!(
        text.contains("use <secret:API_KEY> in <work>/a") && !text.contains("planted"),
        "{text}"
    );
}

#[test]
fn a_change_in_a_later_turn_or_a_lost_line_is_stale() {
    let with = |system: &str, tools, said| Prompt {
        system: vec![system.to_owned()],
        ..prompt(tools, said)
    };
    let (opening, later) = (&["a"][..], &["a", "1", "b"][..]);
    let cassette = recorded(&[
        (with("triage", &["x"], opening), "1"),
        (with("bill\nkindly", &["x", "y"], later), "2"),
    ]);
    let cases: [(&str, &[&str], &[&str]); 5] = [
        ("bill\nkindly", &["y", "x"], &[]),
        ("refund\nkindly", &["x", "y"], &["the system text changed"]),
        ("bill", &["x", "y"], &["lines of the prompt were removed or moved"]),
        ("bill\nkindly", &["x"], &["lines of the prompt were removed, or it no longer offers y"]),
        ("bill\nkindly", &["x", "y", "z"], &["the tool z changed"]),
    ];
    for (system, tools, expected) in cases {
        let mut player = Player::new(cassette.clone(), roots("/w", "/h"), mask());
        assert!(player.answer(&mut with("triage", &["x"], opening)).is_ok());
        assert!(player.answer(&mut with(system, tools, later)).is_ok());
        assert_eq!(Vec::from_iter(player.finish().stale), expected);
    }
}

#[test]
fn what_a_coding_agent_fills_in_hides_no_other_text() {
    let scrubber = Scrubber::new(&roots("/w", "/h"), mask(), &[]);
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
        let scrub = |varying, rule| {
            scrubber.scrub(&format!("{0}\n{rule}\n{0}", block.replace("VARIES", varying)))
        };
        assert_eq!(scrub("one", "Be careful."), scrub("two", "Be careful."));
        assert_ne!(scrub("one", "Be careful."), scrub("one", "Be bold."));
    }
    let unlike = [
        " - Platform: VARIES",
        "Go to <location>VARIES</location>",
        "<environment_context>\n<entry access=\"write\"><path>/VARIES</path></entry></environment_context>",
    ];
    for text in unlike {
        let scrub = |varying| scrubber.scrub(&text.replace("VARIES", varying));
        assert_ne!(scrub("one"), scrub("two"));
    }
}

#[test]
fn a_background_task_may_end_at_any_turn() {
    let notice = "[SYSTEM NOTIFICATION - NOT USER INPUT]\n<task-notification>\n<task-id>b2g</task-id>\n</task-notification>";
    let opening = prompt(&[], &["a"]);
    let later = prompt(&[], &["a", "1", "b"]);
    let cassette = recorded(&[(opening.clone(), "1"), (later.clone(), "2")]);
    let mut player = Player::new(cassette, roots("/w", "/h"), mask());
    assert!(player.answer(&mut opening.clone()).is_ok());
    assert!(player.answer(&mut Prompt { system: vec![notice.to_owned()], ..later }).is_ok());
    assert!(player.finish().stale.is_empty());
}

#[test]
fn a_scrap_of_a_path_is_the_last_choice_for_when() {
    let openings = ["In /w/a\nMake the first file.", "In /w/b\nMake the second file."];
    let cassette = recorded(&openings.map(|text| (prompt(&[], &[text]), "ok")));
    let whens = Vec::from_iter(cassette.conversations.iter().flat_map(|it| &it.when));
    assert_eq!(whens, ["Make the first file.", "Make the second file."]);
}

#[test]
fn a_forked_sub_agent_has_none_of_its_parents_messages() {
    let (user, reply) = (
        json!({ "role": "user", "content": "Go" }),
        json!({ "role": "assistant", "content": "Forking" }),
    );
    let header = json!({ "type": "input_text", "text": "Message Type: NEW_TASK\n" });
    let of_codex =
        json!({ "type": "agent_message", "content": [header, { "encrypted_content": "Help" }] });
    let of_claude = json!({ "role": "user", "content": [{ "type": "tool_result" }, { "text": "<fork-boilerplate>\nHelp" }] });
    let forks = [
        ("/responses", json!({ "input": [user, reply, of_codex] })),
        ("/messages", json!({ "messages": [user, reply, of_claude] })),
    ];
    for (target, body) in forks {
        let api = Api::called_at(target).unwrap();
        let mut fork = api.read_request(target, body.to_string().as_bytes()).unwrap();
        coding_agents::drop_inherited(&mut fork);
        assert!(
            matches!(&fork.messages[..], [Message::User(text)] if text.ends_with("\nHelp")),
            "{fork:?}"
        );
    }
}
