//! The log that `-v` turns on. It goes to stderr, with every secret masked that is known by then.

use std::io::Write;
use std::sync::{PoisonError, RwLock};

use log::{LevelFilter, Log, Metadata, Record};

use crate::secret::{Mask, Secrets};
use crate::text::printable;

static LOGGER: Logger = Logger(RwLock::new(None));

struct Logger(RwLock<Option<Mask>>);

/// Turns the log on: at 1 for the steps of a run, and at 2 for each file too.
pub fn start(verbosity: u8, secrets: &Secrets) {
    log::set_logger(&LOGGER).expect("a process starts its log once");
    log::set_max_level(if verbosity > 1 { LevelFilter::Trace } else { LevelFilter::Debug });
    hide(secrets);
}

/// Masks these secrets from now on, in place of those that were given before.
pub fn hide(secrets: &Secrets) {
    if log::max_level() != LevelFilter::Off {
        *LOGGER.0.write().unwrap_or_else(PoisonError::into_inner) = Some(secrets.mask());
    }
}

impl Log for Logger {
    /// A library's own log could hold a header or a body.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("assay_diff::")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata())
            && let Ok(Some(mask)) = self.0.read().as_deref()
        {
            let module = record.target().trim_start_matches("assay_diff::");
            let text = printable(&mask.apply(&record.args().to_string())).into_owned();
            let _ =
                std::io::stderr().write_all(format!("assay-diff: {module}: {text}\n").as_bytes());
        }
    }

    fn flush(&self) {}
}
