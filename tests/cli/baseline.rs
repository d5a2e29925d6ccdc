//! `assay-diff baseline`, the lock, and the two ways to accept a change.

use serde_json::json;

use crate::support::*;

const LOCK: &str = "assay-diff.lock";

/// Version 1, with every form of line. Every later release must read it.
const VERSION_1: &str = r#"# assay-diff.lock: what the agent is known to touch. `assay-diff baseline` writes it.
version = 1
observed = ["access-modes", "exit-status", "policy", "sdk"]

decision "allow:read_file"
endpoint "192.0.2.1:443"
endpoint "[::1]:22" blocked
exec "/bin/sh"
read "./<work>/x"
read "/<redacted:jwt:0123abcd>" key "k1"
read "/a \"b\"\n\u202eé" failed
read "/etc/hosts"
read "<work>/in.txt"
tool "read_file"
write "<work>/out.txt"
"#;

#[test]
fn the_lock_has_one_spelling_and_the_same_bytes_for_repeat_runs() {
    let odd = |run: Run| {
        let run =
            run.exec("/bin//sh").read("<work>/x").open("/a \"b\"\n\u{202e}é", "read", "error");
        run.event("connect_blocked", "[0::1]:22", json!({}))
            .redaction_key("k1")
            .read("/<redacted:jwt:0123abcd>")
    };
    let sandbox = Sandbox::with(
        &odd(base()).write("/tmp/1"),
        &odd(head()).connect("192.0.2.1:0").read("$W/out.txt").write("/tmp/2"),
    );
    sandbox.config("[network]\nequivalent_ports = [0, 443]\n[[allow]]\nfiles = ['/tmp/*']\naccess = 'write'\nreason = 'r'");
    for run in ["base", "head"] {
        sandbox.remove(LOCK).run(&format!("baseline {run}")).exits(0);
        assert_eq!(sandbox.read(LOCK), VERSION_1);
    }
    for saved in
        [VERSION_1.into(), utf16(VERSION_1), VERSION_1.replace('\n', "\r\n").trim_end().into()]
    {
        sandbox.write(LOCK, saved).run("gate head").exits(0);
        sandbox.run("baseline --add --check head").exits(0);
    }
}

#[test]
fn updating_shows_a_diff_and_check_writes_nothing() {
    let sandbox = Sandbox::with(&base().read("/old"), &head().read("/new"));
    sandbox.run("gate head").refuses("no-base", &["assay-diff baseline"]);
    sandbox.run("baseline --check base").exits(1);
    sandbox.run("baseline base").exits(0);
    let before = sandbox.read(LOCK);
    sandbox
        .run("baseline --check head")
        .exits(1)
        .prints(&["-read \"/old\"", "+read \"/new\""])
        .says(&["lock-outdated"]);
    assert_eq!(sandbox.read(LOCK), before);
    sandbox.run("baseline --add head").exits(0).prints(&["+read \"/new\""]);
    assert_has(&sandbox.read(LOCK), &["/old", "/new"]);
    sandbox.run("baseline head").exits(0).prints(&["-read \"/old\""]);
}

#[test]
fn the_lock_sits_beside_the_config() {
    let sandbox = Sandbox::with(&base(), &head());
    sandbox
        .write("agent/assay-diff.toml", "")
        .write("agent/src/x", "")
        .run_in("agent/src", "baseline ../../base")
        .exits(0);
    assert!(sandbox.path("agent/assay-diff.lock").exists());
    sandbox.run("gate head --config agent/assay-diff.toml").exits(0);
}

#[test]
fn damaged_or_forbidden_runs_are_refused() {
    let sandbox = Sandbox::with(&base(), &head());
    sandbox
        .config("[[never]]\nexecs = ['/bin/sh']\nreason = 'No shells'")
        .run("baseline base")
        .exits(0);
    let before = sandbox.read(LOCK);
    let refused = [
        (head().set(HEALTH, "ringbuf_drops", 1), 3, "kernel-incomplete"),
        (head().set(HEALTH, "cgroup_correlation", "failed"), 3, "cgroup-unclean"),
        (head().crashed(), 3, "run-crashed"),
        (head().exec("/bin/sh"), 1, "No shells"),
    ];
    for (run, code, why) in refused {
        sandbox
            .bundle("bad", &run.read("/new"))
            .run("baseline --add head bad")
            .exits(code)
            .says(&[why, "bad"]);
        assert_eq!(sandbox.read(LOCK), before);
    }
}

#[test]
fn a_lock_that_cannot_be_used_says_why() {
    let sandbox = Sandbox::with(&base(), &head());
    let locks = [
        (
            VERSION_1.replace("exec ", "<<<<<<< ours\n=======\n>>>>>>> theirs\nexec "),
            "lock-conflict",
            "lock:8:",
        ),
        (VERSION_1.replace("<work>/in", "<app>/in"), "undeclared-root", "<app>"),
        (VERSION_1.replace("tool \"", "tool "), "bad-lock", "lock:14:"),
        (String::new(), "bad-lock", "`version`"),
    ];
    for (lock, code, part) in locks {
        sandbox.write(LOCK, lock).run("gate head").refuses(code, &[part]);
        let adds = if code == "lock-conflict" { "--add --check" } else { "--add" };
        sandbox.run(&format!("baseline {adds} head")).refuses(code, &[part]);
        sandbox.run("baseline head").exits(0);
    }
    sandbox
        .edit(LOCK, "version = 1", "version = 3")
        .run("gate head")
        .refuses("newer-version", &["version 3"]);
    sandbox.run("baseline head").refuses("newer-version", &["version 3"]);
}

