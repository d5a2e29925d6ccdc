//! The two stops of a call, and the events that come of them.

use std::time::Instant;

use rustix::io::{Errno, Result};

use super::route::Skip;
use super::{Thread, Tree, taken};
use crate::record::event::{Event, SyscallResult};
use crate::record::tracer::calls::Call;
use crate::record::tracer::decode::Decoder;
use crate::record::tracer::pending::{Begun, Pending};
use crate::record::tracer::registers::{Registers, SystemCall};
use crate::record::tracer::tracee::Tracee;
use crate::record::tracer::{filter, sys};
use crate::run::LossCause;

/// The kernel's `ERESTART` codes, which no program ever sees.
const RESTARTS: std::ops::RangeInclusive<i64> = -516..=-512;

impl Tree<'_> {
    pub(super) fn begin_call(&mut self, tracee: Tracee) -> Result<()> {
        let info = sys::call_info(tracee.tid)?;
        if !filter::is_our_stop(&info) {
            // Untraced, a filter that asks for a tracer makes the call fail.
            sys::skip_call(tracee.tid, Some(Errno::NOSYS))?;
            return self.resume(tracee.tid);
        }
        if filter::is_foreign(&info) {
            self.emit(tracee.pid, &Event::LostSight(LossCause::ForeignAbi));
            self.end_if_guarded(tracee);
            return self.resume(tracee.tid);
        }
        let Some(call) = Call::numbered(info.number_or_result) else {
            return self.resume(tracee.tid);
        };
        let may_change_files = call.may_change_files(info.arguments);
        if may_change_files && self.changing.is_some() {
            self.waiting_to_change.push_back(tracee);
            return Ok(());
        }
        let decoded = Decoder::new(tracee, info.arguments, self.observer).decode(call);
        let made = SystemCall { number: info.number_or_result, arguments: info.arguments };
        let skip = if may_change_files {
            self.begin_change(tracee, call, &decoded).map(Skip::failing)
        } else {
            self.route(tracee, call, made, &decoded)
        };
        let mut decoded = match decoded {
            // A machine that hides even our own child from us cannot record anything.
            Err(errno) if !self.has_started => return Err(errno),
            decoded => decoded.unwrap_or_else(|_| vec![Pending::Unread]),
        };
        if taken::takes_signals(tracee, made) {
            decoded.push(Pending::Wait);
        } else if Registers::SHOW_CALL_AT_SIGNAL && !self.threaded.contains(&tracee.pid) {
            // With no other thread to take it, the signal itself stops this one.
            decoded.retain(|pending| !matches!(pending, Pending::Wait));
        }
        let (mut begun, certain) = Begun::new(made, decoded);
        if let Some(Skip { errno, outcome }) = skip {
            sys::skip_call(tracee.tid, errno)?;
            self.finish(tracee, begun.take(), outcome);
        }

        let thread = self.thread(tracee.tid);
        thread.interrupted.take_if(|interrupted| interrupted.is_restarted_by(made));
        thread.latest_call = Some((made, Instant::now()));
        thread.call = begun;
        // A thread that was killed in this stop never makes the call.
        let resumed = self.resume(tracee.tid).inspect_err(|_| self.thread(tracee.tid).call = None);
        // It runs on meanwhile, but whatever else it does that matters waits at its next stop.
        for event in certain {
            self.emit(tracee.pid, &event);
        }
        resumed
    }

    pub(super) fn end_call(&mut self, tracee: Tracee) -> Result<()> {
        let info = sys::call_info(tracee.tid)?;
        if info.is_entry() {
            self.resumed.entry(tracee.tid).and_modify(|resumed| resumed.is_waiting = true);
            return self.resume(tracee.tid);
        }
        let result = info.number_or_result;
        self.end_detour(tracee, result)?;
        let thread = self.thread(tracee.tid);
        let (call, latest) = (thread.call.take(), thread.latest_call);
        let outcome = if result < 0 {
            SyscallResult::Failed(-result as i32)
        } else {
            SyscallResult::Returned(result)
        };
        if RESTARTS.contains(&result) {
            let earlier = std::mem::replace(&mut thread.interrupted, call);
            self.finish(tracee, earlier, SyscallResult::Failed(libc::EINTR));
        } else {
            self.finish(tracee, call, outcome);
        }
        self.end_change(tracee, outcome);
        if let Some((made, _)) = latest {
            self.note_taken_by(tracee, made, result);
        }
        if let Some(resumed) = self.resumed.remove(&tracee.tid) {
            self.continue_resumed(tracee, resumed, result, RESTARTS.contains(&result))?;
        } else if let Some(latest) = latest {
            self.resume_if_cut_short(tracee, latest, result)?;
        }
        self.resume(tracee.tid)
    }

    pub(super) fn abandon(&mut self, tracee: Tracee, thread: Thread) {
        self.resumed.remove(&tracee.tid);
        self.waiting_to_change.retain(|waiting| waiting.tid != tracee.tid);
        self.end_change(tracee, SyscallResult::Unknown);
        self.finish(tracee, thread.interrupted, SyscallResult::Failed(libc::EINTR));
        self.finish(tracee, thread.call, SyscallResult::Unknown);
    }

    pub(super) fn finish(&mut self, tracee: Tracee, call: Option<Begun>, outcome: SyscallResult) {
        let mut bindings = std::mem::take(&mut self.bindings);
        for pending in call.into_iter().flat_map(Begun::into_pending) {
            pending.finish(tracee, outcome, &mut bindings, |event| self.emit(tracee.pid, &event));
        }
        self.bindings = bindings;
    }

    pub(super) fn emit(&mut self, pid: u32, event: &Event) {
        if let Event::LostSight(cause) = event
            && !self.blind_spots.insert((pid, *cause))
        {
            return;
        }
        self.observer.observe(pid, event);
    }
}
