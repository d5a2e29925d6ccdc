//! Which processes outside the run a call is aimed at.

use rustix::fs::CWD;

use super::calls::Whom;
use super::procfs::{self, Status, Target};
use super::tracee::Tracee;
use crate::record::event::Outsider;
use crate::record::names::path_text;

/// What `kill -1` is aimed at.
const EVERY_PROCESS: &str = "every process";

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
    let ids = match id {
        Some(-1) => return vec![Outsider { pid: None, program: EVERY_PROCESS.to_owned() }],
        Some(group @ ..0) => members_of(group.unsigned_abs()),
        Some(pid @ 1..) => vec![pid as u32],
        // Its own group is the run's, or the one that the run was started in.
        Some(0) | None => Vec::new(),
    };
    let outsider = |pid| Some(Outsider { pid: Some(pid), program: foreign_program(pid)? });
    ids.into_iter().filter_map(outsider).collect()
}

fn members_of(group: u32) -> Vec<u32> {
    let is_member = |pid: &u32| {
        let status = Status::of(*pid);
        status.and_then(|status| status.field("NSpgid")?.split('\t').next()?.parse().ok())
            == Some(group)
    };
    if is_member(&std::process::id()) {
        return Vec::new();
    }
    procfs::all_pids().filter(is_member).collect()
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
