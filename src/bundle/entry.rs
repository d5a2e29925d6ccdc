//! An archive's entries, as each format's walker hands them over.

use std::io::{self, Read};

use crate::diagnostic::{Problem, problem};
use crate::path::resolve;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
    /// A link, or anything else that has no content of its own.
    Link,
}

pub trait Entries {
    /// Counts an entry against the limits, before any of it is read.
    fn charge(&mut self, path: &str, size: u64) -> Result<(), Problem>;

    fn add(
        &mut self,
        path: &str,
        kind: EntryKind,
        size: u64,
        data: &mut dyn Read,
    ) -> Result<(), Problem>;
}

pub fn damaged(name: &str, error: &io::Error) -> Problem {
    if error.kind() == io::ErrorKind::UnexpectedEof {
        return problem!(ArchiveDamaged, "{name} is cut off");
    }
    problem!(ArchiveDamaged, "{name} is damaged: {error}")
}

/// Returns whether a name is one that macOS leaves in whatever it packs.
pub fn is_litter(name: &str) -> bool {
    name.starts_with("._") || name == "__MACOSX" || name == ".DS_Store"
}

/// Returns an entry's path as unpacking would resolve it.
pub fn tidy(path: &str) -> String {
    resolve(&format!("/{path}"))[1..].to_owned()
}
