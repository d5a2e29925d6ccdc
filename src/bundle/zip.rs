//! Walks a zip file by its central directory.

use std::io::{self, Read, Seek};

use camino::Utf8Path;
use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, ErrorKind, ZipArchive};

use super::entry::{Entries, EntryKind, damaged, is_litter, tidy};
use super::limits::{Budget, Size};
use super::sniff::{Format, peek};
use crate::diagnostic::{Problem, problem};

/// Room for the longest record that the format allows: three fields of 64 KiB.
const BUFFER: usize = 1 << 18;

pub fn walk(name: &str, file: impl Read + Seek, entries: &mut impl Entries) -> Result<(), Problem> {
    let fail = |error: rawzip::Error| match error.kind() {
        ErrorKind::MissingEndOfCentralDirectory => {
            damaged(name, &io::ErrorKind::UnexpectedEof.into())
        }
        _ => damaged(name, &io::Error::other(error)),
    };
    let mut buffer = vec![0; BUFFER];
    let archive = ZipArchive::from_seekable(file, &mut buffer).map_err(fail)?;

    // The whole directory first, so that a limit is met before anything is inflated.
    let mut listed = Vec::new();
    let mut records = archive.entries(&mut buffer);
    while let Some(record) = records.next_entry().map_err(fail)? {
        let path = String::from_utf8_lossy(record.file_path().as_bytes()).replace('\\', "/");
        entries.charge(&path, record.uncompressed_size_hint())?;
        let method = record.compression_method();
        if record.flags().is_encrypted()
            || ![CompressionMethod::STORE, CompressionMethod::DEFLATE].contains(&method)
        {
            return Err(problem!(
                ArchiveDamaged,
                "{name}/{path} is encrypted, or packed by a method other than deflate"
            )
            .help("Unpack it, and give the directory."));
        }
        let kind = if record.mode().is_symlink() {
            EntryKind::Link
        } else if path.ends_with('/') {
            EntryKind::Directory
        } else {
            EntryKind::File
        };
        listed.push((path, kind, method, record.wayfinder()));
    }
    if listed.len() as u64 != archive.entries_hint() {
        return Err(damaged(name, &io::Error::other("its directory does not list every entry")));
    }

    for (path, kind, method, place) in listed {
        let entry = archive.get_entry(place).map_err(fail)?;
        // No checksum covers a name, but the format stores each one twice.
        let local = entry.local_header(&mut buffer).map_err(fail)?;
        if String::from_utf8_lossy(local.file_path().as_bytes()).replace('\\', "/") != path {
            return Err(damaged(name, &io::Error::other(format!("{path} has a second name"))));
        }
        let data: Box<dyn Read> = match method {
            CompressionMethod::STORE => Box::new(entry.reader()),
            _ => Box::new(DeflateDecoder::new(entry.reader())),
        };
        let size = place.uncompressed_size_hint();
        entries.add(&path, kind, size, &mut entry.verifying_reader(data))?;
    }
    Ok(())
}

/// Is given a file's path in an archive, and its content.
type Visit<'a> = &'a mut dyn FnMut(&str, &mut dyn Read) -> Result<(), Problem>;

/// Visits each file of a zip, within the limits of a bundle. A file that is no zip has none.
pub fn each_file_in_zip(path: &Utf8Path, max_size: Size, visit: Visit) -> Result<(), Problem> {
    let unreadable = |error| Problem::unreadable(path, error);
    let file = std::fs::File::open(path).map_err(unreadable)?;
    if Format::of(&peek(&file).map_err(unreadable)?.0) != Some(Format::Zip) {
        return Ok(());
    }
    walk(
        path.as_str(),
        &file,
        &mut Visitor { name: path.as_str(), budget: Budget::new(max_size), visit },
    )
}

struct Visitor<'a, 'v> {
    name: &'a str,
    budget: Budget,
    visit: Visit<'v>,
}

impl Entries for Visitor<'_, '_> {
    fn charge(&mut self, _: &str, size: u64) -> Result<(), Problem> {
        self.budget.charge_entry(self.name)?;
        self.budget.charge_bytes(self.name, size)
    }

    fn add(
        &mut self,
        path: &str,
        kind: EntryKind,
        size: u64,
        data: &mut dyn Read,
    ) -> Result<(), Problem> {
        let path = tidy(path);
        if kind != EntryKind::File || path.split('/').any(is_litter) {
            return Ok(());
        }
        (self.visit)(&path, &mut data.take(size.saturating_add(1)))
    }
}
