//! A part of a request as lines, and the digests of those.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use jiff::Timestamp;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::clock::days_from_today;
use crate::digest::Digest;
use crate::json::Verbatim;
use crate::run::{PartDigest, VaryingWord};

/// A longer part has no hints, so that a line of a trace has room for it.
const MOST_HINTS: usize = 20_000;

pub static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[[:word:]]+(?:[-.]+[[:word:]]+)*").expect("it is valid"));

/// What may differ in a part, without counting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Leeway {
    /// A setting or a tool: nothing, but for a tool's own description, which is prose.
    None,
    /// An attachment, or what is sent to a service: roots, and what follows the clock.
    Data,
    /// A message: roots, dates, times and UUIDs.
    Prose,
    /// The same, and how long something took.
    Result,
}

impl Leeway {
    pub fn is_for_text(self) -> bool {
        matches!(self, Self::Prose | Self::Result)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// Where it stands in the part's JSON, without the places in lists. Empty for its own text.
    pub path: String,
    pub form: Form,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    FirstLine,
    NextLine,
    /// A number, a boolean or null.
    Literal,
    /// The keys of an object, or the length of a list.
    Shape,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Content {
    pub lines: Vec<Line>,
    pub leeway: Leeway,
    pub digest: u64,
    /// Of the text before dates, times and UUIDs were taken out.
    pub exact: u64,
    /// When it was sent.
    now: Timestamp,
    /// The last recorded digest that it was found to fit, since every later request asks again.
    #[serde(skip)]
    fitted: AtomicU64,
}

pub fn short_digest(bytes: &[u8]) -> u64 {
    u64::from_be_bytes(*Digest::of(bytes).0.first_chunk().expect("it has 32 bytes"))
}

/// Adds the lines of a value, whose keys are in order. `scrub` is given each scalar's path and text.
pub fn add_lines(
    value: &Verbatim,
    path: &str,
    lines: &mut Vec<Line>,
    scrub: &mut impl FnMut(&str, &str) -> String,
) {
    let mut add =
        |form, text: &str| lines.push(Line { path: path.into(), form, text: text.into() });
    match value {
        Verbatim::String(text) => {
            for (index, line) in scrub(path, text).split('\n').enumerate() {
                add(if index == 0 { Form::FirstLine } else { Form::NextLine }, line);
            }
        }
        Verbatim::List(items) => {
            add(Form::Shape, &format!("[{}]", items.len()));
            items.iter().for_each(|item| add_lines(item, path, lines, scrub));
        }
        Verbatim::Object(fields) => {
            let keys = Vec::from_iter(fields.iter().map(|(key, _)| scrub("", key)));
            add(Form::Shape, &format!("{keys:?}"));
            for (key, (_, field)) in keys.iter().zip(fields) {
                let dot = if path.is_empty() { "" } else { "." };
                add_lines(field, &format!("{path}{dot}{key}"), lines, scrub);
            }
        }
        literal => add(Form::Literal, &scrub(path, &literal.to_string())),
    }
}

impl Line {
    pub fn words(&self) -> impl Iterator<Item = Range<usize>> {
        WORD.find_iter(&self.text).map(|word| word.range())
    }

    fn encode(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.form as u8);
        for text in [&self.path, &self.text] {
            bytes.extend((text.len() as u32).to_le_bytes());
            bytes.extend(text.as_bytes());
        }
    }

    /// A line has the same hint wherever in a text it stands.
    pub fn hint(&self) -> u16 {
        (short_digest(format!("{}\n{}", self.path, self.text).as_bytes()) >> 52) as u16
    }
}

pub fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

fn digest_of(lines: &[Line]) -> u64 {
    let mut bytes = Vec::new();
    lines.iter().for_each(|line| line.encode(&mut bytes));
    short_digest(&bytes)
}

impl Content {
    pub fn new(lines: Vec<Line>, leeway: Leeway, exact: u64, now: Timestamp) -> Self {
        Self { digest: digest_of(&lines), lines, leeway, exact, now, fitted: AtomicU64::new(0) }
    }

    /// Returns its lines with a mark in the place of each of these words, where that fits.
    pub fn without(&self, varying: &[VaryingWord]) -> Vec<Line> {
        let mut lines = self.lines.clone();
        // Replacing a word moves only those after it.
        for &VaryingWord { line, word, is_number: must_be_number } in varying.iter().rev() {
            let Some(line) = lines.get_mut(line) else { continue };
            let span = line.words().nth(word);
            if let Some(span) =
                span.filter(|it| !must_be_number || is_number(&line.text[it.clone()]))
            {
                line.text.replace_range(span, "…");
            }
        }
        lines
    }

    /// Returns its digest, and for data with dates another, in which they move with the day.
    fn readings(&self, lines: &[Line]) -> Vec<u64> {
        let mut readings = vec![digest_of(lines)];
        if self.leeway == Leeway::Data {
            let relative = |word: &regex::Captures| match days_from_today(&word[0], self.now) {
                Some(days) => format!("<today{days:+}>"),
                None => word[0].to_owned(),
            };
            let moved = |line: &Line| Line {
                text: WORD.replace_all(&line.text, relative).into_owned(),
                ..line.clone()
            };
            readings.push(digest_of(&Vec::from_iter(lines.iter().map(moved))));
            readings.dedup();
        }
        readings
    }

    /// `varying` is in order.
    pub fn to_digest(&self, varying: Vec<VaryingWord>) -> PartDigest {
        let lines = self.without(&varying);
        let hinted = if lines.len() > MOST_HINTS { &[] } else { &lines[..] };
        let hints = hinted.iter().map(Line::hint).collect();
        PartDigest { readings: self.readings(&lines), hints, varying }
    }

    pub fn fits(&self, recorded: &PartDigest) -> bool {
        let Some(&digest) = recorded.readings.first() else { return false };
        if digest == self.digest || digest == self.fitted.load(Ordering::Relaxed) {
            return true;
        }
        if recorded.varying.is_empty() && recorded.readings.len() == 1 {
            return false;
        }
        let readings = self.readings(&self.without(&recorded.varying));
        let fits = readings.iter().zip(&recorded.readings).any(|(own, theirs)| own == theirs);
        if fits {
            self.fitted.store(digest, Ordering::Relaxed);
        }
        fits
    }
}
