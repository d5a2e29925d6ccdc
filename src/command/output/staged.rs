//! A file that takes its place when it is whole, and vanishes otherwise.

use std::fs::File;

use camino::{Utf8Path, Utf8PathBuf};

use super::{settled, unwritable};
use crate::diagnostic::Problem;

pub struct Staged {
    temporary: tempfile::NamedTempFile,
    path: Utf8PathBuf,
}

impl Staged {
    pub fn beside(path: &Utf8Path) -> Result<Self, Problem> {
        let fail = |error| unwritable(path, &error);
        let real = settled(path).map_err(fail)?;
        // Only with `make_in` does an error leave out the temporary name.
        let temporary = tempfile::Builder::new()
            .prefix(".assay-diff-")
            .make_in(real.parent().unwrap_or(&real), |path| File::create_new(path))
            .map_err(fail)?;
        if let Ok(earlier) = real.metadata() {
            temporary.as_file().set_permissions(earlier.permissions()).map_err(fail)?;
        }
        Ok(Self { temporary, path: real })
    }

    pub fn content(&self) -> &File {
        self.temporary.as_file()
    }

    pub fn commit(self) -> Result<(), Problem> {
        let fail = |error| unwritable(&self.path, &error);
        // Some file systems report a full disk only now.
        self.content().sync_data().map_err(fail)?;
        self.temporary.persist(&self.path).map(drop).map_err(|failure| fail(failure.error))
    }
}

/// Returns the outermost part of a path that is not there yet, and so would be made first.
pub fn first_missing(path: &Utf8Path) -> Option<&Utf8Path> {
    path.ancestors().filter(|it| !it.as_str().is_empty() && !it.exists()).last()
}
