//! The processes that outlive the command, and whether ending one cuts any work off.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_long;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::listen::Bindings;
use super::procfs::Status;
use super::tracee::Tracee;
use crate::knowledge::UTILITIES;
use crate::record::event::Channel;

/// A server that wakes this often only polls. With a longer wait, it has a timer for something.
const LONGEST_POLL: Duration = Duration::from_secs(1);
/// A thread that polls is awake for a moment, so it is looked at again after this time.
const SECOND_LOOK: Duration = Duration::from_millis(50);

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

    /// Returns whether a process and all below it only wait: as a server with no timer for its clients, as a wrapper for
    /// such a server, or as a `sleep` that nothing follows. Any other may have been about to act.
    pub fn is_idle(&self, pid: u32) -> bool {
        let children =
            Vec::from_iter(self.parents.keys().filter(|it| self.parents[it] == Some(pid)));
        if !children.iter().all(|&&child| self.is_idle(child)) {
            return false;
        }
        let name = Status::of(pid).and_then(|status| status.field("Name").map(str::to_owned));
        if name.is_some_and(|name| UTILITIES.only_waits(&name)) {
            return !self.has_parent(pid);
        }
        let has_children = !children.is_empty();
        let listens = self.listens(pid);
        let only_waits = |thread: &PathBuf| match wait_of(pid, thread) {
            Some(Wait::ForAChild) => has_children,
            Some(Wait::ForAnEvent) => listens,
            None => false,
        };
        let second_look = |thread: &PathBuf| {
            std::thread::sleep(SECOND_LOOK);
            only_waits(thread)
        };
        (has_children || listens)
            && entries(pid, "task").all(|it| only_waits(&it) || second_look(&it))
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

enum Wait {
    ForAChild,
    ForAnEvent,
}

/// Returns what a thread is blocked for, unless it is running, or has a timer.
fn wait_of(pid: u32, thread: &Path) -> Option<Wait> {
    let line = std::fs::read_to_string(thread.join("syscall")).ok()?;
    let words = Vec::from_iter(line.split(' '));
    let argument = |at: usize| u64::from_str_radix(words.get(at + 1)?.strip_prefix("0x")?, 16).ok();
    // Each of these gives the timeout, which is zero if there is none.
    let milliseconds = |at| Some(Duration::from_millis((argument(at)? as i32).max(0) as u64));
    let seconds_at = |at| match argument(at)? {
        0 => Some(Duration::ZERO),
        address => {
            let [seconds] = Tracee { pid, tid: pid }.words(address).ok()?;
            Some(Duration::from_secs(seconds))
        }
    };
    let timeout = match words[0].parse::<c_long>().ok()? {
        libc::SYS_wait4 | libc::SYS_waitid | libc::SYS_rt_sigsuspend => {
            return Some(Wait::ForAChild);
        }
        libc::SYS_accept | libc::SYS_accept4 => Duration::ZERO,
        libc::SYS_epoll_pwait => milliseconds(3)?,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => milliseconds(3)?,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => milliseconds(2)?,
        libc::SYS_ppoll => seconds_at(2)?,
        libc::SYS_futex | libc::SYS_epoll_pwait2 => seconds_at(3)?,
        libc::SYS_pselect6 => seconds_at(4)?,
        _ => return None,
    };
    (timeout <= LONGEST_POLL).then_some(Wait::ForAnEvent)
}
