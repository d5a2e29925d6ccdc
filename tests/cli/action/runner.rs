//! Runs the Action's own `run:` steps as GitHub's runner would on a pull request's shallow clone.

use std::collections::BTreeMap;

use yaml_rust2::{Yaml, YamlLoader};

use crate::support::*;

type Values = BTreeMap<String, String>;

/// Keeps comments as files, serves `release/` as the release, and refuses to write if `read-only` exists.
/// `calls` gets the host of each call, and the tokens that gh holds for github.com and for a server.
const GH: &str = r#"set -eu; cd "$(dirname "$0")/.."; mkdir -p comments
echo "${GH_HOST:-github.com} cloud=${GH_TOKEN:-${GITHUB_TOKEN:-}} server=${GH_ENTERPRISE_TOKEN:-}" >> calls
body() { jq -Rs --argjson id "$1" '{id: $id, user: {type: "Bot"}, body: .}' "${2#body=@}" > "comments/$1"; }
case "$1 $2 $3" in
  "api --paginate repos/o/r/issues/7/comments") cat /dev/null $(find comments -type f) | jq -s . | jq -r "$5" ;;
  "api --method POST") test ! -e read-only; body "$((100 + $(ls comments | wc -l)))" "$6" ;;
  "api --method PATCH") test ! -e read-only; body "${4##*/}" "$6" ;;
  "release download v1.0.0") cp release/* "$7" ;;
  *) exit 1 ;;
esac"#;

pub fn read(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

pub fn yaml(text: &str) -> Yaml {
    YamlLoader::load_from_str(text).unwrap().remove(0)
}

pub struct Runner {
    pub sandbox: Sandbox,
    context: Values,
}

pub struct Job {
    /// The last step's status, and the log of them all.
    pub ran: Ran,
    pub outputs: Values,
    pub summary: String,
}

impl Runner {
    /// `change` is the pull request's commit. The base moves on after the event's `base.sha`.
    pub fn for_pull_request(change: &str) -> Self {
        Self::with_base("true", change)
    }

    /// `setup` adds to the base's commit.
    pub fn with_base(setup: &str, change: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.remove(".git").bundle("runs/base", &base()).bundle("runs/same run", &head());
        sandbox
            .bundle("runs/shell", &head().exec("/bin/sh").read("/##[error]x"))
            .bundle("runs/crashed", &head().crashed());
        sandbox.script("bin/gh", GH).write("tmp/keep", "");
        let ids = sandbox.shell(&format!(
            "git init -qb main origin; cd origin; git commit -q --allow-empty -m lagging; git rev-parse HEAD
             touch assay-diff.toml; assay-diff baseline ../runs/base > /dev/null; {{ {setup}; }} > /dev/null; git add -A; git commit -qm gate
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
            ("github.token", "job-token"),
            ("env.GITHUB_SERVER_URL", "https://github.com"),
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

    /// Checks out a pull request from this branch of `origin` into its `main`, in place of the last.
    pub fn open_pull_request(&mut self, branch: &str) {
        let ids = self.sandbox.shell(&format!(
            "rm -rf 'work space' comments; cd origin; git rev-parse main {branch}
             git checkout -qB merge main; git merge -q --no-ff {branch} -m merge
             git clone -q --depth 1 \"file://$PWD\" '../work space'; git checkout -q {branch}"
        ));
        for (side, id) in ["base", "head"].into_iter().zip(ids.exits(0).stdout.lines()) {
            self.context.insert(format!("github.event.pull_request.{side}.sha"), id.to_owned());
        }
    }

    /// Puts a script in front of Git, which it can call as `$git`.
    pub fn wrap_git(&self, script: &str) {
        let git = self.sandbox.shell("command -v git").exits(0).stdout;
        self.sandbox
            .script("bin/git", &format!("git='{}'\n{script}\nexec \"$git\" \"$@\"", git.trim()));
    }

    /// `script` stands in for `cargo install`, and should make `$made`.
    pub fn build_with(&self, script: &str) {
        let builds = self.sandbox.path("builds");
        let start =
            format!("echo >> '{}'; mkdir -p \"$7/bin\"; made=$7/bin/assay-diff", builds.display());
        self.sandbox.script("bin/cargo", &format!("{start}\n{script}"));
    }

    /// Stands in for actions/cache, with the folder `cache`.
    fn cache(&self, action: &str, path: &str, key: &str) {
        let script = match action.split_once('@').unwrap().0 {
            "actions/cache/restore" => {
                format!("test ! -e 'cache/{key}' || install -D 'cache/{key}' '{path}'")
            }
            "actions/cache/save" => {
                format!("test -e 'cache/{key}' || install -D '{path}' 'cache/{key}'")
            }
            other => panic!("there is no stand-in for {other}"),
        };
        self.sandbox.shell(&script).exits(0);
    }

    /// Keys without a dot are inputs, and `env.NAME` is a variable of the job.
    pub fn run(&self, given: &[(&str, &str)]) -> Job {
        let action = yaml(&read("action.yml"));
        let entries = |map: &Yaml| {
            Vec::from_iter(
                map.as_hash()
                    .unwrap()
                    .iter()
                    .map(|(key, entry)| (key.as_str().unwrap().to_owned(), entry.clone())),
            )
        };
        let defaults = entries(&action["inputs"]).into_iter();
        let mut context: Values = defaults
            .map(|(name, input)| {
                (format!("inputs.{name}"), input["default"].as_str().unwrap_or("").to_owned())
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

        let mut log = Ran { code: None, stdout: String::new(), stderr: String::new() };
        let (mut summary, mut exported) = (String::new(), String::new());
        for step in action["runs"]["steps"].as_vec().unwrap() {
            let wanted = step["if"]
                .as_str()
                .is_none_or(|test| context.contains_key(test.strip_suffix(" != ''").unwrap()));
            if !wanted {
                continue;
            }
            let Some(script) = step["run"].as_str() else {
                let [path, key] = ["path", "key"].map(|name| value(&context, &step["with"][name]));
                self.cache(step["uses"].as_str().unwrap(), &path, &key);
                continue;
            };
            assert!(!script.contains("${{"));
            let mut command = self
                .sandbox
                .write("output", "")
                .write("summary", "")
                .write("env", "")
                .command("bash");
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
                    ("GITHUB_ENV", "env"),
                    ("GITHUB_PATH", "env"),
                    ("GITHUB_STEP_SUMMARY", "summary"),
                    ("RUNNER_TEMP", "tmp"),
                    ("GITHUB_WORKSPACE", "work space"),
                    ("HOME", "home"),
                ]
                .map(|(key, name)| (key, self.sandbox.path(name))),
            );
            command.envs([
                ("GITHUB_REPOSITORY", "o/r"),
                ("RUNNER_OS", "Linux"),
                ("RUNNER_ARCH", "X64"),
            ]);
            for (key, text) in &context {
                if let Some(name) = key.strip_prefix("env.") {
                    command.env(name, text);
                }
            }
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
            summary += &self.sandbox.read("summary");
            exported += &self.sandbox.read("env");
            log = Ran {
                code: ran.code,
                stdout: log.stdout + &ran.stdout,
                stderr: log.stderr + &ran.stderr,
            };
            if log.code != Some(0) {
                break;
            }
        }
        let outputs = entries(&action["outputs"])
            .into_iter()
            .map(|(name, output)| (name, value(&context, &output["value"])))
            .collect();
        assert_eq!(exported, "", "the Action leaves the job's variables alone");
        Job { ran: log, outputs, summary }
    }
}

impl Job {
    #[track_caller]
    pub fn ends(mut self, code: i32, verdict: &str) -> Self {
        self.ran = self.ran.exits(code);
        assert_eq!(self.outputs["verdict"], verdict);
        assert_has(&self.summary, &[&format!("assay-diff: {verdict}")]);
        self
    }
}
