//! The Action with the inputs `scenario`, `cassette`, `live` and `before`.

use super::*;

/// The base branch has the scenario `a`, which writes a.txt and then runs `$EXTRA`, and `b`.
fn two_scenarios(change: &str) -> Runner {
    Runner::with_base(
        "rm assay-diff.*; echo 'echo > $1.txt; eval \"${EXTRA:-}\"' > agent.sh; git add -A
         for name in a b; do HOME=$PWD/../home assay-diff init --scenario $name --record -- sh agent.sh $name; done",
        change,
    )
}

/// The base branch's agent runs each line that its model says. The cassette has it write a.txt.
fn with_cassette(url: &str, change: &str) -> Runner {
    let setup = format!(
        r#"rm assay-diff.*
        echo 'eval "$(curl -s -d {{}} $URL/chat/completions | grep -o "echo > ..txt")"' > agent.sh; git add -A
        echo '{{"schema": "assay_diff.cassette.v1", "conversations": [{{"turns": [{{"text": "echo > a.txt"}}]}}]}}' > c.json
        export HOME=$PWD/../home; flags='--record --relay URL={url} --cassette c.json -- sh agent.sh'
        assay-diff init $flags; assay-diff init --scenario a $flags"#
    );
    Runner::with_base(&setup, change)
}

#[test]
fn a_scenario_runs_the_bases_command_unless_run_or_head_is_given() {
    let runner = two_scenarios("sed -i 's/agent.sh a/agent.sh c/' assay-diff.toml");
    let job = runner.run(&[("scenario", "a")]).ends(0, "pass");
    assert!(!runner.sandbox.path("work space/a.txt").exists());
    for kept in ["true", "b.txt\na.*\n"] {
        runner.run(&[("scenario", "a"), ("keep-changes", kept)]).ends(0, "pass");
        assert!(runner.sandbox.path("work space/a.txt").exists());
        runner.sandbox.remove("work space/a.txt");
    }
    let own = runner.run(&[("scenario", "a"), ("config-from", "head")]).ends(1, "fail");
    assert_has(&own.summary, &["<work>/c.txt"]);
    let overridden = runner.run(&[("scenario", "a"), ("run", "sh agent.sh b")]).ends(1, "fail");
    assert_has(&overridden.summary, &["<work>/b.txt"]);
    runner.run(&[("scenario", "a"), ("run", " \n")]).ends(2, "error");

    let head = ("head", &job.outputs["bundle-file"][..]);
    runner.run(&[("scenario", "a"), head, ("keep-changes", "true")]).ends(2, "error");
    runner.run(&[("scenario", "a"), head]).ends(0, "pass");
    assert_has(&runner.run(&[("scenario", "b"), head]).ends(1, "fail").summary, &["<work>/a.txt"]);
    assert!(!runner.sandbox.path("work space/a.txt").exists());
}

#[test]
fn a_scenario_and_its_before_line_get_no_token_and_issue_no_workflow_command() {
    let runner = two_scenarios("true");
    let sandbox = &runner.sandbox;
    sandbox.write("home/.gitconfig", FETCH_AS_OWNER);
    let noisy = |who: &str| {
        format!(
            "echo ::error::{who}; env > ../{who}; for file in $GITHUB_ENV $GITHUB_STEP_SUMMARY; do echo BASH_ENV=x >> $file; done"
        )
    };
    let (before, agent) = (noisy("before"), noisy("agent"));
    let given = [
        ("scenario", "a"),
        ("before", &before),
        ("env.EXTRA", &agent),
        ("keep-changes", "true"),
        OTHER_OWNER,
    ];
    let job = runner.run(&given).ends(1, "fail");
    assert!(!job.summary.contains("BASH_ENV"));
    let (secret, rest) =
        job.ran.stdout.strip_prefix("::stop-commands::").unwrap().split_once('\n').unwrap();
    let (stopped, _) = rest.split_once(&format!("\n::{secret}::\n")).unwrap();
    assert_has(stopped, &["::error::before", "::error::agent"]);
    for variables in ["before", "agent"].map(|who| sandbox.read(who)) {
        for ours in ["job-token", "INPUT_", "GATE_", "GIT_DIR"] {
            assert!(!variables.contains(ours), "{variables}");
        }
    }

    sandbox.shell("git -C 'work space' config http.https://github.com/.extraheader x").exits(0);
    runner.run(&[("scenario", "a")]).ran.prints(&["persist-credentials: false"]);
}

