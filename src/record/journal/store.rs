//! The files of one journal. Each folder but `saved` has them under their own absolute paths.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::disk::{self, Status};
use super::tree::NodeId;

/// The most that is copied, where a file cannot be cloned.
pub const LARGEST_COPY: u64 = 1 << 30;
const STDIN_OF_BEFORE: &str = "stdin";

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Drawer {
    /// Originals by their nodes' numbers, until the run has been undone.
    Saved,
    /// What the run made, until the next command.
    Made,
    /// The run's versions of files that existed, for seven days.
    Changed,
    /// The originals that could not be put back, until the user removes them.
    Originals,
}

pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    pub fn drawer(&self, drawer: Drawer) -> PathBuf {
        self.folder.join(<&str>::from(drawer))
    }

    pub fn copy_of(&self, node: NodeId) -> PathBuf {
        self.drawer(Drawer::Saved).join(format!("{node}.copy"))
    }

    pub fn link_to(&self, node: NodeId) -> PathBuf {
        self.drawer(Drawer::Saved).join(format!("{node}.link"))
    }

    /// Returns an empty file, which is locked until its last descriptor is closed.
    pub fn lock_stdin_of_before(&self) -> io::Result<File> {
        let path = self.drawer(Drawer::Saved).join(STDIN_OF_BEFORE);
        fs::write(&path, "")?;
        let file = File::open(path)?;
        file.lock().map(|()| file)
    }

    pub fn await_stdin_of_before(&self, on_waiting: impl FnOnce()) -> io::Result<()> {
        let Ok(file) = File::open(self.drawer(Drawer::Saved).join(STDIN_OF_BEFORE)) else {
            return Ok(());
        };
        file.try_lock().or_else(|_| {
            on_waiting();
            file.lock()
        })
    }

    /// Returns a free place in a drawer for the file at this path, and makes the folders above it.
    pub fn place_for(&self, drawer: Drawer, path: &Path) -> io::Result<PathBuf> {
        let within = path.strip_prefix("/").unwrap_or(path);
        let mut top = self.drawer(drawer);
        for version in 2.. {
            let place = top.join(within);
            match fs::create_dir_all(place.parent().unwrap_or(&top)) {
                Ok(()) if Status::at(&place)?.is_none() => break,
                Err(error) if !top.exists() => return Err(error),
                _ => top = self.drawer(drawer).join(format!("version {version}")),
            }
        }
        Ok(top.join(within))
    }
}

/// Copies a file's contents to a new one, or leaves nothing.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let (mut source, mut copy) = (disk::open_to_read(from)?, File::create(to)?);
    if rustix::fs::ioctl_ficlone(&copy, &source).is_ok() {
        return Ok(());
    }
    let copied = if source.metadata()?.len() > LARGEST_COPY {
        Err(io::Error::other("it is over 1 GiB, and can be neither linked nor cloned"))
    } else {
        io::copy(&mut source, &mut copy).map(drop)
    };
    copied.inspect_err(|_| drop(fs::remove_file(to)))
}

/// Writes a file's contents over those of another, and calls `go_on` after each piece.
pub fn write_over(from: &Path, mut to: &File, go_on: impl Fn()) -> io::Result<()> {
    const PIECE: u64 = 4 << 20;
    let (source, mut length) = (disk::open_to_read(from)?, 0);
    // On a full disk, what the run added makes room first.
    to.set_len(source.metadata()?.len().min(to.metadata()?.len()))?;
    loop {
        let written = io::copy(&mut (&source).take(PIECE), &mut to)?;
        length += written;
        go_on();
        if written < PIECE {
            return to.set_len(length);
        }
    }
}

pub fn have_same_contents(one: &Path, other: &Path) -> io::Result<bool> {
    let open = |path| disk::open_to_read(path).map(|file| BufReader::with_capacity(1 << 16, file));
    let (mut one, mut other) = (open(one)?, open(other)?);
    loop {
        let (ours, theirs) = (one.fill_buf()?, other.fill_buf()?);
        let length = ours.len().min(theirs.len());
        if length == 0 || ours[..length] != theirs[..length] {
            return Ok(ours.is_empty() && theirs.is_empty());
        }
        one.consume(length);
        other.consume(length);
    }
}

/// Removes a folder of ours, whatever modes a run gave to those in it.
pub fn remove_all(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            disk::set_mode(folder, 0o700)?;
            for entry in folder.read_dir()? {
                let entry = entry?;
                if entry.file_type()?.is_dir() {
                    remove_all(&entry.path())?;
                }
            }
            fs::remove_dir_all(folder)
        }
        removed => removed,
    }
}
