//! Finds a program's subcommand among its arguments. Of its options only the destructive ones are
//! kept, and never a value.

mod table;

use self::table::{API_COMMANDS, DESTRUCTIVE, Depth, Destructive, PROGRAMS, Program, VERBS};
use crate::path::without_version;

const MAX_WORD: usize = 64;
/// Stands for a word that could be a secret, or is not known to be a subcommand.
pub const UNKNOWN: &str = "?";

/// What a program was asked to do, such as `git push`. `python -m pip install` is two commands.
pub fn commands(name: &str, arguments: &[String]) -> Vec<String> {
    if let Some(helper) = name.strip_prefix("git-") {
        return vec![format!("git {}", stored(helper))];
    }
    let name = without_version(name);
    if name == "python" || name == "pypy" {
        let Some((module, rest)) = python_module(arguments) else { return Vec::new() };
        return [format!("python -m {}", stored(module))]
            .into_iter()
            .chain(commands(module, rest))
            .collect();
    }
    let Some(program) = PROGRAMS.iter().find(|program| program.name == name) else {
        return Vec::new();
    };
    let Found { words, packages, rest } = program.subcommand(arguments);
    let command = |words: &[&str]| [&[name], words].concat().join(" ");
    // Each package stands where the program to run would.
    let before_program = &words[..words.len().saturating_sub(1)];
    let mut commands = Vec::from_iter(
        packages.iter().map(|package| command(&[before_program, &[package]].concat())),
    );
    if !words.is_empty() {
        let plain = command(&words);
        let marks =
            DESTRUCTIVE.iter().filter(|option| option.command == plain && option.is_among(rest));
        let mut marked =
            Vec::from_iter(marks.map(|option| format!("{plain} {}", option.stored_as)));
        let method = API_COMMANDS
            .contains(&&*plain)
            .then(|| http_method(rest))
            .filter(|method| *method != "GET");
        marked.extend(method.map(|method| format!("{plain} --method {method}")));
        commands.splice(0..0, if marked.is_empty() { vec![plain] } else { marked });
    }
    commands
}

/// The method that an option gives. With none, an option that sends a body makes it POST.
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

/// The words of a command before the one that could not be read, with a space after them.
pub fn known_part(command: &str) -> Option<&str> {
    command.strip_suffix(UNKNOWN).filter(|known| known.ends_with(' '))
}

/// Whether a recorder without `details` could have stored `earlier` for what is now `command`.
pub fn may_have_been(earlier: &str, command: &str) -> bool {
    let earlier = known_part(earlier).map_or(earlier, str::trim_end);
    let is_start = |start: &str, whole: &str, next| {
        whole.strip_prefix(start).is_some_and(|rest| rest.starts_with(next))
    };
    let runs_packages = command.split(' ').next() == earlier.split(' ').next()
        && (command.starts_with("npx ") || command.starts_with("uvx "));
    is_start(earlier, command, ' ') || runs_packages
}

/// Whether a rule's `glob` could match any command, or its first words.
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

/// A word without a package's version or extras. A script's name may hold `:`.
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

/// The module after `-m`, and its arguments. Python's short options may be joined, as in `-um`.
fn python_module(mut arguments: &[String]) -> Option<(&str, &[String])> {
    loop {
        let (argument, rest) = arguments.split_first()?;
        arguments = rest;
        let letters =
            argument.strip_prefix('-').filter(|letters| !letters.is_empty() && *letters != "-")?;
        let with_value = letters
            .match_indices(['c', 'm', 'W', 'X'])
            .next()
            .filter(|_| !letters.starts_with('-'));
        let Some((at, option)) = with_value else { continue };
        let mut value = &letters[at + 1..];
        if value.is_empty() {
            let (next, rest) = arguments.split_first()?;
            (value, arguments) = (next, rest);
        }
        match option {
            "m" => return Some((value, arguments)),
            "c" => return None,
            _ => {}
        }
    }
}

fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

