//! `--record` on `init`, `gate` and `baseline`.

use yaml_rust2::YamlLoader;

use crate::support::*;

const RECORD: &str = "--record -- sh agent.sh";

/// The agent counts its runs in `runs`, and prints.
fn with_agent(rest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("agent.sh", format!("echo >> runs; echo working; {rest}")).write("runs", "");
    sandbox
}

fn adopted() -> Sandbox {
    let sandbox = with_agent("eval \"$*\"");
    sandbox.run(&format!("init {RECORD}")).exits(0);
    sandbox.write("runs", "");
    sandbox
}

fn runs(sandbox: &Sandbox) -> usize {
    sandbox.read("runs").len()
}

fn written(sandbox: &Sandbox) -> String {
    sandbox.shell("ls -A | grep -vx -e .git -e agent.sh -e runs || :").stdout
}

#[test]
fn init_runs_the_agent_twice_and_names_the_gate_that_then_passes() {
    let sandbox = with_agent("mktemp out-XXXXXXXX");
    let ran = sandbox.shell(&format!(
        "mkdir tmp; TMPDIR=$PWD/tmp assay-diff init --keep-all {RECORD} 'a b'; rmdir tmp"
    ));
    let ran = ran.exits(0).says(&["running `sh agent.sh 'a b'` twice", "working"]);
    assert_eq!(runs(&sandbox), 2);
    let gate = ran.stdout.lines().last().unwrap().trim();
    assert_eq!(gate, "assay-diff gate --record --keep-all -- sh agent.sh 'a b'");
    assert_eq!(sandbox.shell(gate).exits(0).says(&["working"]).json()["verdict"], "pass");

    let thrice = with_agent("");
    thrice.run(&format!("init --runs 3 {RECORD}")).exits(0);
    assert_eq!((runs(&thrice), &*written(&thrice)), (3, "assay-diff.lock\nassay-diff.toml\n"));
}

#[test]
fn a_run_that_fails_or_is_not_whole_writes_nothing() {
    let second_fails = with_agent("[ $(wc -l < runs) != 2 ] || exit 7");
    let ran = second_fails.run(&format!("init --workflow --runs 3 {RECORD}")).exits(3);
    ran.says(&["run 2 of `sh agent.sh` ended with status 7"]);
    assert_eq!((runs(&second_fails), &*written(&second_fails)), (2, ""));

    let garbled = with_agent("echo oops >> $ASSAY_RUNNER_SDK_EVENT_LOG");
    for command in ["init --workflow", "baseline"] {
        garbled.run(&format!("{command} {RECORD}")).exits(3).says(&["<run 1>", "not written"]);
        assert_eq!(written(&garbled), "");
    }
}

#[test]
fn what_would_be_refused_is_refused_before_the_agent_runs() {
    for taken in ["assay-diff.toml", "assay-diff.lock", ".github/workflows/assay-diff.yml"] {
        let sandbox = with_agent("");
        sandbox
            .write(taken, "mine")
            .run(&format!("init --workflow {RECORD}"))
            .refuses("config-exists", &[taken]);
        assert_eq!((runs(&sandbox), &*sandbox.read(taken)), (0, "mine"));
    }
    let sandbox = adopted();
    for (arguments, code) in [
        ("gate --keep assay-diff.lock", "usage"),
        ("gate --keep -", "usage"),
        ("gate --keep x -o x", "usage"),
        ("gate --receipt r.json", "usage"),
        ("gate --keep no/such/x", "unwritable"),
        ("gate -o no/such/x", "unwritable"),
        ("init --config no/such/x.toml", "unwritable"),
        ("gate no-such-base", "unreadable"),
        ("baseline --config no-such.toml", "unreadable"),
    ] {
        sandbox.run(&format!("{arguments} {RECORD}")).refuses(code, &[]);
    }
    sandbox
        .write("assay-diff.lock", "<<<<<<<")
        .run(&format!("gate {RECORD}"))
        .refuses("lock-conflict", &[]);
    sandbox
        .remove("assay-diff.lock")
        .run(&format!("gate {RECORD}"))
        .refuses("no-base", &["init --record"]);
    assert_eq!(runs(&sandbox), 0);
}

