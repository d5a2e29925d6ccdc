//! `assay-diff diff BASE HEAD`

use std::rc::Rc;

use camino::Utf8PathBuf;

use super::args::{self, Limits, Outputs, Sides, one_of};
use super::console::{Console, INVOCATION};
use super::exit::{Exit, Ran};
use super::reports::Presented;
use crate::bundle::Origin;
use crate::command::cassettes;
use crate::command::diff::{self, DiffOutcome, DiffRequest};
use crate::command::output::Target;
use crate::command::plan::Plan;
use crate::command::receipt::Performed;
use crate::command::runs::RunSource;
use crate::command::settings::workspace::Workspace;
use crate::diagnostic::{NamedText, Problem, problem};
use crate::diff::{Contract, Status};
use crate::document::{self, receipt::LOOSE_MEMBERS};
use crate::report::{DescriptionFormat, text};
use crate::run::Side;
use crate::text::did_you_mean;

#[derive(clap::Args)]
pub struct DiffArgs {
    /// The earlier run: a directory, tar, tar.gz or zip, or - for stdin. Or a cassette
    base: Option<Utf8PathBuf>,
    /// The later run, or cassette
    head: Option<Utf8PathBuf>,
    /// Taken so that a mistyped command gets a hint, and not clap's word on subcommands.
    #[arg(hide = true)]
    surplus: Vec<Utf8PathBuf>,
    /// v1 takes any two runs; v0 is Assay's frozen format [default: v1 for two traced runs that v0 would refuse, and otherwise v0]
    #[arg(long, value_name = "VERSION", value_parser = one_of::<Contract>())]
    contract: Option<Contract>,
    /// Compare two runs of one runtime under v0; paths stay as recorded
    #[arg(long)]
    same_runtime: bool,
    /// Exit 0, not 3, when the diff is partial
    #[arg(long)]
    allow_partial: bool,
    /// The config, for its roots [default: the nearest assay-diff.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    sides: Sides,
    #[command(flatten)]
    outputs: Outputs<DescriptionFormat>,
    /// List unchanged values too, not only their count
    #[arg(long)]
    unchanged: bool,
    /// Write what `assay-diff verify` needs to repeat this run
    #[arg(long, value_name = "FILE")]
    receipt: Option<Utf8PathBuf>,
    #[command(flatten)]
    upstream: Upstream,
}

#[derive(clap::Args)]
#[command(
    next_help_heading = "For scripts written for Assay's Python projector (the input flags imply JSON and --allow-partial)"
)]
struct Upstream {
    /// In place of BASE
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    base_dir: Option<Utf8PathBuf>,
    /// The base's observation-health.json
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    base_health: Option<Utf8PathBuf>,
    /// The base's capability-surface.json
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    base_surface: Option<Utf8PathBuf>,
    /// The base's correlation-report.json
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    base_correlation: Option<Utf8PathBuf>,
    /// The base's layers/sdk.ndjson
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    base_sdk_layer: Option<Utf8PathBuf>,
    /// In place of HEAD
    #[arg(long, value_name = "DIR", hide_short_help = true)]
    head_dir: Option<Utf8PathBuf>,
    /// The head's observation-health.json
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    head_health: Option<Utf8PathBuf>,
    /// The head's capability-surface.json
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    head_surface: Option<Utf8PathBuf>,
    /// The head's correlation-report.json
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    head_correlation: Option<Utf8PathBuf>,
    /// The head's layers/sdk.ndjson
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    head_sdk_layer: Option<Utf8PathBuf>,
    /// Exit 1, with a unified diff, unless the result equals this JSON
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    expected: Option<Utf8PathBuf>,
}

impl Upstream {
    fn origins(&self) -> [Origin; 2] {
        let base =
            [&self.base_health, &self.base_surface, &self.base_correlation, &self.base_sdk_layer];
        let head =
            [&self.head_health, &self.head_surface, &self.head_correlation, &self.head_sdk_layer];
        [(&self.base_dir, base), (&self.head_dir, head)].map(|(path, files)| {
            let loose = LOOSE_MEMBERS.into_iter().zip(files);
            let loose = loose.filter_map(|(member, file)| Some((member, file.clone()?)));
            Origin { path: path.clone(), loose: loose.collect(), alias: None }
        })
    }
}

fn is_given(origin: &Origin) -> bool {
    origin.path.is_some() || !origin.loose.is_empty()
}

impl DiffArgs {
    fn inputs(&self, cli: fn() -> clap::Command) -> Result<Vec<RunSource>, Problem> {
        let mut positional = self.base.iter().chain(&self.head).chain(&self.surplus).cloned();
        let fill = |it: Origin| Origin { path: it.path.or_else(|| positional.next()), ..it };
        let [base, head] = self.upstream.origins().map(fill);
        if is_given(&base) && is_given(&head) && positional.next().is_none() {
            return Ok(vec![
                self.sides.input(Side::Base, base),
                self.sides.input(Side::Head, head),
            ]);
        }
        let hint = self.base.as_ref().and_then(|word| {
            did_you_mean(word.as_str(), cli().get_subcommands().map(clap::Command::get_name))
        });
        Err(problem!(Usage, "a diff takes two bundles, BASE and HEAD")
            .help_lines(hint)
            .help("Run `assay-diff diff BASE HEAD`, or see `assay-diff --help`."))
    }
}

/// `cli` gives the commands that a first argument may have been meant as.
pub fn run(args: DiffArgs, cli: fn() -> clap::Command) -> Ran {
    let is_upstream = args.upstream.origins().iter().any(is_given);
    let reports = args.outputs.reports(is_upstream);
    let plan = Plan {
        inputs: args.inputs(cli)?,
        workspace: Workspace::find(args.config, None, &INVOCATION),
        reports: reports.targets(),
        receipt: args.receipt.as_deref().map(Target::new),
        today: args::today(),
        max_size: args.limits.max_size,
    };
    if cassettes::are_the_inputs(&plan) {
        if args.contract.is_some()
            || args.same_runtime
            || is_upstream
            || args.upstream.expected.is_some()
        {
            let problem = problem!(Usage, "two cassettes have no contract to choose or to check");
            return Err(problem.help("Give only the two files, and a format.").into());
        }
        return super::cassettes::run(&plan, &reports);
    }
    let DiffArgs { contract, same_runtime, upstream, .. } = args;
    let request = DiffRequest { plan, contract, same_runtime, expected: upstream.expected };
    reports.deliver(diff::run(&request, &Console), |DiffOutcome { diffed, config, expected }| {
        let difference = diffed.difference();
        let json = Rc::new(document::diff(&difference)?);
        let performed = || Performed::diff(diffed, difference.status(), config, &json);
        let mut outputs = reports.receipt(&request.plan, performed)?;
        outputs.extend(reports.render(|format| format.diff(&difference, args.unchanged, &json)));

        let mut notes = text::problems(&difference.warnings());
        let exit = if let Some(expected) = expected
            && let Some(actual) = expected.mismatch(&json)
        {
            notes += &unexpected(&expected.0, &actual);
            Exit::Failure
        } else if difference.status() == Status::Clean || args.allow_partial || is_upstream {
            Exit::Success
        } else {
            Exit::CannotTell
        };
        Ok(Presented { outputs, notes, exit })
    })
}

fn unexpected(NamedText { name, text: expected }: &NamedText, actual: &str) -> String {
    let problem = problem!(UnexpectedResult, "the diff is not the one in {name}");
    text::problems(&[problem]) + &text::unified_diff([name, "actual"], expected, actual)
}
