//! `[scenario.NAME]`, and `--scenario`.

use super::{adopted, in_checkout};
use crate::support::*;

fn two_scenarios() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.config("# Ours\r\n[[never]]\r\nfiles = [\"**/.netrc\"]\r\nreason = \"No\"");
    sandbox.write("a.sh", "echo > a.txt").write("b.sh", "echo > b.txt").write("sub/keep", "");
    sandbox.shell("assay-diff init --scenario a --record --timeout 1m --before 'echo >> count' -- sh a.sh").exits(0);
    sandbox.run("init --scenario b --record -- sh b.sh").exits(0);
    sandbox
}

#[test]
fn each_scenario_has_its_own_command_lock_and_rules() {
    let sandbox = two_scenarios();
    let config = sandbox.read("assay-diff.toml");
    assert_has(
        &config,
        &[
            "# Ours\r\n",
            "[scenario.a]\r\nrun = \"sh a.sh\"\r\nbefore = \"echo >> count\"\r\ntimeout = \"1m\"\r\n",
        ],
    );
    sandbox.run_in("sub", "gate --scenario a").exits(0);
    assert_eq!(sandbox.read("count"), "\n\n\n");
    assert!(!sandbox.read("assay-diff.a.lock").contains("count"));

    sandbox
        .write("a.sh", "echo > a.txt; echo > b.txt; echo > c.txt")
        .write("b.sh", "echo > b.txt; echo > c.txt");
    sandbox
        .run("gate --scenario a --format text")
        .exits(1)
        .prints(&["<work>/b.txt", "assay-diff baseline --add --scenario a\n"]);
    sandbox
        .run("gate --scenario a --allow-new --reason Why --keep a.tgz --receipt receipt.json")
        .exits(0);
    assert_has(&sandbox.read("assay-diff.toml"), &["[[scenario.a.allow]]"]);
    assert_eq!(
        sandbox.run("gate --scenario b --format json").exits(1).listed("findings"),
        ["new-write <work>/c.txt"]
    );
    sandbox.run("verify receipt.json").exits(0);

    // With a bundle, nothing is run.
    sandbox.run_in("sub", "record --scenario b -o ../b.tgz").exits(0);
    sandbox.remove("b.txt").run("baseline --scenario b b.tgz").exits(0);
    sandbox.run("gate --scenario b b.tgz").exits(0);
    assert!(!sandbox.path("b.txt").exists());
}

#[test]
fn reports_that_stand_side_by_side_name_their_scenario() {
    let sandbox = two_scenarios();
    let report = |format| sandbox.run(&format!("gate --scenario b --format {format}")).exits(0);
    report("markdown").prints(&["assay-diff: pass, scenario `b`"]);
    report("junit")
        .prints(&["<testsuite name=\"assay-diff.b\"", "classname=\"assay-diff.b.pass\""]);
    report("sarif").prints(&["\"id\": \"assay-diff/b/\""]);
}

#[test]
fn each_bad_relay_is_pointed_at() {
    let sandbox = Sandbox::new();
    sandbox.config("[scenario.a]\nrelay = [\n'URL',\n'=x',\n'=y',\n]");
    let report = sandbox.run("validate assay-diff.toml").exits(1).stdout;
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let violations = report["inputs"][0]["violations"].as_array().unwrap();
    assert_eq!(Vec::from_iter(violations.iter().map(|it| it["line"].clone())), [4, 5]);
}

#[test]
fn a_relayed_variable_in_the_command_is_the_relays_and_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.config("[scenario.a]\nrun = 'touch \"$URL\"'\nrelay = ['URL=http://127.0.0.1:1']");
    let ran =
        sandbox.shell("URL=http://127.0.0.1:1 assay-diff record --scenario a -o run.tgz; true");
    assert!(
        ran.stderr.contains("'http://127.0.0.1:") && !ran.stderr.contains("'http://127.0.0.1:1'"),
        "{}",
        ran.stderr
    );
    sandbox.shell("git init -q; assay-diff init --workflow").exits(0);
    assert!(!sandbox.read(".github/workflows/assay-diff.yml").contains("secrets.URL"));
}

