//! What differs between two runs. It judges nothing.

mod changes;
mod preconditions;
pub mod v0;
pub mod v1;

pub use self::changes::Changes;
pub use self::preconditions::{Preconditions, Status};
use self::v0::Projection;
use self::v1::Comparison;
use crate::diagnostic::Problems;
use crate::text::{apply, word};

/// Which family of formats a diff is written in.
#[apply(word)]
pub enum Contract {
    /// Assay's two frozen formats.
    V0,
    V1,
}

pub enum Difference<'a> {
    V0(&'a Projection),
    V1(Box<Comparison<'a>>),
}

impl Difference<'_> {
    pub fn status(&self) -> Status {
        match self {
            Self::V0(projection) => projection.status(),
            Self::V1(comparison) => comparison.status(),
        }
    }

    /// Returns what was odd about the bundles, and then what makes the diff partial.
    pub fn warnings(&self) -> Problems {
        let ([base, head], flaws) = match self {
            Self::V0(projection) => ([&projection.base, &projection.head], projection.flaws()),
            Self::V1(comparison) => {
                let (base, head) = (comparison.base.run, comparison.head.run);
                let replays = [("base", &base.replay), ("head", &head.replay)].into_iter();
                let moves = replays.flat_map(|(who, it)| it.iter().flat_map(|it| it.moves(who)));
                ([&base.info, &head.info], moves.chain(comparison.gaps().cloned()).collect())
            }
        };
        [&base.warnings[..], &head.warnings, &flaws].concat()
    }
}
