//! Reads the decision log, which may be a FIFO. Its writer blocks until someone reads, so a FIFO is
//! read while the command runs; anything else is read once it has ended.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::logs::{self, Log, LoggedDecision};

const INTERVAL: Duration = Duration::from_millis(50);

pub struct DecisionReader {
    /// Nothing is sent. Dropping it says that the command has ended.
    running: Sender<()>,
    thread: JoinHandle<Log<LoggedDecision>>,
}

impl DecisionReader {
    pub fn start(path: Utf8PathBuf) -> Self {
        let (running, watch) = mpsc::channel();
        Self { running, thread: thread::spawn(move || read(&path, watch)) }
    }

    pub fn finish(self) -> Log<LoggedDecision> {
        drop(self.running);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn read(path: &Utf8Path, running: Receiver<()>) -> Log<LoggedDecision> {
    // The command may be the one to make it.
    while !path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo()) {
        if running.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Disconnected) {
            return logs::policy(path, logs::open(path.as_ref()));
        }
    }
    // As a writer too, so that it does not end each time that the command closes it.
    let file = File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path);
    let Ok(file) = file else { return logs::policy(path, file) };
    let mut fifo = Fifo { file, running };
    let log = logs::policy(path, Ok(&mut fifo));
    // Reading stops early at a log with too many bad lines, and the writer must still not block.
    let _ = io::copy(&mut fifo, &mut io::sink());
    log
}

/// Ends when it is empty and the command has ended.
struct Fifo {
    file: File,
    running: Receiver<()>,
}

impl Read for Fifo {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let timeout = Timespec { tv_sec: 0, tv_nsec: INTERVAL.subsec_nanos().into() };
        loop {
            let has_ended = self.running.try_recv() == Err(TryRecvError::Disconnected);
            match self.file.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                result => return result,
            }
            if has_ended {
                return Ok(0);
            }
            let mut readable = [PollFd::new(&self.file, PollFlags::IN)];
            rustix::io::retry_on_intr(|| poll(&mut readable, Some(&timeout)))?;
        }
    }
}
