//! Counts how often the run has each file open for writing, so that a later change is known to be
//! someone else's.
//!
//! The tracer does not stop at `close`, nor could it follow a descriptor through every fork and
//! mapping. inotify tells of the last close of each open, whoever made it.

use std::collections::{HashMap, HashSet};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::disk::{self, Status};
use super::tree::NodeId;

/// The user's other programs need watches too, and the tracer needs descriptors.
const MOST_WATCHES: usize = 1000;
const MOST_OPEN: usize = 256;

pub enum Close {
    /// The run's last writer is done, and has left the file so.
    ByRun(NodeId, Status),
    /// It is one more than the run opened.
    ByOthers(NodeId),
}

type Watch = i32;

struct Open {
    count: usize,
    handle: OwnedFd,
}

#[derive(Default)]
pub struct Writers {
    inotify: Option<OwnedFd>,
    files: HashMap<Watch, NodeId>,
    open: HashMap<Watch, Open>,
    /// The kernel merges two like events in a row. With its folder watched too, a file's never are.
    folders: HashMap<NodeId, Watch>,
    latest: Option<Watch>,
    /// The files that have had a writer which could not be counted.
    uncounted: HashSet<NodeId>,
}

impl Writers {
    /// Counts one more writer of a file. If it cannot be watched, no close of it is ever told.
    pub fn open(&mut self, node: NodeId, folder: Option<NodeId>, path: &Path) {
        if self.files.len() + self.folders.len() >= MOST_WATCHES {
            self.drop_idle_watches();
        }
        self.latest = self.watch(node, folder, path);
        if self.latest.is_none() {
            self.uncounted.insert(node);
        }
    }

    fn watch(&mut self, node: NodeId, folder: Option<NodeId>, path: &Path) -> Option<Watch> {
        if self.inotify.is_none() {
            self.inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        }
        let inotify = self.inotify.as_ref().filter(|_| self.open.len() < MOST_OPEN)?;
        let add = |path: &Path| {
            disk::despite_mode(path, || {
                Ok(inotify::add_watch(inotify, path, WatchFlags::CLOSE_WRITE)?)
            })
            .ok()
        };
        if let Some(folder) = folder.filter(|folder| !self.folders.contains_key(folder)) {
            self.folders.extend(add(path.parent()?).map(|watch| (folder, watch)));
        }
        let (handle, watch) = (disk::follow(path).ok()?, add(path)?);
        self.files.insert(watch, node);
        self.open.entry(watch).or_insert(Open { count: 0, handle }).count += 1;
        Some(watch)
    }

    fn drop_idle_watches(&mut self) {
        let Some(inotify) = &self.inotify else { return };
        let idle = self.files.extract_if(|watch, _| !self.open.contains_key(watch));
        let of_folders = self.folders.drain().map(|(_, watch)| watch);
        for watch in idle.map(|(watch, _)| watch).chain(of_folders) {
            // The watch of a file that has been deleted is gone already.
            let _ = inotify::remove_watch(inotify, watch);
        }
    }

    /// Takes back the latest writer, whose open has failed.
    pub fn take_back(&mut self) -> Option<Close> {
        let watch = self.latest.take()?;
        self.close(watch)
    }

    /// Returns the closes since the last call, in their order.
    pub fn closes(&mut self) -> Vec<Close> {
        let Some(inotify) = &self.inotify else { return Vec::new() };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let (mut reader, mut closed) = (inotify::Reader::new(inotify, &mut buffer), Vec::new());
        while let Ok(event) = reader.next() {
            if event.events().contains(ReadFlags::CLOSE_WRITE) {
                closed.push(event.wd());
            }
        }
        closed.into_iter().filter_map(|watch| self.close(watch)).collect()
    }

    fn close(&mut self, watch: Watch) -> Option<Close> {
        let node = *self.files.get(&watch)?;
        if self.uncounted.contains(&node) {
            self.open.remove(&watch);
            return None;
        }
        let Some(open) = self.open.get_mut(&watch) else { return Some(Close::ByOthers(node)) };
        open.count -= 1;
        if open.count > 0 {
            return None;
        }
        Some(Close::ByRun(node, Status::of(self.open.remove(&watch)?.handle).ok()?))
    }
}
