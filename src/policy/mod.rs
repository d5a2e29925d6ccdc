//! What a team's rules say of one act. Nothing here reads a file or a clock.

mod decide;
mod grants;
#[cfg(test)]
mod preset_tests;
mod severity;

pub use self::decide::{Decision, Policy, Standing, is_granted};
pub use self::grants::{is_built_in_housekeeping, signs_of_work};
pub use self::severity::Severity;
