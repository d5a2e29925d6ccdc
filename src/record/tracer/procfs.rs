//! What `/proc` says of a process, and what it means to that process.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustix::fs::{self, CWD, FileType, Mode, OFlags, Stat};
use rustix::io::Result;

use super::tracee::Tracee;
use crate::record::names::path_text;

pub fn is_of_our_namespace() -> bool {
    read_link(CWD, "/proc/self").is_ok_and(|own| own == Path::new(&std::process::id().to_string()))
}

/// Returns the id of every process that we can see.
pub fn all_pids() -> impl Iterator<Item = u32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// Returns whether this process is traced by another of our program.
pub fn is_being_recorded() -> bool {
    let Some(own) = Status::of(std::process::id()) else { return false };
    let tracer = own.number("TracerPid").and_then(Status::of);
    tracer.is_some_and(|tracer| tracer.field("Name") == own.field("Name"))
}

/// Returns whether a process is one of the run's. Only the tracing thread can tell.
pub fn is_traced(pid: u32) -> bool {
    Status::of(pid).is_some_and(|status| status.is_of_our_tracee())
}

/// Returns whether the thread's network has a route through anything but loopback.
pub fn has_a_way_out(tracee: Tracee) -> bool {
    let table = |name| std::fs::read_to_string(tracee.entry(name));
    let Ok(routes) = table("net/route") else { return true };
    let routes_6 = table("net/ipv6_route").unwrap_or_default();
    routes.lines().count() > 1 || routes_6.lines().any(|route| !route.ends_with(" lo"))
}

/// Returns whether the thread is in our own namespace of this kind.
pub fn shares_namespace(tracee: Tracee, kind: &str) -> bool {
    read_link(CWD, tracee.entry(format_args!("ns/{kind}")))
        == read_link(CWD, format!("/proc/self/ns/{kind}"))
}

/// Returns a handle that can be walked from and asked about. Making one has no effect on the file.
pub fn handle(folder: impl AsFd, name: impl AsRef<Path>, flags: OFlags) -> Result<OwnedFd> {
    fs::openat(folder, name.as_ref(), OFlags::PATH | OFlags::CLOEXEC | flags, Mode::empty())
}

pub fn read_link(folder: impl AsFd, name: impl AsRef<Path>) -> Result<PathBuf> {
    let target = fs::readlinkat(folder, name.as_ref(), Vec::new())?;
    Ok(OsStr::from_bytes(target.as_bytes()).into())
}

/// A thread's `status` file, or what the kernel says of a descriptor in the same form.
pub struct Status(String);

impl Status {
    pub fn of(tid: u32) -> Option<Self> {
        Self::read(CWD, &format!("/proc/{tid}/status"))
    }

    pub fn of_descriptor(tracee: Tracee, descriptor: i32) -> Option<Self> {
        Self::read(CWD, &tracee.entry(format_args!("fdinfo/{descriptor}")))
    }