#[test]
fn a_run_id_in_the_lock_warns_and_the_gate_suggests_the_root() {
    let sandbox =
        Sandbox::with(&base().unset(EVENTS, "work_dir"), &head().unset(EVENTS, "work_dir"));
    sandbox.run("baseline base").exits(0).says(&["run-id-in-path", "assay-diff init"]);
    sandbox.run("gate head --format text").exits(1).prints(&["run = \"/ci/{run_id}/\""]);
    sandbox.run("init base").exits(0);
    let report =
        sandbox.run("gate head --format text").exits(1).prints(&["stale-lock", "<work>"]).stdout;
    assert!(report.find("stale-lock") < report.find("new-write"));
    sandbox
        .remove("assay-diff.toml")
        .run("gate head --allow-new --reason r")
        .exits(0)
        .says(&["run-id-in-path"]);
}

#[test]
#[cfg(unix)]
fn the_commands_in_the_report_accept_the_change() {
    for command in ["assay-diff baseline --add", "assay-diff gate"] {
        let sandbox = Sandbox::with(&base(), &head());
        sandbox
            .bundle("it's new", &head().unset(EVENTS, "work_dir").write("$W/new"))
            .run("baseline base")
            .exits(0);
        let gate =
            r#"assay-diff gate "it's new" --head-work-dir-prefix /ci/run_b/work/ --format text"#;
        let report = sandbox.shell(gate).exits(1).stdout;
        sandbox
            .shell(report.lines().find(|line| line.trim_start().starts_with(command)).unwrap())
            .exits(0);
        sandbox.shell(gate).exits(0);
    }
}

#[test]
fn allow_new_appends_the_narrowest_rules_and_keeps_the_rest() {
    let sandbox = Sandbox::with(&base(), &head().write("$W/a*").read("/b").connect("10.0.0.1:22"));
    let waive =
        "gate base head --allow-new --reason Migration --expires 2027-03-31 --today 2027-01-01";
    let before = "# Ours.\r\n[roots]   # aligned\r\napp    = '/app/'";
    sandbox.config(before).run(waive).exits(0).says(&["Added 3 rules"]);
    let rule =
        |body: &str| format!("\n[[allow]]\n{body}\nreason = \"Migration\"\nexpires = 2027-03-31\n");
    let added = [
        "endpoints = [\"10.0.0.1:22\"]",
        "files = [\"/b\"]",
        "files = [\"<work>/a\\\\*\"]\naccess = \"write\"",
    ]
    .map(rule)
    .concat();
    assert_eq!(
        sandbox.read("assay-diff.toml"),
        format!("{before}\r\n{}", added.replace('\n', "\r\n"))
    );
    sandbox.bundle("wider", &head().write("$W/ab")).run("gate base wider").exits(1);

    for saved in
        [utf16("version = 1\n"), "allow = [{ tools = ['x'], reason = 'r' }] # inline\n".into()]
    {
        sandbox.write("assay-diff.toml", &saved).run(waive).exits(0);
        assert!(std::fs::read(sandbox.path("assay-diff.toml")).unwrap().starts_with(&saved[..24]));
        sandbox.run("gate base head --today 2027-03-31").exits(0);
    }
}

#[test]
fn allow_new_waives_no_never_and_no_expired_rule() {
    let sandbox = Sandbox::with(&base(), &head().exec("/bin/sh").read("/old"));
    let config = "[[never]]\nexecs = ['/bin/sh']\nreason = 'r'\n[[allow]]\nfiles = ['/old']\nreason = 'r'\nexpires = 2020-01-01\n";
    sandbox.config(config).run("gate base head --allow-new --reason x").exits(1);
    sandbox
        .bundle("old", &head().read("/old"))
        .run("baseline --add old")
        .exits(0)
        .says(&["toml:4 has expired"]);
    sandbox.run("gate base head --allow-new").exits(2).says(&["--reason"]);
    sandbox
        .run("gate base head --allow-new --reason x --expires 2020-01-01")
        .refuses("usage", &["in the past"]);
    assert_eq!(sandbox.read("assay-diff.toml"), config);
}

#[test]
fn changes_made_at_once_all_land() {
    let commands = [
        ("baseline --add", "assay-diff.lock"),
        ("gate --allow-new --reason r base", "assay-diff.toml"),
    ];
    for (command, file) in commands {
        let sandbox = Sandbox::with(&base(), &head());
        for n in 0..8 {
            sandbox.bundle(&format!("run{n}"), &head().read(&format!("/data/{n}")));
        }
        std::thread::scope(|scope| {
            for arguments in (0..8).map(|n| format!("{command} run{n}")) {
                let sandbox = &sandbox;
                scope.spawn(move || sandbox.run(&arguments).exits(0));
            }
        });
        assert_eq!(sandbox.read(file).matches("/data/").count(), 8, "{command}");
    }
}
