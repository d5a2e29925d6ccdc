//! Reads the runs that a command was given.

use std::collections::BTreeSet;

use crate::bundle::{Bundle, Origin, RawRun, ReadFor, Reader, Size};
use crate::config::{Config, check_prefix};
use crate::diagnostic::{Problem, Problems, problem, unless};
use crate::lock::Lock;
use crate::parallel::side_by_side;
use crate::run::{
    BuiltInRoot, Declaration, Roots, Run, RunInfo, Runtime, ShortfallCause, View, WORK,
};
use crate::text::Word;

/// A bundle, with what flags and the environment declare about it.
#[derive(Debug, Clone, Default)]
pub struct RunSource {
    pub origin: Origin,
    pub given: Declaration,
    /// Whether its cassette has been given the digests of its requests, and so is stale no more.
    pub is_accepted: bool,
    /// It is `None` unless this is a cold replay, which then comes after the others.
    pub cold: Option<ColdUse>,
}

/// What is drawn from a cold replay.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColdUse {
    RulesAndLock,
    /// It made every call, but asked the model otherwise, so it grants nothing.
    RulesOnly,
}

impl RunSource {
    pub fn new(origin: Origin, given: Declaration) -> Self {
        Self { origin, given, is_accepted: false, cold: None }
    }
}

/// Calls `read` with the index of each input, two at a time.
pub(super) fn read_each<T: Send>(
    inputs: &[RunSource],
    read: impl Fn(usize) -> Result<T, Problems> + Sync,
) -> Result<Vec<Result<T, Problems>>, Problem> {
    if inputs.iter().filter(|input| input.origin.is_stdin()).count() > 1 {
        return Err(problem!(Usage, "standard input can be only one of the bundles")
            .help("Give `-` once, and a path for each of the others."));
    }
    // Two at a time is what a diff needs, and it bounds the memory of many bases.
    let pairs = (0..inputs.len()).step_by(2).flat_map(|index| {
        let next = Some(index + 1).filter(|next| *next < inputs.len());
        let worthwhile = next.is_some() && inputs[index].origin.may_be_large();
        let (first, second) = side_by_side(worthwhile, || read(index), || next.map(&read));
        [first].into_iter().chain(second)
    });
    Ok(pairs.collect())
}

/// Reads bundles whole, and declares each under the config.
pub fn read_all(
    inputs: &[RunSource],
    config: &Config,
    max_size: Size,
) -> Result<Vec<RawRun>, Problems> {
    let reader = Reader { purpose: ReadFor::Gate, max_size, skim: false };
    let read = |index: usize| {
        let RunSource { origin, given, is_accepted, .. } = &inputs[index];
        let mut run = declared_run(reader.read(origin)?, given, config)?;
        if *is_accepted {
            run.trace.shortfalls.retain(|it| it.cause != ShortfallCause::CassetteStale);
            run.trace.start.cassette.iter_mut().for_each(|it| it.differs_on_other_api = false);
        }
        Ok(run)
    };
    all_or_problems(read_each(inputs, read)?)
}

/// Reads one bundle whole, under no config.
pub(super) fn read_plain(input: &RunSource, max_size: Size) -> Result<Run, Problems> {
    let config = Config::default();
    let raw = read_all(std::slice::from_ref(input), &config, max_size)?.remove(0);
    Ok(settle(raw, View::Full, &config))
}

pub(super) fn declared_run(
    bundle: Bundle,
    given: &Declaration,
    config: &Config,
) -> Result<RawRun, Problems> {
    let declared = declare(&bundle.info, given, config)?;
    Ok(bundle.into_raw_run(declared))
}

pub(super) fn declare(
    info: &RunInfo,
    given: &Declaration,
    config: &Config,
) -> Result<Declaration, Problem> {
    let mut declared = config.declare(given, info);
    if let Some(runtime) = &mut declared.runtime {
        runtime.value = Runtime::id_for(&runtime.value).to_owned();
    }
    if let Some(prefix) = &declared.prefix {
        check_prefix(&format!("the work-dir prefix of {}", info.name), &prefix.value, &prefix.at)?;
    }
    Ok(declared)
}

pub(super) fn all_or_problems<T>(results: Vec<Result<T, Problems>>) -> Result<Vec<T>, Problems> {
    let problems: Problems =
        results.iter().filter_map(|result| result.as_ref().err()).flatten().cloned().collect();
    if problems.is_empty() { results.into_iter().collect() } else { Err(problems) }
}

/// Returns the fullest view that all of these have.
pub(super) fn shared_view(raw_runs: &[RawRun]) -> View {
    raw_runs.iter().map(RawRun::view).min().unwrap_or(View::Full)
}

/// Returns the run under a config's roots, in this view unless it has only a lesser one.
pub(super) fn settle(raw: RawRun, view: View, config: &Config) -> Run {
    log::debug!("read {}, with {} acts", raw.info.name, raw.acts.len());
    let roots = config.roots(&raw.declared, &raw.info.id);
    raw.into_run(view, roots, &config.ports)
}

/// Returns what was odd about these runs' bundles, though they could be read.
pub fn warnings<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Problems {
    runs.into_iter().flat_map(|run| &run.info.warnings).cloned().collect()
}

/// A rule or a lock that uses a root which the run lacks would match nothing, silently.
pub(super) fn check_roots(config: &Config, lock: Option<&Lock>, run: &Run) -> Result<(), Problems> {
    let lacks = |roots: &Roots, root: &str| {
        // Not every run has every built-in root, and a `never` on one that it lacks warns.
        let is_optional = BuiltInRoot::parse(root).is_some() || config.declares(root);
        !roots.has(root) && (root == WORK || !is_optional)
    };
    let own_rules = config.rules.iter().filter(|rule| rule.preset.is_none());
    let patterns = own_rules.flat_map(|rule| &rule.patterns);
    let in_rules = patterns.filter_map(|pattern| Some((pattern.root()?, pattern)));
    let mut named = BTreeSet::new();
    let in_rules = in_rules
        .filter(|(root, _)| named.insert(*root) && lacks(&run.roots, root))
        .map(|(root, pattern)| (root, config.snippet(&pattern.span)));
    let in_lock =
        lock.into_iter().flat_map(|lock| &lock.roots).filter(|(root, _)| lacks(&run.roots, root));
    let uses = in_rules.chain(in_lock.map(|(root, at)| (root.as_str(), at.clone())));
    let problems = uses.map(|(root, at)| {
        problem!(
            UndeclaredRoot,
            "{} uses the root `<{root}>`, which is not declared for {}",
            at.file,
            run.info.name
        )
        .at([at.label("used here")])
        .help(format!("Add `{root} = \"/its/folder/\"` under `[roots]` in assay-diff.toml."))
        .help_lines((root == WORK).then(|| "Or pass `--head-work-dir-prefix`.".to_owned()))
        .help_lines(lock.map(|_| {
            "If the root is gone for good, write the lock again with `assay-diff baseline RUN`."
                .to_owned()
        }))
    });
    let problems: Problems = problems.collect();
    unless(problems, ())
}
