//! Tells what a file is from its first bytes. Names are never trusted.

use std::io::{self, Read};

use crate::diagnostic::{Code, Problem, problem};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Gzip,
    Zip,
    Tar,
}

impl Format {
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            _ => is_tar_header(start).then_some(Self::Tar),
        }
    }
}

/// The oldest tar format has no magic word, only the header's checksum.
fn is_tar_header(start: &[u8]) -> bool {
    let Some(block) = start.get(..512) else { return false };
    let mut header = tar::Header::from_byte_slice(block).clone();
    let stated = header.cksum().ok();
    header.set_cksum();
    header.as_ustar().is_some() || header.as_gnu().is_some() || stated == header.cksum().ok()
}

pub fn is_archive(start: &[u8]) -> bool {
    Format::of(start).is_some()
}

/// Returns the first bytes of a stream, and a stream that still yields them.
pub fn peek<R: Read>(mut stream: R) -> io::Result<(Vec<u8>, impl Read)> {
    let mut start = Vec::with_capacity(512);
    stream.by_ref().take(512).read_to_end(&mut start)?;
    Ok((start.clone(), io::Cursor::new(start).chain(stream)))
}

pub fn not_a_bundle(name: &str, start: &[u8]) -> Problem {
    let (what, help) = what_instead(start)
        .unwrap_or(("it is neither tar, gzip nor zip", Code::NotABundle.remedy()));
    problem!(NotABundle, "{name} is not a bundle: {what}").help(help)
}

/// Returns what people give by mistake for a bundle, and what to do about it.
pub fn what_instead(start: &[u8]) -> Option<(&'static str, &'static str)> {
    const REPACK: &str = "Unpack it, or pack it again as tar, tar.gz or zip.";
    const ASK_AGAIN: &str = "The download or upload failed. Fetch the bundle again.";
    let ascii = start.iter().take(512).filter(|byte| matches!(byte, 1..=0x7f));
    let text: String = ascii.map(|byte| char::from(byte.to_ascii_lowercase())).collect();
    let text = text.trim_start();
    Some(match start {
        [] => ("it is empty", ASK_AGAIN),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("it is compressed with zstd", REPACK),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("it is compressed with xz", REPACK),
        [b'B', b'Z', b'h', ..] => ("it is compressed with bzip2", REPACK),
        [b'7', b'z', 0xbc, 0xaf, ..] => ("it is a 7-Zip archive", REPACK),
        _ if text.starts_with("version https://git-lfs") => (
            "it is a Git LFS pointer",
            "Run `git lfs pull`, or set `lfs: true` on actions/checkout.",
        ),
        _ if text.starts_with('<') => ("it is an HTML or XML page", ASK_AGAIN),
        _ if text.starts_with('{') && text.contains("_diff.cassette.") => (
            "it is a cassette",
            "`show` takes one from a file, and `diff` takes two, of which one must be a file.",
        ),
        _ if text.starts_with('{') && text.contains("_diff.") => (
            "it is a diff or another result",
            "Give the bundles that it was made from. To check it, run `assay-diff validate` on it.",
        ),
        _ if text.starts_with('{') => (
            "it is a single JSON file",
            "Give the directory or archive that holds capability-surface.json.",
        ),
        _ => return None,
    })
}
