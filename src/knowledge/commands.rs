//! `knowledge/commands`: finds a program's subcommand among its arguments. Of its options only the
//! destructive ones are kept, and never a value. `docs/recording.md` has those files in words.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::interpreters::{Script, script_of};
use super::{COMMAND_FILES, has, parse};
use crate::path::without_version;

const MAX_WORD: usize = 64;
/// Stands for a word that could be a secret, or is not known to be a subcommand.
const UNKNOWN: &str = "?";
/// The options that take no value in any program.
const COMMON_FLAGS: [&str; 8] =
    ["--", "--quiet", "--silent", "--verbose", "--debug", "--offline", "--yes", "--json"];

static PROGRAMS: LazyLock<BTreeMap<String, Program>> = LazyLock::new(|| {
    COMMAND_FILES.iter().flat_map(|(name, text)| parse::<BTreeMap<_, _>>(name, text)).collect()
});

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Program {
    ends_at: End,
    /// With `ends_at = "verb"`, a subcommand ends in one of these, alone or before a `-`.
    verbs: Vec<String>,
    /// The subcommands that take one more word.
    groups: Vec<String>,
    /// Whether an option after a group's word ends the subcommand.
    options_end_groups: bool,
    /// First arguments with which it starts a helper of its own. They are no subcommand.
    internal: Vec<String>,
    /// First words that are the whole subcommand.
    whole: Vec<String>,
    /// The options that can come before the subcommand, and take the next argument.
    valued: Vec<String>,
    /// Those that take none.
    flags: Vec<String>,
    /// Those whose value is a package to run.
    package_options: Vec<String>,
    /// Whether a long option may be cut short.
    shortens_options: bool,
    /// A program whose name starts so runs the subcommand that is the rest of its name.
    helper_prefix: Option<String>,
    /// The subcommand that calls an HTTP API. It is stored with the method, unless that is GET.
    calls_an_api: Option<String>,
    destructive: Vec<Destructive>,
}

/// Where a subcommand ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum End {
    #[default]
    FirstWord,
    SecondWord,
    Verb,
    Option,
}

/// An option that makes a subcommand destructive, and is stored with it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Destructive {
    subcommand: String,
    option: String,
    /// The other options that have its effect.
    #[serde(default)]
    also: Vec<String>,
    /// How an argument starts that has its effect.
    argument_start: Option<char>,
}

/// Returns what a program was asked to do, such as `git push`. `python -m pip install` is two
/// commands.
pub fn commands(name: &str, arguments: &[String]) -> Vec<String> {
    for (family, program) in &*PROGRAMS {
        if let Some(word) = program.helper_prefix.as_ref().and_then(|it| name.strip_prefix(it)) {
            return vec![format!("{family} {}", stored(word))];
        }
    }
    if let Some(Script::Module { command, name, arguments }) = script_of(name, arguments) {
        return [vec![format!("{command} {}", stored(name))], commands(name, arguments)].concat();
    }
    let name = without_version(name);
    let Some(program) = PROGRAMS.get(name) else { return Vec::new() };
    if arguments.first().is_some_and(|first| has(&program.internal, first)) {
        return Vec::new();
    }
    let Subcommand { words, packages, rest } = program.subcommand(arguments);
    let subcommand = words.join(" ");
    let mut found = Vec::new();
    for destructive in &program.destructive {
        if destructive.subcommand == subcommand && program.has_option(destructive, rest) {
            found.push(format!("{subcommand} {}", destructive.option));
        }
    }
    if program.calls_an_api.as_ref() == Some(&subcommand) && http_method(rest) != "GET" {
        found.push(format!("{subcommand} --method {}", http_method(rest)));
    }
    if found.is_empty() && !words.is_empty() {
        found.push(subcommand);
    }
    // Each package stands where the program to run would.
    let before_program = &words[..words.len().saturating_sub(1)];
    found.extend(packages.iter().map(|package| [before_program, &[package]].concat().join(" ")));
    found.iter().map(|subcommand| format!("{name} {subcommand}")).collect()
}

