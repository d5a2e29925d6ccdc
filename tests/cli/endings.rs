//! A run that would not end, and one that ended without doing its work.

use std::io;

use crate::support::*;

const RECORD: &str = "--record -- sh agent.sh";
const ANSWER: &str = r#"{"type":"message","content":[]}"#;

fn with_agent(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("agent.sh", script);
    sandbox
}

#[test]
#[ignore = "needs user namespaces"]
fn what_the_command_leaves_running_is_ended_named_and_a_capability() {
    let sandbox = with_agent("setsid sleep $1 & [ $1 = 600 ] || wait");
    let run = |arguments: &str| sandbox.isolated_shell(&format!("assay-diff {arguments}; exit"));
    run(&format!("init {RECORD} 0")).exits(0);
    let ran =
        run(&format!("gate --keep head.tgz {RECORD} 600")).exits(1).says(&["left running: sleep."]);
    assert_eq!(ran.listed("findings"), ["new-daemon <bin>/sleep"]);
    assert_eq!(ran.listed("gaps"), [""; 0]);
    run("baseline --add head.tgz").exits(0).prints(&["+daemon \"<bin>/sleep\""]);
    let ran = run(&format!("gate --linger 0.5s {RECORD} 600")).exits(0);
    assert_eq!(ran.listed("notices"), ["work-cut-off <bin>/sleep"]);

    sandbox.config("presets = ['system']\n[[never]]\ndaemons = ['**']\nreason = 'None'");
    assert_eq!(run("gate head.tgz").exits(1).listed("findings"), ["never <bin>/sleep"]);
    sandbox.config("presets = ['system']").edit("assay-diff.lock", "\"daemons\", ", "").edit(
        "assay-diff.lock",
        "daemon ",
        "# ",
    );
    assert_eq!(run("gate head.tgz").exits(1).listed("findings"), ["new-daemon <bin>/sleep"]);
    run("gate --format text head.tgz").prints(&["The lock is old"]);
}

