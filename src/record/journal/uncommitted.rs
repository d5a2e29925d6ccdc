//! Guards a repository's uncommitted work from the `before` line.
//!
//! That line is not traced, so all such work is saved ahead of it. What differs once it has ended is
//! its doing, and is undone along with the run.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::Journal;
use super::disk::{self, Status};
use super::log::Doing;
use super::store::LARGEST_COPY;
use super::tree::{Node, NodeId, Overtaken, ROOT, Spot};
use super::untested::Untested;
use super::work::Work;
use crate::diagnostic::{Problem, problem};
use crate::git;
use crate::path::ancestors;
use crate::record::names::{path_of, path_text};

impl Journal {
    /// Runs `before`, with the uncommitted work of this folder's repository saved. It gets an empty
    /// file for its stdin, which stays locked for as long as any of its processes has that.
    pub fn guard_uncommitted<T>(
        &mut self,
        folder: &Path,
        before: impl FnOnce(&mut Self, File) -> T,
    ) -> Result<T, Problem> {
        let work = git::root(folder).as_deref().map(Work::of).unwrap_or_default();
        let staged = work.index.as_ref().map(|index| (index, git::head(&work.root)));
        let untested = Untested::watching(&work);
        let unsaved = |file: &Path, error: io::Error| {
            problem!(
                CannotRecord,
                "cannot save {} ahead of the `before` line: {error}",
                file.display()
            )
            .help("Make room for it, or move it out of the repository. Nothing was run.")
        };
        for file in work.all.iter().chain(&work.index) {
            self.save_uncommitted(file).map_err(|error| unsaved(file, error))?;
        }
        self.doing = Some(Doing::Before);
        let stdin = self.write_log().and_then(|()| self.store.lock_stdin_of_before());
        let stdin = stdin.map_err(|error| unsaved(&self.store.folder, error))?;

        let outcome = before(self, stdin);
        if let Some((index, commit)) = staged
            && git::head(&work.root) != commit
        {
            self.give_up_index(&path_text(index));
        }
        self.end_change(None);
        self.untested = untested.after_before();
        Ok(outcome)
    }

    /// What was staged does not fit another commit, so the index stays as `before` made it.
    fn give_up_index(&mut self, path: &str) {
        if let Some(saved) = self.tree.node_at(path)
            && let Ok(Some(spot)) = self.look(path)
            && self.tree.name(&spot).now != Some(saved)
        {
            self.tree.name_mut(&spot).overtaken = Some(Overtaken::OtherCommit);
            self.tree.update(saved, |it| (it.is_settled, it.was_changed_by_before) = (false, true));
        }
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
        for folder in ancestors(&path).skip(1) {
            if let Some(node) = self.tree.node_at(folder) {
                self.save_attributes(node, &path_of(folder))?;
            }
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
            // What it left alone is saved afresh if the run needs that.
            if self.killed_at.is_none() && self.tree[node].is(|it| !it.was_changed_by_before) {
                self.tree.update(node, |it| (it.has_copy, it.attributes) = (false, None));
            }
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
        self.remember_index(path);
        let Some(folder) = node.filter(|&node| self.tree[node].is_folder()) else { return };
        for entry in path_of(path).read_dir().into_iter().flatten().flatten() {
            let spot = Spot(folder, path_text(entry.file_name().as_ref()));
            let path = spot.path_in(path);
            let found = disk::status(&path).ok().flatten();
            self.enter_made(&spot, &path, found.filter(|found| self.may_be_the_runs(found)));
        }
    }
}
