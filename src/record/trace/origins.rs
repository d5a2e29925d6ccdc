//! What the run has made, moved and linked so far, by real path.

use std::collections::{BTreeMap, HashSet};

use crate::path::ancestors;
use crate::record::names::path_of;

/// Stands for one file or folder that the run made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct MadeId(usize);

/// Where a file or folder came from. What is in a folder shares its origin, unless it has its own.
#[derive(Debug, Clone, Default)]
struct Origin {
    /// `None` if it was there before the run, though perhaps not here.
    made: Option<MadeId>,
    /// Where it was before it was moved or linked here.
    earlier: Option<String>,
    is_hard_link: bool,
    /// Whether it took the place of a file from before the run.
    is_an_edit: bool,
}

#[derive(Debug, Default)]
pub struct Origins {
    by_path: BTreeMap<String, Origin>,
    /// For each [`MadeId`], whether that file has been removed or renamed.
    gone: Vec<bool>,
    written: HashSet<String>,
    emptied: HashSet<String>,
}

/// A file or folder in the middle of a move: its origins, by their paths from it.
pub struct Lifted(Vec<(String, Origin)>);

impl Origins {
    fn nearest(&self, path: &str) -> Option<&Origin> {
        ancestors(path).find_map(|folder| self.by_path.get(folder))
    }

    /// Returns the file that the run made here, or the nearest folder above it.
    pub fn made(&self, path: &str) -> Option<MadeId> {
        self.nearest(path)?.made
    }

    pub fn is_gone(&self, id: MadeId) -> bool {
        self.gone[id.0]
    }

    /// Returns whether the run made this very name, so that removing it deletes nothing.
    pub fn is_own_name(&self, path: &str) -> bool {
        self.nearest(path).is_some_and(|origin| !origin.is_an_edit)
    }

    /// Returns whether the run put something here, or wrote to it.
    pub fn has_changed(&self, path: &str) -> bool {
        self.nearest(path).is_some() || self.written.contains(path)
    }

    /// Returns whether the run has put a plain file here, which is still there.
    pub fn has_put_a_file_at(&self, path: &str) -> bool {
        self.by_path.contains_key(path)
            && path_of(path).symlink_metadata().is_ok_and(|it| it.is_file())
    }

    pub fn earlier_name(&self, path: &str) -> Option<String> {
        let earlier = |folder| self.by_path.get(folder)?.earlier.clone();
        ancestors(path).find_map(|folder| Some(earlier(folder)? + &path[folder.len()..]))
    }

    /// Returns the file that a write here also changes.
    pub fn hard_link_source(&self, path: &str) -> Option<&str> {
        self.by_path.get(path).filter(|origin| origin.is_hard_link)?.earlier.as_deref()
    }

    pub fn note_write(&mut self, path: &str) {
        if !self.has_changed(path) {
            self.written.insert(path.to_owned());
        }
    }

    pub fn note_emptied(&mut self, path: &str) {
        if self.holds_earlier_content(path) {
            self.emptied.insert(path.to_owned());
        }
    }

    /// Returns whether what is here may have been written before the run.
    pub fn holds_earlier_content(&self, path: &str) -> bool {
        let own = self.by_path.get(path);
        let is_replaced = own.is_some_and(|origin| origin.is_an_edit && origin.earlier.is_none());
        self.made(path).is_none() && !is_replaced && !self.emptied.contains(path)
    }

    pub fn make(&mut self, path: &str) {
        let made = Some(self.new_id(false));
        self.by_path.insert(path.to_owned(), Origin { made, ..Origin::default() });
    }

    /// Returns a file that never has a name.
    pub fn make_nameless(&mut self) -> MadeId {
        self.new_id(true)
    }

    fn new_id(&mut self, is_gone: bool) -> MadeId {
        self.gone.push(is_gone);
        MadeId(self.gone.len() - 1)
    }

    pub fn link(&mut self, source: &str, path: &str) {
        let made = self.made(source).map(|_| self.new_id(false));
        let earlier = Some(self.hard_link_source(source).unwrap_or(source).to_owned());
        let origin = Origin { made, earlier, is_hard_link: true, is_an_edit: false };
        self.by_path.insert(path.to_owned(), origin);
    }

    /// The name stays the run's own, so that a second try at removing it is no delete.
    pub fn remove(&mut self, path: &str) {
        match self.by_path.get(path).map(|origin| origin.made) {
            Some(Some(id)) => self.gone[id.0] = true,
            Some(None) => drop(self.by_path.remove(path)),
            None => {}
        }
    }

    /// Takes a file, or a folder with all that is in it, from its place.
    pub fn lift(&mut self, path: &str) -> Lifted {
        let inherited = Origin { made: self.made(path), ..Origin::default() };
        let mut top = self.by_path.get(path).cloned().unwrap_or(inherited);
        if top.made.is_none() && top.earlier.is_none() {
            top.earlier = Some(self.earlier_name(path).unwrap_or_else(|| path.to_owned()));
        }
        let mut lifted = vec![(String::new(), top)];
        // `0` follows `/`.
        let within = self.by_path.range(format!("{path}/")..format!("{path}0"));
        for inner in Vec::from_iter(within.map(|(inner, _)| inner.clone())) {
            let Some(origin) = self.by_path.remove(&inner) else { continue };
            if origin.made.is_none_or(|id| !std::mem::replace(&mut self.gone[id.0], true)) {
                lifted.push((inner[path.len()..].to_owned(), origin));
            }
        }
        self.remove(path);
        Lifted(lifted)
    }

    /// Puts it down again, and returns the paths in it that the run had made. What `replaces` a
    /// file from before the run is that file, edited.
    pub fn place(&mut self, Lifted(lifted): Lifted, path: &str, replaces: bool) -> Vec<String> {
        let is_an_edit = replaces && !self.is_own_name(path);
        self.remove(path);
        let mut made_within = Vec::new();
        for (rest, mut origin) in lifted {
            let is_top = rest.is_empty();
            origin.is_an_edit = is_top && is_an_edit;
            origin.made = (origin.made.is_some() && !origin.is_an_edit).then(|| self.new_id(false));
            if origin.made.is_some() && !is_top {
                made_within.push(format!("{path}{rest}"));
            }
            self.by_path.insert(format!("{path}{rest}"), origin);
        }
        made_within
    }
}
