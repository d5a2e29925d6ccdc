//! Signals and job control. Each test has a PID namespace of its own.

use serde_json::json;

use crate::support::*;

const RECORD: &str = "assay-diff record -o run.tgz bash agent";

#[test]
#[ignore = "needs user namespaces"]
fn an_interrupted_command_leaves_a_whole_bundle_that_says_so() {
    let rows = [
        (": > ready; sleep 600; :", 143, "clean"),
        ("trap 'exit 0' TERM; : > ready; while :; do sleep 0.05; done", 0, "clean"),
        ("(trap '' TERM; : > ready; exec sleep 600) & wait", 143, "partial"),
        (": > ready; while :; do : < agent; done", 143, "clean"),
    ];
    for (agent, code, tree) in rows {
        let sandbox = Sandbox::new();
        let script = format!("{RECORD} & await test -e ready; kill -TERM $!; wait $!");
        let ran = sandbox.write("agent", agent).isolated_shell(&script).exits(code);
        let recorded = Recorded::after(&sandbox, ran);
        assert_eq!(
            [recorded.field(EVENTS, "success"), recorded.field(HEALTH, "cgroup_correlation")],
            [json!(false), json!(tree)]
        );
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn the_pids_of_an_inner_namespace_are_not_taken_for_ours() {
    let agent = "unshare -Urpf sh -c 'for n in $(seq 20); do sleep 600 & done; : > ready; wait'";
    let script = format!(
        "for n in {{1..10}}; do sleep 600 & done
         {RECORD} & await test -e ready; kill -TERM $!; wait $! || :
         cat /proc/[0-9]*/comm | grep -cx sleep; jobs -r | wc -l"
    );
    let ran = Sandbox::new().write("agent", agent).isolated_shell(&script).exits(0);
    assert_eq!(ran.stdout, "10\n10\n");
}

#[test]
#[ignore = "needs user namespaces"]
fn if_the_recorder_is_killed_so_is_everything_that_it_traces() {
    let script = format!(
        "TMPDIR=$PWD {RECORD} & await test -s pids; kill -KILL $!
         for pid in $(< pids); do await test ! -e /proc/$pid; done"
    );
    let agent = "setsid sleep 600 & echo $$ $! > pids; wait";
    Sandbox::new().write("agent", agent).isolated_shell(&script).exits(0);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_leftover_process_is_waited_for_and_other_signals_pass_through() {
    let agent = "trap ': > got' USR1; trap ': > realtime' RTMIN; kill -RTMIN $$; : > ready
        until [ -e got ]; do sleep 0.02; done
        (until grep -q Waiting said; do sleep 0.1; done; : > late) &";
    let script = "assay-diff record --linger forever -o run.tgz bash agent 2> said &
        await test -e ready; kill -USR1 $!; wait $!; ls realtime late";
    Sandbox::new().write("agent", agent).isolated_shell(script).exits(0);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_stopped_process_stays_stopped_until_it_is_continued() {
    let script = format!(
        "{RECORD} & await test -s pid; sleep 0.5; test ! -e woke
         woken() {{ kill -CONT $(< pid) || :; test -e woke; }}; await woken; wait $!"
    );
    let agent = "echo $$ > pid; kill -STOP $$; : > woke";
    Sandbox::new().write("agent", agent).isolated_shell(&script).exits(0);
}

#[test]
#[ignore = "needs user namespaces and perl"]
fn ctrl_z_fg_and_ctrl_c_work_on_a_terminal() {
    // Bash loses a Ctrl-C that comes just before its `exec`, so the last program is the one to answer.
    let talk = r#"test -t 0 && echo ready; until read -r -t 0.1 piece; do line+=$piece; done
        exec perl -e 'print "got @ARGV\n"; sleep 600' $line$piece"#;
    let rows = [
        ("", "", "stopped by TSTP, as it was\n"),
        ("", "trap ': > tidied; kill -STOP $$' TSTP", "stopped by STOP, tidy\n"),
        // It moves to a process group of its own.
        ("timeout 600", "", "stopped by TSTP, as it was\n"),
    ];
    for (launcher, handler, expected) in rows {
        let record = RECORD.replace("bash", &format!("{launcher} bash"));
        let sandbox = Sandbox::new();
        sandbox.program("terminal").write("agent", format!("{handler}\n{talk}"));
        let ran = sandbox.isolated_shell(&format!("./terminal {record}; exit")).exits(130);
        assert_eq!(ran.stdout, expected);
        assert_eq!(Recorded::after(&sandbox, ran).field(EVENTS, "interrupted"), true);
    }
}

#[test]
#[ignore = "needs user namespaces and script"]
fn ctrl_c_reaches_a_command_that_has_left_our_process_group() {
    let script = "{ await test -e ready; printf '\\3'; await test -e run.tgz; } |
        script -qec 'exec assay-diff record -o run.tgz timeout 600 sh agent' /dev/null";
    let sandbox = Sandbox::new();
    let ran = sandbox
        .write("agent", "exec perl -e 'open F, q(>ready); sleep 600'")
        .isolated_shell(script)
        .exits(130);
    assert_eq!(Recorded::after(&sandbox, ran).field(EVENTS, "interrupted"), true);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_signal_arrives_once_whether_it_is_sent_to_the_recorder_or_to_its_group() {
    let sandbox = Sandbox::new();
    sandbox.program("count");
    let direct = ["handler", "sigwait", "signalfd"].map(|way| format!("./count {way}"));
    // The shell ends at the signal, and leaves the program behind.
    for command in direct.into_iter().chain(["sh -c './count handler; :'".to_owned()]) {
        for target in ["$!", "-$!"] {
            let script = format!(
                "rm -f ready arrived; setsid assay-diff record -o run.tgz {command} &
                 await test -e ready; kill -TERM -- {target}; await test -e arrived
                 sleep 0.3; kill -USR1 $(grep -lx count /proc/[0-9]*/comm | cut -d/ -f3); wait"
            );
            assert_eq!(
                sandbox.isolated_shell(&script).exits(0).stdout,
                "1\n",
                "{command} {target}"
            );
        }
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_command_that_signals_its_own_group_was_not_interrupted() {
    let sandbox = Sandbox::new();
    sandbox.write("agent", "sleep 600 & trap : TERM; kill 0");
    let ran = sandbox.isolated_shell(&format!("setsid -w {RECORD}; exit")).exits(0);
    assert_eq!(Recorded::after(&sandbox, ran).field(EVENTS, "success"), true);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_blocked_call_ends_as_it_does_unrecorded_whatever_signal_comes() {
    let sandbox = Sandbox::new();
    sandbox.program("blocked");
    for seed in [1, 2] {
        let [plain, recorded] = ["", "assay-diff record -o run.tgz"].map(|recorder| {
            sandbox.isolated_shell(&format!("{recorder} ./blocked {seed}; exit")).exits(0).stdout
        });
        assert_has(
            &plain,
            &[
                "write, ignored: whole",
                "write, handled: short",
                "epoll, ignored: done",
                "epoll, handled: EINTR",
            ],
        );
        assert_eq!(Vec::from_iter(recorded.lines()), Vec::from_iter(plain.lines()));
    }
}

#[test]
#[ignore = "needs the C compiler's AddressSanitizer"]
fn a_program_with_a_leak_checker_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "int main(void) {}").shell("cc -fsanitize=address a.c").exits(0);
    let ran = sandbox
        .user_shell("ASAN_OPTIONS=detect_leaks=1 assay-diff record -o run.tgz ./a.out")
        .exits(0);
    assert_eq!(Recorded::after(&sandbox, ran).field(HEALTH, "kernel_layer"), "complete");
}
