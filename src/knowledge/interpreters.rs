//! `knowledge/interpreters.toml`: which code a shell or an interpreter is given to run.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{has, load};
use crate::path::without_version;

static INTERPRETERS: LazyLock<BTreeMap<String, Interpreter>> = load!("interpreters.toml");

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Interpreter {
    names: Vec<String>,
    /// A program whose name starts with one of these is this interpreter too.
    name_starts: Vec<String>,
    /// The options that give the code itself.
    inline: Vec<String>,
    /// The options that take a value.
    valued: Vec<String>,
    /// The short option that names an installed module to run.
    module: Option<String>,
    /// A shell takes no value joined to its option, and after `-s` it reads its standard input.
    is_shell: bool,
}

/// Where an interpreter takes its code from, unless that is an argument.
#[derive(Debug, PartialEq, Eq)]
pub enum Script<'a> {
    Path(&'a str),
    StandardInput,
    /// `command` is as it is stored, such as `python -m`.
    Module {
        command: String,
        name: &'a str,
        arguments: &'a [String],
    },
}

pub fn is_shell(name: &str) -> bool {
    INTERPRETERS.values().any(|known| known.is_shell && has(&known.names, name))
}

/// `name` is the program's, which may end in a version.
pub fn script_of<'a>(name: &str, arguments: &'a [String]) -> Option<Script<'a>> {
    let name = without_version(name);
    let interpreter = INTERPRETERS.values().find(|known| {
        has(&known.names, name) || known.name_starts.iter().any(|start| name.starts_with(start))
    })?;
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match argument.as_str() {
            "--" => {
                return Some(arguments.next().map_or(Script::StandardInput, |it| Script::Path(it)));
            }
            "-" => break,
            "--version" | "--help" => return None,
            long if long.starts_with("--") => {
                if has(&interpreter.inline, long.split('=').next()?) {
                    return None;
                } else if has(&interpreter.valued, long) {
                    arguments.next();
                }
            }
            short if short.starts_with(['-', '+']) => {
                for (at, letter) in short.char_indices().skip(1) {
                    let (option, joined) = (format!("-{letter}"), &short[at + letter.len_utf8()..]);
                    let takes_next = joined.is_empty() || interpreter.is_shell;
                    if has(&interpreter.inline, &option) {
                        return None;
                    } else if interpreter.module.as_ref() == Some(&option) {
                        let command = format!("{name} {option}");
                        let name = if takes_next { arguments.next()? } else { joined };
                        return Some(Script::Module {
                            command,
                            name,
                            arguments: arguments.as_slice(),
                        });
                    } else if interpreter.is_shell && letter == 's' && !joined.contains('c') {
                        return Some(Script::StandardInput);
                    } else if has(&interpreter.valued, &option) {
                        if !takes_next {
                            break;
                        }
                        arguments.next();
                    }
                }
            }
            path => return Some(Script::Path(path)),
        }
    }
    Some(Script::StandardInput)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_is_the_first_word_that_is_no_option() {
        let path = |path| Some(Script::Path(path));
        let cases = [
            ("bash -euo pipefail +x a.sh b", path("a.sh")),
            ("sh -ec a.sh", None),
            ("sh -s a", Some(Script::StandardInput)),
            ("dash", Some(Script::StandardInput)),
            ("python3.12 -BW ignore -Xutf8 a.py", path("a.py")),
            ("python -uc pass a.py", None),
            ("node --require x --no-warnings -- a.js", path("a.js")),
            ("node --eval=1 a.js", None),
            ("perl -Mre -w a.pl", path("a.pl")),
            ("ld-linux-x86-64.so.2 --library-path x a", path("a")),
            ("cat a.sh", None),
        ];
        for (line, expected) in cases {
            let words = Vec::from_iter(line.split(' ').map(str::to_owned));
            assert_eq!(script_of(&words[0], &words[1..]), expected, "{line}");
        }
    }
}
