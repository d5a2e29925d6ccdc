//! Checks serialized bytes, ours or anyone's, against a schema and the rules beside it.

use jsonschema::Validator;
use jsonschema::json::{JsonText, JsonTextNode};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;

use super::metered::{Metered, within_limit};
use super::{Schema, Violation, rules};
use crate::diagnostic::Code;
use crate::parallel::side_by_side;

/// From this size on, a second thread pays for itself.
const LARGE: usize = 1 << 20;

pub fn check(schema: Schema, bytes: &[u8]) -> Vec<Violation> {
    let document = match JsonText::parse(bytes) {
        Ok(document) => document,
        Err(error) => return vec![Violation::new(Code::BadJson, &[], error.to_string())],
    };
    let by_schema = || violations(schema.validator(), document.root(), Thoroughness::Violations);
    let by_rules = || rules::check(schema, document.root());
    let (by_schema, by_rules) = side_by_side(bytes.len() > LARGE, by_schema, by_rules);
    [by_schema, by_rules].concat()
}

/// Checks bytes against the schema of a type, such as that of an earlier version of a format.
pub fn check_type<T: JsonSchema>(bytes: &[u8]) -> Vec<Violation> {
    let schema = SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<T>();
    let validator = jsonschema::options_for::<Metered>().build(schema.as_value());
    let validator = validator.expect("a derived schema compiles");
    schema_violations(&validator, &String::from_utf8_lossy(bytes), Thoroughness::Violations)
}

/// How much to say of an invalid document.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thoroughness {
    Violations,
    /// For a schema that could fault one value in more ways than memory holds.
    OnlyThatItIsInvalid,
}

/// Returns how JSON text breaks any schema.
pub fn schema_violations(
    validator: &Validator<Metered>,
    text: &str,
    detail: Thoroughness,
) -> Vec<Violation> {
    match JsonText::parse(text.as_bytes()) {
        Ok(document) => violations(validator, document.root(), detail),
        Err(error) => vec![Violation::new(Code::BadJson, &[], error.to_string())],
    }
}

fn violations(
    validator: &Validator<Metered>,
    root: JsonTextNode,
    detail: Thoroughness,
) -> Vec<Violation> {
    let root = Metered(root);
    if within_limit(|| validator.is_valid(root)) == Some(true) {
        return Vec::new();
    }
    let too_many = Violation::new(Code::MoreProblems, &[], "it has too many violations to list");
    if detail == Thoroughness::Violations {
        if let Some(errors) = within_limit(|| validator.iter_errors(root)) {
            return errors.flat_map(|error| Violation::from_error(&error)).collect();
        }
        if let Some(Err(first)) = within_limit(|| validator.validate(root)) {
            return Violation::from_error(&first).into_iter().take(3).chain([too_many]).collect();
        }
    }
    let advice = "The schema's branches multiply too fast to say where. \
                  Check it against one `$ref` at a time.";
    let somewhere = Violation::new(Code::SchemaViolation, &[], "it breaks the schema");
    vec![Violation { rule: Some(advice.to_owned()), ..somewhere }, too_many]
}
