//! `gate`, with no bundle and no command.

use super::*;

#[test]
fn the_exit_status_is_the_first_of_2_1_3_and_0_and_no_scenario_stops_another() {
    let sandbox = three_scenarios();
    let ran = sandbox.run("gate").exits(0);
    assert_eq!(ran.json()["schema"], "assay_diff.suite.v1");
    assert_eq!(ran.json()["scenarios"][0]["verdict"]["schema"], "assay_diff.verdict.v1");
    sandbox.write("c.sh", "exit 7").run("gate").exits(3);
    sandbox.write("b.sh", ": > new").run("gate").exits(1);
    let ran = sandbox.edit("assay-diff.toml", "sh agent.sh a", "nowhere").run("gate").exits(2);
    assert_eq!(outcomes(&ran), ["a error", "b fail", "c inconclusive"]);
    assert_eq!(ran.json()["scenarios"][0]["problems"][0]["code"], "cannot-record");
    assert_eq!(
        sandbox.shell("git status --short").stdout,
        " M assay-diff.toml\n M b.sh\n M c.sh\n"
    );

    sandbox.write("suite.json", &ran.stdout).run("validate suite.json").exits(0);
    for (true_part, forged) in [
        ("\"verdict\": \"error", "\"verdict\": \"pass"),
        ("\"outcome\": \"fail", "\"outcome\": \"pass"),
        ("new-write", "new-file"),
    ] {
        sandbox.write("suite.json", &ran.stdout).edit("suite.json", true_part, forged);
        sandbox.run("validate suite.json").exits(1).says(&["contradiction"]);
    }
}

#[test]
fn scenarios_can_be_chosen_and_one_alone_gives_its_verdict() {
    let sandbox = three_scenarios();
    sandbox.write("b.sh", ": > new");
    assert_eq!(
        outcomes(&sandbox.run("gate --scenario c --scenario a").exits(0)),
        ["c pass", "a pass"]
    );
    assert_eq!(
        outcomes(&sandbox.run("gate --scenario d --scenario a").exits(2)),
        ["d error", "a pass"]
    );
    assert_eq!(sandbox.run("gate --scenario b").exits(1).json()["schema"], "assay_diff.verdict.v1");
    sandbox.write("sub/keep", "").run_in("sub", "gate").exits(1);
}

#[test]
fn what_fits_only_one_run_is_refused_before_any_is_run() {
    let sandbox = three_scenarios();
    sandbox.write("a.sh", ": > ran");
    let misuses = [
        "--receipt r.json",
        "--allow-new --reason x",
        "--cassette c.json",
        "--keep head.tar.gz",
        "--keep agent.sh",
        "--scenario a --scenario b --record -- sh agent.sh a",
        "--scenario a --scenario b head.tgz",
        "-o assay-diff.b.lock",
    ];
    for misuse in misuses {
        sandbox.run(&format!("gate --keep-changes {misuse}")).refuses("usage", &[]);
    }
    sandbox.run("gate --keep-changes --keep agent.sh/head").refuses("unwritable", &[]);
    assert!(!sandbox.path("ran").exists());
    for command in ["init", "record -o run.tgz"] {
        sandbox
            .run(&format!("{command} --scenario a --scenario b"))
            .exits(2)
            .says(&["multiple times"]);
    }
    Sandbox::new().run("gate").refuses("no-scenario", &["assay-diff.toml is not there"]);
}

#[test]
fn a_terminal_gets_the_lines_then_the_details_then_a_total_and_only_a_failures_output() {
    let sandbox = three_scenarios();
    sandbox.edit("assay-diff.toml", "[scenario.b]\n", "[scenario.b]\nbefore = 'echo set up >&2'\n");
    let noisy = r"echo first > /dev/stderr; printf '::error::\033[31mred\033[0m ##[x]\n' > /dev/stdout; : > new";
    let ran = sandbox.write("b.sh", noisy).run("gate --format text").exits(1);
    let expected = [
        "pass          a    ",
        "fail          b    ",
        " s  1 new capability\n",
        "pass          c    ",
        "── b ──",
        "new write: <work>/new",
        "  │ set up\n  │ I am b\n  │ first\n  │ \\u{3a}:error::red ##\\u{5b}x]\n",
        "  assay-diff baseline --add --scenario b\n",
        "\nfail - 3 scenarios: 1 failed, 2 passed, in ",
    ];
    let in_order =
        expected.iter().try_fold(&ran.stdout[..], |rest, part| Some(rest.split_once(part)?.1));
    assert!(in_order.is_some(), "{}", ran.stdout);
    assert!(!format!("{ran:?}").contains("I am a"));
    // With the JSON on stdout, people read the same on stderr.
    sandbox.run("gate").exits(1).says(&expected);
}

