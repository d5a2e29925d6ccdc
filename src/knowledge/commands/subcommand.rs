//! Finds the words that say what a program is to do.

use std::sync::LazyLock;

use serde::Deserialize;

use super::arguments::{Argument, Reader, Syntax};
use super::program::{End, Program};
use super::{UNKNOWN, stored};
use crate::knowledge::{has, parse};

/// Stands for a word between an unknown subcommand and its verb. It may be a group, or a name.
const SKIPPED: &str = "_";

static WORDS: LazyLock<Words> =
    LazyLock::new(|| parse("verbs.toml", include_str!("../../../knowledge/verbs.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Words {
    verbs: Vec<String>,
    other_endings: Vec<String>,
}

#[derive(Default)]
pub struct Subcommand<'a> {
    /// The words as they are stored.
    pub words: Vec<String>,
    /// Their main spelling, without the name of a script or a package.
    pub meaning: String,
    pub packages: Vec<&'a str>,
    /// The arguments after the last word.
    pub rest: &'a [&'a str],
}

struct Search<'a> {
    program: &'static Program,
    reader: Reader<'a>,
    found: Subcommand<'a>,
}

impl<'a> Subcommand<'a> {
    pub fn find(program: &'static Program, arguments: &'a [&'a str]) -> Self {
        let mut search = Search { program, reader: Reader::new(arguments), found: Self::default() };
        search.run();
        Self { rest: search.reader.rest, ..search.found }
    }
}

impl<'a> Search<'a> {
    fn run(&mut self) {
        let program = self.program;
        loop {
            if program.ends_at == End::Package || has(&program.runners, &self.found.meaning) {
                let name = self.next_word();
                self.found.words.extend(name.map(str::to_owned));
                return;
            } else if self.needs_a_word() {
                match self.next_word() {
                    Some(UNKNOWN) => return self.found.words.push(UNKNOWN.to_owned()),
                    Some(word) => self.push(word),
                    None => return self.hide_names(),
                }
            } else if !self.take_telling_word() {
                return;
            }
        }
    }

    fn syntax(&self) -> Syntax<'static> {
        Syntax::of_subcommand(self.program, &self.program.options_of(&self.found.meaning))
            .and_of(self.program)
    }

    fn push(&mut self, word: &str) {
        let may_be_short = self.program.shortens_subcommands && self.found.words.is_empty();
        let word = if may_be_short { self.program.spelled_out(word).unwrap_or(word) } else { word };
        self.found.meaning = self.program.meaning(&self.found.meaning, word);
        self.found.words.push(word.to_owned());
    }

    fn needs_a_word(&self) -> bool {
        let (program, meaning) = (self.program, &self.found.meaning);
        let is_too_short = match program.ends_at {
            End::FirstWord | End::Package => meaning.is_empty(),
            End::SecondWord => !meaning.contains(' '),
            End::Verb => !meaning.contains(' ') || !has(&WORDS.verbs, self.last_stem()),
            End::Option => true,
        };
        has(&program.groups, meaning) || (is_too_short && !has(&program.whole, meaning))
    }

    fn last_word(&self) -> &str {
        self.found.meaning.rsplit(' ').next().unwrap_or_default()
    }

    /// Returns the last word up to its first `-`, which is `add` for `add-iam-policy-binding`.
    fn last_stem(&self) -> &str {
        self.last_word().split('-').next().unwrap_or_default()
    }

    /// Returns the next word as it is stored, unless the subcommand ends before it.
    fn next_word(&mut self) -> Option<&'a str> {
        let (program, syntax) = (self.program, self.syntax());
        let of_subcommand = program.options_of(&self.found.meaning);
        let names_a_package = |name: &str| {
            has(&program.package_options, name)
                || of_subcommand.iter().any(|it| has(&it.package_options, name))
        };
        loop {
            let options = match self.reader.next(&syntax)? {
                // Such a word chooses a toolchain, as in `cargo +nightly`.
                Argument::Word { text, .. } if text.starts_with('+') => continue,
                Argument::Word { text, may_be_a_value } => {
                    let is_doubtful = may_be_a_value || text.starts_with('-');
                    return Some(if is_doubtful { UNKNOWN } else { stored(text) });
                }
                Argument::Options(options) => options,
            };
            for option in options {
                let name = option.name.as_str();
                let is_listed = has(&program.valued, name) || has(&program.flags, name);
                let is_last = ["--help", "--version"].contains(&name)
                    || (program.ends_at == End::Option && !self.found.words.is_empty());
                if names_a_package(name) {
                    self.found.packages.extend(option.value);
                } else if is_last && !is_listed {
                    return None;
                }
            }
        }
    }

    /// With no verb, any word after the second may be a name.
    fn hide_names(&mut self) {
        if self.program.ends_at == End::Verb && self.found.words.len() > 2 {
            self.found.words.splice(2.., [UNKNOWN.to_owned()]);
        }
    }

    /// Goes on past a subcommand that could end here, to a longer one that is listed or, if this
    /// one is not known, to a verb. Both come from closed lists, so neither is a name or a secret.
    fn take_telling_word(&mut self) -> bool {
        let (program, meaning) = (self.program, &self.found.meaning);
        // Where groups nest freely, one may start with a verb, as `restore-plans` does.
        let last = if program.ends_at == End::Verb { self.last_word() } else { self.last_stem() };
        let may_be_a_group = !has(&program.whole, meaning)
            && !has(&WORDS.verbs, last)
            && !has(&WORDS.other_endings, last);
        let (syntax, mut ahead, mut skipped) = (self.syntax(), self.reader, 0);
        while let Some(argument) = ahead.next(&syntax)
            && !ahead.is_past_options
            && skipped < 2
        {
            let Argument::Word { text, may_be_a_value } = argument else { continue };
            let is_listed = skipped == 0 && program.lists(&program.meaning(meaning, text));
            if is_listed || (may_be_a_group && has(&WORDS.verbs, text)) {
                if skipped > 0 {
                    self.push(SKIPPED);
                }
                self.push(text);
                self.reader = ahead;
                return true;
            }
            skipped += usize::from(!may_be_a_value);
        }
        false
    }
}
