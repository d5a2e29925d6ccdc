//! Characters that a terminal, a web page or an old editor leaves in a file, and that its owner cannot see.

use std::ops::Range;

use super::{Code, Problem, Source};
use crate::text::is_hidden;

impl Source<'_> {
    /// Returns the first such character in a part of the text, as the cause of a problem with this
    /// code.
    pub fn stray_character(self, within: Range<usize>, code: Code) -> Option<Problem> {
        let mut characters = self.text.get(within.clone())?.char_indices();
        let (at, stray, (what, cure)) = characters.find_map(|(offset, character)| {
            let at = within.start + offset;
            Some((at, character, describe(character, &self.text[at..])?))
        })?;
        let place = self.snippet(at..at + stray.len_utf8()).label("here");
        Some(Problem::new(code, format!("{} has {what}", self.name)).at([place]).help(cure))
    }
}

/// Returns what it is, and what to do. `rest` starts with it.
fn describe(character: char, rest: &str) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '\t' | '\n' | ' ' => return None,
        '\r' if rest.starts_with("\r\n") => return None,
        '\r' => ("CR line ends", "Save it with LF or CRLF line ends."),
        '\u{1b}' => (
            "a terminal's colour codes in it",
            "Remove them, or restore the file. They come with text that is saved from coloured output.",
        ),
        '\u{a0}' | '\u{2007}' | '\u{202f}' => (
            "a no-break space",
            "Type a plain space in its place. It comes with text that is copied from a web page.",
        ),
        '“' | '”' | '‘' | '’' => {
            ("a curly quote", "Type a straight quote, `\"`, in its place.")
        }
        _ if character.is_whitespace() => ("an unusual space", "Type a plain space in its place."),
        _ if is_hidden(character) => ("an invisible character", "Delete it."),
        _ => return None,
    })
}
