//! The exit status, which is the same for every command and format.

use crate::diagnostic::Problems;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    Unusable = 2,
    CannotTell = 3,
}

pub type Ran = Result<Exit, Problems>;
