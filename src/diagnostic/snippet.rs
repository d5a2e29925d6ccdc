//! Short excerpts that point into a text without keeping it.

use std::ops::Range;

use crate::text::{boundary, clip, printable, quoted};

/// Characters kept on each side of a marked span. Real files are one line of many megabytes.
const CONTEXT: usize = 36;
/// Characters kept of the span itself.
const MARKED: usize = 120;

/// A text, and what to call it in a message.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// The line of the file at which `text` starts, from 1.
    pub first_line: usize,
}

/// A file's text as it was read, and what to call it in a message.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NamedText {
    pub name: String,
    pub text: String,
}

impl NamedText {
    pub fn source(&self) -> Source<'_> {
        Source::new(&self.name, &self.text)
    }
}

/// Part of one line, safe to print, with a span marked in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Snippet {
    pub file: String,
    pub line: usize,
    /// Where the span starts in the whole line, in characters from 1.
    pub column: usize,
    pub text: String,
    pub span: Range<usize>,
    pub label: String,
}

/// A value, and where it was written.
#[derive(Debug, Clone)]
pub struct Located<T> {
    pub value: T,
    pub at: Snippet,
}

impl<'a> Source<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text, first_line: 1 }
    }

    /// Returns `first_line`, in the size in which millions are stored.
    pub fn line(self) -> u32 {
        u32::try_from(self.first_line).unwrap_or(u32::MAX)
    }

    /// Returns an excerpt around a span of bytes, cut at the end of the span's first line.
    pub fn snippet(self, span: Range<usize>) -> Snippet {
        let start = boundary(self.text, span.start);
        let (before, rest) = self.text.split_at(start);
        let lead = &before[memchr::memrchr(b'\n', before.as_bytes()).map_or(0, |at| at + 1)..];
        let (marked, after) = rest.split_at(boundary(self.text, span.end).max(start) - start);

        let kept = lead.char_indices().rev().nth(CONTEXT).map_or(0, |(at, _)| at);
        let (marked_shown, marked_cut) = line_start(marked, MARKED);
        let is_whole = marked_shown.len() == marked.len();
        let (after, cut) = if is_whole { line_start(after, CONTEXT) } else { ("", marked_cut) };
        let ellipsis = |cut: bool| if cut { "…" } else { "" };
        let lead_shown = ellipsis(kept > 0).to_owned() + &lead[kept..];
        let mut snippet = Snippet::of(self.name, &lead_shown, marked_shown, after);
        snippet.text.push_str(ellipsis(cut));
        snippet.line = self.first_line + memchr::memchr_iter(b'\n', before.as_bytes()).count();
        snippet.column = lead.chars().count() + 1;
        snippet
    }
}

/// Returns at most `limit` characters of the first line, and whether that line goes on.
fn line_start(text: &str, limit: usize) -> (&str, bool) {
    for (count, (at, c)) in text.char_indices().enumerate() {
        if c == '\n' || text[at..].starts_with("\r\n") {
            return (&text[..at], false);
        }
        if count == limit {
            return (&text[..at], true);
        }
    }
    (text, false)
}

impl Snippet {
    /// Returns a first line made of three parts, with the middle one marked.
    pub fn of(file: &str, before: &str, marked: &str, after: &str) -> Self {
        // Escaped as a whole, since a log command could straddle two of the parts.
        let shown = |parts: &[&str]| printable(&parts.concat().replace('\t', " ")).into_owned();
        let text = shown(&[before, marked, after]);
        let span = boundary(&text, shown(&[before]).len())
            ..boundary(&text, shown(&[before, marked]).len());
        let column = before.chars().count() + 1;
        Self { file: file.to_owned(), line: 1, column, text, span, label: String::new() }
    }

    /// Stands for a record that is no longer at hand, with its value quoted and marked.
    pub fn abridged(file: &str, line: u32, before: &str, value: &str, after: &str) -> Self {
        let snippet = Self::of(file, before, &quoted(&clip(value, 300)), after);
        Self { line: line as usize, column: 1, ..snippet }
    }

    /// If that changes its text, all of it is marked.
    pub(super) fn rewritten(&self, rewrite: impl Fn(&str) -> String) -> Self {
        let text = rewrite(&self.text);
        let span = if text == self.text { self.span.clone() } else { 0..text.len() };
        Self { file: rewrite(&self.file), text, span, ..self.clone() }
    }

    #[must_use]
    pub fn label(&self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_around_the_span() {
        let text = format!("first\n{}HERE{}", "é".repeat(500), "b".repeat(500));
        let at = text.find("HERE").unwrap();
        let snippet = Source::new("f", &text).snippet(at..at + 4);
        assert_eq!((snippet.line, snippet.column), (2, 501));
        assert_eq!(&snippet.text[snippet.span], "HERE");
        assert!(snippet.text.chars().count() < 100);
    }

    #[test]
    fn any_span_is_safe() {
        let text = "é\r\n\u{1b}##[x]\n::";
        for start in 0..text.len() + 2 {
            for end in 0..text.len() + 2 {
                let snippet = Source::new("f", text).snippet(start..end);
                assert!(snippet.text.get(snippet.span).is_some());
                assert_eq!(printable(&snippet.text), snippet.text);
            }
        }
    }
}
