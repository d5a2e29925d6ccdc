//! The built-in `allow` rules for what a toolchain does for itself.

use crate::run::CodingAgent;
use crate::text::Word;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(serde::Serialize, schemars::JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[schemars(inline)]
pub enum Preset {
    System,
    Scratch,
    Project,
    Python,
    Node,
    Git,
    ClaudeCode,
    Codex,
    GeminiCli,
    Opencode,
    Shell,
    Edits,
}

/// A coding agent's own rules, and those that they all share.
macro_rules! of_coding_agent {
    ($file:literal) => {
        concat!(
            include_str!(concat!("../../presets/", $file)),
            "\n",
            include_str!("../../presets/any-coding-agent.toml")
        )
    };
}

impl Preset {
    /// Its rules, as a config would have them.
    pub fn text(self) -> &'static str {
        match self {
            Self::System => include_str!("../../presets/system.toml"),
            Self::Scratch => include_str!("../../presets/scratch.toml"),
            Self::Project => include_str!("../../presets/project.toml"),
            Self::Python => include_str!("../../presets/python.toml"),
            Self::Node => include_str!("../../presets/node.toml"),
            Self::Git => include_str!("../../presets/git.toml"),
            Self::ClaudeCode => of_coding_agent!("claude-code.toml"),
            Self::Codex => of_coding_agent!("codex.toml"),
            Self::GeminiCli => of_coding_agent!("gemini-cli.toml"),
            Self::Opencode => of_coding_agent!("opencode.toml"),
            Self::Shell => include_str!("../../presets/shell.toml"),
            Self::Edits => include_str!("../../presets/edits.toml"),
        }
    }

    pub fn could_hide(self) -> &'static str {
        match self {
            Self::System => {
                "searches for files that are not there, and reads of the machine's public settings"
            }
            Self::Scratch => "what passed through a file that the run made and removed",
            Self::Project => "reads of any file that Git tracks, a committed secret included",
            Self::Python => {
                "code planted in bytecode or a cache, and what is kept in pytest's folders"
            }
            Self::Node => "code planted in a cache",
            Self::Git => "which commits and branches a known Git command touches",
            Self::ClaudeCode | Self::Codex | Self::GeminiCli | Self::Opencode => {
                "what that agent keeps in its own folders, and which folders it lists"
            }
            Self::Shell => "which ordinary programs a live model starts, but not what they touch",
            Self::Edits => {
                "any edit that a live model makes to the project, and any code that it writes and runs"
            }
        }
    }

    /// Whether it covers what a live model varies, and so does not hold under a cassette.
    pub fn is_for_a_live_model(self) -> bool {
        matches!(self, Self::Shell | Self::Edits)
    }

    pub fn coding_agent(self) -> Option<CodingAgent> {
        self.as_str().parse().ok()
    }
}
