//! Finds the file that a shell or an interpreter is given to run.

use crate::path::without_version;

/// Where an interpreter takes its code from, if that may be a file.
#[derive(Debug, PartialEq, Eq)]
pub enum Script<'a> {
    Path(&'a str),
    StandardInput,
}

struct Interpreter {
    names: &'static [&'static str],
    /// The short options that give the code itself.
    inline: &'static str,
    /// The short options that take a value.
    valued: &'static str,
    /// The same for long options, with spaces between them.
    long_inline: &'static str,
    long_valued: &'static str,
}

const PLAIN: Interpreter =
    Interpreter { names: &[], inline: "", valued: "", long_inline: "", long_valued: "" };
const INTERPRETERS: [Interpreter; 8] = [
    Interpreter {
        names: &["sh", "ash", "bash", "dash", "ksh", "mksh", "zsh", "fish"],
        inline: "c",
        valued: "oO",
        long_inline: "--command",
        long_valued: "--rcfile --init-file",
    },
    Interpreter {
        names: &["python", "pypy"],
        inline: "cm",
        valued: "WX",
        long_valued: "--check-hash-based-pycs",
        ..PLAIN
    },
    Interpreter {
        names: &["node", "nodejs", "tsx"],
        inline: "ep",
        valued: "rC",
        long_inline: "--eval --print --run --test",
        long_valued: "--require --import --loader --experimental-loader --conditions --env-file --input-type --title",
    },
    Interpreter { names: &["perl"], inline: "eE", valued: "IMm", ..PLAIN },
    Interpreter { names: &["ruby"], inline: "e", valued: "IrCE", ..PLAIN },
    Interpreter { names: &["php"], inline: "rS", valued: "cdz", ..PLAIN },
    Interpreter {
        names: &["lua", "luajit", "Rscript", "tclsh"],
        inline: "e",
        valued: "l",
        ..PLAIN
    },
    Interpreter {
        names: &["ld.so", "ld-linux", "ld-musl"],
        long_valued: "--library-path --preload --argv0 --audit",
        ..PLAIN
    },
];

/// `name` is the program's, which may end in a version.
pub fn script_of<'a>(name: &str, arguments: &'a [String]) -> Option<Script<'a>> {
    let name = without_version(name);
    let is_it =
        |known: &&str| name == *known || (known.starts_with("ld-") && name.starts_with(known));
    let interpreter =
        INTERPRETERS.iter().find(|interpreter| interpreter.names.iter().any(is_it))?;
    let is_shell = interpreter.names.contains(&"sh");
    let lists = |list: &str, option: &str| list.split(' ').any(|listed| listed == option);
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(argument) = arguments.next() {
        let takes_next = match argument {
            "--" => return Some(arguments.next().map_or(Script::StandardInput, Script::Path)),
            "-" => break,
            "--version" | "--help" => return None,
            long if long.starts_with("--")
                && lists(interpreter.long_inline, long.split('=').next()?) =>
            {
                return None;
            }
            long if long.starts_with("--") => lists(interpreter.long_valued, long),
            short if short.starts_with(['-', '+']) => {
                // What follows an option that takes a value is that value.
                let valued = short.find(|letter| interpreter.valued.contains(letter));
                let letters = &short[..valued.filter(|_| !is_shell).unwrap_or(short.len())];
                if letters.contains(|letter| interpreter.inline.contains(letter)) {
                    return None;
                }
                if is_shell && letters.contains('s') {
                    break;
                }
                valued.is_some_and(|at| is_shell || at + 1 == short.len())
            }
            path => return Some(Script::Path(path)),
        };
        if takes_next {
            arguments.next();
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
            ("python -um pytest a.py", None),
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
