//! Keeps untrusted text from acting on the terminal or CI log that shows it.

use std::borrow::Cow;
use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Whether a character is invisible, moves the cursor, reorders text, or is illegal in XML.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{a0}' | '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{feff}'
            | '\u{200b}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{fff9}'..='\u{fffb}'
            | '\u{fffe}'..='\u{ffff}'
            | '\u{e0000}'..='\u{e007f}')
}

/// One line of text with hidden characters and CI log commands spelled out as escapes.
///
/// GitHub's runner obeys `::name::` at the start of a line, even an indented one, and `##[name]`
/// anywhere.
pub fn printable(text: &str) -> Cow<'_, str> {
    let command = text.trim_start().starts_with("::");
    if !command && !text.contains("##[") && !text.chars().any(is_hidden) {
        return Cow::Borrowed(text);
    }
    let first_colon = text.find(':').filter(|_| command);
    let mut out = String::with_capacity(text.len() + 8);
    for (at, c) in text.char_indices() {
        match c {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if is_hidden(c) || Some(at) == first_colon || (c == '[' && out.ends_with("##")) => {
                out.extend(c.escape_unicode());
            }
            _ => out.push(c),
        }
    }
    Cow::Owned(out)
}

/// A value as people should see it. Backslashes are doubled, so no two values look alike.
pub fn visible(value: &str) -> Cow<'_, str> {
    if value.is_empty() {
        Cow::Borrowed("\"\"")
    } else if value.contains('\\') {
        Cow::Owned(printable(&value.replace('\\', "\\\\")).into_owned())
    } else {
        printable(value)
    }
}

/// A printable string literal that TOML reads back as `value`.
pub fn quoted(value: &str) -> String {
    let mut out = String::from('"');
    for c in value.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            _ if is_hidden(c) || (c == '[' && out.ends_with("##")) => {
                let _ = match u32::from(c) {
                    point @ ..=0xffff => write!(out, "\\u{point:04x}"),
                    point => write!(out, "\\U{point:08x}"),
                };
            }
            _ => out.push(c),
        }
    }
    out + "\""
}

/// A file path as the path of a URI.
pub fn uri_path(path: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() };
    utf8_percent_encode(&path, ESCAPED).to_string()
}

/// The last character boundary at or before `offset`.
pub(super) fn boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

/// `text` in about `limit` bytes. The middle goes, since both ends of a path say something.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!(
        "{}…{}",
        &text[..boundary(text, limit / 2)],
        &text[boundary(text, text.len() - limit / 2)..]
    ))
}

/// `1 file`, `2 files`, `3 capabilities`.
pub fn plural(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_log_commands_are_spelled_out() {
        assert_eq!(printable("a\n\x1b[2J\u{202e}é"), r"a\n\u{1b}[2J\u{202e}é");
        assert_eq!(printable("  ::error::x"), r"  \u{3a}:error::x");
        assert_eq!(printable("a ##[error]"), r"a ##\u{5b}error]");
        assert_eq!(printable("[::1]:443"), "[::1]:443");
    }

    #[test]
    fn a_newline_and_its_escape_look_different() {
        assert_ne!(visible("a\nb"), visible(r"a\nb"));
    }

    #[test]
    fn quoted_text_reads_back_as_toml() {
        let value = "a\"b\\c\n\u{7f}\u{202e}\u{e0041}##[x]é";
        let parsed: toml_edit::Value = quoted(value).parse().unwrap();
        assert_eq!(parsed.as_str(), Some(value));
        assert_eq!(printable(&quoted(value)), quoted(value));
    }
}
