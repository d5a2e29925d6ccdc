//! `knowledge/shims.toml`, which explains its keys.

use std::sync::LazyLock;

use super::{has, load};
use crate::path::{folder_of, short_name};

pub static SHIMS: LazyLock<Shims> = load!("shims.toml");

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shims {
    managers: Vec<String>,
    install_folders: Vec<String>,
    helpers: Vec<String>,
    version_files: Vec<String>,
}

impl Shims {
    pub fn is_a_shim(&self, path: &str) -> bool {
        short_name(folder_of(path)) == "shims" && self.is_a_managers(path)
    }

    /// Returns whether this is a file of a version manager itself.
    pub fn is_a_managers(&self, path: &str) -> bool {
        let is_a_manager = |name: &&str| has(&self.managers, name.trim_start_matches('.'));
        let mut from_the_manager = path.split('/').skip_while(|name| !is_a_manager(name));
        from_the_manager.next().is_some()
            && !from_the_manager.any(|name| has(&self.install_folders, name))
    }

    pub fn is_a_helper(&self, name: &str) -> bool {
        has(&self.helpers, name)
    }

    pub fn chooses_a_version(&self, path: &str) -> bool {
        self.version_files.iter().any(|ending| path.ends_with(ending))
    }
}
