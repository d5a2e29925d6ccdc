//! Follows every thread of the command from stop to stop.

mod call;
mod guard;
mod resume;
mod route;
mod taken;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::io::{Errno, Result};

use self::guard::Changing;
use self::resume::Resumed;
use super::detour::{Detour, Disguises, Unveiling};
use super::leftovers::Leftovers;
use super::listen::Bindings;
use super::pending::Begun;
use super::poll::{self, Report};
use super::procfs::Status;
use super::registers::SystemCall;
use super::sys::{self, Resume};
use super::tracee::Tracee;
use crate::record::event::{Event, Observer, SyscallResult};
use crate::run::LossCause;

/// How long a new thread waits for its parent to announce it. One killed inside `fork` never does.
const ORPHANED_AFTER: Duration = Duration::from_millis(500);

struct Thread {
    pid: u32,
    born: Instant,
    /// The last call that the filter stopped, and when.
    latest_call: Option<(SystemCall, Instant)>,
    latest_signal: Option<Instant>,
    call: Option<Begun>,
    /// A call that a signal cut short. It has failed only if it does not begin again.
    interrupted: Option<Begun>,
    /// What is left to do at the end of a call on a socket that was redirected.
    detour: Option<Detour>,
    unveiling: Option<Unveiling>,
}

impl Thread {
    fn of(pid: u32) -> Self {
        let (latest_call, latest_signal, call, interrupted, detour, unveiling) = Default::default();
        let born = Instant::now();
        Self { pid, born, latest_call, latest_signal, call, interrupted, detour, unveiling }
    }

    fn awaits_end_of_call(&self) -> bool {
        self.call.is_some() || self.detour.is_some() || self.unveiling.is_some()
    }
}

pub struct Tree<'a> {
    observer: &'a mut dyn Observer,
    /// An id stays here only until it is reaped, and until then the kernel cannot reuse it.
    threads: HashMap<u32, Thread>,
    unannounced: HashMap<u32, (Report, Instant)>,
    /// The processes that have had more than one thread.
    threaded: HashSet<u32>,
    resumed: HashMap<u32, Resumed>,
    /// When each process last got each signal.
    taken: HashMap<(u32, i32), Instant>,
    blind_spots: BTreeSet<(u32, LossCause)>,
    bindings: Bindings,
    disguises: Disguises,
    changing: Option<Changing>,
    /// The threads that wait for that change to end, at the start of one of their own.
    waiting_to_change: VecDeque<Tracee>,
    root: u32,
    root_status: Option<ExitStatus>,
    root_suspension: Option<i32>,
    has_started: bool,
}

impl<'a> Tree<'a> {
    pub fn new(root: u32, observer: &'a mut dyn Observer) -> Self {
        Self {
            observer,
            threads: HashMap::from([(root, Thread::of(root))]),
            unannounced: HashMap::new(),
            threaded: HashSet::new(),
            resumed: HashMap::new(),
            taken: HashMap::new(),
            blind_spots: BTreeSet::new(),
            bindings: Bindings::default(),
            disguises: Disguises::default(),
            changing: None,
            waiting_to_change: VecDeque::new(),
            root,
            root_status: None,
            root_suspension: None,
            has_started: false,
        }
    }

    /// Returns whether our child has become the command.
    pub fn has_started(&self) -> bool {
        self.has_started
    }

    pub fn running_root(&self) -> Option<u32> {
        self.root_status.is_none().then_some(self.root)
    }

    pub fn root_status(&self) -> Option<ExitStatus> {
        self.root_status
    }

    /// Returns the signal by which job control holds the command's own process.
    pub fn root_suspension(&self) -> Option<i32> {
        self.root_suspension
    }

    pub fn processes(&self) -> BTreeSet<u32> {
        self.threads.values().map(|thread| thread.pid).collect()
    }

    /// Tells of each process that is still running. A loop's passing children differ from run to
    /// run, so one counts only if it is `old_enough`, or has no parent here to stand for it.
    pub fn report_daemons(&mut self, old_enough: Duration) {
        let processes = self.processes();
        let leftovers = Leftovers::new(&processes, &self.bindings);
        let is_young =
            |pid| self.threads.get(&pid).is_some_and(|it| it.born.elapsed() < old_enough);
        let daemons =
            processes.iter().filter(|&&pid| !(is_young(pid) && leftovers.has_parent(pid)));
        for (pid, is_idle) in Vec::from_iter(daemons.map(|&pid| (pid, leftovers.is_idle(pid)))) {
            self.emit(pid, &Event::LeftRunning { is_idle });
        }
    }

