//! Tells a mere refresh of Git's index from someone's work.
//!
//! Editors and shell prompts run `git status` unasked, and that writes the index anew. If it counted
//! as a change, the whole repository would be left with the run's commits in it.

use std::fs;

use super::tree::NodeId;
use super::{Journal, store};
use crate::git;
use crate::record::names::path_of;

fn is_an_index(path: &str) -> bool {
    path.ends_with("/index") && path.contains(".git/")
}

impl Journal {
    /// Keeps the index that the run has just put at this path. Git never writes one in place.
    pub(super) fn remember_index(&self, path: &str) {
        if is_an_index(path)
            && let Some(node) = self.tree.node_at(path).filter(|&node| self.tree[node].is_made())
        {
            let (index, kept) = (path_of(path), self.store.link_to(node));
            // Without it, any later index is someone's work.
            if !kept.exists() && fs::hard_link(&index, &kept).is_err() {
                let _ = store::copy(&index, &kept);
            }
        }
    }

    /// Returns whether the file at a path is another index that stages just what the run's own did.
    pub(super) fn is_refreshed_index(&self, node: NodeId, path: &str) -> bool {
        let (index, kept) = (path_of(path), self.store.link_to(node));
        if !(is_an_index(path) && self.tree[node].is_made() && kept.exists()) {
            return false;
        }
        let git_folder = index.with_file_name("");
        let staged = git::staged_in(&kept, &git_folder);
        staged.is_some() && staged == git::staged_in(&index, &git_folder)
    }
}
