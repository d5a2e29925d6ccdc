//! Makes one run of a bundle's files, after checking them against each other.

use std::collections::BTreeMap;

use super::checked::Bundle;
use super::contents::Contents;
use super::envelope::run_id_mismatch;
use super::integrity;
use super::parse::Part;
use super::reader::ReadFor;
use crate::diagnostic::{Located, Problem, Problems, problem};
use crate::run::{Member, RunInfo};
use crate::text::Word;

pub fn assemble(mut contents: Contents, purpose: ReadFor) -> Result<Bundle, Problems> {
    let (id, mismatches) = run_id(&contents);
    let (mut problems, warning) = check_manifest(&contents, id.as_deref());
    problems.extend(Member::all().flat_map(|member| problems_of(member, &contents, purpose)));
    problems.extend(mismatches);
    if matches!(purpose, ReadFor::CrossRuntimeDiff) {
        problems.extend(unnamed_sdk(&contents));
    }

    let digests = contents.fingerprints().into_iter();
    let digests = digests.map(|(path, file)| (path, file.actual.digest)).collect();
    let mut labels = BTreeMap::new();
    let (mut health, mut surface, mut correlation, mut lifecycle) = (None, None, None, None);
    let (mut kernel, mut policy, mut sdk, mut trace) = (None, None, None, None);
    for member in Member::all() {
        let Some(file) = contents.files.remove(member.as_str()) else { continue };
        labels.insert(member, file.label);
        match file.parsed.part {
            Some(Part::Health(part)) => health = Some(*part),
            Some(Part::Surface(part)) => surface = Some(part),
            Some(Part::Correlation(part)) => correlation = Some(part),
            Some(Part::Lifecycle(part)) => lifecycle = Some(part),
            Some(Part::Kernel(part)) => kernel = Some(part),
            Some(Part::Policy(part)) => policy = Some(part),
            Some(Part::Sdk(part)) => sdk = Some(part),
            Some(Part::Trace(part)) => trace = Some(part),
            Some(Part::Manifest(_)) | None => {}
        }
    }
    let (Some(id), Some(health), Some(surface), []) = (id, health, surface, &problems[..]) else {
        return Err(problems);
    };
    let (name, warnings) = (contents.name, Vec::from_iter(warning));
    let info = RunInfo { name, id, health, correlation, lifecycle, labels, digests, warnings };
    Ok(Bundle { info, surface, kernel, policy, sdk, trace })
}

fn check_manifest(contents: &Contents, run_id: Option<&str>) -> (Problems, Option<Problem>) {
    let is_this_runs = |id: &Located<String>| Some(&id.value[..]) == run_id;
    match contents.get(Member::Manifest).zip(contents.manifest()) {
        // Another run's manifest disagrees with every file. Saying so once is enough.
        Some((file, manifest)) if file.parsed.run_ids.iter().all(is_this_runs) => {
            integrity::check(manifest, &file.label, contents)
        }
        _ => (Vec::new(), None),
    }
}

fn problems_of(member: Member, contents: &Contents, purpose: ReadFor) -> Problems {
    if let Some(file) = contents.get(member) {
        return file.parsed.problems.clone();
    }
    // The manifest's own check reports a missing file that it lists.
    if !purpose.requires(member) || contents.listed().any(|path| path == member.as_str()) {
        return Vec::new();
    }
    let problem = problem!(MissingFile, "there is no {member} in {}", contents.name);
    if member != Member::Sdk {
        return problem.into();
    }
    problem
        .help("The cross-runtime diff names each side's SDK, which it reads from this file.")
        .help("`--contract v1`, `--same-runtime` and `assay-diff gate` work without it.")
        .into()
}

fn unnamed_sdk(contents: &Contents) -> Option<Problem> {
    // A layer that could not be read whole may name its SDK in the part that was lost.
    let file = contents.get(Member::Sdk).filter(|file| file.parsed.problems.is_empty())?;
    let Part::Sdk(layer) = file.parsed.part.as_ref()? else { return None };
    layer.identity(&file.label).err()
}

/// Returns the run id that most files have, and a problem for each file that has another.
fn run_id(contents: &Contents) -> (Option<String>, Problems) {
    // The manifest comes last, so that a mismatch is shown against a file that is read for itself.
    let members =
        Member::all().filter(|&member| member != Member::Manifest).chain([Member::Manifest]);
    let files = members.filter_map(|member| contents.get(member));
    let ids: Vec<_> = files.flat_map(|file| &file.parsed.run_ids).collect();
    let votes = |id: &&&Located<String>| ids.iter().filter(|other| other.value == id.value).count();
    let Some(usual) = ids.iter().rev().max_by_key(votes) else { return (None, Vec::new()) };
    let others = ids.iter().filter(|id| id.value != usual.value);
    (Some(usual.value.clone()), others.map(|other| run_id_mismatch(usual, other)).collect())
}
