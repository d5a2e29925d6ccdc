//! Which processes outside the run a call is aimed at.

use rustix::fs::CWD;
use rustix::process::Pid;

use super::calls::Whom;
use super::procfs::{self, Status, Target};
use super::sys::{group_of, our_group};
use super::tracee::Tracee;
use crate::record::event::Outsider;
use crate::record::names::path_text;

/// What `kill -1` is aimed at.
const EVERY_PROCESS: &str = "every process";
/// What `kill 0` is aimed at, unless the process has left the group of whoever started the run. That group's
/// members differ between a terminal and a script.
pub const CALLERS_GROUP: &str = "the caller's process group";

pub fn aimed_at(tracee: Tracee, whom: Whom, arguments: [u64; 6]) -> Vec<Outsider> {
    let id = match whom {
        Whom::Descriptor => Status::of_descriptor(tracee, arguments[0] as i32)
            .and_then(|it| it.number("Pid"))
            .map(|pid| pid as i32),
        // A PID namespace that the run made holds only its own processes.
        _ if !procfs::shares_namespace(tracee, "pid") => None,
        Whom::Id(index) => Some(arguments[index as usize] as i32),
        Whom::IdOfKind(kind) => {
            Some(arguments[1] as i32).filter(|&id| id > 0 && arguments[0] as u32 == kind)
        }
    };
    let nameless = |program: &str| vec![Outsider { pid: None, program: program.to_owned() }];
    let group = match id {
        None => return Vec::new(),
        Some(-1) => return nameless(EVERY_PROCESS),
        Some(pid @ 1..) => return Vec::from_iter(outsider(pid as u32)),
        Some(0) => group_of(tracee.pid),
        Some(group) => Pid::from_raw(group.saturating_neg()),
    };
    if group == our_group() {
        return nameless(CALLERS_GROUP);
    }
    procfs::all_pids().filter(|&pid| group_of(pid) == group).filter_map(outsider).collect()
}

fn outsider(pid: u32) -> Option<Outsider> {
    Some(Outsider { pid: Some(pid), program: foreign_program(pid)? })
}

/// Returns `None` for a process of the run, and for one that has ended.
fn foreign_program(pid: u32) -> Option<String> {
    let status = Status::of(pid)?;
    if status.is_of_our_tracee() || status.field("State")?.starts_with(['Z', 'X']) {
        return None;
    }
    let process = Tracee { pid, tid: pid };
    let path = Target::of(CWD, process.entry("exe"), process).ok().and_then(|exe| exe.path);
    path.as_deref().map(path_text).or(status.field("Name").map(str::to_owned))
}
