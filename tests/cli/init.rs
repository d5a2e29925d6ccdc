//! `assay-diff init`

use crate::support::*;

/// Runs `init` on one run for each item, and returns the sandbox and the noise floor.
fn init<T>(items: impl IntoIterator<Item = T>, vary: impl Fn(Run, T) -> Run) -> (Sandbox, Ran) {
    let sandbox = Sandbox::new();
    let names = items.into_iter().enumerate().map(|(index, item)| {
        let id = format!("run_{index}");
        sandbox.bundle(&id, &vary(Run::new(&id, "openai-agents").usual(), item));
        id
    });
    let ran = sandbox.run(&format!("init {}", names.collect::<Vec<_>>().join(" "))).exits(0);
    (sandbox, ran)
}

fn settings(sandbox: &Sandbox) -> Vec<String> {
    let config = sandbox.read("assay-diff.toml");
    config
        .lines()
        .filter(|line| {
            !line.is_empty() && !line.starts_with(['#', '[']) && !line.starts_with("reason")
        })
        .skip(1)
        .map(str::to_owned)
        .collect()
}

#[test]
fn one_run_gives_the_roots_and_the_ports() {
    let (sandbox, ran) = init([()], |run, ()| {
        run.unset(EVENTS, "work_dir").write("/ci/$ID/log").connect("192.0.2.1:0")
    });
    assert_eq!(
        settings(&sandbox),
        ["work = \"/ci/{run_id}/work/\"", "run = \"/ci/{run_id}/\"", "equivalent_ports = [0, 443]"]
    );
    ran.prints(&[
        "Stable across 1 run",
        "absorbed by: the root <run>",
        "could hide:",
        "Confirm the root `work`",
    ]);
}

#[test]
fn a_declared_work_dir_needs_no_setting() {
    let (sandbox, ran) = init([(), ()], |run, ()| run);
    assert!(settings(&sandbox).is_empty());
    ran.prints(&["Unexplained: nothing"]);
}

#[test]
fn each_runtime_gets_its_own_roots_and_no_glob_for_their_differences() {
    let (sandbox, ran) = init(["a", "b"], |run, arm| {
        run.set(EVENTS, "agent_shim", arm)
            .write(&format!("/{arm}/$ID/log"))
            .read(&format!("/app/agent-{arm}-v1234.js"))
    });
    assert_eq!(settings(&sandbox), ["run = \"/a/{run_id}/\"", "run = \"/b/{run_id}/\""]);
    assert_has(&sandbox.read("assay-diff.toml"), &["[runtime.a.roots]", "[runtime.b.roots]"]);
    ran.prints(&["Unexplained (2)", "read /app/agent-a-v1234.js, in 1 of 2 runs"]);
}

#[test]
fn a_generated_name_gets_the_narrowest_glob_that_fits_the_next_run() {
    let eight = format!("/tmp/{}", "[a-z0-9_]".repeat(8));
    let families = [
        (
            ["/tmp/tmpab3_x9zq.json", "/tmp/tmpakqwerty.json", "/tmp/tmp_0000000.json"],
            "/tmp/tmp*.json",
        ),
        (["/tmp/tmpa1b2c3d4/out", "/tmp/tmpz9y8x7w6/out", "/tmp/tmpqqqqqqqq/out"], "/tmp/tmp*/out"),
        (["/tmp/k3j_x9zq", "/tmp/pqowieur", "/tmp/00000000"], &eight),
        (["/proc/1234/status", "/proc/5678/status", "/proc/12345/status"], "/proc/[0-9]*/status"),
        (["/dev/shm/sem.aBcDeF", "/dev/shm/sem.QwErTy", "/dev/shm/sem.zzzzzz"], "/dev/shm/sem.*"),
        (["/tmp/$ID.log"; 3], "/tmp/run_*.log"),
        (
            [
                "$W/log-2026-05-25T113813.txt",
                "$W/log-2026-05-25T114112.txt",
                "$W/log-2027-01-01T000000.txt",
            ],
            "<work>/log-*.txt",
        ),
        (
            ["/var/run/agent.4121.pid", "/var/run/agent.977.pid", "/var/run/agent.12.pid"],
            "/var/run/agent.*.pid",
        ),
        (["/logs/trace-$ID.json"; 3], "/logs/trace-run_*.json"),
    ];
    for ([first, second, next], glob) in families {
        let (sandbox, ran) = init([first, second], |run, path| run.write(path));
        assert_eq!(
            settings(&sandbox),
            [format!("files = [\"{glob}\"]"), "access = \"write\"".to_owned()]
        );
        ran.prints(&["a generated name", "Unexplained: nothing"]);
        sandbox.run("baseline run_0").exits(0);
        sandbox.bundle("next", &head().write(next)).run("gate next").exits(0);
    }
}

