//! Follows one change: saves what it would destroy, logs it, and then enters what it did in the tree.

use std::io;

use rustix::fs::{Access, FileType, access};
use rustix::io::Errno;

use super::Journal;
use super::disk::{self, Stamp, Status};
use super::log::Doing;
use super::tree::{Claim, Node, NodeId, Spot};
use crate::path::inside;
use crate::record::event::{Change, Permit};
use crate::record::names::path_of;

/// A moved file is only moved back. One up to this size is copied too, in case someone else then
/// edits it in its new place.
const SMALL_FILE: u64 = 1 << 20;

impl Journal {
    /// `claim` says who is making the change to a path.
    pub fn begin_change(&mut self, change: Change, claim: impl FnMut(&str) -> Claim) -> Permit {
        if self.would_harm_the_journal(&change) {
            self.has_guarded_itself = true;
            // `rm -rf ~` passes over what is not there, where any other error is a line for each file.
            let is_removal = matches!(change, Change::Remove(_));
            return Permit::Refused(if is_removal { Errno::NOENT } else { Errno::PERM });
        }
        self.note_closes();
        let error = match self.prepare(&change, claim) {
            Ok(permit) => return permit,
            Err(error) => error,
        };
        self.end_change(Some(false));
        // A call that the user has no right to make fails as it would have.
        let path = *change.paths().last().unwrap_or(&"a deleted file");
        let needs_writing = match change {
            Change::Write(_) | Change::Resize(_) => path,
            _ => folder_of(path),
        };
        if let Err(errno @ (Errno::ACCESS | Errno::ROFS)) =
            access(path_of(needs_writing), Access::WRITE_OK)
        {
            return Permit::Refused(errno);
        }
        self.note_refusal(format!("{path} cannot be saved first: {error}"));
        let is_full =
            matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
        Permit::Refused(if is_full { Errno::NOSPC } else { Errno::PERM })
    }

    fn would_harm_the_journal(&self, change: &Change) -> bool {
        const OWNER_MAY_ENTER: u32 = 0o100;
        let is_above = |path: &str| inside(path, &self.shelf).is_some();
        change.paths().iter().any(|path| self.shelf_holding(path).is_some())
            || match change {
                Change::Rename { from, to, .. } => is_above(from) || is_above(to),
                Change::Link { from: Some(from), .. } => self.shelf_holding(from).is_some(),
                Change::Chmod { path, mode } => is_above(path) && mode & OWNER_MAY_ENTER == 0,
                _ => false,
            }
    }

    fn prepare(
        &mut self,
        change: &Change,
        mut claim: impl FnMut(&str) -> Claim,
    ) -> io::Result<Permit> {
        let mut spots = Vec::new();
        for path in change.paths() {
            // With no folder the call fails, as long as no other change comes first.
            let Some(spot) = self.look(path)? else { return Ok(Permit::Granted) };
            spots.push((spot, path));
        }
        let first = spots.first().and_then(|(spot, _)| self.tree.name(spot).now);
        match (change, first.map(|node| self.tree[node].stamp.kind())) {
            (Change::Write(_) | Change::Resize(_), None | Some(FileType::RegularFile)) => {}
            (Change::Write(_) | Change::Resize(_), _) | (Change::Make(_), Some(FileType::Fifo)) => {
                return Ok(Permit::MayBlock);
            }
            (Change::Nameless { link, opens_to_write: true }, _)
                if !self.nameless(link).is_some_and(|(_, found)| found.stamp.kind().is_file()) =>
            {
                return Ok(Permit::MayBlock);
            }
            (Change::Make(_) | Change::Link { .. }, Some(_))
            | (Change::Remove(_) | Change::Rename { .. }, None) => return Ok(Permit::Granted),
            _ => {}
        }
        for (spot, path) in &spots {
            if !self.tree[spot.0].is_made()
                && let Some(folder) = disk::status(folder_of(path))?
            {
                self.adopt_changes_to_folder(spot.0, folder.stamp);
            }
            let (claim, name) = (claim(path), self.tree.name_mut(spot));
            let is_alone = [Claim::Untouched, claim].contains(&name.claim);
            name.claim = if is_alone { claim } else { Claim::Run };
        }
        self.save_for(change)?;
        self.doing = Some(Doing::Change(change.clone()));
        if let Some((node, path)) = self.written_by(change) {
            self.open_for_writing(node, path);
        }
        self.write_log()?;
        Ok(Permit::Granted)
    }

    fn save_for(&mut self, change: &Change) -> io::Result<()> {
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

    /// Returns the known file that a change opens for writing, and a path to it.
    fn written_by<'c>(&self, change: &'c Change) -> Option<(NodeId, &'c str)> {
        match change {
            Change::Write(path) => Some((self.tree.node_at(path)?, path)),
            Change::Nameless { link, opens_to_write: true } => Some((self.nameless(link)?.0, link)),
            _ => None,
        }
    }

    /// Returns the file behind a link in `/proc`, if we know it.
    fn nameless(&self, link: &str) -> Option<(NodeId, Status)> {
        let found = disk::follow(&path_of(link)).and_then(Status::of).ok()?;
        Some((*self.by_file.get(&found.id)?, found))
    }

    fn open_for_writing(&mut self, node: NodeId, path: &str) {
        self.tree[node].is_open = true;
        if self.killed_at.is_none() {
            self.writers.open(node, self.tree.find(path).map(|spot| spot.0), &path_of(path));
        }
    }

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
            let stamp = match change {
                _ if !self.may_be_the_runs(&found) || found.stamp.kind() != known.kind() => {
                    continue;
                }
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

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map(|(folder, _)| folder).filter(|it| !it.is_empty()).unwrap_or("/")
}
