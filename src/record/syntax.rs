//! The shape of strace's output under `-f -y -xx -s 0`.
//!
//! `-xx` writes every byte of every string as `\xNN`. So no quote, comma, bracket or newline in a
//! line can come from a file name, and plain splitting is safe.

use std::fmt::Write;

#[derive(Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// A whole call: `name(arguments) = result`.
    Call(&'a str),
    /// The start of a call that another process's line interrupted.
    Unfinished(&'a str),
    /// A call's name, and the rest of it.
    Resumed(&'a str, &'a str),
    /// The process exited, or was killed.
    Ended,
    /// A thread with this id started a program, and took over the process.
    Superseded(u32),
    Signal,
}

/// The process id, and what the line says.
pub fn line(text: &str) -> Option<(u32, Line<'_>)> {
    let (pid, rest) = text.split_once(' ')?;
    let rest = rest.trim_start();
    // Every line has one ending. A second means that a newline was lost, and with it a line.
    let count = |marker: &str| rest.matches(marker).count();
    if count(" = ") + count(" ...>") - count(" ...>)") + count(" +++") + count(" ---") != 1 {
        return None;
    }
    let between = |start, end| rest.strip_prefix(start)?.strip_suffix(end);
    let line =
        if between("+++ exited with ", " +++").or(between("+++ killed by ", " +++")).is_some() {
            Line::Ended
        } else if let Some(thread) = between("+++ superseded by execve in pid ", " +++") {
            Line::Superseded(thread.parse().ok()?)
        } else if between("--- ", " ---").is_some() {
            Line::Signal
        } else if let Some(resumed) = rest.strip_prefix("<... ") {
            let (name, rest) = resumed.split_once(" resumed>")?;
            Line::Resumed(name, rest)
        } else if let Some(start) = rest.strip_suffix(" <unfinished ...>") {
            Line::Unfinished(start)
        } else if let Some((start, _)) =
            rest.strip_suffix(" ...>").and_then(|it| it.rsplit_once(" <pid changed to "))
        {
            Line::Unfinished(start)
        } else {
            Line::Call(rest)
        };
    Some((pid.parse().ok()?, line))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Returned<'a> {
    Value(i64),
    /// The error's name, such as `ENOENT`.
    Error(&'a str),
    /// The process ended or was interrupted inside the call.
    Unknown,
}

pub struct Call<'a> {
    pub name: &'a str,
    pub arguments: &'a str,
    pub returned: Returned<'a>,
}

pub fn call(text: &str) -> Option<Call<'_>> {
    let (start, result) = text.rsplit_once(" = ")?;
    let (name, arguments) = start.trim_end().strip_suffix(')')?.split_once('(')?;
    let mut words = result.split([' ', '<']);
    let returned = match (words.next()?, words.next()) {
        ("?", _) => Returned::Unknown,
        ("-1", Some(error)) if error.starts_with('E') => Returned::Error(error),
        ("-1", Some("(errno")) => Returned::Unknown,
        (value, _) => Returned::Value(value.parse().ok().filter(|value| *value >= 0)?),
    };
    Some(Call { name, arguments: arguments.trim_end_matches(" <unfinished ...>"), returned })
}

/// The text of `\x61\x62`.
pub fn unescape(escaped: &str) -> Option<String> {
    let (groups, []) = escaped.as_bytes().as_chunks() else { return None };
    let byte = |group: &[u8; 4]| match group {
        [b'\\', b'x', high, low] => {
            Some((char::from(*high).to_digit(16)? << 4 | char::from(*low).to_digit(16)?) as u8)
        }
        _ => None,
    };
    Some(name_text(&groups.iter().map(byte).collect::<Option<Vec<_>>>()?))
}

/// The text of `"\x61\x62"`. A path longer than the kernel takes is followed by `...`.
pub fn string(argument: &str) -> Option<String> {
    unescape(argument.trim_end_matches("...").strip_prefix('"')?.strip_suffix('"')?)
}

/// A name as text. A byte that is not UTF-8 is written `\xNN`, and so is a backslash that could be
/// taken for the start of one, so that no two names read alike.
pub fn name_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(&chunk.valid().replace(r"\x", r"\x5cx"));
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}
