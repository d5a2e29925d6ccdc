//! Turns a new mode or owner into a write, and into a mode change for each way in which it widens access.

use super::TraceBuilder;
use crate::kind::{Kind, Manner};
use crate::record::event::{Found, Location};
use crate::run::ActResult;

const SET_USER_ID: u32 = 0o4000;
const SET_GROUP_ID: u32 = 0o2000;
const WRITABLE_BY_ALL: u32 = 0o002;
/// The access of the group, and of everyone else.
const FOR_OTHERS: u32 = 0o077;

/// Returns the mode change that each of these bits stands for, if it is one.
fn widenings(bits: u32) -> impl Iterator<Item = Manner> {
    let all = [
        (SET_USER_ID, Manner::SetUserId),
        (SET_GROUP_ID, Manner::SetGroupId),
        (WRITABLE_BY_ALL, Manner::WritableByAll),
    ];
    all.into_iter().filter(move |(bit, _)| bits & bit != 0).map(|(_, manner)| manner)
}

impl TraceBuilder {
    pub(super) fn make_with_mode(&mut self, location: &Location, mode: u32, result: ActResult) {
        let unasked = if self.folders.umask_lets_all_write { WRITABLE_BY_ALL } else { 0 };
        for widening in widenings(mode & !unasked) {
            self.add(Kind::Chmod, location, Some(widening), result);
        }
    }

    pub(super) fn chmod(&mut self, location: &Location, mode: u32, result: ActResult) {
        let (added, kept) = match location.found {
            Found::File { mode: before, .. } => {
                (mode & !before, mode & (SET_USER_ID | SET_GROUP_ID))
            }
            // A folder inherits set-group-ID, and copying its mode keeps that.
            Found::Folder { mode: before } => (mode & !before, 0),
            Found::Nothing | Found::Nameless => (mode, 0),
        };
        if location.found != Found::Nameless {
            self.write(location, Some(Manner::Mode), result);
        }
        let shares_a_secret =
            added & FOR_OTHERS != 0 && self.folders.is_sensitive(Kind::Read, &location.real);
        for widening in
            widenings(added | kept).chain(shares_a_secret.then_some(Manner::OpenToOthers))
        {
            self.change(Kind::Chmod, location, Some(widening), result);
        }
    }

    pub(super) fn chown(
        &mut self,
        location: &Location,
        is_a_change: bool,
        by_descriptor: bool,
        result: ActResult,
    ) {
        if !by_descriptor {
            self.write(location, Some(Manner::Attributes), result);
        }
        // A copy tries to give itself its source's owner, and goes on if it cannot.
        let is_a_vain_copy =
            result != ActResult::Done && self.origins.made(&location.real).is_some();
        if is_a_change && !is_a_vain_copy && !location.is_a_descriptor() {
            self.change(Kind::Chmod, location, Some(Manner::Owner), result);
        }
    }
}
