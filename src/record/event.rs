//! What the tracer tells of a run. Events arrive in the order in which their calls ended.

use std::ffi::OsString;
use std::fmt::{self, Display};
use std::io;
use std::net::SocketAddr;

use log::{debug, trace};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::bundle::v0::{AccessMode, OperationFlag};
use crate::kind::Manner;
use crate::run::{EventKind, LossCause};

/// Takes in a run's events. Until it has, the process gets no further than its next traced call.
pub trait Observer {
    /// Returns whether a plain read of this path matters. If not, the tracer spares the stop for
    /// its result.
    fn wants_read(&self, location: &Location) -> bool;

    /// Returns whether the bytes that go this way over a pipe or a socket matter.
    fn wants_bytes(&self, _channel: Channel, _direction: Direction) -> Interest {
        Interest::None
    }

    /// `pid` is that of the process, not the thread, and as the tracer's own namespace has it.
    fn observe(&mut self, pid: u32, event: &Event);

    /// Returns the guard of the run's files, if it has one.
    fn guard(&mut self) -> Option<&mut dyn Guard> {
        None
    }

    /// Returns what decides where the run's calls lead, if it has a cassette.
    fn router(&mut self) -> Option<&mut dyn Router> {
        None
    }
}

/// Is asked before each call that could reach a server or a process outside the run.
pub trait Router {
    /// Returns whether nothing may get out unless it says so.
    fn is_offline(&self) -> bool;

    fn route(&mut self, pid: u32, attempt: Attempt) -> Way;

    /// Returns the variables to set for a program that has just started with its `own`.
    fn variables_for(
        &mut self,
        pid: u32,
        own: &[(OsString, OsString)],
    ) -> Vec<(OsString, OsString)>;
}

