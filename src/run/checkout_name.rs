//! The checkout's name, where a program has made it a part of another path.

use std::ops::Range;

use super::{BuiltInRoot, Roots, WORK, split_root};
use crate::text::Word;

/// Stands for it in a rule's pattern.
pub const CHECKOUT_NAME: &str = "<checkout-name>";

/// Only letters and digits count, in any case, since programs tidy a name in many ways.
#[derive(Debug, Default)]
pub struct CheckoutName {
    /// The words of each folder that may stand for the checkout: of its whole path, and of its name.
    /// The longest come first.
    phrases: Vec<Vec<String>>,
}

fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(move |word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

impl CheckoutName {
    pub fn of(roots: &Roots) -> Self {
        let folder = |root: &str| roots.unroot(&format!("<{root}>"));
        let top = folder(BuiltInRoot::Checkout.as_str()).or_else(|| folder(WORK));
        let top = top.unwrap_or_default();
        let phrase = |text: &str| Vec::from_iter(words(text).map(|word| text[word].to_owned()));
        let phrases = [&top, crate::path::short_name(&top)].map(phrase);
        Self { phrases: phrases.into_iter().filter(|words| !words.is_empty()).collect() }
    }

    /// Returns a spelled path with [`CHECKOUT_NAME`] in each place that has the name, if any has.
    pub fn in_every_place(&self, path: &str) -> Option<String> {
        let places = self.places(path);
        (!places.is_empty()).then(|| replaced(path, &places))
    }

    /// Returns the same, and then the path with each single place replaced: a checkout may be named
    /// like the program that keeps a folder for it.
    pub fn spellings(&self, path: &str) -> Vec<String> {
        let places = self.places(path);
        let mut spellings = Vec::from_iter(places.chunks(1).map(|place| replaced(path, place)));
        if places.len() > 1 {
            spellings.push(replaced(path, &places));
        }
        spellings
    }

    fn places(&self, path: &str) -> Vec<Range<usize>> {
        let after_root = split_root(path).map_or(0, |(_, rest)| path.len() - rest.len());
        let words = Vec::from_iter(words(path).filter(|word| word.start >= after_root));
        let (mut places, mut next) = (Vec::new(), 0);
        while next < words.len() {
            let fitting = self.phrases.iter().find_map(|phrase| {
                let own = words.get(next..next + phrase.len())?;
                let place = own[0].start..own[own.len() - 1].end;
                let mut pairs = own.iter().zip(phrase);
                let is_equal =
                    pairs.all(|(own, word)| path[own.clone()].eq_ignore_ascii_case(word));
                (is_equal && !path[place.clone()].contains('/')).then_some((place, phrase.len()))
            });
            next += fitting.as_ref().map_or(1, |(_, length)| *length);
            places.extend(fitting.map(|(place, _)| place));
        }
        places
    }
}

fn replaced(path: &str, places: &[Range<usize>]) -> String {
    let mut path = path.to_owned();
    places.iter().rev().for_each(|place| path.replace_range(place.clone(), CHECKOUT_NAME));
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_found_as_whole_words_however_it_was_tidied() {
        let name = CheckoutName::of(&Roots::new([(WORK.to_owned(), "/ci/My work_2".to_owned())]));
        let cases = [
            ("<home>/.a/My work_2/log", Some("<home>/.a/N/log")),
            ("<tmp>/a-my-work-2.lock", Some("<tmp>/a-N.lock")),
            ("<home>/.a/-ci-My-work-2", Some("<home>/.a/-N")),
            ("<home>/.a/my/work/2", None),
            ("<home>/.a/my-work-22", None),
        ];
        for (path, expected) in cases {
            let found = name.in_every_place(path).map(|it| it.replace(CHECKOUT_NAME, "N"));
            assert_eq!(found.as_deref(), expected, "{path}");
        }
    }

    #[test]
    fn a_roots_name_is_not_the_checkouts() {
        let name = CheckoutName::of(&Roots::new([(WORK.to_owned(), "/work".to_owned())]));
        assert_eq!(name.spellings("<work>/a"), [""; 0]);
        assert_eq!(name.spellings("<work>/work/work").len(), 3);
    }
}
