//! Which system calls are traced, and where each has its arguments.

use std::ffi::c_long;

use self::Call::*;
use self::Last::{Follow, Keep, Name};
use super::open::Opening;
use super::resolve::Last;
use crate::kind::Manner::{self, Attributes, Priority, Touch};

/// Where a call takes a path. Each number is the index of an argument.
#[derive(Clone, Copy)]
pub struct PathAt {
    pub folder: Option<usize>,
    /// `None` where the descriptor itself is meant.
    pub path: Option<usize>,
    /// What becomes of a final link, unless the flags say otherwise.
    pub last: Last,
    /// The `AT_` flags.
    pub flags: Option<usize>,
}

const fn path(path: usize, last: Last) -> PathAt {
    PathAt { folder: None, path: Some(path), last, flags: None }
}

/// Returns a folder's descriptor, and the path after it.
const fn at(folder: usize, last: Last) -> PathAt {
    PathAt { folder: Some(folder), path: Some(folder + 1), last, flags: None }
}

pub const DESCRIPTOR: PathAt = PathAt { folder: Some(0), path: None, last: Follow, flags: None };

impl PathAt {
    /// Returns the index of the argument that follows it.
    pub fn next(self) -> usize {
        self.path.unwrap_or(0) + 1
    }

    const fn flags(self, flags: usize) -> Self {
        Self { flags: Some(flags), ..self }
    }
}

/// What a call does. Open flags, a mode or a list of arguments always follow the path.
#[derive(Clone, Copy)]
pub enum Call {
    Open(PathAt),
    /// Its flags are in a `struct open_how`.
    OpenHow(PathAt),
    #[cfg(target_arch = "x86_64")]
    Create(PathAt),
    OpenByHandle,
    Truncate(PathAt),
    /// It changes the length or the contents of the file behind a descriptor.
    Resize,
    Alter(PathAt, Option<Manner>),
    /// An `ioctl` that sets a file's flags, such as "append only".
    SetFileFlags,
    /// `F_SETFL`, which can take `O_APPEND` off a descriptor.
    SetDescriptorFlags,
    /// The attribute's name, its value and that one's size follow the path.
    SetAttribute(PathAt),
    /// It changes what is mounted at the path.
    Mount(PathAt),
    Chmod(PathAt),
    Chown(PathAt),
    MakeFolder(PathAt),
    MakeNode(PathAt),
    MakeSymlink(PathAt),
    Remove(PathAt),
    Rename {
        from: PathAt,
        to: PathAt,
        flags: Option<usize>,
    },
    HardLink {
        from: PathAt,
        to: PathAt,
    },
    Enter(PathAt),
    Exec(PathAt),
    /// It acts on the process that it names, and the signal is in this argument.
    Signal(Whom, u32),
    /// `tgkill`, which takes a process, one of its threads, and the signal.
    SignalThread,
    /// It traces or adjusts that process.
    Adjust(Whom, Manner),
    Trace,
    SetLimit,
    Connect,
    /// It is no act, but it may show where a connection was redirected to.
    AskPeer,
    SendTo,
    SendMessage,
    SendMessages,
    Write,
    WriteVectors,
    /// From one descriptor to the one in this argument.
    Splice {
        to: usize,
    },
    Read,
    Receive,
    ReceiveMessage,
    ReceiveMessages,
    Pair,
    Bind,
    Listen,
    CloneUntraced,
    /// Its flags are in a `struct clone_args`, where the filter cannot see them.
    CloneWithArguments,
    InterceptCalls,
    SetUpRing,
    /// It is no act, but a signal can cut it short. `epoll_wait` with no time to wait is let pass.
    Wait {
        milliseconds: Option<u32>,
    },
}

/// How a call names a process.
#[derive(Clone, Copy)]
pub enum Whom {
    /// By its id in this argument. One that is not positive stands for a group.
    Id(u32),
    /// By a pidfd, which comes first.
    Descriptor,
    /// By an id in the second argument, if the first is this number.
    IdOfKind(u32),
}

