//! Guards a repository's uncommitted work from the `before` line.
//!
//! That line is not traced, so all such work is saved ahead of it. What differs once it has ended is
//! its doing, and is undone along with the run.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use super::Journal;
use super::disk::{self, Status};
use super::log::Doing;
use super::store::LARGEST_COPY;
use super::tree::{Node, NodeId, ROOT, Spot};
use crate::diagnostic::{Problem, problem};
use crate::digest::Digest;
use crate::git;
use crate::knowledge::UNDO;
use crate::path::ancestors;
use crate::record::names::{path_of, path_text};

/// A tracked file with uncommitted changes.
pub struct Edit {
    pub path: String,
    /// Its path from the repository's root.
    pub name: String,
    state: Option<(Permissions, Digest)>,
}

impl Edit {
    fn at(file: &Path, root: &Path) -> Self {
        let name = path_text(file.strip_prefix(root).unwrap_or(file));
        Self { path: path_text(file), name, state: state_of(file) }
    }

    pub fn has_changed(&self) -> bool {
        state_of(&path_of(&self.path)) != self.state
    }
}

/// Returns `None` if there is neither a file nor a link.
fn state_of(file: &Path) -> Option<(Permissions, Digest)> {
    let metadata = file.symlink_metadata().ok()?;
    let bytes = match file.read_link() {
        Ok(text) => path_text(&text).into_bytes(),
        Err(_) if metadata.is_file() => fs::read(file).ok()?,
        Err(_) => return None,
    };
    Some((metadata.permissions(), Digest::of(&bytes)))
}

impl Journal {
    /// Runs `before`, with the uncommitted work of this folder's repository saved.
    pub fn guard_uncommitted<T>(
        &mut self,
        folder: &Path,
        before: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Problem> {
        let (mut files, mut edits, mut staged) = (BTreeSet::new(), Vec::new(), None);
        if let Some(root) = git::root(folder) {
            self.list_uncommitted(&root, &mut files, &mut |file| edits.push(Edit::at(file, &root)));
            staged =
                git::index_with_staged_changes(&root).map(|index| (index, git::head(&root), root));
        }
        files.extend(staged.iter().map(|(index, ..)| index.clone()));
        let unsaved = |file: &Path, error: io::Error| {
            problem!(
                CannotRecord,
                "cannot save {} ahead of the `before` line: {error}",
                file.display()
            )
            .help("Make room for it, or move it out of the repository. Nothing was run.")
        };
        for file in &files {
            self.save_uncommitted(file).map_err(|error| unsaved(file, error))?;
        }
        self.doing = Some(Doing::Before);
        self.write_log().map_err(|error| unsaved(&self.store.folder, error))?;

        let outcome = before(self);
        // An index is of no use beside another commit, so it is then left as `before` made it.
        if let Some((index, head, root)) = staged
            && git::head(&root) != head
        {
            let _ = self.look(&path_text(&index));
        }
        self.end_change(None);
        edits.retain(Edit::has_changed);
        let as_it_is_now = |edit: Edit| Edit { state: state_of(&path_of(&edit.path)), ..edit };
        self.undone_edits = edits.into_iter().map(as_it_is_now).collect();
        Ok(outcome)
    }

    fn list_uncommitted(
        &self,
        root: &Path,
        files: &mut BTreeSet<PathBuf>,
        note_edit: &mut dyn FnMut(&Path),
    ) {
        for file in git::edited_files(root) {
            note_edit(&file);
            files.insert(file);
        }
        files.extend(git::untracked_files(root));
        for path in git::untracked_and_ignored(root) {
            self.list_within(path, files);
        }
        for submodule in git::submodules(root) {
            self.list_uncommitted(&submodule, files, note_edit);
        }
    }

    /// Lists a path and all that is under it, apart from what a build or a download makes again.
    fn list_within(&self, path: PathBuf, files: &mut BTreeSet<PathBuf>) {
        if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_marked = UNDO.marks_of_build_folders.iter().any(|mark| path.join(mark).exists());
            if is_marked || UNDO.build_folders.iter().any(|listed| *listed == name) {
                return;
            }
            for entry in path.read_dir().into_iter().flatten().flatten() {
                self.list_within(entry.path(), files);
            }
        }
        files.insert(path);
    }

