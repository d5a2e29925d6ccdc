//! The Action, given a bundle. `recording`, `scenarios` and `month` have it run an agent.

mod month;
mod recording;
mod runner;
mod scenarios;

use self::runner::*;
use crate::support::*;

/// Gives Git the verdict that it reaches on another user's files, with or without root.
const OTHER_OWNER: (&str, &str) = ("env.GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");

const FETCH_AS_OWNER: &str =
    "[remote \"origin\"]\nuploadpack = env -u GIT_TEST_ASSUME_DIFFERENT_OWNER git upload-pack\n";

/// No binary, and a ref with no release.
const UNRELEASED: [(&str, &str); 3] =
    [("binary", ""), ("github.action_ref", "main"), ("github.action_repository", "o/a")];

#[test]
fn pass_fail_and_inconclusive() {
    let runner = Runner::for_pull_request("true");
    assert_eq!(
        runner.run(&[("head", "../runs/same run")]).ends(0, "pass").outputs["findings"],
        "0"
    );
    assert_eq!(
        runner.run(&[("head", "../runs/crashed")]).ends(3, "inconclusive").outputs["gaps"],
        "1"
    );
    runner.run(&[("head", "../runs/shell"), ("fail", "false")]).ends(0, "fail");
    runner
        .run(&[("head", "../runs/shell"), ("base", "../runs/base\n../runs/shell\n")])
        .ends(0, "pass");

    let job = runner.run(&[("head", "../runs/shell")]).ends(1, "fail");
    assert_eq!(job.outputs["findings"], "2");
    assert_eq!(
        runner.sandbox.json(&job.outputs["verdict-file"])["findings"][1]["value"],
        "/##[error]x"
    );
    assert_eq!(runner.sandbox.read(&job.outputs["markdown-file"]), job.summary);
    let log = job.ran.prints(&["::error file=assay-diff.lock,line="]);
    assert!(!log.stdout.contains("##[") && !log.stderr.contains("##["));
}

#[test]
fn reports_are_written_before_the_step_fails() {
    let runner = Runner::for_pull_request("true");
    let files = [
        ("diff-file", "my reports/d.json"),
        ("sarif-file", "my reports/r.sarif"),
        ("junit-file", "my reports/r.xml"),
    ];
    for (base, schema) in
        [("../runs/base", "cross_runtime_diff.v0"), ("../runs/same run", "capability_diff.v0")]
    {
        let job = runner
            .run(&[&files[..], &[("base", base), ("head", "../runs/shell")]].concat())
            .ends(1, "fail");
        for (output, path) in files {
            assert_eq!(job.outputs[output], path);
            assert_has(&runner.sandbox.read(&format!("work space/{path}")), &["/bin/sh"]);
        }
        assert_has(&runner.sandbox.read("work space/my reports/d.json"), &[schema]);
    }
    let job = runner.run(&[&files[1..], &[("head", "nowhere")]].concat()).ends(2, "error");
    assert_eq!((&job.outputs["sarif-file"][..], &job.outputs["junit-file"][..]), ("", files[2].1));
}

#[test]
fn bad_input_fails_whatever_fail_says() {
    let runner = Runner::for_pull_request("true");
    let mistakes = [
        ("head", "nowhere"),
        ("head", ""),
        ("config-from", "main"),
        ("comment", "yes"),
        ("fail", "no"),
        ("binary", "nope"),
        ("diff-file", "d.json"),
        ("run", "true"),
        ("relay", "OPENAI_BASE_URL"),
        ("cassette", "c.json"),
        ("before", "true"),
        ("live", "true"),
        ("live", "yes"),
        ("scenario", "unknown"),
    ];
    for mistake in mistakes {
        let job =
            runner.run(&[("head", "../runs/base"), ("fail", "false"), mistake]).ends(2, "error");
        job.ran.prints(&["::error "]);
    }
}

#[test]
fn a_pull_request_that_loosens_its_own_gate_still_fails() {
    let runner = Runner::for_pull_request(
        "assay-diff gate ../runs/shell --allow-new --reason x; assay-diff baseline --add ../runs/shell",
    );
    let job = runner.run(&[("head", "../runs/shell")]).ends(1, "fail");
    assert_has(&job.summary, &["assay-diff.toml differs", "once it is merged"]);
    runner.sandbox.script("work space/assay-diff", "exit 0");
    runner.run(&[("head", "../runs/shell"), ("binary", "assay-diff")]).ends(1, "fail");
    runner.run(&[("head", "../runs/shell"), ("binary", "./assay-diff")]).ends(2, "error");
    runner.run(&[("head", "../runs/shell"), ("config-from", "head")]).ends(0, "pass");
    runner
        .run(&[
            ("head", "../runs/shell"),
            ("github.event_name", "push"),
            ("github.event.pull_request.base.sha", ""),
        ])
        .ends(0, "pass");
}