    fn read(procfs: impl AsFd, path: &str) -> Option<Self> {
        let file = fs::openat(procfs, path, OFlags::CLOEXEC, Mode::empty());
        let mut bytes = Vec::with_capacity(4096);
        io::Read::read_to_end(&mut File::from(file.ok()?), &mut bytes).ok()?;
        Some(Self(String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(":\t"))
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.field(name)?.parse().ok()
    }

    pub fn is_of_our_tracee(&self) -> bool {
        self.number("TracerPid") == Some(rustix::thread::gettid().as_raw_pid() as u32)
    }

    pub fn catches(&self, signal: i32) -> bool {
        self.signals("SigCgt") >> (signal - 1) & 1 == 1
    }

    pub fn has_signal_to_take(&self) -> bool {
        (self.signals("SigPnd") | self.signals("ShdPnd")) & !self.signals("SigBlk") != 0
    }

    fn signals(&self, set: &str) -> u64 {
        self.field(set).and_then(|bits| u64::from_str_radix(bits, 16).ok()).unwrap_or(0)
    }

    pub fn octal(&self, name: &str) -> Option<u32> {
        u32::from_str_radix(self.field(name)?, 8).ok()
    }
}

/// Returns the ids under which this mount of `proc` shows the thread. Each PID namespace has its
/// own.
pub fn ids_in(procfs: &OwnedFd, tracee: Tracee) -> Option<Tracee> {
    if fs::fstat(procfs).ok()?.st_dev == fs::stat("/proc").ok()?.st_dev {
        return Some(tracee);
    }
    let status = Status::of(tracee.tid)?;
    let namespace = read_link(CWD, tracee.entry("ns/pid")).ok()?;
    let innermost = |status: &Status| Some(status.field("NSpid")?.rsplit('\t').next()?.to_owned());
    let mut levels = status.field("NStgid")?.split('\t').zip(status.field("NSpid")?.split('\t'));
    let (pid, tid) = levels.find(|(_, tid)| {
        read_link(procfs, format!("{tid}/ns/pid")).is_ok_and(|other| other == namespace)
            && Status::read(procfs, &format!("{tid}/status"))
                .is_some_and(|other| innermost(&other) == innermost(&status))
    })?;
    Some(Tracee { pid: pid.parse().ok()?, tid: tid.parse().ok()? })
}

/// Returns a path as text. A process's own ids differ in each run, so they are written as the links
/// that lead to them.
pub fn spell(path: &Path, tracee: Tracee) -> String {
    let text = path_text(path);
    if text.contains("/proc/") { with_own_links(path, tracee).unwrap_or(text) } else { text }
}

fn with_own_links(path: &Path, tracee: Tracee) -> Option<String> {
    let root = read_link(CWD, tracee.entry("root")).ok()?;
    let inside = path.strip_prefix(root.join("proc")).or(path.strip_prefix("/proc")).ok()?;
    let procfs = handle(CWD, tracee.entry("root/proc"), OFlags::empty()).ok()?;
    let Tracee { pid, tid } = ids_in(&procfs, tracee)?;
    let own_folders = ["self".to_owned(), pid.to_string(), tid.to_string()];
    let inside = own_folders.iter().find_map(|own| inside.strip_prefix(own).ok())?;
    let (link, rest) = match inside.strip_prefix(format!("task/{tid}")) {
        Ok(rest) => ("/proc/thread-self", rest),
        Err(_) => ("/proc/self", inside),
    };
    Some(path_text(&Path::new(link).iter().chain(rest).collect::<PathBuf>()))
}

/// What one of the kernel's own links leads to: a descriptor, `cwd`, `root` or `exe`.
pub struct Target {
    pub handle: OwnedFd,
    pub stat: Stat,
    /// Where it is, or was. A pipe, a socket and the like have no path.
    pub path: Option<PathBuf>,
    pub is_deleted: bool,
}

impl Target {
    pub fn of(folder: impl AsFd, link: impl AsRef<Path>, tracee: Tracee) -> Result<Self> {
        let handle = handle(&folder, &link, OFlags::empty())?;
        let stat = fs::fstat(&handle)?;
        let text = read_link(&folder, &link)?;
        // A file can also have the kernel's mark in its name.
        let is_named_so = || {
            let from_its_root =
                Path::new(&tracee.entry("root")).iter().chain(text.iter().skip(1)).collect();
            [text.clone(), from_its_root]
                .iter()
                .any(|path| fs::lstat(path).is_ok_and(|other| is_same_file(&other, &stat)))
        };
        let former = text.as_os_str().as_bytes().strip_suffix(b" (deleted)");
        let former = if former.is_some() && is_named_so() { None } else { former };
        let path = former.map_or(text.as_path(), |former| OsStr::from_bytes(former).as_ref());
        let path = path.is_absolute().then(|| path.to_owned());
        Ok(Self { handle, stat, path, is_deleted: former.is_some() })
    }

    /// Returns its path, if that says what the command touched. Where our own streams lead was
    /// decided by whoever started us.
    pub fn telling_path(&self) -> Option<&Path> {
        let is_folder = FileType::from_raw_mode(self.stat.st_mode).is_dir();
        let is_telling = is_folder || !(self.is_deleted || is_our_stream(&self.stat));
        if is_telling { self.path.as_deref() } else { None }
    }
}

pub fn is_our_stream(stat: &Stat) -> bool {
    static STREAMS: LazyLock<Vec<Stat>> = LazyLock::new(|| {
        let streams = [fs::fstat(io::stdin()), fs::fstat(io::stdout()), fs::fstat(io::stderr())];
        streams.into_iter().flatten().collect()
    });
    STREAMS.iter().any(|stream| is_same_file(stream, stat))
}

fn is_same_file(one: &Stat, other: &Stat) -> bool {
    (one.st_dev, one.st_ino) == (other.st_dev, other.st_ino)
}
