//! The command behaves as it does untraced, and where the tracer loses sight it says so.

use serde_json::json;

use crate::support::*;

fn act(name: &str) -> (Sandbox, Recorded) {
    let sandbox = Sandbox::new();
    let recorded = sandbox.program("process").record_as_user(&format!("./process {name}"));
    assert_eq!(recorded.ran.code, Some(0), "{name}: {:?}", recorded.ran);
    (sandbox, recorded)
}

#[track_caller]
fn assert_whole(recorded: &Recorded) {
    let health = ["kernel_layer", "cgroup_correlation"].map(|key| recorded.field(HEALTH, key));
    assert_eq!(health, ["complete", "clean"], "{:?}", recorded.ran);
}

#[test]
fn it_needs_neither_root_nor_anything_on_path() {
    let sandbox = Sandbox::new();
    let ran = sandbox.user_shell("PATH=.bin assay-diff record -o run.tgz /bin/sh -c 'echo > made'");
    assert_eq!(Recorded::after(&sandbox, ran.exits(0)).touched(&sandbox), ["write made"]);
    assert_ne!(sandbox.user_shell("id -u").stdout, "0\n");
}

#[test]
fn the_command_inherits_what_it_would_have() {
    let sandbox = Sandbox::new();
    let probes = ["grep -E '^(SigBlk|SigIgn|Umask)' /proc/self/status", "ls /proc/self/fd"];
    for signals in ["--default-signal", "--ignore-signal=PIPE,HUP,CHLD --block-signal=TERM,ALRM"] {
        for probe in probes {
            let [plain, recorded] = ["", "assay-diff record -o run.tgz --policy-decision-log fifo"]
                .map(|record| {
                    format!("rm -f fifo; mkfifo fifo; env {signals} {record} {probe} 7< /dev/null")
                })
                .map(|script| sandbox.user_shell(&script).exits(0).stdout);
            assert_eq!(plain, recorded);
        }
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn privileges_are_given_up_only_where_the_filter_needs_it() {
    let record = "assay-diff record -o run.tgz grep NoNewPrivs /proc/self/status";
    let sandbox = Sandbox::new();
    sandbox.user_shell(record).prints(&["\t1"]);
    let plain = sandbox.user_shell("grep NoNewPrivs /proc/self/status").stdout;
    sandbox.user_shell(&format!("unshare -Ur {record}")).prints(&[&plain]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_child_that_we_had_before_is_not_waited_for() {
    Sandbox::new()
        .isolated_shell("(sleep 600 & exec assay-diff record -o run.tgz true); echo done")
        .prints(&["done"]);
}

#[test]
fn a_thread_or_a_vfork_can_start_a_relative_program() {
    for how in ["thread_exec", "vfork_exec"] {
        let sandbox = Sandbox::new();
        sandbox.program("process").script("first", "exec ./second").script("second", ": > made");
        let recorded = sandbox.record_as_user(&format!("./process {how} ./first"));
        let expected = [
            "exec first",
            "exec process",
            "exec second",
            "read first",
            "read second",
            "write made",
        ];
        assert_eq!(recorded.touched(&sandbox), expected);
        assert_whole(&recorded);
    }
}

#[test]
fn a_call_that_a_signal_cuts_short_fails_only_if_it_is_not_restarted() {
    for (name, status) in [("restarted", "success"), ("interrupted", "error")] {
        let (sandbox, recorded) = act(name);
        let mut reads = recorded.records(KERNEL);
        reads.retain(|event| {
            event["value"] == json!(sandbox.path("fifo")) && event["access_mode"] == "read"
        });
        assert_eq!(Vec::from_iter(reads.iter().map(|event| &event["status"])), [status]);
    }
}

#[test]
fn a_filter_of_its_own_works_as_it_does_untraced() {
    let (sandbox, recorded) = act("own_filter");
    assert_eq!(recorded.touched(&sandbox), ["exec process", "write made"]);
    assert_whole(&recorded);
}

#[test]
fn a_bad_pointer_or_descriptor_is_the_program_s_own_affair() {
    assert_whole(&act("bad_pointers").1);
}

#[test]
fn each_blind_spot_is_one_drop_with_its_reason() {
    let mut rows = vec![
        ("undumpable", "could not be read"),
        ("untraced", "untraced child"),
        ("listener", "seccomp listener"),
        ("other_family", "neither IP nor local"),
    ];
    if cfg!(target_arch = "x86_64") {
        rows.extend([("abi_i386", "another architecture"), ("abi_x32", "another architecture")]);
    }
    for (name, reason) in rows {
        let (_, recorded) = act(name);
        assert_eq!(recorded.field(HEALTH, "ringbuf_drops"), 1, "{name}");
        recorded.ran.says(&["poor-recording", reason]);
    }
}

#[test]
fn io_uring_is_missing_unless_it_is_asked_for() {
    let (sandbox, refused) = act("ring");
    assert_eq!(refused.ran.stdout, "Function not implemented\n");
    let plain = sandbox.user_shell("./process ring").stdout;
    let allowed = sandbox.record_as_user("--io-uring ./process ring");
    assert_eq!(allowed.ran.stdout, plain);
    let is_noted = |recorded: &Recorded| {
        recorded.field(HEALTH, "notes").to_string().contains("io_uring_used:")
    };
    assert_eq!([is_noted(&refused), is_noted(&allowed)], [false, plain == "a ring\n"]);
    assert_whole(&allowed);
}

#[test]
#[ignore = "needs Node"]
fn node_falls_back_from_io_uring_to_calls_that_are_seen() {
    let sandbox = Sandbox::new();
    let ran = sandbox.write("key", "s3cret").shell(
        "UV_USE_IO_URING=1 assay-diff record -o run.tgz \
         node -e 'fs.readFile(`key`, `utf8`, (_, key) => console.log(key))'",
    );
    let recorded = Recorded::after(&sandbox, ran.prints(&["s3cret"]));
    assert!(recorded.touched(&sandbox).contains(&"read key".to_owned()));
    assert_whole(&recorded);
}

#[test]
#[ignore = "needs user namespaces"]
fn fifty_runs_of_a_racy_program_give_one_lock() {
    let script = "for run in {1..50}; do
        rm -f assay-diff.lock
        assay-diff record -o run.tgz ./racy
        assay-diff baseline run.tgz >&2
        cksum < assay-diff.lock
    done | sort -u | wc -l";
    assert_eq!(Sandbox::new().program("racy").isolated_shell(script).exits(0).stdout, "1\n");
}

#[test]
fn repeated_opens_take_no_more_memory() {
    let sandbox = Sandbox::new();
    let peak = "grep VmHWM /proc/$PPID/status";
    let script = format!("./repeat 2000 10; {peak}; ./repeat 20000 10; {peak}");
    let stdout = sandbox.program("repeat").record_as_user(&format!("sh -c '{script}'")).ran.stdout;
    let peaks: Vec<u32> = stdout.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    assert!(peaks[1] - peaks[0] < 500, "{stdout}");
}
