//! Learns which words of a request differ between replays of an unchanged agent.

use super::content::{Content, Form, Leeway, Line, is_number};
use crate::run::VaryingWord;

/// The keys under which a framework puts a tool's whole result, so that they say nothing of it.
const WRAPPER_KEYS: [&str; 5] = ["", "output", "result", "content", "text"];

/// Returns the words in which these differ from the first, in order. `None` unless all the rest
/// lines up, and something of each value is left.
pub fn varying_words(first: &Content, others: &[&Content]) -> Option<Vec<VaryingWord>> {
    if others.iter().any(|other| other.lines.len() != first.lines.len()) {
        return None;
    }
    let mut varying = Vec::new();
    for (index, line) in first.lines.iter().enumerate() {
        let mut samples = vec![words_and_rest(line)];
        for other in others.iter().map(|it| &it.lines[index]).filter(|other| *other != line) {
            let sample = words_and_rest(other);
            let lines_up =
                (&other.path, other.form, &sample.1) == (&line.path, line.form, &samples[0].1);
            if !lines_up || line.form == Form::Shape {
                return None;
            }
            samples.push(sample);
        }
        for (word, text) in samples[0].0.iter().enumerate() {
            if samples.iter().any(|(words, _)| words[word] != *text) {
                let is_number = samples.iter().all(|(words, _)| is_number(words[word]));
                varying.push(VaryingWord { line: index, word, is_number });
            }
        }
    }
    let rest = first.without(&varying);
    varying.iter().all(|word| is_anchored(&rest, word.line, first.leeway)).then_some(varying)
}

/// Returns the words of a line, and what stands around them.
fn words_and_rest(line: &Line) -> (Vec<&str>, Vec<&str>) {
    let (mut words, mut rest, mut done) = (Vec::new(), Vec::new(), 0);
    for span in line.words() {
        rest.push(&line.text[done..span.start]);
        done = span.end;
        words.push(&line.text[span]);
    }
    rest.push(&line.text[done..]);
    (words, rest)
}

/// Returns whether the value that has this line keeps a word, or is a named field of some data. A
/// setting is a whole by itself.
fn is_anchored(lines: &[Line], index: usize, leeway: Leeway) -> bool {
    let start = lines[..=index].iter().rposition(|line| line.form != Form::NextLine).unwrap_or(0);
    let length = 1 + lines[start + 1..].iter().take_while(|it| it.form == Form::NextLine).count();
    let key = lines[index].path.rsplit('.').next().unwrap_or_default();
    lines[start..start + length].iter().any(|line| line.text.contains(char::is_alphanumeric))
        || (leeway != Leeway::None && !WRAPPER_KEYS.contains(&key))
}
