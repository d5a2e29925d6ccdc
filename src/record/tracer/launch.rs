//! Starts the command, traced from before its first instruction or not at all.

use std::ffi::{CString, OsString};
use std::io::{self, Write};
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::lifetime::TimeLimits;
use super::sys::{self, Inherited};
use super::{filter, procfs};
use crate::diagnostic::{Problem, problem};

const OPTIONS: i32 = libc::PTRACE_O_EXITKILL
    | libc::PTRACE_O_TRACESECCOMP
    | libc::PTRACE_O_TRACESYSGOOD
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACECLONE;

pub struct Launch<'a> {
    /// The file to run. `PATH` is not searched.
    pub program: &'a Path,
    /// With the program's own name first.
    pub arguments: &'a [OsString],
    /// Where it starts, if that is not the current directory.
    pub folder: Option<&'a Path>,
    pub environment: Vec<(OsString, OsString)>,
    pub allows_io_uring: bool,
    pub prints_to: Option<RawFd>,
    pub limits: TimeLimits,
}

impl Launch<'_> {
    pub(super) fn start(&self, inherited: &Inherited) -> io::Result<u32> {
        if !procfs::is_of_our_namespace() {
            return Err(io::Error::other("/proc is missing, or is another PID namespace's"));
        }
        let program = CString::new(self.program.as_os_str().as_bytes())?;
        let arguments = self.arguments.iter().map(|argument| CString::new(argument.as_bytes()));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let environment = self
            .environment
            .iter()
            .map(|(name, value)| CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()))
            .collect::<Result<Vec<_>, _>>()?;
        let folder =
            self.folder.map(|folder| CString::new(folder.as_os_str().as_bytes())).transpose()?;
        let filter = filter::program(self.allows_io_uring);

        let (pid, mut release) = sys::fork_held(
            &program,
            &arguments,
            &environment,
            folder.as_deref(),
            &filter,
            inherited,
            self.prints_to,
        )?;
        sys::seize(pid, OPTIONS)?;
        release.write_all(&[1])?;
        Ok(pid)
    }

    /// Returns why the child ended, with this code, before it had become the command.
    pub(super) fn failure(&self, errno: i32) -> Problem {
        let error = io::Error::from_raw_os_error(errno);
        // These are how seccomp is refused.
        if matches!(errno, libc::EINVAL | libc::ENOSYS | libc::EPERM) {
            return cannot_trace(&error);
        }
        let name = self.arguments[0].display();
        problem!(CannotRecord, "the command `{name}` could not be started: {error}")
            .help("A script needs a `#!` line that names an installed interpreter.")
    }
}

pub fn cannot_trace(error: &io::Error) -> Problem {
    problem!(CannotRecord, "cannot trace here: {error}")
        .help("`record` needs Linux 5.3, seccomp and ptrace: `kernel.yama.ptrace_scope` at 0 or 1,")
        .help("`--cap-add SYS_PTRACE` in a container, and no debugger already attached. Nothing was run.")
}
