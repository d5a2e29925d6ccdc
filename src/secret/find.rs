//! Tells a secret by its name, its place in a URL, or its shape.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::kind::Kind;
use crate::knowledge::{KEY_SHAPES, is_sensitive};

/// The fewest characters of a secret that only its value gives away.
pub const SHORTEST: usize = 12;

/// How a word of a secret's name ends. `tokens` are what a model counts.
const NAME_ENDINGS: [&str; 9] = [
    "KEY",
    "KEYS",
    "TOKEN",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "AUTHORIZATION",
];
/// These count only as whole words.
const NAME_WORDS: [&str; 9] =
    ["PASS", "PWD", "PAT", "AUTH", "BEARER", "COOKIE", "CREDENTIALS", "SIG", "SIGNATURE"];
/// A name that starts with one of these words is of another kind of key or token, or of a switch.
const OTHER_FIRST_WORDS: &str = "NO SHOW SORT CACHE ISSUE PROJECT PARTITION PUBLIC PAGE STOP";
/// A name that ends in one says something about a secret, such as where it is.
const OTHER_LAST_WORDS: &str = "FILE PATH DIR URL URI ENDPOINT HOST DOMAIN ISSUER STORE BUCKET NAME \
                                ENV STDIN TYPE MODE METHOD LIMIT BUDGET THROUGH";
const FILE_ENDINGS: &str = "json yaml yml toml ini conf pem crt txt md csv";

#[derive(Debug, Clone)]
pub struct Found {
    pub span: Range<usize>,
    /// As a variable would be called.
    pub name: String,
}

pub fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a test compiles every pattern")
}

/// `--api-key` and `apiKey` are both `API_KEY`.
pub fn as_variable(name: &str) -> String {
    let mut variable = String::new();
    let name = name.trim_start_matches(|first: char| !first.is_ascii_alphabetic());
    for (before, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        if before.is_ascii_lowercase() && letter.is_ascii_uppercase() {
            variable.push('_');
        }
        variable.push(if letter.is_ascii_alphanumeric() {
            letter.to_ascii_uppercase()
        } else {
            '_'
        });
    }
    variable
}

pub fn is_a_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Returns the first of `NAME`, `NAME_2`, `NAME_3` and so on that is free.
pub fn first_free_name(name: &str, is_free: impl Fn(&String) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(is_free).expect("there is no last number")
}

/// Returns whether a variable or an option of this name makes this value a secret.
pub fn is_secret(name: &str, value: &str) -> bool {
    let name = as_variable(name);
    let ends_like_one = |word: &str| {
        let word = word.trim_end_matches(|last: char| last.is_ascii_digit());
        NAME_WORDS.contains(&word) || NAME_ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    // Git's `credential.helper` is a setting, while a signed URL's `X-Amz-Credential` is none.
    (name.split('_').any(ends_like_one) || name.ends_with("_CREDENTIAL"))
        && !is_listed(name.split('_').next(), OTHER_FIRST_WORDS)
        && !is_listed(name.rsplit('_').next(), OTHER_LAST_WORDS)
        && !value.is_empty()
        && !is_a_path(value)
}

pub fn is_listed(word: Option<&str>, list: &str) -> bool {
    list.split(' ').any(|listed| Some(listed) == word)
}

/// A key's path is no secret, and hiding it would hide from a rule that the key was read.
fn is_a_path(value: &str) -> bool {
    let path = Path::new(value);
    let is_in_a_folder =
        || path.ancestors().any(|above| above.parent().is_some() && above.exists());
    // A folder with a longer name may be one that an earlier run named after the secret.
    let starts_in_a_folder = |(first, _): (&str, &str)| {
        (3..SHORTEST).contains(&first.len()) && Path::new(first).is_dir()
    };
    ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || (path.is_absolute() && is_in_a_folder())
        || value.split_once('/').is_some_and(starts_in_a_folder)
        || is_listed(path.extension().and_then(|ending| ending.to_str()), FILE_ENDINGS)
        || is_sensitive(Kind::Write, &format!("/{value}"))
}

/// Passwords, a token in a user's place, and the values of a query that are named like secrets.
pub fn in_urls(text: &str) -> Vec<Found> {
    static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
        compiled(
            r#"://(?:[^/?#:\s'"]*:([^/\s'"]+|[0-9]*[^0-9/\s'"][^\s'"@]*)|([[:word:]-]{20,}))@"#,
        )
    });
    static QUERY: LazyLock<Regex> =
        LazyLock::new(|| compiled(r#"[?&]([[:word:].-]+)=([^&#\s'"]+)"#));

    let mut found = Vec::new();
    for parts in CREDENTIALS.captures_iter(text) {
        let named = [(parts.get(1), "PASSWORD"), (parts.get(2), "TOKEN")];
        found.extend(named.into_iter().filter_map(|(value, name)| {
            Some(Found { span: value?.range(), name: name.to_owned() })
        }));
    }
    found.extend(named_values(&QUERY, text, 1));
    found.retain(|found| !is_a_reference(&text[found.span.clone()]));
    found
}

/// Returns whether it only stands for a secret, as `$TOKEN` does in a script.
pub fn is_a_reference(value: &str) -> bool {
    value.starts_with('$') || value.starts_with("<secret:")
}

pub fn by_shape(text: &str) -> Vec<Found> {
    // A key may have been cut off before its last line.
    static PEM: LazyLock<Regex> = LazyLock::new(|| {
        let edge = "[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----";
        let lines = r"(?:(?:\s|\\[rn])+[A-Za-z0-9+/=]{16,})+";
        compiled(&format!(r"-----BEGIN {edge}(?:(?s:.)*?-----END {edge}|{lines})"))
    });
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        let shapes =
            Vec::from_iter(KEY_SHAPES.values().map(|shape| format!("({shape})"))).join("|");
        compiled(&format!(r"(?-u)(?:\b|_)(?:{shapes})"))
    });
    let each = ANY.captures_iter(text).filter_map(|parts| {
        let (key, name) =
            parts.iter().skip(1).zip(KEY_SHAPES.keys()).find(|(key, _)| key.is_some())?;
        Some(Found { span: key?.range(), name: name.to_owned() })
    });
    let keys =
        PEM.find_iter(text).map(|key| Found { span: key.range(), name: "PRIVATE_KEY".into() });
    each.chain(keys).collect()
}

