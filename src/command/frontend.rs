//! What a command is handed besides its request.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::config::Config;
use crate::diagnostic::{NamedText, Problem, Problems};
use crate::gate::Finding;
use crate::run::Run;
use crate::secret::{Mask, Secrets, ShellLine};
use crate::suite::Transcript;

/// Whoever runs a command, and tells the user what cannot wait for its outcome.
pub trait Frontend {
    fn invocation(&self) -> &Invocation;
    /// Names the work that goes on until the next thing is shown.
    fn begin(&self, activity: &'static str);
    fn note(&self, line: &str);
    /// Asks a question, and returns whether a user was there and said yes.
    fn confirm(&self, question: &str) -> bool;
    fn warn(&self, problems: &[Problem]);
    fn findings(&self, findings: &[Finding], run: &Run, config: &Config);

    /// Returns where a run's output is held back, if the run is one of a suite.
    fn transcript(&self) -> Option<&RefCell<Transcript>> {
        None
    }

    /// Says how a run goes. Unlike a note, this is held back together with the agent's output.
    fn remark(&self, line: &str) {
        match self.transcript() {
            Some(transcript) => transcript.borrow_mut().remarks.push(line.to_owned()),
            None => self.note(line),
        }
    }
}

pub struct Invocation {
    pub variables: Vec<(OsString, OsString)>,
    /// As they were typed, without the program's own path.
    pub arguments: Vec<String>,
    pub current_dir: std::io::Result<PathBuf>,
    pub temp_dir: PathBuf,
    #[allow(dead_code, reason = "it is named only where nothing can be recorded")]
    pub os_and_arch: (&'static str, &'static str),
    pub now: fn() -> jiff::Timestamp,
    /// Filled on first use.
    pub mask: OnceLock<Mask>,
}

impl Invocation {
    pub fn environment(&self) -> BTreeMap<String, String> {
        let text = |os: &OsString| os.to_string_lossy().into_owned();
        self.variables.iter().map(|(name, value)| (text(name), text(value))).collect()
    }

    pub fn here(&self) -> Result<&Path, Problem> {
        self.current_dir
            .as_deref()
            .map_err(|error| Problem::unreadable("the current directory", error))
    }

    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.iter().find(|(known, _)| known == name).map(|(_, value)| &**value)
    }

    pub fn secrets(&self) -> Secrets {
        Secrets::of(&self.environment(), &self.arguments)
    }

    pub fn mask(&self) -> &Mask {
        self.mask.get_or_init(|| self.secrets().mask())
    }

    /// A lock that an earlier release wrote may hold a secret.
    pub fn masked_file(&self, file: NamedText) -> NamedText {
        NamedText { text: self.mask().apply(&file.text).into_owned(), ..file }
    }

    /// A message may quote an argument.
    pub fn without_secrets(&self, problems: &[Problem]) -> Problems {
        let masked = |text: &str| self.mask().apply(text).into_owned();
        problems.iter().map(|problem| problem.with_each_text(masked)).collect()
    }

    pub fn shell_line(&self, words: &[String]) -> ShellLine {
        ShellLine::of(words, &self.environment())
    }
}
