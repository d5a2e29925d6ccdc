//! Saves an original, once for each way in which it can be lost. What the run made needs no saving.

use std::fs;
use std::io;
use std::path::Path;

use rustix::fs::FileType;

use super::tree::{Claim, NodeId};
use super::{Journal, disk, store};
use crate::record::event::Change;
use crate::record::names::{path_of, path_text};

/// The tracer needs descriptors too.
const MOST_HANDLES: usize = 256;
/// A moved file is only moved back. One up to this size is copied too, in case someone else then
/// edits it in its new place.
const SMALL_FILE: u64 = 1 << 20;

impl Journal {
    pub(super) fn save_for(&mut self, change: &Change) -> io::Result<()> {
        // What is to stay as the run leaves it needs no saving.
        let at_risk = |journal: &Self, path: &str| {
            journal
                .tree
                .node_at(path)
                .filter(|_| !journal.keeps(path))
                .map(|it| (it, path_of(path)))
        };
        match change {
            Change::Write(path) | Change::Resize(path) => {
                let claim = self.tree.find(path).map(|spot| self.tree.name(&spot).claim);
                if let Some((node, path)) =
                    at_risk(self, path).filter(|_| claim != Some(Claim::Owner))
                {
                    self.save_contents(node, &path)?;
                }
            }
            Change::Nameless { link, .. } => {
                if let Some((node, _)) = self.nameless(link) {
                    self.save_contents(node, &path_of(link))?;
                }
            }
            Change::Chmod { path, .. } | Change::Alter(path) => {
                if let Some((node, path)) = at_risk(self, path) {
                    self.save_attributes(node, &path)?;
                }
            }
            Change::Remove(path) => {
                if let Some((node, path)) = at_risk(self, path) {
                    self.save_whole(node, &path)?;
                }
            }
            Change::Rename { from, to, is_exchange } => {
                if let Some((node, path)) = at_risk(self, to).filter(|_| !is_exchange) {
                    self.save_whole(node, &path)?;
                }
                for moved in [from].into_iter().chain(is_exchange.then_some(to)) {
                    if let Some((node, path)) = at_risk(self, moved)
                        && self.tree[node].stamp.size <= SMALL_FILE
                    {
                        let _ = self.save_replica(node, &path);
                    }
                }
            }
            Change::Link { from: Some(from), .. } => drop(self.look(from)?),
            Change::Link { from: None, .. } | Change::Make(_) => {}
        }
        Ok(())
    }

    pub(super) fn save_contents(&mut self, node: NodeId, path: &Path) -> io::Result<()> {
        if self.tree[node].stamp.kind().is_file() && self.tree[node].is(|it| !it.has_copy) {
            // A write takes away a file's capabilities, which are an attribute.
            self.save_attributes(node, path)?;
            store::copy(path, &self.store.copy_of(node))?;
            self.tree.update(node, |original| original.has_copy = true);
        }
        Ok(())
    }

    pub(super) fn save_attributes(&mut self, node: NodeId, path: &Path) -> io::Result<()> {
        if self.tree[node].is(|original| original.attributes.is_none()) {
            let attributes = disk::attributes(path)?;
            self.tree.update(node, |original| original.attributes = Some(attributes));
        }
        Ok(())
    }

    /// Saves a node that is about to lose a name: by a hard link, or else all that it takes to make
    /// it again.
    pub(super) fn save_whole(&mut self, node: NodeId, path: &Path) -> io::Result<()> {
        if self.tree[node].is_made() || self.save_link(node, path) {
            return Ok(());
        }
        if !self.tree[node].is_folder() && self.handles.len() < MOST_HANDLES {
            let handle = disk::handle(path)?;
            if disk::Status::of(&handle)?.links > 1 {
                self.handles.insert(node, handle);
            }
        }
        self.save_replica(node, path)
    }

    /// Returns whether the store now has a hard link to this original.
    pub(super) fn save_link(&mut self, node: NodeId, path: &Path) -> bool {
        if self.tree[node].is(|original| !original.has_link)
            && !self.tree[node].is_folder()
            && fs::hard_link(path, self.store.link_to(node)).is_ok()
        {
            self.tree.update(node, |original| original.has_link = true);
        }
        self.tree[node].is(|original| original.has_link)
    }

    /// Saves all that it takes to make a node again.
    pub(super) fn save_replica(&mut self, node: NodeId, path: &Path) -> io::Result<()> {
        if self.tree[node].stamp.kind() == FileType::Symlink {
            let text = path_text(&path.read_link()?);
            self.tree.update(node, |original| original.link_text = Some(text));
        }
        self.save_attributes(node, path)?;
        self.save_contents(node, path)
    }
}
