//! JSON that can be changed and written again, with its keys in order and its numbers as they were.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::LazyLock;

use hifijson::SliceLexer;
use hifijson::token::Lex;
use hifijson::value::{Value, parse_bounded};
use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use super::tree::MAX_DEPTH;

/// A field that is missing reads as `Null`, and a value of another type as an empty one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Verbatim {
    #[default]
    Null,
    Bool(bool),
    Number(String),
    String(String),
    List(Vec<Self>),
    Object(Vec<(String, Self)>),
}

/// Makes a [`Verbatim`] object, as in `object! { "type": "text", "text": text }`.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::Verbatim::Object(vec![$(($key.to_owned(), $value.into())),*])
    };
}
pub(crate) use object;

impl Verbatim {
    /// Returns each document in a text. Half a character is dropped, since clients cut a tool's
    /// output anywhere.
    pub fn parse_all(text: &str) -> Option<Vec<Self>> {
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)(\\ud[89ab]..\\ud[c-f]..|\\\\)|\\ud[89a-f]..").expect("it is valid")
        });
        let documents = |text: &str| {
            let (mut lexer, mut documents) = (SliceLexer::new(text.as_bytes()), Vec::new());
            while let Some(next) = lexer.ws_peek() {
                documents.push(parse_bounded(MAX_DEPTH, next, &mut lexer).ok()?.into());
            }
            Some(documents)
        };
        documents(text).or_else(|| documents(&ESCAPE.replace_all(text, "$1")))
    }

    /// Returns the document, if the text is exactly one.
    pub fn parse(text: &str) -> Option<Self> {
        let [document] = Self::parse_all(text)?.try_into().ok()?;
        Some(document)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// Returns an id or a name. Some servers send an empty string for each one that they leave out.
    pub fn name(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    pub fn as_u64(&self) -> Option<u64> {
        if let Self::Number(digits) = self { digits.parse().ok() } else { None }
    }

    pub fn is_null(&self) -> bool {
        *self == Self::Null
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Self::Object(_))
    }

    /// Returns whether it holds no number, boolean or character, at any depth.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Bool(_) | Self::Number(_) => false,
            Self::String(text) => text.is_empty(),
            Self::List(items) => items.iter().all(Self::is_empty),
            Self::Object(fields) => fields.iter().all(|(_, value)| value.is_empty()),
        }
    }

    /// Returns a list's items. Any other value but null stands for a list of one.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Null => &[],
            Self::List(items) => items,
            other => std::slice::from_ref(other),
        }
    }

    pub fn items_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Null => &mut [],
            Self::List(items) => items,
            other => std::slice::from_mut(other),
        }
    }

    pub fn into_items(self) -> Vec<Self> {
        match self {
            Self::Null => Vec::new(),
            Self::List(items) => items,
            other => vec![other],
        }
    }

    /// Makes it a list of its [`items`](Self::items), and returns that.
    pub fn as_list(&mut self) -> &mut Vec<Self> {
        *self = Self::List(std::mem::take(self).into_items());
        let Self::List(items) = self else { unreachable!("it has just become a list") };
        items
    }

    pub fn fields(&self) -> &[(String, Self)] {
        if let Self::Object(fields) = self { fields } else { &[] }
    }

    pub fn into_fields(self) -> Vec<(String, Self)> {
        if let Self::Object(fields) = self { fields } else { Vec::new() }
    }

    /// Of a key that stands twice, the last counts.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.fields().iter().rfind(|(own, _)| own == key).map(|(_, value)| value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Object(fields) = self else { return None };
        fields.iter_mut().rfind(|(own, _)| own == key).map(|(_, value)| value)
    }

    /// Returns the items of a field, without adding that field.
    pub fn items_of(&mut self, key: &str) -> &mut [Self] {
        self.get_mut(key).map(Self::items_mut).unwrap_or_default()
    }

    /// Removes a field, and returns its value.
    pub fn take(&mut self, key: &str) -> Self {
        let value = self.get_mut(key).map(std::mem::take);
        self.retain(|own, _| own != key);
        value.unwrap_or_default()
    }

    pub fn retain(&mut self, mut is_kept: impl FnMut(&str, &mut Self) -> bool) {
        if let Self::Object(fields) = self {
            fields.retain_mut(|(key, value)| is_kept(key, value));
        }
    }

    /// Calls `visit` with each string, and the key that it stands under.
    pub fn visit_strings<'a>(&'a self, key: &'a str, visit: &mut impl FnMut(&'a str, &'a str)) {
        match self {
            Self::String(text) => visit(key, text),
            Self::List(items) => items.iter().for_each(|item| item.visit_strings(key, visit)),
            Self::Object(fields) => {
                fields.iter().for_each(|(key, value)| value.visit_strings(key, visit))
            }
            Self::Null | Self::Bool(_) | Self::Number(_) => {}
        }
    }
}