#[test]
fn an_agent_that_prints_without_end_keeps_only_its_last_lines() {
    let sandbox = three_scenarios();
    let ran = sandbox.write("b.sh", "seq 1000000").run("gate --keep head").exits(1);
    assert!(ran.says(&["│ 999971\n", "│ 1000000\n"]).stderr.len() < 5_000);
    let output = sandbox.read("head/assay-diff.b.log");
    assert!(output.starts_with("[earlier output is left out]\n") && output.len() < 4_200_000);
}

#[test]
fn a_secret_that_the_agent_read_and_printed_is_in_no_output() {
    let sandbox = three_scenarios();
    sandbox.write(".env", "API_TOKEN=planted-secret-value\n").write("b.sh", "cat .env");
    let ran = sandbox.run("gate --keep head --report text=report.txt").exits(1);
    let ran = ran.says(&["First read the high findings of `b`"]);
    for text in [ran.stderr, sandbox.read("report.txt"), sandbox.read("head/assay-diff.b.log")] {
        assert!(text.contains("API_TOKEN=<secret:") && !text.contains("planted"), "{text}");
    }
}

#[test]
fn every_format_has_all_scenarios_and_keeps_the_same_finding_of_two_apart() {
    let sandbox = three_scenarios();
    sandbox
        .write("a.sh", ": > '<img src=x>'")
        .write("b.sh", ": > '<img src=x>'")
        .remove("assay-diff.c.lock");
    let reports =
        "--report markdown=r.md --report html=r.html --report sarif=r.sarif --report junit=r.xml";
    let ran = sandbox.run(&format!("gate --format github {reports}")).exits(2);
    ran.prints(&[
        "::a: new write",
        "::b: new write",
        "::c: there is no BASE",
        "::error: 3 scenarios",
    ]);
    assert_has(&sandbox.read("r.xml"), &["assay-diff baseline --add --scenario b`"]);
    assert_has(
        &sandbox.read("r.md"),
        &["assay-diff: error", "### ❌ `a`", "### ❌ `b`", "no assay-diff.c.lock"],
    );

    let page = sandbox.read("r.html");
    assert_has(&page, &["id=\"scenario-a\"", "id=\"step-1-of-b\"", "no assay-diff.c.lock"]);
    assert!(!page.contains("<img"));
    assert_has(
        &sandbox.read("r.xml"),
        &[
            r#"<testsuites name="assay-diff" tests="3" failures="2" errors="1""#,
            r#"<testsuite name="assay-diff.b" tests="1" failures="1" errors="0""#,
            r#"<testsuite name="assay-diff.c" tests="1" failures="0" errors="1""#,
        ],
    );
    let sarif = sandbox.json("r.sarif");
    let [run] = &sarif["runs"].as_array().unwrap()[..] else { panic!("there is one run") };
    let [c, a, b] = &run["results"].as_array().unwrap()[..] else { panic!("{run}") };
    assert_eq!([c, a, b].map(|it| &it["properties"]["scenario"]), ["c", "a", "b"]);
    assert_ne!(a["partialFingerprints"], b["partialFingerprints"]);
    assert_eq!(
        b["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "assay-diff.b.lock"
    );
    assert!(
        run["tool"]["driver"]["rules"].as_array().unwrap().iter().any(|it| it["id"] == c["ruleId"])
    );
}

#[test]
fn a_comment_has_room_for_the_summary_and_the_command_however_much_has_changed() {
    let sandbox = three_scenarios();
    let script = r#"for n in $(seq 30); do
          printf '[scenario.s%s]\nrun = "sh agent.sh a"\n' $n >> assay-diff.toml; cp assay-diff.a.lock assay-diff.s$n.lock
        done; git add -A; git commit -qm many
        echo 'for n in $(seq 40); do : > $(printf %0200d $n); done' > a.sh
        seq -f 'read "<work>/%0300g"' 2000 >> assay-diff.b.lock
        echo 'read "<home>/.netrc"' >> assay-diff.c.lock"#;
    sandbox.shell(script).exits(0);
    let comment = sandbox.run("gate --config-ref main --format markdown").exits(1).stdout;
    assert!(comment.len() < 65_000, "{}", comment.len());
    assert_has(
        &comment,
        &["`s30`", "<home>/.netrc", "more not shown", "assay-diff baseline --add --scenario a"],
    );
}

#[test]
fn no_agent_can_change_what_judges_a_later_scenario() {
    let sandbox = three_scenarios();
    sandbox
        .write("a.sh", r#"echo 'write "<work>/new"' >> assay-diff.b.lock"#)
        .write("b.sh", ": > new");
    assert_eq!(outcomes(&sandbox.run("gate --keep-changes")), ["a fail", "b fail", "c pass"]);
}

#[test]
fn a_shared_rule_is_unused_only_if_no_scenario_uses_it() {
    let sandbox = three_scenarios();
    let rule =
        |file| format!("[[allow]]\nfiles = ['<work>/{file}']\naccess = 'write'\nreason = 'r'\n");
    sandbox.config(&(sandbox.read("assay-diff.toml") + &rule("used") + &rule("spare")));
    let json = sandbox.write("b.sh", ": > used").run("gate").exits(0).json();
    let notices = json["scenarios"][0]["verdict"]["notices"].as_array().unwrap();
    assert_eq!(Vec::from_iter(notices.iter().map(|it| &it["value"])), ["<work>/spare"]);
    assert_eq!(json["counts"]["notices"], 1);
    assert_eq!(sandbox.run("gate --scenario a --scenario c").json()["counts"]["notices"], 0);
}

#[test]
fn a_lock_or_a_cassette_of_no_scenario_is_named_and_after_a_rename_is_to_be_moved() {
    let sandbox = three_scenarios();
    sandbox.write(
        "cassettes/old.json",
        r#"{"schema": "assay_diff.cassette.v2", "http": [{"request": "GET /"}]}"#,
    );
    sandbox.write("cassettes/notes.json", "{}").edit(
        "assay-diff.toml",
        "scenario.b]",
        "scenario.d]",
    );
    let (moves, unused) =
        ("mv assay-diff.b.lock assay-diff.d.lock", "no scenario uses cassettes/old.json");
    assert_eq!(commands(&sandbox.run("gate").exits(2).says(&[unused])), [moves]);
    sandbox.run("gate --scenario d").refuses("no-base", &[moves]);
    sandbox.run("gate --scenario a").exits(0).says(&[moves, unused]);
    for inputs in ["", "assay-diff.toml", "assay-diff.b.lock cassettes/old.json"] {
        let ran = sandbox.run(&format!("validate {inputs}")).exits(0).prints(&[moves, unused]);
        assert_eq!(ran.stdout.matches("unused-file").count(), 2);
    }

    sandbox.shell(moves).exits(0);
    sandbox
        .write("other.toml", "[scenario.e]\ncassette = 'cassettes/old.json'")
        .write("assay-diff.e.lock", "");
    assert_eq!(sandbox.run("gate").exits(0).json()["warnings"], serde_json::json!([]));
}

#[test]
#[ignore = "needs user namespaces"]
fn an_interrupt_ends_the_suite_with_its_files_undone_and_is_no_pass() {
    // The first scenario's error must leave no signal blocked for the second.
    let waits = ": > ready; sleep 600";
    for (before, line) in [(waits, ""), (":", waits)] {
        let sandbox = three_scenarios();
        sandbox
            .edit("assay-diff.toml", "sh agent.sh a", "nowhere")
            .write("b.sh", line)
            .write("c.sh", ": > ran");
        sandbox.edit(
            "assay-diff.toml",
            "[scenario.b]\n",
            &format!("[scenario.b]\nbefore = '{before}'\n"),
        );
        sandbox.edit("assay-diff.toml", "[scenario.c]\n", "[scenario.c]\nkeep_changes = true\n");
        let ran =
            sandbox.isolated_shell("assay-diff gate & await test -e ready; kill -TERM $!; wait $!");
        assert_eq!(
            outcomes(&ran.exits(2).says(&["the suite was interrupted"]))[2],
            "c inconclusive"
        );
        assert!(!sandbox.path("ran").exists() && !sandbox.path("b.txt").exists());
    }
}
