//! What a change to a file's owner or extended attributes amounts to.

use std::os::fd::OwnedFd;
use std::rc::Rc;

use rustix::fs;
use rustix::io::Result;

use super::resolve::Resolved;
use super::tracee::Tracee;
use crate::kind::Manner;
use crate::record::event::{Event, FileAction, FileEvent, Location, SyscallResult};

const SET_USER_ID: u32 = 0o4000;
/// The kernel's own limits.
const LONGEST_NAME: usize = 255;
const LONGEST_VALUE: u64 = 1 << 16;

/// Ids differ between user namespaces, so the file itself tells whether its owner changed.
pub struct Chown {
    pub location: Location,
    handle: Option<Rc<OwnedFd>>,
    before: Option<(u32, u32)>,
    by_descriptor: bool,
}

impl Chown {
    pub fn begin(Resolved { location, handle, .. }: Resolved, by_descriptor: bool) -> Self {
        Self { location, before: owner(handle.as_deref()), handle, by_descriptor }
    }

    pub fn finish(self, outcome: SyscallResult) -> Event {
        let is_a_change = outcome == SyscallResult::Failed(libc::EPERM)
            || owner(self.handle.as_deref()) != self.before;
        let action = FileAction::Chown { is_a_change, by_descriptor: self.by_descriptor };
        Event::File(FileEvent { location: self.location, action, outcome })
    }
}

fn owner(handle: Option<&OwnedFd>) -> Option<(u32, u32)> {
    fs::fstat(handle?).ok().map(|stat| (stat.st_uid, stat.st_gid))
}

/// Setting an attribute, given the addresses of its name and value, and the value's size.
pub fn setting(tracee: Tracee, [name, value, size]: [u64; 3]) -> Result<FileAction> {
    let mode = match &tracee.string(name, LONGEST_NAME)?[..] {
        b"security.capability" => SET_USER_ID,
        b"system.posix_acl_access" => {
            mode_of_list(&tracee.bytes(value, size.min(LONGEST_VALUE) as usize)?)
        }
        _ => return Ok(FileAction::Alter(Some(Manner::Attributes))),
    };
    Ok(FileAction::Chmod { mode, is_chmod_by_path: false })
}

/// Returns the mode that gives as much as an access list, which has a version and then entries of 8
/// bytes.
fn mode_of_list(list: &[u8]) -> u32 {
    const OWNER: u8 = 0x01;
    const MASK: u8 = 0x10;
    const OTHERS: u8 = 0x20;
    let entries = list.get(4..).unwrap_or_default().as_chunks::<8>().0.iter();
    let bits = entries.map(|&[whom, _, access, ..]| match whom {
        OWNER => u32::from(access) << 6,
        MASK => 0,
        OTHERS => u32::from(access),
        _ => u32::from(access) << 3,
    });
    bits.fold(0, |mode, bits| mode | bits)
}