#[test]
fn a_merge_that_is_the_changes_own_last_commit_names_no_base() {
    let runner = Runner::for_pull_request("true");
    let ids = runner.sandbox.shell(
        "cd origin; git rev-parse main; git checkout -qb loose main; assay-diff baseline --add ../runs/shell > /dev/null
         git commit -qam loose; git merge -q --no-ff change -m own; git rev-parse HEAD
         cd '../work space'; git fetch -q --depth 1 origin loose; git checkout -q FETCH_HEAD",
    );
    let ids = ids.exits(0).stdout;
    let (base, head) = ids.trim().split_once('\n').unwrap();
    runner
        .run(&[
            ("head", "../runs/shell"),
            ("github.event.pull_request.base.sha", base),
            ("github.event.pull_request.head.sha", head),
        ])
        .ends(1, "fail");
}

#[test]
#[ignore = "needs jq"]
fn one_comment_is_kept_up_to_date_and_a_read_only_token_only_warns() {
    let runner = Runner::for_pull_request("true");
    runner.run(&[("head", "../runs/shell"), ("comment", "true")]).ends(1, "fail");
    let mut copied = runner.sandbox.json("comments/100");
    (copied["id"], copied["user"]["type"]) = (1.into(), "User".into());
    runner.sandbox.write("comments/1", copied.to_string());
    runner.run(&[("head", "../runs/base"), ("comment", "true")]).ends(0, "pass");
    assert_eq!(
        runner.sandbox.shell("ls comments; grep -l 'assay-diff: pass' comments/*").stdout,
        "1\n100\ncomments/100\n"
    );
    runner.sandbox.write("read-only", "");
    runner
        .run(&[("head", "../runs/base"), ("comment", "true")])
        .ends(0, "pass")
        .ran
        .prints(&["::warning ", "read-only"]);
}

#[test]
fn the_release_is_used_if_its_checksum_holds_and_a_build_if_there_is_none() {
    let runner = Runner::for_pull_request("true");
    let sandbox = &runner.sandbox;
    let at = |reference| {
        runner.run(&[
            ("head", "../runs/base"),
            ("binary", ""),
            ("github.action_ref", reference),
            ("github.action_repository", "o/a"),
        ])
    };
    let asset = "assay-diff-x86_64-unknown-linux-musl";
    sandbox.script(&format!("release/{asset}"), &format!("exec '{BINARY}' \"$@\""));
    sandbox.script(
        "bin/cargo",
        &format!(
            "echo \"$*\" >> '{0}/builds'; install -D '{0}/release/{asset}' \"$7/bin/assay-diff\"",
            sandbox.root.display()
        ),
    );
    sandbox.shell(&format!("cd release; sha256sum {asset} > {asset}.sha256")).exits(0);
    at("v1.0.0").ends(0, "pass");
    sandbox.shell(&format!("echo >> release/{asset}")).exits(0);
    at("v1.0.0").ends(2, "error").ran.prints(&["checksum"]);
    assert!(!sandbox.path("builds").exists());
    at("main").ends(0, "pass");
    at("main").ends(0, "pass");
    assert_eq!(sandbox.read("builds").matches("install --locked").count(), 1);
}

#[test]
fn a_checkout_of_another_user_is_judged_by_its_base() {
    let runner = Runner::for_pull_request("assay-diff baseline --add ../runs/shell");
    let sandbox = &runner.sandbox;
    sandbox.write("home/.gitconfig", FETCH_AS_OWNER);
    sandbox
        .shell("GIT_TEST_ASSUME_DIFFERENT_OWNER=1 git -C 'work space' status")
        .exits(128)
        .says(&["safe.directory"]);
    // An older Git takes safe.directory from neither of these, nor from `-c`.
    runner.wrap_git(
        "unset GIT_CONFIG_COUNT GIT_CONFIG_GLOBAL; [[ $* != *safe.directory* ]] || exit 128",
    );

    let job = runner.run(&[("head", "../runs/shell"), OTHER_OWNER]).ends(1, "fail");
    assert_has(&job.summary, &["assay-diff.lock differs"]);
    assert_eq!(sandbox.read("home/.gitconfig"), FETCH_AS_OWNER);
    assert!(!sandbox.read("work space/.git/config").contains("safe"));

    // A repository around the workspace is not trusted.
    sandbox.shell("mv 'work space/.git' .").exits(0);
    runner.run(&[("head", "../runs/shell"), OTHER_OWNER]).ends(2, "error");
}

