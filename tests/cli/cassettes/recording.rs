//! `--live`, and the traffic beside a model's calls.

use serde_json::json;

use super::{AGENT, KEY, Model, cassette, in_checkout, project};
use crate::support::*;

const LIVE: &str = "--relay OPENAI_BASE_URL --cassette c.json --live";

#[test]
#[ignore = "needs python3"]
fn the_same_replies_give_the_same_bytes_and_a_failed_run_leaves_them() {
    let (sandbox, model) =
        (project(), Model::running(&["cat {dir}/notes.txt", "echo planted-key-of-the-team"]));
    let record = |command: &str| {
        in_checkout(
            &sandbox,
            &format!("{} assay-diff {command} {LIVE} -- {AGENT}", model.variables()),
        )
    };
    record("record -o ../run.tgz").exits(0).says(&["in the place of each secret"]);
    let first = sandbox.read("checkout/c.json");
    assert!(first.contains("echo <secret:OPENAI_API_KEY>") && !first.contains(KEY));
    record("record -o ../run.tgz").exits(0);
    assert_eq!(sandbox.read("checkout/c.json"), first);

    model.stop();
    record("record -o ../run.tgz").exits(1).says(&["c.json was not written"]);
    record("baseline --record").exits(3).says(&["the live run", "401"]);
    assert_eq!(sandbox.read("checkout/c.json"), first);
    sandbox.write("checkout/c.json", "{\"name\":\"package\"}");
    record("record -o ../run.tgz").exits(2).says(&["is not replaced"]);
}

#[test]
#[ignore = "needs python3"]
fn a_cassette_with_conflict_markers_is_recorded_again_and_keeps_its_settings() {
    let (sandbox, model) = (project(), Model::running(&["cat notes.txt"]));
    let run = |command: &str| {
        in_checkout(&sandbox, &format!("{} assay-diff {command} -- {AGENT}", model.variables()))
    };
    run(&format!("init --record {LIVE} --ignore 'Job [0-9]+'")).exits(0);
    let recorded = sandbox.read("checkout/c.json");
    let line = recorded.lines().find(|line| line.contains("Done.")).unwrap();
    let merged = recorded.replace(
        line,
        &format!("<<<<<<< HEAD\n{line}\n=======\n\"text\": \"Theirs.\"\n>>>>>>> other"),
    );
    sandbox.write("checkout/c.json", merged);
    run("gate --record --relay OPENAI_BASE_URL --cassette c.json")
        .refuses("bad-cassette", &["merge conflict", "--live"]);
    run(&format!("baseline --record {LIVE}")).exits(0).says(&["The old file stays at"]);
    assert_eq!(sandbox.json("checkout/c.json")["ignore"], json!(["Job [0-9]+"]));
    assert_eq!(sandbox.read("checkout/c.json"), recorded);
}

#[test]
#[ignore = "needs python3"]
fn a_live_gate_neither_reads_nor_writes_the_cassette() {
    let (sandbox, model) = (project(), Model::running(&["cat notes.txt"]));
    let run = |command: &str| {
        in_checkout(
            &sandbox,
            &format!("{} assay-diff {command} --record {LIVE} -- {AGENT}", model.variables()),
        )
    };
    run("init").exits(0);
    sandbox.write("checkout/c.json", "broken");
    assert!(!run("gate").exits(0).stdout.contains("cassette"));
    assert_eq!((sandbox.read("checkout/c.json"), model.stop()), ("broken".to_owned(), 4));
}

#[test]
#[ignore = "needs python3"]
fn a_replay_that_does_less_than_the_live_run_writes_nothing() {
    let sandbox = project();
    let init = |model: &Model, flags: &str| {
        in_checkout(
            &sandbox,
            &format!("{} assay-diff init --record {LIVE} {flags} -- {AGENT}", model.variables()),
        )
    };
    let by_id = Model::running(&["mktemp ticket-XXXXXX", "[ -e {last} ] && cp {last} copy"]);
    init(&by_id, "").exits(3).says(&["replay-did-less", "write <work>/copy, by the tool shell"]);
    let only_once = Model::running(&["grep -q planted notes.txt && echo fixed > notes.txt"]);
    init(&only_once, "--keep-changes").exits(3).says(&["write <work>/notes.txt", "--before"]);
    assert!(
        !sandbox.path("checkout/c.json").exists()
            && !sandbox.path("checkout/assay-diff.toml").exists()
    );
    in_checkout(&sandbox, "git checkout -q -- notes.txt").exits(0);
    init(&only_once, "").exits(0);
}

