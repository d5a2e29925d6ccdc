//! The public interface: a thin, stable face on `command`.

use std::fmt;

use camino::Utf8PathBuf;
use jiff::civil::Date;

use crate::bundle::{MAX_SIZE, Origin};
use crate::command;
use crate::command::diff::{DiffOptions, Wanted};
use crate::command::runs::RunSource;
use crate::config::{CONFIG_FILE, Config, Declarable};
use crate::diagnostic::{NamedText, Problems, problem};
use crate::diff::Status;
use crate::document::{self, Validated};
use crate::gate::Outcome;
use crate::lock::LOCK_FILE;
use crate::report::text;
use crate::run::{Declaration, Provenance, Side};

/// A recorded run: a directory, tar, tar.gz or zip. It is read when it is used.
#[derive(Debug, Clone)]
pub struct Bundle {
    path: Utf8PathBuf,
    runtime: Option<String>,
    work_dir_prefix: Option<String>,
}

impl Bundle {
    /// Returns the bundle at `path`, with the runtime and work dir that it declares itself.
    pub fn at(path: impl Into<Utf8PathBuf>) -> Self {
        Self { path: path.into(), runtime: None, work_dir_prefix: None }
    }

    /// Declares the runtime, such as `s5_openai_agents`.
    #[must_use]
    pub fn runtime(self, runtime: impl Into<String>) -> Self {
        Self { runtime: Some(runtime.into()), ..self }
    }

    /// Declares the work dir: an absolute path that ends in `/`.
    #[must_use]
    pub fn work_dir_prefix(self, prefix: impl Into<String>) -> Self {
        Self { work_dir_prefix: Some(prefix.into()), ..self }
    }

    fn input(&self, side: Side) -> RunSource {
        let given = |what: Declarable, value: &Option<String>| {
            Some(what.given(side, value.as_ref()?, Provenance::Flag))
        };
        let runtime = given(Declarable::Runtime, &self.runtime);
        let prefix = given(Declarable::Prefix, &self.work_dir_prefix);
        RunSource::new(Origin::at(&self.path), Declaration { runtime, prefix })
    }
}

/// What differs between two runs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Diff {
    /// Whether the evidence is whole.
    pub status: Status,
    /// The document, in the format of the function that made it.
    pub json: String,
}

/// Projects the difference between runs of two runtimes, as `assay.runner.cross_runtime_diff.v0`.
///
/// # Errors
///
/// If a bundle cannot be used, or a side's runtime or work dir is not declared.
pub fn diff(base: &Bundle, head: &Bundle) -> Result<Diff, Error> {
    project(base, head, Wanted::CrossRuntime)
}

/// Projects the difference between two runs of one runtime, as `assay.runner.capability_diff.v0`.
/// Paths stay as recorded.
///
/// # Errors
///
/// If a bundle cannot be used.
pub fn diff_same_runtime(base: &Bundle, head: &Bundle) -> Result<Diff, Error> {
    project(base, head, Wanted::SameRuntime)
}

/// Compares any two runs, whatever their runtimes, as `assay_diff.diff.v1`.
///
/// # Errors
///
/// If a bundle cannot be used.
pub fn diff_v1(base: &Bundle, head: &Bundle) -> Result<Diff, Error> {
    project(base, head, Wanted::V1)
}

fn project(base: &Bundle, head: &Bundle, wanted: Wanted) -> Result<Diff, Error> {
    let inputs = [base.input(Side::Base), head.input(Side::Head)];
    let options = DiffOptions { wanted, for_receipt: false, max_size: MAX_SIZE };
    let (diffed, _) =
        command::diff::diff(&inputs, |_| Ok(Config::default()), options).map_err(Error)?;
    let difference = diffed.difference();
    Ok(Diff { status: difference.status(), json: as_text(document::diff(&difference))? })
}

fn as_text(json: Result<Validated, Problems>) -> Result<String, Error> {
    Ok(String::from_utf8(json.map_err(Error)?.to_vec()).expect("our JSON is ASCII"))
}

/// What a head is judged against, and by which rules.
#[derive(Debug, Clone)]
pub struct Gate {
    today: Date,
    bases: Vec<Bundle>,
    config: Option<NamedText>,
    lock: Option<NamedText>,
}

/// What the gate concluded.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Verdict {
    /// Pass, fail or inconclusive.
    pub outcome: Outcome,
    /// The `assay_diff.verdict.v1` document.
    pub json: String,
}

impl Gate {
    /// Returns a gate that judges `expires` as of `date`, written as `2027-03-31`.
    ///
    /// # Errors
    ///
    /// If `date` is not a date.
    pub fn on(date: &str) -> Result<Self, Error> {
        let not_a_date =
            |_| problem!(Usage, "`{date}` is not a date").help("Write it as 2027-03-31.");
        let today = date.parse().map_err(not_a_date).map_err(|problem| Error(problem.into()))?;
        Ok(Self { today, bases: Vec::new(), config: None, lock: None })
    }

    /// Adds a base. Several count as their union.
    #[must_use]
    pub fn base(mut self, base: Bundle) -> Self {
        self.bases.push(base);
        self
    }

    /// Sets the text of `assay-diff.toml`.
    #[must_use]
    pub fn config(self, text: impl Into<String>) -> Self {
        Self { config: Some(NamedText { name: CONFIG_FILE.to_owned(), text: text.into() }), ..self }
    }

    /// Sets the text of `assay-diff.lock`, which is used when there is no base.
    #[must_use]
    pub fn lock(self, text: impl Into<String>) -> Self {
        let text = text.into().trim_start_matches('\u{feff}').to_owned();
        Self { lock: Some(NamedText { name: LOCK_FILE.to_owned(), text }), ..self }
    }

    /// Judges a run. A failing verdict is a result, not an error.
    ///
    /// # Errors
    ///
    /// If a bundle, the config or the lock cannot be used, or there is neither a base nor a lock.
    pub fn judge(&self, head: &Bundle) -> Result<Verdict, Error> {
        let bases = self.bases.iter().map(|base| base.input(Side::Base));
        let inputs = Vec::from_iter(bases.chain([head.input(Side::Head)]));
        let config = Config::read(self.config.clone()).map_err(Error)?;
        let judgement =
            command::gate::gate(&inputs, self.lock.as_ref(), config, self.today, MAX_SIZE)
                .map_err(Error)?;
        let json = as_text(document::verdict(&judgement, None))?;
        Ok(Verdict { outcome: judgement.verdict.outcome(), json })
    }
}

/// Everything that kept a job from running. It displays as the command's own report.
#[derive(Debug, Clone)]
pub struct Error(Problems);

impl Error {
    /// Returns the stable code of each problem, as `assay-diff explain` lists them.
    pub fn codes(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|problem| problem.code.as_str())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(text::unpainted(&text::problems(&self.0)).trim_end())
    }
}

impl std::error::Error for Error {}
