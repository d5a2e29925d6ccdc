//! Shows and gates what an AI agent now touches that it did not before.

mod model;
mod source;
