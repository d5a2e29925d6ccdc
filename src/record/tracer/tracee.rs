//! A stopped thread, and its memory.

use std::os::fd::{AsRawFd, OwnedFd};

use rustix::io::{Errno, Result};
use rustix::process::{
    Pid, PidfdFlags, PidfdGetfdFlags, Signal, kill_process, pidfd_getfd, pidfd_open,
};

use super::sys;

/// A read that stays within this size and alignment never spans two pages.
const CHUNK: u64 = 512;

#[derive(Debug, Clone, Copy)]
pub struct Tracee {
    pub pid: u32,
    pub tid: u32,
}

impl Tracee {
    /// Returns one of its entries in our own `/proc`.
    pub fn entry(self, name: impl std::fmt::Display) -> String {
        format!("/proc/{}/{name}", self.tid)
    }

    pub fn descriptor(self, number: i32) -> String {
        self.entry(format_args!("fd/{number}"))
    }

    /// Calls `look` with a link to what a descriptor is open on. A process that forbids tracing
    /// hides its links even from a tracer that may read it, as in a sandbox's user namespace, so
    /// then it gets a copy's.
    pub fn with_descriptor<T>(self, number: i32, look: impl Fn(&str) -> Result<T>) -> Result<T> {
        match look(&self.descriptor(number)) {
            Err(Errno::ACCESS) => {
                let copy = self.copy_descriptor(number).map_err(|_| Errno::ACCESS)?;
                look(&format!("/proc/self/fd/{}", copy.as_raw_fd()))
            }
            found => found,
        }
    }

    pub fn copy_descriptor(self, number: i32) -> Result<OwnedFd> {
        let process =
            pidfd_open(Pid::from_raw(self.pid as i32).ok_or(Errno::SRCH)?, PidfdFlags::empty())?;
        pidfd_getfd(process, number, PidfdGetfdFlags::empty())
    }

    pub fn bytes(self, address: u64, length: usize) -> Result<Vec<u8>> {
        // arm64 lets a program keep a tag in a pointer's top byte.
        let address = if cfg!(target_arch = "aarch64") { address << 8 >> 8 } else { address };
        let mut bytes = vec![0; length];
        let count = sys::read_memory(self.tid, address, &mut bytes)?;
        if count == length { Ok(bytes) } else { Err(Errno::FAULT) }
    }

    pub fn write(self, address: u64, bytes: &[u8]) -> Result<()> {
        let count = sys::write_memory(self.tid, address, bytes)?;
        if count == bytes.len() { Ok(()) } else { Err(Errno::FAULT) }
    }

    pub fn words<const N: usize>(self, address: u64) -> Result<[u64; N]> {
        let bytes = self.bytes(address, 8 * N)?;
        Ok(std::array::from_fn(|index| u64::from_ne_bytes(bytes.as_chunks().0[index])))
    }

    /// Returns a C string, cut at `limit` bytes.
    pub fn string(self, address: u64, limit: usize) -> Result<Vec<u8>> {
        let mut string = Vec::new();
        while string.len() < limit {
            let next = address.wrapping_add(string.len() as u64);
            let chunk = self.bytes(next, (CHUNK - next % CHUNK) as usize)?;
            let end = memchr::memchr(0, &chunk);
            string.extend(&chunk[..end.unwrap_or(chunk.len())]);
            if end.is_some() {
                break;
            }
        }
        string.truncate(limit);
        Ok(string)
    }
}

pub fn send_signal(pids: impl IntoIterator<Item = u32>, signal: i32) {
    let Some(signal) = Signal::from_named_raw(signal) else { return };
    for pid in pids.into_iter().filter_map(|pid| Pid::from_raw(pid as i32)) {
        // A set-user-ID program may be beyond our reach.
        let _ = kill_process(pid, signal);
    }
}
