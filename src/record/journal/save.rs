//! Saves an original, once for each way in which it can be lost. What the run made needs no saving.

use std::fs;
use std::io;
use std::path::Path;

use rustix::fs::FileType;

use super::tree::NodeId;
use super::{Journal, disk, store};
use crate::record::names::path_text;

/// The tracer needs descriptors too.
const MOST_HANDLES: usize = 256;

impl Journal {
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
