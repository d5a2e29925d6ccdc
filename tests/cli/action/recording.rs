//! The Action with the input `run`.

use super::*;

/// The base branch's lock is of an agent that reads its notes, and then runs `$EXTRA`.
fn adopted() -> Runner {
    Runner::with_base(
        "rm assay-diff.*; echo hi > notes; echo 'cat notes; eval \"${EXTRA:-}\"' > agent.sh; git add -A
         HOME=$PWD/../home assay-diff init --record -- sh agent.sh",
        "true",
    )
}

fn run(runner: &Runner, extra: &str) -> Job {
    runner.run(&[("run", "sh agent.sh"), ("env.EXTRA", extra)])
}

#[test]
fn a_pass_a_fail_and_a_crash_each_give_a_bundle_and_a_page() {
    let runner = adopted();
    let cases = [("", 0, "pass"), ("cat ~/.netrc || :", 1, "fail"), ("exit 7", 3, "inconclusive")];
    for (extra, code, verdict) in cases {
        let job = run(&runner, extra).ends(code, verdict);
        runner.sandbox.run(&format!("validate {}", job.outputs["bundle-file"])).exits(0);
        assert_has(
            &runner.sandbox.read(&job.outputs["html-file"]),
            &[&format!("<b>{verdict}</b>")],
        );
        job.ran.prints(&["\nhi\n"]);
    }
    let job = run(&runner, "cat ~/.netrc || :");
    assert_has(&job.summary, &["`<home>/.netrc` · `sh` → `cat`", "baseline --add head.tar.gz\n"]);
    let missing = runner.run(&[("run", "no-such-agent"), ("fail", "false")]).ends(2, "error");
    assert_has(&missing.summary, &["no-such-agent", "not found"]);
    assert_eq!(missing.outputs["bundle-file"], "");
}

#[test]
fn only_a_command_that_needs_a_shell_gets_one() {
    let runner = adopted();
    for plain in ["sh agent.sh\n", r#"sh 'agent.sh' "it's \"a (b)\"" '$1 | x' a\ b"#] {
        runner.run(&[("run", plain)]).ends(0, "pass");
    }
    let with_variables = [
        ("run", r#"sh agent.sh "$KEY" --a="${KEY}"b"#),
        ("env.KEY", "x $(y)"),
        ("env.EXTRA", "echo \"$#:$*\""),
    ];
    runner.run(&with_variables).ends(0, "pass").ran.prints(&["2:x $(y) --a=x $(y)b"]);
    for script in [
        "sh agent.sh && :",
        "A=1 sh agent.sh",
        "sh agent.sh \"$RANDOM\"",
        "sh agent.sh $HOME",
        ":\nsh agent.sh",
        "exec sh agent.sh",
    ] {
        let job = runner.run(&[("run", script)]).ends(1, "fail");
        assert_has(&job.summary, &["<bin>/bash"]);
        job.ran.prints(&["\nhi\n"]);
    }
}

#[test]
fn no_process_of_the_agents_step_has_the_token() {
    let runner = adopted();
    let ancestors = "pid=$$; for up in 1 2 3 4; do tr '\\0' '\\n' < /proc/$pid/environ; pid=$(cut -d' ' -f4 /proc/$pid/stat); done";
    let log = run(&runner, &format!("({ancestors}) > ../seen; env > ../own")).ran.stdout;
    let [seen, own] = ["seen", "own"].map(|name| runner.sandbox.read(name));
    assert!(seen.contains("GATE_WORK=") && !seen.contains("job-token"), "{seen}");
    assert!(!own.contains("INPUT_") && !own.contains("GATE_"), "{own}");
    assert!(!log.contains("kept a token"));

    runner
        .sandbox
        .shell("git -C 'work space' config http.https://github.com/.extraheader x")
        .exits(0);
    run(&runner, "").ran.prints(&["::warning ", "persist-credentials: false"]);
}

#[test]
fn the_agent_can_issue_no_workflow_command() {
    let runner = adopted();
    let job = run(
        &runner,
        "echo ::add-mask::agent; echo ::error::agent >&2; env; printf '##[error]agent'
         for file in $GITHUB_ENV $GITHUB_OUTPUT $GITHUB_STEP_SUMMARY; do echo BASH_ENV=agent >> $file; done",
    );
    let job = job.ends(1, "fail");
    assert!(!job.summary.contains("BASH_ENV"));
    let (before, rest) = job.ran.stdout.split_once("::stop-commands::").unwrap();
    let (secret, rest) = rest.split_once('\n').unwrap();
    let (stopped, after) = rest.split_once(&format!("\n::{secret}::\n")).unwrap();
    assert_has(stopped, &["::add-mask::agent", "::error::agent", "##[error]agent"]);
    assert!(secret.len() == 32 && !stopped.contains(secret));
    assert_eq!([before, &job.ran.stderr], ["", ""]);
    assert!(
        after.starts_with("::error file=assay-diff.lock") && !after.contains("::agent"),
        "{after}"
    );
}

#[test]
fn the_agent_cannot_swap_the_binary_the_config_or_the_lock_that_judge_it() {
    let runner = adopted();
    let loosen = "echo 'exit 0' > ../new; chmod +x ../new; mv ../new ../judge; rm -r assay-diff.lock .git
        printf '[[allow]]\\nfiles=[\"**\"]\\nexecs=[\"**\"]\\naccess=\"write\"\\nreason=\"x\"' > assay-diff.toml";
    runner.sandbox.shell("cp -R 'work space' pristine").exits(0);
    for config_from in ["base", "head"] {
        runner
            .sandbox
            .shell(&format!(
                "rm -r 'work space'; cp -R pristine 'work space'; ln -sf '{BINARY}' judge"
            ))
            .exits(0);
        let given = [
            ("run", "sh agent.sh"),
            ("env.EXTRA", loosen),
            ("binary", "../judge"),
            ("config-from", config_from),
        ];
        assert_has(&runner.run(&given).ends(1, "fail").summary, &["<bin>/chmod"]);
    }
}

#[test]
fn each_relay_variable_points_at_a_relay() {
    let urls = [("env.A", "http://127.0.0.1:1/a")];
    let given = [
        ("run", "sh agent.sh"),
        ("relay", "A, B=http://127.0.0.1:1/b?*\n"),
        ("env.EXTRA", "echo url $A; echo url $B"),
    ];
    let log = adopted().run(&[&urls[..], &given].concat()).ends(3, "inconclusive").ran.stdout;
    assert_eq!(log.matches("url http://127.").count(), 2, "{log}");
    assert!(!log.contains("url http://127.0.0.1:1/"), "{log}");
}

#[test]
fn in_another_users_checkout_the_agents_git_is_not_tied_to_it() {
    let runner = adopted();
    runner.sandbox.write("home/.gitconfig", FETCH_AS_OWNER);
    let extra = ("env.EXTRA", "echo \"dir=${GIT_DIR:-}\"");
    runner
        .run(&[("run", "sh agent.sh"), extra, OTHER_OWNER])
        .ends(0, "pass")
        .ran
        .prints(&["dir=\n"]);
}

#[test]
fn the_time_limits_reach_the_recorder() {
    let runner = adopted();
    for input in ["timeout", "linger"] {
        let job = runner.run(&[("run", "sh agent.sh"), (input, "soon")]).ends(2, "error");
        job.ran.prints(&[&format!("--{input} <DURATION>")]);
    }
}
