//! A scenario: one named way to run an agent, with rules and a lock of its own.

use camino::{Utf8Path, Utf8PathBuf};

use super::run_options::RunOptions;

/// The config's own keys that a scenario can add to.
pub const SHARED_KEYS: [&str; 4] = ["presets", "roots", "network", "allow"];

#[derive(Debug, Clone, Default)]
pub struct Scenario {
    pub name: String,
    /// A shell line.
    pub run: Option<String>,
    /// Its paths are relative to the config.
    pub options: RunOptions,
}

impl Scenario {
    pub fn named<'a>(name: &str, among: &'a [Self]) -> Option<&'a Self> {
        among.iter().find(|scenario| scenario.name == name)
    }

    /// Returns where `--live` records a scenario that names no cassette, from its config's folder.
    pub fn usual_cassette(name: &str) -> Utf8PathBuf {
        format!("cassettes/{name}.json").into()
    }

    /// Returns where its cassette is, given where its config is.
    pub fn cassette_path(&self, config: &Utf8Path) -> Option<Utf8PathBuf> {
        Some(config.with_file_name("").join(self.options.cassette.as_ref()?))
    }
}

/// A scenario's name is part of a file's name, and a key that needs no quotes.
pub fn scenario_name(text: &str) -> Result<String, &'static str> {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if text.is_empty() || text.starts_with("x-") || text.starts_with('-') || !is_plain {
        return Err(
            "a scenario's name has only letters, digits, `_` and `-`, and does not start with `-` or `x-`",
        );
    }
    Ok(text.to_owned())
}

/// Returns what goes in front of a table's name to make it a scenario's own.
pub fn table_prefix(scenario: Option<&str>) -> String {
    scenario.map(|name| format!("scenario.{name}.")).unwrap_or_default()
}
