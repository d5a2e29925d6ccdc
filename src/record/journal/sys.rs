//! The two uses of `fcntl` that have no safe wrapper.

use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// `libc` leaves it out for glibc.
const F_SETSIG: c_int = 10;
/// NFS and the two SMB clients, which refuse a lease that their server has not granted.
const REMOTE: [u64; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];

/// Returns whether any process, in whatever container, has this file open for writing. The kernel
/// grants a read lease only if none has. It tells only the file's owner.
pub fn is_open_for_writing(path: &Path) -> bool {
    let flags = libc::O_NONBLOCK | libc::O_NOFOLLOW;
    let Ok(file) = File::options().read(true).custom_flags(flags).open(path) else { return false };
    // SAFETY: both commands take an integer. A writer who comes before the file is closed sends us a
    // signal, which by default would be fatal.
    let is_refused = unsafe {
        libc::fcntl(file.as_raw_fd(), F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) == -1
    };
    is_refused
        && io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock
        && rustix::fs::fstatfs(&file).is_ok_and(|it| !REMOTE.contains(&(it.f_type as u64)))
}

/// Marks one byte of an open folder until it is closed. Returns whether someone else has marked it
/// too. A folder cannot have a write lock, and `flock` would get in the way of other programs.
pub fn mark_and_check(folder: &File, byte: u32) -> io::Result<bool> {
    let ask = |command: c_int, kind: c_int| {
        // SAFETY: zeroes are a valid `flock`, and the kernel writes no more than one.
        unsafe {
            let mut lock: libc::flock = std::mem::zeroed();
            (lock.l_type, lock.l_start, lock.l_len) = (kind as _, byte.into(), 1);
            match libc::fcntl(folder.as_raw_fd(), command, &raw mut lock) {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok(c_int::from(lock.l_type)),
            }
        }
    };
    ask(libc::F_OFD_SETLK, libc::F_RDLCK)?;
    Ok(ask(libc::F_OFD_GETLK, libc::F_WRLCK)? != libc::F_UNLCK)
}
