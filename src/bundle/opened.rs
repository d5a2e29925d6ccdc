//! A bundle whose files have been read, and not yet checked against each other.

use super::Bundle;
use super::assemble::assemble;
use super::contents::Contents;
use super::parse::Part;
use super::reader::ReadFor;
use crate::diagnostic::Problems;
use crate::run::Member;

pub struct Opened(pub(super) Contents);

impl Opened {
    pub fn is_traced(&self) -> bool {
        self.part(Member::Trace).is_some()
    }

    /// Returns the runtime that its `run_started` event names.
    pub fn shim(&self) -> Option<&str> {
        let Part::Lifecycle(lifecycle) = self.part(Member::Events)? else { return None };
        Some(&lifecycle.shim.as_ref()?.value)
    }

    pub fn names_one_sdk(&self) -> bool {
        matches!(self.part(Member::Sdk), Some(Part::Sdk(layer)) if layer.identity("").is_ok())
    }

    fn part(&self, member: Member) -> Option<&Part> {
        self.0.get(member)?.parsed.part.as_ref()
    }

    /// `purpose` may parse less than the one that it was opened for, and then ignores the rest.
    pub fn assemble(mut self, purpose: ReadFor) -> Result<Bundle, Problems> {
        for (path, file) in &mut self.0.files {
            if path.parse().is_ok_and(|member| !purpose.parses(member)) {
                *file.parsed = Default::default();
            }
        }
        assemble(self.0, purpose)
    }
}
