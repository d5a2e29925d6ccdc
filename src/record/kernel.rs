//! Turns events into the v0 kernel layer. Locks depend on what it holds, so it never grows: paths
//! are as named, and an act that v0 has no word for is left out.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::net::SocketAddr;

use serde::Serialize;

use super::event::{Event, FileAction, FileEvent, Location, Observer, SyscallResult};
use super::pack::{Entry, Spool, line};
use crate::bundle::v0::{AccessMode, ByCategory, Category, OpenStatus, OperationFlag};
use crate::knowledge::is_installed;
use crate::run::{EventKind, LossCause, Member};
use crate::secret::Mask;

#[derive(Serialize)]
struct Fields<'a> {
    pid: u32,
    event_type: u64,
    kind: EventKind,
    value: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    access_mode: Option<AccessMode>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    operation_flags: &'a [OperationFlag],
    #[serde(skip_serializing_if = "Option::is_none")]
    return_value: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<OpenStatus>,
}

impl<'a> Fields<'a> {
    fn new(pid: u32, kind: EventKind, value: &'a str, outcome: SyscallResult) -> Self {
        let (return_value, status) = match outcome {
            SyscallResult::Returned(value) => (Some(value), Some(OpenStatus::Success)),
            SyscallResult::Failed(errno) => (Some(-i64::from(errno)), Some(OpenStatus::Error)),
            SyscallResult::Unknown => (None, None),
        };
        let (event_type, access_mode, operation_flags) = (kind.number(), None, &[]);
        Self { pid, event_type, kind, value, access_mode, operation_flags, return_value, status }
    }
}

/// What the other v0 files say of the kernel layer.
#[derive(Default)]
pub struct Summary {
    pub events: usize,
    pub surface: ByCategory<BTreeSet<String>>,
    /// A process sending to one peer is one fact, however many datagrams it takes.
    pub contacts: HashSet<(u32, EventKind, SocketAddr)>,
    /// One for each process and way in which we lost sight of it, apart from io_uring.
    pub drops: Vec<LossCause>,
    pub used_io_uring: bool,
}

pub struct KernelLog {
    run_id: String,
    keep_all: bool,
    spool: Spool,
    summary: Summary,
}

impl KernelLog {
    pub fn new(run_id: &str, keep_all: bool) -> io::Result<Self> {
        let (spool, summary) = (Spool::new()?, Summary::default());
        Ok(Self { run_id: run_id.to_owned(), keep_all, spool, summary })
    }

    pub fn finish(self, mask: &Mask) -> io::Result<(Entry, Summary)> {
        Ok((self.spool.finish(Member::Kernel, mask)?, self.summary))
    }

    fn add_file(&mut self, pid: u32, FileEvent { location, action, outcome }: &FileEvent) {
        let mut touch = |location: &Location, access, flags: &[OperationFlag]| {
            let only_reads =
                access == AccessMode::Read && !flags.iter().any(|flag| flag.changes_the_file());
            if !only_reads || self.wants_read(location) {
                let fields = Fields::new(pid, EventKind::Open, &location.named, *outcome);
                self.add(&Fields { access_mode: Some(access), operation_flags: flags, ..fields });
            }
        };
        match action {
            FileAction::Open { by_handle: true, .. }
            | FileAction::Chmod { is_chmod_by_path: false, .. }
            | FileAction::Chown { by_descriptor: true, .. }
            | FileAction::Alter(_)
            | FileAction::Cover
            | FileAction::BindSocket
            | FileAction::Enter => {}
            FileAction::Open { access, flags, .. } => touch(location, *access, flags),
            FileAction::Truncate
            | FileAction::Chown { .. }
            | FileAction::Chmod { .. }
            | FileAction::MakeFolder { .. }
            | FileAction::MakeNode { .. }
            | FileAction::MakeSymlink
            | FileAction::Remove => touch(location, AccessMode::Write, &[]),
            FileAction::Rename { to, .. } => {
                touch(location, AccessMode::Write, &[]);
                touch(to, AccessMode::Write, &[]);
            }
            FileAction::HardLink { to } => {
                touch(location, AccessMode::Read, &[]);
                touch(to, AccessMode::Write, &[]);
            }
        }
    }

    fn add_contact(&mut self, pid: u32, call: EventKind, peer: SocketAddr) {
        if self.summary.contacts.insert((pid, call, peer)) {
            // An endpoint is an attempt: the result of a non-blocking call says nothing.
            self.add(&Fields::new(pid, call, &peer.to_string(), SyscallResult::Unknown));
        }
    }

    fn add(&mut self, fields: &Fields) {
        let Summary { events, surface, .. } = &mut self.summary;
        self.spool.append(&line(Member::Kernel, &self.run_id, Some(*events), fields));
        *events += 1;
        surface[Category::of(fields.kind)].insert(fields.value.to_owned());
    }
}

impl Observer for KernelLog {
    fn wants_read(&self, location: &Location) -> bool {
        self.keep_all || !is_installed(&location.named)
    }

    fn observe(&mut self, pid: u32, event: &Event) {
        match *event {
            Event::File(ref file) => self.add_file(pid, file),
            // v0 cannot tell a missing interpreter from a search of PATH.
            Event::Exec(ref exec)
                if !matches!(exec.outcome, SyscallResult::Failed(libc::ENOENT | libc::ENOTDIR)) =>
            {
                self.add(&Fields::new(pid, EventKind::Exec, &exec.program.named, exec.outcome));
            }
            Event::Contact { call, peer, is_unspecified: false, .. } => {
                self.add_contact(pid, call, peer)
            }
            Event::LostSight(LossCause::IoUring) => self.summary.used_io_uring = true,
            Event::LostSight(cause) => self.summary.drops.push(cause),
            _ => {}
        }
    }
}
