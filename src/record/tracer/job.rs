//! The terminal's side of a run. A shell knows only the recorder, and its process group.
//!
//! Unrecorded, the command would lead that group. So one that asks for a group of its own, as
//! `timeout` does, would stay in the foreground. Here it really moves, and the terminal must follow.

use std::fs::File;

use rustix::process::{Pid, Signal, getpid, kill_process_group};
use rustix::termios::{tcgetpgrp, tcsetpgrp};

use super::sys::{group_of, our_group};
use super::tree::Tree;

#[derive(Default)]
pub struct Job {
    /// The command's own group, once it has been given the terminal.
    borrower: Option<Pid>,
}

impl Job {
    /// Gives the terminal to the command's own group, if this thread is of that group and we have
    /// it. That waits until it is needed, since the rest of a pipeline then loses it.
    pub fn lend_terminal(&mut self, tid: u32, tree: &Tree) -> bool {
        let Some(group) = own_group(tree).filter(|group| group_of(tid) == Some(*group)) else {
            return false;
        };
        let is_lent = self.is_in_foreground() && give_terminal(group);
        if is_lent {
            self.borrower = Some(group);
        }
        is_lent
    }

    /// Returns whether the terminal's signals go to the command, and no longer to us.
    pub fn has_lent_terminal(&self) -> bool {
        self.borrower.is_some()
    }

    pub fn is_in_foreground(&self) -> bool {
        foreground().is_some_and(|group| group == getpid() || Some(group) == self.borrower)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if self.borrower.is_some() && foreground() == self.borrower {
            our_group().map(give_terminal);
        }
    }
}

/// Returns the command's process group, if it has left ours.
pub fn own_group(tree: &Tree) -> Option<Pid> {
    group_of(tree.running_root()?).filter(|group| Some(*group) != our_group())
}

fn foreground() -> Option<Pid> {
    tcgetpgrp(File::open("/dev/tty").ok()?).ok()
}

fn give_terminal(group: Pid) -> bool {
    File::open("/dev/tty").is_ok_and(|terminal| tcsetpgrp(terminal, group).is_ok())
}

pub fn send_to_group(group: Pid, signal: i32) {
    let _ = Signal::from_named_raw(signal).map(|signal| kill_process_group(group, signal));
}
