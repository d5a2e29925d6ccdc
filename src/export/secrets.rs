//! The sensitive paths, at the places where a sandbox can look for them.
//!
//! The gate knows them under any folder. `srt` needs a folder to start from, and lists all of it for
//! each `**`, which in a whole home would take too long.

use super::places::{SandboxPath, Shape};
use crate::config::{CONFIG_FILE, Config};
use crate::knowledge::coding_agents;
use crate::knowledge::sensitive::SENSITIVE;
use crate::lock::lock_file;
use crate::path::short_name;

/// What the manual calls the settings. An agent that could write them would set its own next limits.
const SETTINGS_FILE: &str = "srt.json";
/// Where programs keep a folder of their own.
const STATE_FOLDERS: [&str; 2] = ["~/.*", "~/.local/share"];
const DAEMON_FOLDERS: [&str; 3] = ["/run", "/run/*", "/run/user/*"];

pub const UNCOVERED: &str =
    "reads, apart from those of secrets that lie in a usual place when srt starts";
pub const UNPROTECTED: &str = "new instructions for agents in the work dir, such as an AGENTS.md where Git tracks none, and new CI files other than GitHub's workflows";

pub fn to_hide() -> impl Iterator<Item = SandboxPath> {
    let mut patterns = vec!["./**/.env.*".to_owned(), "~/.env.*".to_owned()];
    for name in &SENSITIVE.secrets {
        let starts: &[&str] = match name.split_once('/') {
            _ if name.contains(".sock") => &DAEMON_FOLDERS,
            Some(("etc" | "run", _)) => &[""],
            Some((".config" | ".local" | "snap", _)) => &["~"],
            Some((first, _)) if !first.starts_with('.') => &STATE_FOLDERS,
            _ => &["~", "./**"],
        };
        patterns.extend(starts.iter().map(|start| format!("{start}/{name}")));
    }
    for ending in &SENSITIVE.secret_endings {
        patterns.extend(["./**", "~", "~/.*"].map(|start| format!("{start}/*{ending}")));
    }
    for stem in &SENSITIVE.secret_stems {
        for start in ["~/.*", "~/.config/*"] {
            patterns.extend([format!("{start}/{stem}"), format!("{start}/{stem}.*")]);
        }
    }
    patterns.push("~/.*/.credentials.json".to_owned());
    patterns.into_iter().map(SandboxPath::built_in)
}

/// Returns what [`to_hide`] matches, and is no secret.
pub fn templates() -> impl Iterator<Item = SandboxPath> {
    SENSITIVE
        .template_endings
        .iter()
        .map(|ending| SandboxPath::built_in(format!("./**/.env*{ending}")))
}

/// Returns what runs later or steers an agent.
///
/// `srt` puts a stand-in, which cannot be read, at each of these that is missing. So the work dir has
/// only those that no agent opens by itself, beside the few that `srt` always protects.
pub fn to_protect(config: &Config) -> impl Iterator<Item = SandboxPath> {
    let outside =
        SENSITIVE.start_up.iter().chain(&SENSITIVE.steering).filter_map(|name| {
            match name.split('/').next()? {
                "etc" | "var" => Some(format!("/{name}")),
                first => first.starts_with('.').then(|| format!("~/{name}")),
            }
        });
    let own = [".github/workflows", SETTINGS_FILE].map(str::to_owned);
    let in_work_dir =
        own.into_iter().chain(config_and_locks(config)).map(|name| format!("./{name}"));
    let in_home = coding_agents().flat_map(|(_, agent)| &agent.steering_in_home);
    outside
        .chain(in_home.map(|name| format!("~/{name}")))
        .chain(in_work_dir)
        .map(SandboxPath::built_in)
}

/// Returns their usual names.
pub fn config_and_locks(config: &Config) -> impl Iterator<Item = String> {
    let locks = config.scenarios.iter().map(|scenario| lock_file(Some(&scenario.name)));
    locks.chain(config.scenario.is_none().then(|| lock_file(None))).chain([CONFIG_FILE.to_owned()])
}

/// Of what [`to_protect`] has, the files are those with a dot in their name.
pub fn shape_of(place: &SandboxPath) -> Shape {
    let name = short_name(place.as_str());
    if name.contains('.') || name == "config" { Shape::File } else { Shape::Folder }
}