/// Returns the method that an option gives. With none, an option that sends a body makes it POST.
fn http_method(arguments: &[String]) -> &'static str {
    let value_at = |at: usize| {
        let joined = ["--method", "-X", "-m"]
            .iter()
            .find_map(|option| arguments[at].strip_prefix(option))?;
        if joined.is_empty() {
            arguments.get(at + 1).map(String::as_str)
        } else {
            Some(joined.trim_start_matches('='))
        }
    };
    let sends_a_body = |argument: &String| {
        ["-f", "-F", "--field", "--raw-field", "--input"]
            .iter()
            .any(|option| argument.starts_with(option))
    };
    match (0..arguments.len()).rev().find_map(value_at) {
        Some(given) => ["GET", "POST", "PUT", "PATCH", "DELETE"]
            .into_iter()
            .find(|method| method.eq_ignore_ascii_case(given))
            .unwrap_or(UNKNOWN),
        None if arguments.iter().any(sends_a_body) => "POST",
        None => "GET",
    }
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
        commands(name, &arguments).iter().any(|command| format!("{command} ").starts_with(&fixed))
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

#[derive(Default)]
struct Subcommand<'a> {
    words: Vec<&'a str>,
    packages: Vec<&'a str>,
    /// The arguments after the first word.
    rest: &'a [String],
}

impl Program {
    fn has_option(&self, destructive: &Destructive, arguments: &[String]) -> bool {
        let spells = |argument: &str, spelling: &str| {
            let option = argument.split('=').next().unwrap_or_default();
            let is_shortened = self.shortens_options
                && option.len() > 2
                && option.starts_with("--")
                && spelling.starts_with(option);
            let is_joined = spelling.len() == 2
                && !option.starts_with("--")
                && option.starts_with('-')
                && option.contains(&spelling[1..]);
            option == spelling || is_shortened || is_joined
        };
        let spellings = || destructive.also.iter().chain([&destructive.option]);
        let mut options = arguments.iter().take_while(|argument| *argument != "--");
        options.any(|option| spellings().any(|spelling| spells(option, spelling)))
            || destructive.argument_start.is_some_and(|start| {
                arguments.iter().any(|argument| argument.len() > 1 && argument.starts_with(start))
            })
    }

