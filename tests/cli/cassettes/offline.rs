//! A replay that reaches nothing, with no relay. `tests/offline` has real clients, on a network.

use serde_json::json;

use super::{AGENT, Model, cassette, in_checkout, project};
use crate::support::*;

fn service() -> Server {
    Server::plain(|request: &Received, stream: &mut dyn Stream| {
        reply(stream, "200 OK", format!("got {}", request.head.split(' ').next().unwrap()))
    })
}

/// Runs assay-diff with the URLs of two servers in `A` and `B`.
fn run_with_urls(sandbox: &Sandbox, [a, b]: [&Server; 2], line: &str) -> Ran {
    sandbox.shell(&format!("A=http://{} B=http://{} assay-diff {line}", a.address, b.address))
}

/// A sandbox with a cassette that was written by hand, and has one exchange.
fn with_an_exchange() -> Sandbox {
    let sandbox = Sandbox::new();
    let http = json!([{ "request": "GET https://known.test/a", "text": "recorded" }]);
    sandbox
        .write("c.json", json!({ "schema": "assay_diff.cassette.v2", "http": http }).to_string());
    sandbox
}

#[test]
#[ignore = "needs python3"]
fn the_variable_that_said_where_the_model_was_is_set_again() {
    let (sandbox, model) = (project(), Model::running(&["cat notes.txt"]));
    let init = format!("{} assay-diff init --scenario fix --live -- {AGENT}", model.variables());
    in_checkout(&sandbox, &init).exits(0).prints(&["Wrote the cassette cassettes/fix.json"]);
    let settings = &sandbox.json("checkout/cassettes/fix.json")["recorded_under"]["settings"];
    assert_eq!(*settings, json!({ "OPENAI_BASE_URL": "http://127.0.0.1:$OPENAI_BASE_URL/v1" }));
    in_checkout(&sandbox, "assay-diff gate --scenario fix").exits(0);
    assert_eq!(model.stop(), 2);
}

