//! Tells options, their values and words apart, as a program's own parser does.
//!
//! An option that is in no list may or may not take a value, and what follows it is marked so.

use super::program::{Dialect, Options, Program};

/// The options that take no value in any program that does not list them.
const COMMON_FLAGS: [&str; 7] =
    ["--quiet", "--silent", "--verbose", "--debug", "--offline", "--yes", "--json"];
/// The values that turn a flag off.
const OFF: [&str; 4] = ["false", "f", "0", "none"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    Value,
    JoinedValue,
    Nothing,
}

/// The options that are known at one place among the arguments.
pub struct Syntax<'p> {
    dialect: Dialect,
    /// Of two entries with one name, the first counts.
    known: Vec<(&'p str, Takes)>,
    destructive: Vec<&'p str>,
}

impl<'p> Syntax<'p> {
    pub fn of_subcommand(program: &Program, options: &[&'p Options]) -> Self {
        let mut syntax = Self { dialect: program.dialect, known: vec![], destructive: vec![] };
        for it in options {
            for valued in [&it.valued, &it.package_options, &it.method, &it.body] {
                syntax.add(valued, Takes::Value);
            }
            syntax.add(&it.joined, Takes::JoinedValue);
            syntax.add(&it.flags, Takes::Nothing);
            syntax.add(&it.dry_run, Takes::Nothing);
        }
        for spelling in options.iter().flat_map(|it| it.destructive_spellings()) {
            if spelling.starts_with('-') && !spelling.ends_with('*') {
                let (name, value) = split_value(spelling);
                syntax.destructive.push(name);
                syntax.known.push((name, value.map_or(Takes::Nothing, |_| Takes::Value)));
            }
        }
        syntax
    }

    /// Adds the options that can come before the subcommand.
    pub fn and_of(mut self, program: &'p Program) -> Self {
        self.add(&program.valued, Takes::Value);
        self.add(&program.package_options, Takes::Value);
        self.add(&program.flags, Takes::Nothing);
        self
    }

    fn add(&mut self, names: &'p [String], takes: Takes) {
        self.known.extend(names.iter().map(|name| (name.as_str(), takes)));
    }

    fn listed(&self, name: &str) -> Option<Takes> {
        self.known.iter().find(|(known, _)| *known == name).map(|&(_, takes)| takes)
    }

    fn takes(&self, name: &str) -> Option<Takes> {
        let is_a_flag = COMMON_FLAGS.contains(&name) || name.starts_with("--no-");
        self.listed(name).or(is_a_flag.then_some(Takes::Nothing))
    }

    /// Returns the name of the one option that `written` is, or `None` if it joins short ones.
    fn single_name(&self, written: &str) -> Option<String> {
        let bare = written.trim_start_matches('-');
        match self.dialect {
            _ if self.listed(written).is_some() => Some(written.to_owned()),
            Dialect::Posix => written.starts_with("--").then(|| written.to_owned()),
            Dialect::Gnu => written.starts_with("--").then(|| self.spelled_out(written)),
            Dialect::Go => Some(format!("-{bare}")),
            Dialect::Npm => {
                let long = format!("--{bare}");
                let is_joined = self.listed(&long).is_none()
                    && bare.chars().all(|letter| self.listed(&format!("-{letter}")).is_some());
                (!is_joined).then(|| self.spelled_out(&long))
            }
        }
    }

    /// Our lists are partial, so `start` may be all of another option's name. It is therefore never
    /// taken for a harmless flag, and for a valued option only where an ambiguous one is an error.
    fn spelled_out(&self, start: &str) -> String {
        let valued = self.known.iter().filter(|(_, takes)| *takes == Takes::Value);
        let valued = valued.map(|(name, _)| name).filter(|_| self.dialect == Dialect::Gnu);
        let mut names = self.destructive.iter().chain(valued);
        let name = names.find(|name| name.starts_with(start) && self.listed(start).is_none());
        name.map_or(start, |name| name).to_owned()
    }
}

pub enum Argument<'a> {
    /// One option, or several short ones that were joined.
    Options(Vec<Given<'a>>),
    Word {
        text: &'a str,
        may_be_a_value: bool,
    },
}

/// An option, under its listed name if it has one.
pub struct Given<'a> {
    pub name: String,
    /// For an option that is not known, this is what its value would be.
    pub value: Option<&'a str>,
    /// Whether it is a flag that is turned off, as by `=false`.
    pub is_off: bool,
    pub may_be_a_value: bool,
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub rest: &'a [&'a str],
    pub is_past_options: bool,
    follows_unknown_option: bool,
}

