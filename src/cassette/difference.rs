//! Says where a part differs from its recording, in words that give none of its text away.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::content::{Form, Line};
use super::request::Part;
use crate::run::PartDigest;
use crate::text::{first_few, visible};

/// How many places of one part are named.
const PLACES_SHOWN: usize = 4;
/// How many paths are looked at for that, since a part may have a million.
const MOST_PATHS: usize = 100;
/// How much new text is shown: of how many parts, how many lines, and how many characters of each.
const TEXT_SHOWN: (usize, usize, usize) = (20, 5, 300);

#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// Such as `system text, lines 4 to 5`.
    pub name: String,
    /// The lines that are new. They may be private.
    pub new_lines: Vec<String>,
    /// Whether it is the result of a call that had not failed, and now does.
    pub now_fails: bool,
}

impl Difference {
    pub fn named(name: String) -> Self {
        Self { name, new_lines: Vec::new(), now_fails: false }
    }

    /// `name` is what to call the part. With no `recorded`, all of it is new.
    pub(super) fn of(name: &str, part: &Part, recorded: Option<&PartDigest>) -> Self {
        let lines = &part.content.lines;
        let (name, new) = match recorded {
            None => (format!("{name} is new"), Vec::from_iter(0..lines.len())),
            Some(recorded) if recorded.hints.is_empty() => (name.to_owned(), Vec::new()),
            Some(recorded) => {
                let own = part.content.without(&recorded.varying);
                let hints = Vec::from_iter(own.iter().map(Line::hint));
                let new = new_lines(&hints, &recorded.hints);
                let has_lines = lines.len() > 1 || recorded.hints.len() > 1;
                if new.is_empty() && has_lines && hints != recorded.hints {
                    (format!("{name}, with lines removed or moved"), new)
                } else {
                    (format!("{name}{}", places(lines, &new)), new)
                }
            }
        };
        let shown = new.into_iter().map(|index| &lines[index]).filter(|it| it.form != Form::Shape);
        let text = |Line { path, text, .. }: &Line| match path.as_str() {
            "" => text.clone(),
            path => format!("{path}: {text}"),
        };
        Self { name, new_lines: shown.map(text).collect(), now_fails: false }
    }
}

/// Returns the new lines of these named parts, as notes for the user alone.
pub fn new_text<'a>(parts: impl IntoIterator<Item = (&'a String, &'a Vec<String>)>) -> Vec<String> {
    let ((most_parts, most_lines, longest), mut notes) = (TEXT_SHOWN, Vec::new());
    for (name, lines) in parts.into_iter().filter(|(_, lines)| !lines.is_empty()).take(most_parts) {
        notes.push(format!("{}:", visible(name)));
        let start = |line: &String| String::from_iter(line.chars().take(longest));
        let shown = lines.iter().map(|line| format!("+ {}", visible(&start(line))));
        notes.extend(first_few(most_lines, shown).iter().map(|line| format!("  {line}")));
    }
    notes
}

/// Returns the places of the lines that the recording lacks.
fn new_lines(own: &[u16], recorded: &[u16]) -> Vec<usize> {
    let start = own.iter().zip(recorded).take_while(|(a, b)| a == b).count();
    let ends = own[start..].iter().rev().zip(recorded[start..].iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    let known = HashSet::<&u16>::from_iter(&recorded[start..recorded.len() - end]);
    (start..own.len() - end).filter(|&index| !known.contains(&own[index])).collect()
}

/// Returns what follows a part's name to point at these lines: `, lines 4 to 5`, or `: mode.enum`.
pub(super) fn places(lines: &[Line], chosen: &[usize]) -> String {
    let is_own_text = |line: &Line| line.path.is_empty() && line.form != Form::Shape;
    let text_lines = Vec::from_iter((0..lines.len()).filter(|&index| is_own_text(&lines[index])));
    let mut ranges = Vec::<(usize, usize)>::new();
    for number in chosen.iter().filter_map(|index| Some(text_lines.binary_search(index).ok()? + 1))
    {
        match ranges.last_mut() {
            Some((_, last)) if *last + 1 >= number => *last = number,
            _ => ranges.push((number, number)),
        }
    }
    let mut words = String::new();
    if text_lines.len() > 1 && !ranges.is_empty() {
        let noun =
            if matches!(ranges[..], [(first, last)] if first == last) { "line" } else { "lines" };
        let each = ranges.iter().map(|&(first, last)| {
            if first == last { first.to_string() } else { format!("{first} to {last}") }
        });
        words = format!(", {noun} {}", first_few(PLACES_SHOWN, each).join(", "));
    }

    let all = IndexSet::<&str>::from_iter(chosen.iter().map(|&index| lines[index].path.as_str()));
    // An object's keys change with any that is added to it.
    let is_deepest = |path: &&&str| !all.iter().any(|it| it.starts_with(&format!("{path}.")));
    let shown = all.iter().filter(is_deepest).take(MOST_PATHS).map(|path| shown_path(path));
    let paths = IndexSet::<String>::from_iter(shown.filter(|path| !path.is_empty()));
    if !paths.is_empty() {
        words += &format!(": {}", first_few(PLACES_SHOWN, paths.into_iter()).join(", "));
    }
    words
}

/// Returns a path as far as its keys are plain names, since any other may be data. A schema's
/// `properties` go without saying.
fn shown_path(path: &str) -> String {
    let is_a_name =
        |key: &&str| key.chars().all(|c| c.is_ascii_alphanumeric() || "_-$".contains(c));
    let keys = Vec::from_iter(path.split('.').take_while(is_a_name));
    let said =
        keys.iter().enumerate().filter(|&(at, key)| *key != "properties" || at + 1 == keys.len());
    Vec::from_iter(said.map(|(_, key)| *key)).join(".")
}
