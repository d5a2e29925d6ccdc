//! Proposes roots: the folders that hold a run id, and the work dir where no bundle declares it.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::RUN_ID;
use crate::diagnostic::{Problem, problem};
use crate::kind::Kind;
use crate::run::{Provenance, Run, RunInfo, Use, WORK};

const WORK_NAMES: [&str; 5] = ["workdir", "work", "workspace", "work-dir", "work_dir"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProposedRoot {
    pub name: String,
    /// `None` for a work dir that could not even be guessed.
    pub prefix: Option<String>,
    /// Inferred from paths, so the user has to confirm it.
    pub guessed: bool,
}

/// Returns the roots for each runtime, from runs that were read with no config.
pub fn propose_roots(runs: &[Run]) -> BTreeMap<Option<String>, Vec<ProposedRoot>> {
    let mut by_runtime = BTreeMap::<_, Vec<_>>::new();
    for run in runs {
        by_runtime.entry(run.runtime().map(str::to_owned)).or_default().push(run);
    }
    by_runtime.into_iter().map(|(runtime, runs)| (runtime, roots_of(&runs))).collect()
}

fn roots_of(runs: &[&Run]) -> Vec<ProposedRoot> {
    let paths: Vec<_> = runs.iter().map(|run| templated_paths(run)).collect();
    let declared = |run: &&Run| {
        run.declared
            .prefix
            .as_ref()
            .map(|prefix| (prefix.from, template(&prefix.value, &run.info.id)))
    };
    let declared: Vec<_> = runs.iter().filter_map(declared).collect();
    let work = match declared.iter().find(|(from, _)| *from != Provenance::Bundle) {
        Some((_, given)) => Some((Some(given.clone()), false)),
        None if declared.len() == runs.len() => None,
        None => Some((guess_work_dir(&paths), true)),
    };
    let mut work_dirs: Vec<_> = declared.into_iter().map(|(_, prefix)| prefix).collect();
    work_dirs.extend(work.iter().filter_map(|(prefix, _)| prefix.clone()));

    let run_folder = |path: &'_ str| {
        let id = path[..path.rfind('/')?].rfind(RUN_ID)?;
        let folder = &path[..=id + path[id..].find('/')?];
        // A path under a work dir that holds the id needs no second root.
        let covered =
            work_dirs.iter().any(|work| path.starts_with(work) && work.len() >= folder.len());
        (!covered && !folder.replace(RUN_ID, "").contains(['{', '*'])).then(|| folder.to_owned())
    };
    let folders: BTreeSet<_> =
        paths.iter().flatten().filter_map(|(path, _)| run_folder(path)).collect();
    let named = folders.into_iter().enumerate().map(|(index, folder)| ProposedRoot {
        name: if index == 0 { "run".to_owned() } else { format!("run{}", index + 1) },
        prefix: Some(folder),
        guessed: false,
    });
    work.map(|(prefix, guessed)| ProposedRoot { name: WORK.to_owned(), prefix, guessed })
        .into_iter()
        .chain(named)
        .collect()
}

/// Returns a run's absolute paths with `{run_id}` for its id, and whether each was written.
fn templated_paths(run: &Run) -> Vec<(String, bool)> {
    let paths = run.capabilities.iter().filter(|used| used.kind.is_path());
    let paths = paths.map(|Use { kind, value: path, .. }| (kind, run.roots.unrooted(path)));
    let absolute = paths.filter(|(_, path)| path.starts_with('/'));
    absolute.map(|(kind, path)| (template(&path, &run.info.id), kind == Kind::Write)).collect()
}

/// Returns `text` with `{run_id}` wherever the id stands as a word of its own.
pub fn template(text: &str, id: &str) -> String {
    let mut out = String::new();
    let mut done = 0;
    for (at, _) in text.match_indices(id) {
        let end = at + id.len();
        if !text[..at].ends_with(char::is_alphanumeric)
            && !text[end..].starts_with(char::is_alphanumeric)
        {
            out.extend([&text[done..at], RUN_ID]);
            done = end;
        }
    }
    out + &text[done..]
}

/// Returns a warning if any of these paths of a run could match only that run.
pub fn run_id_warning<'a>(
    mut accepted: impl Iterator<Item = (Kind, &'a str)>,
    run: &RunInfo,
) -> Option<Problem> {
    let (_, path) = accepted.find(|(kind, value)| {
        kind.is_path() && value.contains(&run.id) && template(value, &run.id) != *value
    })?;
    Some(problem!(RunIdInPath, "a path of {} holds its run id: {path}", run.name))
}

/// Returns, of the folders that every run touches, the one that looks most like a work dir.
fn guess_work_dir(runs: &[Vec<(String, bool)>]) -> Option<String> {
    // For each folder: the runs that touch it, and the files written directly in it.
    let mut folders = BTreeMap::<&str, (BTreeSet<usize>, usize)>::new();
    for (run, paths) in runs.iter().enumerate() {
        for (path, written) in paths {
            for (depth, (slash, _)) in path.rmatch_indices('/').enumerate() {
                let (touching, writes) = folders.entry(&path[..=slash]).or_default();
                touching.insert(run);
                *writes += usize::from(*written && depth == 0);
            }
        }
    }
    let is_system = |folder: &str| {
        ["/dev/", "/proc/", "/sys/", "/etc/"].iter().any(|system| folder.starts_with(system))
    };
    let usable = |folder: &str| {
        !["/", "/tmp/"].contains(&folder)
            && !is_system(folder)
            && !folder.replace(RUN_ID, "").contains(['{', '*'])
    };
    let candidates = folders
        .into_iter()
        .filter(|(folder, (touching, _))| touching.len() == runs.len() && usable(folder));
    let scored = candidates.map(|(folder, (_, writes))| {
        let named = folder.rsplit('/').nth(1).is_some_and(|name| WORK_NAMES.contains(&name));
        ((folder.contains(RUN_ID), named, writes), folder)
    });
    let plausible = scored.filter(|(score, _)| *score != (false, false, 0));
    plausible
        .max_by_key(|(score, folder)| (*score, std::cmp::Reverse(folder.len())))
        .map(|(_, folder)| folder.to_owned())
}
