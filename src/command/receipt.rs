//! Makes the receipt of a job that has run.

use camino::{Utf8Path, Utf8PathBuf};

use super::diff::Diffed;
use super::frontend::Invocation;
use super::output::{Target, unwritable};
use super::plan::Plan;
use super::runs::RunSource;
use crate::config::Config;
use crate::diagnostic::{NamedText, Problem};
use crate::diff::Status;
use crate::document::receipt::{
    Answer, Conclusion, Job, Receipt, ReceiptVersion, Resolved, StoredRun, StoredSetting,
};
use crate::document::{ResultDigests, Validated};
use crate::gate::Judgement;
use crate::run::{Declaration, RunInfo, Setting};

/// What a finished job knows about itself.
pub struct Performed<'a> {
    pub job: Job,
    pub answer: Answer,
    /// The bases, then the head.
    pub runs: Vec<(&'a RunInfo, &'a Declaration)>,
    pub config: &'a Config,
    pub lock: Option<&'a NamedText>,
    pub digests: ResultDigests,
}

impl<'a> Performed<'a> {
    pub fn diff(diffed: &'a Diffed, status: Status, config: &'a Config, json: &Validated) -> Self {
        let (job, runs) = match diffed {
            Diffed::V0 { projection, declared } => {
                let runs = [&projection.base, &projection.head].into_iter().zip(&**declared);
                let is_cross = projection.runtimes.is_some();
                (
                    if is_cross { Job::CrossRuntimeDiff } else { Job::SameRuntimeDiff },
                    runs.collect(),
                )
            }
            Diffed::V1(runs) => {
                (Job::Diff, runs.iter().map(|run| (&run.info, &run.declared)).collect())
            }
        };
        let digests = ResultDigests::of(job, &json.to_vec());
        Self { job, answer: Answer::Diff(status), runs, config, lock: None, digests }
    }

    pub fn gate(judgement: &'a Judgement, lock: Option<&'a NamedText>, json: &Validated) -> Self {
        let Judgement { verdict, bases, head, config, .. } = judgement;
        let runs = bases.iter().chain([head]).map(|run| (&run.info, &run.declared)).collect();
        let (job, answer) = (Job::Gate, Answer::Gate(verdict.outcome()));
        Self { job, answer, runs, config, lock, digests: ResultDigests::of(job, &json.to_vec()) }
    }
}

/// `result_path` is where the JSON result goes, if that is a file.
pub fn make(
    plan: &Plan,
    result_path: Option<&Utf8Path>,
    performed: &Performed,
    invocation: &Invocation,
) -> Result<Receipt, Problem> {
    // On stdout, its paths are relative to the current directory.
    let own_path = plan.receipt.as_ref().and_then(Target::file).unwrap_or("receipt".into());
    let relative = |path: &Utf8Path| relative_to(own_path, path);
    let mut inputs = Vec::new();
    for (RunSource { origin, .. }, (run, declared)) in plan.inputs.iter().zip(&performed.runs) {
        let loose = origin.loose.iter().map(|(member, path)| Ok((*member, relative(path)?)));
        inputs.push(StoredRun {
            path: origin.path.as_deref().map(relative).transpose()?,
            loose: loose.collect::<Result<_, Problem>>()?,
            resolved: resolved(run, declared),
            files: run.digests.clone(),
        });
    }
    let path = result_path.map(relative).transpose()?;
    Ok(Receipt {
        schema: ReceiptVersion::LATEST,
        tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        arguments: invocation.mask().apply_to_command(own_arguments(&invocation.arguments)),
        job: performed.job,
        date: plan.today,
        max_size: plan.max_size.0,
        config: performed.config.file.as_ref().map(Into::into),
        scenario: performed.config.scenario_name().map(str::to_owned),
        lock: performed.lock.map(Into::into),
        head: inputs.pop().expect("the head is an input"),
        bases: inputs,
        result: Conclusion {
            outcome: performed.answer,
            sha256: performed.digests.bytes,
            content_sha256: performed.digests.content,
            path,
        },
    })
}

pub(super) fn resolved(run: &RunInfo, declared: &Declaration) -> Resolved {
    let setting = |setting: &Option<Setting>| {
        let Setting { value, from, .. } = setting.as_ref()?;
        Some(StoredSetting { value: value.clone(), from: *from })
    };
    Resolved {
        run_id: run.id.clone(),
        runtime: setting(&declared.runtime),
        work_dir_prefix: setting(&declared.prefix),
    }
}

/// Returns the way from a receipt's directory to `path`, with `/` on every system.
fn relative_to(receipt: &Utf8Path, path: &Utf8Path) -> Result<Utf8PathBuf, Problem> {
    // Links among the folders are followed, since `..` would follow them. The last name is kept.
    let folder = |path: &Utf8Path| {
        Utf8Path::new(".").join(path.parent().unwrap_or(path)).canonicalize_utf8()
    };
    let from = folder(receipt).map_err(|error| unwritable(receipt, &error))?;
    let to = match path.file_name() {
        Some(name) => folder(path).map(|folder| folder.join(name)),
        None => path.canonicalize_utf8(),
    };
    let to = to.map_err(|error| Problem::unreadable(path, error))?;
    // On Windows, no relative path leads to another drive.
    if from.iter().next() != to.iter().next() {
        return Ok(to);
    }
    Ok(match pathdiff::diff_utf8_paths(&to, &from) {
        Some(way) if way.as_str().is_empty() => ".".into(),
        Some(way) => way.iter().collect::<Vec<_>>().join("/").into(),
        None => to,
    })
}

/// Returns the arguments as they were typed, without those of an agent that was recorded.
fn own_arguments(words: &[String]) -> &[String] {
    match words.iter().position(|word| word == "--") {
        Some(at) if words[..at].iter().any(|word| word == "--record") => {
            words.get(..at + 2).unwrap_or(words)
        }
        _ => words,
    }
}