/// `FS_IOC_SETFLAGS` and `FS_IOC_FSSETXATTR`.
const SETS_FILE_FLAGS: &[u32] = &[0x4008_6602, 0x401c_5820];

// These are newer than `libc`, and the same on every architecture.
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

// `libc` leaves these out for glibc on arm64.
pub const SYS_SENDFILE: c_long = if cfg!(target_arch = "x86_64") { 40 } else { 71 };
const SYS_RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

const EVERYWHERE: &[(c_long, Call)] = &[
    (libc::SYS_openat, Open(at(0, Follow))),
    (libc::SYS_openat2, OpenHow(at(0, Follow))),
    (libc::SYS_open_by_handle_at, OpenByHandle),
    (libc::SYS_truncate, Truncate(path(0, Follow))),
    (libc::SYS_ftruncate, Resize),
    (libc::SYS_fallocate, Resize),
    (libc::SYS_fcntl, SetDescriptorFlags),
    (libc::SYS_ioctl, SetFileFlags),
    (SYS_FILE_SETATTR, Alter(at(0, Follow).flags(4), Some(Attributes))),
    (libc::SYS_utimensat, Alter(at(0, Follow).flags(3), Some(Touch))),
    (libc::SYS_setxattr, SetAttribute(path(0, Follow))),
    (libc::SYS_lsetxattr, SetAttribute(path(0, Keep))),
    (libc::SYS_fsetxattr, SetAttribute(DESCRIPTOR)),
    (SYS_SETXATTRAT, Alter(at(0, Follow).flags(2), None)),
    (libc::SYS_removexattr, Alter(path(0, Follow), Some(Attributes))),
    (libc::SYS_lremovexattr, Alter(path(0, Keep), Some(Attributes))),
    (libc::SYS_fremovexattr, Alter(DESCRIPTOR, Some(Attributes))),
    (SYS_REMOVEXATTRAT, Alter(at(0, Follow).flags(2), Some(Attributes))),
    (libc::SYS_swapon, Alter(path(0, Follow), None)),
    (libc::SYS_mount, Mount(path(1, Follow))),
    (libc::SYS_umount2, Mount(path(0, Follow))),
    (libc::SYS_move_mount, Mount(at(2, Follow))),
    (libc::SYS_mount_setattr, Mount(at(0, Follow).flags(2))),
    (libc::SYS_pivot_root, Mount(path(0, Follow))),
    (libc::SYS_fchownat, Chown(at(0, Follow).flags(4))),
    (libc::SYS_fchown, Chown(DESCRIPTOR)),
    (libc::SYS_fchmod, Chmod(DESCRIPTOR)),
    (libc::SYS_fchmodat, Chmod(at(0, Follow))),
    (libc::SYS_fchmodat2, Chmod(at(0, Follow).flags(3))),
    (libc::SYS_mkdirat, MakeFolder(at(0, Name))),
    (libc::SYS_mknodat, MakeNode(at(0, Name))),
    (libc::SYS_symlinkat, MakeSymlink(at(1, Name))),
    (libc::SYS_unlinkat, Remove(at(0, Name))),
    (SYS_RENAMEAT, Rename { from: at(0, Name), to: at(2, Name), flags: None }),
    (libc::SYS_renameat2, Rename { from: at(0, Name), to: at(2, Name), flags: Some(4) }),
    (libc::SYS_linkat, HardLink { from: at(0, Keep).flags(4), to: at(2, Name) }),
    (libc::SYS_chdir, Enter(path(0, Follow))),
    (libc::SYS_execve, Exec(path(0, Follow))),
    (libc::SYS_execveat, Exec(at(0, Follow).flags(4))),
    (libc::SYS_kill, Signal(Whom::Id(0), 1)),
    (libc::SYS_tkill, Signal(Whom::Id(0), 1)),
    (libc::SYS_tgkill, SignalThread),
    (libc::SYS_rt_sigqueueinfo, Signal(Whom::Id(0), 1)),
    (libc::SYS_rt_tgsigqueueinfo, Signal(Whom::Id(0), 2)),
    (libc::SYS_pidfd_send_signal, Signal(Whom::Descriptor, 1)),
    (libc::SYS_ptrace, Trace),
    (libc::SYS_pidfd_getfd, Adjust(Whom::Descriptor, Manner::Trace)),
    (libc::SYS_process_vm_readv, Adjust(Whom::Id(0), Manner::Trace)),
    (libc::SYS_process_vm_writev, Adjust(Whom::Id(0), Manner::Trace)),
    (libc::SYS_prlimit64, SetLimit),
    (libc::SYS_sched_setaffinity, Adjust(Whom::Id(0), Priority)),
    (libc::SYS_sched_setscheduler, Adjust(Whom::Id(0), Priority)),
    (libc::SYS_sched_setattr, Adjust(Whom::Id(0), Priority)),
    (libc::SYS_setpriority, Adjust(Whom::IdOfKind(0), Priority)),
    (libc::SYS_ioprio_set, Adjust(Whom::IdOfKind(1), Priority)),
    (libc::SYS_connect, Connect),
    (libc::SYS_getpeername, AskPeer),
    (libc::SYS_sendto, SendTo),
    (libc::SYS_sendmsg, SendMessage),
    (libc::SYS_sendmmsg, SendMessages),
    (libc::SYS_write, Write),
    (libc::SYS_writev, WriteVectors),
    (libc::SYS_pwritev2, WriteVectors),
    (SYS_SENDFILE, Splice { to: 0 }),
    (libc::SYS_splice, Splice { to: 2 }),
    (libc::SYS_read, Read),
    (libc::SYS_recvfrom, Receive),
    (libc::SYS_recvmsg, ReceiveMessage),
    (libc::SYS_recvmmsg, ReceiveMessages),
    (libc::SYS_socketpair, Pair),
    (libc::SYS_bind, Bind),
    (libc::SYS_listen, Listen),
    (libc::SYS_clone, CloneUntraced),
    (libc::SYS_clone3, CloneWithArguments),
    (libc::SYS_seccomp, InterceptCalls),
    (libc::SYS_io_uring_setup, SetUpRing),
    (libc::SYS_epoll_pwait, Wait { milliseconds: Some(3) }),
    (libc::SYS_epoll_pwait2, Wait { milliseconds: None }),
    (libc::SYS_io_getevents, Wait { milliseconds: None }),
    (libc::SYS_rt_sigtimedwait, Wait { milliseconds: None }),
    (libc::SYS_semop, Wait { milliseconds: None }),
    (libc::SYS_semtimedop, Wait { milliseconds: None }),
];