#[test]
fn each_failure_of_git_is_given_its_own_cause() {
    let runner = Runner::for_pull_request("true");
    let sandbox = &runner.sandbox;
    let fails_with = |cause: &str| {
        let job = runner.run(&[("head", "../runs/base")]).ends(2, "error");
        assert_has(&job.summary, &[cause]);
        job.ran
    };
    sandbox.remove("origin");
    fails_with("cannot be fetched; the log has Git's reason")
        .says(&["does not appear to be a git repository"]);
    sandbox.write("work space/.git/config", "[broken");
    fails_with("Git cannot read the checkout").says(&["bad config"]);
    sandbox.remove("work space/.git");
    fails_with("not a Git repository. Run actions/checkout first");
    sandbox.script("bin/git", "echo git version 2.29.3");
    fails_with("needs Git 2.30");
    sandbox.script("bin/git", "exit 127");
    fails_with("Git cannot be run");
}

#[test]
fn git_2_30_gets_the_token_for_a_private_repository() {
    let runner = Runner::for_pull_request("true");
    runner.wrap_git(
        r#"unset GIT_CONFIG_COUNT
        [[ $1 != --version ]] || exec echo git version 2.30.2
        [[ $1 != fetch ]] || exit 128
        if [[ ${3:-} == fetch ]]; then
          "$git" "$1" "$2" config --get-urlmatch http.extraheader https://github.com/o/r > ../header
        fi"#,
    );
    runner.run(&[("head", "../runs/base")]).ends(0, "pass");
    // The base64 of x-access-token:job-token.
    let basic = "eC1hY2Nlc3MtdG9rZW46am9iLXRva2Vu";
    assert_eq!(runner.sandbox.read("header"), format!("Authorization: basic {basic}\n"));
    runner.sandbox.shell(&format!("grep -r {basic} tmp 'work space'")).exits(1);
}

#[test]
fn a_missing_gh_is_not_blamed_on_the_token() {
    let runner = Runner::for_pull_request("true");
    runner
        .sandbox
        .remove("bin/gh")
        .shell("for tool in bash cat git mktemp sed tr; do ln -s \"$(command -v $tool)\" bin; done")
        .exits(0);
    let path = runner.sandbox.path("bin");
    let only_these = ("env.PATH", path.to_str().unwrap());
    let job = runner.run(&[
        ("head", "../runs/base"),
        ("comment", "true"),
        ("config-from", "head"),
        only_these,
    ]);
    job.ends(0, "pass").ran.prints(&["gh is not installed"]);
}

#[test]
#[ignore = "needs jq"]
fn the_token_goes_only_to_the_server_that_issued_it() {
    let runner = Runner::for_pull_request("true");
    runner.build_with(&format!("ln -s '{BINARY}' \"$made\""));
    let commit = "a".repeat(40);
    for (host, tokens) in [
        ("github.com", "cloud=job-token server="),
        ("git.example.com", "cloud= server=job-token"),
        ("example.ghe.com", "cloud=job-token server=job-token"),
    ] {
        runner.sandbox.remove("calls");
        let url = format!("https://{host}");
        for reference in ["main", &commit] {
            let job = [
                ("head", "../runs/base"),
                ("comment", "true"),
                ("github.action_ref", reference),
                ("env.GITHUB_SERVER_URL", &url),
                ("env.GITHUB_TOKEN", "job-token"),
            ];
            runner.run(&[&UNRELEASED[..], &job].concat()).ends(0, "pass");
        }
        // Each run looks for a release, lists the comments, and writes one.
        assert_eq!(runner.sandbox.read("calls"), format!("{host} {tokens}\n").repeat(6));
    }
}

