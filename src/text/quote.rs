//! Writes text in another language's syntax: a TOML string, or the path of a URI.

use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::escape::is_hidden;

/// Returns a printable string literal that TOML reads back as `value`.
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

/// Returns a file path as the path of a URI.
pub fn uri_path(path: &str) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() };
    utf8_percent_encode(&path, ESCAPED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::printable;

    #[test]
    fn quoted_text_reads_back_as_toml() {
        let value = "a\"b\\c\n\u{7f}\u{202e}\u{e0041}##[x]é";
        let parsed: toml_edit::Value = quoted(value).parse().unwrap();
        assert_eq!(parsed.as_str(), Some(value));
        assert_eq!(printable(&quoted(value)), quoted(value));
    }
}
