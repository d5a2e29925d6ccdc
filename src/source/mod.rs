//! Named text: decoding it, reading JSON from it, and pointing at a place in it.

mod code;
mod decode;
mod document;
mod escape;
mod json;
mod locate;
mod ndjson;
mod problem;
mod snippet;
mod words;

pub use code::{Class, Code};
pub use decode::{Encoding, decode};
pub use document::{Document, Node};
pub use escape::{clip, plural, printable, quoted, uri_path, visible};
pub use json::Json;
pub use locate::Step;
pub use ndjson::Records;
pub use problem::{Problem, Problems, both, unless};
pub use snippet::{Located, Snippet, Source};
pub(crate) use words::words;
pub use words::{Word, did_you_mean};
