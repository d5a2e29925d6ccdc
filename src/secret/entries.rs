//! Finds the entries that are named like secrets, in JSON and in files of settings.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::find::{SHORTEST, as_variable, compiled, is_a_reference, is_listed, is_secret};
use super::has_made_up_secret;
use crate::text::boundary;

/// A value that says only whether something is on.
const SWITCHES: &str = "0 1 true false yes no on off none null";
/// A key or a token that has one of these words in its name finds data, and guards none.
const LOOKUP_WORDS: &str =
    "PAGE NEXT CURSOR CONTINUATION IDEMPOTENCY OBJECT FOREIGN PRIMARY ROUTING";
const SESSION_NAMES: &str = "JWT SESSION SESSION_ID SESSIONID CSRF XSRF CODE";
/// These make a secret of any value.
const SURE_WORDS: [&str; 6] =
    ["PASSW", "PASSPHRASE", "SECRET", "API_KEY", "AUTHORIZATION", "COOKIE"];

/// A secret, with the name that a variable would have for it.
pub type Entry = (String, String);

/// Returns a variable, a header or a file's entry, if its name makes its value a secret. A bare `key`
/// does not.
pub fn named(name: &str, value: &str) -> Option<Entry> {
    if let Some(token) = url_token(name, value) {
        return Some(token);
    }
    let (variable, value) = (as_variable(name), value.trim());
    let is_one = is_secret(name, value)
        && !["KEY", "KEYS"].contains(&variable.as_str())
        && !variable.split('_').any(|word| is_listed(Some(word), LOOKUP_WORDS))
        && !is_a_switch(value)
        && !is_a_reference(value);
    is_one.then(|| (variable, without_scheme(value).to_owned()))
}

pub fn is_a_switch(value: &str) -> bool {
    is_listed(Some(&value.to_ascii_lowercase()), SWITCHES)
}

/// Returns the part of a URL's path that may be all that it takes to use it: the names that look
/// random, or else the last name of a webhook's.
pub(super) fn url_token(name: &str, value: &str) -> Option<Entry> {
    let (_, url) =
        value.trim().split_once("://").filter(|(scheme, _)| scheme.starts_with("http"))?;
    let (_, path) =
        url.split(['?', '#', ' ', ',']).next()?.trim_end_matches('/').split_once('/')?;
    let (names, variable) = (Vec::from_iter(path.split('/')), as_variable(name));
    let is_hidden = |name: &&str| looks_random(name) || has_made_up_secret(name);
    let token = match names.iter().position(is_hidden).zip(names.iter().rposition(is_hidden)) {
        Some((first, last)) => names[first..=last].join("/"),
        None if variable.contains("HOOK") => names.last()?.to_string(),
        None => return None,
    };
    let is_one = !variable.is_empty() && token.len() >= SHORTEST && !is_a_reference(&token);
    is_one.then(|| (format!("{variable}_TOKEN"), token))
}

fn looks_random(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| {
        word.len() >= 16 && word.contains(char::is_numeric) && word.contains(char::is_alphabetic)
    })
}

/// Returns the same as [`named`] for an entry of any data. There `token`, `auth` or `key` may have a plainer
/// meaning, so under such a name a word, a phrase or a dotted name is no secret.
pub fn in_data(name: &str, value: &str) -> Option<Entry> {
    named(name, value).filter(|(name, value)| {
        let is_a_word = |word: &str| word.len() < SHORTEST && word.chars().all(char::is_alphabetic);
        let is_plain = value.split('.').all(is_a_word) || value.split(' ').count() > 1;
        !is_plain || SURE_WORDS.iter().any(|word| name.contains(word))
    })
}

/// Returns a credential without the `Bearer` or the like in front of it.
fn without_scheme(value: &str) -> &str {
    match value.split_once(' ') {
        Some((scheme, rest)) if is_listed(Some(&scheme.to_lowercase()), "bearer basic token") => {
            rest.trim()
        }
        _ => value,
    }
}

/// Returns the secrets of a form, or of any JSON, XML or HTML that stands in a text, as they are
/// spelled there.
pub fn in_text(text: &str) -> Vec<Entry> {
    pairs_in(text).filter_map(|(name, value)| in_data(name, value)).collect()
}

