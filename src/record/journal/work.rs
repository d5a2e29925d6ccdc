//! Lists what a working copy has that no commit has.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::git::{self, Changes};
use crate::knowledge::is_a_build_folder;

#[derive(Default)]
pub struct Work {
    pub root: PathBuf,
    /// Tracked files, which may have been deleted.
    pub edited: Vec<PathBuf>,
    /// Files that are neither tracked nor ignored.
    pub new: Vec<PathBuf>,
    /// Both of those, with the ignored files and the folders that hold nothing tracked.
    pub all: BTreeSet<PathBuf>,
    /// Git's index, if anything has been staged.
    pub index: Option<PathBuf>,
}

impl Work {
    pub fn of(root: &Path) -> Self {
        let changes = Changes::of(root);
        let mut work =
            Self { root: root.to_owned(), index: changes.staged_index(), ..Self::default() };
        work.add_repository(&changes);
        work.all.extend(work.edited.iter().chain(&work.new).cloned());
        work
    }

    fn add_repository(&mut self, changes: &Changes) {
        let root = changes.root;
        self.edited.extend(changes.edited_files());
        self.new.extend(git::untracked_files(root));
        for path in git::untracked_and_ignored(root) {
            self.add_all_at(path);
        }
        for submodule in git::submodules(root) {
            self.add_repository(&Changes::of(&submodule));
        }
    }

    /// Adds a path and all that is under it, apart from what a build or a download makes again.
    fn add_all_at(&mut self, path: PathBuf) {
        if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            if is_a_build_folder(&path) {
                return;
            }
            for entry in path.read_dir().into_iter().flatten().flatten() {
                self.add_all_at(entry.path());
            }
        }
        self.all.insert(path);
    }
}
