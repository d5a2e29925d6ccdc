//! Returns each original to its name, from the top down.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, symlink};
use std::path::Path;

use rustix::fs::{AtFlags, CWD, FileType, Mode, linkat, mknodat};

use super::{Parked, Undoing, Why};
use crate::record::event::Change;
use crate::record::journal::disk::Status;
use crate::record::journal::tree::{Name, NodeId, Spot};
use crate::record::journal::{Journal, store};
use crate::record::names::path_of;

impl Undoing {
    pub(super) fn put_back(&mut self, folder: NodeId, path: &str) {
        for (spot, path) in self.journal.tree.entries(folder, path) {
            let Ok(name) = self.compare_if_changed(&spot, &path) else { continue };
            if let Some(was) = name.was.filter(|_| name.was != name.now)
                && let Err(error) = self.place(was, &spot, &path)
            {
                self.fail(&path, &error);
            }
            let Name { was, now: Some(node), .. } = self.journal.tree.name(&spot) else { continue };
            if was == Some(node) {
                self.placed.insert(node, path.clone());
            }
            if was == Some(node) || self.journal.tree[node].is_made() {
                self.put_back(node, &path);
            }
        }
    }

    fn place(&mut self, node: NodeId, spot: &Spot, path: &str) -> io::Result<()> {
        let (tree, file) = (&self.journal.tree, path_of(path));
        if let Some(other) = tree.name(spot).now {
            // A folder that holds someone else's files can stand for the one that it replaced.
            if !(tree.is_removed_folder(node) && tree[other].is_folder() && tree[other].is_made()) {
                return Err(io::Error::other("something that is left has its name"));
            }
        } else if let Some(parked) = self.parked.get_mut(&node).and_then(Vec::pop) {
            let moved = self.rename(&parked.at, path);
            self.parked.entry(node).or_default().extend(moved.is_err().then_some(parked));
            return moved;
        } else if self.link_back(node, path).is_ok() {
            // An overlay gives a file another inode when it is first linked.
            let (found, tree) = (Status::of_existing(&file)?, &mut self.journal.tree);
            tree[node].stamp = tree[node].stamp.of_file(&found.stamp);
            tree.name_mut(spot).now = Some(node);
            return Ok(());
        } else {
            let staying = self.staying.get(&node).map(|path| path_of(path));
            let make = |journal: &Journal| make_again(journal, node, &file, staying.as_deref());
            self.journal.perform(Change::Make(path.to_owned()), make)?;
        }
        let found = Status::of_existing(&file)?;
        self.journal.revive(spot, node, found.stamp);
        Ok(())
    }

    /// Gives a file that still exists one of its names back.
    fn link_back(&mut self, node: NodeId, path: &str) -> io::Result<()> {
        let (file, placed) = (path_of(path), self.placed.get(&node).map(|path| path_of(path)));
        let has_link = self.journal.tree[node].is(|original| original.has_link);
        let source = placed.or_else(|| has_link.then(|| self.journal.store.link_to(node)));
        let handle =
            self.journal.handles.get(&node).map(|it| format!("/proc/self/fd/{}", it.as_raw_fd()));
        let (source, flags) = match (source, handle) {
            (Some(source), _) => (source, AtFlags::empty()),
            (None, Some(handle)) => (handle.into(), AtFlags::SYMLINK_FOLLOW),
            (None, None) => return Err(io::ErrorKind::NotFound.into()),
        };
        let link = |_: &Journal| Ok(linkat(CWD, &source, CWD, &file, flags)?);
        self.journal.perform(Change::Make(path.to_owned()), link)
    }

    /// Removes each parked name that was only one more link, and returns the rest to where the run
    /// had left them. Returns whether there were any of those.
    pub(super) fn clear_parking(&mut self) -> bool {
        let mut has_returned_any = false;
        let parked = std::mem::take(&mut self.parked).into_iter();
        for (node, Parked { at, from }) in
            parked.flat_map(|(node, all)| all.into_iter().map(move |it| (node, it)))
        {
            let unlink = |_: &Journal| fs::remove_file(path_of(&at));
            if self.placed.contains_key(&node)
                && self.journal.perform(Change::Remove(at.clone()), unlink).is_ok()
            {
                continue;
            }
            let is_free = self
                .journal
                .look(&from)
                .ok()
                .flatten()
                .is_some_and(|it| self.journal.tree.name(&it).now.is_none());
            let path = if is_free && self.rename(&at, &from).is_ok() { from } else { at };
            if let Some(spot) = self.journal.tree.find(&path) {
                self.journal.tree.name_mut(&spot).was = Some(node);
            }
            self.journal.tree.update(node, |original| original.is_settled = false);
            self.left.insert(path, Why::PlaceTaken);
            has_returned_any = true;
        }
        has_returned_any
    }
}

/// Makes a removed node anew, for its owner alone. `staying` is the file itself, under another name.
fn make_again(
    journal: &Journal,
    node: NodeId,
    path: &Path,
    staying: Option<&Path>,
) -> io::Result<()> {
    let unsaved = || io::Error::other("the run moved it to a place that is left as it is");
    let original = journal.tree[node].original.as_ref().ok_or_else(unsaved)?;
    match original.stamp.kind() {
        FileType::Directory if original.was_removed => DirBuilder::new().mode(0o700).create(path),
        FileType::Directory => Err(unsaved()),
        FileType::Symlink => {
            symlink(path_of(original.link_text.as_ref().ok_or_else(unsaved)?), path)
        }
        FileType::RegularFile => {
            let copy = original.has_copy.then(|| journal.store.copy_of(node));
            let source = copy.as_deref().or(staying).ok_or_else(unsaved)?;
            let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
            store::write_over(source, &file, || drop(journal.log.touch()))
        }
        kind => Ok(mknodat(CWD, path, kind, Mode::RUSR | Mode::WUSR, original.stands_for)?),
    }
}