    fn save_uncommitted(&mut self, file: &Path) -> io::Result<()> {
        let path = path_text(file);
        if self.shelf_holding(&path).is_some() {
            return Ok(());
        }
        let Some(spot) = self.look(&path)? else {
            // The user has deleted its folder too, which is then what `before` may bring back.
            return file.parent().map_or(Ok(()), |folder| self.save_uncommitted(folder));
        };
        let Some(node) = self.tree.name_mut(&spot).now else { return Ok(()) };
        for folder in ancestors(&path)
            .skip(1)
            .filter_map(|it| Some((self.tree.node_at(it)?, it)))
            .collect::<Vec<_>>()
        {
            self.save_attributes(folder.0, &path_of(folder.1))?;
        }
        // By a link, a deleted file comes back as itself, for whoever has it open.
        let is_linked = self.save_link(node, file);
        match self.save_replica(node, file) {
            // The link at least outlasts a delete. What we may not read, `before` hardly may write.
            Err(_) if is_linked && self.tree[node].stamp.size > LARGEST_COPY => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(()),
            saved => saved,
        }
    }

    /// Enters all that differs in the tree as the work of `before`.
    pub(super) fn end_before(&mut self) {
        self.enter_differences(ROOT, "/", true);
        for node in self.tree.ids() {
            let link = self.store.link_to(node);
            if self.tree[node].is(|it| it.has_link && !it.was_removed) {
                // The agent is to find no more links than there were.
                let _ = fs::remove_file(link);
                self.tree.update(node, |original| original.has_link = false);
            } else if let Ok(Some(found)) = Status::at(&link)
                && self.may_be_the_runs(&found)
            {
                self.tree[node].stamp = found.stamp;
            }
        }
    }

    fn enter_differences(&mut self, folder: NodeId, path: &str, is_there: bool) {
        for (spot, path) in self.tree.entries(folder, path) {
            let Ok(found) = (if is_there { disk::status(&path) } else { Ok(None) }) else {
                continue;
            };
            let is_a_folder = found.is_some_and(|found| found.stamp.is_folder());
            let known = self.tree.name(&spot).now;
            if let Some(node) = known.filter(|&node| self.tree[node].is_folder()) {
                self.enter_differences(node, &path, is_a_folder);
                // What `before` builds is to stay, so a folder that is still there counts as it is.
                if is_a_folder {
                    continue;
                }
            }
            match (known, found) {
                (None, None) => continue,
                (Some(node), Some(found)) if self.tree[node].stamp == found.stamp => continue,
                (_, Some(found)) if !self.may_be_the_runs(&found) => continue,
                (Some(node), Some(found)) if self.tree[node].stamp.is_same_file(&found.stamp) => {
                    self.tree[node].stamp = found.stamp;
                }
                (_, found) => self.enter_made(&spot, &path, found),
            }
            if let Some(node) = known {
                self.tree.update(node, |original| original.was_changed_by_before = true);
            }
        }
    }

    /// Enters what is at a name as new, with all that is in it.
    fn enter_made(&mut self, spot: &Spot, path: &str, found: Option<Status>) {
        let node = found.map(|found| self.add(Node::made(found.stamp), &found));
        self.replace(spot, node);
        let Some(folder) = node.filter(|&node| self.tree[node].is_folder()) else { return };
        for entry in path_of(path).read_dir().into_iter().flatten().flatten() {
            let spot = Spot(folder, path_text(entry.file_name().as_ref()));
            let path = spot.path_in(path);
            let found = disk::status(&path).ok().flatten();
            self.enter_made(&spot, &path, found.filter(|found| self.may_be_the_runs(found)));
        }
    }
}
