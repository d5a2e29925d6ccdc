//! Repeats the job in a receipt, and compares.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::diff::{DiffOptions, Wanted, diff};
use super::frontend::Frontend;
use super::gate::gate;
use super::receipt::{Performed, resolved};
use super::runs::RunSource;
use super::settings::workspace::read_text;
use crate::bundle::{Origin, Reader, Size};
use crate::config::{Config, Declarable};
use crate::diagnostic::{Code, NamedText, Problem, Problems, problem};
use crate::document::receipt::{Job, Receipt, ReceiptVersion, StoredRun, StoredSetting};
use crate::document::{self, ResultDigests, Schema};
use crate::encoding::decode;
use crate::run::{Declaration, Provenance, Side};
use crate::validate::check_receipt;

pub struct Verification {
    pub receipt: Receipt,
    /// Empty if the receipt holds.
    pub mismatches: Problems,
    /// The result file that the receipt names, if it is still there.
    pub stored_result: Option<Utf8PathBuf>,
}

/// An error means that the receipt could not be checked.
pub fn run(path: &Utf8Path, front: &dyn Frontend) -> Result<Verification, Problems> {
    let file = read_text(path)?;
    let mut mismatches = check_receipt(&file);
    // A receipt that contradicts itself was edited, which is a mismatch. Any other fault makes it
    // no receipt at all.
    if mismatches.iter().any(|problem| problem.code != Code::Contradiction) {
        return Err(mismatches);
    }
    let unusable = |error| problem!(WrongType, "{path} cannot be used: {error}");
    let receipt: Receipt = serde_json::from_str(&file.text).map_err(unusable)?;
    let folder = path.parent().unwrap_or(path);
    if mismatches.is_empty() {
        front.begin("repeating");
        mismatches = verify(&receipt, folder)?;
    }
    Ok(Verification { stored_result: stored_result(&receipt, folder), receipt, mismatches })
}

/// Returns what does not match.
fn verify(receipt: &Receipt, folder: &Utf8Path) -> Result<Problems, Problems> {
    let sides = receipt.bases.iter().map(|_| Side::Base).chain([Side::Head]);
    let inputs: Vec<_> =
        sides.zip(receipt.inputs()).map(|(side, stored)| input(side, stored, folder)).collect();
    let mut mismatches = Vec::new();
    for (input, stored) in inputs.iter().zip(receipt.inputs()) {
        mismatches.extend(changed_files(&input.origin, stored, Size(receipt.max_size))?);
    }
    if !mismatches.is_empty() {
        return Ok(mismatches);
    }
    let mut mismatches = repeat(receipt, &inputs).unwrap_or_else(|problems| {
        let message = "the result differs: repeating the job gives an error";
        [vec![Problem::new(Code::ResultDiffers, message)], problems].concat()
    });
    if let Some(path) = stored_result(receipt, folder)
        && !holds_result(&path, receipt)?
    {
        let message = format!("the stored result differs: {path} is not the one in the receipt");
        mismatches.push(Problem::new(Code::ResultDiffers, message));
    }
    Ok(mismatches)
}

fn stored_result(receipt: &Receipt, folder: &Utf8Path) -> Option<Utf8PathBuf> {
    Some(folder.join(receipt.result.path.as_ref()?)).filter(|path| path.is_file())
}

/// Our JSON is ASCII with LF, so whatever an editor or Git did to it can be undone.
fn holds_result(path: &Utf8Path, receipt: &Receipt) -> Result<bool, Problem> {
    let bytes = std::fs::read(path).map_err(|error| Problem::unreadable(path, error))?;
    let text = decode(path.as_str(), bytes).unwrap_or_default().replace("\r\n", "\n");
    let stored = ResultDigests::of(receipt.job, format!("{}\n", text.trim_end()).as_bytes());
    let is_sound = || match receipt.job {
        Job::CrossRuntimeDiff | Job::SameRuntimeDiff => true,
        Job::Diff => document::check(Schema::Diff, text.as_bytes()).is_empty(),
        Job::Gate => document::check(Schema::Verdict, text.as_bytes()).is_empty(),
    };
    Ok(stored.bytes == receipt.result.sha256 && says_the_same(stored, receipt) && is_sound())
}

/// Version 1 has only the digest of the bytes to go by.
fn says_the_same(result: ResultDigests, receipt: &Receipt) -> bool {
    match receipt.schema {
        ReceiptVersion::V1 => result.version_1 == receipt.result.sha256,
        ReceiptVersion::V2 => result.content == receipt.result.content_sha256,
    }
}

fn input(side: Side, stored: &StoredRun, folder: &Utf8Path) -> RunSource {
    // Settings from the config or the bundle are worked out again, not taken on trust.
    let given = |what: Declarable, setting: &Option<StoredSetting>| {
        let setting = setting
            .as_ref()
            .filter(|setting| matches!(setting.from, Provenance::Flag | Provenance::Environment))?;
        Some(what.given(side, &setting.value, setting.from))
    };
    let runtime = given(Declarable::Runtime, &stored.resolved.runtime);
    let prefix = given(Declarable::Prefix, &stored.resolved.work_dir_prefix);
    let path = stored.path.as_ref().map(|path| repacked(folder.join(path)));
    let loose = stored.loose.iter().map(|(member, path)| (*member, folder.join(path))).collect();
    let origin = Origin { path, loose, alias: None };
    RunSource::new(origin, Declaration { runtime, prefix })
}

