//! Works out the difference between two runs, under the contract that fits them.

use camino::Utf8PathBuf;

use super::expected::Expected;
use super::frontend::Frontend;
use super::plan::{Failure, Plan};
use super::runs::{
    RunSource, all_or_problems, declared_run, read_all, read_each, settle, shared_view,
};
use super::settings::workspace::read_text;
use crate::bundle::{Bundle, Opened, RawRun, ReadFor, Reader, Size};
use crate::config::Config;
use crate::diagnostic::{Problems, both, problem};
use crate::diff::v0::{self, Projection};
use crate::diff::v1::Comparison;
use crate::diff::{Contract, Difference};
use crate::run::{Declaration, Run, Runtime, View};
use crate::text::Word;

/// Which document is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    CrossRuntime,
    SameRuntime,
    V1,
    /// The cross-runtime one, unless both runs are traced and it cannot name their runtimes or SDKs.
    Either,
}

#[derive(Debug, Clone, Copy)]
pub struct DiffOptions {
    pub wanted: Wanted,
    /// Whether every file's digest is wanted, even of one that the diff has no use for.
    pub for_receipt: bool,
    pub max_size: Size,
}

pub enum Diffed {
    V0 { projection: Box<Projection>, declared: Box<[Declaration; 2]> },
    V1(Box<[Run; 2]>),
}

impl Diffed {
    pub fn difference(&self) -> Difference<'_> {
        match self {
            Self::V0 { projection, .. } => Difference::V0(projection),
            Self::V1(runs) => Difference::V1(Box::new(Comparison::new(runs))),
        }
    }
}

/// The difference, and the config that went into it. `config_for` reads what a contract needs.
pub fn diff(
    inputs: &[RunSource; 2],
    config_for: impl Fn(Contract) -> Result<Config, Problems>,
    options: DiffOptions,
) -> Result<(Diffed, Config), Problems> {
    let DiffOptions { wanted, for_receipt, max_size } = options;
    if wanted == Wanted::V1 {
        let config = config_for(Contract::V1)?;
        return Ok((in_one_view(read_all(inputs, &config, max_size)?, &config), config));
    }
    let config = config_for(Contract::V0)?;
    let purpose = if wanted == Wanted::SameRuntime {
        ReadFor::SameRuntimeDiff
    } else {
        ReadFor::CrossRuntimeDiff
    };
    let opening = if wanted == Wanted::Either { ReadFor::EitherDiff } else { purpose };
    let reader = Reader { purpose: opening, max_size, skim: !for_receipt };
    let opened = read_each(inputs, |index| reader.open(&inputs[index].origin))?;
    // Beside a traced run, what v0 would lack is beside the point until both can be read.
    if wanted == Wanted::Either
        && let [Ok(readable), Err(problems)] | [Err(problems), Ok(readable)] = &opened[..]
        && readable.is_traced()
    {
        return Err(problems.clone());
    }
    if wanted == Wanted::Either && calls_for_v1(inputs, &opened) {
        let config = config_for(Contract::V1)?;
        let runs = inputs.iter().zip(opened).map(|(input, opened)| {
            declared_run(opened?.assemble(ReadFor::Gate)?, &input.given, &config)
        });
        return Ok((in_one_view(all_or_problems(runs.collect())?, &config), config));
    }
    let bundles = opened.into_iter().map(|opened| opened?.assemble(purpose));
    let [base, head] = Vec::from_iter(bundles).try_into().expect("one result for each input");
    let diffed = if wanted == Wanted::SameRuntime {
        let (base, head) = both(base, head)?;
        Diffed::V0 {
            projection: Projection::same_runtime(base, head)?.into(),
            declared: Box::default(),
        }
    } else {
        cross_runtime(inputs, [base, head], &config)?
    };
    Ok((diffed, config))
}

