//! What comes through a relay and is no call to a model.

use serde_json::{Value, json};

use crate::support::*;

const TOKEN: &str = "planted-token-of-the-service";
const AGENT: &str = r#"
post() { curl -sL -H 'Content-Type: application/json' -d "$2" "$1"; echo; }
conversation=$(post $OPENAI_BASE_URL/conversations '{}' | cut -d '"' -f 4)
post $OPENAI_BASE_URL/moved/responses "{\"conversation\":\"$conversation\",\"input\":\"Go\"}" | grep -c Done
curl -s -H "X-Team-Login: 1" -H "Authorization: Bearer ${TICKETS_LOGIN:?}" "$TICKETS/tickets/$(cat ticket)"; echo
post $TICKETS/mcp "{\"jsonrpc\":\"2.0\",\"id\":$$,\"method\":\"ping\"}" | grep -c "\"id\":$$"
"#;

fn server() -> Server {
    Server::plain(|request: &Received, stream: &mut dyn Stream| {
        let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let text = json!([{ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "Done." }] }]);
        let answer = match request.head.split(' ').nth(1).unwrap() {
            "/conversations" => json!({ "id": "conv_1" }),
            "/moved/responses" => return reply(stream, "307 Moved\r\nLocation: /responses", ""),
            "/responses" => json!({ "object": "response", "output": text }),
            "/mcp" => json!({ "jsonrpc": "2.0", "id": body["id"], "result": {} }),
            _ => json!({ "state": "open", "session_token": "planted-session", "seen": TOKEN }),
        };
        reply(
            stream,
            "200 OK\r\nContent-Type: application/json\r\nSet-Cookie: a=planted",
            answer.to_string(),
        )
    })
}

#[test]
#[ignore = "needs curl"]
fn services_mcp_and_bookkeeping_are_recorded_and_replay_with_no_server_and_no_token() {
    let (sandbox, model, service) = (Sandbox::new(), server(), server());
    sandbox.write("agent.sh", AGENT).write("ticket", "T-1");
    let relays = format!(
        "--relay OPENAI_BASE_URL=http://{} --relay TICKETS=http://{}",
        model.address, service.address
    );
    let init = format!(
        "assay-diff init --scenario s --record {relays} --cassette c.json --live -- sh agent.sh"
    );
    sandbox.shell(&format!("TICKETS_LOGIN={TOKEN} {init}")).exits(0);
    let cassette = sandbox.json("c.json");
    assert!(!cassette.to_string().contains("planted"), "{cassette}");
    assert_eq!(cassette["variables"], json!(["TICKETS_LOGIN"]));
    let ticket = json!({ "state": "open", "session_token": "<secret:SESSION_TOKEN>", "seen": "<secret:TICKETS_LOGIN>" });
    assert_eq!(
        cassette["http"][0],
        json!({ "request": "GET http://127.0.0.1:$TICKETS/tickets/T-1", "headers": { "set-cookie": "a=replayed" }, "json": ticket })
    );

    let gate = || sandbox.run("gate --scenario s --relay TICKETS=http://127.0.0.1:1");
    gate().exits(0).says(&["1\n{\"seen\":\"replayed-TICKETS_LOGIN-key\"", "\"open\"}\n1\n"]);
    sandbox.edit("agent.sh", "Login: 1", "Login: 2");
    gate().exits(3).says(&["the headers of GET http://127.0.0.1:$TICKETS/tickets/T-1"]);
    sandbox.write("agent.sh", AGENT).write("ticket", "T-2");
    gate().exits(3).says(&["no reply to GET http://127.0.0.1:$TICKETS/tickets/T-2"]);
    assert_eq!([model.received().len(), service.received().len()], [3, 2]);
}

#[test]
#[ignore = "needs curl"]
fn a_replay_has_the_keys_that_its_recording_had_and_those_of_another_relayed_provider() {
    let (sandbox, model) = (Sandbox::new(), server());
    let keys =
        "echo ${OPENAI_API_KEY:+openai} ${ANTHROPIC_API_KEY:+anthropic} ${GEMINI_API_KEY:+gemini}";
    sandbox.write("agent.sh", format!("curl -so reply -d {{}} $OPENAI_BASE_URL/responses; {keys}"));
    let record = format!(
        "assay-diff record -o run.tgz --relay OPENAI_BASE_URL=http://{} --cassette c.json",
        model.address
    );
    let run = |keys: &str, flags: &str| {
        sandbox.shell(&format!("{keys} {record} {flags} -- sh agent.sh")).exits(0).stdout
    };
    assert_eq!(run("OPENAI_API_KEY=a GEMINI_API_KEY=b", "--live"), "openai gemini\n");
    assert_eq!(run("", ""), "openai gemini\n");
    assert_eq!(run("", "--relay ANTHROPIC_BASE_URL"), "openai anthropic gemini\n");
}

#[test]
#[ignore = "needs curl"]
fn an_api_that_cannot_be_read_replays_from_its_exchanges() {
    let (sandbox, model) = (Sandbox::new(), server());
    let flags = format!("--record --relay URL=http://{} --cassette c.json", model.address);
    sandbox.write("agent.sh", "curl -so reply -d '{\"prompt\":\"Go\"}' $URL/api/generate");
    sandbox.run(&format!("init --scenario s {flags} --live -- sh agent.sh")).exits(0);
    sandbox.run("gate --scenario s").exits(0);
    sandbox
        .edit("agent.sh", "Go", "Stop")
        .run("gate --scenario s")
        .exits(3)
        .says(&["the body of POST", ": prompt"]);
    assert_eq!(model.received().len(), 1);
}
