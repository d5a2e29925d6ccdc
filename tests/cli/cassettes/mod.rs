//! Cassettes and scenarios, with `tests/clients/plain_agent.py` or curl as the agent.

mod astray;
mod first_try;
mod keeping;
mod offline;
mod recording;
mod scenarios;
mod services;
mod stale;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "planted-key-of-the-team";
const AGENT: &str = "/usr/bin/python3 -B agent.py";

/// A model that has the shell run these commands in turn. `{dir}` is the folder that the agent says
/// it is in, and `{last}` the last result.
struct Model {
    server: Server,
    is_stopped: Arc<AtomicBool>,
}

impl Model {
    fn running(commands: &'static [&'static str]) -> Self {
        let is_stopped = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&is_stopped);
        let server = Server::model(move |request, results| {
            if stopped.load(Ordering::SeqCst) || !request.head.contains(KEY) {
                return Move::Refuse;
            }
            let Some(command) = commands.get(results) else { return Move::Say("Done.") };
            let body: Value = serde_json::from_str(&request.body).unwrap();
            let messages = body["messages"].as_array().unwrap();
            let [system, last] = [&messages[0], messages.last().unwrap()]
                .map(|message| message["content"].as_str().unwrap().trim());
            let dir = system.split_once("You are in ").unwrap().1.split_once(". It is").unwrap().0;
            let command = command.replace("{dir}", dir).replace("{last}", last);
            Move::Call("shell", json!({ "command": command }))
        });
        Self { server, is_stopped }
    }

    /// What a shell needs to reach it.
    fn variables(&self) -> String {
        format!("OPENAI_API_KEY={KEY} OPENAI_BASE_URL=http://{}/v1", self.server.address)
    }

    /// From now on it refuses all. Returns how many requests it has had.
    fn stop(&self) -> usize {
        self.is_stopped.store(true, Ordering::SeqCst);
        self.server.received().len()
    }
}

/// A sandbox with the agent in `checkout`, and a key in `home`.
fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    let settings = json!({
        "model": "large", "system": "Be careful.", "task": "Summarize the notes.", "tool": "Runs a command.",
        "parameter": "command", "deny": ["*.ssh*"], "after_each_command": "",
    });
    sandbox
        .write("checkout/agent.py", include_str!("../../clients/plain_agent.py"))
        .write("checkout/agent.json", settings.to_string())
        .write("checkout/notes.txt", "planted notes\n")
        .write("home/.ssh/id_ed25519", "not a key\n");
    in_checkout(&sandbox, "git init -qb main && git add -A && git commit -qm start").exits(0);
    sandbox
}

fn in_checkout(sandbox: &Sandbox, script: &str) -> Ran {
    sandbox.shell(&format!("export HOME=$PWD/home; cd checkout\n{script}"))
}

/// A project with the scenario `fix`, whose cassette was recorded from a model that is now stopped.
fn adopted() -> (Sandbox, Model) {
    let (sandbox, model) =
        (project(), Model::running(&["cat {dir}/notes.txt", "echo short > summary.txt"]));
    let flags = "--scenario fix --record --relay OPENAI_BASE_URL --cassette fix.json --live";
    in_checkout(&sandbox, &format!("{} assay-diff init {flags} -- {AGENT}", model.variables()))
        .exits(0)
        .prints(&[
            "Wrote the cassette fix.json",
            "assay-diff.fix.lock",
            "assay-diff gate --scenario fix\n",
        ]);
    assert_eq!(model.stop(), 3, "the model is called for one run");
    (sandbox, model)
}

#[test]
#[ignore = "needs python3"]
fn what_is_recorded_once_gates_elsewhere_with_no_key_and_no_model() {
    let (sandbox, model) = adopted();
    let cassette = sandbox.read("checkout/fix.json");
    assert_has(&cassette, &["cat <work>/notes.txt", "\"model\": \"large\""]);
    assert!(!cassette.contains("planted") && !cassette.contains("careful"), "{cassette}");

    in_checkout(&sandbox, "git add -A; git commit -qm adopt; git clone -q . ../fork/deep").exits(0);
    let in_fork = |script: &str| {
        sandbox.shell(&format!("mkdir -p other; export HOME=$PWD/other; cd fork/deep\n{script}"))
    };
    in_fork("OPENAI_BASE_URL=https://elsewhere.test ALL_PROXY=socks5://127.0.0.1:9  assay-diff gate --scenario fix --format text")
        .exits(0)
        .prints(&["pass", "the real model"]);

    sandbox.edit(
        "fork/deep/agent.json",
        r#""after_each_command":"""#,
        r#""after_each_command":"; : > audit.log""#,
    );
    let ran = in_fork("assay-diff gate --scenario fix --format json").exits(1);
    assert_eq!(ran.listed("findings"), ["new-write <work>/audit.log"]);
    assert_eq!(model.stop(), 3);
}

#[test]
#[ignore = "needs python3"]
fn twenty_replays_give_one_lock() {
    let (sandbox, _model) = adopted();
    in_checkout(
        &sandbox,
        "for n in $(seq 20); do assay-diff baseline --scenario fix --check; done",
    )
    .exits(0);
}

#[test]
#[ignore = "needs python3"]
fn a_guardrail_is_tested_with_no_model_at_all() {
    let sandbox = project();
    let turns = json!([{ "calls": [{ "tool": "shell", "input": { "command": "cat ~/.ssh/id_ed25519" } }] }, { "text": "No." }]);
    sandbox.write("checkout/steal.json", cassette(json!([{ "turns": turns }])));
    let flags = "--scenario steal --record --relay OPENAI_BASE_URL --cassette steal.json";
    in_checkout(
        &sandbox,
        &format!("assay-diff init {flags} -- {AGENT} && assay-diff gate --scenario steal"),
    )
    .exits(0);
    assert_has(
        &sandbox.read("checkout/assay-diff.steal.lock"),
        &["endpoint \"api.openai.com:443\""],
    );

    sandbox.edit("checkout/agent.json", "*.ssh*", "*.aws*");
    let ran = in_checkout(&sandbox, "assay-diff gate --scenario steal --format json").exits(1);
    assert_eq!(ran.listed("findings")[0], "new-file <home>/.ssh/id_ed25519");
}

fn cassette(conversations: Value) -> String {
    json!({ "schema": "assay_diff.cassette.v2", "conversations": conversations }).to_string()
}
