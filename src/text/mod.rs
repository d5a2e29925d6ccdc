//! Text on its way out: escaped, quoted, counted and shortened.

mod conflict;
mod escape;
mod quote;
mod word;
mod wording;

pub use self::conflict::{has_conflict, is_a_conflict_marker, merged, our_side, their_side};
pub use self::escape::{is_hidden, printable, visible};
pub use self::quote::{quoted, uri_path};
pub use macro_rules_attribute::apply;

pub use self::word::Word;
pub(crate) use self::word::{snake_word, word};
pub use self::wording::{boundary, clip, counted, did_you_mean, first_few, plural};
