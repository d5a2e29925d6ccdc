//! The JSON Schemas that are built into the binary.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::OnceLock;

use jsonschema::json::{Array, JsonTextNode, Node};
use jsonschema::{Keyword, ValidationError, Validator};
use strum::VariantArray;

use super::Schema;
use super::changes::ChangesDocument;
use super::derived::schema_of;
use super::diff_v1::DiffDocument;
use super::metered::{Metered, MeteredNode};
use super::receipt::Receipt;
use super::show::ShowDocument;
use super::suite::SuiteDocument;
use super::verdict::VerdictDocument;
use crate::cassette::Cassette;
use crate::config;
use crate::run::TraceRecord;

impl Schema {
    /// The schemas of Assay's frozen formats are written out, and ours follow from our types.
    pub fn text(self) -> Cow<'static, str> {
        let derived = match self {
            Self::Clean => return include_str!("../../schemas/clean.schema.json").into(),
            Self::Partial => return include_str!("../../schemas/partial.schema.json").into(),
            Self::SameRuntime => {
                return include_str!("../../schemas/same-runtime.schema.json").into();
            }
            Self::Bundle => return include_str!("../../schemas/bundle.schema.json").into(),
            Self::Diff => schema_of::<DiffDocument>(),
            Self::Show => schema_of::<ShowDocument>(),
            Self::Verdict => schema_of::<VerdictDocument>(),
            Self::Suite => schema_of::<SuiteDocument>(),
            Self::Changes => schema_of::<ChangesDocument>(),
            Self::Receipt => schema_of::<Receipt>(),
            Self::Trace => schema_of::<TraceRecord>(),
            Self::Config => config::schema(),
            Self::Cassette => schema_of::<Cassette>(),
        };
        format!("{derived:#}\n").into()
    }

    pub fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.text()).expect("a test parses every built-in schema")
    }

    pub fn validator(self) -> &'static Validator<Metered> {
        static COMPILED: [OnceLock<Validator<Metered>>; Schema::VARIANTS.len()] =
            [const { OnceLock::new() }; Schema::VARIANTS.len()];
        COMPILED[self as usize].get_or_init(|| self.compile())
    }

    fn compile(self) -> Validator<Metered> {
        jsonschema::options_for::<Metered>()
            .with_keyword("uniqueItems", |_, _, _| Ok(Box::new(UniqueStrings)))
            .build(&self.json())
            .expect("a test compiles every built-in schema")
    }
}

/// `uniqueItems` for our lists, which hold only strings. A list in strict order has no duplicates,
/// and seeing that is far cheaper than the hash set that the general keyword fills.
struct UniqueStrings;

impl UniqueStrings {
    fn repeated(list: JsonTextNode<'_>) -> Option<Cow<'_, str>> {
        let list = list.as_array()?;
        let strings = || list.elements().filter_map(|item| item.as_string());
        if strings().is_sorted_by(|a, b| a < b) {
            return None;
        }
        let mut seen = HashSet::new();
        strings().find(|string| !seen.insert(string.clone()))
    }
}

impl<'i> Keyword<'i, Metered> for UniqueStrings {
    fn validate(&self, Metered(list): MeteredNode<'i>) -> Result<(), ValidationError<'i>> {
        Self::repeated(list).map_or(Ok(()), |value| {
            Err(ValidationError::custom(format!("this list has `{value}` twice")))
        })
    }

    fn is_valid(&self, Metered(list): MeteredNode<'i>) -> bool {
        Self::repeated(list).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Word;

    #[test]
    fn every_built_in_schema_compiles_and_refuses_a_list() {
        let list = jsonschema::json::JsonText::parse(b"[]").unwrap();
        for schema in Schema::all() {
            assert!(!schema.validator().is_valid(Metered(list.root())), "{schema}");
        }
    }
}
