//! Strict JSON and NDJSON, read so that an error can point at its place.

mod events;
mod fields;
mod frames;
mod locate;
mod ndjson;
pub mod outline;
mod tree;
mod verbatim;

pub use self::events::{Documents, Piece};
pub use self::fields::{Node, ParsedJson};
pub use self::frames::{EVENT_TYPE, Frames, is_a_failure, write_frame};
use self::locate::Step;
pub use self::ndjson::Records;
pub use self::tree::{Json, cause_of};
pub use self::verbatim::Verbatim;
pub(crate) use self::verbatim::object;
