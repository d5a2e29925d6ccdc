//! One way in which a document is wrong.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;

use crate::diagnostic::Code;

#[derive(Debug, Clone)]
pub struct Violation {
    pub code: Code,
    /// The keys and indices that lead to the value.
    pub path: Vec<String>,
    pub message: String,
    /// Says which part of the schema was broken, if one was.
    pub rule: Option<String>,
}

impl Violation {
    pub(super) fn new(code: Code, path: &[&str], message: impl Into<String>) -> Self {
        let path = path.iter().map(|&step| step.to_owned()).collect();
        Self { code, path, message: message.into(), rule: None }
    }

    /// Returns one violation for each value at fault. A failed `oneOf` or `anyOf` gives way to what
    /// is wrong under its closest branch.
    pub fn from_error(error: &ValidationError) -> Vec<Self> {
        let path: Vec<String> =
            error.instance_path().segments().map(|step| step.to_string()).collect();
        let rule = Some(format!("The schema asks for this at #{}.", error.schema_path()));
        let violation =
            |path, message| Self { code: Code::SchemaViolation, path, message, rule: rule.clone() };
        match error.kind() {
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } if !context.is_empty() => {
                let closest = context.iter().zip(1..).min_by_key(|it| distance(it.0, path.len()));
                let (errors, number) = closest.expect("the guard saw a branch");
                let (keyword, count) = (error.kind().keyword(), context.len());
                let note = format!(
                    "No branch of `{keyword}` fits; the closest is number {number} of {count}."
                );
                let noted = |inner: Self| Self {
                    rule: Some(format!("{note} {}", inner.rule.as_deref().unwrap_or(""))),
                    ..inner
                };
                errors.iter().flat_map(Self::from_error).map(noted).collect()
            }
            Kind::AdditionalProperties { unexpected }
            | Kind::UnevaluatedProperties { unexpected } => {
                let refused = |key: &String| {
                    let path = path.iter().chain([key]).cloned().collect();
                    violation(path, format!("the field `{key}` is not allowed"))
                };
                unexpected.iter().take(1000).map(refused).collect()
            }
            Kind::Not { .. } => {
                vec![violation(path, "the value matches what the schema's `not` rules out".into())]
            }
            _ => vec![violation(path, error.masked_with("the value").to_string())],
        }
    }
}

/// Returns how far a value at `depth` is from a branch. A wrong type or a wrong tag means that
/// another branch was meant, however few the errors.
fn distance(errors: &[ValidationError], depth: usize) -> (bool, usize, usize) {
    let below =
        |error: &ValidationError| error.instance_path().segments().count().saturating_sub(depth);
    let wrong_type = errors.iter().any(|error| {
        below(error) == 0 && matches!(error.kind(), Kind::Type { .. } | Kind::FalseSchema)
    });
    let is_tag = |error: &ValidationError| match error.kind() {
        Kind::Constant { .. } => true,
        Kind::Enum { options } => options.as_array().is_some_and(|options| options.len() == 1),
        _ => false,
    };
    let weight = |error| if below(error) == 0 { 2 } else { 1 };
    let wrong_tags = errors.iter().filter(|error| below(error) <= 1 && is_tag(error)).count();
    (wrong_type, wrong_tags, errors.iter().map(weight).sum())
}
