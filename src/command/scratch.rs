//! A temporary folder for the bundles that nobody asked to keep.

use std::fs;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

use super::output::unwritable;
use crate::bundle::Origin;
use crate::diagnostic::Problem;

/// It is removed when it is dropped.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new(temp_dir: &Path) -> Result<Self, Problem> {
        // Only with `make_in` does an error leave out the temporary name.
        let made = tempfile::Builder::new()
            .prefix("assay-diff-")
            .disable_cleanup(true)
            .make_in(temp_dir, |path| fs::create_dir(path).map(|()| Self(path.to_owned())));
        Ok(made.map_err(|error| unwritable(temp_dir.display(), &error))?.into_file())
    }

    /// Returns a place for one bundle, which messages call `<name>`.
    pub fn place(&self, name: &str) -> Result<Origin, Problem> {
        let path = Utf8PathBuf::try_from(self.0.join(name))
            .map_err(|error| unwritable(self.0.display(), &error.into_io_error()))?;
        Ok(Origin { alias: Some(format!("<{name}>")), ..Origin::at(path) })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
