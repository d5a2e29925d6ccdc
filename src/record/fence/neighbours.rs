//! Says who holds a socket of this machine, from the kernel's tables. It connects to none.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use crate::digest::Digest;
use crate::record::names::{name_text, path_of};
use crate::record::tracer::{self, SocketRow};

/// What tells the processes of a project's `before` line from all others. It is their limit on file
/// locks, which Linux does not enforce, and which even a daemon that clears its environment keeps.
#[derive(Debug, Clone, Copy)]
pub struct Mark(u64);

impl Mark {
    pub fn of(work_dir: &Path) -> Self {
        let digest = Digest::of(work_dir.as_os_str().as_encoded_bytes());
        Self(
            1 << 30
                | u64::from(u32::from_be_bytes(*digest.0.first_chunk().expect("it is long")) >> 2),
        )
    }

    pub fn put_on(self, command: &mut Command) {
        tracer::limit_file_locks(command, self.0);
    }

    fn is_on(self, pid: u32) -> bool {
        let limits = fs::read_to_string(format!("/proc/{pid}/limits")).unwrap_or_default();
        let locks = limits.lines().find_map(|line| line.strip_prefix("Max file locks"));
        locks.and_then(|rest| rest.split_whitespace().next()?.parse().ok()) == Some(self.0)
    }
}

/// Where several sockets take one address, the last of these counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    Nobody,
    Stranger,
    /// The run, or what its `before` line started.
    Ours,
}

pub struct Neighbours {
    before: Option<Mark>,
    /// The holder of each socket that was asked about, by its inode.
    known: HashMap<u64, Holder>,
}

impl Neighbours {
    pub fn new(before: Option<Mark>) -> Self {
        Self { before, known: HashMap::new() }
    }

    pub fn is_befores(&self, pid: u32) -> bool {
        self.before.is_some_and(|mark| mark.is_on(pid))
    }

    pub fn is_befores_listener(&mut self, peer: SocketAddr) -> bool {
        self.before.is_some() && self.holder_of(&listeners_at(peer)) == Holder::Ours
    }

    pub fn holder_of_datagram_port(&mut self, peer: SocketAddr) -> Holder {
        let rows = ["udp", "udp6"].into_iter().flat_map(table);
        self.holder_of(&Vec::from_iter(rows.filter(|row| row.takes(peer)).map(|row| row.inode)))
    }

    pub fn holder_of_name(&mut self, name: &str) -> Holder {
        let listed = format!("@{name}").replace('\0', "@");
        let rows = unix_table().filter(|(_, own)| *own == listed);
        self.holder_of(&Vec::from_iter(rows.map(|(inode, _)| inode)))
    }

    /// A socket's file may lead into another network namespace, so it always has a holder.
    pub fn holder_of_file(&self, path: &str) -> Holder {
        let identity = |path: &Path| path.metadata().ok().map(|it| (it.dev(), it.ino()));
        let wanted = identity(&path_of(path));
        for pid in tracer::all_pids().filter(|pid| self.is_befores(*pid)) {
            let (own, folder) = (sockets_of(pid), format!("/proc/{pid}/cwd"));
            let mut bound = unix_table().filter(|(inode, _)| own.contains(inode));
            if bound.any(|(_, name)| identity(&Path::new(&folder).join(path_of(&name))) == wanted) {
                return Holder::Ours;
            }
        }
        Holder::Stranger
    }

    fn holder_of(&mut self, inodes: &[u64]) -> Holder {
        if inodes.iter().any(|inode| !self.known.contains_key(inode)) {
            let pids =
                tracer::all_pids().filter(|&it| tracer::is_traced(it) || self.is_befores(it));
            let ours: HashSet<_> = pids.flat_map(sockets_of).collect();
            let holder = |inode| if ours.contains(inode) { Holder::Ours } else { Holder::Stranger };
            self.known.extend(inodes.iter().map(|inode| (*inode, holder(inode))));
        }
        inodes.iter().map(|inode| self.known[inode]).max().unwrap_or(Holder::Nobody)
    }
}

pub fn has_listener(peer: SocketAddr) -> bool {
    !listeners_at(peer).is_empty()
}

fn listeners_at(peer: SocketAddr) -> Vec<u64> {
    // The listeners come first, and reading the rest is slow.
    let rows = ["tcp", "tcp6"].map(|name| table(name).take_while(|row| row.is_listening));
    rows.into_iter().flatten().filter(|row| row.takes(peer)).map(|row| row.inode).collect()
}

fn table(name: &str) -> impl Iterator<Item = SocketRow> + use<> {
    SocketRow::all_in(format!("/proc/net/{name}"))
}

/// Returns the inode and the name of each Unix socket that has one.
fn unix_table() -> impl Iterator<Item = (u64, String)> {
    let lines =
        File::open("/proc/net/unix").into_iter().flat_map(|it| BufReader::new(it).split(b'\n'));
    lines.map_while(Result::ok).filter_map(|line| {
        let line = name_text(&line);
        let (inode, name) = line.splitn(7, ' ').last()?.trim_start().split_once(' ')?;
        Some((inode.parse().ok()?, name.to_owned()))
    })
}

fn sockets_of(pid: u32) -> HashSet<u64> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let inodes = descriptors.filter_map(|descriptor| {
        let target = fs::read_link(descriptor.path()).ok()?;
        target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok()
    });
    inodes.collect()
}
