//! The exit status, which is the same for every command and format.

use crate::diagnostic::Problems;
use crate::suite::Grade;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    Unusable = 2,
    CannotTell = 3,
}

impl From<Grade> for Exit {
    fn from(grade: Grade) -> Self {
        match grade {
            Grade::Pass => Self::Success,
            Grade::Fail => Self::Failure,
            Grade::Error => Self::Unusable,
            Grade::Inconclusive => Self::CannotTell,
        }
    }
}

pub type Ran = Result<Exit, Problems>;
