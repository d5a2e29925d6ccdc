//! Closed sets of words. strum spells them; this names what messages and parsers ask of one.

use std::str::FromStr;

use strum::VariantArray;

/// A member of a closed set, which is spelled as one fixed word.
pub trait Word: Copy + 'static {
    fn all() -> impl Iterator<Item = Self>;

    fn as_str(self) -> &'static str;

    fn parse(text: &str) -> Option<Self> {
        Self::all().find(|word| word.as_str() == text)
    }

    fn spellings() -> impl Iterator<Item = &'static str> {
        Self::all().map(Self::as_str)
    }

    /// Returns every spelling, as `a, b, c`.
    fn listed() -> String {
        Self::spellings().collect::<Vec<_>>().join(", ")
    }
}

impl<T: Copy + FromStr + Into<&'static str> + VariantArray> Word for T {
    fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    fn as_str(self) -> &'static str {
        self.into()
    }

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}

/// Makes an enum a [`Word`] in kebab-case, for text, JSON and schemas alike: `#[apply(word)]`.
macro_rules! word {
    (in $case:literal $item:item) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = $case)]
        #[strum(serialize_all = $case)]
        #[schemars(inline)]
        $item
    };
    ($item:item) => {
        $crate::text::word! { in "kebab-case" $item }
    };
}

/// The same in snake_case.
macro_rules! snake_word {
    ($item:item) => {
        $crate::text::word! { in "snake_case" $item }
    };
}

pub(crate) use {snake_word, word};
