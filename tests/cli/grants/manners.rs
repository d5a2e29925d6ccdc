//! A base grants only the sort of write or command, the mode change or the signal that it had.

use serde_json::json;

use super::{Agent, ENTER};
use crate::support::*;

#[test]
fn a_write_that_leaves_the_contents_grants_no_other() {
    let writes = [
        ("chmod +x ~/a", "write \"<home>/a\" as \"mode\"\n"),
        ("touch ~/a", "write \"<home>/a\" as \"touch\"\n"),
        ("chown $(id -u) ~/a", "write \"<home>/a\" as \"attributes\"\n"),
        (": >> ~/a", "append \"<home>/a\"\n"),
    ];
    let overwrites =
        [": > ~/a", "dd of=$HOME/a conv=notrunc < README", "cp README ~/b; mv ~/b ~/a"];
    for (base, line) in writes {
        let agent = Agent::new("echo old > ~/a").adopt(base);
        assert_has(&agent.lock(), &[line]);
        agent.add_rules("[[allow]]\nexecs = [\"<bin>/*\"]");
        for head in writes.map(|(head, _)| head).into_iter().chain(overwrites) {
            if head != base {
                agent.fails(&format!("{base}; {head}"), &["new-write <home>/a"]);
            }
        }
    }
}

#[test]
fn overwriting_grants_every_lesser_write_in_one_line() {
    let agent = Agent::new("echo old > ~/a").adopt("touch ~/a; chmod +x README; : > ~/a");
    assert_eq!(agent.lock().matches("<home>/a").count(), 1, "{}", agent.lock());
    agent.passes("chmod +x README ~/a; : >> ~/a");
}

#[test]
fn making_a_file_by_touching_it_grants_no_contents() {
    let agent = Agent::new("").with_flags("--before 'rm -f ~/a'").adopt("touch ~/a");
    agent.passes("touch -d yesterday ~/a").fails("touch ~/a; echo > ~/a", &["new-write <home>/a"]);
}

#[test]
fn adding_a_run_joins_its_manners_with_the_locks() {
    let agent = Agent::new("touch ~/a ~/b").adopt("touch ~/a; : > ~/b; chmod +x README");
    let more = "touch ~/b; chmod +x ~/a README";
    agent.shell(&agent.command("baseline --add", more)).exits(0);
    agent.passes(&format!("{more}; touch ~/a; : > ~/b"));
    agent.fails(&format!("{more}; : > ~/a"), &["new-write <home>/a"]);
}

#[test]
fn a_dry_run_grants_no_real_one_but_the_real_one_grants_it() {
    for (dry, real) in [
        ("npm publish --dry-run", "npm publish"),
        ("kubectl delete --help", "kubectl delete"),
        ("kubectl apply --dry-run=client", "kubectl apply --dry-run=none"),
    ] {
        let agent = Agent::new("").adopt(dry);
        let command = real.trim_end_matches(" --dry-run=none");
        agent.fails(real, &[&format!("new-command {command}")]);
        agent.shell(&agent.command("baseline", real)).exits(0);
        agent.passes(dry);
    }
}

#[test]
fn one_mode_change_grants_no_other() {
    let agent =
        Agent::new("touch out").with_flags("--before 'chmod 644 out'").adopt("chmod 666 out");
    assert_has(&agent.lock(), &["chmod \"<work>/out\" as \"writable-by-all\"\n"]);
    agent.passes("chmod 646 out");
    for head in ["chmod 4755 out", "chmod 2666 out", "chmod 666 out; chown 4242 out || true"] {
        let findings = agent.gate(head).exits(1).listed("findings");
        assert!(findings.contains(&"new-chmod <work>/out".to_owned()), "{head}: {findings:?}");
    }
    let report = agent.shell(&agent.command("gate --format text", "chmod 4755 out")).exits(1);
    assert_has(&report.stdout, &["only as `writable-by-all`", "`set-user-id`"]);
}