/// Whether both runs are traced, and the cross-runtime format cannot name their runtimes or SDKs.
fn calls_for_v1(inputs: &[RunSource; 2], opened: &[Result<Opened, Problems>]) -> bool {
    let [Ok(base), Ok(head)] = opened else { return false };
    let runtime = |input: &RunSource, bundle: &Opened| {
        let given = input.given.runtime.as_ref().map(|runtime| runtime.value.as_str());
        Runtime::parse(given.or(bundle.shim().map(Runtime::id_for))?)
    };
    let runtimes = runtime(&inputs[0], base).zip(runtime(&inputs[1], head));
    let fits_v0 =
        runtimes.is_some_and(|(a, b)| a != b) && base.names_one_sdk() && head.names_one_sdk();
    base.is_traced() && head.is_traced() && !fits_v0
}

fn in_one_view(mut raw_runs: Vec<RawRun>, config: &Config) -> Diffed {
    let view = shared_view(&raw_runs);
    if view == View::V0 {
        // Under roots that only one side has, the presets would call only its paths housekeeping.
        raw_runs.iter_mut().for_each(|raw| raw.trace.start.roots.clear());
    }
    let runs = Vec::from_iter(raw_runs.into_iter().map(|raw| settle(raw, view, config)));
    Diffed::V1(runs.try_into().expect("one run for each input"))
}

fn cross_runtime(
    inputs: &[RunSource; 2],
    [base, head]: [Result<Bundle, Problems>; 2],
    config: &Config,
) -> Result<Diffed, Problems> {
    let declare = |input: &RunSource, read: &Result<Bundle, _>| match read {
        Ok(bundle) => config.declare(&input.given, &bundle.info),
        Err(_) => input.given.clone(),
    };
    let declared = [declare(&inputs[0], &base), declare(&inputs[1], &head)];
    let read = [base.is_ok(), head.is_ok()];
    let (base, head) = both(base, head)
        .map_err(|problems| [problems, v0::check_given(&declared, read)].concat())?;
    let projection = Projection::cross_runtime(base, head, &declared)?;
    Ok(Diffed::V0 { projection: projection.into(), declared: declared.into() })
}

pub struct DiffRequest {
    /// With two inputs.
    pub plan: Plan,
    pub contract: Option<Contract>,
    pub same_runtime: bool,
    /// A file with the JSON that the diff should equal.
    pub expected: Option<Utf8PathBuf>,
}

pub struct DiffOutcome {
    pub diffed: Diffed,
    pub config: Config,
    pub expected: Option<Expected>,
}

pub fn run(request: &DiffRequest, front: &dyn Frontend) -> Result<DiffOutcome, Failure> {
    let DiffRequest { plan, contract, same_runtime, expected } = request;
    plan.begin(expected.clone(), front)?;
    let wanted = match (contract, same_runtime) {
        (Some(Contract::V1), true) => {
            let help = "Leave it out: `--contract v1` takes two runs of one runtime too.";
            let problem = problem!(Usage, "`--same-runtime` names a v0 format");
            return Err(problem.help(help).into());
        }
        (_, true) => Wanted::SameRuntime,
        (Some(Contract::V0), false) => Wanted::CrossRuntime,
        (Some(Contract::V1), false) => Wanted::V1,
        (None, false) => Wanted::Either,
    };
    // A config that has nothing to say here cannot get in the way either.
    let needs_prefix = !same_runtime && plan.inputs.iter().any(|run| run.given.prefix.is_none());
    let v0_needs_config = needs_prefix || plan.workspace.explicit_config().is_some();
    let config_for = |contract| {
        let is_needed = contract == Contract::V1 || v0_needs_config;
        Config::read(if is_needed { plan.workspace.read_config()? } else { None })
    };
    let inputs = plan.inputs.first_chunk().expect("a diff has two inputs");
    let options =
        DiffOptions { wanted, for_receipt: plan.receipt.is_some(), max_size: plan.max_size };
    let expected = expected.as_deref().map(|path| Expected::read(read_text(path)?)).transpose();
    let ((diffed, config), expected) = both(diff(inputs, config_for, options), expected)?;
    Ok(DiffOutcome { diffed, config, expected })
}