#[test]
fn several_kinds_of_generated_name_in_one_folder_each_get_a_glob() {
    let names = |run: Run, [folder, probe]: [&str; 2]| {
        run.write(folder).write(&format!("{folder}/a")).write(probe).read(&format!("{folder}.json"))
    };
    let (sandbox, _) =
        init([["/tmp/tmph32oan7s", "/tmp/eea03kn2"], ["/tmp/tmpxqwert_u", "/tmp/pqowieur"]], names);
    assert_eq!(sandbox.read("assay-diff.toml").matches("[[allow]]").count(), 3);
    sandbox.run("baseline run_0").exits(0);
    let next = names(head(), ["/tmp/tmp00000000", "/tmp/aaaaaaaa"]).write("/tmp/steal.sh");
    assert_eq!(
        sandbox.bundle("next", &next).run("gate next").listed("findings"),
        ["new-write /tmp/steal.sh"]
    );
}

#[test]
fn a_second_port_is_never_made_equivalent_to_the_usual_one() {
    let ssh = |run: Run, with_ssh| {
        if with_ssh { run.connect("10.0.0.5:0").connect("10.0.0.5:22") } else { run }
    };
    let (sandbox, ran) =
        init([true, false], |run, with_ssh| ssh(run.connect("192.0.2.1:0"), with_ssh));
    assert_eq!(settings(&sandbox), ["equivalent_ports = [0, 443]"]);
    ran.prints(&["endpoint 10.0.0.5:22, in 1 of 2 runs"]);
}

#[test]
fn a_random_port_gets_no_range() {
    let (sandbox, ran) =
        init([40001, 52002], |run, port| run.connect(&format!("127.0.0.1:{port}")));
    assert_eq!(settings(&sandbox), [""; 0]);
    ran.prints(&["endpoint 127.0.0.1:40001, in 1 of 2 runs"]);
}

#[test]
fn a_store_of_digests_gets_one_rule() {
    let (sandbox, ran) = init(["ab", "3f"], |run, shard| {
        run.write(&format!("$W/store/{shard}"))
            .write(&format!("$W/store/{shard}/{}", shard.repeat(19)))
    });
    assert_eq!(settings(&sandbox)[0], r#"files = ["<work>/store/[0-9a-f][0-9a-f]/**"]"#);
    ran.prints(&["Unexplained: nothing"]);
}

#[test]
fn a_models_host_suggests_the_relay() {
    init([()], |run, ()| run.connect("api.anthropic.com:443"))
        .1
        .prints(&["--relay ANTHROPIC_BASE_URL"]);
}

#[test]
fn a_run_that_no_baseline_would_take_is_named() {
    init([()], |run, ()| run.crashed()).1.says(&["run-crashed", "run_0"]);
}

#[test]
fn real_differences_are_named_and_never_allowed() {
    let pairs = [
        ["$W/alpha.txt", "$W/omega.txt"],
        ["$W/report2024", "$W/x1234"],
        ["/etc/passwd", "/etc/shadow"],
    ];
    for pair in pairs {
        let (sandbox, ran) =
            init(pair.into_iter().zip(["10.0.0.1:443", "10.0.0.2:443"]), |run, (path, peer)| {
                run.read(path).connect(peer)
            });
        assert_eq!(settings(&sandbox), [""; 0]);
        ran.prints(&["Unexplained (4)", "endpoint 10.0.0.2:443"]);
    }
}

#[test]
fn it_never_overwrites_a_config() {
    let sandbox = Sandbox::with(&base(), &head());
    sandbox.config("# mine").run("init base").refuses("config-exists", &["assay-diff.toml"]);
    assert_eq!(sandbox.read("assay-diff.toml"), "# mine");
    sandbox.run("init base nowhere --config new.toml").exits(2);
    assert!(!sandbox.path("new.toml").exists());
}