/// The older forms, which arm64 never had.
#[cfg(target_arch = "x86_64")]
const LEGACY: &[(c_long, Call)] = &[
    (libc::SYS_open, Open(path(0, Follow))),
    (libc::SYS_creat, Create(path(0, Follow))),
    (libc::SYS_chown, Chown(path(0, Follow))),
    (libc::SYS_lchown, Chown(path(0, Keep))),
    (libc::SYS_utime, Alter(path(0, Follow), Some(Touch))),
    (libc::SYS_utimes, Alter(path(0, Follow), Some(Touch))),
    (libc::SYS_futimesat, Alter(at(0, Follow), Some(Touch))),
    (libc::SYS_chmod, Chmod(path(0, Follow))),
    (libc::SYS_mkdir, MakeFolder(path(0, Name))),
    (libc::SYS_mknod, MakeNode(path(0, Name))),
    (libc::SYS_symlink, MakeSymlink(path(1, Name))),
    (libc::SYS_unlink, Remove(path(0, Name))),
    (libc::SYS_rmdir, Remove(path(0, Name))),
    (libc::SYS_rename, Rename { from: path(0, Name), to: path(1, Name), flags: None }),
    (libc::SYS_link, HardLink { from: path(0, Keep), to: path(1, Name) }),
    (libc::SYS_epoll_wait, Wait { milliseconds: Some(3) }),
];
#[cfg(target_arch = "aarch64")]
const LEGACY: &[(c_long, Call)] = &[];