#[test]
fn a_build_is_cached_even_if_the_gate_fails_but_only_if_it_is_whole() {
    let runner = Runner::for_pull_request("true");
    let sandbox = &runner.sandbox;
    let on_a_new_machine = || {
        sandbox.remove("tmp").write("tmp/keep", "");
        runner.run(&[&UNRELEASED[..], &[("head", "../runs/shell")]].concat())
    };
    let whole = format!("ln -sf '{BINARY}' \"$made\"");
    for broken in
        ["exit 101", &format!("{whole}; exit 101"), "echo 'exit 1' > \"$made\"; chmod +x \"$made\""]
    {
        runner.build_with(broken);
        on_a_new_machine().ends(2, "error");
        assert!(!sandbox.path("cache").exists(), "{broken}");
    }

    runner.build_with(&whole);
    sandbox.remove("builds");
    on_a_new_machine().ends(1, "fail");
    on_a_new_machine().ends(1, "fail");
    assert_eq!(sandbox.read("builds").lines().count(), 1);

    // One that does not run here, as from another C library, is built again.
    sandbox.shell("for entry in cache/*; do echo 'exit 1' > \"$entry\"; done").exits(0);
    on_a_new_machine().ends(1, "fail");

    // Another container has an entry of its own.
    sandbox.script(
        "bin/cat",
        "[[ ${1:-} != /etc/os-release ]] || exec echo ID=other; command -p cat \"$@\"",
    );
    on_a_new_machine().ends(1, "fail");
    assert_eq!(sandbox.path("cache").read_dir().unwrap().count(), 2);
}

#[test]
fn no_action_that_we_use_runs_on_node_20() {
    let first_on_node_24 =
        [("actions/cache", 5), ("actions/checkout", 5), ("actions/upload-artifact", 6)];
    let workflows =
        ["action", "ci", "release"].map(|name| read(&format!(".github/workflows/{name}.yml")));
    let text = [
        read("action.yml"),
        read("docs/ci.md"),
        read("src/report/workflow.yml"),
        workflows.concat(),
    ]
    .concat();
    for line in text.lines().filter(|line| line.contains("uses: actions/")) {
        let (_, oldest) = first_on_node_24.iter().find(|(name, _)| line.contains(name)).unwrap();
        let version = line.rsplit_once('v').unwrap().1;
        assert!(version.split('.').next().unwrap().parse::<u32>().unwrap() >= *oldest, "{line}");
    }
}

#[test]
fn the_documented_workflow_runs_in_a_merge_queue_where_the_queued_config_judges() {
    let page = read("docs/ci.md");
    let workflow = page.split_once("```yaml\n").unwrap().1.split_once("```").unwrap().0;
    assert_eq!(workflow, read("src/report/workflow.yml"));
    assert!(!yaml(workflow)["on"]["merge_group"].is_badvalue());

    let runner = Runner::for_pull_request("assay-diff baseline --add ../runs/shell");
    let queued = [
        ("head", "../runs/shell"),
        ("comment", "true"),
        ("config-from", "base"),
        ("github.event_name", "merge_group"),
        ("github.event.pull_request.number", ""),
        ("github.event.pull_request.base.sha", ""),
        ("github.event.pull_request.head.sha", ""),
    ];
    runner.run(&queued).ends(0, "pass");
    assert!(!runner.sandbox.path("calls").exists());
}

#[test]
fn the_scripts_use_nothing_that_macos_lacks() {
    // Apple's regcomp refuses patterns that glibc's takes, so `=~` is out altogether.
    let regex = ["=~", "grep -E", "grep -P", "sed -E", "sed -r", r"\|", r"\+", r"\?", r"\s", r"\w"];
    let bash_4 = [
        "mapfile",
        "readarray",
        "declare -",
        "local -",
        ",,}",
        "^^}",
        "@Q}",
        "|&",
        "&>>",
        ";&",
        "[[ -v",
        "[-1]",
    ];
    let gnu = [
        "sed -i",
        "readlink -f",
        "realpath",
        "base64 -w",
        "stat -c",
        "date -d",
        "xargs -r",
        "-printf",
        "timeout ",
    ];
    for entry in repository().join("action").read_dir().unwrap() {
        let script = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        for line in script.lines().filter(|line| !line.trim_start().starts_with('#')) {
            for construct in regex.iter().chain(&bash_4).chain(&gnu) {
                assert!(!line.contains(construct), "{construct} in {line}");
            }
        }
    }
}
