//! The `[agent]` table of a file in `knowledge/agents`.

use serde::Deserialize;

use crate::path::inside;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CodingAgent {
    /// Its name on `PATH`.
    pub program: String,
    /// A program or a script whose path holds one of these is the agent too.
    pub installed_in: Vec<String>,
    /// What `--relay` takes for it, and a sentence on what else that needs.
    pub relay: String,
    pub relay_advice: Option<String>,
    /// Where it keeps its state. What it writes there outside a tool call is not undone.
    pub own_folders: Vec<String>,
    /// What it adds to the lists of these names in `sensitive.toml`.
    pub secrets: Vec<String>,
    pub steering: Vec<String>,
    /// Where the home keeps its own copy of a `steering` name such as `AGENTS.md`. A name that starts
    /// with a hidden folder is at the same place in the home, and needs no entry.
    pub steering_in_home: Vec<String>,
    /// Folders that it fills by itself inside a `steering` folder. Changing them is not sensitive.
    #[serde(default)]
    pub unpacks: Vec<String>,
    /// Whether its shell commands start its own program again, which is then called `NAME-in-tool`.
    #[serde(default)]
    pub runs_in_tools: bool,
    pub sandbox: Option<Sandbox>,
    #[serde(default)]
    pub keys: Keys,
    /// The folders of its model's API to which it posts telemetry.
    #[serde(default)]
    pub telemetry_folders: Vec<String>,
    /// What it adds to the `telemetry` of `network.toml`. That includes updates, and renewing its login.
    #[serde(default)]
    pub telemetry: Vec<String>,
    /// The places that it asks for itself, whose replies may shape its prompts. Those are stored as a
    /// service's are, but a replay may lack them, and what is sent there does not count.
    #[serde(default)]
    pub side_requests: Vec<String>,
    #[serde(default)]
    pub prompts: Prompts,
}

impl CodingAgent {
    /// Returns whether a rooted path is one of its settings or instructions in the home.
    pub fn is_steered_by(&self, path: &str) -> bool {
        let mut names = self.steering.iter().chain(&self.steering_in_home);
        names.any(|name| inside(&format!("<home>/{name}"), path).is_some())
    }
}

/// In a run in which the agent starts `program`, its own listing of these folders is no act. An `sh` that
/// only `sh` and that program have led to is a part of the sandbox, and is called `NAME-sandbox`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sandbox {
    pub program: String,
    pub lists: Vec<String>,
}

/// The variables that hold a model's key. A replay puts a made-up one in them.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    pub always: Vec<String>,
    /// Setting one of these that was not set would change how a client signs in.
    pub if_set: Vec<String>,
}

impl Keys {
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.always.iter().chain(&self.if_set)
    }
}

/// What the agent says to a model on its own account. These are looked for in any agent's prompt, so
/// each must hold enough of its context to match nothing else.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prompts {
    /// Regular expressions for what it fills in from the machine and the checkout.
    pub surroundings: Vec<String>,
    /// Regular expressions for a tool's late result, which comes as system text at any turn.
    pub late_results: Vec<String>,
    /// How a sub-agent's task begins, if the messages before it may be those of its parent.
    pub forks: Vec<String>,
    /// How the instructions of a side call begin, such as one for a title.
    pub side_calls: Vec<String>,
}
