//! What the presets need to write. The lock leaves their acts out, and their patterns are far wider
//! than that need: a cache that cannot be written is only not kept.

use super::Agreed;
use crate::config::Preset;
use crate::kind::Kind;
use crate::path::short_name;

/// Git's commands that work in a repository which they cannot write.
const GIT_READS: [&str; 12] = [
    "blame",
    "cat-file",
    "describe",
    "diff",
    "grep",
    "log",
    "ls-files",
    "rev-list",
    "rev-parse",
    "show",
    "status",
    "version",
];

/// A folder is written as a pattern for all that is in it.
pub fn writes(preset: Preset, agreed: Agreed) -> &'static [&'static str] {
    let runs = |names: &[&str]| {
        agreed.done(Kind::Exec).any(|used| names.contains(&short_name(used.value)))
    };
    let mut git_words = agreed
        .done(Kind::Command)
        .filter_map(|used| used.value.strip_prefix("git ")?.split(' ').next());
    match preset {
        Preset::Python if runs(&["uv", "uvx"]) => &["<home>/.cache/uv/**"],
        Preset::Node if runs(&["npm", "npx"]) => &["<home>/.npm/**"],
        Preset::Git if git_words.any(|word| !GIT_READS.contains(&word)) => &["<work>/.git/**"],
        Preset::Shell => &["<work>/.git/**"],
        Preset::Edits => &["<work>/**"],
        Preset::ClaudeCode => &["<home>/.claude/**", "<home>/.claude.json"],
        Preset::Codex => &["<home>/.codex/**"],
        Preset::GeminiCli => &["<home>/.gemini/**"],
        Preset::Opencode => &[
            "<home>/.cache/opencode/**",
            "<home>/.config/opencode/**",
            "<home>/.local/share/opencode/**",
            "<home>/.local/state/opencode/**",
        ],
        Preset::System
        | Preset::Scratch
        | Preset::Project
        | Preset::Python
        | Preset::Node
        | Preset::Git => &[],
    }
}
