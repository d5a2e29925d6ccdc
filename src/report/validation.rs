//! What `validate` found, as text or as `assay_diff.validation.v1`.

use serde::Serialize;

use super::text::{self, BAD, GOOD, paint};
use crate::diagnostic::{Class, Code, Problem};
use crate::document::to_json;
use crate::text::{plural, printable};
use crate::validate::{Checked, FileKind};

pub fn text(all: &[Checked]) -> String {
    let each = all.iter().map(|checked| {
        let kind = match checked.kind {
            None => "file".to_owned(),
            Some(FileKind::Json) => "document".to_owned(),
            Some(FileKind::Show) => "account of a run".to_owned(),
            Some(FileKind::Changes) => "account of cassettes".to_owned(),
            Some(FileKind::Ndjson) => "records".to_owned(),
            Some(kind) => kind.to_string().replace("-diff", " diff"),
        };
        let errors =
            checked.problems.iter().filter(|problem| problem.code.class() == Class::Error).count();
        let state = if checked.is_valid() {
            paint(GOOD, format!("valid {kind}"))
        } else if checked.is_unusable() {
            paint(BAD, "could not be checked")
        } else {
            paint(BAD, format!("invalid {kind}, {}", plural(errors, "problem")))
        };
        format!("{}{}: {state}\n", text::problems(&checked.problems), printable(&checked.name))
    });
    each.collect()
}

#[derive(Serialize)]
struct Validation<'a> {
    schema: &'static str,
    valid: bool,
    inputs: Vec<CheckedEntry<'a>>,
}

#[derive(Serialize)]
struct CheckedEntry<'a> {
    path: &'a str,
    kind: Option<FileKind>,
    valid: bool,
    violations: Vec<Violation<'a>>,
    warnings: Vec<Violation<'a>>,
}

#[derive(Serialize)]
struct Violation<'a> {
    code: Code,
    message: &'a str,
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
    help: String,
}

pub fn json(all: &[Checked]) -> Vec<u8> {
    let inputs = all.iter().map(|checked| {
        let (errors, warnings): (Vec<_>, Vec<_>) =
            checked.problems.iter().partition(|problem| problem.code.class() == Class::Error);
        let [violations, warnings] =
            [errors, warnings].map(|list| list.into_iter().map(violation).collect());
        let (path, kind, valid) = (&checked.name, checked.kind, checked.is_valid());
        CheckedEntry { path, kind, valid, violations, warnings }
    });
    let valid = all.iter().all(Checked::is_valid);
    to_json(&Validation { schema: "assay_diff.validation.v1", valid, inputs: inputs.collect() })
}

fn violation(problem: &Problem) -> Violation<'_> {
    let at = problem.snippets.first();
    Violation {
        code: problem.code,
        message: &problem.message,
        file: at.map(|at| at.file.as_str()),
        line: at.map(|at| at.line),
        column: at.map(|at| at.column),
        help: problem.advice().join("\n"),
    }
}
