//! What a team's rules say of one act. Nothing here reads a file or a clock.

mod base;
mod decide;
mod grants;
#[cfg(test)]
mod preset_tests;
mod severity;
mod subject;

pub use self::base::Base;
pub use self::decide::{Decision, Doubt, Policy, Standing};
pub use self::grants::{is_built_in_housekeeping, signs_of_work};
pub use self::severity::Severity;
pub use self::subject::Subject;
