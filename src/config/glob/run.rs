//! Matches a glob by carrying, from token to token, every offset that the value could have reached.
//! Nothing backtracks, so the time is at most the glob's length times the value's.

use super::{Glob, Strictness, Token};

/// Offsets into the value, ascending and distinct.
type Offsets = Vec<usize>;

impl Glob {
    pub fn matches(&self, value: &str) -> bool {
        let ends = Attempt { value, strictness: self.strictness }.sequence(&self.tokens, vec![0]);
        ends.into_iter().any(|end| match value.as_bytes().get(end) {
            None => self.itself,
            Some(&next) => self.contents && next == b'/',
        })
    }
}

struct Attempt<'a> {
    value: &'a str,
    strictness: Strictness,
}

impl Attempt<'_> {
    fn sequence(&self, tokens: &[Token], mut offsets: Offsets) -> Offsets {
        for token in tokens {
            if offsets.is_empty() {
                break;
            }
            offsets = self.step(token, offsets);
        }
        offsets
    }

    fn step(&self, token: &Token, starts: Offsets) -> Offsets {
        let is_generous = self.strictness != Strictness::Strict;
        let slash_is_plain = self.strictness == Strictness::GenerousName;
        let onward = starts[0]..=self.value.len();
        match token {
            Token::Padding(spaces) if is_generous => {
                union(self.text(spaces, starts.clone()), starts)
            }
            Token::Text(text) | Token::Padding(text) => self.text(text, starts),
            Token::One => self.one(&starts, |byte| byte != b'/' || slash_is_plain, |_| true),
            Token::Class { is_negated, ranges, text } => {
                let has_byte = |byte| ranges.iter().any(|&range| has_byte(range, byte));
                let has_char = |c| ranges.iter().any(|&(first, last)| (first..=last).contains(&c));
                let takes_byte =
                    |byte| has_byte(byte) != *is_negated && (byte != b'/' || slash_is_plain);
                let ends = self.one(&starts, takes_byte, |c| has_char(c) != *is_negated);
                if is_generous { union(ends, self.text(text, starts)) } else { ends }
            }
            Token::Rest => onward.collect(),
            Token::DoubleRun if is_generous => onward.collect(),
            Token::Run if slash_is_plain => onward.collect(),
            Token::Run | Token::DoubleRun => self.within_a_name(&starts),
            Token::Folders => {
                let slashes = memchr::memchr_iter(b'/', &self.value.as_bytes()[starts[0]..]);
                union(slashes.map(|at| starts[0] + at + 1).collect(), starts)
            }
            Token::Choice(choices) => {
                let counts = |choice: &&Vec<Token>| {
                    is_generous
                        || !is_empty(choice)
                        || choices.iter().all(|choice| is_empty(choice))
                };
                choices
                    .iter()
                    .filter(counts)
                    .map(|choice| self.choice(choice, starts.clone()))
                    .fold(Vec::new(), union)
            }
        }
    }

    /// Generously, a choice such as `a/**` takes in the folder itself, as a whole glob does.
    fn choice(&self, tokens: &[Token], starts: Offsets) -> Offsets {
        let ends = self.sequence(tokens, starts.clone());
        if self.strictness != Strictness::Strict
            && let [before @ .., Token::Text(text), Token::Rest] = tokens
            && let Some(folder) = text.strip_suffix('/').filter(|folder| !folder.is_empty())
        {
            return union(ends, self.text(folder, self.sequence(before, starts)));
        }
        ends
    }

    fn text(&self, text: &str, mut offsets: Offsets) -> Offsets {
        offsets.retain(|&at| self.value.as_bytes()[at..].starts_with(text.as_bytes()));
        offsets.iter_mut().for_each(|at| *at += text.len());
        offsets
    }

    /// Returns one byte that `takes_byte`; generously, also one longer character that `takes_char`.
    fn one(
        &self,
        starts: &[usize],
        takes_byte: impl Fn(u8) -> bool,
        takes_char: impl Fn(char) -> bool,
    ) -> Offsets {
        let after_byte =
            |&at: &usize| takes_byte(*self.value.as_bytes().get(at)?).then_some(at + 1);
        let after_char = |&at: &usize| {
            let c = self.value.get(at..)?.chars().next()?;
            (self.strictness != Strictness::Strict && !c.is_ascii() && takes_char(c))
                .then_some(at + c.len_utf8())
        };
        union(
            starts.iter().filter_map(after_byte).collect(),
            starts.iter().filter_map(after_char).collect(),
        )
    }

    fn within_a_name(&self, starts: &[usize]) -> Offsets {
        let mut ends = Vec::new();
        for &start in starts {
            if ends.last().is_none_or(|&reached| reached < start) {
                let rest = &self.value.as_bytes()[start..];
                ends.extend(start..=start + memchr::memchr(b'/', rest).unwrap_or(rest.len()));
            }
        }
        ends
    }
}

fn is_empty(choice: &[Token]) -> bool {
    choice.iter().all(|token| matches!(token, Token::Choice(inner) if inner.iter().all(|choice| is_empty(choice))))
}

/// Read as bytes, a range holds every byte of its two ends, and those between where the ends meet.
fn has_byte((first, last): (char, char), byte: u8) -> bool {
    let (mut first_buffer, mut last_buffer) = ([0; 4], [0; 4]);
    let low = first.encode_utf8(&mut first_buffer).as_bytes();
    let high = last.encode_utf8(&mut last_buffer).as_bytes();
    low.contains(&byte)
        || high.contains(&byte)
        || (first != last && (low[low.len() - 1]..=high[0]).contains(&byte))
}

fn union(mut offsets: Offsets, more: Offsets) -> Offsets {
    offsets.extend(more);
    offsets.sort();
    offsets.dedup();
    offsets
}
