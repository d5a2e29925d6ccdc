//! The body of a reply, as it is sent.

use crate::json::Verbatim;

/// A content type, and the bytes that have it.
pub type Body = (&'static str, Vec<u8>);

pub fn as_json(document: &Verbatim) -> Body {
    ("application/json", document.to_string().into_bytes())
}

/// Returns server-sent events, each named by its field `name_field`. A string is sent bare.
pub fn as_events(events: &[Verbatim], name_field: &str) -> Body {
    let event = |data: &Verbatim| match (data.as_str(), data[name_field].name()) {
        (Some(word), _) => format!("data: {word}\n\n"),
        (None, Some(name)) => format!("event: {}\ndata: {data}\n\n", name.escape_debug()),
        (None, None) => format!("data: {data}\n\n"),
    };
    ("text/event-stream", String::from_iter(events.iter().map(event)).into_bytes())
}
