//! Checks JSON or NDJSON against a schema of the user's, without ever using the network.

use std::io::Read;
use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ReferencingError, Retrieve, Uri, Validator};
use percent_encoding::percent_decode_str;
use referencing::UriError;
use serde_json::Value;

use super::fan_out::FanOut;
use super::input::{self, Content};
use super::{Checked, FileKind, report};
use crate::bundle::read_whole;
use crate::diagnostic::{Code, Problem, Problems, Source, problem, unless};
use crate::document::{Metered, Violation, schema_violations};
use crate::encoding::decode;
use crate::json::{Json, Node, ParsedJson, Records};
use crate::text::uri_path;

const MAX_SCHEMA_BYTES: usize = 16 << 20;
/// A larger schema that breaks its draft shows only its first error, since it could have millions.
const FULLY_EXPLAINED_BYTES: usize = 256 << 10;

pub struct CustomSchema {
    validator: Validator<Metered>,
    fan_out: FanOut,
}

impl CustomSchema {
    pub fn load(path: &Utf8Path) -> Result<Self, Problems> {
        let (text, schema) = read_schema(path, None)?;
        let absolute =
            path.canonicalize_utf8().map_err(|error| Problem::unreadable(path, error))?;
        let id = ["$id", "id"].iter().find_map(|key| schema.get(key)?.as_str());
        let files = LocalFiles {
            folder: absolute.parent().unwrap_or(&absolute).to_owned(),
            published_at: id.and_then(|id| Some(id[..=id.rfind('/')?].to_owned())),
            draft: schema.get("$schema").cloned(),
            problems: Arc::default(),
        };
        let base = format!(
            "file:///{}",
            uri_path(absolute.as_str().trim_start_matches(r"\\?\")).trim_start_matches('/')
        );
        let options =
            jsonschema::options_for::<Metered>().with_base_uri(&base).with_retriever(files.clone());
        let validator = options.build(&schema).map_err(|error| {
            let referenced = files.problems.lock().map(|all| all.clone()).unwrap_or_default();
            [unbuildable(Source::new(path.as_str(), &text), &error), referenced].concat()
        })?;
        Ok(Self { fan_out: FanOut::of(&schema, validator.draft(), &base, files), validator })
    }

    pub fn check(&self, path: &Utf8Path) -> Checked {
        let name = input::name(path);
        let visit = |record: &ParsedJson| {
            let detail = self.fan_out.affordable_detail(record.root().json);
            report(record, schema_violations(&self.validator, record.source.text, detail));
        };
        let records =
            |all: &mut dyn Read| (Some(FileKind::Ndjson), Records::each(name, all, 1000, visit));
        let (kind, problems) = match Content::of(path) {
            Ok(Content::Text(file)) => match ParsedJson::parse(file.source()) {
                Ok(document) => {
                    visit(&document);
                    (Some(FileKind::Json), document.into_problems())
                }
                Err(_) if name.ends_with(".ndjson") || has_several_values(&file.text) => {
                    records(&mut file.text.as_bytes())
                }
                Err(problem) => (None, problem.into()),
            },
            Ok(Content::Stream { mut all, .. }) => records(&mut all),
            Ok(Content::Bundle) => {
                let problem = problem!(UnknownDocument, "{name} is a directory or an archive");
                (None, problem.help("With `--schema`, give JSON or NDJSON files.").into())
            }
            Err(problem) => (None, problem.into()),
        };
        Checked { name: name.to_owned(), kind, problems }
    }
}

fn has_several_values(text: &str) -> bool {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    matches!(values.next(), Some(Ok(_))) && values.next().is_some()
}

/// Returns a schema file's text and value, if it holds to its draft. `inherited` is the draft of
/// the file that refers to it.
fn read_schema(path: &Utf8Path, inherited: Option<&Value>) -> Result<(String, Value), Problems> {
    let text = decode(path.as_str(), read_whole(path)?)?;
    if text.len() > MAX_SCHEMA_BYTES {
        return Err(problem!(
            LimitExceeded,
            "{path} is over the limit of {} MiB for a schema",
            MAX_SCHEMA_BYTES >> 20
        )
        .help("Check that it is the schema, and not the data.")
        .into());
    }
    let document = ParsedJson::parse(Source::new(path.as_str(), &text))?;
    let bad = |cause: &dyn std::fmt::Display| {
        problem!(BadSchema, "{path} is not a valid schema: {cause}")
    };
    let mut schema: Value = serde_json::from_str(&text).map_err(|error| bad(&error))?;
    if let (Some(draft), Some(members)) = (inherited, schema.as_object_mut()) {
        members.entry("$schema").or_insert_with(|| draft.clone());
    }
    let meta = jsonschema::meta::validator_for(&schema).map_err(|_| {
        let at =
            document.root().get("$schema").map(|draft| draft.snippet().label("not a known draft"));
        bad(&"its `$schema` is unknown")
            .at(at)
            .help("Name draft 4, 6, 7, 2019-09 or 2020-12, or leave `$schema` out.")
    })?;
    let errors: Vec<_> = if text.len() <= FULLY_EXPLAINED_BYTES {
        meta.iter_errors(&schema).collect()
    } else {
        Vec::from_iter(meta.validate(&schema).err())
    };
    let violations = errors.into_iter().flat_map(|error| Violation::from_error(&error));
    report(&document, violations.map(|violation| in_a_schema(violation, &schema)).collect());
    let problems = document.into_problems();
    unless(problems, (text, schema))
}

/// Turns a violation of the metaschema into advice on the schema.
fn in_a_schema(violation: Violation, schema: &Value) -> Violation {
    let draft_4_fix = || {
        let (keyword, parents) = violation.path.split_last()?;
        let bound = keyword.strip_prefix("exclusive")?.to_lowercase();
        let parent = parents.iter().try_fold(schema, |value, step| {
            value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?))
        })?;
        let fix = match (parent.get(keyword)?.as_bool()?, parent.get(&bound)) {
            (true, Some(limit)) => {
                format!("write `\"{keyword}\": {limit}` and remove `\"{bound}\"`")
            }
            (true, None) => format!("give `{keyword}` the number itself"),
            (false, _) => format!("remove `{keyword}`"),
        };
        Some(format!("A boolean here is draft 4's form. In later drafts, {fix}."))
    };
    Violation { code: Code::BadSchema, rule: draft_4_fix(), ..violation }
}

