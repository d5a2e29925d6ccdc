//! Walks a zip file by its central directory.

use std::io::{self, Read, Seek};

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, ErrorKind, ZipArchive};

use super::entry::{Entries, EntryKind, damaged};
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
