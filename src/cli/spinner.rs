//! A spinner for work that lasts over a second, on a terminal only.

use std::cell::Cell;
use std::io::IsTerminal;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

thread_local!(static RUNNING: Cell<Option<(Sender<()>, JoinHandle<()>)>> = const { Cell::new(None) });

pub fn start(activity: &'static str) {
    stop();
    if std::io::stderr().is_terminal() {
        let (working, done) = mpsc::channel();
        RUNNING.set(Some((working, std::thread::spawn(move || spin(activity, &done)))));
    }
}

/// Returns once the spinner is gone. Whatever writes to the terminal calls this first.
pub fn stop() {
    if let Some((working, thread)) = RUNNING.take() {
        drop(working);
        let _ = thread.join();
    }
}

fn spin(activity: &'static str, done: &Receiver<()>) {
    let goes_on = |time| done.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    let delay = Duration::from_secs(1);
    if goes_on(delay) {
        let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})");
        let bar = ProgressBar::new_spinner().with_style(style.expect("a fixed template"));
        let bar = bar.with_message(activity).with_elapsed(delay);
        bar.tick();
        while goes_on(Duration::from_millis(100)) {
            bar.tick();
        }
        bar.finish_and_clear();
    }
}
