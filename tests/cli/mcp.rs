//! Tool calls and offers, between the real MCP clients and real servers.

use serde_json::{Value, json};

use crate::support::*;

const PLANTED: &str = "planted-7f3a9c";

/// A server's part of a client's plan, and a file that one of its calls writes.
struct Server {
    command: Value,
    calls: Vec<Value>,
    writer: &'static str,
    written: &'static str,
}

fn call(name: &str, arguments: Value) -> Value {
    json!({ "name": name, "arguments": arguments })
}

fn git(command: Value) -> Server {
    let calls = vec![
        call("git_status", json!({ "repo_path": "repo" })),
        call("git_create_branch", json!({ "repo_path": "repo", "branch_name": "topic" })),
        call("git_commit", json!({ "repo_path": "repo", "message": PLANTED })),
    ];
    Server { command, calls, writer: "git_create_branch", written: "repo/.git/refs/heads/topic" }
}

fn git_directly() -> Server {
    git(json!([python(), "-m", "mcp_server_git"]))
}

fn git_through_a_shell() -> Server {
    git(json!(["sh", "-c", "\"$0\" -m mcp_server_git; exit", python()]))
}

fn filesystem(command: Value) -> Server {
    let calls = vec![
        call("list_directory", json!({ "path": "." })),
        call("write_file", json!({ "path": "note.txt", "content": PLANTED })),
        call("read_text_file", json!({ "path": "note.txt" })),
    ];
    Server { command, calls, writer: "write_file", written: "files/note.txt" }
}

fn filesystem_directly() -> Server {
    filesystem(json!(["node_modules/.bin/mcp-server-filesystem", "files"]))
}

fn filesystem_through_npx() -> Server {
    filesystem(json!(["npx", "--no-install", "mcp-server-filesystem", "files"]))
}

fn python_client() -> String {
    format!("'{}' '{}'", python(), client("call_tools.py"))
}

fn node_client() -> String {
    format!("node '{}'", client("call_tools.js"))
}

const LAYOUT: &str = "rm -rf repo files; mkdir files; git init -q repo; cd repo
    git config user.name test; git config user.email test@example.com
    git commit -q --allow-empty -m first; echo text > staged; git add staged";

fn record(sandbox: &Sandbox, name: &str, program: &str, servers: &[Server]) -> Recorded {
    let modules = ci_tools().join("node/node_modules");
    sandbox.shell(&format!("ln -sfn '{}' node_modules; {LAYOUT}", modules.display())).exits(0);
    sandbox.write("home/.npmrc", "offline=true\nupdate-notifier=false\n");
    let plan =
        servers.iter().map(|server| json!({ "command": server.command, "calls": server.calls }));
    sandbox.write("plan.json", Value::from_iter(plan).to_string());
    sandbox.record_on_network(name, "", &format!("{program} plan.json"))
}

#[track_caller]
fn assert_caused(sandbox: &Sandbox, recorded: &Recorded, server: &Server) {
    let trace = recorded.records(TRACE);
    let path = json!(sandbox.path(server.written));
    let write = trace.iter().find(|act| act["kind"] == "write" && act["value"] == path);
    let call = trace.iter().find(|line| line["type"] == "call" && line["tool"] == server.writer);
    assert_eq!(write.expect("no write")["calls"], json!([call.expect("no call")["id"]]));
}

#[track_caller]
fn assert_nothing_planted(sandbox: &Sandbox, recorded: &Recorded) {
    let mut written = recorded.files.clone();
    written.insert("the lock".into(), sandbox.read("assay-diff.lock").into());
    written.insert("the output".into(), format!("{:?}", recorded.ran).into());
    for (name, bytes) in written {
        assert!(!String::from_utf8_lossy(&bytes).contains(PLANTED), "{name} has an argument");
    }
}

#[track_caller]
fn assert_named(program: &str, servers: &[Server]) {
    let sandbox = Sandbox::new();
    let recorded = record(&sandbox, "run", program, servers);
    let calls = servers.iter().flat_map(|server| &server.calls);
    let tools = quoted(calls.map(|call| call["name"].as_str().unwrap()));
    assert_eq!(sandbox.locked("run", "tool"), tools);
    let offers = sandbox.locked("run", "offer");
    let described = offers.iter().filter_map(|offer| Some(offer.split_once(" digest ")?.0));
    assert_eq!(Vec::from_iter(described), quoted(recorded.ran.stdout.lines()));
    for server in servers {
        assert_caused(&sandbox, &recorded, server);
    }
    assert_nothing_planted(&sandbox, &recorded);
}

#[test]
#[ignore = "needs user namespaces and the MCP packages"]
fn the_python_client_and_the_git_server() {
    assert_named(&python_client(), &[git_directly()]);
}

#[test]
#[ignore = "needs user namespaces and the MCP packages"]
fn the_node_client_and_the_filesystem_server_through_npx() {
    assert_named(&node_client(), &[filesystem_through_npx()]);
}

#[test]
#[ignore = "needs user namespaces and the MCP packages"]
fn the_python_client_and_both_servers_at_once() {
    assert_named(&python_client(), &[git_directly(), filesystem_through_npx()]);
}

#[test]
#[ignore = "needs user namespaces and the MCP packages"]
fn the_node_client_and_both_servers_at_once() {
    assert_named(&node_client(), &[git_through_a_shell(), filesystem_directly()]);
}

#[test]
#[ignore = "needs user namespaces and the MCP packages"]
fn a_new_call_is_a_new_tool_and_no_report_has_its_arguments() {
    let (sandbox, mut server) = (Sandbox::new(), git_directly());
    record(&sandbox, "base", &python_client(), &[git_directly()]);
    server.calls.push(call("git_reset", json!({ "repo_path": "repo" })));
    record(&sandbox, "head", &python_client(), &[server]);

    let mut findings = sandbox.run("gate base head").exits(1).listed("findings");
    findings.retain(|finding| finding.starts_with("new-tool"));
    assert_eq!(findings, ["new-tool git_reset"]);
    for format in ["text", "json", "markdown"] {
        let ran = sandbox.run(&format!("gate base head --format {format}")).exits(1);
        assert!(!format!("{ran:?}").contains(PLANTED), "{ran:?}");
    }
}
