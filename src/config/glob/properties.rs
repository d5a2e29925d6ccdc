//! The matcher against two others: globset for the strict reading, and a slow, plain one for the
//! generous.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::{Glob, GlobSet, Strictness};

fn joined(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    vec(select(pieces), 0..=most).prop_map(|pieces| pieces.concat())
}

fn any_glob() -> impl Strategy<Value = String> {
    joined(
        &[
            "a",
            "b",
            "é",
            "/",
            "/",
            " ",
            "*",
            "**",
            "**/",
            "/**",
            "?",
            "{",
            ",",
            "}",
            "{a,}",
            "[",
            "]",
            "-",
            "!",
            "[aé]",
            "[!a]",
            "[[:alpha:]]",
            "[[:punct:]",
            "[[:x:]]",
            "\\",
        ],
        7,
    )
}

/// Choices that hold no `/**` and no space, where the plain matcher's expansion is exact.
fn ordinary_glob() -> impl Strategy<Value = String> {
    joined(&["a", "b", "é", "/", "*a", "a**b", "/**/", "?", "{a,b}", "{,é}", "{a/b,*b}"], 5)
}

fn values() -> impl Strategy<Value = Vec<String>> {
    vec(joined(&["a", "a", "b", "é", "/", "/", " ", "-", "["], 5), 40)
}

fn without_choices(glob: &str) -> Vec<String> {
    let Some((before, rest)) = glob.split_once('{') else { return vec![glob.to_owned()] };
    let (choices, after) = rest.split_once('}').unwrap();
    choices
        .split(',')
        .flat_map(|choice| without_choices(&format!("{before}{choice}{after}")))
        .collect()
}

/// Tries every way to divide the value.
fn plainly_matches(glob: &str, value: &str, has_folders: bool) -> bool {
    let after = |rest: &str, takes: &dyn Fn(&str) -> bool| {
        let mut cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
        cuts.any(|(taken, left)| takes(taken) && plainly_matches(rest, left, has_folders))
    };
    let is_in_a_name = |taken: &str| !has_folders || !taken.contains('/');
    if let Some(rest) = glob.strip_prefix("/**/") {
        return after(rest, &|taken| taken.starts_with('/') && taken.ends_with('/'));
    }
    if let Some(rest) = glob.strip_prefix("**") {
        return after(rest, &|_| true);
    }
    match glob.chars().next() {
        None => value.is_empty(),
        Some('*') => after(&glob[1..], &is_in_a_name),
        Some('?') => after(&glob[1..], &|taken| taken.chars().count() == 1 && is_in_a_name(taken)),
        Some(c) => after(&glob[c.len_utf8()..], &|taken| taken == c.to_string()),
    }
}

proptest! {
    #![proptest_config(Config { cases: 2500, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_strict_reading_is_globsets_and_the_generous_ones_add_to_it(text in any_glob(), values in values()) {
        let theirs = globset::GlobBuilder::new(&text).literal_separator(true).backslash_escape(true).build();
        prop_assert_eq!(Glob::new(&text, Strictness::Strict).is_ok(), theirs.is_ok());
        let Ok(Ok(theirs)) = theirs.map(|glob| globset::GlobSet::new([glob])) else { return Ok(()) };
        let ours = [Strictness::Strict, Strictness::GenerousPath, Strictness::GenerousName].map(|strictness| Glob::new(&text, strictness).unwrap());
        for value in values.iter().filter(|value| !value.is_empty() && !value.ends_with('/')) {
            let answers = ours.each_ref().map(|glob| glob.matches(value));
            prop_assert_eq!(answers[0], theirs.is_match(value), "{:?}", value);
            prop_assert!(answers.is_sorted(), "{:?}", value);
        }
    }

    #[test]
    fn the_generous_readings_add_what_a_plain_matcher_finds(text in ordinary_glob(), values in values()) {
        for (strictness, has_folders) in [(Strictness::GenerousPath, true), (Strictness::GenerousName, false)] {
            let glob = Glob::new(&text, strictness).unwrap();
            for value in &values {
                let plain = without_choices(&text).iter().any(|glob| plainly_matches(glob, value, has_folders));
                // `?` also still takes one byte of a longer character.
                let may_split = text.contains('?') && !value.is_ascii();
                prop_assert!(glob.matches(value) == plain || (may_split && !plain), "{:?}", value);
            }
        }
    }

    #[test]
    fn a_set_finds_what_trying_each_glob_does(texts in vec(ordinary_glob(), 12), values in values()) {
        let globs: Vec<_> = texts.iter().map(|text| Glob::new(text, Strictness::GenerousPath).unwrap()).zip(0..).collect();
        let set = GlobSet::new(globs.clone());
        for value in &values {
            let each: Vec<_> = globs.iter().filter(|(glob, _)| glob.matches(value)).map(|(_, tag)| *tag).collect();
            prop_assert_eq!(set.matching(value), each);
        }
    }
}
