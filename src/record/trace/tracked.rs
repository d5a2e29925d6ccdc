//! What Git tracks as a run begins.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::git;
use crate::path::ancestors;
use crate::record::names::path_text;

/// The project's repository. Without Git or a repository it is empty.
#[derive(Default)]
pub struct Repository {
    /// The real path of the folder in which Git keeps it.
    pub folder: Option<String>,
    /// The real path of each tracked file, and of each folder in the repository that holds one.
    pub tracked: HashSet<String>,
}

impl Repository {
    pub fn at(work_dir: &Path) -> Self {
        let (Some(top), folder) = git::root_and_common_folder(work_dir) else {
            return Self::default();
        };
        Self { folder: folder.as_deref().map(path_text), tracked: tracked_paths(&top) }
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
