//! The digests of a request, as a cassette and a trace both store them. These comments are the
//! descriptions in their schemas.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::Api;
use crate::text::Word;

/// What one request held, in no words of its own.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "request")]
pub struct RequestDigests {
    /// The reply that it got.
    pub got: Place,
    /// The turn that it went on from. It has the parts of that turn's request, apart from its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Place>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("enum" = Vec::from_iter(Api::all())))]
    pub api: Option<Api>,
    /// Its place in time, among the requests of its run.
    pub order: usize,
    /// Whether `baseline --keep-replies` added it, so that the model never saw it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub kept: bool,
    /// Each part by its name. One that is null is gone since the turn before.
    pub parts: BTreeMap<String, Option<PartDigest>>,
    /// The names of its latest results whose calls failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed: Vec<String>,
    /// Digests that tell it from requests which differ only in what does not count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exact: Vec<String>,
}

/// A reply's place in a cassette: `turn 1.2` is the second of the first conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[schemars(inline, extend("pattern" = "^(turn [1-9][0-9]{0,8}\\.|http )[1-9][0-9]{0,8}$"))]
pub enum Place {
    Turn { conversation: usize, turn: usize },
    Http(usize),
}

/// A part's digest, a hint of 12 bits for each of its lines, and the words that were seen to vary.
/// It is `varies` if none of the part's text counts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
#[schemars(inline, extend("pattern" = PART_PATTERN))]
pub struct PartDigest {
    /// Empty if none of the text counts. A second one has each date as its distance from today.
    pub readings: Vec<u64>,
    pub hints: Vec<u16>,
    pub varying: Vec<VaryingWord>,
}

const PART_PATTERN: &str =
    "^(varies|[0-9a-f]{16}(~[0-9a-f]{16})? ([0-9a-f]{3})*( [0-9]{1,9}[nw][0-9]{1,9})*)$";
const VARIES: &str = "varies";

/// A word that does not count, by its line and its place in that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VaryingWord {
    pub line: usize,
    pub word: usize,
    /// Whether it was always a number, so that nothing else may stand there.
    pub is_number: bool,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Turn { conversation, turn } => {
                write!(f, "turn {} of conversation {}", turn + 1, conversation + 1)
            }
            Self::Http(index) => write!(f, "exchange {} under `http`", index + 1),
        }
    }
}

impl From<Place> for String {
    fn from(place: Place) -> Self {
        match place {
            Place::Turn { conversation, turn } => format!("turn {}.{}", conversation + 1, turn + 1),
            Place::Http(index) => format!("http {}", index + 1),
        }
    }
}

impl TryFrom<String> for Place {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let index = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
        let place = match text.split_once(' ') {
            Some(("http", number)) => index(number).map(Self::Http),
            Some(("turn", numbers)) => numbers.split_once('.').and_then(|(conversation, turn)| {
                Some(Self::Turn { conversation: index(conversation)?, turn: index(turn)? })
            }),
            _ => None,
        };
        place.ok_or("expected a place such as `turn 1.2` or `http 1`")
    }
}

impl From<PartDigest> for String {
    fn from(PartDigest { readings, hints, varying }: PartDigest) -> Self {
        if readings.is_empty() {
            return VARIES.to_owned();
        }
        let mut text = Vec::from_iter(readings.iter().map(|it| format!("{it:016x}"))).join("~");
        text.push(' ');
        text.extend(hints.iter().map(|hint| format!("{hint:03x}")));
        text.extend(varying.iter().map(|VaryingWord { line, word, is_number }| {
            format!(" {line}{}{word}", if *is_number { 'n' } else { 'w' })
        }));
        text
    }
}

impl TryFrom<String> for PartDigest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let varying_word = |text: &str| {
            let (line, word) = text.split_once(['n', 'w'])?;
            let (line, word) = (line.parse().ok()?, word.parse().ok()?);
            Some(VaryingWord { line, word, is_number: text.contains('n') })
        };
        let hint = |digits: &[u8]| u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let parse = || {
            let mut fields = text.split(' ');
            let readings = fields.next()?.split('~').map(|it| u64::from_str_radix(it, 16).ok());
            Some(Self {
                readings: readings.collect::<Option<_>>()?,
                hints: fields.next()?.as_bytes().chunks(3).map(hint).collect::<Option<_>>()?,
                varying: fields.map(varying_word).collect::<Option<_>>()?,
            })
        };
        if text == VARIES { Ok(Self::default()) } else { parse().ok_or("expected a part's digest") }
    }
}