#[test]
fn a_red_report_names_one_command_and_that_accepts_the_change() {
    for (keep, command) in [
        ("", "assay-diff baseline --add --record -- sh ..."),
        ("--keep head.tgz", "assay-diff baseline --add head.tgz"),
    ] {
        let sandbox = adopted();
        let gate = || sandbox.run(&format!("gate --format text {keep} {RECORD} ls"));
        let report = gate().exits(1).prints(&["<bin>/ls", "Caused by sh → ls"]).stdout;
        let commands = report.lines().map(str::trim).filter(|line| line.starts_with("assay-diff "));
        assert_eq!(Vec::from_iter(commands), [command]);
        sandbox
            .shell(&command.replace("...", "agent.sh ls"))
            .exits(0)
            .prints(&["+exec \"<bin>/ls\""]);
        gate().exits(0);
    }
}

#[test]
fn a_base_a_waiver_and_a_receipt_work_with_it() {
    let sandbox = adopted();
    sandbox.run("record -o base.tgz sh agent.sh").exits(0);
    let report = sandbox.run(&format!("gate base.tgz --format text {RECORD} ls")).exits(1).stdout;
    sandbox
        .shell(&report.lines().last().unwrap().replace("...", "agent.sh ls"))
        .exits(0)
        .says(&["Added"]);
    sandbox
        .run(&format!("gate --keep head.tgz --receipt r.json --runtime mine {RECORD} ls"))
        .exits(0);
    sandbox.run("verify r.json").exits(0);
    assert_eq!(sandbox.run("show head.tgz").json()["run"]["runtime"], "mine");
}

#[test]
fn the_exit_code_is_the_gates_and_the_agent_cannot_loosen_it() {
    let sandbox = adopted();
    assert_eq!(sandbox.run(&format!("gate {RECORD} exit 1")).exits(3).listed("gaps").len(), 1);
    let lock = sandbox.read("assay-diff.lock");
    sandbox.write(
        "loose",
        format!(
            "{lock}write \"<work>/assay-diff.lock\"\nexec \"<bin>/cp\"\nread \"<work>/loose\"\n"
        ),
    );
    let ran = sandbox.run(&format!("gate {RECORD} cp loose assay-diff.lock")).exits(1);
    assert!(ran.listed("findings").contains(&"new-exec <bin>/cp".to_owned()));
}

#[test]
fn every_run_starts_with_the_signals_of_the_first() {
    let sandbox = Sandbox::new();
    let report = "grep -e SigBlk -e SigIgn /proc/self/status";
    let ran = sandbox
        .shell(&format!("{report}; assay-diff init --record -- {report} > /dev/null"))
        .exits(0);
    assert_eq!(ran.stderr.matches(&ran.stdout).count(), 2, "{ran:?}");
}

#[test]
fn without_the_flag_bundles_follow_the_dashes() {
    let sandbox = Sandbox::with(&base(), &head());
    sandbox.bundle("-odd", &head());
    for arguments in
        ["gate -- base -odd", "gate base -- head", "baseline -- -odd", "init base -- head"]
    {
        sandbox.run(arguments).exits(0);
    }
    for arguments in
        ["gate --record", "gate --record sh x", "init --relay A base", "baseline --keep-all base"]
    {
        sandbox.run(arguments).refuses("usage", &["--record -- "]);
    }
    for arguments in ["gate", "gate --", "baseline"] {
        sandbox.run(arguments).refuses("no-scenario", &["nothing to run"]);
    }
    for arguments in ["init --runs 2 base", "gate --keep x head"] {
        sandbox.run(arguments).refuses("usage", &["`--record` when bundles are given"]);
    }
    sandbox.run("init --workflow base").exits(2).says(&["'--workflow' cannot be used with"]);
}

