//! Reads Gemini's calls, each of which is named in one part.

use std::collections::BTreeSet;
use std::mem::take;

use super::fields::Fields;
use crate::record::wire::ToolEvent;
use crate::record::wire::json::{Key, Token};

/// A built-in tool is a key, where the other APIs have a type.
pub fn built_in(key: Key) -> Option<&'static str> {
    match key {
        Key::CodeExecution | Key::ExecutableCode => Some("code_execution"),
        Key::ComputerUse => Some("computer_use"),
        Key::FileSearch => Some("file_search"),
        Key::GoogleMaps => Some("google_maps"),
        Key::GoogleSearch => Some("google_search"),
        Key::UrlContext => Some("url_context"),
        _ => None,
    }
}

/// The built-in tool that the provider has run, if a reply has anything at this path.
fn ground(path: &[Key]) -> Option<Key> {
    use Key::*;
    match path {
        [Candidates, GroundingMetadata, WebSearchQueries]
        | [Candidates, GroundingMetadata, GroundingChunks, Web] => Some(GoogleSearch),
        [Candidates, GroundingMetadata, GroundingChunks, Maps] => Some(GoogleMaps),
        [Candidates, GroundingMetadata, GroundingChunks, RetrievedContext] => Some(FileSearch),
        [Candidates, UrlContextMetadata, UrlMetadata] => Some(UrlContext),
        _ => None,
    }
}

#[derive(Default)]
pub struct Gemini {
    call: Fields,
    /// Vertex AI can stream a call's arguments, in further parts that have no name.
    streams_arguments: bool,
    /// The tools that the reply is grounded in. Each chunk of a stream may say so again.
    grounds: BTreeSet<&'static str>,
}

impl Gemini {
    pub fn visit(&mut self, path: &[Key], token: Token, events: &mut Vec<ToolEvent>) {
        use Key::*;
        use Token::{Bare, ObjectEnd, ObjectStart, Text};
        if let Some(tool) = ground(path).and_then(built_in).filter(|tool| self.grounds.insert(tool))
        {
            events
                .extend(Fields { name: Some(tool.to_owned()), ..Fields::default() }.into_hosted());
        }
        let [Candidates, Content, Parts, within @ ..] = path else { return };
        match (within, token) {
            ([key @ (FunctionCall | ExecutableCode | ToolCall)], ObjectStart) => {
                self.call = Fields { name: built_in(*key).map(str::to_owned), ..Fields::default() };
            }
            ([FunctionCall | ExecutableCode | ToolCall, key], Text(text)) => {
                self.call.set(*key, text);
            }
            ([FunctionCall, WillContinue], Bare("true")) => self.streams_arguments = true,
            ([FunctionCall], ObjectEnd) if self.call.name.is_some() || !self.streams_arguments => {
                events.push(take(&mut self.call).into_called());
            }
            ([ExecutableCode | ToolCall], ObjectEnd) => {
                events.extend(take(&mut self.call).into_hosted());
            }
            _ => {}
        }
    }
}
