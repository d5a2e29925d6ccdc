//! Keeps untrusted text from acting on the terminal or CI log that shows it.

use std::borrow::Cow;

/// Returns whether a character is invisible, moves the cursor, reorders text, or is illegal in XML.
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

/// Returns one line of text with hidden characters and CI log commands spelled out as escapes.
///
/// GitHub's runner obeys `::name::` at the start of a line, even an indented one, and `##[name]`
/// anywhere.
pub fn printable(text: &str) -> Cow<'_, str> {
    let command = text.trim_start().starts_with("::");
    if !command && !text.contains("##[") && !text.chars().any(is_hidden) {
        return Cow::Borrowed(text);
    }
    let first_colon = if command { text.find(':') } else { None };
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

/// Returns a value as people should see it. Backslashes are doubled, so no two values look alike.
pub fn visible(value: &str) -> Cow<'_, str> {
    if value.is_empty() {
        Cow::Borrowed("\"\"")
    } else if value.contains('\\') {
        Cow::Owned(printable(&value.replace('\\', "\\\\")).into_owned())
    } else {
        printable(value)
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
}
