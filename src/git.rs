//! Asks Git about a working copy. Without Git or a repository, every answer is empty.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A container's checkout often has another owner. Only for what runs none of the repository's code.
const ANY_OWNER: [&str; 2] = ["-c", "safe.directory=*"];

/// Returns the lines of `git rev-parse`.
fn places(folder: &Path, options: &[&str]) -> Vec<Vec<u8>> {
    split(&answer(git(folder).args(ANY_OWNER).arg("rev-parse").args(options)), b'\n')
}

/// Returns the tracked files in this folder, by their paths from it.
pub fn tracked_files(folder: &Path) -> Vec<Vec<u8>> {
    listed(folder, &["--recurse-submodules"])
}

/// Returns the real path of the working copy that holds this folder.
pub fn root(folder: &Path) -> Option<PathBuf> {
    place(folder, &["--show-toplevel"])
}

/// Returns the real path of the folder in which Git keeps the repository, for all its worktrees.
pub fn common_folder(folder: &Path) -> Option<PathBuf> {
    place(folder, &["--git-common-dir"])
}

/// The real paths of a working copy, and of what Git keeps of it.
#[derive(Debug, Clone)]
pub struct Checkout {
    pub root: PathBuf,
    /// The folder that all worktrees share. In the main one, it is `.git`.
    pub common_folder: PathBuf,
    /// The folder with this worktree's index and `HEAD`. In the main one, it is the same.
    pub own_folder: PathBuf,
}

impl Checkout {
    /// Returns the one that holds this folder.
    pub fn at(folder: &Path) -> Option<Self> {
        let places = places(folder, &["--show-toplevel", "--git-common-dir", "--git-dir"]);
        let mut real = places.iter().map(|place| path_in(folder, place).canonicalize().ok());
        Some(Self { root: real.next()??, common_folder: real.next()??, own_folder: real.next()?? })
    }
}

fn place(folder: &Path, options: &[&str]) -> Option<PathBuf> {
    path_in(folder, places(folder, options).first()?).canonicalize().ok()
}

/// Returns the file that a key of the config names.
pub fn configured_file(folder: &Path, key: &str) -> Option<PathBuf> {
    let lines = split(&answer(git(folder).args(["config", "--path", "--get", key])), b'\n');
    Some(path_in(folder, lines.first()?))
}

/// One of the versions that Git holds of a file which it could not merge.
#[derive(Clone, Copy)]
pub enum MergeStage {
    Base = 1,
    Ours = 2,
    Theirs = 3,
}

/// Returns such a version, for as long as the merge or the rebase is unfinished.
pub fn unmerged(file: &Path, stage: MergeStage) -> Option<Vec<u8>> {
    let object = format!(":{}:./{}", stage as u8, file.file_name()?.to_str()?);
    let folder = Path::new(".").join(file.parent()?);
    Some(answer(git(&folder).args(["cat-file", "blob", &object]))).filter(|it| !it.is_empty())
}

/// Returns the commit that is checked out.
pub fn head(root: &Path) -> Vec<u8> {
    places(root, &["--verify", "--quiet", "HEAD"]).concat()
}

/// How the tracked files of a working copy differ from the last commit.
pub struct Changes<'r> {
    pub root: &'r Path,
    entries: Vec<Vec<u8>>,
}

impl<'r> Changes<'r> {
    pub fn of(root: &'r Path) -> Self {
        let status = ["status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules"];
        Self { root, entries: split(&answer(git(root).args(status)), 0) }
    }

    /// Returns the files that differ, or may: Git can be told not to look.
    pub fn edited_files(&self) -> Vec<PathBuf> {
        let (root, tagged) = (self.root, listed(self.root, &["-v"]));
        let changed =
            self.entries.iter().filter_map(|entry| Some(path_in(root, entry.get("XY ".len()..)?)));
        let unwatched = tagged.iter().filter_map(|entry| match &entry[..] {
            [b'S' | b'a'..=b'z', b' ', name @ ..] => Some(path_in(root, name)),
            _ => None,
        });
        changed.chain(unwatched.filter(|file| file.exists())).collect()
    }

    /// Returns the file that holds what has been staged, if anything has.
    pub fn staged_index(&self) -> Option<PathBuf> {
        let has_staged = self.entries.iter().any(|entry| !entry.starts_with(b" "));
        if has_staged { place(self.root, &["--git-path", "index"]) } else { None }
    }
}

/// Returns the entries of an index file of this Git folder, without the times that it has cached.
pub fn staged_in(index: &Path, git_folder: &Path) -> Option<Vec<u8>> {
    let mut command = git(git_folder);
    command.env("GIT_DIR", git_folder).env("GIT_INDEX_FILE", index);
    let output = command.args(["ls-files", "--stage", "-v", "-z"]).output().ok()?;
    output.status.success().then_some(output.stdout)
}

/// Returns the files that are neither tracked nor ignored.
pub fn untracked_files(root: &Path) -> Vec<PathBuf> {
    listed(root, &["--others", "--exclude-standard"]).iter().map(|it| path_in(root, it)).collect()
}

/// Returns all that is not tracked. A folder with nothing tracked in it stands for its contents.
pub fn untracked_and_ignored(root: &Path) -> Vec<PathBuf> {
    listed(root, &["--others", "--directory"]).iter().map(|it| path_in(root, it)).collect()
}

/// Returns what a commit of everything would have. A new folder stands for its contents, and a
/// submodule for its own files.
pub fn committable(root: &Path) -> Vec<PathBuf> {
    let options =
        ["--cached", "--others", "--exclude-standard", "--directory", "--no-empty-directory"];
    listed(root, &options).iter().map(|it| path_in(root, it)).collect()
}

/// Returns what is ignored. A folder stands for its contents.
pub fn ignored(root: &Path) -> Vec<PathBuf> {
    let options = ["--others", "--ignored", "--exclude-standard", "--directory"];
    listed(root, &options).iter().map(|it| path_in(root, it)).collect()
}

/// Makes a copied Git folder's config fit a plain clone, whatever it was copied from.
pub fn make_plain(git_folder: &Path) {
    for key in ["core.worktree", "core.bare"] {
        // From inside that folder, Git would first look for the old work tree.
        let mut command = git(Path::new("/"));
        answer(
            command
                .args(["config", "--file"])
                .arg(git_folder.join("config"))
                .args(["--unset", key]),
        );
    }
}

/// Returns the roots of the submodules that are checked out.
pub fn submodules(root: &Path) -> Vec<PathBuf> {
    let entries = listed(root, &["--stage"]);
    let links = entries.iter().filter(|entry| entry.starts_with(b"160000"));
    let names = links.filter_map(|entry| entry.splitn(2, |&byte| byte == b'\t').nth(1));
    names.map(|name| path_in(root, name)).filter(|it| it.join(".git").exists()).collect()
}

fn listed(folder: &Path, options: &[&str]) -> Vec<Vec<u8>> {
    split(&answer(git(folder).args(ANY_OWNER).args(["ls-files", "-z"]).args(options)), 0)
}

/// Returns a name that Git gave as a path, with no final `/`.
fn path_in(folder: &Path, name: &[u8]) -> PathBuf {
    #[cfg(unix)]
    let name = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name);
    #[cfg(not(unix))]
    let name = String::from_utf8_lossy(name).into_owned();
    folder.join(name).components().collect()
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

/// Returns the outermost folder above a path that is named as a repository's is: `.git` or `NAME.git`.
pub fn git_folder_above(path: &str) -> Option<&str> {
    Some(&path[..path.find(".git/")? + ".git".len()])
}
