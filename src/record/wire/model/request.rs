//! Reads the tools that a request offers, and the calls that it answers.

use std::mem::take;

use super::body::Body;
use super::fields::Fields;
use crate::record::wire::ToolEvent;
use crate::record::wire::json::{Key, Token};

/// A request repeats its conversation, so it also gives the answers of earlier turns, in order.
#[derive(Default)]
pub struct RequestReader {
    body: Body,
    request: Request,
    has_offer: bool,
}

impl RequestReader {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<ToolEvent> {
        let mut events = Vec::new();
        self.body.feed(bytes, &mut |path, token| events.extend(self.request.visit(path, token)));
        self.has_offer |= events.iter().any(|event| matches!(event, ToolEvent::Offered { .. }));
        events
    }

    pub fn is_known_to_offer_nothing(&self) -> bool {
        !self.has_offer && self.body.documents.is_plain_json() && self.body.is_intact()
    }

    pub fn finish(self) -> Vec<ToolEvent> {
        let is_read = self.body.documents.is_empty()
            || (self.body.documents.is_plain_json() && self.body.is_intact());
        Vec::from_iter((!is_read).then_some(ToolEvent::Unreadable))
    }
}

#[derive(Default)]
struct Request {
    tool: Fields,
    /// A tool of a namespace.
    member: Fields,
    message: Fields,
    part: Fields,
}

impl Request {
    fn visit(&mut self, path: &[Key], token: Token) -> Option<ToolEvent> {
        use Key::*;
        use Token::{ObjectEnd, Text};
        match (path, token) {
            ([Tools, within @ ..] | [Input, Tools, within @ ..], _) => {
                return self.visit_tool(within, token);
            }
            ([Functions, Name], Text(name)) => return offered(name),
            ([Messages | Input, key], Text(text)) => self.message.set(*key, text),
            ([Messages, Content, key] | [Contents, Parts, FunctionResponse, key], Text(text)) => {
                self.part.set(*key, text);
            }
            ([Messages | Input], ObjectEnd) => return answer(take(&mut self.message)),
            ([Messages, Content], ObjectEnd) => return answer(take(&mut self.part)),
            ([Contents, Parts, FunctionResponse], ObjectEnd) => {
                return Some(take(&mut self.part).into_answered());
            }
            _ => {}
        }
        None
    }

    fn visit_tool(&mut self, path: &[Key], token: Token) -> Option<ToolEvent> {
        use Key::*;
        use Token::{ObjectEnd, ObjectStart, Text};
        match (path, token) {
            ([key] | [Function | Custom, key @ Name], Text(text)) => self.tool.set(*key, text),
            ([Tools, key], Text(text)) => self.member.set(*key, text),
            ([], ObjectEnd) => return offer(take(&mut self.tool)),
            ([Tools], ObjectEnd) => return offer(take(&mut self.member)),
            ([FunctionDeclarations, Name], Text(name)) => return offered(name),
            ([key], ObjectStart) => return super::gemini::built_in(*key).and_then(offered),
            _ => {}
        }
        None
    }
}

fn offered(tool: &str) -> Option<ToolEvent> {
    Some(ToolEvent::Offered { tool: tool.to_owned() })
}

fn offer(tool: Fields) -> Option<ToolEvent> {
    match (tool.kind.as_str(), tool.name) {
        ("namespace", _) | ("", None) => None,
        (_, Some(name)) => offered(&name),
        ("function" | "custom", None) => Some(ToolEvent::Unreadable),
        (built_in, None) => offered(built_in),
    }
}

fn answer(fields: Fields) -> Option<ToolEvent> {
    let is_answer = matches!(fields.kind.as_str(), "tool" | "function" | "tool_result")
        || fields.kind.ends_with("_output");
    is_answer.then(|| fields.into_answered())
}
