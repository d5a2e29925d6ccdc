//! The processes that outlive the command, and whether ending one cuts any work off.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_long;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::listen::Bindings;
use super::procfs::Status;
use crate::knowledge::UTILITIES;
use crate::record::event::Channel;

/// The calls in which a shell or a wrapper waits for its children.
const WAITS_FOR_A_CHILD: [c_long; 3] = [libc::SYS_wait4, libc::SYS_waitid, libc::SYS_rt_sigsuspend];
const SLEEPS: [c_long; 2] = [libc::SYS_nanosleep, libc::SYS_clock_nanosleep];

pub struct Leftovers<'a> {
    /// Each process, with its parent if that is one of them too.
    parents: BTreeMap<u32, Option<u32>>,
    bindings: &'a Bindings,
}

impl<'a> Leftovers<'a> {
    pub fn new(pids: &BTreeSet<u32>, bindings: &'a Bindings) -> Self {
        let parent = |pid| Status::of(pid)?.number("PPid").filter(|parent| pids.contains(parent));
        Self { parents: pids.iter().map(|&pid| (pid, parent(pid))).collect(), bindings }
    }

    pub fn has_parent(&self, pid: u32) -> bool {
        self.parents[&pid].is_some()
    }

    /// Returns whether a process and all below it only wait: as a server for its clients, as a wrapper for
    /// such a server, or as a `sleep` that nothing follows. Any other may have been about to act.
    pub fn is_idle(&self, pid: u32) -> bool {
        let mut children = self.parents.keys().filter(|child| self.parents[child] == Some(pid));
        if !children.all(|&child| self.is_idle(child)) {
            return false;
        }
        let name = Status::of(pid).and_then(|status| status.field("Name").map(str::to_owned));
        if name.is_some_and(|name| UTILITIES.only_waits(&name)) {
            return !self.has_parent(pid);
        }
        let calls = Vec::from_iter(entries(pid, "task").map(call_of));
        let is_in =
            |set: &[c_long], call: &Option<c_long>| call.is_some_and(|it| set.contains(&it));
        if self.listens(pid) {
            return !calls.iter().any(|call| is_in(&SLEEPS, call));
        }
        let has_children = self.parents.values().any(|parent| *parent == Some(pid));
        has_children && calls.iter().all(|call| is_in(&WAITS_FOR_A_CHILD, call))
    }

    fn listens(&self, pid: u32) -> bool {
        let files = entries(pid, "fd").filter_map(|link| link.metadata().ok());
        let mut channels = files.map(|file| Channel { device: file.dev(), inode: file.ino() });
        channels.any(|channel| self.bindings.is_listening(channel))
    }
}

fn entries(pid: u32, folder: &str) -> impl Iterator<Item = PathBuf> {
    let listing = std::fs::read_dir(format!("/proc/{pid}/{folder}"));
    listing.into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Returns the call that a thread is blocked in, if any.
fn call_of(thread: PathBuf) -> Option<c_long> {
    std::fs::read_to_string(thread.join("syscall")).ok()?.split(' ').next()?.parse().ok()
}
