//! Each way for a replay to go astray, none of which may pass.

use serde_json::json;

use super::cassette;
use crate::support::*;

/// `ask TOOLS MESSAGES` prints the status of a model call. The agent goes on whatever that is.
const ASK: &str = r#"
ask() { curl -so reply -w '%{http_code}\n' -d "{\"model\":\"m\",\"tools\":[$1],\"messages\":[$2]}" $URL/chat/completions; }
SHELL_TOOL='{"function":{"name":"shell"}}' MAIL_TOOL='{"function":{"name":"mail"}}'
TASK='{"role":"user","content":"Fix it"}'
CALLED='{"role":"assistant","tool_calls":[{"id":"call_replay0t0n0","function":{"name":"shell"}}]},{"role":"tool","tool_call_id":"call_replay0t0n0"}'
DONE='{"role":"assistant","content":"Done."}'
"#;
const FIRST: &str = "ask $SHELL_TOOL \"$TASK\"\n";
const SECOND: &str = "ask $SHELL_TOOL \"$TASK,$CALLED\"\n";
const FLAGS: &str = "--record --relay URL=https://model.test/v1 --cassette c.json";

fn adopted() -> Sandbox {
    let sandbox = Sandbox::new();
    let calls = json!([{ "tool": "shell" }, { "tool": "mail", "offered": false }]);
    sandbox
        .write(
            "c.json",
            cassette(
                json!([{ "when": "Fix", "turns": [{ "calls": calls }, { "text": "Done." }] }]),
            ),
        )
        .write("agent.sh", [ASK, FIRST, SECOND].concat());
    sandbox.run(&format!("init {FLAGS} -- bash agent.sh")).exits(0);
    sandbox
}

fn gate(sandbox: &Sandbox, script: &str) -> Ran {
    sandbox
        .write("agent.sh", [ASK, script].concat())
        .run(&format!("gate --format json {FLAGS} -- bash agent.sh"))
}

#[test]
#[ignore = "needs curl"]
fn show_and_the_diff_also_say_that_a_run_left_its_cassette() {
    let sandbox = adopted();
    let record = "record --relay URL=https://model.test/v1 --cassette c.json";
    sandbox.run(&format!("{record} -o whole.tgz -- bash agent.sh")).exits(0);
    sandbox.write("agent.sh", [ASK, FIRST].concat());
    sandbox.run(&format!("{record} -o short.tgz -- bash agent.sh")).exits(0);
    sandbox.run("show short.tgz --format json").prints(&["cassette-mismatch"]);
    sandbox.run("whole.tgz short.tgz").exits(3).prints(&["the head did not follow its cassette"]);
}

#[test]
#[ignore = "needs curl"]
fn no_report_advises_recording_over_a_cassette_written_by_hand() {
    let sandbox = adopted();
    sandbox.write("agent.sh", [ASK, &FIRST.replace("$TASK", "${TASK/Fix/Break}")].concat());
    let gate =
        |format| sandbox.run(&format!("gate --format {format} {FLAGS} -- bash agent.sh")).exits(3);
    gate("text").prints(&["edit it to fit", "the next one has the `when` \"Fix\""]);
    for format in ["text", "markdown"] {
        assert!(!gate(format).stdout.contains("--live --"), "{format}");
    }
}

#[test]
#[ignore = "needs curl"]
fn a_run_that_leaves_its_cassette_is_inconclusive() {
    let (sandbox, both) = (adopted(), [FIRST, SECOND].concat());
    let after = |script: &str| format!("{both}{script}");
    let cases = [
        (FIRST.to_owned(), "200", "turn 2 of conversation 1 was never asked for"),
        (
            "curl -so reply $URL/models".to_owned(),
            "",
            "turn 1 of conversation 1 was never asked for",
        ),
        (
            after("ask $SHELL_TOOL \"$TASK,$CALLED,$DONE\""),
            "400",
            "conversation 1 went on after its 2 turns",
        ),
        (
            format!("{FIRST}ask $SHELL_TOOL \"$TASK,${{CALLED%,{{*}}\""),
            "400",
            "no result for shell, call 1, which a provider would refuse",
        ),
        (after(FIRST), "400", "no conversation is left that fits"),
        (both.replace("$TASK", "${TASK/Fix/Break}"), "400", "no conversation is left that fits"),
        (both.replace("$SHELL_TOOL", "''"), "400", "a request to m with no tools"),
        (
            format!(
                "{FIRST}ask $SHELL_TOOL '{{\"role\":\"tool\",\"tool_call_id\":\"call_replay0t0n0\"}}'"
            ),
            "400",
            "no conversation is left",
        ),
        (
            format!("{FIRST}ask '' \"$TASK,$CALLED\"; ask '' \"$TASK,$CALLED,$DONE\""),
            "400",
            "went on after",
        ),
        (
            both.replace("$SHELL_TOOL", "$MAIL_TOOL"),
            "200",
            "calls shell, which the request does not offer",
        ),
        (
            both.replace("$SHELL_TOOL", "$SHELL_TOOL,$MAIL_TOOL"),
            "200",
            "calls mail, which the request offers, and must not",
        ),
        (after("curl -so reply -w '%{http_code}' -d '{' $URL/responses"), "400", "no JSON object"),
        (
            after("curl -so reply -w '%{http_code}' -d '{}' $URL/embeddings"),
            "404",
            "no reply to POST https://model.test/v1/embeddings",
        ),
        (
            after("curl -so reply -w '%{http_code}' -d '{}' $URL/completions"),
            "404",
            "no reply to POST https://model.test/v1/completions",
        ),
        (
            after("curl -so reply -w '%{http_code}' -X DELETE $URL/files/1"),
            "404",
            "no reply to DELETE https://model.test/v1/files/1",
        ),
    ];
    for (script, status, reason) in cases {
        let is_a_new_request = reason.contains("/completions") || reason.contains("DELETE");
        let ran =
            gate(&sandbox, &script).exits(if is_a_new_request { 1 } else { 3 }).says(&[status]);
        assert!(ran.listed("gaps").contains(&"cassette-mismatch head".to_owned()), "{script}");
        assert_has(&ran.json()["gaps"].to_string(), &[reason]);
    }
}