/// Returns the bundle at `path`, or beside it under the name that packing or unpacking gave it.
fn repacked(path: Utf8PathBuf) -> Utf8PathBuf {
    const ENDINGS: [&str; 5] = [".tar.gz", ".tgz", ".tar", ".zip", ""];
    let stem =
        ENDINGS.iter().find_map(|ending| path.as_str().strip_suffix(ending)).unwrap_or_default();
    let others = ENDINGS.iter().map(|ending| Utf8PathBuf::from(format!("{stem}{ending}")));
    [path.clone()].into_iter().chain(others).find(|path| path.exists()).unwrap_or(path)
}

fn changed_files(
    origin: &Origin,
    stored: &StoredRun,
    max_size: Size,
) -> Result<Problems, Problems> {
    let bundle = origin.path.as_ref().map_or("the loose files", |path| path.as_str());
    let changed = |message| Problem::new(Code::InputChanged, message);
    let found = match Reader::fingerprints(origin, max_size) {
        Ok(found) => found,
        Err(problems) => {
            let has = |code| problems.iter().any(|problem| problem.code == code);
            if has(Code::Unreadable) {
                let help = "Bundles are found relative to the receipt. Keep them where they were beside it.";
                return Err(problems.into_iter().map(|problem| problem.help(help)).collect());
            }
            let lead = if has(Code::LimitExceeded) {
                "under the receipt's limits,".to_owned()
            } else {
                format!("{bundle} has changed:")
            };
            let each = problems.iter().map(|it| changed(format!("{lead} {}", it.message)));
            return Ok(each.collect());
        }
    };
    let rewritten = |file: &str| {
        changed(format!("{file} has changed only in its line ends (CRLF, or a final newline) or a byte-order mark"))
            .help("Git and editors do that. Mark the bundle `-text` in .gitattributes and check it out again, or store it as an archive.")
    };
    let names: BTreeSet<_> = stored.files.keys().chain(found.keys()).collect();
    let each = names.into_iter().filter_map(|name| {
        let loose = origin.loose.iter().find(|(member, _)| member.to_string() == *name);
        let file = loose.map_or_else(|| format!("{bundle}/{name}"), |(_, path)| path.to_string());
        let how = match (stored.files.get(name), found.get(name)) {
            (Some(before), Some(now)) if *before == now.actual.digest => return None,
            (Some(before), Some(now)) if now.restores(*before) => return Some(rewritten(&file)),
            (None, _) => "was added",
            (_, None) => "was removed",
            _ => "has changed",
        };
        Some(changed(format!("{file} {how} since the receipt was made")))
    });
    Ok(each.collect())
}

fn repeat(receipt: &Receipt, inputs: &[RunSource]) -> Result<Problems, Problems> {
    let read_config =
        || Config::read_for(receipt.config.as_ref().map(Into::into), receipt.scenario.as_deref());
    let max_size = Size(receipt.max_size);
    let wanted = match receipt.job {
        Job::CrossRuntimeDiff => Some(Wanted::CrossRuntime),
        Job::SameRuntimeDiff => Some(Wanted::SameRuntime),
        Job::Diff => Some(Wanted::V1),
        Job::Gate => None,
    };
    if let (Some(wanted), Ok(pair)) = (wanted, inputs.try_into()) {
        let (diffed, config) =
            diff(pair, |_| read_config(), DiffOptions { wanted, for_receipt: true, max_size })?;
        let difference = diffed.difference();
        let result = document::diff(&difference)?;
        let performed = Performed::diff(&diffed, difference.status(), &config, &result);
        return Ok(compare(receipt, &performed));
    }
    let config = read_config()?;
    let lock = receipt.lock.as_ref().map(NamedText::from);
    let judgement = gate(inputs, lock.as_ref(), config, receipt.date, max_size)?;
    let result = document::verdict(&judgement, None)?;
    Ok(compare(receipt, &Performed::gate(&judgement, None, &result)))
}

fn compare(receipt: &Receipt, performed: &Performed) -> Problems {
    let stated = &receipt.result;
    let mut runs = performed.runs.iter().zip(receipt.inputs());
    let other = runs.find(|((run, declared), stored)| resolved(run, declared) != stored.resolved);
    let answer = performed.answer;
    let how = if answer != stated.outcome {
        format!("it has {answer}, and the receipt says {}", stated.outcome)
    } else if !says_the_same(performed.digests, receipt) {
        format!("it still has {answer}, but not the content that the receipt has a digest of")
    } else if let Some(((run, _), _)) = other {
        format!("{} has another run id, runtime or prefix than the receipt says", run.name)
    } else {
        return Vec::new();
    };
    let (then, now) = (&receipt.tool_version, env!("CARGO_PKG_VERSION"));
    let versions = (then != now).then(|| {
        format!("The receipt is from assay-diff {then}, and this is {now}. Try that version.")
    });
    problem!(ResultDiffers, "the result differs: {how}").help_lines(versions).into()
}
