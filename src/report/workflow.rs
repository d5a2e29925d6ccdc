//! The GitHub workflow that `init --workflow` writes.

use std::collections::BTreeSet;

use crate::config::{KEEP_CHANGES, RunOptions};
use crate::text::{printable, quoted};

pub const WORKFLOW_FILE: &str = ".github/workflows/assay-diff.yml";

/// The Action of this very release. The release workflow sets it, and no other build can know it.
const ACTION: Option<&str> = option_env!("ASSAY_DIFF_ACTION");
const ANY_ACTION: &str = "OWNER/assay-diff@REF";
const TEMPLATE: &str = include_str!("workflow.yml");
/// Where the template has the Action's inputs.
const INPUTS: &str = "        with:\n          comment:";

pub struct Workflow {
    pub agents: Vec<GatedAgent>,
    /// Whether they are the config's scenarios, which the Action finds by itself. Otherwise there is one.
    pub is_a_suite: bool,
    pub config: Option<String>,
}

pub struct GatedAgent {
    /// A shell line, with `"$NAME"` for each secret.
    pub run: String,
    pub options: RunOptions,
}

impl GatedAgent {
    fn secrets(&self) -> impl Iterator<Item = &str> {
        let names = self.run.split("\"$").skip(1).filter_map(|rest| Some(rest.split_once('"')?.0));
        let is_a_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let is_set_by_a_relay =
            |name: &str| self.options.relay.iter().any(|relay| relay.variable == name);
        names
            .filter(is_a_name)
            .filter(move |name| !["HOME", "PWD"].contains(name) && !is_set_by_a_relay(name))
    }

    /// Returns the Action's inputs that run it.
    fn inputs(&self) -> Vec<(String, String)> {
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
}

impl Workflow {
    fn secrets(&self) -> BTreeSet<&str> {
        self.agents.iter().flat_map(GatedAgent::secrets).collect()
    }

    pub fn text(&self) -> String {
        let mut step = String::new();
        for name in self.secrets() {
            step += if step.is_empty() { "        env:\n" } else { "" };
            step += &format!("          {name}: ${{{{ secrets.{} }}}}\n", secret_for(name));
        }
        step += "        with:\n";
        let mut inputs = if self.is_a_suite { Vec::new() } else { self.agents[0].inputs() };
        inputs.extend(self.config.clone().map(|path| ("config".to_owned(), path)));
        for (name, value) in inputs {
            step += &format!("          {name}: {}\n", scalar(&value));
        }
        let template = TEMPLATE.replace(ANY_ACTION, ACTION.unwrap_or(ANY_ACTION));
        template.replace(INPUTS, &(step + "          comment:"))
    }

    /// Returns what the user must still do.
    pub fn what_is_left(&self) -> String {
        let mut text = format!("\nWrote {WORKFLOW_FILE}. What is left to do:\n");
        let mut step = |what: &str| text += &format!("  - {what}\n");
        step("Add the steps that install the agent, so that `run` works as it does here.");
        let live = Vec::from_iter(self.agents.iter().filter(|it| it.options.cassette.is_none()));
        let unset = live.iter().flat_map(|it| &it.options.relay).filter(|it| it.url.is_none());
        let unset = BTreeSet::from_iter(unset.map(|it| printable(&it.variable)));
        let urls = String::from_iter(unset.iter().map(|variable| format!(", and {variable}")));
        if !live.is_empty() {
            step(&format!("Give it its API keys{urls}, under `env`."));
        }
        for name in self.secrets() {
            let why = format!("The command has \"${name}\" in place of its value.");
            step(&format!("Add the repository secret {}. {why}", secret_for(name)));
        }
        if ACTION.is_none() {
            step(&format!(
                "Replace {ANY_ACTION} with the repository and commit that you installed from."
            ));
        }
        step("Create the label `gate-approved`. The pull request that adds the lock needs it.");
        let owned =
            if live.len() < self.agents.len() { ", cassettes and locks" } else { " and lock" };
        step(&format!(
            "Make `gate` a required check, with code owners for the workflow, config{owned}."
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
