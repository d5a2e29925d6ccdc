//! Turns the start of a JSON string into short text.

use std::borrow::Cow;

use encoding_rs::UTF_8;

const LONGEST_TEXT: usize = 256;

/// Enough even if each byte is written as `\u0000`, and the last escape is cut.
pub const LONGEST_SOURCE: usize = 6 * (LONGEST_TEXT + 2);

pub fn shorten(text: &mut String) {
    let end = (0..=LONGEST_TEXT).rfind(|&at| text.is_char_boundary(at));
    text.truncate(end.unwrap_or_default());
}

/// Never fails: a name with a stray byte or half a surrogate pair is still a name.
pub fn decode(source: &[u8]) -> Cow<'_, str> {
    let (source, _) = UTF_8.decode_without_bom_handling(source);
    if source.len() <= LONGEST_TEXT && !source.contains('\\') {
        return source;
    }
    let mut rest = &*source;
    let mut text = String::with_capacity(source.len());
    while text.len() < LONGEST_TEXT
        && let Some(at) = memchr::memchr(b'\\', rest.as_bytes())
    {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        text.push(take_character(&mut rest));
    }
    text.push_str(rest);
    shorten(&mut text);
    text.into()
}

/// Takes a leading escape off `rest`, and the next too if the two are halves of one character.
fn take_character(rest: &mut &str) -> char {
    let first = take_escape(rest).unwrap_or_default();
    char::from_u32(first.into()).unwrap_or_else(|| {
        let mut after = *rest;
        let halves = [first].into_iter().chain(take_escape(&mut after));
        let whole = char::decode_utf16(halves).next().and_then(Result::ok);
        whole.inspect(|_| *rest = after).unwrap_or(char::REPLACEMENT_CHARACTER)
    })
}

/// Takes a leading escape off `rest`, and gives its UTF-16 unit.
fn take_escape(rest: &mut &str) -> Option<u16> {
    const REPLACEMENT: u16 = char::REPLACEMENT_CHARACTER as u16;
    let mut characters = rest.strip_prefix('\\')?.chars();
    let unit = match characters.next() {
        Some('b') => 0x08,
        Some('t') => 0x09,
        Some('n') => 0x0a,
        Some('f') => 0x0c,
        Some('r') => 0x0d,
        Some(plain @ ('"' | '\\' | '/')) => plain as u16,
        Some('u') => {
            let digits: String = characters.by_ref().take(4).collect();
            u16::from_str_radix(&digits, 16).unwrap_or(REPLACEMENT)
        }
        _ => REPLACEMENT,
    };
    *rest = characters.as_str();
    Some(unit)
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn broken_and_long_strings_are_still_text() {
        assert_eq!(decode(br"\ud83d\ude00\t\\n"), "😀\t\\n");
        assert_eq!(decode(b"\\ud83d\\n\\ude00\\ud83d\xff\\"), "�\n����");
        assert_eq!(decode(r"\n".repeat(300).as_bytes()), "\n".repeat(256));
        assert_eq!(decode(format!("a{}", "é".repeat(200)).as_bytes()).len(), 255);
    }
}