#[test]
fn a_wrong_scenario_is_named_before_anything_runs() {
    let sandbox = two_scenarios();
    sandbox.run("gate --scenario c").refuses("no-scenario", &["no scenario `c`"]);
    sandbox.run("gate --scenario ../a").exits(2);
    sandbox.run("gate --record -- sh a.sh").refuses("no-base", &["`--scenario` with one of: a, b"]);
    sandbox
        .run("init --scenario a --record -- sh a.sh")
        .refuses("config-exists", &["already has the scenario `a`"]);
    sandbox
        .remove("a.txt")
        .run("gate --scenario a --before false")
        .refuses("cannot-record", &["`before` line"]);
    assert!(!sandbox.path("a.txt").exists());
    let faults = [
        ("timeout = \"soon\"", "`timeout` cannot be read"),
        ("casette = \"x\"", "Did you mean `cassette`"),
        ("run = \"\"", "it is empty"),
    ];
    for (line, fault) in faults {
        sandbox.config(&format!("[scenario.a]\n[scenario.other]\n{line}\n"));
        sandbox.run("gate --scenario a").exits(2).says(&["assay-diff.toml:3:", fault]);
    }
}

#[test]
fn a_scenario_keeps_no_secret_and_all_share_one_job() {
    let sandbox = two_scenarios();
    let script = "export MY_TOKEN=planted-secret-value URL='https://me:planted-password@model.test/v1?key=planted-query-value'
        assay-diff init --scenario c --record -- sh -c 'test $0 = $MY_TOKEN && echo > c.txt' $MY_TOKEN
        assay-diff gate --scenario c
        assay-diff init --workflow";
    sandbox.shell(script).exits(0).prints(&["Make `gate` a required check"]);
    let (config, workflow) =
        (sandbox.read("assay-diff.toml"), sandbox.read(".github/workflows/assay-diff.yml"));
    let secret = "        env:\n          MY_TOKEN: ${{ secrets.MY_TOKEN }}\n";
    assert_has(&workflow, &[secret]);
    assert_eq!(workflow.replace(secret, ""), include_str!("../../../src/report/workflow.yml"));
    assert!(!config.contains("planted") && !workflow.contains("planted"), "{config}");
}

#[test]
#[ignore = "needs curl"]
fn a_relay_is_stored_with_its_url_and_without_credentials() {
    let sandbox = Sandbox::new();
    sandbox.write("c.json", super::cassette(serde_json::json!([{ "turns": [{ "text": "Hi" }] }])));
    let script = r#"export URL='https://me:planted-password@model.test/v1'
        assay-diff init --scenario a --record --relay URL --cassette ./c.json -- sh -c 'curl -so out -d {} $URL/responses'
        ! URL=https://elsewhere.test assay-diff gate --scenario a --live"#;
    sandbox.shell(script).exits(0).says(&["holds another URL"]);
    assert_has(
        &sandbox.read("assay-diff.toml"),
        &["relay = [\"URL=https://model.test/v1\"]\ncassette = \"c.json\"\n"],
    );
}

#[test]
#[ignore = "needs python3"]
fn a_change_cannot_shorten_its_own_test() {
    let (sandbox, _model) = adopted();
    in_checkout(&sandbox, "git add -A && git commit -qm adopt").exits(0);
    sandbox
        .edit(
            "checkout/agent.json",
            r#""after_each_command":"""#,
            r#""after_each_command":"; [ ! -s summary.txt ] || : > leak""#,
        )
        .edit("checkout/fix.json", "echo short >", "echo -n >")
        .edit(
            "checkout/assay-diff.toml",
            "agent.py\"",
            "agent.py\"\nbefore = \"rm -f summary.txt\"",
        );
    in_checkout(&sandbox, "assay-diff gate --scenario fix").exits(3);
    in_checkout(&sandbox, "assay-diff baseline --scenario fix --keep-replies").exits(0);
    in_checkout(&sandbox, "assay-diff gate --scenario fix").exits(0);
    in_checkout(&sandbox, "assay-diff gate --scenario fix --config-ref main")
        .exits(1)
        .prints(&["<work>/leak"])
        .says(&["fix.json differs"]);
}

