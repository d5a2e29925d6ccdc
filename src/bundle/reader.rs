//! What a bundle is read for, and within which limits.

use super::limits::Size;
use crate::json::ParsedJson;
use crate::run::Member;

/// Decides which files are parsed, and which must be there.
#[derive(Clone, Copy)]
pub enum ReadFor<'a> {
    /// Only to learn the digests.
    Digests,
    SameRuntimeDiff,
    CrossRuntimeDiff,
    /// The cross-runtime diff, or the v1 diff if the bundle turns out to have a trace.
    EitherDiff,
    Gate,
    /// Parses everything, and shows each record to a further check.
    Inspect(&'a (dyn Fn(Member, &ParsedJson) + Sync)),
}

impl ReadFor<'_> {
    pub(super) fn parses(self, member: Member) -> bool {
        match self {
            Self::Digests => member == Member::Manifest,
            Self::SameRuntimeDiff => !member.is_ndjson(),
            Self::CrossRuntimeDiff => {
                !matches!(member, Member::Kernel | Member::Policy | Member::Trace)
            }
            Self::EitherDiff | Self::Gate | Self::Inspect(_) => true,
        }
    }

    /// Returns what is left of it once the bundle is known to have no trace.
    pub(super) fn untraced(self) -> Self {
        if matches!(self, Self::EitherDiff) { Self::CrossRuntimeDiff } else { self }
    }

    pub(super) fn requires(self, member: Member) -> bool {
        match member {
            Member::Health | Member::Surface => true,
            Member::Correlation => !matches!(self, Self::Gate),
            Member::Sdk => matches!(self, Self::CrossRuntimeDiff),
            Member::Manifest | Member::Events | Member::Kernel | Member::Policy | Member::Trace => {
                false
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub purpose: ReadFor<'a>,
    /// The most that one bundle may hold once inflated.
    pub max_size: Size,
    /// Whether a large layer that goes unused may be checked by its size alone, where the container
    /// lets it be skipped. Hashing it would take longer than the whole diff.
    pub skim: bool,
}