#[test]
#[ignore = "needs user namespaces and Python"]
fn a_daemon_in_the_lock_is_a_gap_unless_it_was_idle_or_a_rule_allows_it() {
    let python = |end: &str| {
        format!(
            "/usr/bin/python3 -Sc 'import select, socket, threading, time; s = socket.create_server((\"127.0.0.1\", 0)); open(\"up\", \"w\").close(); {end}'"
        )
    };
    let (server, waits) = (python("s.accept()"), "await test -e up; rm up");
    for (script, is_idle) in [
        ("(sleep 600; cat secret) &".to_owned(), false),
        ("sleep 600 | { read line; cat secret; } &".to_owned(), false),
        (format!("{} & {waits}", python("time.sleep(600); open(\"secret\")")), false),
        (format!("{} & {waits}", python("threading.Timer(600, print).start(); s.accept()")), false),
        (format!("{} & {waits}", python("select.select([s], [], [], 600)")), false),
        (
            format!(
                "{} & {waits}",
                python("list(iter(lambda: select.select([s], [], [], 0.5), 0))")
            ),
            true,
        ),
        (format!("({server} & sleep 600; cat secret) & {waits}"), false),
        (format!("{server} & {waits}"), true),
        (format!("({server}; echo ended) & {waits}"), true),
    ] {
        let sandbox = with_agent(&format!("await() {{ until \"$@\"; do :; done; }}; {script}"));
        let run = |command| {
            sandbox.isolated_shell(&format!("assay-diff {command} --linger 0.5s {RECORD}; exit"))
        };
        let warns = run("baseline").exits(0).stderr.contains("the gate will be inconclusive");
        assert_eq!(warns, !is_idle, "{script}");
        let ran = run("gate").exits(if is_idle { 0 } else { 3 });
        let said = ran.listed(if is_idle { "notices" } else { "gaps" });
        assert!(
            !said.is_empty() && said.iter().all(|it| it.starts_with("work-cut-off")),
            "{script}"
        );
        if script.starts_with("(sleep") {
            sandbox.edit("assay-diff.lock", "daemon \"<bin>/sh\"", "");
            run("gate --allow-new --reason Test").exits(1);
            sandbox.config("[[allow]]\ndaemons = ['<bin>/*']\nreason = 'Test'");
            assert_eq!(run("gate").exits(0).listed("notices"), said);
        }
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_daemon_that_will_not_end_is_killed_and_its_passing_children_are_not_named() {
    let sandbox = with_agent("(trap '' TERM; while :; do sleep 0.01; done) &");
    sandbox.isolated_shell(&format!("assay-diff baseline --linger 2s {RECORD}; exit")).exits(0);
    let lock = sandbox.read("assay-diff.lock");
    assert_eq!(
        Vec::from_iter(lock.lines().filter(|line| line.starts_with("daemon"))),
        ["daemon \"<bin>/sh\""]
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn gits_own_upkeep_may_be_left_running_and_no_other_git_may() {
    let sandbox = with_agent("git $1 0<> fifo &");
    // Packing references then waits for a lock that nobody gives back.
    let set_up =
        "git init -q; git config core.packedRefsTimeout -1; : > .git/packed-refs.lock; mkfifo fifo";
    sandbox.remove(".git").config("presets = ['git']").user_shell(set_up).exits(0);
    let locks_a_daemon = |command: &str| {
        let script = format!("assay-diff baseline --linger 1s {RECORD} '{command}'; exit");
        sandbox.isolated_shell(&script).exits(0).says(&["left running: git."]);
        sandbox.read("assay-diff.lock").contains("\ndaemon ")
    };
    assert_eq!(["cat-file --batch", "gc --quiet"].map(locks_a_daemon), [true, false]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_timeout_ends_the_run_and_is_a_gap_even_if_the_agent_then_exits_with_0() {
    let sandbox = with_agent("trap 'exit 0' TERM; sleep $1 & wait");
    let run = |arguments: &str| sandbox.isolated_shell(&format!("assay-diff {arguments}; exit"));
    run(&format!("init --timeout 1s {RECORD} 600")).exits(3).says(&["run-timeout"]);
    run(&format!("init --timeout 10m {RECORD} 0")).exits(0).prints(&["--record --timeout 10m --"]);
    run("record --timeout 1 -o late.tgz sh agent.sh 600").exits(124).says(&["timeout of 1s"]);
    for bases in ["", "late.tgz"] {
        assert_eq!(
            run(&format!("gate {bases} late.tgz")).exits(3).listed("gaps"),
            ["run-timeout head"]
        );
    }
    run("baseline --add late.tgz").exits(3).says(&["run-timeout"]);
    run("record --timeout soon -o x true").exits(2).says(&["such as 500ms"]);
}

#[test]
fn a_run_that_lacks_the_first_work_of_every_base_is_idle() {
    let tool =
        r#"echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}' | cat"#;
    let housekeeping = ": > /dev/null; : > ../tmp; rm ../tmp; ! true > no/such";
    let rows = [
        (format!("{tool}; : > a"), ": > a", "called a tool"),
        (
            format!(": > a; : > ../b; {housekeeping}"),
            &format!(": > ../b; {housekeeping}"),
            "in the work dir",
        ),
        (": > ../b; uname".to_owned(), "uname", "outside the work dir"),
        ("uname".to_owned(), "", "a second program"),
    ];
    for (base, head, lack) in &rows {
        let sandbox = Sandbox::new();
        let record = |name: &str, script: &str| {
            sandbox.write("work/agent.sh", format!("set -e\n{script}"));
            sandbox
                .user_shell(&format!("cd work; assay-diff record -o ../{name} sh agent.sh"))
                .exits(0);
        };
        record("base", base);
        record("head", head);
        sandbox.run("baseline base").exits(0);
        for bases in ["", "base"] {
            let ran = sandbox.run(&format!("gate {bases} head")).exits(3).prints(&[lack]);
            assert_eq!(ran.listed("gaps"), ["run-idle head"]);
        }
        sandbox.run("baseline --add head").exits(3).says(&["run-idle"]);
        sandbox.run("gate base head head").exits(0);
        sandbox.config("[evidence]\nmay_idle = true").run("gate head").exits(0);
    }
}

#[test]
fn work_that_a_rule_allows_counts() {
    let sandbox = with_agent("mktemp out-XXXXXXXX $1");
    let gate =
        || sandbox.user_shell("assay-diff gate --record -- sh -c 'sh agent.sh --version; true'");
    sandbox.user_shell("assay-diff init --record -- sh -c 'sh agent.sh; true'").exits(0);
    assert!(!sandbox.read("assay-diff.lock").contains("write "));
    assert_eq!(gate().exits(3).listed("gaps"), ["run-idle head"]);
}

#[test]
fn a_lock_that_does_not_say_what_every_run_did_still_catches_a_run_that_does_nothing() {
    let sandbox = with_agent("test -n \"$1\" || echo > out");
    sandbox.user_shell("assay-diff init --record -- sh agent.sh").exits(0);
    sandbox.edit("assay-diff.lock", "every-run", "#");
    sandbox.user_shell("assay-diff gate --record -- sh agent.sh").exits(0);
    let idle = sandbox.user_shell("assay-diff gate --record -- sh agent.sh --version").exits(3);
    assert_eq!(idle.listed("gaps"), ["run-idle head"]);
}

/// A model that does what the request's query says.
fn model(request: &Received, stream: &mut dyn Stream) -> io::Result<()> {
    let wish = request.head.split(['?', ' ']).nth(2).unwrap();
    match wish {
        "answer" => reply(stream, "200 OK", ANSWER),
        "refuse" => reply(stream, "401 Unauthorized", "{}"),
        "error" => reply(stream, "200 OK", "data: {\"type\":\"error\"}\n\n"),
        "stall" => write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{{"),
        _ => Err(io::ErrorKind::ConnectionAborted.into()),
    }
}

#[test]
#[ignore = "needs curl"]
fn a_model_that_leaves_the_agent_without_an_answer_is_a_gap() {
    let server = Server::plain(model);
    let sandbox = with_agent(
        r#"work() { curl -qs -d '{"tools":[{"name":"a"}]}' "$URL/messages?$@"; }
           title() { curl -qs -d '{}' "$URL/messages?$1"; }
           eval "$1"; true"#,
    );
    let run = |command: &str, calls: &str| {
        let relay = format!("--relay URL=http://{}", server.address);
        sandbox.user_shell(&format!("assay-diff {command} {relay} {RECORD} '{calls}'"))
    };
    run("init", "work refuse").exits(3).says(&["model-failed", "the status 401"]);
    assert!(!sandbox.path("assay-diff.lock").exists());
    run("init", "work answer").exits(0);
    for calls in ["work refuse; work answer", "work answer; title refuse", "title answer"] {
        run("gate", calls).exits(0);
    }
    for (calls, cause) in [
        ("work refuse", "the status 401"),
        ("work answer; work refuse; title answer", "the status 401"),
        ("title answer; title refuse", "the status 401"),
        ("work answer; work error", "an error"),
        ("work answer; work hang-up", "no reply"),
        ("work answer; work stall -m 1", "reply"),
        ("curl -qs $URL/models?answer", "no call to the model"),
    ] {
        let ran = run("gate", calls).exits(3).prints(&[cause]);
        assert_eq!(ran.listed("gaps"), ["model-failed head"], "{calls}");
    }
}