/// What the filter asks of a call's arguments before it stops the process.
pub enum Condition {
    Always,
    /// In the range, or equal to `or`; but never equal to `except`.
    Between {
        argument: u32,
        least: u32,
        most: u32,
        except: u32,
        or: u32,
    },
    OneOf {
        argument: u32,
        values: &'static [u32],
    },
    HasFlag {
        argument: u32,
        flag: u32,
    },
}

impl Call {
    pub fn all() -> impl Iterator<Item = (c_long, Self)> {
        EVERYWHERE.iter().chain(LEGACY).copied()
    }

    pub fn numbered(wanted: c_long) -> Option<Self> {
        Self::all().find(|(number, _)| *number == wanted).map(|(_, call)| call)
    }

    /// Returns whether it may change a file, going by its registers alone.
    pub fn may_change_files(self, arguments: [u64; 6]) -> bool {
        match self {
            Open(at) => Opening::change(arguments[at.next()] as i32).is_some(),
            OpenByHandle => Opening::change(arguments[2] as i32).is_some(),
            #[cfg(target_arch = "x86_64")]
            Create(_) => true,
            OpenHow(_) | Truncate(_) | Resize | Alter(..) | SetAttribute(_) | Chmod(_)
            | Chown(_) => true,
            MakeFolder(_) | MakeNode(_) | MakeSymlink(_) | Bind => true,
            Remove(_) | Rename { .. } | HardLink { .. } => true,
            _ => false,
        }
    }

    /// Returns whether it may have an address to connect or send to, going by its registers alone.
    pub fn may_name_a_peer(self, arguments: [u64; 6]) -> bool {
        matches!(self, Connect | SendMessage | SendMessages)
            || (matches!(self, SendTo) && arguments[4] != 0)
    }

    pub fn condition(self) -> Condition {
        const NEW_LISTENER: u32 = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as u32;
        match self {
            // Resolvers ask for DNS answers in small pieces, and Node for a server's in 64 KiB. The loader
            // asks for 832 bytes of each library, and shells for one byte at a time.
            Read => {
                Condition::Between { argument: 2, least: 2, most: 4095, except: 832, or: 1 << 16 }
            }
            Signal(_, argument) => Condition::HasFlag { argument, flag: u32::MAX },
            // Go interrupts its own threads with SIGURG all the time, which other programs ignore.
            SignalThread => Condition::Between {
                argument: 2,
                least: 1,
                most: 64,
                except: libc::SIGURG as u32,
                or: 1,
            },
            Adjust(Whom::Id(argument), _) => Condition::HasFlag { argument, flag: u32::MAX },
            SetLimit => Condition::HasFlag { argument: 0, flag: u32::MAX },
            Trace => Condition::OneOf {
                argument: 0,
                values: &[libc::PTRACE_ATTACH as _, libc::PTRACE_SEIZE as _],
            },
            SetDescriptorFlags => Condition::OneOf { argument: 1, values: &[libc::F_SETFL as u32] },
            SetFileFlags => Condition::OneOf { argument: 1, values: SETS_FILE_FLAGS },
            CloneUntraced => Condition::HasFlag { argument: 0, flag: libc::CLONE_UNTRACED as u32 },
            InterceptCalls => Condition::HasFlag { argument: 1, flag: NEW_LISTENER },
            Wait { milliseconds: Some(argument) } => {
                Condition::HasFlag { argument, flag: u32::MAX }
            }
            _ => Condition::Always,
        }
    }
}
