//! Where a bundle's files are.

use std::fs::Metadata;

use camino::{Utf8Path, Utf8PathBuf};

use crate::run::Member;
use crate::text::Word;

#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// A directory, an archive, or `-` for standard input.
    pub path: Option<Utf8PathBuf>,
    /// What to call an archive whose path would mean nothing to the user.
    pub alias: Option<String>,
    /// Files named one by one. They stand in for the bundle's own, and no manifest covers them.
    pub loose: Vec<(Member, Utf8PathBuf)>,
}

impl Origin {
    pub fn at(path: impl Into<Utf8PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    /// Returns whether reading it is likely to take longer than starting a thread does.
    pub fn may_be_large(&self) -> bool {
        let Some(path) = &self.path else { return true };
        let size = |path: &Utf8Path| Some(path.metadata().ok().filter(Metadata::is_file)?.len());
        let telling = size(path).or_else(|| size(&path.join(Member::Surface.as_str())));
        telling.is_none_or(|size| size > 4096)
    }

    /// Returns the first of its paths that cannot be read a second time: standard input, or a pipe.
    pub fn stream(&self) -> Option<&Utf8PathBuf> {
        let mut paths = self.path.iter().chain(self.loose.iter().map(|(_, path)| path));
        paths.find(|path| {
            *path == "-"
                || *path == "/dev/stdin"
                || (path.exists() && !path.is_file() && !path.is_dir())
        })
    }

    pub fn is_stdin(&self) -> bool {
        self.path.as_deref().is_some_and(|path| path == "-")
    }
}
