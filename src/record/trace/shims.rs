//! Leaves out how a version manager's shim finds the program that it stands for.
//!
//! Only the manager's own programs and files, and a few helpers, are left out. Any other program ends
//! the search, and whatever else a process does during it is recorded.

use super::TraceBuilder;
use super::programs::entry;
use crate::knowledge::SHIMS;
use crate::path::{folder_of, short_name};
use crate::record::event::Location;

impl TraceBuilder {
    /// Returns whether a program is a shim whose search is to be left out.
    pub(super) fn is_a_shim(&self, program: &Location) -> bool {
        !self.keep_all && SHIMS.is_a_shim(entry(program)) && self.known_as(program).is_some()
    }

    /// Returns whether starting a program is a step of a shim's search.
    pub(super) fn is_step_of_shim(&mut self, program: &Location) -> bool {
        let Some(sought) = self.ledger.sought_by_shim() else { return false };
        let called = entry(program);
        let name = short_name(called);
        let is_a_helper = name != sought && SHIMS.is_a_helper(name);
        if name == sought && !SHIMS.is_a_managers(called) {
            // The manager puts this folder on `PATH`.
            self.folders.bins.push(folder_of(called).to_owned());
        }
        (is_a_helper && self.known_as(program).is_some())
            || (SHIMS.is_a_managers(called) && !self.origins.has_changed(&program.real))
    }

    /// Returns whether reading a file is a part of a shim's search.
    pub(super) fn is_read_by_shim(&mut self, Location { real, .. }: &Location) -> bool {
        self.ledger.sought_by_shim().is_some()
            && (SHIMS.is_a_managers(real) || SHIMS.chooses_a_version(real))
    }
}
