//! The log that `-v` turns on. It goes to stderr as things happen, so a secret may not be known
//! yet. Each known one is masked, and so is any other word that could be one.

use std::io::Write;
use std::sync::{LazyLock, PoisonError, RwLock};

use log::{LevelFilter, Log, Metadata, Record};
use regex::{Captures, Regex};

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

/// Returns the text with `…` for each long word that has a digit in it.
fn without_tokens(text: &str) -> String {
    static LONG_WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[0-9A-Za-z]{8,}").expect("it is valid"));
    let shown = |word: &Captures| {
        if word[0].contains(|c: char| c.is_ascii_digit()) { "…" } else { &word[0] }.to_owned()
    };
    LONG_WORD.replace_all(text, shown).into_owned()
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
            let text = without_tokens(&mask.apply(&record.args().to_string()));
            let text = printable(&text);
            let _ =
                std::io::stderr().write_all(format!("assay-diff: {module}: {text}\n").as_bytes());
        }
    }

    fn flush(&self) {}
}
