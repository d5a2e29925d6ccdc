//! The project's repository as a run begins: where Git keeps it, and what it tracks.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::git::{self, Checkout};
use crate::path::{ancestors, inside};
use crate::record::names::path_text;

/// Every path is real.
pub struct Repository {
    root: String,
    pub common_folder: String,
    own_folder: String,
    /// Each tracked file, and each folder in the repository that holds one.
    pub tracked: HashSet<String>,
}

impl Repository {
    pub fn of(Checkout { root, common_folder, own_folder }: &Checkout) -> Self {
        Self {
            root: path_text(root),
            common_folder: path_text(common_folder),
            own_folder: path_text(own_folder),
            tracked: tracked_paths(root),
        }
    }

    /// Returns where a plain clone would have a file of Git's, if this checkout has it elsewhere, as a
    /// linked worktree and a submodule do.
    pub fn usual_place(&self, path: &str) -> Option<String> {
        if inside(&self.root, path).is_some() {
            return None;
        }
        let rest = inside(&self.own_folder, path).or_else(|| inside(&self.common_folder, path))?;
        Some(format!("{}/.git{rest}", self.root))
    }
}

fn tracked_paths(top: &Path) -> HashSet<String> {
    let mut paths = HashSet::new();
    let top_length = path_text(top).len();
    for file in git::tracked_files(top) {
        let file = path_text(&top.join(OsStr::from_bytes(&file)));
        for path in ancestors(&file).take_while(|path| path.len() >= top_length) {
            if !paths.insert(path.to_owned()) {
                break;
            }
        }
    }
    paths
}
