//! Finds the uncommitted changes that `before` kept out of the test.
//!
//! Any edit of a tracked file counts. A new file may be a note or the last run's output, so it counts
//! only if the run looked for it.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};

use super::work::Work;
use crate::digest::Digest;
use crate::record::names::path_of;

type State = Option<(Permissions, Digest)>;

#[derive(Default)]
pub struct Untested {
    root: PathBuf,
    /// Each with its state ahead of `before`, and afterwards with the state that this left.
    edited: Vec<(PathBuf, State)>,
    new: Vec<PathBuf>,
    /// The paths in the working copy that the run has tried to open.
    opened: HashSet<PathBuf>,
}

impl Untested {
    pub fn watching(Work { root, edited, new, .. }: &Work) -> Self {
        let edited = edited.iter().map(|file| (file.clone(), state_of(file))).collect();
        Self { root: root.clone(), edited, new: new.clone(), opened: HashSet::new() }
    }

    /// Keeps the edits that have been undone, and the new files that have been removed.
    pub fn after_before(mut self) -> Self {
        self.edited.retain_mut(|(file, state)| std::mem::replace(state, state_of(file)) != *state);
        self.new.retain(|file| file.symlink_metadata().is_err());
        self
    }

    pub fn note_open(&mut self, path: &str) {
        if !self.new.is_empty() {
            self.opened.extend(Some(path_of(path)).filter(|path| path.starts_with(&self.root)));
        }
    }

    /// Returns their paths from the root, once the run has ended. What it wrote anew is its output,
    /// which `before` may reset if it is new or kept.
    pub fn files(&self, is_kept: impl Fn(&Path) -> bool) -> Vec<&Path> {
        let edits =
            self.edited.iter().filter(|(file, state)| !is_kept(file) || state_of(file) == *state);
        let missed = self.new.iter().filter(|file| !file.exists() && self.was_looked_for(file));
        let files = edits.map(|(file, _)| file).chain(missed);
        files.map(|file| file.strip_prefix(&self.root).unwrap_or(file)).collect()
    }

    /// Returns whether the run tried to open this file or a folder that went with it, or listed its
    /// folder and opened others of its kind there, as it would plug-ins. Most runs list the root.
    fn was_looked_for(&self, file: &Path) -> bool {
        let folder = file.parent().unwrap_or(file);
        let is_alike = |other: &PathBuf| {
            other.parent() == Some(folder) && other.extension() == file.extension()
        };
        file.ancestors().take_while(|path| !path.exists()).any(|path| self.opened.contains(path))
            || (folder != self.root
                && self.opened.contains(folder)
                && self.opened.iter().any(is_alike))
    }
}

/// Returns `None` if there is neither a file nor a link.
fn state_of(file: &Path) -> State {
    let metadata = file.symlink_metadata().ok()?;
    let bytes = match file.read_link() {
        Ok(text) => text.into_os_string().into_encoded_bytes(),
        Err(_) if metadata.is_file() => fs::read(file).ok()?,
        Err(_) => return None,
    };
    Some((metadata.permissions(), Digest::of(&bytes)))
}
