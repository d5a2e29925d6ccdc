//! Asks Git about a working copy. Without Git or a repository, every answer is empty.

use std::path::Path;
use std::process::{Command, Stdio};

/// A container's checkout often has another owner. Only for what runs none of the repository's code.
const ANY_OWNER: [&str; 2] = ["-c", "safe.directory=*"];

/// Returns the lines of `git rev-parse`.
pub fn places(folder: &Path, options: &[&str]) -> Vec<Vec<u8>> {
    split(&answer(git(folder).args(ANY_OWNER).arg("rev-parse").args(options)), b'\n')
}

/// Returns the tracked files in this folder, by their paths from it.
pub fn tracked_files(folder: &Path) -> Vec<Vec<u8>> {
    let list = ["ls-files", "-z", "--recurse-submodules"];
    split(&answer(git(folder).args(ANY_OWNER).args(list)), 0)
}

/// Returns the tracked files of the whole repository that differ from its last commit, by their
/// paths from this folder.
pub fn edited_files(folder: &Path) -> Vec<String> {
    let here = places(folder, &["--show-prefix"]).concat();
    let here = String::from_utf8_lossy(&here);
    let status = ["status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules"];
    let entries = split(&answer(git(folder).args(status)), 0);
    let names = entries.iter().filter_map(|entry| str::from_utf8(entry.get("XY ".len()..)?).ok());
    names.filter_map(|name| pathdiff::diff_utf8_paths(name, &*here)).map(String::from).collect()
}

/// Stores those of the files that exist as a tree in the repository, and gives its id. Unlike a
/// stash, this works in a merge and before the first commit.
pub fn save(folder: &Path, files: &[String]) -> Option<String> {
    const FILES_TO_A_COMMAND: usize = 500;
    let git_dir = String::from_utf8(places(folder, &["--absolute-git-dir"]).concat()).ok()?;
    let scratch = tempfile::tempdir_in(git_dir).ok()?;
    let with_own_index = || {
        let mut command = git(folder);
        command.env("GIT_INDEX_FILE", scratch.path().join("index"));
        command
    };
    let exists = |file: &&String| folder.join(file).symlink_metadata().is_ok_and(|it| !it.is_dir());
    for files in Vec::from_iter(files.iter().filter(exists)).chunks(FILES_TO_A_COMMAND) {
        let added = with_own_index().args(["update-index", "--add", "--"]).args(files).output();
        added.ok().filter(|added| added.status.success())?;
    }
    String::from_utf8(split(&answer(with_own_index().arg("write-tree")), b'\n').pop()?).ok()
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // The monitor is a program that the repository's config names.
    command.args(["--no-optional-locks", "-c", "core.fsmonitor="]);
    command.current_dir(folder).stdin(Stdio::null());
    command
}

fn answer(command: &mut Command) -> Vec<u8> {
    let output = command.output().ok().filter(|output| output.status.success());
    output.map(|output| output.stdout).unwrap_or_default()
}

fn split(answer: &[u8], end: u8) -> Vec<Vec<u8>> {
    answer.split(|&byte| byte == end).filter(|item| !item.is_empty()).map(Vec::from).collect()
}
