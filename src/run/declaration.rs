//! What is declared about a side, and by whom.

use super::Side;
use crate::diagnostic::{Problem, Snippet, problem};
use crate::text::{apply, word};

/// Where a setting came from. The first that is given wins.
#[apply(word)]
pub enum Provenance {
    Flag,
    Environment,
    Config,
    Bundle,
}

#[derive(Debug, Clone)]
pub struct Setting {
    pub value: String,
    pub from: Provenance,
    pub at: Snippet,
}

#[derive(Debug, Clone, Default)]
pub struct Declaration {
    pub runtime: Option<Setting>,
    pub prefix: Option<Setting>,
}

/// One of the two settings of a side.
#[derive(Debug, Clone, Copy)]
pub enum Declarable {
    Runtime,
    Prefix,
}

impl Declarable {
    pub fn flag(self, side: Side) -> String {
        match self {
            Self::Runtime => format!("--{side}-runtime"),
            Self::Prefix => format!("--{side}-work-dir-prefix"),
        }
    }

    pub fn variable(self, side: Side) -> String {
        self.flag(side).replacen('-', "ASSAY_DIFF", 1).replace('-', "_").to_uppercase()
    }

    /// A setting that came from outside any file.
    pub fn given(self, side: Side, value: &str, from: Provenance) -> Setting {
        let at = match from {
            Provenance::Environment => {
                Snippet::of("environment", &(self.variable(side) + "="), value, "")
            }
            _ => Snippet::of("command line", &(self.flag(side) + " "), value, ""),
        };
        Setting { value: value.to_owned(), from, at }
    }
}

/// Checks that a work-dir prefix or root, described as `what`, is absolute and ends in `/`.
pub fn check_prefix(what: &str, prefix: &str, at: &Snippet) -> Result<(), Problem> {
    let (fault, help) = match (prefix.starts_with('/'), prefix.ends_with('/')) {
        (true, true) => return Ok(()),
        (true, false) => ("does not end in `/`", Some(format!("Write it as `{prefix}/`."))),
        (false, _) => ("is not absolute", None),
    };
    let problem = problem!(BadPrefix, "{what}, `{prefix}`, {fault}");
    Err(problem.at([at.label(fault)]).help_lines(help))
}
