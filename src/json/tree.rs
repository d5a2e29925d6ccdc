//! A JSON tree that borrows its strings, and refuses what a lenient parser would misread.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Number;

use crate::diagnostic::{Problem, Source, problem};

pub const MAX_DEPTH: usize = 128;
/// A value takes many times more memory in the tree than a short one does in the text.
const MAX_VALUES: usize = 8_000_000;
/// Up to this many keys, comparing each pair is faster than hashing.
const FEW_KEYS: usize = 32;

#[derive(Debug, Clone, PartialEq)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    pub(super) fn parse(source: Source<'a>) -> Result<Self, Problem> {
        let refusal = Cell::new(None);
        let mut parser = serde_json::Deserializer::from_str(source.text);
        parser.disable_recursion_limit();
        let tree =
            Builder { depth: 0, values: &Cell::new(0), refusal: &refusal }.deserialize(&mut parser);
        tree.and_then(|tree| parser.end().map(|()| tree))
            .map_err(|error| explain(source, &error, refusal.take()))
    }

    /// Returns how many values there are on the longest way down.
    pub fn depth(&self) -> usize {
        let deepest = match self {
            Self::Array(items) => items.iter().map(Self::depth).max(),
            Self::Object(members) => members.iter().map(|(_, value)| value.depth()).max(),
            _ => None,
        };
        1 + deepest.unwrap_or(0)
    }

    pub(super) fn describe(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Array(_) => "a list",
            Self::Object(_) => "an object",
        }
    }
}

/// Why well-formed JSON was turned down. serde's errors carry only text, so this travels beside.
enum Refusal {
    DuplicateKey(String),
    TooDeep,
    TooManyValues,
}

fn explain(source: Source, error: &serde_json::Error, refusal: Option<Refusal>) -> Problem {
    let Source { name, text, .. } = source;
    let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let end = (lines.map(str::len).sum::<usize>() + error.column()).min(text.len());
    let ending_at = |end: usize, len| source.snippet(end.saturating_sub(len)..end);
    match refusal {
        Some(Refusal::DuplicateKey(key)) => {
            let end = memchr::memrchr(b'"', &text.as_bytes()[..end]).map_or(end, |at| at + 1);
            problem!(DuplicateKey, "{name} has the key `{key}` twice")
                .at([ending_at(end, key.len() + 2).label("the second time")])
        }
        Some(Refusal::TooDeep) => {
            problem!(LimitExceeded, "{name} nests JSON more than {MAX_DEPTH} deep")
                .at([ending_at(end, 1).label("too deep")])
                .help("No recorder writes this. Check where the file came from.")
        }
        Some(Refusal::TooManyValues) => problem!(LimitExceeded, "{name} is over the limit of 8 million JSON values")
            .at([ending_at(end, 1).label("reached here")])
            .help("Record a shorter run. Data of your own can go into NDJSON, whose records are read one at a time."),
        None if text.trim().is_empty() => problem!(BadJson, "{name} is empty"),
        None if error.is_eof() => problem!(BadJson, "{name} is cut off")
            .at([ending_at(text.trim_end().len(), 1).label("the JSON ends here, unfinished")]),
        None => problem!(BadJson, "{name} is not valid JSON")
            .at([ending_at(end, 1).label(cause_of(error))]),
    }
}

/// Returns an error's message without its place. serde_json offers the two only together.
pub fn cause_of(error: &serde_json::Error) -> String {
    let place = format!(" at line {} column {}", error.line(), error.column());
    let message = error.to_string();
    message.strip_suffix(&place).unwrap_or(&message).to_owned()
}

#[derive(Clone, Copy)]
struct Builder<'r> {
    depth: usize,
    /// How many have been read.
    values: &'r Cell<usize>,
    refusal: &'r Cell<Option<Refusal>>,
}

impl Builder<'_> {
    fn refuse<E: de::Error>(self, refusal: Refusal) -> E {
        self.refusal.set(Some(refusal));
        E::custom("refused")
    }

    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(self.refuse(Refusal::TooDeep));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'a> DeserializeSeed<'a> for Builder<'_> {
    type Value = Json<'a>;

    #[inline]
    fn deserialize<D: de::Deserializer<'a>>(self, parser: D) -> Result<Json<'a>, D::Error> {
        self.values.set(self.values.get() + 1);
        if self.values.get() > MAX_VALUES {
            return Err(self.refuse(Refusal::TooManyValues));
        }
        parser.deserialize_any(self)
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Visitor<'a> for Builder<'_> {
    type Value = Json<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json<'a>, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json<'a>, E> {
        Ok(Json::Number(value.into()))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Json<'a>, E> {
        Number::from_f64(value).map(Json::Number).ok_or_else(|| E::custom("number out of range"))
    }

    fn visit_borrowed_str<E>(self, value: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::String(Cow::Borrowed(value)))
    }

    fn visit_str<E>(self, value: &str) -> Result<Json<'a>, E> {
        Ok(Json::String(Cow::Owned(value.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Json<'a>, A::Error> {
        let inner = self.deeper()?;
        // Lists can nest by the million, and the usual room for four would triple their size.
        let mut items = Vec::with_capacity(1);
        while let Some(item) = list.next_element_seed(inner)? {
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<Json<'a>, A::Error> {
        let inner = self.deeper()?;
        // An event is one top-level object of about a dozen keys, and there are millions of them.
        let mut members = Vec::<(Cow<str>, _)>::with_capacity(if self.depth == 0 { 16 } else { 1 });
        let mut later_keys = None;
        while let Some(Key(key)) = object.next_key()? {
            let repeated = members.iter().take(FEW_KEYS).any(|(seen, _)| *seen == key)
                || (members.len() >= FEW_KEYS
                    && !later_keys.get_or_insert_with(HashSet::new).insert(key.clone()));
            if repeated {
                return Err(self.refuse(Refusal::DuplicateKey(key.into_owned())));
            }
            members.push((key, object.next_value_seed(inner)?));
        }
        if self.depth > 0 {
            members.shrink_to_fit();
        }
        Ok(Json::Object(members))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Code;

    fn refusal(text: &str) -> Option<Code> {
        Json::parse(Source::new("f", text)).err().map(|problem| problem.code)
    }

    #[test]
    fn a_key_is_a_duplicate_however_it_is_spelled_and_wherever_it_stands() {
        assert_eq!(refusal(r#"{"a":1,"\u0061":2}"#), Some(Code::DuplicateKey));
        assert_eq!(refusal(r#"[{"x":{"a":1,"a":1}}]"#), Some(Code::DuplicateKey));
        let many: String = (0..100).map(|n| format!("\"{n}\":0,")).collect();
        assert_eq!(refusal(&format!("{{{many}\"3\":0}}")), Some(Code::DuplicateKey));
        assert_eq!(refusal(&format!("{{{many}\"70\":0}}")), Some(Code::DuplicateKey));
        assert_eq!(refusal(&format!("{{{many}\"new\":0}}")), None);
    }

    #[test]
    fn the_depth_limit_is_exact() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert_eq!(refusal(&nested(MAX_DEPTH)), None);
        assert_eq!(refusal(&nested(MAX_DEPTH + 1)), Some(Code::LimitExceeded));
    }
}
