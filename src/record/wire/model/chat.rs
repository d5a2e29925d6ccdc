//! Reads the calls of a chat completion, and joins those that are streamed in pieces.

use std::collections::BTreeMap;
use std::mem::take;

use super::fields::Fields;
use crate::record::wire::json::{Key, Token, shorten};
use crate::record::wire::{MOST_LISTED, ToolEvent};

#[derive(Default)]
pub struct Chat {
    piece: Piece,
    choice: Choice,
    /// By the index of the choice, and then of the call.
    calls: BTreeMap<(u64, Option<u64>), Call>,
    /// Whether each choice has finished.
    finished: BTreeMap<u64, bool>,
}

/// What one chunk says of one choice. Its index may come after its pieces.
#[derive(Default)]
struct Choice {
    index: u64,
    pieces: Vec<Piece>,
    is_finished: bool,
}

/// What one chunk says of one call.
#[derive(Default)]
struct Piece {
    index: Option<u64>,
    fields: Fields,
    has_arguments: bool,
}

#[derive(Default)]
struct Call {
    id: Option<String>,
    name: String,
    is_reported: bool,
}

impl Chat {
    pub fn visit(&mut self, path: &[Key], token: Token, events: &mut Vec<ToolEvent>) {
        use Key::*;
        use Token::{Bare, ObjectEnd, ObjectStart, Text};
        match (path, token) {
            ([], Bare("DONE")) => self.end_all(events),
            ([Choices], ObjectStart) => self.choice = Choice::default(),
            ([Choices], ObjectEnd) => self.end_choice(events),
            ([Choices, Index], Bare(index)) => self.choice.index = index.parse().unwrap_or(0),
            ([Choices, FinishReason], Text(reason)) => self.choice.is_finished = !reason.is_empty(),
            ([Choices, Message, ToolCalls | FunctionCall], ObjectEnd) => {
                events.push(take(&mut self.piece).fields.into_called());
            }
            ([Choices, Delta, ToolCalls | FunctionCall], ObjectEnd) => {
                if self.choice.pieces.len() < MOST_LISTED {
                    self.choice.pieces.push(take(&mut self.piece));
                } else {
                    events.push(ToolEvent::Unreadable);
                }
            }
            ([Choices, Message | Delta, ToolCalls | FunctionCall, within @ ..], _) => {
                self.piece.visit(within, token);
            }
            _ => {}
        }
    }

    pub fn has_ended(&self) -> bool {
        !self.finished.is_empty() && self.finished.values().all(|&is_finished| is_finished)
    }

    pub fn end_all(&mut self, events: &mut Vec<ToolEvent>) {
        events.extend(self.calls.values_mut().filter_map(Call::report));
    }

    fn end_choice(&mut self, events: &mut Vec<ToolEvent>) {
        let Choice { index, pieces, is_finished } = take(&mut self.choice);
        for piece in pieces {
            match bounded_entry(&mut self.calls, (index, piece.index)) {
                Some(call) => call.join(piece, events),
                None => events.push(ToolEvent::Unreadable),
            }
        }
        match bounded_entry(&mut self.finished, index) {
            Some(was_finished) => *was_finished |= is_finished,
            None => events.push(ToolEvent::Unreadable),
        }
        if is_finished {
            let calls = self.calls.range_mut((index, None)..=(index, Some(u64::MAX)));
            events.extend(calls.filter_map(|(_, call)| call.report()));
        }
    }
}

impl Piece {
    fn visit(&mut self, path: &[Key], token: Token) {
        use Key::*;
        use Token::{Bare, ObjectStart, Text};
        match (path, token) {
            ([], ObjectStart) => *self = Self::default(),
            ([Index], Bare(index)) => self.index = index.parse().ok(),
            ([Arguments] | [Function, Arguments] | [Custom, Input], Text(text)) => {
                self.has_arguments = !text.is_empty();
            }
            ([key] | [Function | Custom, key @ Name], Text(text)) => self.fields.set(*key, text),
            _ => {}
        }
    }
}

impl Call {
    /// A name may come in pieces, and is whole once the arguments begin.
    fn join(&mut self, piece: Piece, events: &mut Vec<ToolEvent>) {
        let Fields { id, name, .. } = piece.fields;
        // Some servers give every call the same index or none, and even the same id.
        let has_other_id = id.is_some() && self.id.is_some() && id != self.id;
        let is_named_anew = !self.name.is_empty()
            && name.as_ref() != Some(&self.name)
            && (id.is_some() || self.is_reported);
        if name.is_some() && (has_other_id || is_named_anew) {
            events.extend(take(self).report());
        }
        self.id = self.id.take().or(id);
        // Others repeat the name in every piece.
        if let Some(name) = name.filter(|name| *name != self.name) {
            self.name.push_str(&name);
            shorten(&mut self.name);
            self.is_reported = false;
        }
        if piece.has_arguments && !self.name.is_empty() {
            events.extend(self.report());
        }
    }

    fn report(&mut self) -> Option<ToolEvent> {
        if std::mem::replace(&mut self.is_reported, true) {
            return None;
        }
        if self.name.is_empty() {
            return Some(ToolEvent::Unreadable);
        }
        Some(ToolEvent::Called { id: self.id.clone(), tool: self.name.clone() })
    }
}

fn bounded_entry<K: Ord, V: Default>(map: &mut BTreeMap<K, V>, key: K) -> Option<&mut V> {
    (map.len() < MOST_LISTED || map.contains_key(&key)).then(|| map.entry(key).or_default())
}
