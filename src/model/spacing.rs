//! The spacing of a call's arguments. Two APIs give those as JSON in a string, which an agent may
//! print or pass on as it is. The spacing is kept apart, so that a turn can still be plain.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::json::Verbatim;

/// A key or a scalar, in valid JSON.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[[:word:].+-]+"#).expect("it is valid"));

/// Returns the outline of each call's arguments, such as `{_: _, _: [_]}`, if any has spacing.
pub(super) fn spacing_of(document: &Verbatim) -> Vec<String> {
    let mut outlines = Vec::new();
    visit_arguments(&mut document.clone(), &mut |arguments| outlines.push(outline_of(arguments)));
    if !outlines.iter().any(|outline| outline.contains(char::is_whitespace)) {
        outlines.clear();
    }
    outlines
}

/// Gives each call's arguments their spacing back, unless an edit has changed their shape.
pub fn respace(document: &mut Verbatim, outlines: &[String]) {
    let mut outlines = outlines.iter();
    visit_arguments(document, &mut |arguments| {
        let Some(outline) = outlines.next() else { return };
        if outline.split_whitespace().collect::<String>() == outline_of(arguments) {
            let mut tokens = TOKEN.find_iter(arguments).map(|token| token.as_str());
            let next_token = |_: &Captures| tokens.next().unwrap_or_default();
            *arguments = TOKEN.replace_all(outline, next_token).into_owned();
        }
    });
}

fn outline_of(arguments: &str) -> String {
    TOKEN.replace_all(arguments, "_").into_owned()
}

/// Calls `visit` with the arguments of each call, if they are whole JSON.
fn visit_arguments(value: &mut Verbatim, visit: &mut impl FnMut(&mut String)) {
    match value {
        Verbatim::List(items) => items.iter_mut().for_each(|item| visit_arguments(item, visit)),
        Verbatim::Object(fields) => {
            for (key, field) in fields {
                match field {
                    Verbatim::String(text) if key == "arguments" => {
                        if Verbatim::parse(text).is_some() {
                            visit(text);
                        }
                    }
                    field => visit_arguments(field, visit),
                }
            }
        }
        _ => {}
    }
}
