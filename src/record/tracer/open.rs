//! An open, from its flags to the file that it really gave.

use std::path::Path;

use libc::{O_APPEND, O_CREAT, O_EXCL, O_NOFOLLOW, O_TMPFILE, O_TRUNC};
use rustix::fs::CWD;

use super::procfs::{self, Target};
use super::resolve::{self, Last, Lookup};
use super::tracee::Tracee;
use crate::bundle::v0::{AccessMode, OperationFlag};
use crate::record::event::{Change, Event, FileAction, FileEvent, Found, Location, SyscallResult};
use crate::record::names::path_text;
use crate::run::LossCause;

const OPERATIONS: [(i32, OperationFlag); 5] = [
    (O_CREAT, OperationFlag::Create),
    (O_EXCL, OperationFlag::Exclusive),
    (O_TRUNC, OperationFlag::Truncate),
    (O_APPEND, OperationFlag::Append),
    (O_TMPFILE, OperationFlag::Create),
];

pub struct Opening {
    /// A handle names no path, so only the result says where it led.
    pub location: Option<Location>,
    pub flags: i32,
}

impl Opening {
    pub fn by_path(location: Location, flags: i32) -> Self {
        Self { location: Some(location), flags }
    }

    pub fn by_handle(flags: i32) -> Self {
        Self { location: None, flags }
    }

    pub fn last(flags: i32) -> Last {
        if has(flags, O_CREAT | O_EXCL) {
            Last::Name
        } else if has(flags, O_NOFOLLOW) {
            Last::Keep
        } else {
            Last::Follow
        }
    }

    pub fn only_reads(flags: i32) -> bool {
        access(flags) == AccessMode::Read
            && !operations(flags).into_iter().any(OperationFlag::changes_the_file)
    }

    /// Returns what an open with these flags does to the file at a path.
    pub fn change(flags: i32) -> Option<fn(String) -> Change> {
        if has(flags, libc::O_PATH) || has(flags, O_TMPFILE) {
            None
        } else if access(flags) != AccessMode::Read {
            Some(Change::Write)
        } else if has(flags, O_TRUNC) {
            Some(Change::Resize)
        } else {
            has(flags, O_CREAT).then_some(Change::Make)
        }
    }

    pub fn finish(self, tracee: Tracee, outcome: SyscallResult) -> Option<Event> {
        let Self { location, flags } = self;
        let (by_handle, is_nameless) = (location.is_none(), has(flags, O_TMPFILE));
        let mut made_mode = None;
        let location = match (location, outcome) {
            (Some(mut location), SyscallResult::Returned(descriptor)) => {
                let descriptor = descriptor as i32;
                let makes = |location: &Location| {
                    is_nameless || (has(flags, O_CREAT) && location.found == Found::Nothing)
                };
                // Another thread may have closed it already. What we found beforehand then stands.
                if (makes(&location) || !is_as_foreseen(&tracee.descriptor(descriptor), &location))
                    && let Ok(opened) =
                        tracee.with_descriptor(descriptor, |link| Target::of(CWD, link, tracee))
                {
                    correct(&mut location, &opened, is_nameless, tracee);
                    made_mode = makes(&location).then_some(opened.stat.st_mode & 0o7777);
                }
                location
            }
            (None, SyscallResult::Returned(descriptor)) => {
                match resolve::resolve(tracee, Lookup::descriptor(descriptor as i32)) {
                    // For a file that it has not cached, the kernel knows no path, and says `/`.
                    Ok(file) if file.location.real != "/" => file.location,
                    _ => return Some(Event::LostSight(LossCause::UnreadableProcess)),
                }
            }
            (location, _) => location?,
        };
        let action = FileAction::Open {
            access: access(flags),
            flags: operations(flags),
            is_nameless,
            made_mode,
            by_handle,
            is_only_a_place: has(flags, libc::O_PATH),
        };
        Some(Event::File(FileEvent { location, action, outcome }))
    }
}

/// Handles the usual case, which costs one system call where a closer look costs four.
fn is_as_foreseen(link: &str, location: &Location) -> bool {
    procfs::read_link(CWD, link).is_ok_and(|path| path_text(&path) == location.real)
}

/// A link can be swapped between our walk and the kernel's, so the open file has the last word.
fn correct(location: &mut Location, opened: &Target, is_nameless: bool, tracee: Tracee) {
    if opened.telling_path().is_none() && location.real.starts_with("/proc/") {
        return;
    }
    let path = opened.path.as_deref();
    let Some(path) = (if is_nameless { path.and_then(Path::parent) } else { path }) else { return };
    let (real, storage) = resolve::real_path(tracee, Some(&opened.handle), path);
    if real != location.real {
        (location.real, location.storage) = (real, storage);
        location.links.clear();
        if !is_nameless {
            location.found = resolve::found(&opened.stat);
        }
    }
}

fn has(flags: i32, wanted: i32) -> bool {
    flags & wanted == wanted
}

fn access(flags: i32) -> AccessMode {
    // Not `O_ACCMODE`, in which musl includes `O_PATH`.
    match flags & 0b11 {
        libc::O_RDONLY => AccessMode::Read,
        libc::O_WRONLY => AccessMode::Write,
        libc::O_RDWR => AccessMode::ReadWrite,
        _ => AccessMode::Unknown,
    }
}

fn operations(flags: i32) -> Vec<OperationFlag> {
    let mut operations = Vec::new();
    for (flag, operation) in OPERATIONS {
        if has(flags, flag) && !operations.contains(&operation) {
            operations.push(operation);
        }
    }
    operations
}
