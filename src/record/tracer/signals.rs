//! The recorder stands in for the command: it passes signals on, and is suspended along with it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use libc::{SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use libc::{SIGTSTP, SIGTTIN, SIGTTOU, SIGUSR1, SIGUSR2, SIGWINCH};

use super::job::{self, Job};
use super::poll::Report;
use super::sys::{self, Inherited, Received, SignalSet};
use super::tracee::send_signal;
use super::tree::Tree;

/// The signals that ask a command to end.
const ENDING: [i32; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];
const SUSPENDING: [i32; 3] = [SIGTSTP, SIGTTIN, SIGTTOU];
const OTHERS: [i32; 4] = [SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH];

/// Nothing tells a signal to us from one to our whole group, so we wait this long to see whether the
/// command gets a copy of its own.
const COPY_DELAY: Duration = Duration::from_millis(30);
/// How much earlier than ours the command's copy may have been seen.
const COPY_LEAD: Duration = Duration::from_millis(250);
/// How long the command has to obey a request to suspend.
const SUSPEND_LIMIT: Duration = Duration::from_secs(2);

/// A signal that we got.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub signal: i32,
    at: Instant,
}

impl Arrival {
    fn now(signal: i32) -> Self {
        Self { signal, at: Instant::now() }
    }

    /// Returns whether this process has had the signal too.
    pub fn has_reached(self, pid: u32, tree: &Tree) -> bool {
        tree.last_took(pid, self.signal).is_some_and(|took| took + COPY_LEAD >= self.at)
    }
}

pub struct Signals {
    watched: SignalSet,
    inherited: Inherited,
    job: Job,
    /// Those that may have to be passed on.
    undecided: Vec<Arrival>,
    /// When each signal was last passed on. The command's taking that one says nothing of the next.
    passed_on: HashMap<i32, Instant>,
    /// The first signal that asked the command to end.
    interrupt: Option<Arrival>,
    /// When we were last asked to suspend.
    suspend_request: Option<Instant>,
}

impl Signals {
    /// Blocks the signals and leaves them so, lest a late one cut the bundle short. Call it while
    /// there is no other thread, which would take them.
    pub fn hold() -> Self {
        // One that we inherited as ignored, as under `nohup`, is not meant for the command either.
        let relayed = ENDING.into_iter().chain(SUSPENDING).chain(OTHERS);
        let relayed = relayed.filter(|signal| !sys::is_ignored(*signal));
        let watched = SignalSet::of(relayed.chain([SIGCHLD]));
        let inherited = Inherited::current();
        sys::set_ignored(SIGCHLD, false);
        watched.mask(libc::SIG_BLOCK);
        let (job, undecided, passed_on, interrupt, suspend_request) = Default::default();
        Self { watched, inherited, job, undecided, passed_on, interrupt, suspend_request }
    }

    pub(super) fn inherited(&self) -> &Inherited {
        &self.inherited
    }

    /// Waits for a signal while nothing is traced. Returns whether one asks the run to end.
    pub(super) fn await_interrupt(&self, timeout: Duration) -> bool {
        let Some(received) = self.watched.take(timeout) else { return false };
        if SUSPENDING.contains(&received.signal) {
            suspend_ourselves(received.signal);
        }
        ENDING.contains(&received.signal)
    }

    pub(super) fn interrupt(&self) -> Option<Arrival> {
        self.interrupt
    }

    /// Sees a report before the tree does, and returns the one that the tree is to handle.
    pub(super) fn preview(&mut self, tid: u32, report: Report, tree: &Tree) -> Report {
        match report {
            // Without the signal, the call that needed the terminal is made again.
            Report::Signal(SIGTTIN | SIGTTOU) if self.job.lend_terminal(tid, tree) => {
                return Report::Awake;
            }
            Report::Signal(signal @ (SIGINT | SIGQUIT))
                if self.job.has_lent_terminal()
                    && sys::signal_being_taken(tid).is_ok_and(|taken| taken.sender.is_none()) =>
            {
                self.interrupt.get_or_insert(Arrival::now(signal));
            }
            // Once it is gone, a signal that it sent would look like a stranger's.
            Report::Ended(_) => self.receive_pending(tree),
            _ => {}
        }
        report
    }

