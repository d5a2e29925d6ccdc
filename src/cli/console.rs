//! The process as a frontend: its surroundings, and text for people on what may be a terminal.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, OnceLock};

use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};

use super::spinner;
use crate::command::frontend::{Frontend, Invocation};
use crate::config::Config;
use crate::diagnostic::Problem;
use crate::gate::Finding;
use crate::report::text;
use crate::run::Run;

pub static INVOCATION: LazyLock<Invocation> = LazyLock::new(|| Invocation {
    variables: env::vars_os().collect(),
    arguments: env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect(),
    current_dir: env::current_dir(),
    temp_dir: env::temp_dir(),
    os_and_arch: (env::consts::OS, env::consts::ARCH),
    now: jiff::Timestamp::now,
    mask: OnceLock::new(),
});

pub struct Console;

impl Frontend for Console {
    fn invocation(&self) -> &Invocation {
        &INVOCATION
    }

    fn begin(&self, activity: &'static str) {
        spinner::start(activity);
    }

    fn note(&self, line: &str) {
        say(&format!("assay-diff: {line}\n"));
    }

    fn confirm(&self, question: &str) -> bool {
        if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return false;
        }
        say(&format!("{} [y/N] ", INVOCATION.mask().apply(question)));
        let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
        ["y", "yes"].contains(&answer.trim().to_ascii_lowercase().as_str())
    }

    fn warn(&self, problems: &[Problem]) {
        warn(problems);
    }

    fn findings(&self, findings: &[Finding], run: &Run, config: &Config) {
        say(&text::findings(findings, run, config));
    }
}

/// Writes a report, in colour if the stream and the environment call for it.
pub fn write_painted(mut stream: impl RawStream + AsLockedWrite, report: &str) -> io::Result<()> {
    let choice = AutoStream::choice(&stream);
    // anstream takes any value for yes.
    let is_not_forced = env::var_os("CLICOLOR_FORCE").is_some_and(|value| value == "0");
    // A stream that strips would make a system call for each piece between two colours.
    if choice == ColorChoice::Never || (is_not_forced && !stream.is_terminal()) {
        stream.write_all(text::unpainted(report).as_bytes())?;
        return stream.flush();
    }
    let mut stream = AutoStream::new(stream, choice);
    stream.write_all(report.as_bytes())?;
    stream.flush()
}

/// Writes to stderr. If that fails there is nowhere left to say so.
pub fn say(report: &str) {
    spinner::stop();
    let _ = write_painted(io::stderr().lock(), report);
}

pub fn warn(problems: &[Problem]) {
    say(&drawn(problems));
}

pub fn drawn(problems: &[Problem]) -> String {
    text::problems(&INVOCATION.without_secrets(problems))
}
