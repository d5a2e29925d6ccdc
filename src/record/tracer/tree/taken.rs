//! Notes which signals each process has had, so that the recorder sends none a second time.

use std::time::Instant;

use rustix::fs::CWD;

use super::Tree;
use crate::record::tracer::procfs;
use crate::record::tracer::registers::SystemCall;
use crate::record::tracer::tracee::Tracee;

const RECORD: u64 = size_of::<libc::signalfd_siginfo>() as u64;

pub fn takes_signals(tracee: Tracee, call: SystemCall) -> bool {
    call.number == libc::SYS_rt_sigtimedwait || reads_signals(tracee, call)
}

fn reads_signals(tracee: Tracee, SystemCall { number, arguments }: SystemCall) -> bool {
    number == libc::SYS_read
        && arguments[2] % RECORD == 0
        && procfs::read_link(CWD, tracee.descriptor(arguments[0] as i32))
            .is_ok_and(|target| target.as_os_str() == "anon_inode:[signalfd]")
}

impl Tree<'_> {
    /// Returns when a process last got this signal, in any way.
    pub fn last_took(&self, pid: u32, signal: i32) -> Option<Instant> {
        self.taken.get(&(pid, signal)).copied()
    }

    pub(super) fn note_taken(&mut self, tracee: Tracee, signal: i32) {
        self.taken.insert((tracee.pid, signal), Instant::now());
    }

    /// A signal that a call waits for is never delivered.
    pub(super) fn note_taken_by(&mut self, tracee: Tracee, call: SystemCall, result: i64) {
        if result > 0 && call.number == libc::SYS_rt_sigtimedwait {
            self.note_taken(tracee, result as i32);
        } else if result > 0 && reads_signals(tracee, call) {
            for offset in (0..result as u64).step_by(RECORD as usize) {
                if let Ok([first_word]) = tracee.words(call.arguments[1] + offset) {
                    self.note_taken(tracee, first_word as i32);
                }
            }
        }
    }
}
