//! The formats that each command has. A new one is a variant here and a file beside this one.
//!
//! Every `match` names each variant, so the compiler asks all that there is to decide about it.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

use std::rc::Rc;

use super::{ChangesReport, GateReport, ShowReport, SuiteReport};
use super::{github, html, junit, markdown, sarif, text, validation};
use crate::diagnostic::Problem;
use crate::diff::Difference;
use crate::document::Validated;
use crate::text::{Word, apply, word};
use crate::validate::Checked;

/// Something to write.
pub enum Rendered<'a> {
    /// Text for a terminal, whose colour is removed on the way to anywhere else.
    Painted(String),
    /// Bytes that are written as they are.
    Verbatim(Vec<u8>),
    /// A document that is made as it is written, once for each place that it goes to.
    Streamed(Rc<Validated<'a>>),
}

impl Rendered<'_> {
    pub fn verbatim(bytes: impl Into<Vec<u8>>) -> Self {
        Self::Verbatim(bytes.into())
    }
}

/// The formats of one command, in the order in which its help lists them.
pub trait ReportFormat: Word + PartialEq + Send + Sync {
    /// What a terminal gets unless the user chooses.
    const TEXT: Self;
    /// What a pipe or a file gets unless the user chooses.
    const JSON: Self;

    /// Returns the report of input that could not be used. A format that CI shows has one, since a
    /// file left over from an earlier run would show a pass.
    fn failure(self, _problems: &[Problem]) -> Option<String> {
        None
    }
}

#[apply(word)]
pub enum GateFormat {
    Text,
    Json,
    Markdown,
    Html,
    Sarif,
    Junit,
    Github,
}

impl GateFormat {
    pub fn render<'a>(self, report: &GateReport, json: &Rc<Validated<'a>>) -> Rendered<'a> {
        match self {
            Self::Text => Rendered::Painted(text::gate(report)),
            Self::Json => Rendered::Streamed(Rc::clone(json)),
            Self::Markdown => Rendered::verbatim(markdown::gate(report)),
            Self::Html => Rendered::verbatim(html::gate(report)),
            Self::Sarif => Rendered::verbatim(sarif::gate(report)),
            Self::Junit => Rendered::verbatim(junit::gate(report)),
            Self::Github => Rendered::verbatim(github::gate(report)),
        }
    }

    pub fn suite<'a>(self, report: &SuiteReport, json: &Rc<Validated<'a>>) -> Rendered<'a> {
        match self {
            Self::Text => Rendered::Painted(text::suite(report)),
            Self::Json => Rendered::Streamed(Rc::clone(json)),
            Self::Markdown => Rendered::verbatim(markdown::suite(report)),
            Self::Html => Rendered::verbatim(html::suite(report)),
            Self::Sarif => Rendered::verbatim(sarif::suite(report)),
            Self::Junit => Rendered::verbatim(junit::suite(report)),
            Self::Github => Rendered::verbatim(github::suite(report)),
        }
    }

    /// Returns whether it points at lines of the repository.
    pub fn needs_anchors(self) -> bool {
        match self {
            Self::Sarif | Self::Junit | Self::Github => true,
            Self::Text | Self::Json | Self::Markdown | Self::Html => false,
        }
    }
}

impl ReportFormat for GateFormat {
    const TEXT: Self = Self::Text;
    const JSON: Self = Self::Json;

    fn failure(self, problems: &[Problem]) -> Option<String> {
        match self {
            Self::Markdown => Some(markdown::failure(problems)),
            Self::Html => Some(html::failure(problems)),
            Self::Junit => Some(junit::failure(problems)),
            Self::Github => Some(github::failure(problems)),
            Self::Text | Self::Json | Self::Sarif => None,
        }
    }
}

/// Those of the diff and `show`, which describe runs and judge nothing.
#[apply(word)]
pub enum DescriptionFormat {
    Text,
    Json,
    Markdown,
    Html,
}

impl DescriptionFormat {
    /// With `all`, unchanged values are listed too.
    pub fn diff<'a>(self, diff: &Difference, all: bool, json: &Rc<Validated<'a>>) -> Rendered<'a> {
        use Difference::{V0, V1};
        match (self, diff) {
            (Self::Json, _) => Rendered::Streamed(Rc::clone(json)),
            (Self::Text, V0(diff)) => Rendered::Painted(text::diff(diff, all)),
            (Self::Text, V1(diff)) => Rendered::Painted(text::review(diff, all)),
            (Self::Markdown, V0(diff)) => Rendered::verbatim(markdown::diff(diff, all)),
            (Self::Markdown, V1(diff)) => Rendered::verbatim(markdown::review(diff, all)),
            (Self::Html, V0(diff)) => Rendered::verbatim(html::diff(diff)),
            (Self::Html, V1(diff)) => Rendered::verbatim(html::review(diff)),
        }
    }

    pub fn show<'a>(self, report: &ShowReport, json: &Rc<Validated<'a>>) -> Rendered<'a> {
        match self {
            Self::Text => Rendered::Painted(text::show(report)),
            Self::Json => Rendered::Streamed(Rc::clone(json)),
            Self::Markdown => Rendered::verbatim(markdown::show(report)),
            Self::Html => Rendered::verbatim(html::show(report)),
        }
    }

    pub fn changes<'a>(self, report: &ChangesReport, json: &Rc<Validated<'a>>) -> Rendered<'a> {
        match self {
            Self::Text => Rendered::Painted(text::changes(report)),
            Self::Json => Rendered::Streamed(Rc::clone(json)),
            Self::Markdown => Rendered::verbatim(markdown::changes(report)),
            Self::Html => Rendered::verbatim(html::changes(report)),
        }
    }
}

impl ReportFormat for DescriptionFormat {
    const TEXT: Self = Self::Text;
    const JSON: Self = Self::Json;

    fn failure(self, problems: &[Problem]) -> Option<String> {
        match self {
            Self::Markdown => Some(markdown::failure(problems)),
            Self::Html => Some(html::failure(problems)),
            Self::Text | Self::Json => None,
        }
    }
}

#[apply(word)]
pub enum ValidateFormat {
    Text,
    Json,
}

impl ValidateFormat {
    pub fn render(self, checked: &[Checked]) -> Rendered<'static> {
        match self {
            Self::Text => Rendered::Painted(validation::text(checked)),
            Self::Json => Rendered::verbatim(validation::json(checked)),
        }
    }
}

impl ReportFormat for ValidateFormat {
    const TEXT: Self = Self::Text;
    const JSON: Self = Self::Json;
}
