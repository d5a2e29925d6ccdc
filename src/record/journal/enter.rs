//! Enters what a change did in the tree.

use std::io;

use super::Journal;
use super::disk::{self, Stamp};
use super::log::Doing;
use super::tree::{Node, NodeId, Spot};
use crate::path::folder_of;
use crate::record::event::Change;

impl Journal {
    /// Enters the change that has begun. Where it is not known whether it worked, the disk tells.
    pub fn end_change(&mut self, has_worked: Option<bool>) {
        let change = match self.doing.take() {
            Some(Doing::Change(change)) => change,
            Some(Doing::Before) => return self.end_before(),
            None => return,
        };
        if has_worked != Some(false) {
            self.enter(&change, has_worked.is_some());
        } else if self.written_by(&change).is_some()
            && let Some(close) = self.writers.take_back()
        {
            self.note_close(close);
        }
        for path in change.paths() {
            self.restamp(&change, path);
            self.remember_index(path);
        }
    }

    fn enter(&mut self, change: &Change, is_certain: bool) {
        let has_left = |journal: &Self, path: &str| {
            let inode = journal.tree.node_at(path).map(|node| journal.tree[node].stamp.inode);
            is_certain || disk::status(path).is_ok_and(|it| it.map(|it| it.stamp.inode) != inode)
        };
        match change {
            Change::Write(path) => {
                if let Some(node) = self.enter_new(path, None) {
                    self.open_for_writing(node, path);
                }
            }
            Change::Resize(path) | Change::Make(path) => drop(self.enter_new(path, None)),
            Change::Link { from, to } => {
                let source = from.as_ref().and_then(|from| self.tree.node_at(from));
                // A file that had no name may be written through its descriptor yet.
                if let Some(node) = self.enter_new(to, source)
                    && from.is_none()
                    && !self.tree[node].is_open
                {
                    self.open_for_writing(node, to);
                }
            }
            Change::Nameless { link, .. } => {
                if let Some((node, found)) = self.nameless(link) {
                    self.tree[node].stamp = found.stamp;
                }
            }
            Change::Remove(path) if has_left(self, path) => {
                if let Some(spot) = self.tree.find(path) {
                    self.replace(&spot, None);
                }
            }
            Change::Rename { from, to, is_exchange } if has_left(self, from) => {
                if let Some((from, to)) = self.tree.find(from).zip(self.tree.find(to)) {
                    self.enter_move(&from, &to, *is_exchange);
                }
            }
            _ => {}
        }
    }

    /// Gives an empty name the file that is now there, and returns it. `source` is its node, if known.
    fn enter_new(&mut self, path: &str, source: Option<NodeId>) -> Option<NodeId> {
        let spot = self.tree.find(path).filter(|spot| self.tree.name(spot).now.is_none())?;
        let found = disk::status(path).ok()?.filter(|found| self.may_be_the_runs(found))?;
        let linked = self
            .by_file
            .get(&found.id)
            .copied()
            .filter(|_| found.links > 1 && !found.stamp.is_folder());
        let node = source.or(linked).unwrap_or_else(|| self.add(Node::made(found.stamp), &found));
        self.tree.name_mut(&spot).now = Some(node);
        Some(node)
    }

    fn enter_move(&mut self, from: &Spot, to: &Spot, is_exchange: bool) {
        let (moved, other) = (self.tree.name(from).now, self.tree.name(to).now);
        // Renaming one name of a file to another of its names does nothing.
        if moved == other {
            return;
        }
        if is_exchange {
            self.tree.name_mut(to).now = moved;
        } else {
            self.replace(to, moved);
        }
        let arrived = other.filter(|_| is_exchange);
        self.tree.name_mut(from).now = arrived;
        for node in moved.into_iter().chain(arrived) {
            self.tree.update(node, |original| original.was_moved = true);
        }
    }

    pub(super) fn replace(&mut self, spot: &Spot, node: Option<NodeId>) {
        if let Some(removed) = std::mem::replace(&mut self.tree.name_mut(spot).now, node) {
            self.tree.update(removed, |original| original.was_removed = true);
        }
    }

    /// Takes in only what this change can have done to a file and its folder, so that someone else's
    /// change at the same moment still shows.
    fn restamp(&mut self, change: &Change, path: &str) {
        let Some(spot) = self.tree.find(path) else { return };
        let folder = Some(spot.0).filter(|&folder| !self.tree[folder].is_made());
        for (node, path) in [(self.tree.name(&spot).now, path), (folder, folder_of(path))] {
            let Some((node, Ok(Some(found)))) = node.map(|node| (node, disk::status(path))) else {
                continue;
            };
            let known = self.tree[node].stamp;
            // On a machine that stalls, a change can come long after the log has announced it.
            let is_as_announced = matches!(change, Change::Chmod { path: own, mode }
                if own == path && (mode ^ found.stamp.mode) & 0o7777 == 0);
            let stamp = match change {
                _ if found.stamp.kind() != known.kind() => continue,
                _ if !self.may_be_the_runs(&found) && is_as_announced => {
                    Stamp { mode: found.stamp.mode, ..known }
                }
                _ if !self.may_be_the_runs(&found) => continue,
                _ if known.is_folder() => found.stamp,
                Change::Resize(_) => found.stamp,
                Change::Chmod { .. } | Change::Alter(_) => {
                    Stamp { size: known.size, ..found.stamp }
                }
                // An overlay gives a file another inode when it is first changed.
                _ => known.of_file(&found.stamp),
            };
            if stamp != known {
                self.tree[node].stamp = stamp;
                self.by_file.insert(found.id, node);
            }
        }
    }

    /// Makes a change of our own, so that it can be taken up again if we are killed in it.
    pub(super) fn perform(
        &mut self,
        change: Change,
        act: impl FnOnce(&Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.doing = Some(Doing::Change(change));
        // On a full disk, undoing is what makes room.
        let _ = self.write_log();
        let done = act(self);
        self.end_change(if done.is_ok() { Some(true) } else { None });
        done
    }
}