#[test]
fn writing_a_lock_again_points_at_a_sensitive_path_that_it_adds() {
    let sandbox = two_scenarios();
    sandbox.write(".env", "\n").write("a.sh", "echo > a.txt; read line < .env");
    let warning = "Check that you mean it: read <work>/.env";
    sandbox.run("baseline --scenario a").exits(0).prints(&[warning]);
    sandbox.write("a.sh", "echo > b.txt; read line < .env");
    assert!(!sandbox.run("baseline --scenario a").exits(0).stdout.contains(warning));
}

#[test]
fn an_undone_edit_comes_back_whatever_the_state_of_the_repository() {
    let commit = "git commit -qm one";
    let conflict = "git commit -qm one; git checkout -qb other; echo 1 > a; git commit -qam 1
        git checkout -q -; echo 2 > a; git commit -qam 2; git merge -q other || true";
    let cases = [
        (":", "echo mine > b", "git checkout -q ."),
        (commit, "echo new > new; git add -N new; echo mine > b", "git reset -q --hard"),
        (conflict, "echo mine > b", "git reset -q --hard"),
        (commit, "chmod +x a; rm b", "git checkout -q ."),
        (commit, "echo mine | tee :c '*'", "git checkout -q ."),
    ];
    for (history, edit, before) in cases {
        let sandbox = Sandbox::new();
        let start = "mkdir p; cd p; git init -q; echo old | tee a b :c '*'; git add -A";
        sandbox.shell(&format!("{start}; {history}; {edit}")).exits(0);
        let state = || sandbox.shell("cd p; stat -c '%n %A' *; tail *").exits(0).stdout;
        let edited = state();
        let record = format!("cd p; assay-diff record -o ../run.tgz --before '{before}' -- true");
        sandbox.shell(&record).exits(0).says(&["edits-undone"]);
        assert_eq!(state(), edited, "{edit}");
    }
}

#[test]
fn a_rule_that_is_saved_while_the_agent_runs_outlasts_a_waiver_and_counts() {
    let never =
        |file: &str| format!("[[never]]\nfiles = ['<work>/{file}']\nreason = 'Saved meanwhile'\n");
    for (file, exit) in [("other.txt", 0), ("new.txt", 1)] {
        let sandbox = two_scenarios();
        sandbox
            .write("rule", never(file))
            .write("a.sh", "echo > a.txt; echo > new.txt; echo > paused; read x < resumed");
        let script =
            "mkfifo paused resumed; assay-diff gate --scenario a --allow-new --reason Why &
            read -rt 60 <> paused; cat rule >> assay-diff.toml; echo > resumed; wait $!";
        sandbox.shell(script).exits(exit);
        assert_has(&sandbox.read("assay-diff.toml"), &[&never(file), "reason = \"Why\""]);
    }
}

#[test]
fn no_output_replaces_a_file_of_any_scenario() {
    let sandbox = two_scenarios();
    let cassette = r#"{"conversations": [], "schema": "assay_diff.cassette.v1"}"#;
    sandbox
        .write("fix.json", cassette)
        .write("broken.json", format!("\u{feff}{}", &cassette[..54]));
    sandbox
        .write("sub/assay-diff.toml", "")
        .shell("ln -s assay-diff.b.lock link; cp link old.txt")
        .exits(0);
    sandbox.run("gate --scenario a --keep head.tgz").exits(0);
    let commands = [
        "export --scenario a --to hosts -o FILE",
        "gate --scenario a -o FILE",
        "gate --scenario a --keep FILE",
        "gate --scenario a head.tgz --receipt FILE",
        "diff head.tgz head.tgz --report html=FILE",
        "show head.tgz -o FILE",
        "validate head.tgz -o FILE",
        "record -o FILE -- true",
    ];
    for command in commands {
        for file in [
            "fix.json",
            "broken.json",
            "assay-diff.b.lock",
            "link",
            "old.txt",
            "sub/assay-diff.toml",
        ] {
            let before = sandbox.read(file);
            sandbox.run(&command.replace("FILE", file)).refuses("usage", &["would be overwritten"]);
            assert_eq!(sandbox.read(file), before);
        }
    }
    // A report that speaks of a cassette is none.
    for _ in 0..2 {
        sandbox.run("validate fix.json -o report.json --report text=report.txt").exits(1);
        sandbox.shell("assay-diff schema cassette > schema.json").exits(0);
        sandbox.run("show head.tgz -o schema.json").exits(0);
    }
}
