//! The spacing of a call's arguments. Two APIs give those as JSON in a string, which an agent may
//! print or pass on as it is. The spacing is kept apart, so that a turn can still be plain.

use crate::json::Verbatim;
use crate::json::outline::{in_outline, is_compact, outline_of};

/// Returns the outline of each call's arguments, such as `{_: _, _: [_]}`, if any has spacing.
pub(super) fn spacing_of(document: &Verbatim) -> Vec<String> {
    let mut outlines = Vec::new();
    visit_arguments(&mut document.clone(), &mut |arguments| outlines.push(outline_of(arguments)));
    if outlines.iter().all(|outline| is_compact(outline)) {
        outlines.clear();
    }
    outlines
}

/// Gives each call's arguments their spacing back, unless an edit has changed their shape.
pub fn respace(document: &mut Verbatim, outlines: &[String]) {
    let mut outlines = outlines.iter();
    visit_arguments(document, &mut |arguments| {
        if let Some(spaced) = outlines.next().and_then(|outline| in_outline(arguments, outline)) {
            *arguments = spaced;
        }
    });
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
