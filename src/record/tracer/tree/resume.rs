//! Takes up a call again after a signal that the program would never have noticed.
//!
//! The kernel drops an ignored signal at once, unless its target is traced. Then it wakes a thread,
//! whose call ends early. So we have that thread make the call again, or the rest of it. If a
//! handler is about to run after all, the call ends as it did.

use std::time::Instant;

use rustix::io::Result;

use super::Tree;
use crate::record::tracer::blocking::Blocking;
use crate::record::tracer::procfs::Status;
use crate::record::tracer::registers::{Registers, SystemCall};
use crate::record::tracer::sys;
use crate::record::tracer::tracee::Tracee;

const INTERRUPTED: i64 = -(libc::EINTR as i64);

/// A call that the program takes to be still going on.
pub struct Resumed {
    blocking: Blocking,
    began: Instant,
    deadline: Option<Instant>,
    return_address: u64,
    moved: u64,
    /// How many bytes the latest call of ours was to move.
    stretch: u64,
    /// Whether the thread has begun that call.
    pub is_waiting: bool,
}

impl Tree<'_> {
    /// Looks at a call that the program made, as it ends.
    pub(super) fn resume_if_cut_short(
        &mut self,
        tracee: Tracee,
        (call, began): (SystemCall, Instant),
        result: i64,
    ) -> Result<()> {
        let Some(blocking) = Blocking::of(call) else { return Ok(()) };
        let moved = result.max(0) as u64;
        let is_short =
            || blocking.rest(tracee, moved).is_some() && self.was_signalled(tracee, began);
        if result != INTERRUPTED && !(moved > 0 && is_short()) {
            return Ok(());
        }
        let resumed = Resumed {
            blocking,
            began,
            deadline: blocking.timeout(tracee).and_then(|timeout| began.checked_add(timeout)),
            return_address: Registers::of(tracee.tid)?.position(),
            moved,
            stretch: 0,
            is_waiting: false,
        };
        self.go_on(tracee, resumed)
    }

    /// Looks at a call of ours, as it ends. `is_restart` is for the kernel's `ERESTART` codes.
    pub(super) fn continue_resumed(
        &mut self,
        tracee: Tracee,
        mut resumed: Resumed,
        result: i64,
        is_restart: bool,
    ) -> Result<()> {
        if result == INTERRUPTED || is_restart {
            return self.go_on(tracee, resumed);
        }
        if result > 0 {
            resumed.moved += result as u64;
            if resumed.blocking.rest(tracee, resumed.moved).is_some()
                && (result as u64 == resumed.stretch || self.was_signalled(tracee, resumed.began))
            {
                return self.go_on(tracee, resumed);
            }
        }
        resumed.end(tracee, result)
    }

    /// Looks at the call, if any, that a thread was in when this signal came.
    pub(super) fn before_signal(&mut self, tracee: Tracee, signal: i32) -> Result<()> {
        let is_caught = || Status::of(tracee.tid).is_none_or(|status| status.catches(signal));
        if self.resumed.contains_key(&tracee.tid) {
            return if is_caught() { self.leave_interrupted(tracee) } else { Ok(()) };
        }
        let Some((call, result)) = Registers::of(tracee.tid)?.returning_call() else {
            return Ok(());
        };
        if Blocking::of(call).is_none() || is_caught() {
            return Ok(());
        }
        // Only a call that the filter stopped has a known start.
        let stopped = self.thread(tracee.tid).latest_call.filter(|(latest, _)| *latest == call);
        self.resume_if_cut_short(tracee, stopped.unwrap_or((call, Instant::now())), result)
    }

    /// Lets the call end as the signal left it.
    pub(super) fn leave_interrupted(&mut self, tracee: Tracee) -> Result<()> {
        self.resumed.remove(&tracee.tid).map_or(Ok(()), |resumed| resumed.end(tracee, INTERRUPTED))
    }

    /// Wakes each resumed call whose time is up, since it has begun to count anew. Returns when the
    /// next one's is.
    pub fn wake_overdue_calls(&self) -> Option<Instant> {
        let waiting = self.resumed.iter().filter(|(_, resumed)| resumed.is_waiting);
        for (tid, _) in waiting.clone().filter(|(_, resumed)| resumed.is_overdue()) {
            // It may have been killed.
            let _ = sys::interrupt(*tid);
        }
        waiting.filter_map(|(_, resumed)| resumed.deadline).min()
    }

    fn go_on(&mut self, tracee: Tracee, mut resumed: Resumed) -> Result<()> {
        let next = match resumed.moved {
            0 => Some((resumed.blocking.call, 0)),
            moved => resumed.blocking.rest(tracee, moved),
        };
        let (Some((call, stretch)), false) = (next, resumed.is_overdue()) else {
            return resumed.end(tracee, resumed.blocking.result_at_timeout);
        };
        Registers::of(tracee.tid)?.make_call(tracee.tid, call, resumed.return_address)?;
        (resumed.stretch, resumed.is_waiting) = (stretch, false);
        self.resumed.insert(tracee.tid, resumed);
        Ok(())
    }

    /// A signal wakes one thread, and any other that passes through the kernel may be the one to
    /// take it.
    fn was_signalled(&self, tracee: Tracee, since: Instant) -> bool {
        let mut threads = self.threads.iter().filter(|(_, thread)| thread.pid == tracee.pid);
        Status::of(tracee.tid).is_some_and(|status| status.has_signal_to_take())
            || threads.any(|(tid, thread)| {
                thread.latest_signal >= Some(since) || sys::is_taking_signal(*tid)
            })
    }
}

impl Resumed {
    fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    /// A call that has moved bytes returns their count, however it ends.
    fn end(&self, tracee: Tracee, result: i64) -> Result<()> {
        let result = if self.moved > 0 { self.moved as i64 } else { result };
        Registers::of(tracee.tid)?.end_call(
            tracee.tid,
            self.blocking.call,
            self.return_address,
            result,
        )
    }
}
