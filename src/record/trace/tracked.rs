//! What Git tracks as a run begins.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::record::names::path_text;
use crate::run::ancestors;

/// The project's repository. Without Git or a repository it is empty.
#[derive(Default)]
pub struct Repository {
    /// The real path of the folder in which Git keeps it.
    pub folder: Option<String>,
    /// The real path of each tracked file, and of each folder in the repository that holds one.
    pub tracked: HashSet<String>,
}

impl Repository {
    pub fn at(work_dir: &Path) -> Self {
        let places = git(work_dir, &["rev-parse", "--show-toplevel", "--git-common-dir"])
            .unwrap_or_default();
        let mut places = places
            .split(|&byte| byte == b'\n')
            .map(|place| work_dir.join(OsStr::from_bytes(place)));
        let (Some(top), Some(folder)) = (places.next(), places.next()) else {
            return Self::default();
        };
        Self {
            folder: folder.canonicalize().ok().as_deref().map(path_text),
            tracked: tracked_paths(&top),
        }
    }
}

fn tracked_paths(top: &Path) -> HashSet<String> {
    let mut paths = HashSet::new();
    let listing = git(top, &["ls-files", "-z", "--recurse-submodules"]).unwrap_or_default();
    let top_length = path_text(top).len();
    for file in listing.split(|&byte| byte == 0).filter(|file| !file.is_empty()) {
        let file = path_text(&top.join(OsStr::from_bytes(file)));
        for path in ancestors(&file).take_while(|path| path.len() >= top_length) {
            if !paths.insert(path.to_owned()) {
                break;
            }
        }
    }
    paths
}

fn git(folder: &Path, arguments: &[&str]) -> Option<Vec<u8>> {
    // A container's checkout often has another owner. With its monitor off, listing runs none of its code.
    let settings = ["-c", "core.fsmonitor=", "-c", "safe.directory=*"];
    let mut command = Command::new("git");
    command.args(settings).args(arguments).current_dir(folder).stdin(Stdio::null());
    let output = command.output().ok()?;
    output.status.success().then_some(output.stdout)
}
