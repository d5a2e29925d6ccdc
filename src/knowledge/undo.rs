//! `knowledge/undo.toml`, which explains its keys, and whose files are whose own.

use std::path::Path;
use std::sync::LazyLock;

use super::preset::{coding_agents, toolchain_programs};
use super::sensitive::is_sensitive;
use super::{has, load};
use crate::kind::Kind;
use crate::path::{inside, short_name};
use crate::text::Word;

pub static UNDO: LazyLock<Undo> = load!("undo.toml");

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Undo {
    pub side_files: Vec<String>,
    login_stems: Vec<String>,
    lasting_secrets: Vec<String>,
    build_folders: Vec<String>,
    marks_of_build_folders: Vec<String>,
}

/// Returns whether a build or a download would fill this folder again.
pub fn is_a_build_folder(folder: &Path) -> bool {
    has(&UNDO.build_folders, &folder.file_name().unwrap_or_default().to_string_lossy())
        || UNDO.marks_of_build_folders.iter().any(|mark| folder.join(mark).exists())
}

/// Returns whether a rooted path is in a cache, or in a known program's own folder, and is not sensitive.
pub fn is_in_a_cache(path: &str) -> bool {
    let is_named_so = |name: &str| name.to_ascii_lowercase().contains("cache");
    let mut names = path.split('/').skip(1);
    let is_out_of_sight =
        path.starts_with("<tmp>/") || names.clone().next().is_some_and(|it| it.starts_with('.'));
    let is_in_one = (is_out_of_sight && names.any(is_named_so)) || !owners_of(path).is_empty();
    is_in_one && !is_sensitive(Kind::Write, path)
}

/// Returns the database that this is a side file of, or else the path itself.
pub fn database_of(path: &str) -> &str {
    UNDO.side_files.iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path)
}

/// Returns whether the file at a rooted path may hold a token that its program refreshes.
pub fn may_hold_a_login(path: &str) -> bool {
    let name = short_name(path).trim_start_matches('.');
    let (stem, ending) = name.split_once('.').unwrap_or((name, ""));
    let is_named_so = has(&UNDO.login_stems, stem) && ["json", "pickle"].contains(&ending);
    let is_lasting = || UNDO.lasting_secrets.iter().any(|part| path.contains(part));
    is_named_so || (path.starts_with("<home>/.") && is_sensitive(Kind::Read, path) && !is_lasting())
}

/// Returns the programs whose own cache or state a rooted path lies in, as a rule's `by` names them.
pub fn owners_of(path: &str) -> Vec<&str> {
    let agents = coding_agents().map(|(preset, agent)| (preset.as_str(), &agent.own_folders));
    let programs = toolchain_programs().map(|(name, program)| (name, &program.own_folders));
    let holds_it = |folder: &String| inside(folder, path).is_some_and(|rest| !rest.is_empty());
    let owners = agents.chain(programs).filter(|(_, folders)| folders.iter().any(holds_it));
    let mut owners = Vec::from_iter(owners.map(|(name, _)| name));
    // A cache bears its program's name, as `pip` does, or starts with it, as `go-build` does.
    if let Some((cache, _)) = path.strip_prefix("<home>/.cache/").and_then(|it| it.split_once('/'))
    {
        owners.extend([cache].into_iter().chain(cache.split('-').next()));
    }
    owners
}