impl<'a> Reader<'a> {
    pub fn new(arguments: &'a [&'a str]) -> Self {
        Self { rest: arguments, is_past_options: false, follows_unknown_option: false }
    }

    pub fn next(&mut self, syntax: &Syntax) -> Option<Argument<'a>> {
        let text = self.take()?;
        let may_be_a_value = std::mem::take(&mut self.follows_unknown_option);
        // A list may hold a word that acts as an option, such as Yarn's `workspace`.
        let is_an_option =
            (text.starts_with('-') && text.len() > 1) || syntax.listed(text).is_some();
        if self.is_past_options || !is_an_option {
            return Some(Argument::Word { text, may_be_a_value });
        }
        if text == "--" {
            self.is_past_options = true;
            return Some(Argument::Options(Vec::new()));
        }
        let (written, value) = split_value(text);
        Some(Argument::Options(match syntax.single_name(written) {
            Some(name) => vec![self.option(syntax, name, value, may_be_a_value)],
            None => self.short_options(syntax, text.trim_start_matches('-'), may_be_a_value),
        }))
    }

    fn take(&mut self) -> Option<&'a str> {
        self.rest.split_off_first().copied()
    }

    fn short_options(
        &mut self,
        syntax: &Syntax,
        letters: &'a str,
        mut may_be_a_value: bool,
    ) -> Vec<Given<'a>> {
        let mut found = Vec::new();
        for (at, letter) in letters.char_indices().take_while(|(_, it)| !it.is_whitespace()) {
            let (name, rest) = (format!("-{letter}"), &letters[at + letter.len_utf8()..]);
            let takes = syntax.takes(&name);
            let takes_rest = matches!(takes, Some(Takes::Value | Takes::JoinedValue));
            if rest.is_empty() || rest.starts_with('=') || takes_rest {
                let value = (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest));
                found.push(self.option(syntax, name, value, may_be_a_value));
                break;
            }
            found.push(Given { name, value: None, is_off: false, may_be_a_value });
            may_be_a_value |= takes.is_none();
        }
        found
    }

    /// Reads an option's value from the next argument, if none is `joined` to it.
    fn option(
        &mut self,
        syntax: &Syntax,
        name: String,
        joined: Option<&'a str>,
        may_be_a_value: bool,
    ) -> Given<'a> {
        let (takes, next) = (syntax.takes(&name), self.rest.first().copied());
        let next_word = next.filter(|next| !next.starts_with('-'));
        // Where this may be no option at all, or in npm, it leaves a following option alone.
        let yields_to_options = may_be_a_value || syntax.dialect == Dialect::Npm;
        let is_npm_switch =
            syntax.dialect == Dialect::Npm && matches!(next, Some("true" | "false"));
        let value = match takes {
            _ if joined.is_some() => joined,
            Some(Takes::Value) if yields_to_options && next_word.is_none() => None,
            Some(Takes::Value) => self.take(),
            _ if is_npm_switch => self.take(),
            Some(Takes::JoinedValue | Takes::Nothing) => None,
            None => {
                self.follows_unknown_option = true;
                next_word
            }
        };
        let is_off = takes != Some(Takes::Value)
            && value.is_some_and(|value| OFF.iter().any(|off| off.eq_ignore_ascii_case(value)));
        Given { name, value, is_off, may_be_a_value }
    }
}

pub fn split_value(option: &str) -> (&str, Option<&str>) {
    option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)))
}
