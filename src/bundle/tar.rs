//! Walks a tar stream to its very end.

use std::cell::Cell;
use std::io::{self, Read};

use super::entry::{Entries, EntryKind, damaged};
use crate::diagnostic::Problem;

const BLOCK: u64 = 512;
/// The most that may stand between two entries. The tar crate reads long names and pax headers
/// into memory whatever size they claim.
const MAX_BETWEEN: u64 = 16 << 20;

/// Counts the bytes read, and fails past a mark.
struct Meter<'a, R> {
    inner: R,
    position: &'a Cell<u64>,
    stop_at: &'a Cell<u64>,
    has_ended: &'a Cell<bool>,
}

impl<R: Read> Read for Meter<'_, R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        if self.position.get() > self.stop_at.get() {
            return Err(io::Error::other("its headers or padding are over the limit of 16 MiB"));
        }
        let count = self.inner.read(buf)?;
        self.position.set(self.position.get() + count as u64);
        self.has_ended.set(count == 0 && !buf.is_empty());
        Ok(count)
    }
}

pub fn walk(name: &str, stream: impl Read, entries: &mut impl Entries) -> Result<(), Problem> {
    let (position, stop_at, has_ended) = (Cell::new(0), Cell::new(MAX_BETWEEN), Cell::new(false));
    // The tar crate has no kind of error for an early end.
    let fail = |error| {
        damaged(name, &if has_ended.get() { io::ErrorKind::UnexpectedEof.into() } else { error })
    };
    let mut archive = tar::Archive::new(Meter {
        inner: stream,
        position: &position,
        stop_at: &stop_at,
        has_ended: &has_ended,
    });
    // Reading on past the end marker reaches the gzip checksum, and any archive appended to this one.
    archive.set_ignore_zeros(true);
    let mut data_end = 0;
    for entry in archive.entries().map_err(fail)? {
        let mut entry = entry.map_err(fail)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let kind = match entry.header().entry_type() {
            // `D` is a directory in GNU tar's incremental format.
            kind if kind.is_dir() || kind.as_byte() == b'D' || kind.is_pax_global_extensions() => {
                EntryKind::Directory
            }
            kind if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() => {
                EntryKind::File
            }
            _ => EntryKind::Link,
        };
        let size = entry.size();
        entries.charge(&path, size.saturating_add(position.get() - data_end))?;
        stop_at.set(u64::MAX);
        entries.add(&path, kind, size, &mut entry)?;
        data_end = position.get();
        stop_at.set(data_end + MAX_BETWEEN);
    }
    // Without its end marker, an archive cut between two entries would look whole.
    if position.get() < data_end.next_multiple_of(BLOCK) + BLOCK {
        return Err(damaged(name, &io::ErrorKind::UnexpectedEof.into()));
    }
    Ok(())
}