#[test]
fn the_diff_show_and_every_report_name_a_new_manner() {
    let agent = Agent::new("touch f g h");
    for (name, script) in [
        ("base", "touch f; chmod 666 g; : > h; npm publish --dry-run"),
        ("head", "touch f h; : > f; chmod 4644 g; npm publish"),
    ] {
        agent.shell(&format!("assay-diff record -o ../{name} sh -c '{script}'")).exits(0);
    }
    let run = |arguments: &str| agent.shell(&format!("assay-diff {arguments}"));
    assert_eq!(
        run("diff ../base ../head").exits(0).json()["new_manners"],
        json!([
            { "kind": "chmod", "value": "<work>/g", "base": ["writable-by-all"], "head": ["set-user-id"] },
            { "kind": "command", "value": "npm publish", "base": ["dry-run"], "head": [] },
            { "kind": "write", "value": "<work>/f", "base": ["touch"], "head": [] },
        ])
    );
    assert_eq!(run("diff ../base ../base").exits(0).json().get("new_manners"), None);
    for format in ["text", "markdown", "html"] {
        let diff = run(&format!("diff ../base ../head --format {format}")).exits(0);
        assert_has(&diff.stdout, &["3 in a new manner", "(as set-user-id)"]);
        assert_has(&run(&format!("show ../base --format {format}")).stdout, &["(as dry-run)"]);
    }
    for format in ["text", "json", "markdown", "html", "sarif", "junit", "github"] {
        let report = run(&format!("gate ../base ../head --format {format}")).exits(1);
        assert_has(&report.stdout, &["new mode change (as set-user-id)"]);
    }
}

#[test]
fn a_rule_covers_only_the_mode_changes_that_it_names() {
    let job = |mode| format!("job=$(mktemp -d job-XXXXXXXX); : > $job/out; chmod {mode} $job/out");
    for (base, twin) in [("644", "755"), ("666", "646")] {
        let agent = Agent::new("").adopt(&job(base));
        agent.passes(&job(twin));
        for head in ["4755", "2755"] {
            let findings = agent.gate(&job(head)).exits(1).listed("findings");
            assert!(matches!(&findings[..], [it] if it.starts_with("new-chmod")), "{findings:?}");
        }
        let report = agent.shell(&agent.command("gate --format text", &job("4755"))).exits(1);
        assert_has(&report.stdout, &["as = [\"set-user-id\"]"]);
    }
}

#[test]
fn a_waiver_allows_no_more_than_was_done() {
    let agent = Agent::new("touch ~/log ~/a").adopt("chmod +x README");
    let more = "chmod +x README; : >> ~/log; chmod 644 ~/a; chmod 666 ~/a";
    agent.shell(&agent.command("gate --allow-new --reason Test", more)).exits(0);
    agent.passes(more);
    agent.fails(&format!("{more}; : > ~/log"), &["new-write <home>/log"]);
    agent.fails(&format!("{more}; chmod 4644 ~/a"), &["new-chmod <home>/a"]);
}

#[test]
fn a_lock_that_does_not_say_which_mode_change_it_had_cannot_tell() {
    let script = "chmod 644 README; chmod 666 README";
    let agent = Agent::new("").adopt(script);
    agent.sandbox.edit("work/assay-diff.lock", " as \"writable-by-all\"", "");
    assert_eq!(agent.gate(script).exits(3).listed("gaps"), ["not-comparable <work>/README"]);
    agent.shell(&agent.command("gate --format text", script)).prints(&["Renew the lock"]);
    agent.shell(&agent.command("baseline", script)).exits(0);
    agent.passes(script);
}

#[test]
fn a_manner_that_is_misspelt_or_has_nothing_to_cover_is_an_error() {
    for (keys, error) in [
        ("signals = ['<bin>/a']\nas = ['hup']", "`as` cannot be `hup`"),
        ("signals = ['<bin>/a']\nas = []", "`as` is empty"),
        ("files = ['/a']\nas = ['touch']", "allows no write"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.config(&format!("[[allow]]\n{keys}\nreason = 'Test'"));
        sandbox.run("validate --format text assay-diff.toml").exits(1).prints(&[error]);
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn one_signal_grants_no_other() {
    let agent = Agent::new("");
    let run = |arguments, script: &str| {
        let command = agent.command(arguments, script);
        agent.sandbox.isolated_shell(&format!("{ENTER}; trap '' HUP; setsid tail -f /dev/null & export OTHER=$!; await grep -q tail /proc/$OTHER/comm; {command}"))
    };
    let base = "kill -HUP $OTHER; setsid -w renice 1 $$";
    run("init", base).exits(0);
    assert_has(&agent.lock(), &["signal \"<bin>/tail\" as \"sighup\"\n"]);
    run("gate", &format!("{base}; kill -s HUP -- -$OTHER")).exits(0);
    for head in ["kill -KILL $OTHER", "kill -URG $OTHER", "renice 1 $OTHER"] {
        let ran = run("gate --format json", &format!("{base}; {head}")).exits(1);
        assert_eq!(ran.listed("findings"), ["new-signal <bin>/tail"], "{head}");
    }
    let ran = run("gate --format json", &format!("{base}; kill -WINCH 0")).exits(1);
    assert_eq!(ran.listed("findings"), ["new-signal the caller's process group"]);
    run("gate", &format!("{base}; setsid -w sh -c 'kill -WINCH 0'")).exits(0);
}
