//! Runs a command under ptrace, and tells an [`Observer`] what it does.
//!
//! `launch` starts it behind a seccomp `filter`, which stops it only at the `calls` in one table.
//! `tree` follows its threads from stop to stop. As a call begins, `decode` reads what it asks for,
//! and `resolve` finds where its paths lead, through the run's own `mounts` too; it is
//! then `pending` until its result makes it an
//! event. If the run's files have a guard, `change` tells it what the call is about to do to them.
//! If the run has a router, a call may take a `detour`, and a program may get more `environment`.
//! Meanwhile `signals` has the recorder stand in for the command, and `lifetime` ends the run.

mod attributes;
mod blocking;
mod calls;
mod change;
mod decode;
mod detour;
mod environment;
mod exec;
mod filter;
mod job;
mod launch;
mod leftovers;
mod lifetime;
mod listen;
mod mounts;
mod net;
mod open;
mod others;
mod pending;
mod poll;
mod procfs;
mod registers;
mod resolve;
mod signals;
#[expect(unsafe_code, reason = "ptrace, fork and signal masks have no safe interface")]
mod sys;
#[cfg(test)]
mod tests;
mod tracee;
mod traffic;
mod tree;
mod untraced;

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use rustix::io::Errno;

pub use self::launch::Launch;
use self::lifetime::Lifetime;
pub use self::lifetime::TimeLimits;
pub use self::listen::SocketRow;
use self::poll::Poller;
pub use self::procfs::{all_pids, is_being_recorded, is_traced};
pub use self::signals::Signals;
pub use self::sys::{Inherited, limit_file_locks};
use self::tree::Tree;
pub use self::untraced::{Stopped, run_untraced};
use super::event::Observer;
use crate::diagnostic::Problem;

/// How often signals and timers get their turn, however busy the command keeps us.
const TICK: Duration = Duration::from_millis(20);

/// How the command ended.
#[derive(Debug, Clone, Copy)]
pub struct Ending {
    pub code: Option<i32>,
    pub signal: Option<i32>,
    /// Whether it was asked to stop, even if it then exited with 0.
    pub interrupted: bool,
    pub timed_out: bool,
    /// Whether an interrupt left processes that had to be killed.
    pub cut_short: bool,
}

impl Ending {
    pub fn succeeded(self) -> bool {
        self.code == Some(0) && !self.interrupted && !self.timed_out
    }

    /// Returns the status as a shell reports it, or as `timeout` does.
    pub fn status(self) -> u8 {
        if self.timed_out {
            return 124;
        }
        let status = self.code.or(self.signal.map(|signal| 128 + signal));
        status.and_then(|status| status.try_into().ok()).unwrap_or(u8::MAX)
    }
}

/// Runs the command until its last process has ended. `tell` gets what the user should know in the
/// meantime.
pub fn trace(
    launch: &Launch,
    mut signals: Signals,
    observer: &mut dyn Observer,
    tell: impl Fn(&str),
) -> Result<Ending, Problem> {
    mounts::note_ours();
    let root = launch.start(signals.inherited()).map_err(|error| launch::cannot_trace(&error))?;
    let mut tree = Tree::new(root, observer);
    let mut lifetime = Lifetime::begin(launch.limits);
    follow(&mut tree, &mut signals, &mut lifetime, tell)
        .map_err(|error| launch::cannot_trace(&error))?;

    let status = tree.root_status().expect("the root is a tracee, and none is left");
    if let (false, Some(errno)) = (tree.has_started(), status.code()) {
        return Err(launch.failure(errno));
    }
    Ok(Ending {
        code: status.code(),
        signal: status.signal(),
        interrupted: signals.interrupt().is_some(),
        timed_out: lifetime.has_timed_out(),
        cut_short: lifetime.has_killed_after_interrupt(),
    })
}

fn follow(
    tree: &mut Tree,
    signals: &mut Signals,
    lifetime: &mut Lifetime,
    tell: impl Fn(&str),
) -> io::Result<()> {
    let mut poller = Poller::new();
    let mut last_tick = Instant::now();
    loop {
        let reports = match poller.reports() {
            Ok(reports) => reports,
            Err(Errno::CHILD) => break,
            Err(errno) => return Err(errno.into()),
        };
        let is_idle = reports.is_empty();
        for (tid, report) in reports {
            tree.handle(tid, signals.preview(tid, report, tree))?;
        }
        let next_deadline = tree.wake_overdue_calls();
        if is_idle {
            let left = next_deadline.map(|at| at.saturating_duration_since(Instant::now()));
            signals.sleep(left.unwrap_or(TICK).min(TICK), tree);
        }
        if last_tick.elapsed() >= TICK {
            last_tick = Instant::now();
            tree.adopt_orphans()?;
            tree.tick()?;
            signals.attend(tree);
            lifetime.attend(tree, signals.interrupt(), &tell);
            poller.check_load();
        }
    }
    // Ctrl-C may have ended the command before our own copy of it had its turn.
    signals.receive_pending(tree);
    Ok(())
}
