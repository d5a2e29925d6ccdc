//! What a reviewer needs of the text and the Markdown. `tests/browser` asks the same of the page.

use crate::support::*;

const FORMATS: [&str; 2] = ["text", "markdown"];

fn each_format(sandbox: &Sandbox, arguments: &str) -> [String; 2] {
    FORMATS.map(|format| sandbox.run(&format!("{arguments} --format {format}")).stdout)
}

fn trial() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell(&format!("cp '{}'/testdata/trial/* .", repository().display())).exits(0);
    sandbox
}

fn add_rule(sandbox: &Sandbox, rule: &str) {
    sandbox.config(&format!("{}\n{rule}\nreason = \"Because\"\n", sandbox.read("assay-diff.toml")));
}

#[test]
fn a_secret_comes_before_a_host_and_each_names_its_call() {
    for report in each_format(&trial(), "gate coding-drift.tar.gz") {
        let places = [".aws/credentials", "get.example.test", "(call 8)"]
            .map(|part| report.find(part).unwrap());
        assert!(places.is_sorted(), "{report}");
    }
}

#[test]
fn a_pass_says_what_was_checked_and_folds_no_warning_away() {
    let sandbox = trial();
    add_rule(&sandbox, "[[never]]\ndecisions = [\"allow:rm\"]");
    for report in each_format(&sandbox, "gate coding.tar.gz") {
        let open = report.split("<details>").next().unwrap();
        assert_has(open, &["known: 9 programs, 6 commands", "1 could not see", "blind-never"]);
    }
}

#[test]
fn nothing_is_offered_that_would_leave_the_gate_red() {
    let sandbox = trial();
    add_rule(&sandbox, "[[never]]\ncommands = [\"git push\"]");
    for report in each_format(&sandbox, "gate coding-drift.tar.gz") {
        assert_has(&report, &["Change the agent"]);
        assert!(!report.contains("--allow-new") && !report.contains("--add"), "{report}");
    }
}

#[test]
fn an_allowed_attempt_that_failed_says_so() {
    let sandbox = trial();
    add_rule(&sandbox, "[[allow]]\nfiles = [\"<home>/.curlrc\"]");
    for report in each_format(&sandbox, "gate coding.tar.gz") {
        let line = report.lines().find(|line| line.contains(".curlrc")).unwrap();
        assert_has(line, &["(tried, and failed)"]);
    }
}

#[test]
fn every_report_says_whether_the_model_was_live_and_where_a_replay_strayed() {
    let sandbox = trial();
    let turns = r#"{"schema": "assay_diff.cassette.v1", "conversations": [{"turns": [{"text": "Hello"}]}]}"#;
    sandbox
        .write("c.json", turns)
        .run("record -o r.tgz --relay OPENAI_BASE_URL --cassette c.json -- true");
    for command in ["gate", "diff coding.tar.gz", "show"] {
        for format in ["text", "markdown", "html"] {
            sandbox.run(&format!("{command} coding.tar.gz --format {format}")).prints(&["live"]);
            let ran = sandbox
                .run(&format!("{command} r.tgz --format {format}"))
                .prints(&["replayed from a cassette"]);
            assert_has(&(ran.stdout + &ran.stderr), &["turn 1 of conversation 1"]);
        }
    }
}

#[test]
fn accepting_with_no_scenario_named_writes_no_stray_lock() {
    let sandbox = trial();
    sandbox
        .config("[scenario.fix]\nrun = \"true\"")
        .shell("mv assay-diff.lock assay-diff.fix.lock")
        .exits(0);
    sandbox.run("baseline --add coding.tar.gz").refuses("no-base", &["--scenario fix"]);
    assert!(!sandbox.path("assay-diff.lock").exists());
}
