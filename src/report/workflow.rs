//! The GitHub workflow that `init --workflow` writes.

use std::collections::BTreeSet;

use crate::config::{KEEP_CHANGES, RunOptions};
use crate::text::{printable, quoted};

pub const WORKFLOW_FILE: &str = ".github/workflows/assay-diff.yml";

/// The Action of this very release. The release workflow sets it, and no other build can know it.
const ACTION: Option<&str> = option_env!("ASSAY_DIFF_ACTION");
const ANY_ACTION: &str = "OWNER/assay-diff@REF";

const KEYS_COMMENT: &str = ", and give the next step its API keys in `env`.";
const NO_KEYS_COMMENT: &str = ". Its cassette needs no key.";

pub struct Workflow {
    pub jobs: Vec<WorkflowJob>,
    pub config: Option<String>,
}

pub struct WorkflowJob {
    pub scenario: Option<String>,
    /// A shell line, with `"$NAME"` for each secret.
    pub run: String,
    pub options: RunOptions,
}

impl WorkflowJob {
    fn id(&self) -> String {
        self.scenario.as_ref().map_or("gate".to_owned(), |name| format!("gate-{name}"))
    }

    fn secrets(&self) -> BTreeSet<&str> {
        let names = self.run.split("\"$").skip(1).filter_map(|rest| Some(rest.split_once('"')?.0));
        let is_a_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let is_set_by_a_relay =
            |name: &str| self.options.relay.iter().any(|relay| relay.variable == name);
        names
            .filter(is_a_name)
            .filter(|name| !["HOME", "PWD"].contains(name) && !is_set_by_a_relay(name))
            .collect()
    }

    /// Returns the Action's inputs. A scenario's keys are read from the config.
    fn inputs(&self) -> Vec<(String, String)> {
        if let Some(name) = &self.scenario {
            return vec![("scenario".to_owned(), name.clone())];
        }
        let mut inputs = vec![("run".to_owned(), self.run.clone())];
        for (key, value) in self.options.entries() {
            if key == KEEP_CHANGES && value.is_set() {
                let kept = if value.texts().is_empty() {
                    "true".to_owned()
                } else {
                    value.texts().join("\n")
                };
                inputs.push((key.replace('_', "-"), kept));
            } else if !value.texts().is_empty() {
                let input = key.replace("runtime", "head-runtime").replace('_', "-");
                inputs.push((input, value.texts().join(" ")));
            }
        }
        inputs
    }

    fn text(&self, template: &str, config: Option<&str>) -> String {
        let inputs =
            self.inputs().into_iter().chain(config.map(|path| ("config".into(), path.into())));
        let lines =
            Vec::from_iter(inputs.map(|(name, value)| format!("{name}: {}", scalar(&value))));
        let mut env = String::new();
        for name in self.secrets() {
            env += if env.is_empty() { "env:\n        " } else { "" };
            env += &format!("  {name}: ${{{{ secrets.{} }}}}\n        ", secret_for(name));
        }
        let keys = if self.options.cassette.is_some() { NO_KEYS_COMMENT } else { KEYS_COMMENT };
        template
            .replacen("gate", &self.id(), 1)
            .replace(KEYS_COMMENT, keys)
            .replace("name: head", &format!("name: {}", self.id().replacen("gate", "head", 1)))
            .replace("with:\n          run:", &format!("{env}with:\n          run:"))
            .replace(ANY_ACTION, ACTION.unwrap_or(ANY_ACTION))
            .replace("run: python agent.py", &lines.join("\n          "))
    }
}

impl Workflow {
    pub fn text(&self) -> String {
        let (start, template) =
            include_str!("workflow.yml").split_once("jobs:\n").expect("it has a job");
        let jobs = self.jobs.iter().map(|job| job.text(template, self.config.as_deref()));
        format!("{start}jobs:\n{}", Vec::from_iter(jobs).join("\n"))
    }

    /// Returns what the user must still do.
    pub fn what_is_left(&self) -> String {
        let mut text = format!("\nWrote {WORKFLOW_FILE}. What is left to do:\n");
        let mut step = |what: &str| text += &format!("  - {what}\n");
        step("Add the steps that install the agent, so that `run` works as it does here.");
        let live = Vec::from_iter(self.jobs.iter().filter(|job| job.options.cassette.is_none()));
        let unset = live.iter().flat_map(|job| &job.options.relay).filter(|it| it.url.is_none());
        let urls = String::from_iter(unset.map(|it| format!(", and {}", printable(&it.variable))));
        if !live.is_empty() {
            step(&format!("Give it its API keys{urls}, under `env`."));
        }
        for name in BTreeSet::from_iter(self.jobs.iter().flat_map(WorkflowJob::secrets)) {
            let why = format!("The command has \"${name}\" in place of its value.");
            step(&format!("Add the repository secret {}. {why}", secret_for(name)));
        }
        if ACTION.is_none() {
            step(&format!(
                "Replace {ANY_ACTION} with the repository and commit that you installed from."
            ));
        }
        step("Create the label `gate-approved`. The pull request that adds the lock needs it.");
        let checks =
            Vec::from_iter(self.jobs.iter().map(|job| format!("`{}`", job.id()))).join(" and ");
        let owned =
            if live.len() < self.jobs.len() { ", cassettes and locks" } else { " and lock" };
        step(&format!(
            "Make {checks} a required check, with code owners for the workflow, config{owned}."
        ));
        text
    }
}

/// No secret's name may start with `GITHUB_`, and `secrets.GITHUB_TOKEN` is the job's own token.
fn secret_for(variable: &str) -> String {
    let prefix = if variable.to_uppercase().starts_with("GITHUB_") { "AGENT_" } else { "" };
    format!("{prefix}{variable}")
}

/// Returns a YAML string in which GitHub finds no expression. YAML's escapes take in those of TOML.
fn scalar(text: &str) -> String {
    quoted(&text.replace("${{", "${{ '${{' }}"))
}
