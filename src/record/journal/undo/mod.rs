//! Turns the files as the run left them back into the files as they were.
//!
//! `review` finds what others have done since, and `leave` settles what stays. Then `take_out` clears
//! each name of what does not belong there, `put_back` returns the originals to their names, and
//! `mend` their contents and attributes. Each step is logged as the run's own were, so an undoing that
//! is killed can simply be begun again.

mod leave;
mod mend;
mod put_back;
mod review;
mod take_out;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use super::log::LOG;
use super::store::{self, Drawer};
use super::tree::{NodeId, Original, Overtaken, ROOT};
use super::{Journal, disk, site};
use crate::record::names::path_of;

/// What is to be done at one path, and all under it.
#[derive(PartialEq, Eq)]
pub enum Step {
    Remove(String),
    Restore(String),
}

/// Why a path is not as it was before the run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Why {
    Overtaken(Overtaken),
    /// Someone else changed some part of this Git folder or database.
    OthersInPart,
    /// The run moved it here, and its own place is taken.
    PlaceTaken,
    /// `before` changed it, and the run's later change is to stay.
    Kept,
    Credential,
    Failed(String),
}

pub struct Undone {
    /// How many names were put right.
    pub count: usize,
    /// The journal's folder, if the run's versions are in it.
    pub versions: Option<PathBuf>,
    pub left: BTreeMap<String, Why>,
    /// Those of the files that were uncommitted work, which changed while `before` ran.
    pub saved_from_before: Vec<String>,
    /// The folder that has the originals of what was left.
    pub originals: Option<PathBuf>,
    /// Whether a call was refused because it would have harmed the journal.
    pub has_guarded_itself: bool,
}

/// An original that waits under a name of ours until its own is free.
struct Parked {
    at: String,
    /// Where the run had left it.
    from: String,
}

pub struct Undoing {
    journal: Journal,
    pub steps: Vec<Step>,
    count: usize,
    pub left: BTreeMap<String, Why>,
    saved_from_before: Vec<String>,
    /// Whether a change of someone else's may have been taken for the run's.
    is_in_doubt: bool,
    /// The folders whose modes kept us out, with those modes.
    opened_up: HashMap<NodeId, u32>,
    parked: BTreeMap<NodeId, Vec<Parked>>,
    /// A name of each original that is back, and of each that stays where the run moved it.
    placed: HashMap<NodeId, String>,
    staying: HashMap<NodeId, String>,
}

impl Undoing {
    /// Works out what is to be done. The run's processes have all ended.
    pub fn plan(mut journal: Journal) -> Self {
        journal.end_change(None);
        journal.note_closes();
        let has_open_files = journal.tree.ids().any(|node| journal.tree[node].is_open);
        let mut undoing = Self {
            is_in_doubt: has_open_files || journal.killed_at.is_some(),
            journal,
            steps: Vec::new(),
            count: 0,
            left: BTreeMap::new(),
            saved_from_before: Vec::new(),
            opened_up: HashMap::new(),
            parked: BTreeMap::new(),
            placed: HashMap::new(),
            staying: HashMap::new(),
        };
        undoing.review();
        undoing.settle_what_stays();
        undoing
    }

    pub fn carry_out(mut self) -> Undone {
        self.take_out(ROOT, "/", "/", Drawer::Made);
        self.put_back(ROOT, "/");
        if self.clear_parking() {
            self.put_back(ROOT, "/");
        }
        self.mend_folder(ROOT, "/", false);
        self.finish()
    }

    fn fail(&mut self, path: &str, error: &io::Error) {
        self.left.entry(path.to_owned()).or_insert_with(|| Why::Failed(error.to_string()));
    }

    fn finish(mut self) -> Undone {
        let mut has_all_originals = true;
        for node in self.journal.tree.ids() {
            let Some(original) = self.journal.tree[node].original.clone() else { continue };
            if let Err(error) = self.keep_original(node, &original) {
                self.fail(&original.path, &error);
                has_all_originals = false;
            }
        }
        let Journal { store, shared_folders, .. } = &self.journal;
        if has_all_originals {
            // Without its log, no later command takes the journal for unfinished.
            let _ = fs::remove_file(store.folder.join(LOG));
            let _ = store::remove_all(&store.drawer(Drawer::Saved));
            site::remove_pointers(shared_folders, &store.folder);
            // Each goes only if it is empty.
            let _ = store.folder.ancestors().take(2).try_for_each(fs::remove_dir);
        }
        let filled = |drawer| Some(store.drawer(drawer)).filter(|folder| folder.exists());
        Undone {
            count: self.count,
            versions: filled(Drawer::Made)
                .or(filled(Drawer::Changed))
                .map(|_| store.folder.clone()),
            originals: filled(Drawer::Originals),
            has_guarded_itself: self.journal.has_guarded_itself,
            left: self.left,
            saved_from_before: self.saved_from_before,
        }
    }

    /// Files an original that is not back under its own path, where the user can find it.
    fn keep_original(&mut self, node: NodeId, original: &Original) -> io::Result<()> {
        if original.is_settled {
            return Ok(());
        }
        let store = &self.journal.store;
        // A run that is kept often writes again just what `before` had reset.
        let is_the_same =
            || store::have_same_contents(&path_of(&original.path), &store.copy_of(node));
        if self.left.get(&original.path) == Some(&Why::Kept) && is_the_same().unwrap_or(false) {
            self.left.remove(&original.path);
            return Ok(());
        }
        let place = || store.place_for(Drawer::Originals, &path_of(&original.path));
        let copy = original.has_copy.then(|| store.copy_of(node));
        match (copy.or(original.has_link.then(|| store.link_to(node))), &original.link_text) {
            // An earlier undoing may have got this far.
            (Some(file), _) if file.symlink_metadata().is_err() => {}
            (Some(file), _) => {
                if original.has_copy {
                    disk::set_mode(&file, original.stamp.mode & 0o777 | 0o400)?;
                    disk::set_times(&file, original.accessed, original.stamp.modified)?;
                }
                fs::rename(file, place()?)?;
            }
            (None, Some(text)) => symlink(path_of(text), place()?)?,
            (None, None) => return Ok(()),
        }
        if !self.is_named_as_left(&original.path) {
            self.left.insert(original.path.clone(), Why::Overtaken(Overtaken::Changed));
        }
        Ok(())
    }
}
