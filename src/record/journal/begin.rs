//! Decides whether a change may go ahead, once what it would destroy is saved and it is logged.

use std::io;

use rustix::fs::{Access, FileType, access};
use rustix::io::Errno;

use super::Journal;
use super::disk::{self, Status};
use super::log::Doing;
use super::tree::{Claim, NodeId};
use crate::path::{folder_of, inside};
use crate::record::event::{Change, Permit};
use crate::record::names::path_of;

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

    /// Returns the known file that a change opens for writing, and a path to it.
    pub(super) fn written_by<'c>(&self, change: &'c Change) -> Option<(NodeId, &'c str)> {
        match change {
            Change::Write(path) => Some((self.tree.node_at(path)?, path)),
            Change::Nameless { link, opens_to_write: true } => Some((self.nameless(link)?.0, link)),
            _ => None,
        }
    }

    /// Returns the file behind a link in `/proc`, if we know it.
    pub(super) fn nameless(&self, link: &str) -> Option<(NodeId, Status)> {
        let found = disk::follow(&path_of(link)).and_then(Status::of).ok()?;
        Some((*self.by_file.get(&found.id)?, found))
    }

    pub(super) fn open_for_writing(&mut self, node: NodeId, path: &str) {
        self.tree[node].is_open = true;
        if self.killed_at.is_none() {
            self.writers.open(node, self.tree.find(path).map(|spot| spot.0), &path_of(path));
        }
    }
}
