//! Shell lines: a scenario's `run` or the Action's as a command, and a command to show as a line.

use std::ffi::{OsStr, OsString};

use crate::config::Relayed;

/// Words that only a shell can run.
const SHELL_WORDS: &str =
    ". : builtin cd command eval exec exit export set source time trap ulimit umask unset";

type Variables = [(OsString, OsString)];

pub fn in_a_shell(line: &str) -> Vec<OsString> {
    ["bash", "-eo", "pipefail", "-c", line].map(OsString::from).into()
}

/// Returns one line of parts that are quoted already, without the empty ones.
pub fn line(parts: &[&str]) -> String {
    Vec::from_iter(parts.iter().copied().filter(|part| !part.is_empty())).join(" ")
}

/// Returns a plain line's own words. A shell in front would be a program that the agent never
/// started.
pub fn command_of(line: &str, variables: &Variables, relays: &[Relayed]) -> Vec<OsString> {
    // A relayed variable gets its value only when the command starts, so a shell must fill it in.
    let mut variables = variables.to_vec();
    variables.retain(|(name, _)| relays.iter().all(|relay| *name != *relay.variable));
    let is_a_program = |first: &OsString| {
        !first.as_encoded_bytes().contains(&b'=')
            && !SHELL_WORDS.split(' ').any(|word| first == word)
    };
    let words = plain_words(line.trim_end(), &variables)
        .filter(|words| words.first().is_some_and(is_a_program));
    words.unwrap_or_else(|| in_a_shell(line))
}

/// Returns the words, if a shell would only split the line, take off its quotes, and fill in each
/// `"$NAME"`.
fn plain_words(line: &str, variables: &Variables) -> Option<Vec<OsString>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<OsString>, None);
    let mut rest = line;
    while let Some(c) = take_char(&mut rest) {
        let mut buffer = [0; 4];
        let text: &OsStr = match (quote, c) {
            (None, ' ') => {
                words.extend(word.take());
                continue;
            }
            (None, '\'' | '"') | (Some('\''), '\'') | (Some('"'), '"') => {
                quote = quote.xor(Some(c));
                "".as_ref()
            }
            (None | Some('"'), '\\') if rest.starts_with('\n') => {
                take_char(&mut rest);
                continue;
            }
            (None, '\\') => (*take_char(&mut rest)?.encode_utf8(&mut buffer)).as_ref(),
            (Some('"'), '\\') if rest.starts_with(['"', '\\', '$', '`']) => {
                (*take_char(&mut rest)?.encode_utf8(&mut buffer)).as_ref()
            }
            (Some('"'), '$') => take_variable(&mut rest, variables)?,
            (Some('"'), '`') => return None,
            (None, _) if !c.is_alphanumeric() && !"_./:@%+,=-".contains(c) => return None,
            _ => (*c.encode_utf8(&mut buffer)).as_ref(),
        };
        word.get_or_insert_default().push(text);
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

fn take_char(rest: &mut &str) -> Option<char> {
    let c = rest.chars().next()?;
    *rest = &rest[c.len_utf8()..];
    Some(c)
}

/// Returns the value of the `NAME` or `{NAME}` that the text starts with, if it is set.
fn take_variable<'v>(rest: &mut &str, variables: &'v Variables) -> Option<&'v OsStr> {
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
    let (name, after) =
        rest.strip_prefix('{').map_or(Some(rest.split_at(end)), |inner| inner.split_once('}'))?;
    *rest = after;
    variables.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_os_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Vec<OsString> {
        command_of(line, &[("KEY".into(), "a b".into())], &[])
    }

    #[test]
    fn a_plain_line_needs_no_shell() {
        let line = r#"claude  -p 'Fix "it" ($1)' --key="$KEY" "${KEY}x\"\n" '' a\ b "#;
        let words = ["claude", "-p", "Fix \"it\" ($1)", "--key=a b", "a bx\"\\n", "", "a b"];
        assert_eq!(read(line), words.map(OsString::from));
    }

    #[test]
    fn any_other_line_gets_one() {
        for line in [
            "a | b",
            "a $KEY",
            "a \"$UNSET\"",
            "a \"${KEY:-x}\"",
            "A=1 a",
            "cd x",
            "a *",
            "a 'b",
            "a\nb",
            "a ~",
            "a \"`b`\"",
        ] {
            assert_eq!(read(line), in_a_shell(line), "{line}");
        }
    }
}
