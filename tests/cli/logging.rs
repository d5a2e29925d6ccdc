//! `-v`, and what it must not show.

use serde_json::json;

use crate::support::*;

const AGENT: &str = r#"
DOT_KEY=planted0before0any0child; : > $DOT_KEY.txt
LATER_TOKEN=planted-by-a-launcher sh -c ': > $LATER_TOKEN.txt; : > $TEAM_KEY.txt' planted-argument
curl -qs -d '{"model":"small","messages":[{"role":"user","content":"planted-prompt"}]}' \
    -H 'X-Trace: planted-header' "$URL/$TEAM_KEY/chat/completions?q=planted-query" > /dev/null
"#;

#[test]
#[ignore = "needs curl"]
fn it_tells_of_the_tracer_the_relay_and_the_cassette_and_of_no_secret() {
    let (sandbox, model) = (Sandbox::new(), Server::calling(vec![]));
    let record = |before: &str, after: &str| {
        let flags = format!("-o run.tgz --relay URL=http://{} --cassette c.json", model.address);
        let line = format!("assay-diff {before} record {after} {flags} -- sh agent.sh");
        let ran = sandbox.shell(&format!("TEAM_KEY=planted-in-a-variable {line}")).exits(0);
        assert!(!ran.stderr.contains("planted") && ran.stdout.is_empty(), "{ran:?}");
        ran
    };
    sandbox.write("agent.sh", AGENT);
    let request = "/<secret:TEAM_KEY>/chat/completions: 200 OK";
    let live = record("-v", "--live").says(&["/curl: ok", "URL leads to", request]);
    assert!(!live.stderr.contains(".txt"));
    record("-v -v", "").says(&[
        "/….txt (write): ok",
        "/<secret:LATER_TOKEN>.txt",
        "/<secret:TEAM_KEY>.txt",
        "a request to small with 0 tools gets turn 1 of conversation 1",
    ]);
    assert_eq!(record("", "--keep-changes").stderr, "");

    let other = json!({ "when": "other words", "turns": [{ "text": "No." }] });
    let cassette = json!({ "schema": "assay_diff.cassette.v1", "conversations": [other] });
    sandbox.write("c.json", cassette.to_string());
    record("", "--verbose").says(&["conversation 1: tools fit: true, `when` fits: false"]);
}

#[test]
fn a_name_from_a_run_cannot_start_a_line_of_the_log() {
    let ran = Sandbox::new()
        .shell(r#"assay-diff record -vv -o run.tgz -- bash -c ": > \$'a\n::error::b\e[2J'""#)
        .exits(0)
        .says(&["::error::b"]);
    assert!(ran.stderr.lines().all(|line| line.starts_with("assay-diff: ")));
    assert!(!ran.stderr.contains('\x1b'));
}
