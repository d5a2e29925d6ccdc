//! Proposes a glob for a file name that is generated anew in each run.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Seen;
use super::roots::template;
use crate::config::{RUN_ID, escape_glob};
use crate::model::{Category, Kind};

#[derive(Debug, Clone)]
pub struct VaryingName {
    pub kind: Kind,
    pub glob: String,
    /// The paths that it absorbs.
    pub examples: BTreeSet<String>,
}

/// One path, as the fixed text around its varying words.
struct Sample<'a> {
    run: usize,
    path: &'a str,
    words: Vec<String>,
}

/// `groups` holds the runs of each runtime, each with its run id.
pub fn varying_names<'a>(
    groups: impl Iterator<Item = &'a Vec<(&'a str, &'a Seen)>>,
) -> Vec<VaryingName> {
    let mut found = BTreeMap::<_, BTreeSet<_>>::new();
    for runs in groups {
        for ((kind, fixed), samples) in families(runs) {
            if let Some(glob) = glob_for(&fixed, &samples, runs) {
                found
                    .entry((kind, glob))
                    .or_default()
                    .extend(samples.iter().map(|it| it.path.to_owned()));
            }
        }
    }
    found.into_iter().map(|((kind, glob), examples)| VaryingName { kind, glob, examples }).collect()
}

/// A path as alternating words and punctuation, with the run id as one word.
fn tokens(path: &str, id: &str) -> Vec<String> {
    let is_word = |c: &char| c.is_alphanumeric() || *c == '_';
    let mut tokens = Vec::new();
    for (index, piece) in template(path, id).split(RUN_ID).enumerate() {
        tokens.extend((index > 0).then(|| RUN_ID.to_owned()));
        let chars: Vec<char> = piece.chars().collect();
        tokens.extend(chars.chunk_by(|a, b| is_word(a) && is_word(b)).map(String::from_iter));
    }
    tokens
}

/// Groups paths that are the same but for words that only one run has.
fn families<'a>(runs: &[(&str, &'a Seen)]) -> BTreeMap<(Kind, Vec<String>), Vec<Sample<'a>>> {
    let mut paths = Vec::new();
    let mut runs_with = HashMap::<String, BTreeSet<usize>>::new();
    for (run, (id, seen)) in runs.iter().enumerate() {
        for file in seen.iter().filter(|it| it.kind.category() == Category::Files) {
            let tokens = tokens(&file.value, id);
            for token in &tokens {
                runs_with.entry(token.clone()).or_default().insert(run);
            }
            paths.push((run, file, tokens));
        }
    }
    let is_word = |token: &str| token.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    let is_fresh = |token: &String| {
        token == RUN_ID || (runs.len() > 1 && is_word(token) && runs_with[token].len() == 1)
    };
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for (run, file, tokens) in &paths {
        let (mut fixed, mut words) = (vec![String::new()], Vec::<String>::new());
        for name in tokens.split_inclusive(|token| token == "/") {
            // Beside a fresh word, a number is the part of a date that has not changed yet.
            let dated = name.iter().any(|token| is_fresh(token) && token != RUN_ID);
            for token in name {
                let varies =
                    is_fresh(token) || (dated && token.starts_with(|c: char| c.is_ascii_digit()));
                let gap = fixed.last_mut().expect("starts with one");
                match words.last_mut() {
                    _ if !varies => gap.push_str(token),
                    Some(word) if ["", "-", ":"].contains(&gap.as_str()) => {
                        word.extend([std::mem::take(gap), token.clone()])
                    }
                    _ => {
                        words.push(token.clone());
                        fixed.push(String::new());
                    }
                }
            }
        }
        if !words.is_empty() {
            families.entry((file.kind, fixed)).or_default().push(Sample {
                run: *run,
                path: &file.value,
                words,
            });
        }
    }
    families
}

fn glob_for(fixed: &[String], samples: &[Sample], runs: &[(&str, &Seen)]) -> Option<String> {
    let in_runs: BTreeSet<_> = samples.iter().map(|sample| sample.run).collect();
    let mut glob = escape_glob(&fixed[0]);
    for (index, after) in fixed[1..].iter().enumerate() {
        let holds_id = samples.iter().all(|sample| sample.words[index] == RUN_ID);
        let words: Vec<_> =
            samples.iter().map(|it| it.words[index].replace(RUN_ID, runs[it.run].0)).collect();
        let stem = if holds_id { "" } else { stem(&words) };
        let rests = || words.iter().map(|word| &word[stem.len()..]);
        let length =
            rests().map(|rest| rest.chars().count()).reduce(|a, b| if a == b { a } else { 0 })?;
        let temporary = ["tmp", "temp"]
            .iter()
            .any(|word| format!("{glob}{stem}").to_lowercase().contains(word));
        let numbered =
            rests().all(|rest| rest.len() >= 3 && rest.contains(|c: char| c.is_ascii_digit()));
        if !holds_id && (in_runs.len() < 2 || !(numbered || (temporary && length >= 6))) {
            return None;
        }
        // With nothing fixed before it in its name, a `*` would cover the neighbours too.
        let bare = stem.is_empty() && (glob.is_empty() || glob.ends_with('/'));
        let is_last_name = !fixed[index + 1..].concat().contains('/');
        match length {
            _ if !bare => glob.extend([stem, "*"]),
            0 if is_last_name && !numbered => return None,
            0 if rests().all(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) => {
                glob.push_str("[0-9]*")
            }
            0 if is_last_name => return None,
            0 => glob.push('*'),
            _ => glob.push_str(&"?".repeat(length)),
        }
        glob.push_str(&escape_glob(after));
    }
    Some(glob)
}

/// The letters that every word starts with, if they are too many to be chance.
fn stem(words: &[String]) -> &str {
    let first = &words[0];
    let shared = |(at, byte): &(usize, u8)| {
        (byte.is_ascii_alphabetic() || *byte == b'_')
            && words.iter().all(|word| word.as_bytes().get(*at) == Some(byte))
    };
    let common = &first[..first.bytes().enumerate().take_while(shared).count()];
    match common {
        _ if common.starts_with("tmp") => "tmp",
        _ if common.len() < 3 => "",
        _ => common.rfind('_').map_or(common, |at| &common[..=at]),
    }
}
