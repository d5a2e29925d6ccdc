//! The system calls that have no safe wrapper which serves both glibc and musl.

use std::ffi::{CStr, CString, c_int, c_long};
use std::io::{self, PipeWriter};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{mem, ptr};

use rustix::io::{Errno, Result};
use rustix::process::Pid;
use rustix::process::{
    Resource, Rlimit, Signal, getrlimit, set_parent_process_death_signal, setrlimit,
};

fn check(result: c_long) -> Result<c_long> {
    if result == -1 { Err(last_errno()) } else { Ok(result) }
}

fn last_errno() -> Errno {
    Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)
}

/// # Safety
/// Where `request` takes `data` for a pointer, it must be valid for what the kernel does with it.
unsafe fn ptrace(request: impl Into<c_long>, tid: u32, address: usize, data: usize) -> Result<()> {
    // SAFETY: the caller's.
    check(unsafe { libc::syscall(libc::SYS_ptrace, request.into(), tid, address, data) }).map(drop)
}

pub fn seize(pid: u32, options: c_int) -> Result<()> {
    // SAFETY: `data` is a set of flags.
    unsafe { ptrace(libc::PTRACE_SEIZE, pid, 0, options as usize) }
}

#[derive(Clone, Copy)]
pub enum Resume {
    Freely,
    /// Until a call begins or ends.
    UntilCall,
    /// Leaves it stopped, as job control asked, until a `SIGCONT`.
    Listening,
}

/// `signal` is the one that it stopped for, if it is to get that.
pub fn resume(tid: u32, how: Resume, signal: Option<c_int>) -> Result<()> {
    let request = match how {
        Resume::Freely => libc::PTRACE_CONT,
        Resume::UntilCall => libc::PTRACE_SYSCALL,
        Resume::Listening => libc::PTRACE_LISTEN,
    };
    // SAFETY: `data` is a signal's number.
    unsafe { ptrace(request, tid, 0, signal.unwrap_or(0) as usize) }
}

/// Stops a thread, which ends the call that it waits in.
pub fn interrupt(tid: u32) -> Result<()> {
    // SAFETY: `data` is not used.
    unsafe { ptrace(libc::PTRACE_INTERRUPT, tid, 0, 0) }
}

/// Returns the signal that a thread has stopped for. Any other stop of ours reads as `SIGTRAP`.
pub fn signal_being_taken(tid: u32) -> Result<Received> {
    // SAFETY: zeroes are a valid `siginfo_t`, and the kernel writes one.
    unsafe {
        let mut info: libc::siginfo_t = mem::zeroed();
        ptrace(libc::PTRACE_GETSIGINFO, tid, 0, &raw mut info as usize)?;
        Ok(Received::of(&info))
    }
}

pub fn is_taking_signal(tid: u32) -> bool {
    signal_being_taken(tid).is_ok_and(|taken| taken.signal != libc::SIGTRAP)
}

const NT_PRSTATUS: usize = 1;

pub fn registers(tid: u32) -> Result<libc::user_regs_struct> {
    // SAFETY: any bytes are valid registers, and the kernel writes no more than `buffer` describes.
    unsafe {
        let mut registers: libc::user_regs_struct = mem::zeroed();
        let mut buffer =
            libc::iovec { iov_base: (&raw mut registers).cast(), iov_len: size_of_val(&registers) };
        ptrace(libc::PTRACE_GETREGSET, tid, NT_PRSTATUS, &raw mut buffer as usize)?;
        Ok(registers)
    }
}

pub fn set_registers(tid: u32, registers: &libc::user_regs_struct) -> Result<()> {
    let start = ptr::from_ref(registers).cast_mut().cast();
    let mut buffer = libc::iovec { iov_base: start, iov_len: size_of_val(registers) };
    // SAFETY: `buffer` describes `registers`, and the kernel writes only its length.
    unsafe { ptrace(libc::PTRACE_SETREGSET, tid, NT_PRSTATUS, &raw mut buffer as usize) }
}

/// Returns the new thread's id at a fork, and the former id at an exec.
pub fn event_tid(tid: u32) -> Result<u32> {
    let mut message = 0_u64;
    // SAFETY: the kernel writes one `unsigned long`.
    unsafe { ptrace(libc::PTRACE_GETEVENTMSG, tid, 0, &raw mut message as usize) }?;
    Ok(message as u32)
}

/// The kernel's `ptrace_syscall_info`, with its union laid out flat.
#[repr(C)]
#[derive(Default)]
pub struct CallInfo {
    operation: u8,
    pub architecture: u32,
    _pointers: [u64; 2],
    /// The number as a call begins, and the result as it ends.
    pub number_or_result: i64,
    pub arguments: [u64; 6],
    pub filter_data: u32,
}