/// Returns why a schema that its draft accepts still cannot be compiled: mostly a `$ref` or a
/// `pattern`.
fn unbuildable(source: Source, error: &jsonschema::ValidationError) -> Problems {
    let Ok(document) = ParsedJson::parse(source) else { return Vec::new() };
    let cause = error.masked_with("the value").to_string();
    match unresolved(error.kind()).and_then(|missing| reference_in(document.root(), missing)) {
        Some(reference) => reference.report_labelled("cannot be resolved", |_, file| {
            problem!(BadSchema, "a `$ref` in {file} cannot be resolved: {cause}")
                .help("Nothing is fetched. Save the schema that it names beside this one, and refer to it by a relative path.")
        }),
        None => report(&document, Violation::from_error(error).into_iter().map(|violation| in_a_schema(violation, &Value::Null)).collect()),
    }
    document.into_problems()
}

/// Returns the file or fragment that could not be resolved.
fn unresolved(error: &ValidationErrorKind) -> Option<&str> {
    use ReferencingError::*;
    let ValidationErrorKind::Referencing(error) = error else { return None };
    Some(match error {
        Unretrievable { uri, .. }
        | CircularMetaschema { uri }
        | UnknownSpecification { specification: uri }
        | InvalidUri(UriError::Parse { uri, .. } | UriError::Resolve { uri, .. }) => uri,
        PointerToNowhere { pointer }
        | InvalidPercentEncoding { pointer, .. }
        | InvalidArrayIndex { pointer, .. } => pointer,
        NoSuchAnchor { anchor } | InvalidAnchor { anchor } => anchor,
    })
}

/// Returns the first `$ref` to a missing file or fragment.
fn reference_in<'d>(node: Node<'d>, missing: &str) -> Option<Node<'d>> {
    let is_named = |reference: &Node| {
        let target = reference.as_str().unwrap_or_default().trim_start_matches(['.', '/']);
        target.split('#').any(|part| !part.is_empty() && missing.ends_with(part))
    };
    let children: Vec<_> = match node.json {
        Json::Object(_) => node.members()?.map(|(_, child)| child).collect(),
        _ => node.as_items()?.collect(),
    };
    node.get("$ref")
        .filter(is_named)
        .or_else(|| children.into_iter().find_map(|child| reference_in(child, missing)))
}

#[derive(Clone)]
struct LocalFiles {
    folder: Utf8PathBuf,
    /// The folder of the schema's `$id`. Relative references resolve under it, but mean files here.
    published_at: Option<String>,
    draft: Option<Value>,
    problems: Arc<Mutex<Problems>>,
}

impl Retrieve for LocalFiles {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let beside =
            self.published_at.as_ref().and_then(|folder| uri.as_str().strip_prefix(folder));
        let local = uri
            .as_str()
            .strip_prefix(if cfg!(windows) { "file:///" } else { "file://" })
            .filter(|path| cfg!(windows) || path.starts_with('/'));
        let path = local.or(beside).ok_or("it is not a local file")?;
        let path = self.folder.join(percent_decode_str(path).decode_utf8()?.as_ref());
        read_schema(&path, self.draft.as_ref()).map(|(_, schema)| schema).map_err(|problems| {
            self.problems.lock().into_iter().for_each(|mut all| all.extend(problems.clone()));
            "it cannot be used".into()
        })
    }
}
