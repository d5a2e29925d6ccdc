//! A preset: one file in `knowledge/agents`, `knowledge/toolchains` or `knowledge/presets`.
//!
//! The file has its facts first, and then its `allow` rules as a config would have them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize, Serializer};

use super::agent::{CodingAgent, Prompts};
use super::{PRESET_FILES, has, parse};
use crate::path::{inside, without_version};
use crate::text::Word;

/// The place of a preset's file among them all, in the order in which presets are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Preset(usize);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PresetData {
    /// Completes "It could hide ...".
    pub could_hide: String,
    /// Presets are listed by their rank, and then by their name.
    #[serde(default = "usual_rank")]
    rank: u8,
    #[serde(default)]
    pub proposed_for: Occasion,
    /// The other presets that `init` proposes with this one.
    #[serde(default)]
    pub needs: Vec<String>,
    /// Whether what it allows is the agent's work all the same, and no housekeeping.
    #[serde(default)]
    pub covers_work: bool,
    /// Whether its rules cover no delete, unless another file took that one's place.
    #[serde(default)]
    pub spares_files: bool,
    /// What an exported sandbox must let it write. The rules are far wider than that need.
    #[serde(default)]
    pub sandbox_writes: Vec<String>,
    /// Each variable that moves a folder, with that folder's usual place.
    #[serde(default)]
    pub moved_by: BTreeMap<String, String>,
    /// The same for a folder that any program may write, which the run must not be able to move.
    #[serde(default)]
    pub moved_before_the_run_by: BTreeMap<String, String>,
    /// The folders of the home that its programs and libraries are installed in. A cold replay's home
    /// has links to them, as CI would install them before the gate.
    #[serde(default)]
    pub installed_in_home: Vec<String>,
    /// A toolchain's programs, by the names that a rule's `by` gives them.
    #[serde(default)]
    pub programs: BTreeMap<String, Program>,
    pub agent: Option<CodingAgent>,
}

impl PresetData {
    /// Returns whether a variable moves one of its folders, other than one that has something installed.
    pub fn has_cache_moved_by(&self, variable: &str) -> bool {
        let usual = self.moved_by.get(variable).or(self.moved_before_the_run_by.get(variable));
        let mut installed = self.installed_in_home.iter().map(|name| format!("<home>/{name}"));
        usual.is_some_and(|usual| !installed.any(|folder| inside(usual, &folder).is_some()))
    }
}

fn usual_rank() -> u8 {
    50
}

/// When `init` proposes a preset.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Occasion {
    /// Its agent or one of its programs ran.
    #[default]
    OwnPrograms,
    EveryRun,
    /// Only when one that `needs` it is proposed.
    AnotherPreset,
    LiveModel,
    /// A live model wrote in the work dir.
    LiveEdits,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    /// Its other names, and those of its helpers on `PATH`.
    aliases: Vec<String>,
    /// Whether its name may end in a version.
    versioned: bool,
    /// The program that runs it, as a script or as a module.
    pub interpreter: Option<String>,
    /// The folders of its helpers, from the folder above the `bin` that it is in.
    pub helper_folders: Vec<String>,
    /// The commands that it starts by itself. In them, it is also called `NAME-upkeep`.
    pub upkeep: Vec<String>,
    /// Its caches, besides `<home>/.cache/NAME`. What it writes there outside a tool call is not undone.
    pub own_folders: Vec<String>,
    /// What an exported sandbox must let it write, if it runs.
    pub sandbox_writes: Vec<String>,
    /// If there are any, it needs those writes only for other subcommands.
    pub read_only_subcommands: Vec<String>,
}

struct File {
    name: &'static str,
    data: PresetData,
    rules: &'static str,
}

static FILES: LazyLock<Vec<File>> = LazyLock::new(|| {
    let mut files = Vec::new();
    for &(name, text) in PRESET_FILES {
        let (facts, rules) = split_at_rules(text);
        files.push(File { name, data: parse(name, facts), rules });
    }
    files.sort_by_key(|file| (file.data.rank, file.name));
    files
});

fn split_at_rules(text: &str) -> (&str, &str) {
    text.split_at(text.find("\n[[allow]]").map_or(text.len(), |at| at + 1))
}

impl Preset {
    pub fn data(self) -> &'static PresetData {
        &FILES[self.0].data
    }

    /// Returns its rules, as a config would have them.
    pub fn rules(self) -> Cow<'static, str> {
        let own = FILES[self.0].rules;
        if self.data().agent.is_none() {
            return own.into();
        }
        let (mut agents, mut in_tools) = (String::new(), String::new());
        for File { name, data, .. } in &*FILES {
            let Some(agent) = &data.agent else { continue };
            agents += &format!(", \"{name}\"");
            if agent.runs_in_tools {
                in_tools += &format!(", \"{name}-in-tool\"");
            }
        }
        let (_, shared) = split_at_rules(include_str!("../../knowledge/every-agent.toml"));
        let shared = shared.replace(", \"<agents-in-tools>\"", &in_tools);
        format!("{own}\n{}", shared.replace("\"<agents>\"", agents.trim_start_matches(", "))).into()
    }

    /// Returns whether it covers what a live model varies, and so does not hold under a cassette.
    pub fn is_for_a_live_model(self) -> bool {
        matches!(self.data().proposed_for, Occasion::LiveModel | Occasion::LiveEdits)
    }
}

/// Returns each coding agent with its preset, whose name is the agent's.
pub fn coding_agents() -> impl Iterator<Item = (Preset, &'static CodingAgent)> {
    Preset::all().filter_map(|preset| Some((preset, preset.data().agent.as_ref()?)))
}

impl Prompts {
    /// Returns the entries of one list, from every coding agent.
    pub fn all(list: fn(&Self) -> &Vec<String>) -> impl Iterator<Item = &'static str> {
        coding_agents().flat_map(move |(_, agent)| list(&agent.prompts)).map(String::as_str)
    }
}

pub fn toolchain_programs() -> impl Iterator<Item = (&'static str, &'static Program)> {
    let programs = FILES.iter().flat_map(|file| &file.data.programs);
    programs.map(|(name, program)| (name.as_str(), program))
}

/// Returns whether a command, such as `git status`, is one of those that only read.
pub fn only_reads(command: &str) -> bool {
    let mut words = command.split(' ');
    let (Some(called), Some(subcommand)) = (words.next(), words.next()) else { return false };
    toolchain_programs()
        .any(|(name, program)| name == called && has(&program.read_only_subcommands, subcommand))
}

/// Returns the program that this one is a version or an alias of, or else the name itself.
pub fn family_of(name: &str) -> &str {
    let bare = without_version(name);
    let family = toolchain_programs().find(|(family, program)| {
        has(&program.aliases, bare) || (program.versioned && *family == bare)
    });
    family.map_or(name, |(family, _)| family)
}

impl Word for Preset {
    fn all() -> impl Iterator<Item = Self> {
        (0..FILES.len()).map(Self)
    }

    fn as_str(self) -> &'static str {
        FILES[self.0].name
    }
}

impl fmt::Display for Preset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Preset {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
