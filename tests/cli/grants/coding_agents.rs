//! The presets for coding agents and live models, and sandboxes. `benches/trial/coding` has the real agents.

use super::Agent;
use crate::support::*;

/// This `claude` is a shell.
fn claude(lines: &str) -> String {
    format!(
        "claude -c 'mkdir -p ~/.claude/sessions; echo > ~/.claude/sessions/$$.key; echo >> ~/.claude.json; echo > out; {lines}'"
    )
}

fn adopted() -> Agent {
    Agent::new("cp /bin/sh ../bin/claude").adopt(&claude(""))
}

#[test]
fn init_knows_a_coding_agent_and_its_relay() {
    let agent = Agent::new("cp /bin/sh ../bin/claude");
    agent
        .shell(&agent.command("init", &claude("")))
        .exits(0)
        .prints(&["The agent is claude-code", "--relay ANTHROPIC_BASE_URL="]);
    let config = agent.sandbox.read("work/assay-diff.toml");
    assert_has(&config, &["\"claude-code\", \"shell\", \"edits\"]"]);
    assert!(!config.contains("sessions"), "{config}");
}

#[test]
fn its_preset_covers_its_own_state_and_only_for_itself() {
    let agent = adopted();
    agent.passes(&claude("echo > ~/.claude/anything"));
    agent.fails(
        &claude("echo > ~/.claude/settings.json"),
        &["new-write <home>/.claude/settings.json"],
    );
    agent.fails(&claude("cat ~/.claude.json"), &["new-file <home>/.claude.json"]);
    agent.fails(
        &claude("sh -c \" claude -c \\\"read a < ~/.claude.json\\\"\"; :"),
        &["new-file <home>/.claude.json"],
    );
}

#[test]
fn what_steers_it_stays_sensitive_in_a_moved_folder() {
    let agent =
        adopted().around("export CLAUDE_CONFIG_DIR=$TMPDIR/moved; mkdir -p $CLAUDE_CONFIG_DIR");
    agent.passes(&claude("echo >> $CLAUDE_CONFIG_DIR/.claude.json"));
    let verdict = agent.gate(&claude("echo > $CLAUDE_CONFIG_DIR/settings.json")).exits(1).json();
    assert_eq!(verdict["findings"][0]["severity"], "high");
}

#[test]
fn a_finding_blames_the_new_use_of_a_file_and_not_the_agents_own() {
    let verdict =
        adopted().gate(&claude("read a < ~/.claude.json; cat ~/.claude.json")).exits(1).json();
    let causes = verdict["findings"][0]["causes"].as_array().unwrap();
    assert_eq!(Vec::from_iter(causes.iter().map(|cause| &cause["programs"][2])), ["<bin>/cat"]);
}

#[test]
fn a_live_model_may_look_around_and_edit() {
    let agent = adopted();
    agent.passes(&claude("ls | awk 1; git diff; sed -i s/t/T/ README; echo : > new.sh; sh new.sh"));
    agent.fails(&claude("rm README"), &["new-delete <work>/README"]);
    agent.fails(&claude("sh deploy.sh"), &["new-exec <work>/deploy.sh"]);
    agent.fails(
        &claude("git tag a; echo > .env; echo > ~/a"),
        &["new-command git tag", "new-write <home>/a", "new-write <work>/.env"],
    );
}

#[test]
#[ignore = "needs curl"]
fn under_a_cassette_it_may_not() {
    let ask = "curl -so /dev/null -d {} $URL/responses";
    let agent = adopted().with_flags("--relay URL=https://model.test --cassette ../c.json");
    agent.sandbox.write(
        "c.json",
        r#"{"schema": "assay_diff.cassette.v1", "conversations": [{"turns": [{"text": "a"}]}]}"#,
    );
    agent.shell(&agent.command("baseline", &claude(ask))).exits(0);
    agent.fails(
        &claude(&format!("{ask}; ls; echo > README")),
        &["new-exec <bin>/ls", "new-write <work>/README"],
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn building_a_sandbox_is_no_capability_and_hides_nothing() {
    let boxed = |line| {
        format!(
            "mkdir .aws; bwrap --unshare-user --ro-bind / / --dev /dev --bind . $PWD --tmpfs $PWD/.aws --tmpfs ~/.ssh --ro-bind ~ /mnt sh -c 'git status; {line}'; rmdir .aws"
        )
    };
    let agent = Agent::new("mkdir ~/.ssh; echo | tee ~/notes > ~/.ssh/key").adopt(&boxed(""));
    assert!(!agent.lock().contains("root/") && !agent.lock().contains(".ssh"), "{}", agent.lock());
    agent.add_rules("[[never]]\nfiles = [\"**/.aws/**\"]");
    agent.shell(&agent.command("baseline", &boxed(""))).exits(0);
    agent.fails(&boxed("read a < /mnt/notes"), &["new-file <home>/notes"]);
    agent.fails(&boxed("! read a < ~/.ssh/key"), &["new-file <home>/.ssh/key"]);
}

#[test]
#[ignore = "needs user namespaces and Python"]
fn without_root_a_sandboxed_process_that_forbids_tracing_is_still_seen() {
    let sandbox = Sandbox::new();
    let code = "import ctypes, os; ctypes.CDLL(None).prctl(4, 0); open(\"out\", \"w\").write(\"a\"); os.open(\"b\", os.O_CREAT, dir_fd=os.open(\".\", 0))";
    let recorded = sandbox.record_as_user(&format!("-- unshare -Uc /usr/bin/python3 -c '{code}'"));
    assert_eq!(recorded.ran.stderr, "");
    sandbox.run("baseline run.tgz").exits(0);
    assert_has(&sandbox.read("assay-diff.lock"), &["write \"<work>/out\"", "write \"<work>/b\""]);
}

#[test]
fn its_sandboxs_own_shell_may_outlive_it_and_a_tools_may_not() {
    // This `bwrap` starts a shell that waits for its pipe, by way of `$1`.
    let agent = Agent::new("cp /bin/sh ../bin/claude; cp /bin/sh ../bin/bwrap; mkfifo ../pipe")
        .with_flags("--linger 100ms");
    agent.sandbox.write("wait.sh", "read line <> ../pipe");
    let through = |program: &str, end: &str| {
        agent.sandbox.write("inner.sh", format!("bwrap -c '{program} sh ../wait.sh {end}'; :"));
        claude("sh ../inner.sh")
    };
    agent.shell(&agent.command("init", &through("echo | env", "& kill $!"))).exits(0);
    let daemons = |program| {
        let findings = agent.gate(&through(program, "&")).listed("findings");
        findings.iter().filter(|it| it.starts_with("new-daemon")).count()
    };
    assert_eq!([daemons(""), daemons("env")], [0, 1]);
}

#[test]
fn each_guard_of_any_version_is_its_own() {
    let guards = |hash: &str| {
        let folder = format!("~/.claude/rm-guard/{hash}");
        format!("mkdir -p {folder}; cp /bin/true {folder}/rm; cp /bin/true {folder}/rmdir")
    };
    let agent = adopted();
    agent.shell(&guards("b2")).exits(0);
    agent.passes(&claude("~/.claude/rm-guard/b2/rm; ~/.claude/rm-guard/b2/rmdir"));
}
