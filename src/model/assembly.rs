//! The one document that the events of a stream add up to.

use std::collections::BTreeMap;

use crate::json::{Verbatim, object};

/// The field of a document that keeps the events which have no place in it.
pub(super) const OTHER_EVENTS: &str = "stream_events";

/// A reply as far as it has come.
#[derive(Default)]
pub struct Assembly {
    pub document: Verbatim,
    /// Whether each choice has ended. It is empty until something has the shape of the API's reply.
    pub choices: BTreeMap<u64, bool>,
    pub is_error: bool,
    /// Each id that a later event gave to something, with the first one, which the document keeps.
    pub aliases: Vec<(String, String)>,
    /// The items that later events may add to: the number that those know each by, and its place.
    pub(super) open: Vec<(Option<u64>, usize)>,
}

impl Assembly {
    pub(super) fn note_choice(&mut self, choice: u64, has_ended: bool) {
        *self.choices.entry(choice).or_default() |= has_ended;
    }

    pub(super) fn end_every_choice(&mut self) {
        self.choices.values_mut().for_each(|has_ended| *has_ended = true);
    }

    /// Adds an item to one of the document's lists, and returns its place.
    pub(super) fn open_item(&mut self, list: &str, index: Option<u64>, item: Verbatim) -> usize {
        let items = self.document[list].as_list();
        self.open.push((index, items.len()));
        items.push(item);
        items.len() - 1
    }

    /// Returns the latest open item that has this number.
    pub(super) fn item(&mut self, list: &str, index: Option<u64>) -> Option<&mut Verbatim> {
        let (_, place) = self.open.iter().rfind(|(own, _)| *own == index)?;
        self.document.items_of(list).get_mut(*place)
    }

    pub(super) fn keep_event(&mut self, event: Verbatim) {
        if !["ping", "keepalive"].contains(&event["type"].text()) && !event.is_empty() {
            self.document[OTHER_EVENTS].as_list().push(event);
        }
    }
}

/// Sets each field of `later` in `whole`. An empty one replaces nothing.
pub fn overlay(whole: &mut Verbatim, later: Verbatim) {
    for (key, value) in later.into_fields() {
        match whole.get_mut(&key) {
            Some(known) if known.is_object() && value.is_object() => overlay(known, value),
            Some(known) if value.is_empty() && !known.is_null() => {}
            _ => whole[&key] = value,
        }
    }
}

/// Adds a delta to what came before it. Texts and lists grow, and an item with an `index` adds to
/// the one that has the same. A string that only repeats a whole label, such as a role, is no delta.
pub fn append(whole: &mut Verbatim, delta: Verbatim) {
    const TEXTS: [&str; 6] = ["content", "text", "refusal", "delta", "data", "transcript"];
    for (key, value) in delta.into_fields() {
        match (&mut whole[&key], value) {
            (Verbatim::String(known), Verbatim::String(more)) => {
                if *known != more || TEXTS.contains(&key.as_str()) {
                    known.push_str(&more);
                }
            }
            (known @ Verbatim::Object(_), more @ Verbatim::Object(_)) => append(known, more),
            (known, more) if more.is_empty() && !known.is_null() => {}
            (known @ Verbatim::List(_), more) => append_items(known.as_list(), more.into_items()),
            (known, more) => *known = more,
        }
    }
}

fn append_items(items: &mut Vec<Verbatim>, more: Vec<Verbatim>) {
    for item in more {
        let index = item["index"].as_u64();
        match items.iter_mut().find(|known| index.is_some() && known["index"].as_u64() == index) {
            Some(known) => append(known, item),
            None => items.push(item),
        }
    }
}

/// Adds a piece of JSON text to the input under `key`, which stays text until it is closed.
pub fn add_input_piece(call: &mut Verbatim, key: &str, piece: &Verbatim) {
    let Some(piece) = piece.name() else { return };
    match &mut call[key] {
        Verbatim::String(known) => known.push_str(piece),
        input => *input = piece.into(),
    }
}

/// Reads the input under `key` from its pieces. One that was cut off stays text.
pub fn close_input(call: &mut Verbatim, key: &str) {
    if let Some(input) = Verbatim::parse(call[key].text()).filter(Verbatim::is_object) {
        call[key] = input;
    }
}

/// Empties the input under `key`, and returns it as the text that a stream gives.
pub fn take_input_text(call: &mut Verbatim, key: &str) -> String {
    match std::mem::replace(&mut call[key], object! {}) {
        Verbatim::String(text) => text,
        input => input.to_string(),
    }
}

/// Returns the item of a list that has this `index`, and adds it if there is none.
pub fn choice_at(list: &mut Verbatim, index: u64) -> &mut Verbatim {
    let choices = list.as_list();
    let place = choices.iter().position(|choice| choice["index"].as_u64().unwrap_or(0) == index);
    let place = place.unwrap_or_else(|| {
        choices.push(Verbatim::Null);
        choices.len() - 1
    });
    &mut choices[place]
}
