//! One run, described: what it touched tool by tool, and as a tree of calls and programs.

mod inventory;
mod timeline;
mod usage;

pub use self::inventory::Inventory;
pub use self::timeline::{Actor, Step};
pub use self::usage::{Usage, seriousness};