struct Found<'a> {
    words: Vec<&'a str>,
    packages: Vec<&'a str>,
    /// The arguments after the first word.
    rest: &'a [String],
}

impl Destructive {
    fn is_among(&self, arguments: &[String]) -> bool {
        let is_git = self.command.starts_with("git ");
        let spells = |argument: &str, spelling: &str| {
            let option = argument.split('=').next().unwrap_or_default();
            let is_shortened = is_git
                && option.len() > 2
                && option.starts_with("--")
                && spelling.starts_with(option);
            let is_joined = spelling.len() == 2
                && !option.starts_with("--")
                && option.starts_with('-')
                && option.contains(&spelling[1..]);
            option == spelling || is_shortened || is_joined
        };
        let mut options = arguments.iter().take_while(|argument| *argument != "--");
        options.any(|option| self.spellings.split(' ').any(|spelling| spells(option, spelling)))
            || self.argument_start.is_some_and(|start| {
                arguments.iter().any(|argument| argument.len() > 1 && argument.starts_with(start))
            })
    }
}

impl Program {
    fn subcommand<'a>(&self, arguments: &'a [String]) -> Found<'a> {
        let mut found = Found { words: Vec::new(), packages: Vec::new(), rest: &[] };
        let mut arguments = arguments.iter();
        // The word after an option that is not in the table may be that option's value.
        let mut may_be_a_value = false;
        while let Some(argument) = arguments.next() {
            let (option, value) = argument
                .split_once('=')
                .map_or((&argument[..], None), |(option, value)| (option, Some(value)));
            if ["--help", "--version"].contains(&argument.as_str()) {
                return found;
            } else if lists(self.packages, option) {
                found
                    .packages
                    .extend(value.or_else(|| arguments.next().map(String::as_str)).map(stored));
                may_be_a_value = false;
            } else if lists(self.valued, argument) {
                arguments.next();
                may_be_a_value = false;
            } else if argument.starts_with(['-', '+']) {
                if self.ends_at_option(&found.words) {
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
        if matches!(self.depth, Depth::ToVerb) && found.words.len() > 2 {
            found.words.splice(2.., [UNKNOWN]);
        }
        found
    }

    /// After `git stash` or `git remote`, an option belongs to what the command does with no word.
    fn ends_at_option(&self, words: &[&str]) -> bool {
        !words.is_empty() && (matches!(self.depth, Depth::ToOption) || self.name == "git")
    }

    fn is_whole(&self, words: &[&str]) -> bool {
        let last = words[words.len() - 1];
        let is_deep_enough = match self.depth {
            Depth::Words(count) => words.len() >= count,
            Depth::ToVerb => {
                words.len() > 1 && lists(VERBS, last.split('-').next().unwrap_or(last))
            }
            Depth::ToOption => false,
        };
        let goes_deeper =
            self.deeper.split(", ").any(|group| group.split(' ').eq(words.iter().copied()));
        last == UNKNOWN || lists(self.whole, words[0]) || (is_deep_enough && !goes_deeper)
    }

    fn stands_alone(&self, option: &str) -> bool {
        let is_short = !option.starts_with("--") && option.len() > 2;
        let has_its_value = option.contains('=')
            || (is_short && option.get(..2).is_some_and(|start| lists(self.valued, start)));
        let is_joined_flags =
            is_short && option[1..].chars().all(|letter| lists(self.flags, &format!("-{letter}")));
        has_its_value
            || is_joined_flags
            || option.starts_with('+')
            || option.starts_with("--no-")
            || lists(self.flags, option)
            || lists(table::COMMON_FLAGS, option)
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
        let manual = include_str!("../../../docs/recording.md");
        for program in PROGRAMS {
            assert!(manual.contains(&format!("`{}`", program.name)), "{}", program.name);
        }
        for Destructive { command, stored_as, .. } in DESTRUCTIVE {
            assert!(manual.contains(&format!("`{command} {stored_as}`")), "{command}");
        }
    }
}
