//! The one shape that every error and warning takes.

use std::fmt::Display;

use super::{Code, Snippet};
use crate::text::plural;

/// What is wrong, where, and what to do. Its text is raw; reports escape it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub code: Code,
    pub message: String,
    pub snippets: Vec<Snippet>,
    pub help: Vec<String>,
}

/// Everything that stopped a step. Related errors arrive together.
pub type Problems = Vec<Problem>;

/// Makes a [`Problem`] of a [`Code`]'s name and the arguments of `format!`.
macro_rules! problem {
    ($code:ident, $($message:tt)+) => {
        $crate::diagnostic::Problem::new($crate::diagnostic::Code::$code, format!($($message)+))
    };
}
pub(crate) use problem;

impl Problem {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), snippets: Vec::new(), help: Vec::new() }
    }

    pub fn unreadable(name: impl Display, cause: impl Display) -> Self {
        Self::new(Code::Unreadable, format!("cannot read {name}: {cause}"))
    }

    /// Stands in for the problems of one file that are too many to show.
    pub fn more(file: &str, count: usize) -> Self {
        let problems = plural(count, "more problem");
        Self::new(Code::MoreProblems, format!("{file} has {problems}"))
    }

    #[must_use]
    pub fn at(mut self, snippets: impl IntoIterator<Item = Snippet>) -> Self {
        self.snippets.extend(snippets);
        self
    }

    /// Adds a line of help, in place of the code's general remedy.
    #[must_use]
    pub fn help(self, line: impl Into<String>) -> Self {
        self.help_lines([line.into()])
    }

    #[must_use]
    pub fn help_lines(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.help.extend(lines);
        self
    }

    /// Returns the same problem, with its message, its help and its excerpts rewritten.
    #[must_use]
    pub fn with_each_text(&self, rewrite: impl Fn(&str) -> String) -> Self {
        Self {
            code: self.code,
            message: rewrite(&self.message),
            snippets: self.snippets.iter().map(|snippet| snippet.rewritten(&rewrite)).collect(),
            help: self.help.iter().map(|line| rewrite(line)).collect(),
        }
    }

    /// Returns the same problem, with a scenario's name before its message.
    #[must_use]
    pub fn of_scenario(&self, name: &str) -> Self {
        Self { message: format!("{name}: {}", self.message), ..self.clone() }
    }

    /// Returns what to do about it. A new capability may have none: its report says once how to
    /// accept all.
    pub fn advice(&self) -> Vec<&str> {
        if self.help.is_empty() && self.code.new_kind().is_none() {
            return self.code.remedy().lines().collect();
        }
        self.help.iter().map(String::as_str).collect()
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        vec![problem]
    }
}

/// Returns both values, or the problems of both.
pub fn both<A, B>(a: Result<A, Problems>, b: Result<B, Problems>) -> Result<(A, B), Problems> {
    match (a, b) {
        (Ok(a), Ok(b)) => Ok((a, b)),
        (a, b) => Err(a.err().into_iter().chain(b.err()).flatten().collect()),
    }
}

/// Returns `value`, unless there are problems.
pub fn unless<T>(problems: Problems, value: T) -> Result<T, Problems> {
    if problems.is_empty() { Ok(value) } else { Err(problems) }
}
