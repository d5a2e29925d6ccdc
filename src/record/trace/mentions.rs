//! The paths and the programs that a tool call's input names. They are held until the run ends, and never stored.

use std::collections::BTreeSet;

use super::folders::RunFolders;
use crate::config::{Glob, Strictness};
use crate::json::Verbatim;
use crate::kind::Kind;
use crate::knowledge::is_sensitive;
use crate::path::{ancestors, resolve, short_name};

/// What stands between the words of a command, or of code.
const SEPARATORS: &str = "\"'`;|&()<>=,:\\";
const LONGEST_PATH: usize = 4096;
/// A text with more lines is a file's content, and not worth holding.
const MOST_COMMANDS: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    /// A path, or a glob.
    pattern: String,
    with_contents: bool,
    /// Whether it is the whole project, the home, or a folder above one of those.
    pub is_sweeping: bool,
}

impl Mention {
    pub fn is_exactly(&self, path: &str) -> bool {
        self.pattern == path
    }

    pub fn names(&self, path: &str) -> bool {
        // Few paths have the pattern's last plain part, and compiling it costs far more than that search.
        let end = self.pattern.rsplit(['*', '?', ']', '}']).next().unwrap_or_default();
        if !path.contains(end) {
            return false;
        }
        let glob = Glob::new(&self.pattern, Strictness::GenerousPath).ok();
        let mut named = ancestors(path).take(if self.with_contents { usize::MAX } else { 1 });
        named.any(|path| {
            path == self.pattern || glob.as_ref().is_some_and(|glob| glob.matches(path))
        })
    }
}

#[derive(Default)]
pub struct Mentions {
    pub paths: BTreeSet<Mention>,
    /// The words that would name programs, if the input were a shell's line.
    pub programs: BTreeSet<String>,
}

pub fn mentions(input: &Verbatim, folders: &RunFolders) -> Mentions {
    let mut mentions = Mentions::default();
    input.visit_strings("", &mut |_, text| {
        let words = text.split(|c: char| c.is_whitespace() || SEPARATORS.contains(c));
        let paths = words.filter(|word| may_name_a_secret(word)).chain([text]);
        mentions.paths.extend(paths.flat_map(|word| of_word(word, word == text, folders)));
        let commands = text.split(['&', ';', '|', '\n']).take(MOST_COMMANDS);
        let programs = commands.filter_map(|command| command.split_whitespace().next());
        mentions.programs.extend(programs.map(|word| short_name(word).to_owned()));
    });
    mentions
}

/// Most words of a long input are prose or code, and are not worth holding.
fn may_name_a_secret(word: &str) -> bool {
    word.starts_with(['.', '~'])
        || word.contains(['/', '*'])
        || word == "credentials"
        || is_sensitive(Kind::Write, &format!("/{word}"))
}

/// `is_whole` if the word is a value of its own, such as a tool's `path`.
fn of_word(word: &str, is_whole: bool, folders: &RunFolders) -> Vec<Mention> {
    // Stars in a row, unless they are a name of their own, are Markdown's or a patch's.
    let is_prose = word.split('/').any(|name| name.contains("**") && name != "**");
    if word.is_empty() || word.len() > LONGEST_PATH || word.contains('\n') || is_prose {
        return Vec::new();
    }
    let word = word.strip_prefix("file://").unwrap_or(word);
    let in_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| word.strip_prefix(home));
    let path = match (in_home, &folders.home) {
        (Some(rest), Some(home)) => format!("{home}/{rest}"),
        _ if word.starts_with('/') => word.to_owned(),
        _ => format!("{}/{word}", folders.work),
    };
    let pattern = resolve(&path).into_owned();
    // In a command, `.` and `~` are the business of the programs that it starts.
    let is_sweeping = folders.holds_a_root(&pattern);
    let with_contents = is_whole || !is_sweeping;
    // A relative path may start from another folder. A bare wildcard would then name every file.
    let is_relative =
        in_home.is_none() && !word.starts_with('/') && word.contains(char::is_alphanumeric);
    let anywhere = is_relative.then(|| Mention {
        pattern: format!("**/{}", resolve(word).trim_start_matches("../")),
        with_contents: false,
        is_sweeping: false,
    });
    [Mention { pattern, with_contents, is_sweeping }].into_iter().chain(anywhere).collect()
}

#[cfg(test)]
mod tests {
    use crate::json::object;

    use super::*;

    #[test]
    fn an_input_names_a_path_in_any_of_its_spellings() {
        let folders = RunFolders {
            work: "/h/w".into(),
            home: Some("/h".into()),
            tmp: "/t".into(),
            ..RunFolders::default()
        };
        let names = |input: &str| {
            mentions(&object! { "a": vec![Verbatim::from(input)] }, &folders)
                .paths
                .iter()
                .any(|it| it.names("/h/.aws/credentials"))
        };
        for input in [
            "/h/.aws/credentials",
            "~/.aws",
            "../.aws/cred*",
            "~/**/cred*",
            "~",
            "file:///h/.aws/credentials",
            "open('$HOME/.aws/credentials')",
            "cd; cat .aws/credentials",
        ] {
            assert!(names(input), "{input}");
        }
        for input in [
            "",
            ".",
            "ls ~ / *",
            "~/.awsome",
            "/h/.aws/config",
            "src/*.py",
            "A **h** note",
            "\\h*** End",
        ] {
            assert!(!names(input), "{input}");
        }
    }
}
