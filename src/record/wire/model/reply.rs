//! Reads the calls that a reply asks for, and judges whether all of it was read.

use super::body::Body;
use super::chat::Chat;
use super::gemini::Gemini;
use super::items::Items;
use crate::record::wire::ToolEvent;
use crate::record::wire::json::{Key, Token};

#[derive(Default)]
pub struct ReplyReader {
    body: Body,
    progress: Progress,
    chat: Chat,
    items: Items,
    gemini: Gemini,
}

impl ReplyReader {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<ToolEvent> {
        let mut events = Vec::new();
        self.body.feed(bytes, &mut |path, token| {
            self.progress.visit(path, token);
            self.chat.visit(path, token, &mut events);
            self.items.visit(path, token, &mut events);
            self.gemini.visit(path, token, &mut events);
        });
        events
    }

    /// What has come so far.
    pub fn state(&self) -> ReplyState {
        let Progress { is_known, has_ended, is_error } = self.progress;
        let has_ended = has_ended || self.body.documents.is_plain_json() || self.chat.has_ended();
        if !(is_known && has_ended && self.body.is_intact()) {
            ReplyState::Unfinished
        } else if is_error {
            ReplyState::Error
        } else {
            ReplyState::Whole
        }
    }

    pub fn finish(mut self) -> Vec<ToolEvent> {
        let mut events = Vec::new();
        self.chat.end_all(&mut events);
        if self.state() == ReplyState::Unfinished {
            events.push(ToolEvent::Unreadable);
        }
        events
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReplyState {
    Unfinished,
    /// It is whole, and says that the model did not answer.
    Error,
    Whole,
}

#[derive(Default)]
struct Progress {
    /// The reply has the shape of one of the four APIs.
    is_known: bool,
    /// Only its last event tells a whole stream from one that was cut between two.
    has_ended: bool,
    is_error: bool,
}

impl Progress {
    fn visit(&mut self, path: &[Key], token: Token) {
        use Key::*;
        use Token::{Bare, ObjectStart, Text};
        match (path, token) {
            ([Choices, Message | Delta] | [Candidates], ObjectStart)
            | ([Type], Text("message" | "message_start"))
            | ([Object], Text("response" | "chat.completion")) => self.is_known = true,
            ([Error], ObjectStart | Text(_))
            | ([Type | Object], Text("error"))
            | ([Type], Text("response.failed"))
            | ([PromptFeedback, BlockReason], Text(_)) => {
                *self = Self { is_known: true, has_ended: true, is_error: true };
            }
            ([Type], Text("response.completed" | "response.incomplete")) => {
                (self.is_known, self.has_ended) = (true, true);
            }
            ([], Bare("DONE"))
            | ([Type], Text("message_stop"))
            | ([Candidates, FinishReason], Text(_)) => self.has_ended = true,
            _ => {}
        }
    }
}
