//! `assay-diff baseline RUN...`

use camino::{Utf8Path, Utf8PathBuf};

use super::agent::RunsArgs;
use super::args::{Clock, Limits};
use super::console::{self, Console, INVOCATION};
use super::exit::{Exit, Ran};
use super::output::{self, Output};
use crate::command::baseline::{self, BaselineOptions, BaselineRequest, LockUpdate, RefusedRun};
use crate::command::model_source::NewCassette;
use crate::command::settings::workspace::Workspace;
use crate::config::Config;
use crate::diagnostic::{Code, problem};
use crate::lock::view_of;
use crate::report::text;
use crate::text::{plural, printable};

const EXAMPLES: &str = "\
Examples:
  assay-diff baseline run1/ run2/                 Write the lock from these runs alone
  assay-diff baseline --add head/                 Accept what a run adds, keep the rest
  assay-diff baseline --add --record -- ./agent   The same, from a new run
  assay-diff baseline --check run1/               Exit 1 if the lock would change
  assay-diff baseline --scenario fix --live       Record its cassette again, and lock that
  assay-diff baseline --scenario fix --keep-replies
                                                  Accept a changed request, with no key";

/// Write assay-diff.lock, so that the gate needs only one bundle
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    override_usage = "assay-diff baseline [OPTIONS] <RUN>...\n       assay-diff baseline [OPTIONS] --record -- <CMD>...\n       assay-diff baseline [OPTIONS] --scenario <NAME>",
)]
pub struct BaselineArgs {
    /// Keep what the lock already has
    #[arg(long)]
    add: bool,
    /// As --add, and also accept what the agent now asks, under the cassette's replies
    #[arg(long, conflicts_with_all = ["live", "upgrade"])]
    keep_replies: bool,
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
    let BaselineArgs { add, keep_replies, upgrade, check, config, clock, limits, mut runs } = args;
    let cassette = if keep_replies { runs.take_cassette_of_bundles() } else { None };
    let (scenario, runs) = (runs.scenario(), runs.runs()?);
    let workspace = Workspace::find(config, scenario, &INVOCATION);
    let config = workspace.read_rules()?;
    let (today, max_size) = (clock.today(), limits.max_size);
    let options = BaselineOptions { add: add || keep_replies, check, upgrade, today, max_size };
    let request = BaselineRequest { workspace, runs, options, keep_replies, cassette };
    let update = baseline::run(&request, &config, &Console)?;
    let LockUpdate { baselined, earlier, is_up_to_date, cassette, .. } = &update;

    let (path, name) = (&request.workspace.lock, printable(request.workspace.lock.as_str()));
    console::warn(&baselined.warnings);
    let lock = match &baselined.lock {
        Ok(lock) => lock,
        Err(refused) => return Ok(refuse(path, refused, &config)),
    };
    console::warn(&lock.run_id_warnings);
    console::say(&text::waivers(&lock.rules_used, config.name(), today));
    if earlier.as_ref().and_then(view_of) > Some(lock.view) {
        console::say("A run has no trace, so the lock goes back to version 1, which sees less.\n");
    } else {
        for aspect in lock.no_longer_observed.iter().map(|aspect| aspect.describe()) {
            console::say(&format!(
                "These runs did not observe {aspect}, so the gate will no longer ask for that.\n"
            ));
        }
    }
    let (mut outputs, mut wrote_cassette) =
        cassette_output(if check { None } else { cassette.as_ref() });
    if let Some(bytes) = &update.config {
        let path = &request.workspace.config;
        outputs.push(output::file(path, bytes.clone()));
        wrote_cassette += &format!(
            "The scenario in {} now remembers this run's flags.\n",
            printable(path.as_str())
        );
    }
    if check
        && keep_replies
        && let Some(NewCassette { path, .. }) = cassette
    {
        console::warn(&[problem!(CassetteStale, "{path} would change")]);
        return Ok(Exit::Failure);
    }
    if *is_up_to_date {
        outputs.push(output::report(format!("{wrote_cassette}{name} is up to date.\n")));
        output::write_all(&outputs)?;
        return Ok(Exit::Success);
    }
    let before = earlier.as_ref().map(|file| file.text.as_str());
    let changes_from = |before| text::unified_diff([&name, &name], before, &lock.text);
    if check {
        output::print(changes_from(before.unwrap_or_default()))?;
        console::warn(&[problem!(LockOutdated, "{name} would change")]);
        return Ok(Exit::Failure);
    }
    let changes = before.map(changes_from).unwrap_or_default();
    let count = plural(lock.capabilities, "capability");
    let sensitive = text::newly_sensitive(&lock.newly_sensitive);
    let report =
        format!("{changes}{sensitive}{wrote_cassette}Wrote {name}, with {count}. Commit it.\n");
    outputs.extend([output::file(path, lock.text.as_str()), output::report(report)]);
    output::write_all(&outputs)?;
    Ok(Exit::Success)
}

/// Returns the file of a cassette that was recorded, and the line that says so.
pub fn cassette_output(cassette: Option<&NewCassette>) -> (Vec<Output<'static>>, String) {
    let Some(NewCassette { path, text }) = cassette else { return Default::default() };
    let line =
        format!("Wrote the cassette {}. Read it, and commit it.\n", printable(path.as_str()));
    (vec![output::file(path, text.as_str())], line)
}

/// Shows why these runs cannot stand as a baseline, and gives the exit that the gate would.
pub fn refuse(path: &Utf8Path, refused: &[RefusedRun], config: &Config) -> Exit {
    for RefusedRun { run, reasons } in refused {
        console::say(&text::findings(reasons, run, config));
    }
    console::say(&format!(
        "{} was not written: a baseline takes only sound runs that break no `never` rule.\n",
        printable(path.as_str())
    ));
    let mut reasons = refused.iter().flat_map(|run| &run.reasons);
    if reasons.any(|reason| reason.code == Code::Never) { Exit::Failure } else { Exit::CannotTell }
}
