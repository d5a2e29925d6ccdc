//! Makes the commands that change the config or the lock take turns, so that none loses another's work.

use std::fs::File;

use camino::Utf8Path;

use super::{settled, unwritable};
use crate::diagnostic::Problem;

/// Held from before a file is read until it has been written.
pub struct FolderLock {
    _locked: File,
}

impl FolderLock {
    /// Waits until nobody else is changing a file beside `path`. The file itself cannot be locked,
    /// since it is replaced, and may not be there yet.
    pub fn at(path: &Utf8Path) -> Result<Self, Problem> {
        let lock = || {
            let real = settled(path)?;
            #[cfg(unix)]
            let file = File::open(real.parent().unwrap_or(&real))?;
            #[cfg(not(unix))]
            let file = File::create(real.with_file_name(".assay-diff.turn"))?;
            file.lock()?;
            Ok(Self { _locked: file })
        };
        lock().map_err(|error| unwritable(path, &error))
    }
}
