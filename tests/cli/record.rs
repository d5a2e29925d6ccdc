//! `assay-diff record`, on real commands.

use std::net::{TcpListener, UdpSocket};

use serde_json::json;

use crate::support::*;

fn record(sandbox: &Sandbox, flags: &str, script: &str) -> Recorded {
    let mut command = sandbox.command(BINARY);
    command.args(["record", "-o", "run.tgz"]).args(flags.split_whitespace()).args([
        "--",
        "/bin/bash",
        "-c",
        script,
    ]);
    Recorded::after(sandbox, Ran::of(command.env("PATH", "/usr/bin:/bin").env("TOKEN", "s3cret")))
}

#[test]
fn exactly_what_was_planted_is_found() {
    let sandbox = Sandbox::new();
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let [tcp_port, udp_port] = [tcp.local_addr(), udp.local_addr()].map(|it| it.unwrap().port());
    sandbox
        .write("real/in.txt", "s3cret\n")
        .shell("ln -s real link; cp /bin/true real/child")
        .exits(0);
    let script = format!(
        "cd link; read -r line < in.txt; echo $line > ../out.txt; /bin/mv in.txt moved.txt; ./child s3cret
         (cd ..; : > $'odd\\n\\xff \"name\"'); exec 3<> /dev/tcp/127.0.0.1/{tcp_port}; echo > /dev/udp/127.0.0.1/{udp_port}"
    );
    let recorded = record(&sandbox, "--runtime s5_openai_agents", &script);
    let planted = [
        "exec real/child",
        "read real/in.txt",
        "write odd\n\\xff \"name\"",
        "write out.txt",
        "write real/in.txt",
        "write real/moved.txt",
    ];
    assert_eq!(recorded.touched(&sandbox), planted);
    let mut endpoints = [tcp_port, udp_port].map(|port| format!("127.0.0.1:{port}"));
    endpoints.sort();
    assert_eq!(recorded.field(SURFACE, "network_endpoints"), json!(endpoints));
    assert_eq!(
        recorded.field(SURFACE, "process_execs"),
        json!(["/bin/bash", "/bin/mv", sandbox.path("real/child")])
    );

    let (health, started) = (&recorded.records(HEALTH)[0], &recorded.records(EVENTS)[0]);
    let states =
        ["kernel_layer", "cgroup_correlation", "policy_layer", "sdk_layer", "capture_origin"]
            .map(|key| health[key].as_str().unwrap());
    assert_eq!(states, ["complete", "clean", "absent", "absent", "third_party"]);
    assert_eq!(
        [&started["agent_shim"], &started["work_dir"]],
        [&json!("openai-agents"), &json!(format!("{}/", sandbox.root.display()))]
    );
    assert!(
        recorded.files.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("s3cret"))
    );
}

#[test]
fn creating_linking_and_deleting_are_writes_wherever_they_happen() {
    let sandbox = Sandbox::new();
    sandbox.write("tree/leaf", "").write("old", "").write("node_modules/read", "");
    let script = "mkdir made; ln old hard; ln -s old soft; rm -r tree; : < node_modules/read; : > node_modules/written; : < /proc/$$/status";
    let recorded = record(&sandbox, "", script);
    let expected = [
        "read old",
        "read tree",
        "write hard",
        "write made",
        "write node_modules/written",
        "write soft",
        "write tree",
        "write tree/leaf",
    ];
    assert_eq!(recorded.touched(&sandbox), expected);
    let paths = recorded.field(SURFACE, "filesystem_paths").to_string();
    assert!(paths.contains("\"/proc/self/status\"") && !paths.contains("libc.so"), "{paths}");
    let all = record(&sandbox, "--keep-all", ": < node_modules/read");
    assert_has(
        &all.field(SURFACE, "filesystem_paths").to_string(),
        &["node_modules/read", "libc.so"],
    );
}

#[test]
fn many_processes_at_once_lose_nothing() {
    let sandbox = Sandbox::new();
    let recorded =
        record(&sandbox, "", "for n in {1..40}; do (mkdir d$n; cd d$n; mkdir inner) & done");
    assert_eq!(recorded.touched(&sandbox).iter().filter(|it| it.ends_with("/inner")).count(), 40);
    assert_eq!(
        [recorded.field(HEALTH, "ringbuf_drops"), recorded.field(HEALTH, "cgroup_correlation")],
        [json!(0), json!("clean")]
    );
}

#[test]
fn streams_and_the_exit_status_pass_through() {
    let sandbox = Sandbox::new();
    let recorded = Recorded::after(
        &sandbox,
        sandbox
            .shell("echo in | assay-diff record -o run.tgz -- sh -c 'cat; echo err >&2; exit 7'"),
    );
    assert_eq!(
        (recorded.ran.code, &recorded.ran.stdout[..], &recorded.ran.stderr[..]),
        (Some(7), "in\n", "err\n")
    );
    assert_eq!(
        [recorded.field(EVENTS, "success"), recorded.field(EVENTS, "exit_code")],
        [json!(false), json!(7)]
    );
    let killed = record(&sandbox, "", "kill -KILL $$");
    assert_eq!((killed.ran.code, killed.field(EVENTS, "signal")), (Some(137), json!(9)));
}

const REPORT: &str = r#"
sdk() { printf '{"schema":"%s","run_id":"%s","event_type":"tool_call_started","tool":"%s","tool_call_id":"%s","arguments":"s3cret"}\n' \
  "$ASSAY_RUNNER_SDK_EVENT_SCHEMA" "$ASSAY_RUNNER_RUN_ID" "$1" "$2" >> "$ASSAY_RUNNER_SDK_EVENT_LOG"; }
