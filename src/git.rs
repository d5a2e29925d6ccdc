//! Asks Git about a working copy. Without Git or a repository, every answer is empty.

use std::path::Path;
use std::process::{Command, Stdio};

/// A container's checkout often has another owner. Only for what runs none of the repository's code.
const ANY_OWNER: [&str; 2] = ["-c", "safe.directory=*"];

/// The lines of `git rev-parse`.
pub fn places(folder: &Path, options: &[&str]) -> Vec<Vec<u8>> {
    split(&git(folder, &[&ANY_OWNER[..], &["rev-parse"], options].concat()), b'\n')
}

/// The tracked files in this folder, by their paths from it.
pub fn tracked_files(folder: &Path) -> Vec<Vec<u8>> {
    let list = ["ls-files", "-z", "--recurse-submodules"];
    split(&git(folder, &[&ANY_OWNER[..], &list].concat()), 0)
}

/// The changes to tracked files that are not committed.
pub struct Uncommitted {
    /// The id of a commit that has them. No branch and no stash leads to it.
    pub commit: String,
    /// Each changed file, by its path from the folder that was asked about.
    pub files: Vec<String>,
}

/// Saves them in the repository, and leaves the working copy as it is.
pub fn save_uncommitted(folder: &Path) -> Option<Uncommitted> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let commit = text(split(&git(folder, &["stash", "create"]), b'\n').first()?);
    let here = text(&places(folder, &["--show-prefix"]).concat());
    let list = ["diff-tree", "-r", "-z", "--name-only", &format!("{commit}^"), &commit, "--", ":/"];
    let names = split(&git(folder, &list), 0);
    let from_here = names.iter().filter_map(|name| pathdiff::diff_utf8_paths(text(name), &here));
    let files = from_here.map(String::from).collect();
    Some(Uncommitted { commit, files })
}

fn git(folder: &Path, arguments: &[&str]) -> Vec<u8> {
    let mut command = Command::new("git");
    // The monitor is a program that the repository's config names.
    command.args(["-c", "core.fsmonitor="]).args(arguments);
    let output = command.current_dir(folder).stdin(Stdio::null()).output().ok();
    output.filter(|output| output.status.success()).map(|output| output.stdout).unwrap_or_default()
}

fn split(answer: &[u8], end: u8) -> Vec<Vec<u8>> {
    answer.split(|&byte| byte == end).filter(|item| !item.is_empty()).map(Vec::from).collect()
}