impl CallInfo {
    /// Returns whether a call is about to meet the filter.
    pub fn is_entry(&self) -> bool {
        const PTRACE_SYSCALL_INFO_ENTRY: u8 = 1;
        self.operation == PTRACE_SYSCALL_INFO_ENTRY
    }
}

pub fn call_info(tid: u32) -> Result<CallInfo> {
    const PTRACE_GET_SYSCALL_INFO: c_int = 0x420e;
    let mut info = CallInfo::default();
    // SAFETY: the kernel writes no more than the size given, and any bytes are a valid `CallInfo`.
    unsafe { ptrace(PTRACE_GET_SYSCALL_INFO, tid, size_of_val(&info), &raw mut info as usize) }?;
    Ok(info)
}

/// Makes the call that is beginning fail with this error, or else return 0, and do nothing.
#[cfg(target_arch = "x86_64")]
pub fn skip_call(tid: u32, errno: Option<Errno>) -> Result<()> {
    let set = |register, value: i32| {
        // SAFETY: `data` is the register's new value.
        unsafe { ptrace(libc::PTRACE_POKEUSER, tid, register, value as usize) }
    };
    set(mem::offset_of!(libc::user_regs_struct, orig_rax), -1)?;
    set(mem::offset_of!(libc::user_regs_struct, rax), -errno.map_or(0, Errno::raw_os_error))
}

/// Makes the call that is beginning fail with this error, or else return 0, and do nothing.
#[cfg(target_arch = "aarch64")]
pub fn skip_call(tid: u32, errno: Option<Errno>) -> Result<()> {
    const NT_ARM_SYSTEM_CALL: usize = 0x404;
    let set_first = |set, bytes: &mut [u8]| {
        let mut buffer = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
        // SAFETY: `buffer` describes `bytes`, and the kernel writes only its length.
        unsafe { ptrace(libc::PTRACE_SETREGSET, tid, set, &raw mut buffer as usize) }
    };
    set_first(NT_ARM_SYSTEM_CALL, &mut (-1_i32).to_ne_bytes())?;
    set_first(NT_PRSTATUS, &mut i64::from(-errno.map_or(0, Errno::raw_os_error)).to_ne_bytes())
}

/// Returns `None` also for a group whose leader is outside our PID namespace, which has no id here.
/// Rustix panics on that.
pub fn group_of(pid: u32) -> Option<Pid> {
    // SAFETY: the call has no pointer.
    Pid::from_raw(unsafe { libc::getpgid(pid as i32) }.max(0))
}

pub fn our_group() -> Option<Pid> {
    group_of(std::process::id())
}

/// Returns how many bytes could be read.
pub fn read_memory(tid: u32, address: u64, buffer: &mut [u8]) -> Result<usize> {
    let ours = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let theirs = libc::iovec { iov_base: address as *mut _, iov_len: buffer.len() };
    // SAFETY: in this process the kernel writes only to `buffer`.
    let count = unsafe { libc::process_vm_readv(tid as i32, &ours, 1, &theirs, 1, 0) };
    check(count as c_long).map(|count| count as usize)
}

/// Returns how many bytes could be written.
pub fn write_memory(tid: u32, address: u64, bytes: &[u8]) -> Result<usize> {
    let ours = libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
    let theirs = libc::iovec { iov_base: address as *mut _, iov_len: bytes.len() };
    // SAFETY: in this process the kernel only reads `bytes`.
    let count = unsafe { libc::process_vm_writev(tid as i32, &ours, 1, &theirs, 1, 0) };
    check(count as c_long).map(|count| count as usize)
}

#[derive(Clone, Copy)]
pub struct SignalSet(libc::sigset_t);

pub struct Received {
    pub signal: c_int,
    /// `None` if it came from the kernel, as a terminal's signals do.
    pub sender: Option<u32>,
}

impl Received {
    fn of(info: &libc::siginfo_t) -> Self {
        // SAFETY: its union holds only integers and raw pointers, so any member can be read.
        let sender = (info.si_code <= 0).then_some(unsafe { info.si_pid() } as u32);
        Self { signal: info.si_signo, sender }
    }
}

impl SignalSet {
    pub fn of(signals: impl IntoIterator<Item = c_int>) -> Self {
        // SAFETY: on Linux, all zeroes are the empty set.
        let mut set = unsafe { mem::zeroed() };
        for signal in signals {
            // SAFETY: `set` is a valid set.
            unsafe { libc::sigaddset(&mut set, signal) };
        }
        Self(set)
    }

    /// Changes this thread's mask, and returns the former one.
    pub fn mask(&self, how: c_int) -> Self {
        let mut former = Self::of([]);
        // SAFETY: both are valid sets.
        unsafe { libc::pthread_sigmask(how, &self.0, &mut former.0) };
        former
    }

