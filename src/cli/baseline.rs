//! `assay-diff baseline RUN...`

use camino::Utf8PathBuf;

use super::agent::{RunsArgs, with_several_scenarios};
use super::args::{Clock, Limits};
use super::console::{self, Console, INVOCATION};
use super::exit::Ran;
use super::lock_update::LockReport;
use super::{output, suite};
use crate::command::baseline::{self, BaselineOptions, BaselineRequest};
use crate::command::settings::workspace::Workspace;
use crate::command::suite::artifact::SortedBundles;
use crate::command::suite::baseline::{SuiteRequest, no_bundle};
use crate::diagnostic::problem;

const EXAMPLES: &str = "\
Examples:
  assay-diff baseline --add                       Accept what each scenario now adds
  assay-diff baseline --add head.zip              The same, from the bundles that CI kept
  assay-diff baseline --live --stale              Record the stale cassettes again, and lock them
  assay-diff baseline --keep-replies              Accept changed requests, or a merge, with no key
  assay-diff baseline --add --record -- ./agent   Accept what a command adds
  assay-diff baseline run1/ run2/                 Write the lock from these runs alone
  assay-diff baseline --check                     Exit 1 if a lock would change";

/// Write the lock of every scenario, or of one agent, and accept what has changed
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_args(with_several_scenarios),
    override_usage = "assay-diff baseline [OPTIONS] [--scenario <NAME>]...\n       assay-diff baseline [OPTIONS] <RUN>...\n       assay-diff baseline [OPTIONS] --record -- <CMD>...",
)]
pub struct BaselineArgs {
    /// Keep what the lock already has
    #[arg(long)]
    add: bool,
    /// As --add, and also accept what the agent now asks, under the cassette's replies. It settles a merge too
    #[arg(long, conflicts_with_all = ["live", "upgrade"])]
    keep_replies: bool,
    /// With --live, record again only the scenarios whose cassettes a replay finds stale
    #[arg(long, requires = "live")]
    stale: bool,
    /// Replace a version 1 lock with one that holds the full view of these runs
    #[arg(long, conflicts_with = "add")]
    upgrade: bool,
    /// Write nothing, and exit 1 if the lock would change
    #[arg(long)]
    check: bool,
    /// The config; the lock sits beside it [default: the nearest assay-diff.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    runs: RunsArgs,
}

pub fn run(args: BaselineArgs) -> Ran {
    let BaselineArgs { add, keep_replies, stale, upgrade, check, config, clock, limits, mut runs } =
        args;
    let (scenarios, one_scenario) = (runs.agent.scenarios(), runs.agent.scenario());
    let runs_a_suite = runs.leaves_all_to_the_config() && (scenarios.len() != 1 || stale);
    if stale && !runs_a_suite {
        return Err(problem!(Usage, "`--stale` runs the config's scenarios")
            .help("Give it no bundle and no command.")
            .into());
    }
    let cassette = if keep_replies { runs.take_cassette_of_bundles() } else { None };
    let runs = if runs_a_suite { runs.for_a_suite()? } else { runs.runs()? };
    let workspace = Workspace::find(config, None, &INVOCATION);
    let (today, max_size) = (clock.today(), limits.max_size);
    let options = BaselineOptions { add: add || keep_replies, check, upgrade, today, max_size };
    let mut request = BaselineRequest { workspace, runs, options, keep_replies, cassette };

    let bundles = SortedBundles::of(&request, &INVOCATION.temp_dir)?;
    let has_a_suites_bundles = !bundles.of_scenarios.is_empty();
    if runs_a_suite || (has_a_suites_bundles && scenarios.len() != 1) {
        if has_a_suites_bundles
            && (!bundles.others.is_empty()
                || request.runs.agent.is_some()
                || request.cassette.is_some())
        {
            return Err(problem!(Usage, "a suite's bundles go with nothing else")
                .help("Give them alone, or give one `--scenario`.")
                .into());
        }
        return suite::baseline(&SuiteRequest {
            baseline: request,
            scenarios,
            bundles,
            only_stale: stale,
        });
    }
    if let Some(name) = one_scenario? {
        let own = bundles.of_scenario(&name);
        if has_a_suites_bundles && own.is_empty() {
            return Err(no_bundle(&name).into());
        }
        request.workspace = request.workspace.of_scenario(&name);
        request.runs.bundles = [own, bundles.others.clone()].concat();
    }
    of_one_lock(&request)
}

fn of_one_lock(request: &BaselineRequest) -> Ran {
    let config = request.workspace.read_rules()?;
    let update = baseline::run(request, &config, &Console)?;
    let LockReport { grade, mut files, text, notes, .. } =
        LockReport::of(&update, request.options, request.keep_replies);
    console::say(&notes);
    files.push(output::report(text));
    output::write_all(&files)?;
    Ok(grade.into())
}
