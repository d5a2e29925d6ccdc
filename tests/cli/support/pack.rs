//! Archives and encodings, made by hand so that a test controls every byte.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder};
use tar::{EntryType, Header};

use super::Files;

/// Names and contents in order. Unlike [`Files`], a name may repeat.
pub type Entries = Vec<(String, Vec<u8>)>;

pub fn under(prefix: &str, files: &Files) -> Entries {
    files.iter().map(|(name, bytes)| (format!("{prefix}{name}"), bytes.clone())).collect()
}

pub fn entry(name: &str, bytes: impl Into<Vec<u8>>) -> Entries {
    vec![(name.to_owned(), bytes.into())]
}

/// A header with the name exactly as given. The tar crate would tidy it.
pub fn tar_header(mut header: Header, name: &str, kind: EntryType, size: u64) -> Vec<u8> {
    let name = &name.as_bytes()[..name.len().min(100)];
    header.as_old_mut().name[..name.len()].copy_from_slice(name);
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(0o644);
    header.set_cksum();
    header.as_bytes().to_vec()
}

pub fn tar_entry(header: Header, name: &str, kind: EntryType, bytes: &[u8]) -> Vec<u8> {
    let mut entry = [&tar_header(header, name, kind, bytes.len() as u64), bytes].concat();
    entry.resize(entry.len().next_multiple_of(512), 0);
    entry
}

pub fn tar_with(header: fn() -> Header, entries: &Entries) -> Vec<u8> {
    let kind =
        |name: &str| if name.ends_with('/') { EntryType::Directory } else { EntryType::Regular };
    entries
        .iter()
        .flat_map(|(name, bytes)| tar_entry(header(), name, kind(name), bytes))
        .chain([0; 1024])
        .collect()
}

pub fn tar(entries: &Entries) -> Vec<u8> {
    tar_with(Header::new_gnu, entries)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn tar_gz(files: &Files) -> Vec<u8> {
    gzip(&tar(&under("", files)))
}

pub fn untar_gz(bytes: &[u8]) -> Files {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(bytes));
    let entries = archive.entries().unwrap().map(|entry| {
        let (mut entry, mut bytes) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        (entry.path().unwrap().display().to_string(), bytes)
    });
    entries.collect()
}

/// Entries are deflated and stored in turn. A name that ends in `@` is a symbolic link.
pub fn zip(entries: &Entries) -> Vec<u8> {
    let (short, long) = (|n: usize| (n as u16).to_le_bytes(), |n: usize| (n as u32).to_le_bytes());
    let (mut body, mut directory) = (Vec::new(), Vec::new());
    for (index, (name, bytes)) in entries.iter().enumerate() {
        let (name, mode) =
            name.strip_suffix('@').map_or((&name[..], 0o100_644), |name| (name, 0o120_777));
        let (method, data) = if index % 2 == 0 { (8, deflate(bytes)) } else { (0, bytes.clone()) };
        let mut crc = flate2::Crc::new();
        crc.update(bytes);
        let sizes = [crc.sum().to_le_bytes(), long(data.len()), long(bytes.len())].concat();
        let shared =
            [&[20, 0, 0, 0, method, 0, 0, 0, 33, 0][..], &sizes, &short(name.len()), &[0, 0]]
                .concat();
        directory.extend(
            [
                &b"PK\x01\x02\x14\x03"[..],
                &shared,
                &[0; 6],
                &long(mode << 16),
                &long(body.len()),
                name.as_bytes(),
            ]
            .concat(),
        );
        body.extend([&b"PK\x03\x04"[..], &shared, name.as_bytes(), &data].concat());
    }
    let count = short(entries.len());
    [
        &body,
        &directory,
        &b"PK\x05\x06\0\0\0\0"[..],
        &count,
        &count,
        &long(directory.len()),
        &long(body.len()),
        &[0, 0],
    ]
    .concat()
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// As Windows PowerShell's `>` writes it.
pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}
