//! The keys of the files in `knowledge/commands`, where each table is a program.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::knowledge::{COMMAND_FILES, has, parse};

pub static PROGRAMS: LazyLock<BTreeMap<String, Program>> = LazyLock::new(|| {
    COMMAND_FILES.iter().flat_map(|(name, text)| parse::<BTreeMap<_, _>>(name, text)).collect()
});

/// Outside `aliases`, a subcommand is written in its main spelling.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    /// Other programs that take the same arguments. Each is stored under its own name.
    pub alike: Vec<String>,
    /// Programs that are stored as the command that they stand for.
    pub shortcuts: BTreeMap<String, String>,
    /// A program whose name starts so runs the subcommand that is the rest of its name.
    pub helper_prefix: Option<String>,
    /// First arguments with which it starts a helper of its own. They are no subcommand.
    pub internal: Vec<String>,

    pub ends_at: End,
    /// The subcommands that need one more word.
    pub groups: Vec<String>,
    /// The subcommands whose next word names a script or a package, and is their last.
    pub runners: Vec<String>,
    /// The subcommands that are complete. One that is in no list may be a group that we do not
    /// know, and keeps a verb that follows it.
    pub whole: Vec<String>,
    /// The other spellings of each subcommand. Those of `""` only lead to the subcommand.
    pub aliases: BTreeMap<String, Vec<String>>,
    /// Whether the first word may be cut short, or be written in camel case.
    pub shortens_subcommands: bool,

    pub dialect: Dialect,
    /// Whether a subcommand's options may come before it, and the program's after it.
    pub options_anywhere: bool,
    /// The options that can come before the subcommand, and take a value.
    pub valued: Vec<String>,
    /// Those that take none.
    pub flags: Vec<String>,
    /// Those whose value is a package to run.
    pub package_options: Vec<String>,
    pub options: Vec<Options>,
}

/// Where a subcommand ends, unless a list says otherwise.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    #[default]
    FirstWord,
    SecondWord,
    Verb,
    Option,
    /// The first word names a package to run.
    Package,
}

/// How options are written. In each, `--name=value` gives a value and `--` ends the options.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    /// `-ab` is `-a -b`, or `-a b` if `-a` takes a value.
    #[default]
    Posix,
    /// As `posix`, and a long option may be cut short: Git, argparse and `getopt_long`.
    Gnu,
    /// A name follows one dash or two, and is listed with one.
    Go,
    /// A name follows any number of dashes and may be cut short. A flag takes `true` or `false`.
    Npm,
}

/// The options of some subcommands.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Those subcommands. With none, the options are of every subcommand.
    pub of: Vec<String>,
    pub valued: Vec<String>,
    /// The options that take a value only if it is joined to them.
    pub joined: Vec<String>,
    pub flags: Vec<String>,
    pub package_options: Vec<String>,
    /// Whether the options end at the first word, after which they are another program's.
    pub end_at_a_word: bool,
    /// Each option that is stored with the subcommand, and what else has its effect. A name may end
    /// in `*`. After `=` comes a regular expression for the value, and with no dash, for a word.
    pub destructive: BTreeMap<String, Vec<String>>,
    /// The options with which nothing is done, so that no other is destructive.
    pub dry_run: Vec<String>,
    /// The options that give the method of an HTTP request. It is stored, unless it only reads.
    pub method: Vec<String>,
    /// The options that send a body, and so make the default method POST.
    pub body: Vec<String>,
}

/// Returns the program and the first words that a shortcut or a helper stands for.
pub fn stands_for(name: &str) -> Option<Vec<&str>> {
    PROGRAMS.iter().find_map(|(family, program)| match program.shortcuts.get(name) {
        Some(command) => Some(command.split(' ').collect()),
        None => Some(vec![family.as_str(), name.strip_prefix(program.helper_prefix.as_ref()?)?]),
    })
}

impl Program {
    pub fn named(name: &str) -> Option<&'static Self> {
        PROGRAMS.get(name).or_else(|| PROGRAMS.values().find(|program| has(&program.alike, name)))
    }

    pub fn options_of(&self, subcommand: &str) -> Vec<&Options> {
        self.options.iter().filter(|it| it.of.is_empty() || has(&it.of, subcommand)).collect()
    }

    /// Returns the main spelling of a subcommand with one more word.
    pub fn meaning(&self, subcommand: &str, word: &str) -> String {
        let longer = format!("{subcommand} {word}").trim_start().to_owned();
        let main = self.aliases.iter().find(|(_, aliases)| has(aliases, &longer));
        main.map_or(longer, |(main, _)| main.clone())
    }

    pub fn lists(&self, subcommand: &str) -> bool {
        [&self.groups, &self.runners, &self.whole].iter().any(|list| has(list, subcommand))
    }

    /// Returns the main spelling of these words, and each that an alias gives.
    pub fn spellings(&self, words: &str) -> Vec<String> {
        let main = words.split(' ').fold(String::new(), |so_far, word| self.meaning(&so_far, word));
        let mut found = Vec::new();
        for (subcommand, aliases) in &self.aliases {
            if let Some(rest) = main.strip_prefix(subcommand)
                && (rest.is_empty() || rest.starts_with(' '))
            {
                found.extend(aliases.iter().map(|alias| format!("{alias}{rest}")));
            }
        }
        found.push(main);
        found
    }

    /// Returns the one listed first word that `word` is short for.
    pub fn spelled_out(&self, word: &str) -> Option<&str> {
        let in_lower_case = |letter: char| match letter {
            'A'..='Z' => format!("-{}", letter.to_ascii_lowercase()),
            _ => letter.to_string(),
        };
        let start = String::from_iter(word.chars().map(in_lower_case));
        let lists = [&self.groups, &self.runners, &self.whole].into_iter();
        let names = lists.chain(self.aliases.values()).flatten().map(String::as_str);
        let names = Vec::from_iter(names.filter(|it| it.starts_with(&start) && !it.contains(' ')));
        match names[..] {
            [only] => Some(only),
            _ => names.into_iter().find(|name| *name == start),
        }
    }
}

impl Options {
    /// Returns every way to write a destructive option.
    pub fn destructive_spellings(&self) -> impl Iterator<Item = &String> {
        self.destructive.iter().flat_map(|(option, others)| others.iter().chain([option]))
    }
}
