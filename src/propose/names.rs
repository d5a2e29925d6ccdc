//! Finds the names that differ from run to run, by splitting each path into fixed text and fresh words.

use std::collections::{BTreeMap, HashMap};

use super::roots::template;
use crate::config::RUN_ID;
use crate::run::CHECKOUT_NAME;

/// One path of one run.
#[derive(Clone)]
pub struct Sample<'a> {
    pub run: usize,
    pub path: &'a str,
    /// What stands between the pieces of its family's fixed text.
    pub words: Vec<String>,
}

/// Paths that are the same but for their fresh words, by the text around those.
pub type Families<'a, K> = BTreeMap<(K, Vec<String>), Vec<Sample<'a>>>;

/// Knows which words only one run has.
pub struct Vocabulary<'a> {
    run_ids: Vec<&'a str>,
    /// The one run that has a word, or `None` if several do.
    owners: HashMap<String, Option<usize>>,
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'a> Vocabulary<'a> {
    pub fn new<'p>(run_ids: Vec<&'a str>, paths: impl Iterator<Item = (usize, &'p str)>) -> Self {
        let mut vocabulary = Self { run_ids, owners: HashMap::new() };
        for (run, path) in paths {
            for token in vocabulary.tokens(run, path) {
                let owner = vocabulary.owners.entry(token).or_insert(Some(run));
                *owner = owner.filter(|owner| *owner == run);
            }
        }
        // The mark for the checkout's name is the same in any run that has it.
        let of_the_mark = CHECKOUT_NAME.split(|c| !is_word_character(c));
        vocabulary.owners.extend(of_the_mark.map(|word| (word.to_owned(), None)));
        vocabulary
    }

    pub fn run_id(&self, run: usize) -> &str {
        self.run_ids[run]
    }

    /// Returns a path as words and single marks, with the run id as one word.
    fn tokens(&self, run: usize, path: &str) -> Vec<String> {
        let mut tokens = Vec::new();
        for (index, piece) in template(path, self.run_ids[run]).split(RUN_ID).enumerate() {
            if index > 0 {
                tokens.push(RUN_ID.to_owned());
            }
            let characters: Vec<char> = piece.chars().collect();
            let words = characters.chunk_by(|a, b| is_word_character(*a) && is_word_character(*b));
            tokens.extend(words.map(String::from_iter));
        }
        tokens
    }

    fn is_fresh(&self, token: &str) -> bool {
        let is_of_one_run = || self.owners.get(token).is_some_and(Option::is_some);
        token == RUN_ID
            || (self.run_ids.len() > 1 && token.starts_with(is_word_character) && is_of_one_run())
    }

    /// Returns the outermost folder above a path that has a fresh word in its name.
    pub fn fresh_folder<'p>(&self, run: usize, path: &'p str) -> Option<&'p str> {
        let mut end = 0;
        for name in path.split_inclusive('/').filter(|name| name.ends_with('/')) {
            end += name.len();
            if self.tokens(run, name).iter().any(|token| self.is_fresh(token)) {
                return Some(&path[..end - 1]);
            }
        }
        None
    }

    /// Returns a path's fixed text, in pieces, and the fresh words between them.
    pub fn split<'p>(&self, run: usize, path: &'p str) -> (Vec<String>, Sample<'p>) {
        let (mut fixed, mut words) = (vec![String::new()], Vec::<String>::new());
        for name in self.tokens(run, path).split_inclusive(|token| token == "/") {
            // Beside a fresh word, a number is the part of a date that has not changed yet.
            let is_dated = name.iter().any(|token| self.is_fresh(token) && token != RUN_ID);
            for token in name {
                let is_number = token.starts_with(|first: char| first.is_ascii_digit());
                let varies = self.is_fresh(token) || (is_dated && is_number);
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
        (fixed, Sample { run, path, words })
    }
}
