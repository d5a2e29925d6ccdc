//! A spinner for work that lasts over a second, on a terminal only.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// Does `work`. The spinner is gone again before anything else is written.
pub fn while_showing<T>(activity: &'static str, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (working, done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let goes_on = |millis| {
                done.recv_timeout(Duration::from_millis(millis)) == Err(RecvTimeoutError::Timeout)
            };
            if goes_on(1000) {
                let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})")
                    .expect("a fixed template");
                let bar = ProgressBar::new_spinner()
                    .with_style(style)
                    .with_message(activity)
                    .with_elapsed(Duration::from_secs(1));
                bar.tick();
                while goes_on(100) {
                    bar.tick();
                }
                bar.finish_and_clear();
            }
        });
        // Dropped on return or on a panic, which stops the spinner either way.
        let _working = working;
        work()
    })
}
