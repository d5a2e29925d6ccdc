//! A temporary folder for the bundles that nobody asked to keep, and for a cold replay.

use std::fs;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;

use super::output::unwritable;
use crate::bundle::Origin;
use crate::diagnostic::Problem;

/// Only its user can enter it, and it is removed when it is dropped.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new(temp_dir: &Path) -> Result<Self, Problem> {
        let mut private = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
        // Only with `make_in` does an error leave out the temporary name.
        let made = tempfile::Builder::new()
            .prefix("assay-diff-")
            .disable_cleanup(true)
            .make_in(temp_dir, |path| private.create(path).map(|()| Self(path.to_owned())));
        Ok(made.map_err(|error| unwritable(temp_dir.display(), &error))?.into_file())
    }

    /// Returns a place for one bundle, which messages call `<name>`.
    pub fn place(&self, name: &str) -> Result<Origin, Problem> {
        Ok(Origin { alias: Some(format!("<{name}>")), ..Origin::at(self.real_place(name)?) })
    }

    pub fn real_place(&self, name: &str) -> Result<Utf8PathBuf, Problem> {
        let real = self.0.canonicalize().and_then(|real| {
            Utf8PathBuf::try_from(real.join(name)).map_err(|error| error.into_io_error())
        });
        real.map_err(|error| unwritable(self.0.display(), &error))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if fs::remove_dir_all(&self.0).is_err() {
            make_writable(&self.0);
            let _ = fs::remove_dir_all(&self.0);
        }
    }
}

/// A cold replay may leave folders that cannot be written, as Go's modules are. Links are not followed.
fn make_writable(folder: &Path) {
    #[cfg(unix)]
    let _ = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_writable(&entry.path());
        }
    }
}
