//! Tells by its content what a file is, and checks all that can be checked of it.

mod agreement;
mod cassette;
mod custom;
mod fan_out;
mod input;

use std::io::Read;

use camino::Utf8Path;

pub use self::cassette::read_cassette;
pub use self::custom::CustomSchema;
use self::input::Content;
use strum::VariantArray;

use crate::bundle::{self, Origin, ReadFor, Reader, Size};
use crate::cassette::ANY_CASSETTE;
use crate::config::Config;
use crate::diagnostic::{Class, Code, NamedText, Problem, Problems, problem};
use crate::document::{self, Schema, Thoroughness, Violation, receipt::ReceiptVersion};
use crate::json::ParsedJson;
use crate::lock;
use crate::run::Member;
use crate::text::{Word, apply, word};

/// What an input turned out to be.
#[apply(word)]
pub enum FileKind {
    Bundle,
    Artifact,
    CrossRuntimeDiff,
    SameRuntimeDiff,
    Diff,
    Show,
    Verdict,
    Suite,
    Changes,
    Receipt,
    Config,
    Lock,
    Cassette,
    Json,
    Ndjson,
}

#[derive(Debug)]
pub struct Checked {
    pub name: String,
    /// `None` if it is too broken to tell.
    pub kind: Option<FileKind>,
    /// Errors and warnings.
    pub problems: Problems,
}

impl Checked {
    pub fn is_valid(&self) -> bool {
        self.problems.iter().all(|problem| problem.code.class() != Class::Error)
    }

    /// Returns whether it could not be checked at all, which is not the same as being invalid.
    pub fn is_unusable(&self) -> bool {
        use Code::*;
        let stops =
            [Unreadable, UnknownDocument, NotABundle, SeveralBundles, LimitExceeded, NewerVersion];
        self.problems.iter().any(|problem| stops.contains(&problem.code))
    }
}

pub fn validate(path: &Utf8Path, max_size: Size) -> Checked {
    let name = input::name(path);
    let (kind, problems) = match Content::of(path) {
        Ok(Content::Bundle) => (Some(FileKind::Bundle), check_bundle(path, max_size)),
        Ok(Content::Text(file)) => check_text(file),
        Ok(Content::Stream { start, mut all }) => {
            match named_member(&start).filter(|member| member.is_ndjson()) {
                Some(member) => (Some(FileKind::Artifact), check_artifact(name, member, &mut all)),
                None => {
                    unknown(name, "it is too large for one document, and is no layer of a bundle")
                }
            }
        }
        Err(problem) => (None, problem.into()),
    };
    Checked { name: name.to_owned(), kind, problems }
}

fn check_bundle(path: &Utf8Path, max_size: Size) -> Problems {
    let reader = Reader { purpose: ReadFor::Inspect(&inspect), max_size, skim: false };
    match reader.read(&Origin::at(path)) {
        Ok(recorded) => [agreement::disagreements(&recorded), recorded.info.warnings].concat(),
        Err(problems) => problems,
    }
}

fn check_artifact(name: &str, member: Member, data: &mut dyn Read) -> Problems {
    bundle::check_artifact(name, member, data, ReadFor::Inspect(&inspect))
}

/// Checks the fields of a record that the diff and the gate have no use for.
fn inspect(member: Member, record: &ParsedJson) {
    let (validator, text) = (Schema::Bundle.validator(), record.source.text);
    report(record, document::schema_violations(validator, text, Thoroughness::Violations));
    agreement::check_record(member, record.root());
}