impl Index<&str> for Verbatim {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(&Self::Null)
    }
}

/// A field that is missing is added, and what is no object becomes one.
impl IndexMut<&str> for Verbatim {
    fn index_mut(&mut self, key: &str) -> &mut Self {
        if self.get(key).is_none() {
            let mut fields = std::mem::take(self).into_fields();
            fields.push((key.to_owned(), Self::Null));
            *self = Self::Object(fields);
        }
        self.get_mut(key).expect("it is there by now")
    }
}

impl PartialEq<&str> for Verbatim {
    fn eq(&self, text: &&str) -> bool {
        self.as_str() == Some(text)
    }
}

impl PartialEq<bool> for Verbatim {
    fn eq(&self, flag: &bool) -> bool {
        *self == Self::Bool(*flag)
    }
}

impl From<Value<&str, Cow<'_, str>>> for Verbatim {
    fn from(value: Value<&str, Cow<'_, str>>) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(flag),
            Value::Number((digits, _)) => Self::Number(digits.to_owned()),
            Value::String(text) => Self::String(text.into()),
            Value::Array(items) => items.into_iter().map(Self::from).collect(),
            Value::Object(fields) => {
                Self::Object(fields.into_iter().map(|(key, it)| (key.into(), it.into())).collect())
            }
        }
    }
}

impl From<&str> for Verbatim {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Verbatim {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl From<bool> for Verbatim {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<usize> for Verbatim {
    fn from(number: usize) -> Self {
        Self::Number(number.to_string())
    }
}

impl From<Vec<Self>> for Verbatim {
    fn from(items: Vec<Self>) -> Self {
        Self::List(items)
    }
}

impl FromIterator<Self> for Verbatim {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}

impl fmt::Display for Verbatim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Verbatim {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
            Self::Number(digits) => serde_json::from_str::<&RawValue>(digits)
                .map_err(ser::Error::custom)?
                .serialize(serializer),
            Self::String(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Object(fields) => serializer.collect_map(fields.iter().map(|(k, v)| (k, v))),
        }
    }
}

impl<'de> Deserialize<'de> for Verbatim {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Self::parse(raw.get()).ok_or_else(|| de::Error::custom("a value is nested too deeply"))
    }
}

impl JsonSchema for Verbatim {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "any".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        true.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_numbers_come_back_as_they_were_written() {
        let text = r#"{"z":123456789012345678901234567890,"a":[1.10,1E3,-0,null],"é":"\n"}"#;
        assert_eq!(Verbatim::parse(text).unwrap().to_string(), text);
        assert_eq!(serde_json::from_str::<Verbatim>(text).unwrap().to_string(), text);
    }

    #[test]
    fn half_a_character_is_dropped_and_all_other_damage_is_refused() {
        let text = Verbatim::parse(r#""\ud83d\ude00 \\ud83d cut \ud83d""#).unwrap();
        assert_eq!(text, "😀 \\ud83d cut ");
        for broken in ["{", "{} {}", "", "01", "nul", &"[".repeat(100_000)] {
            assert_eq!(Verbatim::parse(broken), None);
        }
    }
}
