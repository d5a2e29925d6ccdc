//! Where a cold replay runs, and which of its acts are left out for that.

use std::path::{Path, PathBuf};

use super::names::{path_of, path_text};
use crate::path::inside;
use crate::run::{ActRecord, Roots, split_root};

/// The folders that a cold replay has in the place of the user's. Every path is real.
#[derive(Debug, Clone)]
pub struct ColdFolders {
    pub users: Roots,
    pub own: Roots,
    /// Git's folder, which a linked worktree has outside the checkout.
    pub users_repository: Option<String>,
}

impl ColdFolders {
    /// Returns whether an act is on a file of the user's, which links and `PATH` still lead to. No other
    /// run would spell that as this one does, and the ordinary replays show it.
    pub fn leaves_out(&self, act: &ActRecord) -> bool {
        let holds_it = |folder: &str| inside(folder, &act.value).is_some();
        let is_on_path = act.known_as.as_deref().and_then(split_root).is_some();
        let mut users = self.users.iter().map(|(_, it)| it).chain(self.users_repository.as_deref());
        act.kind.is_path()
            && !is_on_path
            && users.any(holds_it)
            && !self.own.iter().any(|(_, folder)| holds_it(folder))
    }

    /// Returns the user's path that one of its own stands for.
    pub fn original_of(&self, path: &Path) -> Option<PathBuf> {
        Some(path_of(&self.users.unroot(&self.own.spell(&path_text(path)))?))
    }

    /// Returns the path that stands for one of the user's, if that is under a root.
    pub fn place_of(&self, path: &Path) -> Option<PathBuf> {
        Some(path_of(&self.own.unroot(&self.users.spell(&path_text(path)))?))
    }
}