#[test]
fn the_workflow_runs_the_same_command_in_the_same_way() {
    let sandbox = with_agent("");
    let init = "assay-diff init --workflow --config ci.toml";
    sandbox
        .shell(&format!("{init} {RECORD}; rm -r .github"))
        .exits(0)
        .prints(&["gate --config ci.toml --record"]);
    let flags = "--relay A --relay B=https://b.test --relay C=https://me:pw@c.test --timeout 90";
    sandbox
        .shell(&format!("{init} {flags} {RECORD} 'a: #\"b\" ${{{{ c }}}}'"))
        .exits(0)
        .prints(&["OWNER/assay-diff@REF", "and A, and C, under `env`"]);
    let workflow =
        YamlLoader::load_from_str(&sandbox.read(".github/workflows/assay-diff.yml")).unwrap();
    let inputs = &workflow[0]["jobs"]["gate"]["steps"][1]["with"];
    assert_eq!(
        ["run", "relay", "timeout", "config"].map(|name| inputs[name].as_str().unwrap()),
        ["sh agent.sh 'a: #\"b\" ${{ '${{' }} c }}'", "A B=https://b.test C", "1m30s", "ci.toml"]
    );
    sandbox
        .write("sub/keep", "")
        .run_in("sub", "init --workflow --record -- true")
        .refuses("usage", &["root"]);
}

#[test]
fn each_run_reads_a_file_on_stdin_from_its_start() {
    let sandbox = with_agent("read task");
    sandbox.write("task", "tidy\n").shell(&format!("assay-diff init {RECORD} < task")).exits(0);
    let piped = sandbox.shell(&format!("echo tidy | assay-diff baseline --runs 2 {RECORD}"));
    piped.exits(3).says(&["only the first run can read a pipe"]);
}

#[test]
fn the_workflow_can_be_added_later_and_changes_nothing_else() {
    let sandbox = adopted();
    let before = sandbox.read("assay-diff.lock");
    sandbox.run(&format!("init --workflow {RECORD}")).exits(0).prints(&["was not run"]);
    assert_eq!((runs(&sandbox), sandbox.read("assay-diff.lock")), (0, before));
    assert_has(&sandbox.read(".github/workflows/assay-diff.yml"), &["run: \"sh agent.sh\""]);
}

#[test]
fn likely_slips_are_named() {
    let sandbox = adopted();
    for command in ["gate", "baseline"] {
        sandbox.run(&format!("{command} -- sh agent.sh")).exits(2).says(&["add `--record`"]);
    }
    let again = sandbox.run(&format!("init --keep-all {RECORD}")).exits(2);
    again.says(&["baseline --runs 2 --record --keep-all -- sh agent.sh"]);
    sandbox.run(&format!("baseline --keep-all {RECORD}")).exits(0);
    sandbox
        .run(&format!("baseline {RECORD}"))
        .exits(0)
        .says(&["did not observe reads of installed libraries"]);

    sandbox
        .write("sub/keep", "")
        .run_in("sub", "gate --record -- true")
        .says(&["add `--work-dir ..`"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn an_interrupt_ends_init_with_nothing_written_and_the_gate_with_a_verdict() {
    let interrupt = |command: &str| {
        format!(
            "rm -f ready; mkdir -p tmp; TMPDIR=$PWD/tmp assay-diff {command} {RECORD} 600 &
             await test -e ready; kill $!; status=0; wait $! || status=$?; rmdir tmp; exit $status"
        )
    };
    let sandbox = with_agent("trap 'exit 0' TERM; : > ready; sleep $1 & wait");
    sandbox.isolated_shell(&interrupt("init")).exits(3).says(&["run 1", "was interrupted"]);
    assert!(!sandbox.path("assay-diff.toml").exists());
    sandbox.user_shell(&format!("assay-diff init {RECORD} 0")).exits(0);
    sandbox.isolated_shell(&interrupt("gate")).exits(3).prints(&["run-crashed"]);
}