fn check_text(file: NamedText) -> (Option<FileKind>, Problems) {
    let (name, text) = (&file.name, file.text.trim_start());
    let artifact = |member| {
        (Some(FileKind::Artifact), check_artifact(name, member, &mut file.text.as_bytes()))
    };
    if text.is_empty() && name.ends_with(".ndjson") {
        return (Some(FileKind::Artifact), Vec::new());
    }
    if !text.starts_with('{') {
        return check_settings(file);
    }
    let document = match (ParsedJson::parse(file.source()), named_member(text)) {
        (Ok(document), _) => document,
        (Err(_), Some(member)) => return artifact(member),
        (Err(problem), None) => return (None, problem.into()),
    };
    let field = |key| document.root().get(key).and_then(|value| value.as_str());
    let is_partial = field("status").is_some_and(|status| status.starts_with("partial"));
    let (kind, schema) = match field("schema") {
        Some(document::CROSS_RUNTIME) => {
            (FileKind::CrossRuntimeDiff, if is_partial { Schema::Partial } else { Schema::Clean })
        }
        Some(document::SAME_RUNTIME) => (FileKind::SameRuntimeDiff, Schema::SameRuntime),
        Some(document::DIFF) => (FileKind::Diff, Schema::Diff),
        Some(document::SHOW) => (FileKind::Show, Schema::Show),
        Some(document::VERDICT) => (FileKind::Verdict, Schema::Verdict),
        Some(document::SUITE) => (FileKind::Suite, Schema::Suite),
        Some(document::CHANGES) => (FileKind::Changes, Schema::Changes),
        Some(name) if ReceiptVersion::parse(name).is_some() => (FileKind::Receipt, Schema::Receipt),
        Some(name) if name.starts_with(ANY_CASSETTE) => {
            return (Some(FileKind::Cassette), read_cassette(&file).err().unwrap_or_default());
        }
        Some(other) => match Member::VARIANTS.iter().find(|member| member.schema() == other) {
            Some(&member) => return artifact(member),
            None => return unknown(name, &format!("its `schema` is {other}")),
        },
        None => return unknown(name, "it is JSON without a `schema` field"),
    };
    report(&document, document::check(schema, file.text.as_bytes()));
    (Some(kind), document.into_problems())
}

/// Returns what keeps a file from being a receipt that can be verified.
pub fn check_receipt(file: &NamedText) -> Problems {
    match check_text(file.clone()) {
        (Some(FileKind::Receipt), problems) => problems,
        (None, problems)
            if problems.iter().all(|problem| problem.code != Code::UnknownDocument) =>
        {
            problems
        }
        _ if file.text.contains("\"assay_diff.receipt.") => problem!(
            NewerVersion,
            "{} is a receipt of a version after {}",
            file.name,
            ReceiptVersion::LATEST
        )
        .into(),
        _ => problem!(UnknownSchema, "{} is not a receipt", file.name)
            .help("Give the file that `--receipt` wrote.")
            .into(),
    }
}

/// Checks a lock or a config, the two files that are not JSON.
fn check_settings(file: NamedText) -> (Option<FileKind>, Problems) {
    let has_line = |starts: &[&str]| {
        let mut lines = file.text.lines().map(str::trim_start);
        lines.any(|line| starts.iter().any(|start| line.starts_with(start)))
    };
    if has_line(&[lock::HEADER, "observed = "]) {
        let unsorted =
            |at| problem!(Unsorted, "the lines of {} are out of order", file.name).at([at]);
        let problems = lock::read(&file).map(|lock| {
            Vec::from_iter(lock.unsorted.map(|at| unsorted(at.label("belongs earlier"))))
        });
        return (Some(FileKind::Lock), problems.unwrap_or_else(|problems| problems));
    }
    let tables = ["[roots", "[runtime", "[network", "[evidence", "[scenario", "[[allow", "[[never"];
    if has_line(&tables) || has_line(&["version =", "version="]) || file.name.ends_with(".toml") {
        let warnings = Config::read(Some(file.clone())).and_then(|config| {
            for scenario in &config.scenarios {
                Config::read_for(Some(file.clone()), Some(&scenario.name))?;
            }
            let spots = config.likely_blind_spots();
            Ok(spots.iter().take(200).map(|spot| spot.problem(&config)).collect())
        });
        return (Some(FileKind::Config), warnings.unwrap_or_else(|problems| problems));
    }
    let what = bundle::what_instead(file.text.as_bytes()).map(|(what, _)| what);
    unknown(&file.name, what.unwrap_or("it is no bundle, JSON object, config or lock"))
}

/// Returns the bundle file whose schema a text names first.
fn named_member(text: &str) -> Option<Member> {
    let places = Member::VARIANTS
        .iter()
        .filter_map(|&member| Some((text.find(&format!("\"{}\"", member.schema()))?, member)));
    places.min().map(|(_, member)| member)
}

fn unknown(name: &str, why: &str) -> (Option<FileKind>, Problems) {
    (None, problem!(UnknownDocument, "cannot tell what {name} is: {why}").into())
}

/// Notes each violation on the document, at the span of its value.
fn report(document: &ParsedJson, violations: Vec<Violation>) {
    for Violation { code, path, message, rule } in violations {
        let path = if document.is_full() { &[] } else { &path[..] };
        let node = path.iter().fold(document.root(), |node, step| node.step(step).unwrap_or(node));
        node.report(|value, file| {
            Problem::new(code, format!("{value} in {file}: {message}")).help_lines(rule)
        });
    }
}