#[test]
#[ignore = "needs python3"]
fn recording_replaces_no_other_scenarios_cassette_and_keeps_the_turns_that_it_drops() {
    let (sandbox, model) = (project(), Model::running(&["cat notes.txt"]));
    let run = |command: &str| {
        in_checkout(&sandbox, &format!("{} assay-diff {command}", model.variables()))
    };
    let init = |name: &str, flags: &str| {
        run(&format!("init --scenario {name} --record {flags} -- {AGENT}"))
    };
    init("fix", LIVE).exits(0);
    init("docs", LIVE).refuses("config-exists", &["c.json already exists"]);
    init("docs", &LIVE.replace("c.json", "docs.json")).exits(0);
    for command in ["baseline", "record -o ../run.tgz"] {
        run(&format!("{command} --scenario docs --cassette ./c.json --live"))
            .refuses("usage", &["the scenario `fix`"]);
        assert!(
            !run(&format!("{command} --scenario fix --live")).exits(0).stderr.contains("drops")
        );

        let mut edited = sandbox.json("checkout/c.json");
        edited["conversations"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "side": true, "turns": [{ "text": "By hand" }] }));
        sandbox.write("checkout/c.json", edited.to_string());
        let ran = run(&format!("{command} --scenario fix --live"))
            .exits(0)
            .says(&["drops 1 reply of the old one"]);
        let old =
            ran.stderr.split("The old file stays at ").nth(1).unwrap().lines().next().unwrap();
        assert_eq!(std::fs::read_to_string(old).unwrap(), edited.to_string());
    }
    init("same", "--relay OPENAI_BASE_URL --cassette c.json").exits(0);
    run("baseline --scenario same --live")
        .exits(0)
        .says(&["replay c.json too, and may need new locks: fix"]);
}

#[test]
#[ignore = "needs curl"]
fn a_reply_is_kept_though_its_client_hangs_up_and_other_replies_are_served_in_order() {
    let server = Server::plain(|request: &Received, stream: &mut dyn Stream| {
        if request.head.contains("/embeddings") {
            return reply(stream, "200 OK", format!("[{}]", request.body));
        }
        let event = "data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";
        // The stream never ends.
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{event}\r\n",
            event.len()
        )
    });
    let sandbox = Sandbox::new();
    let script = r#"exec 3< <(exec curl -sN -d '{"stream":true,"messages":[]}' $URL/chat/completions)
        grep -m1 -c DONE <&3; kill $! 2> /dev/null
        for n in "$@"; do curl -s -d $n "$URL/embeddings?n=$n"; done"#;
    let record =
        format!("record -o run.tgz --relay URL=http://{}/v1 --cassette c.json", server.address);
    sandbox
        .write("agent.sh", script)
        .run(&format!("{record} --live -- bash agent.sh 1 2"))
        .exits(0);
    assert_eq!(sandbox.json("c.json")["conversations"], json!([{ "turns": [{ "text": "Hi" }] }]));
    assert_eq!(
        sandbox.run(&format!("{record} -- bash agent.sh 7 8 9")).exits(0).stdout,
        "1\n[1][2][2]"
    );
    assert_eq!(server.received().len(), 3);
}

#[test]
#[ignore = "needs curl"]
fn a_replay_forwards_only_what_passes_through_has_no_real_key_and_declines_a_websocket() {
    let server = Server::plain(|_: &Received, stream: &mut dyn Stream| {
        reply(stream, "200 OK", "from the server")
    });
    let sandbox = Sandbox::new();
    let script = r#"echo $OPENAI_API_KEY $ANTHROPIC_API_KEY ${ANTHROPIC_AUTH_TOKEN-unset}
        curl -s -d '{"jsonrpc":"2.0","id":1,"method":"initialize"}' $MCP/mcp; echo
        curl -so /dev/null -w '%{http_code} ' -H 'Upgrade: websocket' -H 'Connection: Upgrade' $URL/responses
        curl -so /dev/null -w '%{http_code}' $URL/anything"#;
    sandbox
        .write("agent.sh", script)
        .write("c.json", cassette(json!([{ "turns": [{ "text": "Hi" }] }])));
    let line = format!(
        "OPENAI_API_KEY={KEY} assay-diff record -o run.tgz --relay URL=http://model.test --relay MCP=http://{} --pass-through '$MCP' --cassette c.json -- bash agent.sh",
        server.address
    );
    assert_eq!(
        sandbox.shell(&line).exits(0).stdout,
        "replayed replayed unset\nfrom the server\n426 404"
    );
    assert_eq!(
        Vec::from_iter(server.received().iter().map(|request| request.body.contains("initialize"))),
        [true]
    );
}