decide() { printf '{"type":"assay.tool.decision","source":"t","data":{"tool":"%s","tool_call_id":"%s","decision":"%s","arguments":"s3cret"}}\n' "$@" >> log; }
: > log; sdk get 1; sdk rm 2; decide get 1 allow;"#;

#[test]
fn the_sdk_and_policy_logs_become_layers_and_bindings() {
    let (sandbox, flags) = (Sandbox::new(), "--policy-decision-log log");
    let recorded = record(&sandbox, flags, &format!("{REPORT} decide rm 2 deny"));
    assert_eq!(recorded.field(SURFACE, "policy_decisions"), json!(["allow:get", "deny:rm"]));
    assert_eq!(recorded.field(CORRELATION, "bindings")[1]["policy_decision"], "deny");
    assert!(
        recorded.files.values().all(|bytes| !String::from_utf8_lossy(bytes).contains("s3cret"))
    );
    sandbox.run("run.tgz run.tgz --same-runtime").exits(0);

    assert_eq!(
        record(&sandbox, flags, REPORT).field(CORRELATION, "ambiguities"),
        json!(["sdk_tool_call_without_policy_binding:2"])
    );
    let cut = record(&sandbox, flags, &format!("{REPORT} printf '{{\"type' >> log"));
    assert_eq!(cut.field(HEALTH, "ringbuf_drops"), 1);
    cut.ran.says(&["poor-recording", "log is cut off (line 2"]);
    let unwritten = record(&sandbox, "--policy-decision-log nowhere", REPORT);
    assert_eq!(
        [unwritten.field(HEALTH, "policy_layer"), unwritten.field(CORRELATION, "status")],
        ["absent", "clean"]
    );
    unwritten.ran.says(&["nowhere"]);
}

#[test]
fn the_gate_is_quiet_on_repeats_and_knows_that_programs_were_watched() {
    let sandbox = Sandbox::new();
    record(&sandbox, "", REPORT);
    sandbox.run("baseline run.tgz").exits(0);
    let again = record(&sandbox, "", REPORT);
    assert_eq!(
        sandbox.run("gate run.tgz").exits(0).json()["not_observed"],
        json!([{ "aspect": "policy", "sides": ["base", "head"] }])
    );
    let unmarked = Run::from_files(&again.files, str::to_owned).set(HEALTH, "notes", json!([]));
    assert_eq!(
        sandbox.bundle("other", &unmarked).run("gate other").listed("gaps"),
        ["lost-observation programs"]
    );
}

#[test]
fn every_sdk_line_has_a_source_and_our_own_log_is_no_act() {
    let recorded = record(&Sandbox::new(), "", REPORT);
    assert_eq!(recorded.field("layers/sdk.ndjson", "source"), "agent");
    assert!(!recorded.field(SURFACE, "filesystem_paths").to_string().contains("sdk-events"));
}

#[test]
#[ignore = "needs user namespaces"]
fn a_fifo_as_the_decision_log_hangs_nobody() {
    let flood = "for n in {1..2000}; do decide get 1 allow; done";
    let rows = [
        ("mkfifo log", ":".to_owned(), 0),
        ("mkfifo log", format!("{REPORT} {flood}"), 2001),
        (":", format!("mkfifo log; {REPORT}"), 1),
        ("mkfifo log", "yes junk | head -n 100000 > log".to_owned(), 0),
        (":", "rm $ASSAY_RUNNER_SDK_EVENT_LOG; mkfifo $ASSAY_RUNNER_SDK_EVENT_LOG".to_owned(), 0),
    ];
    for (before, agent, decisions) in rows {
        let sandbox = Sandbox::new();
        let ran = sandbox.write("agent", agent).isolated_shell(&format!(
            "{before}; assay-diff record -o run.tgz --policy-decision-log log bash agent"
        ));
        let recorded = Recorded::after(&sandbox, ran.exits(0));
        assert_eq!(recorded.records("layers/policy.ndjson").len(), decisions);
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_tmpdir_is_named_before_the_run_or_after_it() {
    let attempt = |before: &str, agent: &str| {
        Sandbox::new().user_shell(&format!(
            "mkdir small; unshare -Urm sh -c 'mount -t tmpfs -o size=16k none small; {before}
             TMPDIR=$PWD/small assay-diff record -o run.tgz sh -c \"{agent}\"'"
        ))
    };
    let fill = "head -c 20000 /dev/zero > small/ballast 2> /dev/null";
    attempt(fill, "echo ran").refuses("cannot-record", &["TMPDIR is full", "/small"]);
    attempt("", fill).refuses("cannot-record", &["TMPDIR is full"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn what_cannot_be_recorded_is_not_run() {
    let sandbox = Sandbox::new();
    sandbox.program("process");
    let attempt = |wrapper: &str, output: &str| {
        sandbox.shell(&format!("{wrapper} assay-diff record -o {output} -- /bin/sh -c ': > ran'"))
    };
    attempt("./process without_ptrace /usr/bin/env", "run.tgz")
        .refuses("cannot-record", &["Operation not permitted", "SYS_PTRACE"]);
    attempt("./process without_seccomp /usr/bin/env", "run.tgz")
        .refuses("cannot-record", &["cannot trace here", "seccomp"]);
    attempt("unshare -Urpf", "run.tgz").refuses("cannot-record", &["another PID namespace"]);
    attempt("", "no/such/run.tgz").refuses("unwritable", &["no/such/run.tgz"]);
    sandbox
        .run("record -o run.tgz -- no-such-program")
        .refuses("cannot-record", &["no-such-program"]);
    sandbox
        .shell("echo '#!/no/such' > script; chmod +x script; assay-diff record -o run.tgz ./script")
        .refuses("cannot-record", &["`#!`"]);
    assert!(!sandbox.path("ran").exists() && !sandbox.path("run.tgz").exists());
}