#[test]
#[ignore = "needs jq"]
fn each_scenario_keeps_a_comment_of_its_own() {
    let runner = two_scenarios("true");
    for (scenario, extra) in [("a", ""), ("b", ""), ("a", "echo > c.txt")] {
        runner.run(&[("scenario", scenario), ("env.EXTRA", extra), ("comment", "true")]);
    }
    assert_eq!(runner.sandbox.shell("ls comments").stdout, "100\n101\n");
    assert_has(&runner.sandbox.read("comments/100"), &["assay-diff: fail, scenario `a`"]);
    assert_has(&runner.sandbox.read("comments/101"), &["assay-diff: pass, scenario `b`"]);
}

#[test]
#[ignore = "needs curl"]
fn the_bases_cassette_answers_until_the_change_is_approved_or_the_run_is_live() {
    let model = Server::model(|_, _| Move::Say("echo > l.txt"));
    let url = format!("http://{}/v1", model.address);
    let runner = with_cassette(&url, "sed -i s/a.txt/b.txt/ c.json");
    let relay = format!("URL={url}");
    let spelled_out = [("run", "sh agent.sh"), ("relay", &relay), ("cassette", "c.json")];
    let job = runner.run(&[("scenario", "a")]).ends(0, "pass");
    assert_has(&job.summary, &["c.json differs"]);
    let approved = runner.run(&[("scenario", "a"), ("config-from", "head")]).ends(1, "fail");
    assert_has(&approved.summary, &["<work>/b.txt"]);
    assert_has(&runner.run(&spelled_out).ends(0, "pass").summary, &["c.json differs"]);
    assert_eq!(model.received().len(), 0);

    let live = runner.run(&[("scenario", "a"), ("live", "true")]).ends(1, "fail");
    assert_has(&live.summary, &["<work>/l.txt"]);
    assert_eq!(runner.sandbox.shell("git -C 'work space' diff --name-only").stdout, "");
}

#[test]
fn with_no_input_all_scenarios_run_and_each_ones_output_is_in_the_artifact() {
    let runner = two_scenarios("true");
    let noisy = ("env.EXTRA", "echo ::error::of $1 with $MY_TOKEN; test $1 = a || echo > c.txt");
    let job =
        runner.run(&[noisy, ("env.MY_TOKEN", "planted-secret-value"), ("junit-file", "r.xml")]);
    let job = job.ends(1, "fail");
    assert_eq!((&job.outputs["findings"][..], &job.outputs["gaps"][..]), ("1", "0"));
    assert!(job.ran.stdout.contains(":error::of b") && !job.ran.stdout.contains("of a"));
    let output = runner.sandbox.read(&format!("{}/assay-diff.a.log", job.outputs["bundle-file"]));
    assert_eq!(output, "::error::of a with <secret:MY_TOKEN>\n");
    assert_eq!(runner.sandbox.read("work space/r.xml").matches("<testsuite ").count(), 2);

    for mistake in [("base", "../runs/base"), ("cassette", "c.json"), ("before", "false")] {
        runner.run(&[mistake, ("fail", "false")]).ends(2, "error");
    }
}

#[test]
fn under_the_label_a_base_that_cannot_be_fetched_costs_only_the_summary() {
    let runner = two_scenarios("echo 'write \"<work>/c.txt\"' >> assay-diff.a.lock");
    let approved = [("config-from", "head")];
    runner.sandbox.shell("mv origin away").exits(0);
    runner
        .run(&approved)
        .ends(0, "pass")
        .ran
        .prints(&["::warning ", "cannot say what this change grants"]);
    runner.sandbox.shell("mv away origin").exits(0);
    for given in [&approved[..], &[approved[0], ("scenario", "b")], &[("scenario", "b")]] {
        assert_has(&runner.run(given).ends(0, "pass").summary, &["`a`: `write \"<work>/c.txt\"`"]);
    }
}
