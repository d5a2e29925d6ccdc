//! An open, from its flags to the file that it really gave.

use std::path::Path;

use libc::{O_APPEND, O_CREAT, O_EXCL, O_NOFOLLOW, O_TMPFILE, O_TRUNC};
use rustix::fs::{Access, AtFlags, CWD, accessat};

use super::procfs::{self, Target};
use super::resolve::{self, Last, Lookup};
use super::tracee::Tracee;
use crate::bundle::v0::{AccessMode, OperationFlag};
use crate::kind::Kind;
use crate::knowledge::is_sensitive;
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

    /// Returns the event of a plain read that is bound to succeed, which spares its second stop. A
    /// link might yet be swapped, and a sensitive path is worth the stop.
    pub fn foreseen(&self, tracee: Tracee) -> Option<Event> {
        const HARMLESS: i32 = libc::O_CLOEXEC
            | libc::O_NOCTTY
            | libc::O_NONBLOCK
            | O_NOFOLLOW
            | libc::O_DIRECTORY
            | libc::O_LARGEFILE;
        const READABLE_BY_ALL: u32 = 0o444;
        let location @ Location { real, named, links, found, .. } = self.location.as_ref()?;
        if self.flags & !HARMLESS != 0 {
            return None;
        }
        let is_the_kernels =
            ["/proc/", "/sys/", "/dev/"].iter().any(|folder| real.starts_with(folder));
        let mode = match *found {
            _ if !links.is_empty() || real != named || is_the_kernels => return None,
            Found::File { mode, holds_data: true } if !has(self.flags, libc::O_DIRECTORY) => mode,
            Found::Folder { mode } => mode,
            _ => return None,
        };
        let is_bound_to_succeed = mode & READABLE_BY_ALL == READABLE_BY_ALL
            && !is_sensitive(Kind::Read, real)
            // An access list can shut one user out of what everyone else may read.
            && accessat(CWD, real, Access::READ_OK, AtFlags::EACCESS).is_ok()
            && tracee.has_a_free_descriptor();
        is_bound_to_succeed.then(|| self.event(location.clone(), None, SyscallResult::Returned(0)))
    }

    fn event(&self, location: Location, made_mode: Option<u32>, outcome: SyscallResult) -> Event {
        let action = FileAction::Open {
            access: access(self.flags),
            flags: operations(self.flags),
            is_nameless: has(self.flags, O_TMPFILE),
            made_mode,
            by_handle: self.location.is_none(),
            is_only_a_place: has(self.flags, libc::O_PATH),
        };
        Event::File(FileEvent { location, action, outcome })
    }

    pub fn finish(self, tracee: Tracee, outcome: SyscallResult) -> Option<Event> {
        let (location, flags, is_nameless) =
            (self.location.clone(), self.flags, has(self.flags, O_TMPFILE));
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
        Some(self.event(location, made_mode, outcome))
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
