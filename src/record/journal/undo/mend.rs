//! Gives each original that is in its place its contents and attributes back, the deepest first.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::Undoing;
use crate::record::event::Change;
use crate::record::journal::disk::{self, Stamp, Status};
use crate::record::journal::store::{self, Drawer};
use crate::record::journal::tree::{Name, NodeId, Original};
use crate::record::journal::{Journal, sys};
use crate::record::names::path_of;

impl Undoing {
    pub(super) fn mend_folder(&mut self, folder: NodeId, path: &str, is_left: bool) {
        for (spot, path) in self.journal.tree.entries(folder, path) {
            let Ok(Name { was, now: Some(node), is_left, .. }) =
                self.compare_if_changed(&spot, &path)
            else {
                continue;
            };
            let is_left = is_left || was != Some(node);
            if self.journal.tree[node].is_folder() {
                self.mend_folder(node, &path, is_left);
            } else if !is_left && let Err(error) = self.mend_file(node, &path) {
                self.fail(&path, &error);
            }
        }
        if let Ok(Some(found)) = disk::status(path) {
            self.journal.adopt_changes_to_folder(folder, found.stamp);
        }
        let mended = match self.opened_up.get(&folder) {
            _ if !is_left && !self.journal.tree[folder].is_made() => {
                self.mend_attributes(folder, path)
            }
            Some(&mode) => disk::set_mode(&path_of(path), mode),
            None => Ok(()),
        };
        if let Err(error) = mended {
            self.fail(path, &error);
        }
    }

    /// Writes in place, so that the file's other names, its owner and its attributes hold.
    fn mend_file(&mut self, node: NodeId, path: &str) -> io::Result<()> {
        // Someone else may have written to it under another name, or since the run last opened it.
        if !disk::status(path)?.is_some_and(|found| self.journal.is_as_left(node, &found)) {
            return Ok(());
        }
        let now = self.journal.tree[node].stamp;
        let is_written = |was: &Stamp| {
            was.kind().is_file() && (was.size, was.modified) != (now.size, now.modified)
        };
        if self.journal.tree[node]
            .is(|it| it.was_changed_by_before && !it.has_copy && is_written(&it.stamp))
        {
            return Err(io::Error::other(
                "`before` wrote to it, and it could not be copied beforehand",
            ));
        }
        let (file, copy) = (path_of(path), self.journal.store.copy_of(node));
        if self.journal.tree[node].is(|original| original.has_copy)
            && !store::have_same_contents(&file, &copy)?
        {
            // A file that was removed has not been asked about until now.
            if sys::is_open_for_writing(&file) {
                return Ok(());
            }
            let kept = self
                .journal
                .store
                .place_for(Drawer::Changed, &file)
                .and_then(|place| store::copy(&file, &place));
            // What is certainly the run's own must go, even if there is no room to keep it.
            if self.is_in_doubt {
                kept?;
            }
            self.journal.perform(Change::Resize(path.to_owned()), |journal| {
                let open =
                    || File::options().write(true).custom_flags(libc::O_NOFOLLOW).open(&file);
                let opened = disk::despite_mode(&file, open)?;
                store::write_over(&copy, &opened, || drop(journal.log.touch()))?;
                opened.sync_data()
            })?;
        }
        self.journal.tree.update(node, |original| original.is_settled = true);
        self.mend_attributes(node, path)
    }

    fn mend_attributes(&mut self, node: NodeId, path: &str) -> io::Result<()> {
        let known = &self.journal.tree[node];
        let Some(original) = known.original.clone() else { return Ok(()) };
        if original.attributes.is_none() && original.stamp.of_file(&known.stamp) == known.stamp {
            return Ok(());
        }
        let mend = |_: &Journal| set_attributes(&path_of(path), &original);
        self.journal.perform(Change::Alter(path.to_owned()), mend)
    }
}

/// Sets all that differs. One that fails does not hold up the rest.
fn set_attributes(
    path: &Path,
    Original { stamp, accessed, attributes, .. }: &Original,
) -> io::Result<()> {
    let status = || Status::of_existing(path).map(|found| found.stamp);
    let mut results = Vec::new();
    if status()?.owner != stamp.owner {
        results.push(disk::set_owner(path, stamp.owner));
    }
    results.extend(attributes.as_ref().map(|attributes| disk::set_attributes(path, attributes)));
    // Both of those can change the mode.
    let found = status()?;
    if found.mode != stamp.mode && !stamp.kind().is_symlink() {
        results.push(disk::set_mode(path, stamp.mode));
    }
    if found.modified != stamp.modified {
        // Only its owner may set a time, and nobody expects that of `/tmp` to stay.
        match disk::set_times(path, *accessed, stamp.modified) {
            Err(error) if error.raw_os_error() == Some(libc::EPERM) => {}
            set => results.push(set),
        }
    }
    results.into_iter().collect()
}
