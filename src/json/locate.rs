//! Finds where a value stands in JSON text. Parsing keeps no spans; errors pay for them here.

use std::borrow::Cow;
use std::ops::Range;

/// One step from a JSON value to a value inside it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step<'a> {
    Key(Cow<'a, str>),
    Index(usize),
}

/// Returns the span of the value at `path` in valid JSON, or of its opening bracket if it is a
/// container.
pub(super) fn locate(text: &str, path: &[Step]) -> Option<Range<usize>> {
    let mut tokens = Tokens { text, at: 0 };
    for step in path {
        tokens.next()?;
        match step {
            Step::Index(index) => (0..*index).try_for_each(|_| tokens.skip_value())?,
            Step::Key(key) => {
                while serde_json::from_str::<String>(&text[tokens.next()?]).ok()? != *key {
                    tokens.skip_value()?;
                }
            }
        }
    }
    tokens.next()
}

/// Returns how many more brackets `line` opens than it closes.
pub(super) fn opened_brackets(line: &str) -> isize {
    Tokens { text: line, at: 0 }.map(|token| nesting(&line[token])).sum()
}

fn nesting(token: &str) -> isize {
    match token {
        "{" | "[" => 1,
        "}" | "]" => -1,
        _ => 0,
    }
}

/// Brackets, strings and literals; commas and colons count as blank space.
struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl Tokens<'_> {
    fn skip_value(&mut self) -> Option<()> {
        let mut depth = 0;
        loop {
            depth += nesting(&self.text[self.next()?]);
            if depth <= 0 {
                return Some(());
            }
        }
    }
}

impl Iterator for Tokens<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let bytes = self.text.as_bytes();
        let blank = |byte: &u8| byte.is_ascii_whitespace() || b",:".contains(byte);
        let start = self.at + bytes[self.at..].iter().position(|byte| !blank(byte))?;
        let mut end = start + 1;
        match bytes[start] {
            b'{' | b'[' | b'}' | b']' => {}
            b'"' => loop {
                end += memchr::memchr2(b'"', b'\\', bytes.get(end..)?)? + 1;
                if bytes[end - 1] == b'"' {
                    break;
                }
                end += 1;
            },
            _ => end += bytes[end..].iter().take_while(|b| !blank(b) && !b"}]".contains(b)).count(),
        }
        self.at = end;
        Some(start..end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_value_behind_lookalikes() {
        let text = r#"{"x":{"a":[0]}, "s":"\"a\":]\\", "\u0061" : [ {}, [1,2], -1.5e3 ]}"#;
        let span = locate(text, &[Step::Key("a".into()), Step::Index(2)]).unwrap();
        assert_eq!(&text[span], "-1.5e3");
        assert_eq!(locate(text, &[Step::Key("absent".into())]), None);
    }
}
