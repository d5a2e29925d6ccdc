//! Where an output goes, and whether it may.

pub mod folder_lock;
mod gate_files;
pub mod staged;

use std::fs::File;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};

use self::gate_files::gate_file_at;
pub use self::gate_files::is_cassette_file;
use crate::diagnostic::{Problem, problem};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Stdout,
    /// A device or a pipe, which can only be written in place.
    Stream(Utf8PathBuf),
    File(Utf8PathBuf),
}

impl Target {
    pub fn new(path: &Utf8Path) -> Self {
        // These may lead to a regular file, but replacing it would cut off whoever holds it open.
        let is_descriptor = ["/dev/stderr", "/dev/fd", "/proc/self/fd"]
            .iter()
            .any(|prefix| path.starts_with(prefix));
        match path.as_str() {
            "-" | "/dev/stdout" | "/dev/fd/1" => Self::Stdout,
            _ if is_descriptor || (path.exists() && !path.is_file()) => {
                Self::Stream(path.to_owned())
            }
            _ => Self::File(path.to_owned()),
        }
    }

    pub fn file(&self) -> Option<&Utf8Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Stdout | Self::Stream(_) => None,
        }
    }
}

pub fn unwritable(name: impl std::fmt::Display, error: &io::Error) -> Problem {
    problem!(Unwritable, "cannot write {name}: {error}")
}

pub fn open_stream(path: &Utf8Path) -> io::Result<File> {
    File::options().append(true).open(path)
}

/// Refuses to write one file twice, over something that this run reads, or over a file of the gate's.
pub fn check_targets<'a>(
    targets: impl IntoIterator<Item = &'a Target>,
    read: &[Utf8PathBuf],
) -> Result<(), Problem> {
    let mut written = Vec::new();
    for path in targets.into_iter().filter_map(Target::file) {
        let real = settled(path).map_err(|error| unwritable(path, &error))?;
        let clash = |fault: &str| {
            problem!(Usage, "{path} {fault}").help("Give each output a file of its own.")
        };
        if written.contains(&real) {
            return Err(clash("would be written twice"));
        }
        if read.iter().any(|input| input.canonicalize_utf8().is_ok_and(|input| input == real)) {
            return Err(clash("is an input, and would be overwritten"));
        }
        if let Some(what) = gate_file_at(&real) {
            return Err(clash(&format!("is {what}, and would be overwritten")));
        }
        written.push(real);
    }
    Ok(())
}

/// Returns the absolute path that writing to `path` would reach, through any links.
pub fn settled(path: &Utf8Path) -> io::Result<Utf8PathBuf> {
    path.canonicalize_utf8().or_else(|error| {
        let name = if path.as_str().ends_with('/') { None } else { path.file_name() };
        let name = name.ok_or(error)?;
        let folder = Utf8Path::new(".").join(path.parent().unwrap_or(path)).canonicalize_utf8()?;
        Ok(folder.join(path.read_link_utf8().unwrap_or_else(|_| name.into())))
    })
}
