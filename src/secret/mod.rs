//! Keeps secrets out of all that we store or print. `docs/recording.md` says what one is.

mod command;
pub mod entries;
mod find;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};
use percent_encoding::percent_decode_str;

pub use self::command::ShellLine;
use self::find::{Found, SHORTEST};
pub use self::find::{as_variable, first_free_name, is_a_variable_name};
use crate::text::uri_path;

/// Returns the value that a replay gives a secret which nobody has set.
pub fn made_up(name: &str) -> String {
    format!("replayed-{name}-key")
}

pub fn has_made_up_secret(text: &str) -> bool {
    text.split_once("replayed-").is_some_and(|(_, rest)| rest.contains("-key"))
}

/// The secrets that have been met, to be known again wherever else they turn up.
#[derive(Debug, Clone, Default)]
pub struct Secrets {
    /// The name under which each value was first met.
    names: BTreeMap<String, String>,
    /// The same for short values, which are secret only where they stand with a secret's name.
    short_names: BTreeMap<String, String>,
}

impl Secrets {
    pub fn of(variables: &BTreeMap<String, String>, words: &[String]) -> Self {
        let mut secrets = Self::default();
        for (name, value) in variables {
            secrets.learn_variable(name, value);
        }
        secrets.learn_command(words);
        secrets
    }

    pub fn learn_variable(&mut self, name: &str, value: &str) {
        if let Some((name, token)) = entries::url_token(name, value) {
            self.learn(&token, &name);
        } else if find::is_secret(name, value) {
            return self.learn(value.trim(), name);
        }
        if value.contains("://") {
            self.learn_each(value, find::in_urls(value));
        }
    }

    /// Learns a value that is known to be a secret, however short it is.
    pub fn learn_entry(&mut self, name: &str, value: &str) {
        if (1..SHORTEST).contains(&value.len()) {
            self.short_names.entry(value.to_owned()).or_insert_with(|| name.to_owned());
        }
        self.learn(value, name);
    }

    /// Learns the secrets in a sensitive file, and returns those that it has as entries.
    pub fn learn_file(&mut self, file_name: &str, text: &str) -> Vec<entries::Entry> {
        let found = entries::in_file(file_name, text);
        found.iter().for_each(|(name, value)| self.learn_entry(name, value));
        text.lines().for_each(|line| self.learn_variable("", line));
        found
    }

    pub fn absorb(&mut self, other: &Self) {
        self.names.extend(other.names.clone());
        self.short_names.extend(other.short_names.clone());
    }

    /// Returns how many spellings of secrets it knows, which only grows.
    pub fn count(&self) -> usize {
        self.names.len() + self.short_names.len()
    }

    pub fn learn_command(&mut self, words: &[String]) {
        for (word, found) in words.iter().zip(find::in_command(words)) {
            self.learn_each(word, found);
        }
    }

    fn learn_each(&mut self, text: &str, found: Vec<Found>) {
        for Found { span, name } in found {
            self.learn(&text[span], &name);
        }
    }

    /// A short value could stand anywhere by chance. One with `/` in it can be cut there, as a
    /// path, and any can be encoded for a URL.
    fn learn(&mut self, value: &str, name: &str) {
        let as_path = if value.contains("://") { "" } else { value };
        let folders = as_path.match_indices('/').map(|(at, _)| &value[..at]);
        let encoded = uri_path(value).replace('/', "%2F");
        let decoded = percent_decode_str(value).decode_utf8_lossy();
        let parts = folders.chain([value, &encoded, &decoded]);
        for part in parts.filter(|part| part.len().min(value.len()) >= SHORTEST) {
            if !self.names.contains_key(part) {
                self.names.insert(part.to_owned(), name.to_owned());
            }
        }
    }

    pub fn mask(&self) -> Mask {
        // A host name is stored in lower case.
        let values = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .match_kind(MatchKind::LeftmostLongest)
            .build(self.names.keys());
        Mask {
            values: values.expect("an environment is far below its limits"),
            names: self.names.values().cloned().collect(),
            short_names: self.short_names.clone(),
        }
    }
}

/// Finds the known secrets in a text, and those that show themselves by their form.
pub struct Mask {
    values: AhoCorasick,
    names: Vec<String>,
    short_names: BTreeMap<String, String>,
}

impl Mask {
    /// Returns the text with `<secret:NAME>` for each secret.
    pub fn apply<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let found = self.find(text, Vec::new());
        if found.is_empty() { text.into() } else { replaced(text, found, named_token).into() }
    }

    /// Returns the text of the entry `key` with each secret replaced. `token` is given the secret's
    /// name and its value.
    pub fn replace(
        &self,
        key: &str,
        text: &str,
        mut token: impl FnMut(&str, &str) -> String,
    ) -> String {
        if let Some(name) = self.short_names.get(text).filter(|_| find::is_secret(key, text)) {
            return token(name, text);
        }
        replaced(text, self.find(text, Vec::new()), token)
    }

    /// Returns the same for the words of a command, where an option's name tells too.
    pub fn apply_to_command(&self, words: &[String]) -> Vec<String> {
        let each = words.iter().zip(find::in_command(words));
        each.map(|(word, found)| replaced(word, self.find(word, found), named_token)).collect()
    }

    /// Returns the secrets in a text, in order. Of two that overlap, the first takes in the other.
    fn find(&self, text: &str, also: Vec<Found>) -> Vec<Found> {
        let known = self
            .values
            .find_iter(text)
            .map(|hit| Found { span: hit.range(), name: self.names[hit.pattern()].clone() });
        let short = self.short_names.iter().flat_map(|(value, name)| {
            entries::beside_a_name(text, value).map(|span| Found { span, name: name.clone() })
        });
        let mut all = Vec::from_iter(
            known.chain(short).chain(also).chain(find::in_urls(text)).chain(find::by_shape(text)),
        );
        all.sort_by_key(|found| (found.span.start, std::cmp::Reverse(found.span.end)));
        all.dedup_by(|later, earlier| {
            let overlaps = later.span.start < earlier.span.end;
            if overlaps {
                earlier.span.end = earlier.span.end.max(later.span.end);
            }
            overlaps
        });
        all
    }
}

/// `found` is in order, and none of it overlaps.
fn replaced(text: &str, found: Vec<Found>, mut token: impl FnMut(&str, &str) -> String) -> String {
    let (mut replaced, mut done) = (String::new(), 0);
    for Found { span, name } in found {
        replaced.extend([&text[done..span.start], &token(&name, &text[span.clone()])]);
        done = span.end;
    }
    replaced + &text[done..]
}

fn named_token(name: &str, _value: &str) -> String {
    format!("<secret:{name}>")
}
