//! `knowledge/commands`: what a program was asked to do, in words that hold no secret.
//!
//! `program` has the keys of those files, and `arguments` tells options from words as each program
//! does. `subcommand` finds the words to keep, and `options` the options to keep with them.

mod arguments;
mod options;
mod program;
mod subcommand;
#[cfg(test)]
mod tests;

use self::options::Arguments;
use self::program::{End, Program};
use self::subcommand::Subcommand;
use super::has;
use super::interpreters::{Script, script_of};
use crate::path::without_version;

const MAX_WORD: usize = 64;
/// Stands for a word that could be a secret, or is not known to be a subcommand.
const UNKNOWN: &str = "?";

/// What a program was asked to do.
#[derive(Default)]
pub struct Asked {
    /// Such as `git push`. `python -m pip install` is two, and so is one with two destructive options.
    pub commands: Vec<String>,
    /// Whether it was only to say what it would do, or to print its help.
    pub is_a_dry_run: bool,
}

pub fn asked(name: &str, arguments: &[String]) -> Asked {
    if let Some(Script::Module { command, name, arguments }) = script_of(name, arguments) {
        let mut of_module = asked(name, arguments);
        of_module.commands.insert(0, format!("{command} {}", stored(name)));
        return of_module;
    }
    let mut first_words = program::stands_for(name).unwrap_or(vec![without_version(name)]);
    let name = first_words.remove(0);
    let Some(program) = Program::named(name) else { return Asked::default() };
    if arguments.first().is_some_and(|first| has(&program.internal, first)) {
        return Asked::default();
    }
    let arguments =
        Vec::from_iter(first_words.into_iter().chain(arguments.iter().map(String::as_str)));
    let Subcommand { words, meaning, mut packages, rest } = Subcommand::find(program, &arguments);
    let given = Arguments::read(
        program,
        &meaning,
        if program.options_anywhere { &arguments } else { rest },
    );

    let subcommand = words.join(" ");
    let mut found = Vec::new();
    if words.last().is_some_and(|last| last != UNKNOWN) {
        found.extend(given.kept().iter().map(|option| format!("{subcommand} {option}")));
    }
    if found.is_empty() && !words.is_empty() {
        found.push(subcommand);
    }
    if program.options_anywhere {
        packages.extend(given.packages());
    }
    // Each package stands where the program to run would.
    let before_program = &words[..words.len().saturating_sub(1)];
    for package in packages {
        let command = [before_program, &[stored(package).to_owned()]].concat().join(" ");
        if !found.contains(&command) {
            found.push(command);
        }
    }
    let commands = found.iter().map(|subcommand| format!("{name} {subcommand}")).collect();
    // What a script or a package makes of its options is not known.
    let runs_another = program.ends_at == End::Package || has(&program.runners, &meaning);
    Asked { commands, is_a_dry_run: given.does_nothing() && !runs_another }
}

/// Returns a stored command in each spelling that its program has for it, its own among them.
pub fn spellings(command: &str) -> Vec<String> {
    let mut found = vec![command.to_owned()];
    if let Some((name, words)) = command.split_once(' ')
        && let Some(program) = Program::named(name)
    {
        found.extend(program.spellings(words).iter().map(|words| format!("{name} {words}")));
    }
    found
}

/// Returns the words of a command before the one that could not be read, with a space after them.
pub fn known_part(command: &str) -> Option<&str> {
    command.strip_suffix(UNKNOWN).filter(|known| known.ends_with(' '))
}

/// Returns whether a rule's `glob` could match any command, or its first words.
pub fn can_be_stored(glob: &str) -> bool {
    let fixed: Vec<_> =
        glob.split(' ').take_while(|word| !word.contains(['*', '?'])).map(str::to_owned).collect();
    let Some((name, words)) = fixed.split_first() else { return true };
    let fixed = fixed.join(" ") + " ";
    // Whatever follows the fixed words, they must come back unchanged.
    let endings = [&["x", "x"][..], &["-m", "x"], &["list"], &["push", "-f"]];
    endings.iter().any(|ending| {
        let arguments: Vec<_> =
            words.iter().cloned().chain(ending.iter().map(|&word| word.to_owned())).collect();
        asked(name, &arguments)
            .commands
            .iter()
            .any(|command| format!("{command} ").starts_with(&fixed))
    })
}

/// Returns a word without a package's version or extras. A script's name may hold `:`.
fn stored(word: &str) -> &str {
    let version = word.char_indices().find(|&(at, c)| "=<>~![".contains(c) || (c == '@' && at > 0));
    let (name, version) = word.split_at(version.map_or(word.len(), |(at, _)| at));
    let is_plain =
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"@/._-:".contains(&byte));
    // Such a word is a URL, a login or an alias, and what follows its `@` says what it is.
    let is_address = word.contains("//")
        || version.contains([':', '/'])
        || (name.contains(':') && !version.is_empty());
    if is_plain && !is_address && (1..=MAX_WORD).contains(&name.len()) { name } else { UNKNOWN }
}
