//! Hashes a file as it streams by: as it is, and as it was before an editor saved it.

use std::io::{self, Read};

use sha2::{Digest as _, Sha256};

use crate::digest::Digest;

/// The most that is read at once.
const BUFFER: usize = 1 << 17;
const BOM: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Checksum {
    pub digest: Digest,
    pub bytes: u64,
}

#[derive(Debug, Clone)]
pub struct Fingerprint {
    pub actual: Checksum,
    /// The checksums that undoing a final newline, CRLF or a byte-order mark would give.
    pub restorable: Vec<Checksum>,
}

impl Fingerprint {
    /// Returns whether the file had this digest before an editor or Git saved it.
    pub fn restores(&self, digest: Digest) -> bool {
        self.restorable.iter().any(|checksum| checksum.digest == digest)
    }
}

/// A running hash that can also tell what it would be without a final newline.
#[derive(Clone, Default)]
struct Hasher {
    hash: Sha256,
    bytes: u64,
    newline_pending: bool,
}

impl Hasher {
    fn update(&mut self, data: &[u8]) {
        if data.is_empty() {
            return;
        }
        if self.newline_pending {
            self.hash.update(b"\n");
        }
        let held_back = data.strip_suffix(b"\n");
        self.hash.update(held_back.unwrap_or(data));
        self.newline_pending = held_back.is_some();
        self.bytes += data.len() as u64;
    }

    /// Returns the checksum with the final newline, if there is one, and without.
    fn finish(mut self) -> [Checksum; 2] {
        let checksum =
            |hash: Sha256, bytes| Checksum { digest: Digest(hash.finalize().into()), bytes };
        let without = checksum(self.hash.clone(), self.bytes - u64::from(self.newline_pending));
        if self.newline_pending {
            self.hash.update(b"\n");
        }
        [checksum(self.hash, self.bytes), without]
    }
}

/// Hashes with each CRLF taken as LF.
struct Unix {
    hasher: Hasher,
    return_pending: bool,
}

impl Unix {
    fn update(&mut self, data: &[u8]) {
        for piece in data.split_inclusive(|&byte| byte == b'\r') {
            if self.return_pending && !piece.starts_with(b"\n") {
                self.hasher.update(b"\r");
            }
            let held_back = piece.strip_suffix(b"\r");
            self.hasher.update(held_back.unwrap_or(piece));
            self.return_pending = held_back.is_some();
        }
    }

    fn finish(mut self) -> [Checksum; 2] {
        self.hasher.update(if self.return_pending { b"\r" } else { b"" });
        self.hasher.finish()
    }
}

/// Passes a file through, hashing it.
///
/// It also keeps the first read error. A parser that meets one blames the text; the error is what
/// really happened, and [`finish`](Self::finish) returns it.
pub struct Fingerprinter<R> {
    inner: R,
    raw: Hasher,
    /// Started at the first sign of an editor, so that a clean file is hashed only once.
    restored: Option<Unix>,
    failure: Option<io::Error>,
}

impl<R: Read> Fingerprinter<R> {
    /// A first read of `inner` must not split a byte-order mark; see [`super::peek`].
    pub fn new(inner: R) -> Self {
        Self { inner, raw: Hasher::default(), restored: None, failure: None }
    }

    /// Reads whatever is left.
    pub fn finish(mut self) -> io::Result<Fingerprint> {
        // Most files are small, or have been read already, and a large buffer is not free.
        let mut buffer = vec![0; 512];
        while let Ok(count @ 1..) = self.read(&mut buffer) {
            buffer.resize(buffer.len().max(2 * count).min(BUFFER), 0);
        }
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let [actual, without_newline] = self.raw.finish();
        let restored = self.restored.into_iter().flat_map(Unix::finish);
        Ok(Fingerprint { actual, restorable: restored.chain([without_newline]).collect() })
    }

    fn update(&mut self, data: &[u8]) {
        let unmarked = if self.raw.bytes == 0 { data.strip_prefix(BOM) } else { None };
        if self.restored.is_none() && (unmarked.is_some() || memchr::memchr(b'\r', data).is_some())
        {
            self.restored = Some(Unix { hasher: self.raw.clone(), return_pending: false });
        }
        if let Some(restored) = &mut self.restored {
            restored.update(unmarked.unwrap_or(data));
        }
        self.raw.update(data);
    }
}

impl<R: Read> Read for Fingerprinter<R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        while self.failure.is_none() {
            match self.inner.read(buf) {
                Ok(count) => {
                    self.update(&buf[..count]);
                    return Ok(count);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.failure = Some(error),
            }
        }
        Err(io::Error::other("the container failed"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn restores(saved: &[u8], original: &[u8]) -> bool {
        let original = Checksum { digest: Digest::of(original), bytes: original.len() as u64 };
        let answers: Vec<bool> = (BOM.len().min(saved.len())..=saved.len())
            .map(|split| {
                let print =
                    Fingerprinter::new(saved[..split].chain(&saved[split..])).finish().unwrap();
                assert_eq!(print.actual.digest, Digest::of(saved));
                print.restorable.contains(&original)
            })
            .collect();
        assert!(answers.iter().all(|answer| *answer == answers[0]), "depends on how reads split");
        answers[0]
    }

    #[test]
    fn an_editors_changes_are_undone() {
        assert!(restores(b"{}\n", b"{}"));
        assert!(restores(b"\n", b""));
        assert!(restores(b"{}\r\n{}\r\n", b"{}\n{}\n"));
        assert!(restores(b"\xef\xbb\xbf{}\r\n{}\r\n", b"{}\n{}"));
    }

    #[test]
    fn other_changes_are_not() {
        assert!(!restores(b"{}\n\n", b"{}"));
        assert!(!restores(b"{}  ", b"{}"));
        assert!(!restores(b"{\r}\r", b"{}"));
        assert!(!restores(b"{}{}", b"{}{}\n"));
    }
}