    fn subcommand<'a>(&self, arguments: &'a [String]) -> Subcommand<'a> {
        let mut found = Subcommand::default();
        let mut arguments = arguments.iter();
        // The word after an option that is not in the table may be that option's value.
        let mut may_be_a_value = false;
        while let Some(argument) = arguments.next() {
            let (option, value) = argument
                .split_once('=')
                .map_or((&argument[..], None), |(option, value)| (option, Some(value)));
            if ["--help", "--version"].contains(&argument.as_str()) {
                return found;
            } else if has(&self.package_options, option) {
                found
                    .packages
                    .extend(value.or_else(|| arguments.next().map(String::as_str)).map(stored));
                may_be_a_value = false;
            } else if has(&self.valued, argument) {
                arguments.next();
                may_be_a_value = false;
            } else if argument.starts_with(['-', '+']) {
                if !found.words.is_empty()
                    && (self.ends_at == End::Option || self.options_end_groups)
                {
                    return found;
                }
                may_be_a_value = !self.stands_alone(argument);
            } else {
                if found.words.is_empty() {
                    found.rest = arguments.as_slice();
                }
                found.words.push(if may_be_a_value { UNKNOWN } else { stored(argument) });
                if self.is_whole(&found.words) {
                    return found;
                }
            }
        }
        // With no verb, any word after the second may be a name.
        if self.ends_at == End::Verb && found.words.len() > 2 {
            found.words.splice(2.., [UNKNOWN]);
        }
        found
    }

    fn is_whole(&self, words: &[&str]) -> bool {
        let last = words[words.len() - 1];
        let is_deep_enough = match self.ends_at {
            End::FirstWord => true,
            End::SecondWord => words.len() > 1,
            End::Verb => {
                words.len() > 1 && has(&self.verbs, last.split('-').next().unwrap_or(last))
            }
            End::Option => false,
        };
        last == UNKNOWN
            || has(&self.whole, words[0])
            || (is_deep_enough && !has(&self.groups, &words.join(" ")))
    }

    /// Returns whether an option is known to leave the next argument alone.
    fn stands_alone(&self, option: &str) -> bool {
        let is_short = !option.starts_with("--") && option.len() > 2;
        let has_its_value = option.contains('=')
            || (is_short && option.get(..2).is_some_and(|start| has(&self.valued, start)));
        let is_joined_flags =
            is_short && option[1..].chars().all(|letter| has(&self.flags, &format!("-{letter}")));
        has_its_value
            || is_joined_flags
            || option.starts_with('+')
            || option.starts_with("--no-")
            || has(&self.flags, option)
            || COMMON_FLAGS.contains(&option)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_and_their_values_are_skipped() {
        let cases = [
            ("git -C x -c a=b --no-pager push -u origin", "git push"),
            ("git push -uf origin", "git push --force"),
            ("git push origin +main :old", "git push --force; git push --delete"),
            ("git push --force-w=main", "git push --force"),
            ("git push --del origin x", "git push --delete"),
            ("git push --follow-tags --dry-run origin a:b :", "git push"),
            ("git reset --hard -- x", "git reset --hard"),
            ("git clean -n -- -f", "git clean"),
            ("git stash -m s3cret", "git stash"),
            ("git stash drop", "git stash drop"),
            ("gh api -XDELETE repos/o/r", "gh api --method DELETE"),
            ("gh api repos/o/r -f a=b", "gh api --method POST"),
            ("gh api --method=get repos/o/r -f a=b", "gh api"),
            ("yarn workspace a publish", "yarn publish"),
            ("npx -c rimraf", "npx rimraf"),
            (
                "gcloud --project p compute instances delete s3cret",
                "gcloud compute instances delete",
            ),
            ("gcloud run deploy s3cret", "gcloud run deploy"),
            (
                "gcloud iam service-accounts add-iam-policy-binding s3cret",
                "gcloud iam service-accounts add-iam-policy-binding",
            ),
            ("gcloud compute instances frob s3cret", "gcloud compute instances ?"),
            ("az storage blob delete --name s3cret", "az storage blob delete"),
            ("npm run -s deploy:prod -- x", "npm run deploy:prod"),
            ("yarn test:unit", "yarn test:unit"),
            ("uvx ruff==1.0 check", "uvx ruff"),
            ("uvx --from other[cli]>=1 ruff", "uvx ruff; uvx other"),
            ("uv tool run ruff@1", "uv tool run ruff"),
            ("npx -y @scope/server@1.2 /data", "npx @scope/server"),
            ("npx a@npm:b", "npx ?"),
            ("npx https://me:pw@host/a.tgz", "npx ?"),
            ("kubectl --warnings-as-errors delete pod", "kubectl delete"),
            ("terraform apply -destroy", "terraform apply -destroy"),
            ("git --git-dir=x --version s3cret", ""),
            ("git-upload-pack /a/repository", "git upload-pack"),
            ("git --new-option s3cret push", "git ?"),
            ("git päsh", "git ?"),
            ("aws --profile p s3 --region r rm s3://b/k", "aws s3 rm"),
            ("gh -R o/r pr merge 7", "gh pr merge"),
            ("gh api repos/o/r", "gh api"),
            ("cargo +nightly -vv build", "cargo build"),
            ("docker -H host container rm x", "docker container rm"),
            ("kubectl -nprod delete pod x", "kubectl delete"),
            ("npx -y @scope/server /data", "npx @scope/server"),
            ("pip3.12 -q install x", "pip install"),
            ("python3 -W ignore -um http.server 80", "python -m http.server"),
            ("python -mpip install x", "python -m pip; pip install"),
            ("python agent.py -m x", ""),
            ("python -c pass -m x", ""),
            ("ls push", ""),
        ];
        for (line, expected) in cases {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(commands(&words[0], &words[1..]).join("; "), expected, "{line}");
        }
    }

    #[test]
    fn the_manual_names_every_program() {
        let manual = include_str!("../../docs/recording.md");
        for (name, program) in &*PROGRAMS {
            assert!(manual.contains(&format!("`{name}`")), "{name}");
            for Destructive { subcommand, option, .. } in &program.destructive {
                assert!(manual.contains(&format!("`{name} {subcommand} {option}`")), "{option}");
            }
        }
    }
}
