//! Reads the bodies of four model APIs: OpenAI's chat completions and Responses, Anthropic's
//! Messages, and Gemini. Their keys hardly overlap, so nobody has to say which API it is.

mod body;
mod chat;
mod fields;
mod gemini;
mod items;
mod reply;
mod request;
#[cfg(test)]
pub(super) mod tests;

pub use self::reply::{ReplyReader, ReplyState};
pub use self::request::RequestReader;
