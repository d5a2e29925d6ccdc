//! Follows the process tree through the trace, and turns calls into events with absolute paths.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::syntax::{self, Line, Returned};
use super::syscall::{self, Effect, Name, Open};
use crate::model::{EventKind, resolve};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub pid: u32,
    pub kind: EventKind,
    pub syscall: &'static str,
    pub value: String,
    pub open: Option<Open>,
    pub success: Option<bool>,
}

/// How much of the run the trace accounts for.
#[derive(Debug, Default)]
pub struct Coverage {
    /// Lines that were not understood.
    pub drops: usize,
    /// Whether every process was followed from its start to its end.
    pub whole_tree: bool,
    pub used_io_uring: bool,
}

struct Process {
    /// The id that all of its threads share.
    group: u32,
    /// Shared with the threads that `chdir` moves too. `None` if it is not known.
    directory: Rc<RefCell<Option<String>>>,
}

pub struct Tracker<F> {
    emit: F,
    real_directory: fn(&str) -> Option<String>,
    first_directory: Option<String>,
    root: Option<u32>,
    processes: HashMap<u32, Process>,
    unfinished: HashMap<u32, String>,
    /// A child can run, and even end, before its parent's `fork` returns and says where it is.
    early: BTreeMap<u32, Vec<String>>,
    /// Every process or thread that has started and not ended.
    alive: BTreeSet<u32>,
    coverage: Coverage,
}

impl<F: FnMut(Event)> Tracker<F> {
    pub fn new(directory: String, real_directory: fn(&str) -> Option<String>, emit: F) -> Self {
        let (processes, unfinished, early, alive, coverage) = Default::default();
        Self {
            emit,
            real_directory,
            first_directory: Some(directory),
            root: None,
            processes,
            unfinished,
            early,
            alive,
            coverage,
        }
    }

    /// The command's own process, while it runs.
    pub fn running_root(&self) -> Option<u32> {
        self.root.filter(|root| self.alive.contains(root))
    }

    pub fn has_started(&self) -> bool {
        self.root.is_some()
    }

    /// The processes that are running, without their threads.
    pub fn running(&self) -> BTreeSet<u32> {
        self.alive.iter().map(|pid| self.processes.get(pid).map_or(*pid, |it| it.group)).collect()
    }

    pub fn feed(&mut self, text: &str) {
        let Some((pid, line)) = syntax::line(text) else {
            self.coverage.drops += 1;
            return;
        };
        if let Some(directory) = self.first_directory.take() {
            self.root = Some(pid);
            self.adopt(
                pid,
                Process { group: pid, directory: Rc::new(RefCell::new(Some(directory))) },
            );
        }
        if !self.processes.contains_key(&pid) {
            match line {
                Line::Ended => self.alive.remove(&pid),
                _ => self.alive.insert(pid),
            };
            return self.early.entry(pid).or_default().push(text.to_owned());
        }
        if self.follow(pid, line).is_none() {
            self.coverage.drops += 1;
        }
    }

    pub fn finish(mut self) -> Coverage {
        // A parent that was killed inside `fork` never names its child. Whatever that child did by
        // a relative path cannot be placed, and counts as dropped.
        while let Some(&pid) = self.early.keys().next() {
            self.adopt(pid, Process { group: pid, directory: Rc::default() });
        }
        for pid in self.unfinished.keys().copied().collect::<BTreeSet<_>>() {
            self.close_call(pid, "?");
        }
        Coverage { whole_tree: self.root.is_some() && self.alive.is_empty(), ..self.coverage }
    }

    fn adopt(&mut self, pid: u32, process: Process) {
        self.processes.insert(pid, process);
        self.alive.insert(pid);
        for text in self.early.remove(&pid).unwrap_or_default() {
            self.feed(&text);
        }
    }

