//! The calls that a signal cuts short, and that the kernel does not take up again by itself.

use std::os::fd::OwnedFd;
use std::time::Duration;

use libc::{EAGAIN, EINPROGRESS};
use rustix::fs::{self, FileType};
use rustix::net::SocketType;
use rustix::net::sockopt::{self, Timeout as Way};

use super::calls::SYS_SENDFILE;
use super::registers::SystemCall;
use super::tracee::Tracee;
use super::traffic::{self, Buffer};

/// Where a call has the longest time that it waits.
#[derive(Clone, Copy)]
enum Patience {
    Endless,
    Milliseconds {
        argument: usize,
    },
    Timespec {
        argument: usize,
    },
    /// In an option of its descriptor, if that is a socket.
    Socket(Way),
}

/// A call that fails with `EINTR`, or moves fewer bytes than it was asked to.
#[derive(Clone, Copy)]
pub struct Blocking {
    pub call: SystemCall,
    patience: Patience,
    /// What it returns once its time is up.
    pub result_at_timeout: i64,
}

impl Blocking {
    pub fn of(call: SystemCall) -> Option<Self> {
        use Patience::{Endless, Milliseconds, Socket, Timespec};
        let (patience, errno) = match call.number {
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => (Milliseconds { argument: 3 }, 0),
            libc::SYS_epoll_pwait => (Milliseconds { argument: 3 }, 0),
            libc::SYS_epoll_pwait2 => (Timespec { argument: 3 }, 0),
            libc::SYS_io_getevents => (Timespec { argument: 4 }, 0),
            libc::SYS_rt_sigtimedwait => (Timespec { argument: 2 }, EAGAIN),
            libc::SYS_semtimedop => (Timespec { argument: 3 }, EAGAIN),
            libc::SYS_semop | libc::SYS_getrandom => (Endless, 0),
            libc::SYS_connect => (Socket(Way::Send), EINPROGRESS),
            libc::SYS_write | libc::SYS_writev | SYS_SENDFILE => (Socket(Way::Send), EAGAIN),
            libc::SYS_sendto | libc::SYS_sendmsg | libc::SYS_sendmmsg => {
                (Socket(Way::Send), EAGAIN)
            }
            libc::SYS_read | libc::SYS_readv => (Socket(Way::Recv), EAGAIN),
            libc::SYS_accept | libc::SYS_accept4 => (Socket(Way::Recv), EAGAIN),
            libc::SYS_recvfrom | libc::SYS_recvmsg | libc::SYS_recvmmsg => {
                (Socket(Way::Recv), EAGAIN)
            }
            _ => return None,
        };
        Some(Self { call, patience, result_at_timeout: -i64::from(errno) })
    }

    pub fn timeout(&self, tracee: Tracee) -> Option<Duration> {
        let arguments = self.call.arguments;
        match self.patience {
            Patience::Endless => None,
            Patience::Milliseconds { argument } => {
                u64::try_from(arguments[argument] as i32).ok().map(Duration::from_millis)
            }
            Patience::Timespec { argument } => {
                let [seconds, nanoseconds] = tracee.words(arguments[argument]).ok()?;
                Duration::from_secs(seconds).checked_add(Duration::from_nanos(nanoseconds))
            }
            Patience::Socket(way) => sockopt::socket_timeout(self.socket(tracee)?, way).ok()?,
        }
    }

    /// If the call moves all its bytes unless it is disturbed, and has more than `moved`: a call
    /// that moves the next stretch of them, and how many that is.
    pub fn rest(&self, tracee: Tracee, moved: u64) -> Option<(SystemCall, u64)> {
        let [descriptor, second, third, fourth, ..] = self.call.arguments;
        let flat = Buffer::Flat { address: second, length: third };
        let message = Buffer::Message { header: second };
        // A list of buffers cannot begin in the middle of one, so each gets a call of its own.
        let (buffer, number, flags) = match self.call.number {
            libc::SYS_write => (flat, libc::SYS_write, 0),
            libc::SYS_writev => {
                (Buffer::Vectors { list: second, count: third }, libc::SYS_write, 0)
            }
            libc::SYS_sendto => (flat, libc::SYS_sendto, fourth),
            libc::SYS_sendmsg => (message, libc::SYS_sendto, third),
            libc::SYS_read if self.reads_endless_device(tracee) => (flat, libc::SYS_read, 0),
            libc::SYS_recvfrom if self.waits_for_all(tracee, fourth) => {
                (flat, libc::SYS_recvfrom, fourth)
            }
            libc::SYS_recvmsg if self.waits_for_all(tracee, third) => {
                (message, libc::SYS_recvfrom, third)
            }
            libc::SYS_getrandom if moved < second => {
                let arguments = [descriptor + moved, second - moved, third, 0, 0, 0];
                return Some((SystemCall { arguments, ..self.call }, second - moved));
            }
            SYS_SENDFILE if moved < fourth => {
                let arguments = [descriptor, second, third, fourth - moved, 0, 0];
                return Some((SystemCall { arguments, ..self.call }, fourth - moved));
            }
            _ => return None,
        };
        let mut skipped = moved;
        for (address, length) in traffic::spans(tracee, buffer, u64::MAX).ok()? {
            if skipped < length {
                let arguments = [descriptor, address + skipped, length - skipped, flags, 0, 0];
                return Some((SystemCall { number, arguments }, length - skipped));
            }
            skipped -= length;
        }
        None
    }

    fn waits_for_all(&self, tracee: Tracee, flags: u64) -> bool {
        let is_stream = |socket| sockopt::socket_type(socket) == Ok(SocketType::STREAM);
        flags as i32 & (libc::MSG_WAITALL | libc::MSG_PEEK) == libc::MSG_WAITALL
            && self.socket(tracee).is_some_and(is_stream)
    }

    /// Returns whether it is `/dev/zero`, `/dev/full`, `/dev/random` or `/dev/urandom`.
    fn reads_endless_device(&self, tracee: Tracee) -> bool {
        fs::stat(tracee.descriptor(self.descriptor())).is_ok_and(|stat| {
            FileType::from_raw_mode(stat.st_mode).is_char_device()
                && matches!((fs::major(stat.st_rdev), fs::minor(stat.st_rdev)), (1, 5 | 7..=9))
        })
    }

    fn descriptor(&self) -> i32 {
        self.call.arguments[0] as i32
    }

    /// Returns our own copy of the call's descriptor, if it is a socket.
    fn socket(&self, tracee: Tracee) -> Option<OwnedFd> {
        let stat = fs::stat(tracee.descriptor(self.descriptor())).ok()?;
        if !FileType::from_raw_mode(stat.st_mode).is_socket() {
            return None;
        }
        tracee.copy_descriptor(self.descriptor()).ok()
    }
}
