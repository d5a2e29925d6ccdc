//! The project's repository as a run begins: where Git keeps it, and what it tracks. The use of any other
//! is a capability.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::TraceBuilder;
use crate::git::{self, Checkout, git_folder_above};
use crate::kind::{Access, Kind};
use crate::knowledge::only_reads;
use crate::path::{ancestors, inside, short_name};
use crate::record::names::path_text;
use crate::run::{ActRecord, ActResult, Detail};

/// Every path is real.
pub struct Repository {
    root: String,
    common_folder: String,
    own_folder: String,
    /// Each tracked file, and each folder in the repository that holds one.
    pub tracked: HashSet<String>,
}

impl Repository {
    pub fn of(Checkout { root, common_folder, own_folder }: &Checkout) -> Self {
        Self {
            root: path_text(root),
            common_folder: path_text(common_folder),
            own_folder: path_text(own_folder),
            tracked: tracked_paths(root),
        }
    }

    /// Returns where a plain clone would have a file of Git's, if this checkout has it elsewhere, as a
    /// linked worktree and a submodule do.
    pub fn usual_place(&self, path: &str) -> Option<String> {
        if inside(&self.root, path).is_some() {
            return None;
        }
        let rest = inside(&self.own_folder, path).or_else(|| inside(&self.common_folder, path))?;
        Some(format!("{}/.git{rest}", self.root))
    }
}

impl TraceBuilder {
    pub(super) fn add_use_of_other_repository(&mut self, act: &ActRecord, real: &str) {
        if act.result == ActResult::Done
            && let Some(folder) = self.other_repository(real)
        {
            let writes = act.kind.row().access == Access::Write
                && !self.only_refreshes_index(&real[folder.len()..]);
            let kind = if writes { Kind::Write } else { Kind::Read };
            let used = ActRecord::new(kind, folder.to_owned(), act.result);
            self.ledger.add(ActRecord { details: [Detail::OtherRepository].into(), ..used }, None);
        }
    }

    /// Returns the folder of the Git repository that holds a path, unless it is the project's or
    /// the run made it.
    fn other_repository<'p>(&self, real: &'p str) -> Option<&'p str> {
        let folder = git_folder_above(real)?;
        let is_the_projects = match &self.repository {
            Some(repository) => inside(&repository.common_folder, real).is_some(),
            None => inside(&self.folders.work, folder) == Some("/.git"),
        };
        (!is_the_projects && self.origins.made(folder).is_none()).then_some(folder)
    }

    /// Returns whether a write to this path within a repository is what `git status` and its like do in passing.
    fn only_refreshes_index(&mut self, within: &str) -> bool {
        let command = self.ledger.current_program().and_then(|it| it.command.as_deref());
        ["index", "index.lock"].contains(&short_name(within)) && command.is_some_and(only_reads)
    }
}

fn tracked_paths(top: &Path) -> HashSet<String> {
    let mut paths = HashSet::new();
    let top_length = path_text(top).len();
    for file in git::tracked_files(top) {
        let file = path_text(&top.join(OsStr::from_bytes(&file)));
        for path in ancestors(&file).take_while(|path| path.len() >= top_length) {
            if !paths.insert(path.to_owned()) {
                break;
            }
        }
    }
    paths
}
