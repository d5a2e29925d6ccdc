//! Names, which are bytes, as text.

use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// A byte that is not UTF-8 is written `\xNN`, and so is a backslash that could be taken for the
/// start of one, so that no two names read alike.
pub fn name_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(&chunk.valid().replace(r"\x", r"\x5cx"));
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

pub fn path_text(path: &Path) -> String {
    name_text(path.as_os_str().as_bytes())
}

/// Returns the path that [`path_text`] wrote as this text.
pub fn path_of(text: &str) -> PathBuf {
    let mut pieces = text.split(r"\x");
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16));
        bytes.extend(rest.as_bytes());
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_reads_back_from_its_text() {
        for name in [&b"caf\xc3\xa9\xff"[..], br"a\xff\\x5cx", b"\\\xffx", b"\\", b""] {
            assert_eq!(path_of(&name_text(name)).as_os_str().as_bytes(), name);
        }
    }

    #[test]
    fn no_two_names_read_alike() {
        assert_eq!(name_text(b"caf\xc3\xa9\xff"), r"café\xff");
        assert_eq!(name_text(br"caf\xff"), r"caf\x5cxff");
    }
}
