//! Clears each name of what does not belong there, the deepest first.

use std::fs;
use std::io;

use super::{Parked, Undoing, Why};
use crate::record::event::Change;
use crate::record::journal::Journal;
use crate::record::journal::store::{self, Drawer};
use crate::record::journal::tree::{Name, NodeId, Overtaken, Spot};
use crate::record::names::{path_of, path_text};

impl Undoing {
    /// `parking` is the nearest folder that stays where it is. What the run made goes to `drawer`.
    pub(super) fn take_out(&mut self, folder: NodeId, path: &str, parking: &str, drawer: Drawer) {
        let stays_here = path == parking;
        for (spot, path) in self.journal.tree.entries(folder, path) {
            let Ok(Name { was, now: Some(node), .. }) = self.compare_if_changed(&spot, &path)
            else {
                continue;
            };
            let (is_made, is_folder) =
                (self.journal.tree[node].is_made(), self.journal.tree[node].is_folder());
            let taken_out = match (was == Some(node), is_made) {
                (true, _) => {
                    self.take_out(node, &path, if stays_here { &path } else { parking }, drawer);
                    continue;
                }
                (false, false) => {
                    self.take_out(node, &path, parking, drawer);
                    self.park(node, &path, parking)
                }
                (false, true) => {
                    let drawer =
                        if was.is_some() || self.is_in_doubt { Drawer::Changed } else { drawer };
                    if is_folder {
                        self.discard_folder(node, &path, parking, drawer)
                    } else {
                        self.discard_file(node, &path, drawer)
                    }
                }
            };
            if let Err(error) = taken_out {
                self.fail(&path, &error);
            }
        }
    }

    /// Someone else may get to a name even now, so each is looked at just before it is changed.
    pub(super) fn compare_if_changed(&mut self, spot: &Spot, path: &str) -> io::Result<Name> {
        let known = self.journal.tree.name(spot);
        if known.is_left || !self.journal.tree.is_changed(known) {
            return Ok(known);
        }
        let name = self.journal.compare(spot, path).inspect_err(|error| self.fail(path, error))?;
        if let (None, Some(how)) = (known.overtaken, name.overtaken) {
            self.left.insert(path.to_owned(), Why::Overtaken(how));
        }
        Ok(name)
    }

    fn park(&mut self, node: NodeId, path: &str, parking: &str) -> io::Result<()> {
        let is_parked = |parked: &Vec<Parked>| parked.iter().any(|parked| parked.at == path);
        if self.parked.get(&node).is_some_and(is_parked) {
            return Ok(());
        }
        let mut at = String::new();
        for number in 1.. {
            at = format!("{}/.assay-diff-moved-{node}-{number}", parking.trim_end_matches('/'));
            if self.journal.look(&at)?.is_none_or(|it| self.journal.tree.name(&it).now.is_none()) {
                break;
            }
        }
        self.rename(path, &at)?;
        self.parked.entry(node).or_default().push(Parked { at, from: path.to_owned() });
        Ok(())
    }

    pub(super) fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        let change =
            Change::Rename { from: from.to_owned(), to: to.to_owned(), is_exchange: false };
        self.journal.perform(change, |_| fs::rename(path_of(from), path_of(to)))
    }

    fn discard_file(&mut self, node: NodeId, path: &str, drawer: Drawer) -> io::Result<()> {
        let (file, kind, is_in_doubt) =
            (path_of(path), self.journal.tree[node].stamp.kind(), self.is_in_doubt);
        self.journal.perform(Change::Remove(path.to_owned()), |journal| {
            let kept = journal.store.place_for(drawer, &file).and_then(|place| {
                match fs::rename(&file, &place) {
                    Ok(()) => Ok(true),
                    Err(_) if kind.is_file() => store::copy(&file, &place).map(|()| false),
                    Err(_) => Ok(false),
                }
            });
            match kept {
                Ok(true) => Ok(()),
                // What is certainly the run's own must go, even if there is no room to keep it.
                Err(error) if is_in_doubt => Err(error),
                _ => fs::remove_file(&file),
            }
        })
    }

    fn discard_folder(
        &mut self,
        node: NodeId,
        path: &str,
        parking: &str,
        drawer: Drawer,
    ) -> io::Result<()> {
        let (folder, removal) = (path_of(path), || Change::Remove(path.to_owned()));
        let move_whole =
            |journal: &Journal| fs::rename(&folder, journal.store.place_for(drawer, &folder)?);
        if self.is_wholly_made(node, path) && self.journal.perform(removal(), move_whole).is_ok() {
            return Ok(());
        }
        self.take_out(node, path, parking, drawer);
        match self.journal.perform(removal(), |_| fs::remove_dir(&folder)) {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {
                for entry in folder.read_dir()? {
                    let spot = Spot(node, path_text(entry?.file_name().as_ref()));
                    if self.journal.tree.name(&spot).now.is_none() {
                        self.left.insert(spot.path_in(path), Why::Overtaken(Overtaken::Made));
                    }
                }
                Ok(())
            }
            removed => removed,
        }
    }

    /// Returns whether all that is in a folder is the run's own, and is to go.
    fn is_wholly_made(&mut self, folder: NodeId, path: &str) -> bool {
        let mut count = 0;
        for (spot, path) in self.journal.tree.entries(folder, path) {
            let Ok(Name { was: None, now, .. }) = self.compare_if_changed(&spot, &path) else {
                return false;
            };
            let Some(node) = now else { continue };
            let (is_made, is_folder) =
                (self.journal.tree[node].is_made(), self.journal.tree[node].is_folder());
            if !is_made || (is_folder && !self.is_wholly_made(node, &path)) {
                return false;
            }
            count += 1;
        }
        path_of(path).read_dir().is_ok_and(|entries| entries.count() == count)
    }
}
