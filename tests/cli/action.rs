//! The Action's own `run:` steps, run as GitHub's runner would on a pull request's shallow clone.

use std::collections::BTreeMap;

use yaml_rust2::{Yaml, YamlLoader};

use crate::support::*;

type Values = BTreeMap<String, String>;

/// Keeps comments as files, serves `release/` as the release, and refuses to write if `read-only` exists.
const GH: &str = r#"set -eu; cd "$(dirname "$0")/.."; mkdir -p comments
body() { jq -Rs --argjson id "$1" '{id: $id, user: {type: "Bot"}, body: .}' "${2#body=@}" > "comments/$1"; }
case "$1 $2 $3" in
  "api --paginate repos/o/r/issues/7/comments") cat /dev/null $(find comments -type f) | jq -s . | jq -r "$5" ;;
  "api --method POST") test ! -e read-only; body "$((100 + $(ls comments | wc -l)))" "$6" ;;
  "api --method PATCH") test ! -e read-only; body "${4##*/}" "$6" ;;
  "release download v1.0.0") cp release/* "$7" ;;
  *) exit 1 ;;
esac"#;

struct Runner {
    sandbox: Sandbox,
    context: Values,
}

struct Job {
    ran: Ran,
    outputs: Values,
    summary: String,
}

impl Runner {
    /// `change` is the pull request's commit. The base moves on after the event's `base.sha`.
    fn for_pull_request(change: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.remove(".git").bundle("runs/base", &base()).bundle("runs/same run", &head());
        sandbox
            .bundle("runs/shell", &head().exec("/bin/sh").read("/##[error]x"))
            .bundle("runs/crashed", &head().crashed());
        sandbox.script("bin/gh", GH).write("tmp/keep", "");
        let ids = sandbox.shell(&format!(
            "git init -qb main origin; cd origin; git commit -q --allow-empty -m lagging; git rev-parse HEAD
             touch assay-diff.toml; assay-diff baseline ../runs/base > /dev/null; git add -A; git commit -qm gate
             git checkout -qb change; {{ {change}; }} > /dev/null; git add -A; git commit -q --allow-empty -m change; git rev-parse HEAD
             git checkout -qb merge main; git merge -q --no-ff change -m merge
             git clone -q --depth 1 \"file://$PWD\" '../work space'; test \"$(git -C '../work space' rev-list --count HEAD)\" = 1"
        ));
        let ids = ids.exits(0).stdout;
        let (base_sha, head_sha) = ids.trim().split_once('\n').unwrap();
        let context = [
            ("github.event_name", "pull_request"),
            ("github.action_path", repository().to_str().unwrap()),
            ("github.event.pull_request.number", "7"),
            ("github.event.pull_request.base.sha", base_sha),
            ("github.event.pull_request.head.sha", head_sha),
            ("inputs.binary", BINARY),
        ];
        Self {
            sandbox,
            context: context
                .iter()
                .map(|(key, value)| ((*key).to_owned(), (*value).to_owned()))
                .collect(),
        }
    }

    /// Keys without a dot are inputs.
    fn run(&self, given: &[(&str, &str)]) -> Job {
        let action = YamlLoader::load_from_str(
            &std::fs::read_to_string(repository().join("action.yml")).unwrap(),
        )
        .unwrap()
        .remove(0);
        let entries = |map: &Yaml| {
            Vec::from_iter(
                map.as_hash()
                    .unwrap()
                    .iter()
                    .map(|(key, it)| (key.as_str().unwrap().to_owned(), it.clone())),
            )
        };
        let defaults = entries(&action["inputs"]).into_iter();
        let mut context: Values = defaults
            .map(|(name, it)| {
                (format!("inputs.{name}"), it["default"].as_str().unwrap_or("").to_owned())
            })
            .collect();
        context.extend(self.context.clone());
        context.extend(given.iter().map(|(key, value)| {
            (
                if key.contains('.') { (*key).to_owned() } else { format!("inputs.{key}") },
                (*value).to_owned(),
            )
        }));
        let value = |context: &Values, text: &Yaml| {
            let name =
                text.as_str().unwrap().strip_prefix("${{ ").unwrap().strip_suffix(" }}").unwrap();
            context.get(name).cloned().unwrap_or_default()
        };

        let mut last = None;
        self.sandbox.write("summary", "");
        for step in action["runs"]["steps"].as_vec().unwrap() {
            let wanted = step["if"]
                .as_str()
                .is_none_or(|test| context.contains_key(test.strip_suffix(" != ''").unwrap()));
            let Some(script) = step["run"].as_str().filter(|_| wanted) else { continue };
            assert!(!script.contains("${{"));
            let mut command = self.sandbox.write("output", "").command("bash");
            command
                .args([
                    "--noprofile",
                    "--norc",
                    "-eo",
                    "pipefail",
                    "-c",
                    &format!("PATH=$0:$PATH; {script}"),
                ])
                .arg(self.sandbox.path("bin"));
            command
                .current_dir(self.sandbox.path("work space"))
                .env("GITHUB_EVENT_NAME", &context["github.event_name"]);
            command.envs(
                [
                    ("GITHUB_OUTPUT", "output"),
                    ("GITHUB_STEP_SUMMARY", "summary"),
                    ("RUNNER_TEMP", "tmp"),
                ]
                .map(|(key, it)| (key, self.sandbox.path(it))),
            );
            command.envs([
                ("GITHUB_REPOSITORY", "o/r"),
                ("RUNNER_OS", "Linux"),
                ("RUNNER_ARCH", "X64"),
            ]);
            let ran = Ran::of(command.envs(
                entries(&step["env"]).into_iter().map(|(key, text)| (key, value(&context, &text))),
            ));
            for (key, output) in
                self.sandbox.read("output").lines().map(|line| line.split_once('=').unwrap())
            {
                context.insert(
                    format!("steps.{}.outputs.{key}", step["id"].as_str().unwrap()),
                    output.to_owned(),
                );
            }
            if last.insert(ran).code != Some(0) {
                break;
            }
        }
        let outputs = entries(&action["outputs"])
            .into_iter()
            .map(|(name, it)| (name, value(&context, &it["value"])))
            .collect();
        Job { ran: last.unwrap(), outputs, summary: self.sandbox.read("summary") }
    }
}

impl Job {
    #[track_caller]
    fn ends(mut self, code: i32, verdict: &str) -> Self {
        self.ran = self.ran.exits(code);
        assert_eq!(self.outputs["verdict"], verdict);
        assert_has(&self.summary, &[&format!("assay-diff: {verdict}")]);
        self
    }
}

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
        ("binary", "nope"),
        ("diff-file", "d.json"),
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