pub enum Attempt<'a> {
    Ip(IpAttempt),
    Unix(&'a UnixAddress),
    Process(&'a Outsider),
    /// The tracer cannot tell what the call would reach.
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub struct IpAttempt {
    pub peer: SocketAddr,
    pub is_datagram: bool,
    /// Whether the call sends something, and does not only connect.
    pub sends: bool,
    /// `None` if the call cannot be redirected.
    pub socket: Option<Channel>,
}

/// A process that the run did not start.
#[derive(Debug, Clone)]
pub struct Outsider {
    /// `None` for many processes at once.
    pub pid: Option<u32>,
    /// Its real path, or only its name where that is hidden.
    pub program: String,
}

#[derive(Debug, Clone, Copy)]
pub enum Way {
    Untouched,
    Redirected(SocketAddr),
    /// The call is not made, and fails with this error. Its act counts as done.
    Refused(Errno),
    /// The call is not made, and fails as it would have.
    Fails(Errno),
}

/// Is asked before each call that changes a file. The run makes one such call at a time.
pub trait Guard {
    fn begin_change(&mut self, pid: u32, change: Change) -> Permit;

    /// Follows each change that was not refused.
    fn end_change(&mut self, outcome: SyscallResult);

    /// Takes note of a call that was refused because the tracer cannot tell what it would change.
    fn note_unknown_change(&mut self, cause: &str);

    /// Is called many times a second.
    fn tick(&mut self);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permit {
    /// No other change begins until this one has ended.
    Granted,
    /// The call opens a pipe or a device. That may wait for another process, so others wait for it
    /// only for a moment.
    MayBlock,
    /// The call is not made, and fails with this error.
    Refused(Errno),
}

/// What a call is about to do to the file system. Each path is a [`Location::real`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// Opens a file for writing, and may make it.
    Write(String),
    /// Changes a file that has lost the name by which it was opened. `link` leads to it, in `/proc`.
    Nameless {
        link: String,
        opens_to_write: bool,
    },
    /// Changes a file's length, and gives no descriptor to write with.
    Resize(String),
    Chmod {
        path: String,
        mode: u32,
    },
    /// Changes an owner, a time or an extended attribute.
    Alter(String),
    Make(String),
    Remove(String),
    Rename {
        from: String,
        to: String,
        is_exchange: bool,
    },
    /// `from` is `None` for a file that has no name.
    Link {
        from: Option<String>,
        to: String,
    },
}

impl Change {
    /// Returns the names that it makes, removes, or changes the file of.
    pub fn paths(&self) -> Vec<&str> {
        match self {
            Self::Write(path)
            | Self::Resize(path)
            | Self::Chmod { path, .. }
            | Self::Alter(path)
            | Self::Make(path)
            | Self::Remove(path)
            | Self::Link { to: path, .. } => vec![path],
            Self::Rename { from, to, .. } => vec![from, to],
            Self::Nameless { .. } => Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    None,
    /// Only in lines that start as JSON does, and in whether the last line is whole.
    JsonLines,
    All,
}

#[derive(Debug, Clone)]
pub enum Event {
    /// It comes before any event of the child. Threads have none.
    Forked {
        child: u32,
    },
    /// The last thread of the process has ended.
    Ended {
        /// Whether its status is any but 0.
        has_failed: bool,
    },
    /// It has outlived the command for too long, and is about to be ended.
    LeftRunning {
        /// Whether it only waited, with no work of its own ahead.
        is_idle: bool,
    },
    File(FileEvent),
    Exec(Exec),
    /// An attempt to reach an IP peer.
    /// `is_unspecified` if its family was `AF_UNSPEC`, which a datagram socket takes for its own.
    Contact {
        call: EventKind,
        peer: SocketAddr,
        is_datagram: bool,
        is_unspecified: bool,
        socket: Option<Channel>,
    },
    /// Connecting or sending to a Unix socket that has a name.
    UnixContact {
        address: UnixAddress,
        socket: Option<Channel>,
        outcome: SyscallResult,
    },
    /// A `listen` on an IP socket, or a datagram socket's `bind` to a port of its own choice.
    /// `asked` has port 0 if the kernel chose `port`.
    Listen {
        socket: Channel,
        asked: SocketAddr,
        port: u16,
        is_datagram: bool,
        outcome: SyscallResult,
    },
    /// Binding an abstract name. Binding a socket file is a [`FileAction::BindSocket`].
    ListenAbstract {
        name: String,
        outcome: SyscallResult,
    },
    /// Signalling, tracing or adjusting a process that the run did not start.
    Signal {
        /// Its real path, or only its name where that is hidden.
        program: String,
        manner: Manner,
        outcome: SyscallResult,
    },
    /// Bytes that a call moved: a datagram, or a piece of a stream. None if it moved them unseen.
    Bytes {
        channel: Channel,
        direction: Direction,
        bytes: Vec<u8>,
    },
    /// The two ends of a new socket pair.
    Paired(Channel, Channel),
    LostSight(LossCause),
}

impl Event {
    /// Logs it, without any argument, variable or byte of traffic.
    pub fn log(&self, pid: u32) {
        match self {
            Self::File(FileEvent { location, action, outcome }) => {
                let how = match action {
                    FileAction::Open { access, .. } => format!(" ({access})"),
                    FileAction::Rename { to, .. } | FileAction::HardLink { to } => {
                        format!(" to {}", to.real)
                    }
                    _ => String::new(),
                };
                trace!("pid {pid}: {} {}{how}: {outcome}", <&str>::from(action), location.real);
            }
            Self::Exec(Exec { program, outcome, .. }) => {
                debug!("pid {pid}: exec {}: {outcome}", program.real);
            }
            Self::UnixContact { address, outcome, .. } => {
                let (UnixAddress::Path(Location { real: name, .. }) | UnixAddress::Abstract(name)) =
                    address;
                debug!("pid {pid}: connect {name}: {outcome}");
            }
            Self::Contact { call, peer, .. } => debug!("pid {pid}: {call} {peer}"),
            Self::Listen { asked, outcome, .. } => debug!("pid {pid}: listen {asked}: {outcome}"),
            Self::ListenAbstract { name, .. } => debug!("pid {pid}: listen @{name}"),
            Self::Signal { program, manner, outcome } => {
                debug!("pid {pid}: {manner} {program}: {outcome}")
            }
            Self::Forked { child } => debug!("pid {pid}: forked {child}"),
            Self::Ended { .. } => debug!("pid {pid}: ended"),
            Self::LeftRunning { .. } => debug!("pid {pid}: left running"),
            Self::LostSight(cause) => debug!("pid {pid}: lost sight: {cause}"),
            Self::Bytes { .. } | Self::Paired(..) => {}
        }
    }
}

/// A pipe or a socket, whichever process holds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Channel {
    pub device: u64,
    pub inode: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Sent,
    Received,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SyscallResult {
    Returned(i64),
    /// With this `errno`.
    Failed(i32),
    /// The process ended inside the call.
    Unknown,
}

impl Display for SyscallResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Returned(_) => f.write_str("ok"),
            Self::Failed(errno) => io::Error::from_raw_os_error(errno).fmt(f),
            Self::Unknown => f.write_str("no result"),
        }
    }
}

/// A path, resolved while its process was stopped. Each is absolute, and spelled by `name_text`. A
/// process's own folder in `/proc` is `/proc/self`, and its thread's `/proc/thread-self`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// The argument after the real directory that it starts from, with `.` and `..` resolved as text.
    pub named: String,
    /// As the recorder's own mounts have it, and with every link followed, the last one only if the call follows it. What does not exist is
    /// kept as text. A descriptor's link stays `/proc/self/fd/N` if it leads to no file, or to one of
    /// the streams that the tracer was given.
    pub real: String,
    /// The links on the way, in order, apart from those under `/proc`.
    pub links: Vec<Link>,
    /// What was at `real` before the call.
    pub found: Found,
    pub storage: Storage,
}

