//! Sees to it that a run ends: at its timeout, and when the command leaves processes behind.

use std::time::{Duration, Instant};

use libc::{SIGCONT, SIGKILL, SIGTERM};

use super::signals::Arrival;
use super::tracee::send_signal;
use super::tree::Tree;

/// How long a process that was asked to end has, before it is killed.
pub const GRACE: Duration = Duration::from_secs(2);
/// A longer wait for what the command left is explained.
const SILENT_WAIT: Duration = Duration::from_secs(5);

/// `None` is no limit.
#[derive(Debug, Clone, Copy)]
pub struct TimeLimits {
    /// When the timeout began to count.
    pub began: Instant,
    pub timeout: Option<Duration>,
    /// For the processes that outlive the command's own.
    pub linger: Option<Duration>,
}

/// Why the recorder ended processes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Reason {
    Timeout,
    Linger,
    Interrupt,
}

#[derive(Clone, Copy)]
enum Stage {
    Running,
    Lingering { since: Instant, is_explained: bool },
    AskedToEnd { since: Instant, reason: Reason },
    Killed(Reason),
}

pub struct Lifetime {
    limits: TimeLimits,
    stage: Stage,
}

impl Lifetime {
    pub fn begin(limits: TimeLimits) -> Self {
        Self { limits, stage: Stage::Running }
    }

    pub fn has_timed_out(&self) -> bool {
        use Reason::Timeout;
        matches!(self.stage, Stage::AskedToEnd { reason: Timeout, .. } | Stage::Killed(Timeout))
    }

    pub fn has_killed_after_interrupt(&self) -> bool {
        matches!(self.stage, Stage::Killed(Reason::Interrupt))
    }

    pub fn attend(&mut self, tree: &mut Tree, interrupt: Option<Arrival>, tell: impl Fn(&str)) {
        if tree.processes().is_empty() {
            return;
        }
        let is_over = |limit: Option<Duration>, since: Instant| {
            limit.is_some_and(|limit| since.elapsed() >= limit)
        };
        self.stage = match (self.stage, interrupt) {
            (Stage::AskedToEnd { since, .. }, _) if since.elapsed() < GRACE => return,
            // They cannot be let go: without a tracer, their traced calls would all fail.
            (Stage::AskedToEnd { reason, .. } | Stage::Killed(reason), _) => {
                send_signal(tree.processes(), SIGKILL);
                Stage::Killed(reason)
            }
            _ if is_over(self.limits.timeout, self.limits.began) => {
                ask_to_end(tree, Reason::Timeout)
            }
            (Stage::Running, _) if tree.running_root().is_some() => return,
            (Stage::Running, _) => Stage::Lingering { since: Instant::now(), is_explained: false },
            (Stage::Lingering { .. }, Some(interrupt)) => {
                let processes = tree.processes().into_iter();
                send_signal(
                    processes.filter(|pid| !interrupt.has_reached(*pid, tree)),
                    interrupt.signal,
                );
                Stage::AskedToEnd { since: Instant::now(), reason: Reason::Interrupt }
            }
            (Stage::Lingering { since, .. }, None) if is_over(self.limits.linger, since) => {
                tree.report_daemons(since.elapsed() / 2);
                ask_to_end(tree, Reason::Linger)
            }
            (Stage::Lingering { since, is_explained: false }, None)
                if since.elapsed() > GRACE
                    && self.limits.linger.is_none_or(|linger| linger > SILENT_WAIT) =>
            {
                tell(
                    "The command has ended. Waiting for the processes that it left; Ctrl-C stops them.",
                );
                Stage::Lingering { since, is_explained: true }
            }
            (Stage::Lingering { .. }, None) => return,
        };
    }
}

fn ask_to_end(tree: &Tree, reason: Reason) -> Stage {
    log::debug!("ending {} processes: {reason:?}", tree.processes().len());
    send_signal(tree.processes(), SIGTERM);
    send_signal(tree.processes(), SIGCONT);
    Stage::AskedToEnd { since: Instant::now(), reason }
}
