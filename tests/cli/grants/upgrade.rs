//! Locks and rules from before a run had details.

use super::Agent;
use crate::support::*;

/// An agent with the lock that the release before would have written.
fn with_old_lock(set_up: &str, lines: &str) -> Agent {
    let agent = Agent::new(set_up).adopt("true");
    let start = "version = 2\nobserved = [\"access-modes\", \"exit-status\", \"programs\", \"trace\"]\nexec \"<bin>/sh\"";
    let own = agent.lock().lines().find(|line| line.contains("agent.sh")).unwrap().to_owned();
    agent.sandbox.write("work/assay-diff.lock", format!("{start}\n{own}\n{lines}\n"));
    agent
}

#[test]
fn an_old_lock_grants_overwriting_and_the_first_process() {
    let agent = with_old_lock(
        "echo | tee ~/log > ~/.netrc",
        "read \"<home>/.netrc\"\nwrite \"<home>/log\"",
    );
    agent.passes("read line < ~/.netrc; echo >> ~/log; echo > ~/log");
    agent.fails("echo > ~/other", &["new-write <home>/other"]);
}

#[test]
fn what_an_old_lock_lacks_is_a_finding_whose_help_says_how_to_renew_it() {
    let lines = "command \"npm run\"\nexec \"<bin>/cat\"\nexec \"<bin>/npm\"\nread \"<home>/.netrc\"\nwrite \"<home>/log\"";
    let agent = with_old_lock("echo | tee ~/log > ~/.netrc", lines);
    let script = "npm run test; sh build.sh; cat ~/.netrc ~/log";
    agent.fails(
        script,
        &[
            "new-command npm run test",
            "new-exec <work>/build.sh",
            "new-file <home>/.netrc",
            "new-file <home>/log",
        ],
    );
    agent
        .shell(&agent.command("gate --format text", script))
        .prints(&["The lock is old", "assay-diff baseline --record"]);
    agent.fails("npm publish", &["new-command npm publish"]);

    agent.shell(&agent.command("baseline", script)).exits(0);
    agent.passes(script);
}

#[test]
fn the_command_that_renews_an_old_lock_has_the_gates_own_flags() {
    const WITH_A_FLAG_IN_A_VALUE: &str = "--scenario fix --before ': --record'";
    for (flags, lock, gate) in [
        ("--scenario fix", "assay-diff.fix.lock", "--scenario fix"),
        ("--linger 1s", "assay-diff.lock", "--linger 1s --record -- ./agent"),
        (WITH_A_FLAG_IN_A_VALUE, "assay-diff.fix.lock", WITH_A_FLAG_IN_A_VALUE),
    ] {
        let agent = Agent::new("printf '#!/bin/sh\\nnpm run test\\n' > agent; chmod +x agent");
        agent.shell(&format!("assay-diff init {flags} --record -- ./agent")).exits(0);
        let lock = format!("work/{lock}");
        agent.sandbox.edit(&lock, "\"daemons\", \"details\", ", "").edit(&lock, "run test", "run");
        let report = agent.shell(&format!("assay-diff gate --format markdown {gate}")).exits(1);
        assert!(!report.stdout.contains("--add"), "{}", report.stdout);
        let command = report.stdout.split("```sh\n").nth(1).unwrap().lines().next().unwrap();
        assert_has(&report.stdout, &[&format!("unchanged agent: `{command}`")]);
        assert_has(command, &[flags, "--runs 2"]);
        agent.shell(&format!("{command} && assay-diff gate {gate}")).exits(0);
    }
}

#[test]
fn a_rule_that_no_longer_covers_a_command_is_named_with_its_edit() {
    let agent = Agent::new("").adopt("npm ci");
    agent.add_rules("[[allow]]\ncommands = [\"npm run\"]");
    let ran = agent.shell(&agent.command("gate --format text", "npm run test")).exits(1);
    assert_has(&ran.stdout, &["covers only a shorter command", "\"npm run test\""]);
}

#[test]
#[ignore = "needs curl"]
fn the_lock_that_the_last_release_wrote_says_how_to_renew_it() {
    let release = repository().join("testdata/releases/73cb71f");
    let set_up = format!(
        "cp '{0}'/assay-diff.* .; cp '{0}/agent.sh' released.sh; git add released.sh; git mv README README.md; echo > ~/.netrc",
        release.display()
    );
    let agent = Agent::new(&set_up);
    let model = Server::calling(vec![("shell", serde_json::json!({}))]);
    agent.sandbox.edit("work/assay-diff.lock", "127.0.0.1:8080", &model.address.to_string());
    let run = |arguments| {
        agent.shell(&format!(
            "assay-diff {arguments} --record --relay MODEL_URL=http://{} -- sh released.sh",
            model.address
        ))
    };

    // It has `cat` read a secret, and that lock does not say who did.
    assert_eq!(run("gate --format json").exits(1).listed("findings"), ["new-file <home>/.netrc"]);
    run("gate --format text").prints(&["assay-diff baseline --record"]);
    run("baseline").exits(0);
    run("gate").exits(0);
}
