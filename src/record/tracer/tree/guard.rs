//! Asks the guard before each change to a file.
//!
//! Changes take turns. Of two at once, nothing would tell which the kernel made first, and a rename
//! could move a path between our walk and the kernel's.

use std::time::{Duration, Instant};

use rustix::io::{Errno, Result};
use rustix::process::{Pid, Signal, kill_process};

use super::{Tree, unless_killed};
use crate::record::event::{Permit, SyscallResult};
use crate::record::tracer::calls::Call;
use crate::record::tracer::change::{Effect, effect_of};
use crate::record::tracer::pending::Pending;
use crate::record::tracer::tracee::Tracee;
use crate::record::tracer::{filter, sys};

/// By then, an open that still waits has long since found its file.
const MOMENT: Duration = Duration::from_millis(50);

/// The one call that is changing a file.
pub struct Changing {
    tid: u32,
    may_block_since: Option<Instant>,
}

impl Tree<'_> {
    /// Returns the error with which the call is to fail, if it is refused.
    pub(super) fn begin_change(
        &mut self,
        tracee: Tracee,
        call: Call,
        decoded: &Result<Vec<Pending>>,
    ) -> Option<Errno> {
        let guard = self.observer.guard()?;
        let permit = match effect_of(tracee, call, decoded) {
            Effect::Nothing => return None,
            Effect::Known(change) => guard.begin_change(tracee.pid, change),
            Effect::Denied => Permit::Refused(Errno::ACCESS),
            Effect::Unknown(cause) => {
                guard.note_unknown_change(cause);
                Permit::Refused(Errno::PERM)
            }
        };
        if let Permit::Refused(errno) = permit {
            return Some(errno);
        }
        let may_block_since = (permit == Permit::MayBlock).then(Instant::now);
        self.changing = Some(Changing { tid: tracee.tid, may_block_since });
        None
    }

    pub(super) fn end_change(&mut self, tracee: Tracee, outcome: SyscallResult) {
        if self.changing.take_if(|changing| changing.tid == tracee.tid).is_some()
            && let Some(guard) = self.observer.guard()
        {
            guard.end_change(outcome);
        }
    }

    pub(super) fn admit_waiting_changes(&mut self) -> Result<()> {
        while self.changing.is_none()
            && let Some(tracee) = self.waiting_to_change.pop_front()
        {
            // Another thread's `exec` may have taken over its id in the meantime.
            if sys::call_info(tracee.tid).is_ok_and(|info| filter::is_our_stop(&info)) {
                unless_killed(self.begin_call(tracee))?;
            }
        }
        Ok(())
    }

    /// Kills a process of another ABI if files are guarded, since any of its calls may change one.
    pub(super) fn end_if_guarded(&mut self, tracee: Tracee) {
        if let Some(guard) = self.observer.guard() {
            guard.note_unknown_change("it is a 32-bit program's, so that program was killed");
            // It may have been killed already.
            let _ = Pid::from_raw(tracee.pid as i32).map(|pid| kill_process(pid, Signal::KILL));
        }
    }

    pub fn tick(&mut self) -> Result<()> {
        if let Some(guard) = self.observer.guard() {
            guard.tick();
        }
        self.changing
            .take_if(|it| it.may_block_since.is_some_and(|since| since.elapsed() > MOMENT));
        self.admit_waiting_changes()
    }
}