    /// `None` if the line is not understood.
    fn follow(&mut self, pid: u32, line: Line) -> Option<()> {
        match line {
            Line::Call(text) => self.call(pid, text)?,
            Line::Unfinished(start) => {
                // Its predecessor's end was lost.
                self.coverage.drops += usize::from(self.unfinished.contains_key(&pid));
                self.close_call(pid, "?");
                self.unfinished.insert(pid, start.to_owned());
            }
            Line::Resumed(name, rest) => {
                let start = self
                    .unfinished
                    .remove(&pid)
                    .filter(|start| start.split('(').next() == Some(name))?;
                self.call(pid, &(start + rest))?;
            }
            Line::Ended => self.end(pid),
            Line::Superseded(thread) => {
                // strace garbles the result of this `execve`, but only one that worked gets here.
                let name = self.unfinished.get(&thread)?.split('(').next()?.to_owned();
                self.close_call(pid, "?");
                self.close_call(thread, "0");
                self.end(thread);
                self.unfinished.insert(pid, format!("{name}({ALREADY_RECORDED}"));
            }
            Line::Signal => {}
        }
        Some(())
    }

    fn end(&mut self, pid: u32) {
        self.close_call(pid, "?");
        self.processes.remove(&pid);
        self.alive.remove(&pid);
    }

    /// Takes a call that will never be resumed as having returned `result`.
    fn close_call(&mut self, pid: u32, result: &str) {
        if let Some(start) = self.unfinished.remove(&pid) {
            self.coverage.drops +=
                usize::from(self.call(pid, &format!("{start}) = {result}")).is_none());
        }
    }

    fn call(&mut self, pid: u32, text: &str) -> Option<()> {
        let call = syntax::call(text)?;
        if call.arguments == ALREADY_RECORDED {
            return Some(());
        }
        let (syscall, effects) = syscall::effects(&call)?;
        let success = match call.returned {
            Returned::Value(_) => Some(true),
            Returned::Error(_) => Some(false),
            Returned::Unknown => None,
        };
        for effect in effects {
            let process = self.processes.get(&pid)?;
            let (group, directory) = (process.group, Rc::clone(&process.directory));
            let absolute = |name: &Name| absolute(name, directory.borrow().as_deref());
            let spelled = |name: &Name| Some(own_proc(&resolve(&absolute(name)?), group, pid));
            let (kind, value, open, success) = match effect {
                Effect::File(name, open) => (EventKind::Open, spelled(&name)?, Some(open), success),
                Effect::Program(name) => (EventKind::Exec, spelled(&name)?, None, success),
                // An endpoint is an attempt: the result of a non-blocking call says nothing.
                Effect::Peer(kind, peer) => (kind, peer.to_string(), None, None),
                Effect::Directory(name) => {
                    let entered = absolute(&name).map(|path| {
                        // Our own `/proc/self` is not the process's.
                        let real =
                            (self.real_directory)(&path).filter(|_| !path.starts_with("/proc/"));
                        real.unwrap_or_else(|| resolve(&path).into_owned())
                    });
                    directory.replace(entered);
                    continue;
                }
                Effect::Child { pid: child, shares_directory, is_thread } => {
                    let directory = if shares_directory {
                        directory
                    } else {
                        Rc::new(RefCell::clone(&directory))
                    };
                    self.adopt(
                        child,
                        Process { group: if is_thread { group } else { child }, directory },
                    );
                    continue;
                }
                Effect::Ring => {
                    self.coverage.used_io_uring = true;
                    continue;
                }
            };
            (self.emit)(Event { pid: group, kind, syscall, value, open, success });
        }
        Some(())
    }
}

/// Stands for the arguments of a call whose event is out before its last line comes.
const ALREADY_RECORDED: &str = "already recorded";

fn absolute(name: &Name, current: Option<&str>) -> Option<String> {
    if name.path.starts_with('/') {
        return Some(name.path.clone());
    }
    Some(format!("{}/{}", name.directory.as_deref().or(current)?, name.path))
}

/// A process's own ids differ in each run, so they are written as the links that lead to them.
fn own_proc(path: &str, group: u32, thread: u32) -> String {
    let replace = |path: &str, from: &str, to: &str| {
        let rest =
            path.strip_prefix(from).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(format!("{to}{rest}"))
    };
    if !path.starts_with("/proc/") {
        return path.to_owned();
    }
    let own =
        [group, thread].iter().find_map(|id| replace(path, &format!("/proc/{id}"), "/proc/self"));
    let path = own.as_deref().unwrap_or(path);
    replace(path, &format!("/proc/self/task/{thread}"), "/proc/thread-self")
        .unwrap_or_else(|| path.to_owned())
}
