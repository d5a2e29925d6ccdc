//! The tree on disk: a header, and then one line of JSON for each step.
//!
//! A line is written before the change that it announces. The file is locked while its run lives,
//! and its time is that run's last sign of life.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{Timespec, Timestamps, UTIME_NOW, futimens};
use serde::{Deserialize, Serialize};

use super::disk::{Status, Time};
use super::tree::{News, Tree};
use crate::record::event::Change;

pub const LOG: &str = "log.ndjson";
const SCHEMA: &str = "assay_diff.journal.v1";

#[derive(Serialize, Deserialize)]
pub struct Header {
    schema: String,
    /// The run's work dir, and then its repository and its home.
    pub shared_folders: Vec<String>,
    /// Globs of the paths whose changes stay.
    pub kept: Vec<String>,
    pub began: Time,
}

/// What may have changed the disk since the tree was last true.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Doing {
    Change(Change),
    /// The `before` line.
    Before,
}

pub struct Log {
    file: File,
    /// Where its last whole line ends.
    length: u64,
}

impl Log {
    pub fn create(
        folder: &Path,
        shared_folders: Vec<String>,
        kept: Vec<String>,
    ) -> io::Result<(Self, Header)> {
        let mut log = Self { file: File::create_new(folder.join(LOG))?, length: 0 };
        log.file.lock()?;
        let header =
            Header { schema: SCHEMA.to_owned(), shared_folders, kept, began: log.last_written()? };
        log.write_line(&header)?;
        Ok((log, header))
    }

    pub fn open(folder: &Path) -> io::Result<(Self, Header, Tree, Option<Doing>)> {
        let file = File::options().read(true).write(true).open(folder.join(LOG))?;
        file.lock()?;
        let mut lines = whole_lines(&file);
        let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
        let header = read_header(&first)?;
        let (mut tree, mut doing, mut length) = (Tree::new()?, None, first.len());
        for (index, line) in lines.enumerate() {
            let line = line?;
            let read = serde_json::from_slice::<(News, _)>(&line).ok();
            let replayed = read.and_then(|(news, doing)| tree.replay(news).map(|()| doing));
            let damaged = || io::Error::other(format!("line {} of {LOG} is damaged", index + 2));
            (doing, length) = (replayed.ok_or_else(damaged)?, length + line.len());
        }
        Ok((Self { file, length: length as u64 }, header, tree, doing))
    }

    /// Returns the header of a log whose run is over, or the reason why it cannot be read. Returns
    /// `None` if the run is alive, has been undone, or never began.
    pub fn abandoned(folder: &Path) -> Option<io::Result<Header>> {
        let file = File::open(folder.join(LOG)).ok()?;
        file.try_lock_shared().ok()?;
        let first = whole_lines(&file).next()?;
        Some(first.and_then(|line| read_header(&line)))
    }

    pub fn append(&mut self, tree: &mut Tree, doing: &Option<Doing>) -> io::Result<()> {
        self.write_line(&(tree.news(), doing))?;
        tree.forget_news();
        Ok(())
    }

    /// What a full disk leaves of a line has no end, and the next line is written over it.
    fn write_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.file.write_all_at(&line, self.length)?;
        self.length += line.len() as u64;
        Ok(())
    }

    pub fn touch(&self) -> io::Result<()> {
        let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
        Ok(futimens(&self.file, &Timestamps { last_access: now, last_modification: now })?)
    }

    pub fn last_written(&self) -> io::Result<Time> {
        Ok(Status::of(&self.file)?.stamp.modified)
    }
}

fn whole_lines(file: &File) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut reader = BufReader::new(file);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        match reader.read_until(b'\n', &mut line) {
            Ok(_) => line.ends_with(b"\n").then_some(Ok(line)),
            Err(error) => Some(Err(error)),
        }
    })
}

fn read_header(line: &[u8]) -> io::Result<Header> {
    let header = serde_json::from_slice::<Header>(line).ok().filter(|it| it.schema == SCHEMA);
    header.ok_or_else(|| io::Error::other(format!("{LOG} is damaged, or is of a later release")))
}
