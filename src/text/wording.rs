//! The small parts of a message: a count, a shortened value, a suggestion.

use std::borrow::Cow;

/// Returns the last character boundary at or before `offset`.
pub fn boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

/// Returns `text` in about `limit` bytes. The middle goes, since both ends of a path say something.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return Cow::Borrowed(text);
    }
    let [start, end] = [limit / 2, text.len() - limit / 2].map(|offset| boundary(text, offset));
    Cow::Owned(format!("{}…{}", &text[..start], &text[end..]))
}

/// Returns `1 file`, `2 files`, `3 capabilities`.
pub fn plural(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None => format!("{count} {noun}s"),
    }
}

/// Returns `1 file, 2 hosts`, without the nouns of which there are none, or else `if_none`.
pub fn counted<'a>(counts: impl IntoIterator<Item = (usize, &'a str)>, if_none: &str) -> String {
    let some = counts.into_iter().filter(|(count, _)| *count > 0);
    let parts = Vec::from_iter(some.map(|(count, noun)| plural(count, noun)));
    if parts.is_empty() { if_none.to_owned() } else { parts.join(", ") }
}

/// Returns the first few lines, and then one that counts the rest.
pub fn first_few(limit: usize, lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = (lines.len() > limit).then(|| format!("and {} more", lines.len() - limit));
    lines.take(limit).chain(more).collect()
}

/// Returns a "did you mean" sentence, when one of `known` is close to `typed`.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    known
        .into_iter()
        .map(|word| (strsim::jaro_winkler(&typed.to_lowercase(), word), word))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, word)| format!("Did you mean `{word}`?"))
}