    /// Sleeps until a tracee has something to report, or another signal comes.
    pub(super) fn sleep(&mut self, timeout: Duration, tree: &Tree) {
        match self.watched.take(timeout) {
            Some(received) => self.receive(&received, tree),
            // Only once all is quiet, so that each process has dealt with its own Ctrl-Z.
            None => self.follow_suspension(tree),
        }
    }

    pub(super) fn receive_pending(&mut self, tree: &Tree) {
        while let Some(received) = self.watched.take(Duration::ZERO) {
            self.receive(&received, tree);
        }
    }

    pub(super) fn attend(&mut self, tree: &Tree) {
        self.receive_pending(tree);
        let due = self.undecided.extract_if(.., |arrival| arrival.at.elapsed() >= COPY_DELAY);
        for arrival in Vec::from_iter(due) {
            self.pass_on(arrival, tree);
        }
        if self.suspend_request.is_some_and(|since| since.elapsed() > SUSPEND_LIMIT / 10) {
            self.follow_suspension(tree);
        }
    }

    fn receive(&mut self, &Received { signal, sender }: &Received, tree: &Tree) {
        if signal == SIGCHLD {
            return;
        }
        if SUSPENDING.contains(&signal) {
            self.suspend_request = Some(Instant::now());
        }
        // The command signalled its own group, as an editor does to suspend, or `kill 0` to tidy up.
        if sender.is_some_and(|pid| tree.processes().contains(&pid)) {
            return;
        }
        if ENDING.contains(&signal) {
            self.interrupt.get_or_insert(Arrival::now(signal));
        }
        // A terminal signals its whole foreground group. Only a hangup goes to the leader alone.
        let is_from_terminal = sender.is_none() && ![SIGHUP, SIGALRM].contains(&signal);
        if !is_from_terminal {
            self.undecided.push(Arrival::now(signal));
        } else if let Some(group) = job::own_group(tree) {
            job::send_to_group(group, signal);
        }
    }

    fn pass_on(&mut self, arrival: Arrival, tree: &Tree) {
        let Some(root) = tree.running_root() else { return };
        let ours = self.passed_on.get(&arrival.signal);
        let may_be_ours = ours.is_some_and(|sent| *sent + COPY_LEAD >= arrival.at);
        // A copy that it has not yet taken merges with ours.
        if may_be_ours || !arrival.has_reached(root, tree) {
            send_signal([root], arrival.signal);
            self.passed_on.insert(arrival.signal, Instant::now());
        }
    }

    /// A shell watches us, not the command, so we stop when it has. But a stopped tracer cannot
    /// notice that the command alone was continued, so only where a shell will continue us.
    fn follow_suspension(&mut self, tree: &Tree) {
        self.suspend_request.take_if(|since| since.elapsed() > SUSPEND_LIMIT);
        let is_asked = self.suspend_request.is_some();
        let signal = match tree.root_suspension() {
            Some(signal) if is_asked || self.job.is_in_foreground() => signal,
            None if is_asked && tree.running_root().is_none() => SIGTSTP,
            _ => return,
        };
        self.suspend_request = None;
        self.undecided.retain(|arrival| !SUSPENDING.contains(&arrival.signal));
        suspend_ourselves(signal);
        // After `fg` it may have one pending already, and the two merge.
        match job::own_group(tree) {
            Some(group) => job::send_to_group(group, SIGCONT),
            None => send_signal(tree.running_root(), SIGCONT),
        }
    }
}

/// Returns once we are continued.
fn suspend_ourselves(signal: i32) {
    let mask = SignalSet::of([signal]).mask(libc::SIG_UNBLOCK);
    send_signal([std::process::id()], signal);
    mask.mask(libc::SIG_SETMASK);
}
