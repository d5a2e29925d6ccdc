//! What `baseline` writes of one lock and its cassette, and what it says of them.

use camino::Utf8Path;

use super::console::drawn;
use super::output::{self, Output};
use crate::command::baseline::{BaselineOptions, LockUpdate, NewLock, RefusedRun};
use crate::command::model_source::NewCassette;
use crate::config::Config;
use crate::diagnostic::{Code, Problem, problem};
use crate::lock::view_of;
use crate::report::text;
use crate::suite::Grade;
use crate::text::{apply, plural, printable, word};

/// What became of a lock and its cassette. A total lists them in this order.
#[apply(word)]
pub enum LockState {
    NotWritten,
    /// `--check` found that it would change.
    Outdated,
    Written,
    UpToDate,
    NotStale,
    Skipped,
}

impl LockState {
    pub fn in_words(self) -> String {
        self.to_string().replace('-', " ")
    }
}

pub struct LockReport {
    pub state: LockState,
    pub grade: Grade,
    pub files: Vec<Output<'static>>,
    /// For stdout, once the files are written.
    pub text: String,
    /// For stderr.
    pub notes: String,
}

impl LockReport {
    pub fn new(state: LockState, grade: Grade) -> Self {
        Self { state, grade, files: Vec::new(), text: String::new(), notes: String::new() }
    }

    pub fn stopped(problems: &[Problem]) -> Self {
        Self {
            notes: drawn(problems),
            ..Self::new(LockState::NotWritten, Grade::of_problems(problems))
        }
    }

    pub fn of(update: &LockUpdate, options: BaselineOptions, keep_replies: bool) -> Self {
        let (mut report, notes) = match &update.baselined.lock {
            Ok(lock) if options.check => {
                (Self::checked(update, lock, keep_replies), remarks(update, lock, options))
            }
            Ok(lock) => (Self::to_write(update, lock), remarks(update, lock, options)),
            Err(refused) => {
                let (notes, grade) = refusal(&update.path, refused, update.rules);
                (Self::new(LockState::NotWritten, grade), notes)
            }
        };
        report.notes.insert_str(0, &(drawn(&update.baselined.warnings) + &notes));
        report
    }

    /// Writes its files, and returns it, or the report of why they could not be written.
    pub fn written(self) -> Self {
        output::write_all(&self.files).map_or_else(|problems| Self::stopped(&problems), |()| self)
    }

    fn checked(update: &LockUpdate, lock: &NewLock, keep_replies: bool) -> Self {
        let (name, outdated) =
            (printable(update.path.as_str()), Self::new(LockState::Outdated, Grade::Fail));
        if let (Some(NewCassette { path, .. }), true) = (&update.cassette, keep_replies) {
            return Self {
                notes: drawn(&[problem!(CassetteStale, "{path} would change")]),
                ..outdated
            };
        }
        if update.is_up_to_date {
            let text = format!("{name} is up to date.\n");
            return Self { text, ..Self::new(LockState::UpToDate, Grade::Pass) };
        }
        let before = update.earlier.as_ref().map_or("", |file| &file.text);
        let text = text::unified_diff([&name, &name], before, &lock.text);
        Self { text, notes: drawn(&[problem!(LockOutdated, "{name} would change")]), ..outdated }
    }

    fn to_write(update: &LockUpdate, lock: &NewLock) -> Self {
        let name = printable(update.path.as_str());
        let (mut files, mut text) = cassette_output(update.cassette.as_ref());
        if let Some((path, bytes)) = &update.config {
            files.push(output::file(path, bytes.clone()));
            let config = printable(path.as_str());
            text += &format!("The scenario in {config} now remembers this run's flags.\n");
        }
        if update.is_up_to_date {
            text += &format!("{name} is up to date.\n");
        } else {
            files.push(output::file(&update.path, lock.text.as_str()));
            let before = update.earlier.iter();
            let changes = String::from_iter(
                before.map(|it| text::unified_diff([&name, &name], &it.text, &lock.text)),
            );
            let sensitive = text::newly_sensitive(&lock.newly_sensitive);
            let count = plural(lock.capabilities, "capability");
            text = format!("{changes}{sensitive}{text}Wrote {name}, with {count}. Commit it.\n");
        }
        let state = if files.is_empty() { LockState::UpToDate } else { LockState::Written };
        Self { files, text, ..Self::new(state, Grade::Pass) }
    }
}

/// Returns what the user should know of a new lock, besides its lines.
fn remarks(update: &LockUpdate, lock: &NewLock, options: BaselineOptions) -> String {
    let mut notes = drawn(&lock.warnings);
    notes += &text::waivers(&lock.rules_used, update.rules.name(), options.today);
    if update.earlier.as_ref().and_then(view_of) > Some(lock.view) {
        return notes
            + "A run has no trace, so the lock goes back to version 1, which sees less.\n";
    }
    for aspect in lock.no_longer_observed.iter().map(|aspect| aspect.describe()) {
        notes += &format!(
            "These runs did not observe {aspect}, so the gate will no longer ask for that.\n"
        );
    }
    notes
}

/// Returns the file of a cassette that was recorded, and the line that says so.
pub fn cassette_output(cassette: Option<&NewCassette>) -> (Vec<Output<'static>>, String) {
    let Some(NewCassette { path, text }) = cassette else { return Default::default() };
    let line =
        format!("Wrote the cassette {}. Read it, and commit it.\n", printable(path.as_str()));
    (vec![output::file(path, text.as_str())], line)
}

/// Returns why these runs cannot stand as a baseline, and the grade that the gate would give them.
pub fn refusal(path: &Utf8Path, refused: &[RefusedRun], config: &Config) -> (String, Grade) {
    let each =
        refused.iter().map(|RefusedRun { run, reasons }| text::findings(reasons, run, config));
    let report = format!(
        "{}{} was not written: a baseline takes only sound runs that break no `never` rule.\n",
        String::from_iter(each),
        printable(path.as_str())
    );
    let mut reasons = refused.iter().flat_map(|run| &run.reasons);
    let is_forbidden = reasons.any(|reason| reason.code == Code::Never);
    (report, if is_forbidden { Grade::Fail } else { Grade::Inconclusive })
}