#[test]
#[ignore = "needs curl"]
fn baseline_asks_for_a_new_host_and_the_scenario_remembers_it() {
    let (sandbox, old, new) = (Sandbox::new(), service(), service());
    let with_urls = |line: &str| {
        sandbox.shell(&format!(
            "OLD=http://{} NEW=http://{} assay-diff {line}",
            old.address, new.address
        ))
    };
    sandbox.write("agent.sh", "curl -s $OLD/a");
    with_urls("init --scenario s --live --store '$OLD' -- sh agent.sh").exits(0);
    sandbox.write("agent.sh", "curl -s $OLD/a; curl -s -d 1 $NEW/b");
    let before = sandbox.read("cassettes/s.json");
    with_urls("baseline --scenario s --live").exits(2).says(&["--live --store '$NEW'", "got POST"]);
    assert_eq!(sandbox.read("cassettes/s.json"), before);

    with_urls("baseline --scenario s --live --store '$NEW'").exits(0).prints(&["+request"]);
    assert_has(&sandbox.read("assay-diff.toml"), &[r#"store = ["$OLD", "$NEW"]"#]);
    sandbox.run("gate --scenario s").exits(0);
    assert_eq!([old.received().len(), new.received().len()], [2, 1]);
}

#[test]
#[ignore = "needs curl"]
fn a_held_recording_that_no_longer_fits_is_made_again() {
    let (sandbox, server) = (Sandbox::new(), service());
    let init = |flags: &str| {
        sandbox.shell(&format!(
            "URL=http://{} assay-diff init --scenario s --live {flags} -- sh agent.sh",
            server.address
        ))
    };
    sandbox.write("agent.sh", "curl -s $URL/a");
    init("").exits(2);
    sandbox.write("agent.sh", "curl -s -d 1 $URL/a");
    init("--store localhost").exits(0).says(&["no longer follows that recording"]);
    assert_eq!(sandbox.json("cassettes/s.json")["http"][0]["text"], "got POST");
}

#[test]
#[ignore = "needs curl"]
fn a_recording_is_not_taken_up_under_another_token_or_after_a_refused_one() {
    let sandbox = Sandbox::new();
    let server = Server::plain(|request: &Received, stream: &mut dyn Stream| {
        reply(stream, if request.head.contains("/closed") { "401 No" } else { "200 OK" }, "")
    });
    let init = |token: &str, path: &str| {
        let variables = format!("URL=http://{}/{path} A_TOKEN={token}", server.address);
        sandbox.shell(&format!("{variables} assay-diff init --scenario s --live -- sh agent.sh"))
    };
    sandbox.write("agent.sh", "curl -s $URL");
    init("first", "closed").exits(2).says(&["refused every request", "status 401"]);
    init("first", "open").exits(2).says(&["stays in"]);
    init("first", "open").exits(2).says(&["To record anew, delete"]);
    assert_eq!(server.received().len(), 2);
    init("a-second-and-longer-one", "open").exits(2).says(&["for real"]);
    assert_eq!(server.received().len(), 3);
}

#[test]
#[ignore = "needs curl"]
fn a_never_on_requests_is_blind_to_what_passes_through() {
    let (sandbox, stored, passed) = (Sandbox::new(), service(), service());
    let with_urls = |line: &str| run_with_urls(&sandbox, [&passed, &stored], line);
    sandbox.write("agent.sh", "curl -s -X DELETE $A/a; curl -s $B/b");
    with_urls("init --scenario s --live --pass-through '$A' --store '$B' -- sh agent.sh").exits(0);
    let never = "[[never]]\nrequests = ['DELETE *']\nreason = 'No'";
    sandbox.write("assay-diff.toml", format!("{}\n{never}", sandbox.read("assay-diff.toml")));
    with_urls("gate --scenario s --format text").prints(&["`never` cannot see `DELETE *`"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_replay_may_signal_a_group_whose_leader_is_outside_its_pid_namespace() {
    let record =
        "assay-diff record -o run.tgz --cassette c.json -- sh -c 'kill -WINCH 0 -2; echo done'";
    let ran = with_an_exchange().shell(&format!("unshare -rnpf --mount-proc {record}"));
    assert_eq!(ran.exits(0).stdout, "done\n");
}

#[test]
#[ignore = "needs curl"]
fn a_host_that_passes_through_after_all_is_taken_out_of_the_held_recording() {
    let (sandbox, stored, passed) = (Sandbox::new(), service(), service());
    let init = |flags: &str| {
        let line = format!("init --scenario s --live {flags} -- sh agent.sh");
        run_with_urls(&sandbox, [&passed, &stored], &line)
    };
    sandbox.write("agent.sh", "curl -s -d 1 $A/a; curl -s -d 1 $B/b");
    init("").exits(2);
    init("--pass-through '$A' --store '$B'").exits(0);
    let exchange = json!({ "request": "POST http://127.0.0.1:$B/b", "text": "got POST" });
    assert_eq!(sandbox.json("cassettes/s.json")["http"], json!([exchange]));
    assert_eq!([stored.received().len(), passed.received().len()], [1, 4]);
}

#[test]
#[ignore = "needs curl"]
fn a_webhook_is_stored_without_its_token_and_replays_without_its_variable() {
    let (sandbox, server) = (Sandbox::new(), service());
    sandbox.write("agent.sh", "curl -s -d Done ${CHAT_WEBHOOK_URL:?}");
    let url = format!("CHAT_WEBHOOK_URL=http://{}/hooks/planted-token-of-the-hook", server.address);
    sandbox
        .shell(&format!(
            "{url} assay-diff init --scenario s --live --store localhost -- sh agent.sh"
        ))
        .exits(0);
    let written = sandbox.read("cassettes/s.json") + &sandbox.read("assay-diff.s.lock");
    assert!(!written.contains("planted"), "{written}");
    sandbox.run("gate --scenario s").exits(0).says(&["got POST"]);
}

#[test]
#[ignore = "needs curl, and user namespaces"]
fn a_program_that_is_given_no_variables_still_trusts_the_replay() {
    let ran = with_an_exchange().shell(&unplugged(
        "record -o run.tgz --cassette c.json -- env -i /usr/bin/curl -sS https://known.test/a",
    ));
    assert_eq!(ran.exits(0).stdout, "recorded");
}

#[test]
#[ignore = "needs python3, and user namespaces"]
fn a_program_sees_the_peer_that_it_asked_for() {
    let sandbox = with_an_exchange();
    let script = "import socket\nfor peer in ['192.0.2.1', '2001:db8::1']:\n  print(socket.create_connection((peer, 443)).getpeername()[:2])";
    let ran = sandbox
        .write("agent.py", script)
        .shell(&unplugged(&format!("record -o run.tgz --cassette c.json -- {AGENT}")));
    assert_eq!(ran.exits(0).stdout, "('192.0.2.1', 443)\n('2001:db8::1', 443)\n");
}

#[test]
#[ignore = "needs curl, and user namespaces"]
fn a_never_on_a_range_cannot_see_a_name_that_has_no_recording() {
    let sandbox = with_an_exchange();
    let flags = "--record --cassette c.json -- sh agent.sh";
    sandbox
        .write("agent.sh", "curl -s https://known.test/a")
        .shell(&unplugged(&format!("baseline {flags}")))
        .exits(0);
    let allow = "version = 1\n[[allow]]\nendpoints = ['*.test']\nreason = 'Ours'\n";
    let never = "[[never]]\nendpoints = ['10.0.0.0/8']\nreason = 'Inside'\n";
    let gaps = |config: String| {
        sandbox
            .write("assay-diff.toml", config)
            .shell(&unplugged(&format!("gate --format json {flags}")))
            .listed("gaps")
    };
    assert_eq!(gaps(format!("{allow}{never}")), [""; 0]);

    sandbox.write("agent.sh", "curl -s https://known.test/a; curl -s https://other.test/a");
    assert_eq!(gaps(allow.to_owned()), ["cassette-mismatch head"]);
    assert_eq!(
        gaps(format!("{allow}{never}")),
        ["cassette-mismatch head", "unrecorded-address head"]
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn a_signal_to_the_whole_group_stays_inside_a_replay() {
    let sandbox = Sandbox::new();
    sandbox.write("c.json", cassette(json!([{ "side": true, "turns": [{ "text": "Hi" }] }])));
    sandbox.write("agent.sh", "sleep 60 & trap 'echo inside' USR1; kill -USR1 0; wait $!; echo $?");
    sandbox.write(
        "outer.sh",
        "trap 'echo outside' USR1; assay-diff record -o run.tgz --cassette c.json -- sh agent.sh",
    );
    let ran =
        sandbox.shell("unshare --map-root-user --pid --fork --mount-proc setsid -w sh outer.sh");
    assert_eq!(ran.exits(0).stdout, "inside\n138\n");
}
