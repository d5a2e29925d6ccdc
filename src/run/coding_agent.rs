//! The coding agents that have a preset, and how each is recognised.

use super::{PROVIDERS, Process, Provider};
use crate::text::Word;

/// Each is spelled as its preset is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum CodingAgent {
    ClaudeCode,
    Codex,
    GeminiCli,
    Opencode,
}

impl CodingAgent {
    /// `installed_name` is the program's, if it came from `PATH`.
    pub(super) fn of(process: &Process, installed_name: Option<&str>) -> Option<Self> {
        let is_in = |folder: &&str| {
            process.script.iter().chain([&process.program]).any(|path| path.contains(folder))
        };
        Self::all().find(|agent| {
            installed_name == Some(agent.program()) || agent.folders().iter().any(is_in)
        })
    }

    fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
            Self::GeminiCli => "gemini",
            Self::Opencode => "opencode",
        }
    }

    /// Part of the path under which it is installed.
    fn folders(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => &[
                "/node_modules/@anthropic-ai/claude-",
                "/.local/share/claude/versions/",
                "/claude_agent_sdk/_bundled/",
            ],
            Self::Codex => &["/node_modules/@openai/codex"],
            Self::GeminiCli => &["/node_modules/@google/gemini-cli/"],
            Self::Opencode => &["/node_modules/opencode-ai/", "/node_modules/opencode-linux-"],
        }
    }

    /// The flag that relays its model, and what else that takes.
    pub fn relay(self) -> (String, &'static str) {
        let [openai, anthropic, google] = PROVIDERS.each_ref().map(Provider::flag);
        match self {
            Self::ClaudeCode => (anthropic, ""),
            Self::Codex => {
                (openai, " Start it from a shell, with `-c openai_base_url=\"$OPENAI_BASE_URL\"`.")
            }
            Self::GeminiCli => (google, ""),
            Self::Opencode => (
                anthropic + "/v1",
                " In its config, set that provider's `baseURL` to `{env:ANTHROPIC_BASE_URL}`. Other providers go the same way.",
            ),
        }
    }
}
