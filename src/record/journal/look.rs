//! Holds the tree against the disk. Whatever differs is someone else's work.

use std::io;

use super::Journal;
use super::disk::{self, Stamp, Status};
use super::tree::{Claim, Name, Node, NodeId, Overtaken, ROOT, Spot};
use super::writers::Close;
use crate::path::ancestors;

impl Journal {
    /// Brings a path up to date, and returns its spot. Returns `None` if its folder is not there.
    pub(super) fn look(&mut self, path: &str) -> io::Result<Option<Spot>> {
        let (mut folder, mut end) = (ROOT, 0);
        for name in path.split('/').skip(1).take_while(|name| !name.is_empty()) {
            end += 1 + name.len();
            let is_last = end == path.len();
            if is_last || self.tree.subfolder(folder, name).is_none() {
                self.compare(&Spot(folder, name.to_owned()), &path[..end])?;
            }
            match self.tree.subfolder(folder, name) {
                _ if is_last => return Ok(Some(Spot(folder, name.to_owned()))),
                Some(next) => folder = next,
                None => break,
            }
        }
        Ok(None)
    }

    /// Brings one name up to date, and returns it.
    pub(super) fn compare(&mut self, spot: &Spot, path: &str) -> io::Result<Name> {
        let found = disk::status(path)?;
        match (self.tree.name(spot).now, found) {
            (None, None) => {}
            (Some(node), Some(found)) if self.tree[node].is_folder() && found.stamp.is_folder() => {
                self.adopt_changes_to_folder(node, found.stamp);
            }
            (Some(node), Some(found)) if self.is_as_left(node, &found) => {}
            (Some(node), Some(found)) if self.is_refreshed_index(node, path) => {
                let refreshed = self.add(Node::made(found.stamp), &found);
                self.tree.name_mut(spot).now = Some(refreshed);
                self.remember_index(path);
            }
            _ => self.adopt(spot, path, found),
        }
        Ok(self.tree.name(spot))
    }

    pub(super) fn is_as_left(&self, node: NodeId, found: &Status) -> bool {
        let Node { stamp, is_open, has_other_writer, .. } = &self.tree[node];
        match (has_other_writer, is_open) {
            (true, _) => false,
            (false, true) => stamp.is_same_file(&found.stamp) && self.may_be_the_runs(found),
            // What passes through a pipe changes its time, and is nobody's work.
            (false, false) if stamp.kind().is_fifo() => {
                Stamp { modified: stamp.modified, ..found.stamp } == *stamp
            }
            (false, false) => *stamp == found.stamp,
        }
    }

    /// Returns whether a file's last change came while the run was alive.
    pub(super) fn may_be_the_runs(&self, found: &Status) -> bool {
        self.killed_at.is_none_or(|killed_at| found.changed <= killed_at)
    }

    /// Others add to a folder all the time. That changes only the time that it is to get back.
    pub(super) fn adopt_changes_to_folder(&mut self, node: NodeId, found: Stamp) {
        let known = self.tree[node].stamp;
        if self.tree[node].is_made() || known == found || !found.is_folder() {
            return;
        }
        self.tree[node].stamp = found;
        self.tree.update(node, |original| {
            if found.modified != known.modified {
                original.stamp.modified = found.modified;
            }
            if found.mode != known.mode {
                original.stamp.mode = found.mode;
            }
            if found.owner != known.owner {
                original.stamp.owner = found.owner;
            }
        });
    }

    /// Makes what is on disk the state to go back to. The original that it displaces stays in the store.
    fn adopt(&mut self, spot: &Spot, path: &str, found: Option<Status>) {
        let name = self.tree.name(spot);
        let is_changed = self.tree.is_changed(name);
        if name.claim != Claim::Untouched {
            log::debug!("someone else has changed {path}");
            log::trace!("it was {:?}, and is {found:?}", name.now.map(|node| &self.tree[node]));
        }
        let is_contested = name.is_contested || is_changed || name.claim != Claim::Untouched;
        // What was in a removed folder can go back into the one that someone has made in its place.
        if let Some((removed, found)) = name.was.zip(found)
            && found.stamp.is_folder()
            && self.tree.is_removed_folder(removed)
        {
            self.revive(spot, removed, found.stamp);
            self.tree.name_mut(spot).is_contested = true;
            return;
        }
        let displaces_work = is_changed && name.claim != Claim::Owner;
        if let (Some(was), false) = (name.was, displaces_work) {
            self.tree.update(was, |original| original.is_settled = true);
        }
        let node = found.map(|found| self.node_of(path, &found));
        let is_in_made_folder = node.is_some() && self.tree[spot.0].is_made();
        let how = match (name.now, found) {
            (None, _) => Overtaken::Made,
            (_, None) => Overtaken::Removed,
            (Some(known), Some(found)) if self.tree[known].stamp == found.stamp => {
                Overtaken::Opened
            }
            _ => Overtaken::Changed,
        };
        let overtaken = (displaces_work || is_in_made_folder).then_some(how).or(name.overtaken);
        *self.tree.name_mut(spot) = Name { was: node, now: node, is_contested, overtaken, ..name };
        if is_in_made_folder {
            self.adopt_folders_above(path);
        }
    }

    /// Has a node that was removed stand for what is now at its name.
    pub(super) fn revive(&mut self, spot: &Spot, node: NodeId, stamp: Stamp) {
        self.tree.name_mut(spot).now = Some(node);
        self.tree[node] = Node { original: self.tree[node].original.take(), ..Node::made(stamp) };
        self.tree.update(node, |original| original.was_removed = false);
    }

    /// Returns the node of a file that the run did not make. It may be known by another name.
    fn node_of(&mut self, path: &str, found: &Status) -> NodeId {
        match self.by_file.get(&found.id) {
            Some(&node)
                if !self.tree[node].is_made()
                    && !found.stamp.is_folder()
                    && self.is_as_left(node, found) =>
            {
                node
            }
            _ => self.add(Node::found(path, found), found),
        }
    }

    pub(super) fn add(&mut self, node: Node, found: &Status) -> NodeId {
        let node = self.tree.add(node);
        self.by_file.insert(found.id, node);
        node
    }

    /// Someone else's file needs the folders that the run made around it.
    fn adopt_folders_above(&mut self, path: &str) {
        for folder in ancestors(path).skip(1) {
            if let Some(spot) = self.tree.find(folder)
                && let Name { was: None, now: Some(node), .. } = self.tree.name(&spot)
                && self.tree[node].is_made()
                && let Ok(Some(found)) = disk::status(folder)
            {
                self.tree[node] = Node::found(folder, &found);
                self.tree.name_mut(&spot).was = Some(node);
            }
        }
    }

    pub(super) fn note_closes(&mut self) {
        for close in self.writers.closes() {
            self.note_close(close);
        }
    }

    pub(super) fn note_close(&mut self, close: Close) {
        match close {
            Close::ByRun(node, status) => {
                self.tree[node].stamp = status.stamp;
                self.tree[node].is_open = false;
            }
            Close::ByOthers(node) => self.tree[node].has_other_writer = true,
        }
    }
}
