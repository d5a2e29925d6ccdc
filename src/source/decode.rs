//! Text as people save it: UTF-8 or UTF-16, with a byte-order mark or without.

use std::io::{self, BufRead, Read};

use super::{Code, Problem, Source};

pub(super) const BOM: char = '\u{feff}';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// Every format read here starts with ASCII, so a zero byte gives away unmarked UTF-16.
    pub fn of(start: &[u8]) -> Self {
        match start {
            [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => Self::Utf16Le,
            [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => Self::Utf16Be,
            _ => Self::Utf8,
        }
    }

    /// `text` as a file that replaces `original`: same encoding, same mark.
    pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
        let encode = |text: &str| match Self::of(original) {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        let mut bytes = encode(&BOM.to_string());
        if !original.starts_with(&bytes) {
            bytes.clear();
        }
        bytes.extend(encode(text));
        bytes
    }
}

/// The text of a whole file, without its byte-order mark.
pub fn decode(name: &str, mut bytes: Vec<u8>) -> Result<String, Problem> {
    if let encoding @ (Encoding::Utf16Le | Encoding::Utf16Be) = Encoding::of(&bytes) {
        let mut utf8 = Vec::with_capacity(bytes.len() / 2);
        let read = Utf16Reader::new(bytes.as_slice(), encoding).read_to_end(&mut utf8);
        read.map_err(|error| read_failure(name, &error))?;
        bytes = utf8;
    }
    let mut text = String::from_utf8(bytes).map_err(|e| invalid_utf8(name, e.as_bytes(), 1))?;
    if text.starts_with(BOM) {
        text.remove(0);
    }
    Ok(text)
}

pub(super) fn invalid_utf8(name: &str, bytes: &[u8], first_line: usize) -> Problem {
    let at = bytes.utf8_chunks().next().map_or(0, |chunk| chunk.valid().len());
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(at + 200)]);
    let source = Source { name, text: &text, first_line };
    let snippet = source.snippet(at..at + char::REPLACEMENT_CHARACTER.len_utf8());
    Problem::new(Code::BadEncoding, format!("{name} is not valid UTF-8"))
        .at([snippet.label(format!("byte {:#04x}", bytes.get(at).unwrap_or(&0)))])
}

#[derive(Debug)]
struct InvalidUtf16;

impl std::fmt::Display for InvalidUtf16 {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("starts as UTF-16, but holds half a character")
    }
}

impl std::error::Error for InvalidUtf16 {}

pub(super) fn read_failure(name: &str, error: &io::Error) -> Problem {
    match error.get_ref().is_some_and(|cause| cause.is::<InvalidUtf16>()) {
        true => Problem::new(Code::BadEncoding, format!("{name} {error}")),
        false => Problem::unreadable(name, error),
    }
}

/// Streams UTF-16 as UTF-8. Unlike the web's decoders it fails on damage, and never repairs it.
pub(super) struct Utf16Reader<R> {
    inner: R,
    unit: fn([u8; 2]) -> u16,
    ready: io::Cursor<String>,
}

impl<R: BufRead> Utf16Reader<R> {
    pub fn new(inner: R, encoding: Encoding) -> Self {
        let unit = match encoding {
            Encoding::Utf16Be => u16::from_be_bytes,
            _ => u16::from_le_bytes,
        };
        Self { inner, unit, ready: io::Cursor::default() }
    }

    fn decode_more(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.inner.by_ref().take(8192).read_to_end(&mut bytes)?;
        let splits_a_pair = |last: &[u8; 2]| (0xd800..0xdc00).contains(&(self.unit)(*last));
        if bytes.last_chunk().is_some_and(splits_a_pair) {
            self.inner.by_ref().take(2).read_to_end(&mut bytes)?;
        }
        let (units, odd_byte) = bytes.as_chunks();
        let text: Result<_, _> = char::decode_utf16(units.iter().copied().map(self.unit)).collect();
        text.ok().filter(|_| odd_byte.is_empty()).ok_or_else(|| io::Error::other(InvalidUtf16))
    }
}

impl<R: BufRead> Read for Utf16Reader<R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        if self.ready.fill_buf()?.is_empty() {
            self.ready = io::Cursor::new(self.decode_more()?);
        }
        self.ready.read(buf)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_surrogate_pair_may_straddle_two_chunks() {
        let text = format!("{}😀", "a".repeat(4095));
        let bytes = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(decode("f", bytes).unwrap(), text);
    }

    #[test]
    fn half_a_character_is_refused() {
        for bytes in [&b"\xff\xfea\0b"[..], b"\xff\xfea\0\x3d\xd8"] {
            assert_eq!(decode("f", bytes.to_vec()).unwrap_err().code, Code::BadEncoding);
        }
    }
}
