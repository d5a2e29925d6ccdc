//! Looks at every known name once more, now that the run has ended.

use rustix::fs::{Access, access};

use super::Undoing;
use crate::record::event::Change;
use crate::record::journal::disk::{self, Status};
use crate::record::journal::sys;
use crate::record::journal::tree::{Claim, NodeId, ROOT, Spot};
use crate::record::names::path_of;

impl Undoing {
    pub(super) fn review(&mut self) {
        if let Ok(Some(root)) = disk::status("/") {
            self.journal.adopt_changes_to_folder(ROOT, root.stamp);
        }
        self.review_folder(ROOT, "/");
        // The run may have written to a file after it had removed it.
        for node in self.journal.tree.ids() {
            if self.journal.tree[node].is_open {
                let found = Status::at(&self.journal.store.link_to(node));
                self.close(node, found.ok().flatten());
            }
        }
        self.journal.killed_at = None;
    }

    fn review_folder(&mut self, folder: NodeId, path: &str) {
        for (spot, path) in self.journal.tree.entries(folder, path) {
            self.look_for_a_writer(&spot, &path);
            match self.journal.compare(&spot, &path).map(|name| name.now) {
                Ok(Some(node)) if self.journal.tree[node].is_folder() => {
                    self.open_up(node, &path);
                    self.review_folder(node, &path);
                }
                Ok(Some(node)) if self.journal.tree[node].is_open => {
                    self.close(node, disk::status(&path).ok().flatten());
                }
                Ok(_) => {}
                Err(error) => self.fail(&path, &error),
            }
        }
    }

    /// Asks only about a file that undoing would write or remove.
    fn look_for_a_writer(&mut self, spot: &Spot, path: &str) {
        let (name, tree) = (self.journal.tree.name(spot), &mut self.journal.tree);
        if let Some(node) = name.now
            && tree[node].stamp.kind().is_file()
            && (name.claim != Claim::Untouched || tree.is_changed(name))
            && (tree[node].is_made()
                || tree[node].is(|it| it.has_copy && !it.was_moved)
                || tree[node].is_altered())
            && sys::is_open_for_writing(&path_of(path))
        {
            tree[node].has_other_writer = true;
        }
    }

    /// Takes a file's state as the run's last, if its close was never seen.
    fn close(&mut self, node: NodeId, found: Option<Status>) {
        if let Some(found) = found.filter(|found| self.journal.is_as_left(node, found)) {
            self.journal.tree[node].stamp = found.stamp;
        }
        self.journal.tree[node].is_open = false;
    }

    /// Gives us all rights in a folder of the user's, until its mode is set back.
    fn open_up(&mut self, node: NodeId, path: &str) {
        let folder = path_of(path);
        if access(&folder, Access::READ_OK | Access::WRITE_OK | Access::EXEC_OK).is_ok() {
            return;
        }
        let Ok(Some(Status { stamp, .. })) = Status::at(&folder) else { return };
        let mode = stamp.mode | 0o700;
        let open = |_: &_| disk::set_mode(&folder, mode);
        if stamp.owner.0 == rustix::process::geteuid().as_raw()
            && self.journal.perform(Change::Chmod { path: path.to_owned(), mode }, open).is_ok()
        {
            self.opened_up.insert(node, stamp.mode);
        }
    }
}
