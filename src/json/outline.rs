//! How a JSON text is spaced and escaped, apart from what it says. A program may print or hash the
//! text, so a replay must spell it as it was.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A key or a scalar, in valid JSON.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[[:word:].+-]+"#).expect("it is valid"));

const PLAIN: &str = "_";
/// The marks of a string that escapes all but ASCII, as Python does; `/`, as PHP does too; and what
/// means something in HTML, as Go does.
const ASCII: char = 'a';
const SLASHES: char = 's';
const HTML: char = 'h';

/// Returns a text's outline, such as `{_: [_, a]}`, which has none of its words.
pub fn outline_of(json: &str) -> String {
    TOKEN.replace_all(json, |token: &Captures| marks_of(&token[0])).into_owned()
}

/// Returns whether an outline is that of compact JSON, which needs none.
pub fn is_compact(outline: &str) -> bool {
    !outline.contains(|c: char| c.is_whitespace() || c.is_alphabetic())
}

/// Returns compact JSON in this outline, unless an edit has changed its shape.
pub fn in_outline(json: &str, outline: &str) -> Option<String> {
    let shape_of = |text| String::from_iter(TOKEN.replace_all(text, PLAIN).split_whitespace());
    if shape_of(outline) != shape_of(json) {
        return None;
    }
    let mut tokens = TOKEN.find_iter(json).map(|token| token.as_str());
    let next_token = |marks: &Captures| escaped(tokens.next().unwrap_or_default(), &marks[0]);
    Some(TOKEN.replace_all(outline, next_token).into_owned())
}

fn marks_of(token: &str) -> String {
    let decoded = if token.contains('\\') { serde_json::from_str(token).ok() } else { None };
    let Some(text): Option<String> = decoded else { return PLAIN.to_owned() };
    let is_escaped = |letters: &[char]| text.contains(letters) && !token.contains(letters);
    let marks = [
        (ASCII, token.is_ascii() && !text.is_ascii()),
        (SLASHES, text.contains('/') && token.matches('/').count() == token.matches("\\/").count()),
        (HTML, is_escaped(&['<', '>', '&'])),
    ];
    let marks = String::from_iter(marks.iter().filter(|(_, holds)| *holds).map(|(mark, _)| mark));
    if marks.is_empty() { PLAIN.to_owned() } else { marks }
}

fn escaped(token: &str, marks: &str) -> String {
    let mut text = String::with_capacity(token.len());
    for letter in token.chars() {
        let is_by_number = (marks.contains(ASCII) && !letter.is_ascii())
            || (marks.contains(HTML) && "<>&".contains(letter));
        if is_by_number {
            text.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|it| format!("\\u{it:04x}")));
        } else if letter == '/' && marks.contains(SLASHES) {
            text += "\\/";
        } else {
            text.push(letter);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Verbatim;

    #[test]
    fn a_text_comes_back_from_its_value_and_its_outline() {
        for text in [
            "{\n  \"a b\": [1.50, true],\n  \"c\": {}\n}\n",
            r#"{"name": "Zo\u00eb \ud83d\ude00", "raw": "Zoë"}"#,
            r#"["https:\/\/a.test\/\u00e9","a/b","?a=1\u0026b=\u003c"]"#,
        ] {
            let compact = Verbatim::parse(text).unwrap().to_string();
            assert_eq!(in_outline(&compact, &outline_of(text)).unwrap(), text);
        }
    }

    #[test]
    fn an_outline_has_no_words_and_fits_no_other_shape() {
        assert_eq!(outline_of(r#"{"secret": ["caf\u00e9", 7]}"#), "{_: [a, _]}");
        assert_eq!(in_outline("[1,2,3]", "[_, _]"), None);
    }
}
