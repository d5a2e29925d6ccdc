//! Collects what a run prints, where a suite holds that back.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeWriter, Read};
use std::os::unix::fs::FileExt;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// How many bytes are kept, from the end of what the agent or its `before` line printed.
const KEPT: usize = 4 << 20;
/// How long to wait for the pipe's end. A process outside the run may have been handed the pipe.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub struct Capture {
    /// For the agent. Unlike a file, a pipe loses nothing to `> /dev/stderr`.
    pub pipe: PipeWriter,
    /// For the `before` line, whose servers may outlive us, and would die of a closed pipe.
    pub file: File,
    from_pipe: Arc<Mutex<VecDeque<u8>>>,
    pipe_ended: Receiver<()>,
}

impl Capture {
    /// Starts a thread, so the run's signals must be held already.
    pub fn start() -> io::Result<Self> {
        let ((mut reader, pipe), file) = (io::pipe()?, tempfile::tempfile()?);
        let (from_pipe, (reading, pipe_ended)) = (Arc::default(), mpsc::channel());
        let shared: Arc<Mutex<VecDeque<u8>>> = Arc::clone(&from_pipe);
        std::thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut buffer) {
                let mut kept = shared.lock().expect("nothing that holds it panics");
                kept.extend(&buffer[..count]);
                let surplus = kept.len().saturating_sub(KEPT);
                kept.drain(..surplus);
            }
            drop(reading);
        })?;
        Ok(Self { pipe, file, from_pipe, pipe_ended })
    }

    /// Returns what the `before` line printed, and then what the agent did.
    pub fn finish(self) -> String {
        drop(self.pipe);
        let _ = self.pipe_ended.recv_timeout(LAST_WORDS);
        let mut from_pipe = self.from_pipe.lock().expect("nothing that holds it panics");
        as_text(&end_of(&self.file).unwrap_or_default()) + &as_text(from_pipe.make_contiguous())
    }
}

fn end_of(file: &File) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    let start = length.saturating_sub(KEPT as u64);
    let mut bytes = vec![0; (length - start) as usize];
    file.read_exact_at(&mut bytes, start).map(|()| bytes)
}

/// A line whose start was cut off is dropped, since half a secret could not be masked.
fn as_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    if bytes.len() < KEPT {
        return text.into_owned();
    }
    format!("[earlier output is left out]\n{}", text.split_once('\n').unwrap_or_default().1)
}
