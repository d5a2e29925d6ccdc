//! Runs a command that is not traced, under the run's signals and its timeout.

use std::io;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use libc::{SIGKILL, SIGTERM};

use super::lifetime::GRACE;
use super::procfs::{Status, all_pids};
use super::signals::Signals;
use super::tracee::send_signal;
use super::{TICK, sys};

/// Why a command did not get to its own end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stopped {
    Interrupted,
    TimedOut,
}

/// Runs it to its end, and calls `tick` many times a second. What it leaves running goes on, unless
/// it was stopped.
pub fn run_untraced(
    command: &mut Command,
    signals: &Signals,
    timeout: Option<Duration>,
    mut tick: impl FnMut(),
) -> io::Result<Result<ExitStatus, Stopped>> {
    sys::start_as_inherited(command, *signals.inherited());
    let (mut child, began) = (command.spawn()?, Instant::now());
    let stopped = loop {
        tick();
        // Ctrl-C ends the command too, so our own copy of it is looked at first.
        if signals.await_interrupt(TICK) {
            break Stopped::Interrupted;
        }
        if let Some(status) = child.try_wait()? {
            return Ok(Ok(status));
        }
        if timeout.is_some_and(|limit| began.elapsed() >= limit) {
            break Stopped::TimedOut;
        }
    };

    let (mut family, asked) = (with_descendants(vec![child.id()]), Instant::now());
    send_signal(family.clone(), SIGTERM);
    while !family.is_empty() && asked.elapsed() < GRACE {
        tick();
        std::thread::sleep(TICK);
        family = with_descendants(family);
        family.retain(|&pid| is_running(pid));
    }
    send_signal(family, SIGKILL);
    child.wait()?;
    Ok(Err(stopped))
}

fn is_running(pid: u32) -> bool {
    Status::of(pid)
        .is_some_and(|status| status.field("State").is_some_and(|it| !it.starts_with('Z')))
}

fn with_descendants(mut family: Vec<u32>) -> Vec<u32> {
    let parents =
        Vec::from_iter(all_pids().filter_map(|pid| Some((pid, Status::of(pid)?.number("PPid")?))));
    while let Some(&(child, _)) =
        parents.iter().find(|(pid, parent)| family.contains(parent) && !family.contains(pid))
    {
        family.push(child);
    }
    family
}
