//! What is wrong, where, and what to do about it.

mod code;
mod problem;
mod snippet;
mod stray;

pub use self::code::{Class, Code};
pub(crate) use self::problem::problem;
pub use self::problem::{Problem, Problems, both, unless};
pub use self::snippet::{Located, NamedText, Snippet, Source};