    pub fn handle(&mut self, tid: u32, report: Report) -> Result<()> {
        let Some(thread) = self.threads.get(&tid) else {
            match report {
                Report::Ended(_) => self.unannounced.remove(&tid),
                _ => self.unannounced.insert(tid, (report, Instant::now())),
            };
            return Ok(());
        };
        let tracee = Tracee { pid: thread.pid, tid };
        if self.running_root() == Some(tracee.pid) {
            match report {
                Report::Suspended(signal) => self.root_suspension = Some(signal),
                Report::Awake | Report::Ended(_) => self.root_suspension = None,
                _ => {}
            }
        }
        let handled = match report {
            Report::CallBegins => self.begin_call(tracee),
            Report::CallEnds => self.end_call(tracee),
            Report::Forked => self.fork(tracee),
            Report::Executed => self.exec(tracee),
            Report::Signal(signal) => self.deliver(tracee, signal),
            Report::Suspended(_) => self
                .leave_interrupted(tracee)
                .and_then(|()| sys::resume(tid, Resume::Listening, None)),
            Report::Awake => self.resume(tid),
            Report::Ended(status) => {
                self.end_thread(tracee, status);
                Ok(())
            }
        };
        unless_killed(handled)?;
        self.admit_waiting_changes()
    }

    pub fn adopt_orphans(&mut self) -> Result<()> {
        let overdue =
            self.unannounced.iter().filter(|(_, (_, since))| since.elapsed() > ORPHANED_AFTER);
        for tid in overdue.map(|(tid, _)| *tid).collect::<Vec<_>>() {
            let parent = Status::of(tid).and_then(|status| status.number("PPid"));
            let parent = parent.filter(|parent| self.threads.contains_key(parent));
            self.adopt(tid, parent.unwrap_or(self.root))?;
        }
        Ok(())
    }

    fn thread(&mut self, tid: u32) -> &mut Thread {
        self.threads.get_mut(&tid).expect("only a known thread's reports are handled")
    }

    fn resume(&mut self, tid: u32) -> Result<()> {
        self.resume_with(tid, None)
    }

    fn resume_with(&mut self, tid: u32, signal: Option<i32>) -> Result<()> {
        let is_in_call = self.thread(tid).awaits_end_of_call() || self.resumed.contains_key(&tid);
        sys::resume(tid, if is_in_call { Resume::UntilCall } else { Resume::Freely }, signal)
    }

    fn deliver(&mut self, tracee: Tracee, signal: i32) -> Result<()> {
        self.note_taken(tracee, signal);
        self.before_signal(tracee, signal)?;
        self.thread(tracee.tid).latest_signal = Some(Instant::now());
        self.resume_with(tracee.tid, Some(signal))
    }

    fn fork(&mut self, parent: Tracee) -> Result<()> {
        let child = sys::event_tid(parent.tid)?;
        // It may have been killed and reaped already, and then its id is no longer ours to keep.
        if !self.threads.contains_key(&child) && poll::is_tracee(child) {
            self.adopt(child, parent.pid)?;
        }
        self.resume(parent.tid)
    }

    fn adopt(&mut self, tid: u32, parent: u32) -> Result<()> {
        let pid = Status::of(tid).and_then(|status| status.number("Tgid")).unwrap_or(tid);
        self.threads.insert(tid, Thread::of(pid));
        if pid == tid {
            self.emit(parent, &Event::Forked { child: pid });
        } else {
            self.threaded.insert(pid);
        }
        self.unannounced.remove(&tid).map_or(Ok(()), |(report, _)| self.handle(tid, report))
    }

    fn exec(&mut self, tracee: Tracee) -> Result<()> {
        // A thread that execs takes over the leader's id, and neither's end is reported.
        let former = sys::event_tid(tracee.tid)?;
        if former != tracee.tid
            && let Some(thread) = self.threads.remove(&former)
        {
            let leader = std::mem::replace(self.thread(tracee.tid), thread);
            self.abandon(tracee, leader);
        }
        self.has_started = true;
        let call = self.thread(tracee.tid).call.take();
        self.finish(tracee, call, SyscallResult::Returned(0));
        self.equip(tracee);
        self.resume(tracee.tid)
    }

    fn end_thread(&mut self, tracee: Tracee, status: ExitStatus) {
        if let Some(thread) = self.threads.remove(&tracee.tid) {
            self.abandon(tracee, thread);
        }
        // The kernel reports the leader last.
        if tracee.tid != tracee.pid {
            return;
        }
        // A thread that was killed at the very end of its exec leaves its former id behind.
        for (_, thread) in
            self.threads.extract_if(|_, thread| thread.pid == tracee.pid).collect::<Vec<_>>()
        {
            self.abandon(tracee, thread);
        }
        self.emit(tracee.pid, &Event::Ended { has_failed: !status.success() });
        self.threaded.remove(&tracee.pid);
        self.taken.retain(|(pid, _), _| *pid != tracee.pid);
        self.blind_spots.retain(|(pid, _)| *pid != tracee.pid);
        if self.running_root() == Some(tracee.pid) {
            self.root_status = Some(status);
        }
    }
}

/// A stopped thread can be killed at any moment. Its end is then the next report.
fn unless_killed(handled: Result<()>) -> Result<()> {
    if handled == Err(Errno::SRCH) { Ok(()) } else { handled }
}
