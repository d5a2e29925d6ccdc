//! `knowledge/cold.toml`, which explains its keys.

use std::sync::LazyLock;

use super::interpreters::is_shell;
use super::{has, load};

pub static COLD: LazyLock<Cold> = load!("cold.toml");

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cold {
    shared_folders: Vec<String>,
    never_state: Vec<String>,
    file_programs: Vec<String>,
}

impl Cold {
    /// Returns the start of a relative path that could be one program's own hidden folder.
    pub fn own_folder<'p>(&self, path: &'p str) -> Option<&'p str> {
        let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        let folder = ends.map(|end| &path[..end]).find(|it| !has(&self.shared_folders, it))?;
        (folder.starts_with('.') && !has(&self.never_state, folder)).then_some(folder)
    }

    pub fn only_does_as_told(&self, program: &str) -> bool {
        is_shell(program) || has(&self.file_programs, program)
    }
}
