//! Text as people save it: UTF-8, or UTF-16 with a byte-order mark.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::diagnostic::{Code, Problem, Source};

/// Returns the text of a whole file, without its byte-order mark.
pub fn decode(name: &str, bytes: Vec<u8>) -> Result<String, Problem> {
    let (text, _, is_damaged) = UTF_8.decode(&bytes);
    if is_damaged || text.contains('\0') {
        return Err(not_text(Source::new(name, &text)));
    }
    if matches!(text, Cow::Borrowed(text) if text.len() == bytes.len()) {
        // Copying a large surface would add a fifth to the diff's time.
        return Ok(String::from_utf8(bytes).expect("it decoded to itself"));
    }
    Ok(text.into_owned())
}

/// Returns a stream as UTF-8. What is UTF-8 already passes unchecked, for [`decode_line`] to check.
pub fn decode_stream(stream: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(stream)
}

pub fn decode_line<'b>(name: &str, bytes: &'b [u8], first_line: usize) -> Result<&'b str, Problem> {
    match std::str::from_utf8(bytes) {
        Ok(text) if memchr::memchr(0, bytes).is_none() => Ok(text),
        _ => Err(not_text(Source { name, text: &String::from_utf8_lossy(bytes), first_line })),
    }
}

/// Points at the first character that failed to decode, or that no format of ours can hold.
fn not_text(source: Source) -> Problem {
    let message = format!("{} is not valid UTF-8, nor UTF-16 with a byte-order mark", source.name);
    let flaw = source.text.match_indices(['\0', char::REPLACEMENT_CHARACTER]).next();
    let place = flaw.map(|(at, flaw)| source.snippet(at..at + flaw.len()).label("not text"));
    Problem::new(Code::BadEncoding, message).at(place)
}

/// Returns `text` as a file that replaces `original`: same encoding, same mark.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let Some((encoding, mark)) = Encoding::for_bom(original) else { return text.into() };
    // encoding_rs follows the web, which never writes UTF-16.
    let unit = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
    let body: Cow<[u8]> = if encoding == UTF_8 {
        text.as_bytes().into()
    } else {
        text.encode_utf16().flat_map(unit).collect()
    };
    [&original[..mark], &body].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_marked_encoding_reads_and_writes_back() {
        let files = [
            &b"a\xc3\xa9"[..],
            b"\xef\xbb\xbfa\xc3\xa9",
            b"\xff\xfea\0\xe9\0",
            b"\xfe\xff\0a\0\xe9",
        ];
        for bytes in files {
            assert_eq!(decode("f", bytes.to_vec()).unwrap(), "aé");
            assert_eq!(encode_like(bytes, "aé"), bytes);
        }
    }

    #[test]
    fn damage_and_unmarked_utf_16_are_refused() {
        for bytes in [&b"a\xe9"[..], b"\xff\xfea\0b", b"\xff\xfea\0\x3d\xd8", b"{\0}\0", b"\0{\0}"]
        {
            assert_eq!(decode("f", bytes.to_vec()).unwrap_err().code, Code::BadEncoding);
        }
    }
}
