//! Collects what the kernel reports of the tracees.
//!
//! Most of a stop's cost is waking an idle core, and the next stop often follows within
//! microseconds. So while a core is spare, the tracer polls for a moment before it sleeps.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::Result;
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, wait, waitid};

const PATIENCE: Duration = Duration::from_micros(200);
/// Takes in this thread's tracees, and leaves out the ordinary children that we had before our own `exec`.
const TRACEES: u32 = (libc::__WCLONE | libc::__WNOTHREAD | libc::WNOHANG) as u32;

#[derive(Debug, Clone, Copy)]
pub enum Report {
    CallBegins,
    CallEnds,
    Forked,
    Executed,
    /// This signal is about to be delivered.
    Signal(i32),
    /// Job control has stopped it, by this signal.
    Suspended(i32),
    /// It is new, or has been continued.
    Awake,
    Ended(ExitStatus),
}

impl Report {
    fn of(status: i32) -> Self {
        if !libc::WIFSTOPPED(status) {
            return Self::Ended(ExitStatus::from_raw(status));
        }
        match (status >> 16, libc::WSTOPSIG(status)) {
            (0, signal) if signal == libc::SIGTRAP | 0x80 => Self::CallEnds,
            (0, signal) => Self::Signal(signal),
            (libc::PTRACE_EVENT_SECCOMP, _) => Self::CallBegins,
            (libc::PTRACE_EVENT_EXEC, _) => Self::Executed,
            (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Self::Awake,
            (libc::PTRACE_EVENT_STOP, signal) => Self::Suspended(signal),
            _ => Self::Forked,
        }
    }
}

pub struct Poller {
    cores: usize,
    has_spare_core: bool,
    expects_more: bool,
}

impl Poller {
    pub fn new() -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self { cores, has_spare_core: cores > 1, expects_more: false }
    }

    pub fn check_load(&mut self) {
        if self.cores > 1 {
            self.has_spare_core = runnable_threads().is_some_and(|count| count <= self.cores);
        }
    }

    /// Fails with `ECHILD` once no tracee is left.
    pub fn reports(&mut self) -> Result<Vec<(u32, Report)>> {
        let mut reports = ready()?;
        if self.expects_more && self.has_spare_core {
            let start = Instant::now();
            while reports.is_empty() && start.elapsed() < PATIENCE {
                thread::yield_now();
                reports = ready()?;
            }
        }
        self.expects_more = !reports.is_empty();
        Ok(reports)
    }
}

/// Returns them all at once, because the kernel always offers the youngest first, which would
/// starve the rest.
fn ready() -> Result<Vec<(u32, Report)>> {
    let mut reports: Vec<(u32, Report)> = Vec::new();
    loop {
        match wait(WaitOptions::from_bits_retain(TRACEES)) {
            Ok(Some((tid, status))) => {
                let tid = tid.as_raw_pid() as u32;
                // A thread that reports again was killed in its first stop, which is then void.
                reports
                    .retain(|(other, report)| *other != tid || matches!(report, Report::Ended(_)));
                reports.push((tid, Report::of(status.as_raw())));
            }
            Err(errno) if reports.is_empty() => return Err(errno),
            Ok(None) | Err(_) => return Ok(reports),
        }
    }
}

/// Returns whether this id is still that of a tracee, alive or yet to be reaped.
pub fn is_tracee(tid: u32) -> bool {
    let peek = WaitIdOptions::from_bits_retain(TRACEES) | WaitIdOptions::NOWAIT;
    Pid::from_raw(tid as i32)
        .is_some_and(|tid| waitid(WaitId::Pid(tid), peek | WaitIdOptions::EXITED).is_ok())
}

fn runnable_threads() -> Option<usize> {
    let load = std::fs::read_to_string("/proc/loadavg").ok()?;
    load.split([' ', '/']).nth(3)?.parse().ok()
}
