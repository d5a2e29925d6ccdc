//! Finds the options that are stored with a subcommand. What is stored comes from our lists, and
//! never from the arguments.

use regex::Regex;

use super::UNKNOWN;
use super::arguments::{Argument, Given, Reader, Syntax, split_value};
use super::program::{Options, Program};
use crate::knowledge::has;

/// The options with which nearly any program does nothing.
const USUAL_DRY_RUNS: [&str; 4] = ["--dry-run", "--dryrun", "--help", "-help"];
const READING_METHODS: [&str; 3] = ["GET", "HEAD", "OPTIONS"];
const WRITING_METHODS: [&str; 4] = ["POST", "PUT", "PATCH", "DELETE"];

/// What one subcommand was given, beside what is known of its options.
pub struct Arguments<'a> {
    known: Vec<&'static Options>,
    options: Vec<Given<'a>>,
    words: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    pub fn read(program: &'static Program, subcommand: &str, arguments: &'a [&'a str]) -> Self {
        let known = program.options_of(subcommand);
        let mut syntax = Syntax::of_subcommand(program, &known);
        if program.options_anywhere {
            syntax = syntax.and_of(program);
        }
        let end_at_a_word = known.iter().any(|it| it.end_at_a_word);
        let mut found = Self { known, options: Vec::new(), words: Vec::new() };
        let mut reader = Reader::new(arguments);
        while let Some(argument) = reader.next(&syntax) {
            match argument {
                Argument::Options(options) => found.options.extend(options),
                Argument::Word { may_be_a_value: false, .. } if end_at_a_word => break,
                Argument::Word { text, .. } => found.words.push(text),
            }
        }
        found
    }

    /// Returns the destructive options, each in its one spelling.
    pub fn kept(&self) -> Vec<String> {
        if self.is_a_dry_run() {
            return Vec::new();
        }
        let mut kept = Vec::from_iter(self.method().map(|method| format!("--method {method}")));
        for (option, others) in self.known.iter().flat_map(|it| &it.destructive) {
            if !kept.contains(option) && others.iter().chain([option]).any(|it| self.has(it)) {
                kept.push(option.clone());
            }
        }
        kept
    }

    pub fn packages(&self) -> impl Iterator<Item = &'a str> {
        self.among(|it| &it.package_options).filter_map(|option| option.value)
    }

    /// Returns the options that were given, of those in one list.
    fn among(&self, list: fn(&Options) -> &Vec<String>) -> impl Iterator<Item = &Given<'a>> {
        let is_listed = move |name| self.known.iter().any(|it| has(list(it), name));
        self.options.iter().filter(move |option| is_listed(&option.name))
    }

    fn has(&self, spelling: &str) -> bool {
        if !spelling.starts_with('-') {
            return self.words.iter().any(|word| is_match(spelling, word));
        }
        let (name, pattern) = split_value(spelling);
        let is_named = |option: &&Given| match name.strip_suffix('*') {
            Some(start) => option.name.starts_with(start),
            None => option.name == name,
        };
        self.options.iter().filter(is_named).any(|option| match pattern {
            Some(pattern) => option.value.is_some_and(|value| is_match(pattern, value)),
            None => !option.is_off,
        })
    }

    /// Returns whether nothing is done, by an option that this subcommand or nearly any program has.
    pub fn does_nothing(&self) -> bool {
        let usual = self.options.iter().filter(|it| USUAL_DRY_RUNS.contains(&it.name.as_str()));
        self.are_beyond_doubt(usual.chain(self.among(|it| &it.dry_run)).collect())
    }

    /// A dry run hides the destructive options, so only a listed option makes one.
    fn is_a_dry_run(&self) -> bool {
        self.are_beyond_doubt(self.among(|it| &it.dry_run).collect())
    }

    fn are_beyond_doubt(&self, dry_runs: Vec<&Given>) -> bool {
        // Git takes any start of `--no-dry-run`.
        let is_taken_back =
            |option: &Given| option.name.len() > 5 && "--no-dry-run".starts_with(&option.name);
        dry_runs.iter().any(|option| !option.may_be_a_value)
            && !dry_runs.iter().any(|option| option.is_off)
            && !self.options.iter().any(is_taken_back)
    }

    /// Returns the method of an HTTP request, unless it only reads.
    fn method(&self) -> Option<&'static str> {
        let Some(option) = self.among(|it| &it.method).last() else {
            return self.among(|it| &it.body).next().map(|_| "POST");
        };
        let is_given =
            |method: &&str| option.value.is_some_and(|it| it.eq_ignore_ascii_case(method));
        if READING_METHODS.iter().any(is_given) {
            return None;
        }
        Some(WRITING_METHODS.into_iter().find(is_given).unwrap_or(UNKNOWN))
    }
}

/// Returns whether a regular expression matches all of `text`, in any case.
pub fn is_match(pattern: &str, text: &str) -> bool {
    Regex::new(&format!("(?is)^(?:{pattern})$")).expect("a test compiles each").is_match(text)
}