/// Returns the sessions that a service hands out, in the entry `key` or inside its text. Anywhere else,
/// such a name may be of a conversation.
pub fn sessions(key: &str, text: &str) -> Vec<Entry> {
    let pairs = pairs_in(text).chain([(key, text)]).map(|(name, it)| (as_variable(name), it));
    let sessions = pairs.filter(|(name, value)| {
        is_listed(Some(name), SESSION_NAMES)
            && looks_random(value)
            && value.chars().all(is_of_a_token)
    });
    sessions.map(|(name, value)| (name, value.to_owned())).collect()
}

fn is_of_a_token(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "+/_.-=%~!".contains(letter)
}

fn pairs_in(text: &str) -> impl Iterator<Item = (&str, &str)> {
    static PAIRS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r#""([[:word:].-]+)"\s*:\s*"((?:[^"\\]|\\.)+)""#,
            r"<([[:word:]-]+)>([^<\s]+)</",
            r#"\sname=["']([[:word:].-]+)["'][^<>]*?\s(?:value|content)=["']([^"']+)"#,
        ]
        .map(compiled)
    });
    let is_a_form = text.contains(['&', '?']) && !text.trim().contains(char::is_whitespace);
    let pairs = text.split(['&', '?', '#']).filter(move |_| is_a_form);
    let of_a_form = pairs.filter_map(|pair| pair.split_once('='));
    let found = PAIRS.iter().flat_map(move |pair| pair.captures_iter(text));
    found.map(|parts| parts.extract().1).map(|[name, it]| (name, it)).chain(of_a_form)
}

static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#"(?:"([^"]*)"|'([^']*)'|([^\s"'{\[].*?)(?:[ \t]+#.*)?[ \t\r]*$)"#;
    compiled(&format!(r"(?m)^[^=\n]*?([[:word:].-]+)[ \t]*[=:][ \t]*{value}"))
});

fn value_of<'t>(parts: &Captures<'t>) -> &'t str {
    parts.iter().flatten().last().map_or("", |value| value.as_str())
}

/// Returns the variables that a file such as `.env` sets, secret or not.
pub fn variables_in(text: &str) -> impl Iterator<Item = (String, String)> {
    let lines = LINE.captures_iter(text).filter(|parts| {
        !parts[0].trim_start().starts_with('#') && as_variable(&parts[1]) == parts[1]
    });
    lines.map(|parts| (parts[1].to_owned(), value_of(&parts).to_owned()))
}

/// Returns the secrets of a sensitive file, such as `.env`. A file that holds one long word is a
/// secret by its own name.
pub fn in_file(file_name: &str, text: &str) -> Vec<Entry> {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| compiled(r"(?:^|\s)(password) +([^\s=:]\S*)"));
    let mut entries = in_text(text);
    for parts in LINE.captures_iter(text).chain(LOGIN.captures_iter(text)) {
        let value = value_of(&parts);
        // Among secrets, `DBPASS` is no word such as `compass`.
        let is_run_together = ["PASS", "PWD"].iter().any(|ending| parts[1].ends_with(ending));
        let as_password = || named("password", value).map(|(_, it)| (as_variable(&parts[1]), it));
        entries.extend(if is_run_together { as_password() } else { named(&parts[1], value) });
    }
    let whole = text.trim();
    let is_in_a_word = |c: char| c.is_ascii_alphanumeric() || "+/_.-".contains(c);
    if whole.len() >= SHORTEST && whole.trim_end_matches('=').chars().all(is_in_a_word) {
        entries.push((as_variable(file_name), whole.to_owned()));
    }
    entries
}

/// Returns each place where a short secret stands as a whole word, after a secret's name.
pub(super) fn beside_a_name<'t>(
    text: &'t str,
    value: &'t str,
) -> impl Iterator<Item = Range<usize>> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        compiled(r#"([[:word:].-]+)(?:\\?["'])?(?:[ \t]*[=:][ \t]*| +)(?i:bearer +)?(?:\\?["'])?$"#)
    });
    let spans = text.match_indices(value).map(|(start, _)| start..start + value.len());
    spans.filter(move |span| {
        let before = &text[boundary(text, span.start.saturating_sub(80))..span.start];
        !text[span.end..].starts_with(|c: char| c.is_ascii_alphanumeric())
            && NAME.captures(before).is_some_and(|parts| is_secret(&parts[1], value))
    })
}