impl Location {
    /// Returns whether it is a descriptor that leads to no file, or to a stream that the run was given.
    pub fn is_a_descriptor(&self) -> bool {
        self.real.starts_with("/proc/self/fd/")
    }

    pub fn is_private(&self) -> bool {
        self.storage == Storage::Private
    }
}

/// What sort of file system a path is on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// One that holds files, and that the recorder has mounted too.
    Ours,
    /// One that only shows the kernel's state, such as `/proc`.
    Kernel,
    /// Memory that the run mounted for itself, or a mask over a file, as in a sandbox.
    Private,
    /// Any other that only the run has mounted, such as an overlay.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    /// Where the link itself really is.
    pub path: String,
    /// The real path that it leads to in the end.
    pub target: String,
    /// `path`, followed by what was left of the whole path when the link was met.
    pub spelling: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Found {
    Nothing,
    Folder {
        mode: u32,
    },
    File {
        mode: u32,
        /// Whether it is a regular file with anything in it.
        holds_data: bool,
    },
    /// A file that has no name, reached by its descriptor: deleted, `O_TMPFILE`, or a memfd.
    Nameless,
}

#[derive(Debug, Clone)]
pub struct FileEvent {
    pub location: Location,
    pub action: FileAction,
    pub outcome: SyscallResult,
}

#[derive(Debug, Clone, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum FileAction {
    Open {
        access: AccessMode,
        flags: Vec<OperationFlag>,
        /// `O_TMPFILE`, whose location is the folder.
        is_nameless: bool,
        /// The permissions of the file, if this call made it.
        made_mode: Option<u32>,
        /// `open_by_handle_at`, which names no path.
        by_handle: bool,
        /// `O_PATH`, which gives no access to what is in it.
        is_only_a_place: bool,
    },
    Truncate,
    /// Any other change: to its times, attributes or length, or to what is mounted on it. It has a manner
    /// if it leaves the file's contents.
    Alter(Option<Manner>),
    /// Mounting something on it, in a namespace that the run made.
    Cover,
    Chmod {
        mode: u32,
        /// False for a descriptor, and for an attribute that grants access.
        is_chmod_by_path: bool,
    },
    Chown {
        /// Whether it changed the owner or the group, or was refused that.
        is_a_change: bool,
        by_descriptor: bool,
    },
    MakeFolder {
        mode: u32,
    },
    MakeNode {
        mode: u32,
    },
    /// The location is the new link's.
    MakeSymlink,
    BindSocket,
    Remove,
    Rename {
        to: Location,
        is_exchange: bool,
    },
    HardLink {
        to: Location,
    },
    /// A change of directory that passed through a link. It touches nothing.
    Enter,
}

#[derive(Debug, Clone)]
pub struct Exec {
    pub program: Location,
    /// What its `#!` line names, and that one's in turn.
    pub interpreters: Vec<Location>,
    /// The file that it is given to run, if it is a shell or an interpreter.
    pub script: Option<Location>,
    /// Those after the program's own name. Only a subcommand is ever kept of them.
    pub arguments: Vec<String>,
    /// As `NAME=value`, with a NUL after each. Nothing of it is kept.
    pub environment: String,
    /// Its standard input and output, where they are pipes or sockets.
    pub streams: [Option<Channel>; 2],
    pub outcome: SyscallResult,
}

impl Exec {
    /// Returns each variable of its environment, with its value.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.environment.split('\0').filter_map(|variable| variable.split_once('='))
    }
}

#[derive(Debug, Clone)]
pub enum UnixAddress {
    Path(Location),
    /// Without its leading NUL.
    Abstract(String),
}

impl UnixAddress {
    pub fn is_a_path(&self) -> bool {
        matches!(self, Self::Path(_))
    }
}
