//! Compares a diff with the one that was expected.

use crate::diagnostic::{NamedText, Problems, problem};
use crate::document::{self, Validated};
use crate::json::ParsedJson;

/// The JSON that a diff should equal, with its keys sorted.
pub struct Expected(pub NamedText);

impl Expected {
    pub fn read(file: NamedText) -> Result<Self, Problems> {
        ParsedJson::parse(file.source())?;
        let text = with_sorted_keys(file.text.as_bytes())
            .map_err(|error| problem!(BadJson, "{}: {error}", file.name))?;
        Ok(Self(NamedText { text, ..file }))
    }

    /// Returns the diff in the same layout, if it is another.
    pub fn mismatch(&self, diff: &Validated) -> Option<String> {
        let actual = with_sorted_keys(&diff.to_vec()).unwrap_or_default();
        (actual != self.0.text).then_some(actual)
    }
}

/// Returns JSON in one layout, so that only its meaning is compared.
fn with_sorted_keys(json: &[u8]) -> serde_json::Result<String> {
    let value: serde_json::Value = serde_json::from_slice(json)?;
    Ok(String::from_utf8_lossy(&document::to_json(&value)).into_owned())
}