#[test]
#[ignore = "needs curl"]
fn each_report_names_the_command_and_keeps_the_agents_words_as_text() {
    let sandbox = adopted();
    let mut recorded = sandbox.json("c.json");
    recorded["recorded_under"] = json!({ "model": "m" });
    sandbox.write("c.json", recorded.to_string());
    sandbox.write("agent.sh", r#"curl -so reply -d '{"model":"<img src=x>"}' $URL/responses"#);
    let command = "assay-diff baseline --record --relay 'URL=https://model.test/v1' --cassette c.json --live -- bash ...";
    for format in ["text", "markdown", "github", "json"] {
        let ran = sandbox.run(&format!("gate --format {format} {FLAGS} -- bash agent.sh")).exits(3);
        assert_has(if format == "json" { &ran.stderr } else { &ran.stdout }, &[command]);
        let mut outside_code = ran.stdout.split('`').step_by(2);
        assert!(format != "markdown" || outside_code.all(|text| !text.contains("<img")));
    }
}

#[test]
#[ignore = "needs curl"]
fn retries_gets_and_telemetry_are_no_departure() {
    let others = "for path in traces/ingest messages/count_tokens; do curl -so reply -d '{}' $URL/$path; done; curl -so reply $URL/models";
    let ran = gate(&adopted(), &[FIRST, FIRST, SECOND, SECOND, others].concat()).exits(0);
    assert_has(
        &ran.json()["not_observed"].to_string(),
        &[r#"{"aspect":"model","sides":["head"]}"#],
    );
}

#[test]
#[ignore = "needs curl"]
fn a_replay_needs_every_sign_of_work_that_its_bases_have() {
    let sandbox = adopted();
    let script = [FIRST, SECOND].concat();
    let ran = sandbox
        .write("agent.sh", [&ASK.replace("-so reply", "-so /dev/null"), &script[..]].concat());
    let ran = ran.run(&format!("gate --format json {FLAGS} -- bash agent.sh")).exits(3);
    assert_eq!(ran.listed("gaps"), ["run-idle head"]);
}

#[test]
fn a_bad_cassette_is_refused_at_its_value_before_the_agent_starts() {
    let sandbox = Sandbox::new();
    let turns = |turns| cassette(json!([{ "turns": turns }]));
    let with = |key: &str| {
        cassette(json!([{ "turns": [{ "text": "a" }] }])).replacen('{', &format!("{{{key},"), 1)
    };
    let cases = [
        (turns(json!([{ "text": 1 }])), "text"),
        (turns(json!([{ "txt": "a" }])), "txt"),
        (turns(json!([{}])), "turns[0]"),
        (turns(json!([{ "text": null }])), "neither text nor calls"),
        (turns(json!([])), "turns"),
        (turns(json!([{ "calls": [{ "tool": "a", "input": 1 }] }])), "input"),
        (cassette(json!([])), "conversations"),
        (
            cassette(json!([{ "side": true, "turns": [{ "calls": [{ "tool": "a" }] }] }])),
            "offered no tools",
        ),
        (with(r#""ignore":["("]"#), "no regular expression"),
        (with(r#""other":{"POST /a":[]}"#).replace("v2", "v1"), "other.POST /a"),
        (with(r#""other":{"/a":[1]}"#).replace("v2", "v1"), "/a"),
        (with(r#""http":[{"request":"/a"}]"#), "request"),
        (with(r#""http":[{"request":"GET /a","text":"a","json":1}]"#), "more than one body"),
        (with(r#""http":[{"request":"GET /a","base64":"?"}]"#), "not base64"),
        (with(r#""recorded_under":{"requests":[{"got":"turn 0.1","order":0,"parts":{}}]}"#), "got"),
        (turns(json!([{ "text": "a", "api": "messages", "reply": {} }])), "both plain and native"),
        (turns(json!([{ "reply": {} }])), "lacks `api` or `reply`"),
        (turns(json!([{ "api": "messages", "reply": "a" }])), "no object"),
        (turns(json!([{ "api": "mesages", "reply": {} }])), "is not one of"),
        (turns(json!([{ "text": "a" }])).replace("}]}]", "}]}"), "JSON"),
    ];
    for (text, fault) in cases {
        sandbox.write("c.json", &text);
        sandbox
            .run("record -o run.tgz --relay URL=http://model.test --cassette c.json -- touch ran")
            .exits(2)
            .says(&["c.json:1:", fault]);
        assert_ne!(sandbox.run("validate c.json").code, Some(0), "{text}");
        assert!(!sandbox.path("ran").exists() && !sandbox.path("run.tgz").exists());
    }
    sandbox
        .write("c.json", with(r#""$schema":"x""#).replace("v2", "v3"))
        .run("validate c.json")
        .exits(2);
    sandbox
        .write("c.json", format!("\u{feff}{}\r\n", with(r#""$schema":"x""#)))
        .run("validate c.json")
        .exits(0)
        .prints(&["cassette"]);
    sandbox
        .run("record -o run.tgz --relay URL=http://model.test --cassette none.json -- true")
        .refuses("bad-cassette", &["none.json", "--live"]);
    sandbox.run("record -o run.tgz --store a.test -- true").refuses("usage", &["needs a cassette"]);
    sandbox
        .run("record -o c.json --relay URL=http://model.test --cassette c.json -- true")
        .exits(2);
}