    /// Takes one of these signals, which must be blocked. `timeout` is under a second.
    pub fn take(&self, timeout: Duration) -> Option<Received> {
        let timeout = libc::timespec { tv_sec: 0, tv_nsec: timeout.subsec_nanos().into() };
        // SAFETY: zeroes are a valid `siginfo_t`, and the kernel writes one.
        unsafe {
            let mut info: libc::siginfo_t = mem::zeroed();
            (libc::sigtimedwait(&self.0, &mut info, &timeout) > 0).then(|| Received::of(&info))
        }
    }
}

pub fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and without a new one nothing changes.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

pub fn set_ignored(signal: c_int, is_ignored: bool) {
    // SAFETY: neither disposition runs code of ours.
    unsafe { libc::signal(signal, if is_ignored { libc::SIG_IGN } else { libc::SIG_DFL }) };
}

static SIGPIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

// Rust ignores SIGPIPE before `main`, so only a constructor can learn what we inherited.
// SAFETY: the section holds such pointers, and this function needs nothing of Rust's runtime.
#[unsafe(link_section = ".init_array")]
#[used]
static NOTE_SIGPIPE: extern "C" fn() = {
    extern "C" fn note() {
        SIGPIPE_WAS_IGNORED.store(is_ignored(libc::SIGPIPE), Ordering::Relaxed);
    }
    note
};

/// What we changed of our own signals, and the command must get as we did.
#[derive(Clone, Copy)]
pub struct Inherited {
    mask: SignalSet,
    ignores_children: bool,
}

impl Inherited {
    pub fn current() -> Self {
        let mask = SignalSet::of([]).mask(libc::SIG_BLOCK);
        Self { mask, ignores_children: is_ignored(libc::SIGCHLD) }
    }

    pub fn restore(&self) {
        set_ignored(libc::SIGCHLD, self.ignores_children);
        self.mask.mask(libc::SIG_SETMASK);
    }
}

/// Has a command start with the signals that we inherited, and be killed if we are.
pub fn start_as_inherited(command: &mut Command, inherited: Inherited) {
    let prepare = move || {
        inherited.restore();
        Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
    };
    // SAFETY: `prepare` makes only system calls, so it needs no lock that another thread holds.
    unsafe { command.pre_exec(prepare) };
}

/// Has a command start with this limit on its file locks, unless the hard limit is lower.
pub fn limit_file_locks(command: &mut Command, limit: u64) {
    let limits = Rlimit { current: Some(limit), ..getrlimit(Resource::Locks) };
    let prepare = move || {
        let _ = setrlimit(Resource::Locks, limits);
        Ok(())
    };
    // SAFETY: `prepare` makes only a system call, so it needs no lock that another thread holds.
    unsafe { command.pre_exec(prepare) };
}

/// Forks a child that waits for a byte on the returned pipe, installs `filter`, and runs `program`.
/// If it cannot, its exit code is the `errno`. `prints_to` becomes its stdout and its stderr.
pub fn fork_held(
    program: &CStr,
    arguments: &[CString],
    environment: &[CString],
    folder: Option<&CStr>,
    filter: &[libc::sock_filter],
    inherited: &Inherited,
    prints_to: Option<RawFd>,
) -> io::Result<(u32, PipeWriter)> {
    let pointers = |strings: &[CString]| -> Vec<_> {
        strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect()
    };
    let (arguments, environment) = (pointers(arguments), pointers(environment));
    let filter = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
    let (held, release) = io::pipe()?;

    // SAFETY: the child makes only system calls, so it needs no lock that another thread holds.
    let pid = check(unsafe { libc::fork() }.into())?;
    if pid != 0 {
        return Ok((pid as u32, release));
    }
    // SAFETY: each pointer is to a live value above, both lists end with a null, and the child
    // never returns to drop the descriptor that it closes.
    unsafe {
        libc::close(release.as_raw_fd());
        if rustix::io::read(&held, &mut [0]) != Ok(1) {
            libc::_exit(libc::EPIPE);
        }
        set_ignored(libc::SIGPIPE, SIGPIPE_WAS_IGNORED.load(Ordering::Relaxed));
        inherited.restore();
        if folder.is_some_and(|folder| libc::chdir(folder.as_ptr()) != 0) {
            libc::_exit(last_errno().raw_os_error());
        }
        if let Some(stream) = prints_to {
            libc::dup2(stream, libc::STDOUT_FILENO);
            libc::dup2(stream, libc::STDERR_FILENO);
        }
        // Without the flag, older kernels slow a filtered process with a Spectre mitigation.
        let (mode, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW);
        let install = || check(libc::syscall(libc::SYS_seccomp, mode, flags, &raw const filter));
        let mut installed = install();
        if installed == Err(Errno::ACCESS) && rustix::thread::set_no_new_privs(true).is_ok() {
            installed = install();
        }
        if installed.is_ok() {
            libc::execve(program.as_ptr(), arguments.as_ptr(), environment.as_ptr());
        }
        libc::_exit(last_errno().raw_os_error())
    }
}