/// Returns, for each word of a command, what its options, assignments, headers and URLs give away.
pub fn in_command(words: &[String]) -> Vec<Vec<Found>> {
    // A whole line may have been given as the first word.
    let before = ["-c"].into_iter().chain(words.iter().map(String::as_str));
    words.iter().zip(before).map(|(word, before)| in_word(word, before)).collect()
}

fn in_word(word: &str, before: &str) -> Vec<Found> {
    const VALUE: &str = r#"(?:'([^']+)'|"([^"]+)"|([^-\s'";&|][^\s'";&|]*))"#;
    static OPTION: LazyLock<Regex> =
        LazyLock::new(|| compiled(&format!(r"\s(--?[[:word:].-]+)(?:=| +){VALUE}")));
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        compiled(&format!(r#"([[:word:].-]+)['"]? *[=:] *(?:(?i:bearer|basic|token) +)?{VALUE}"#))
    });

    let from =
        |start: usize, name: &str| vec![Found { span: start..word.len(), name: as_variable(name) }];
    let is_name = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    if before.starts_with('-')
        && is_name(before)
        && !word.starts_with("--")
        && is_secret(before, word)
    {
        return from(0, before);
    }
    if let Some((user, password)) = word.split_once(':')
        && ["-u", "--user"].contains(&before)
        && password.parse::<u32>().is_err()
    {
        return from(user.len() + 1, "password");
    }
    // After `sh -c`, a word that starts with an assignment is a whole script.
    let is_script = before.starts_with('-') && before.ends_with('c');
    if let Some((name, value)) = word.split_once('=')
        && is_name(name)
        && !is_script
        && is_secret(name, value)
        && (name.starts_with('-') || value.len() >= SHORTEST)
    {
        return from(name.len() + 1, name);
    }
    // A prompt may speak of an option.
    let shortest = if is_script { 1 } else { SHORTEST };
    [named_values(&OPTION, word, shortest), named_values(&SETTING, word, SHORTEST), in_urls(word)]
        .concat()
}

/// Returns the secrets among the matches of a pattern, whose first group is a name and whose last
/// is its value.
fn named_values(pattern: &Regex, text: &str, shortest: usize) -> Vec<Found> {
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(parts) = pattern.captures_at(text, start) {
        let mut groups = parts.iter().skip(1).flatten();
        let (Some(name), Some(value)) = (groups.next(), groups.last()) else { break };
        let is_one = value.len() >= shortest
            && is_secret(name.as_str(), value.as_str())
            && !is_a_reference(value.as_str());
        if is_one {
            found.push(Found { span: value.range(), name: as_variable(name.as_str()) });
        }
        // A value that is none may hold one, as a quoted header does.
        start = if is_one { value.end() } else { name.end() };
    }
    found
}
