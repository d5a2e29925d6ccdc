//! `assay-diff gate [BASE...] HEAD`

use std::rc::Rc;

use camino::Utf8PathBuf;
use jiff::civil::Date;

use super::agent::{AgentArgs, with_several_scenarios};
use super::args::{self, Clock, Limits, Outputs, Sides};
use super::console::{Console, INVOCATION};
use super::exit::Ran;
use super::reports::{Presented, Reports};
use super::{output, suite};
use crate::bundle::Origin;
use crate::command::frontend::Frontend;
use crate::command::gate::{self, GateRequest, Gated, Reference};
use crate::command::output::Target;
use crate::command::plan::Plan;
use crate::command::receipt::Performed;
use crate::command::settings::workspace::Workspace;
use crate::command::suite::gate::SuiteRequest;
use crate::command::waive::Terms;
use crate::command::{accept, runs};
use crate::diagnostic::{Problems, problem};
use crate::document;
use crate::report::{Anchors, GateFormat, GateReport, text};
use crate::run::Side;
use crate::suite::Grade;
use crate::text::{plural, printable};

const EXAMPLES: &str = "\
Examples:
  assay-diff gate                           Run every scenario of the config, and judge each
  assay-diff gate --scenario fix            Only this one, with the agent's own output
  assay-diff gate --record -- ./agent       Run it, and judge it against assay-diff.lock
  assay-diff gate head/                     Judge a bundle against that lock
  assay-diff gate base1/ base2/ head/       Against the union of two runs
  assay-diff gate head/ --config-ref main   By main's config and lock
  assay-diff gate head/ --allow-new --reason Migration --expires 2027-03-31

Exit status: 0 pass, 1 fail, 2 unusable input, 3 inconclusive
Of several scenarios, it is the first of 2, 1, 3 and 0 that any has";

/// Judge every scenario, or one run, against a lock or bases: pass, fail or inconclusive
#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_args(with_several_scenarios),
    override_usage = "assay-diff gate [OPTIONS] [--scenario <NAME>]...\n       assay-diff gate [OPTIONS] [BASE]... <HEAD>\n       assay-diff gate [OPTIONS] [BASE]... --record -- <CMD>...",
)]
pub struct GateArgs {
    /// Each BASE, then the HEAD. With no BASE, assay-diff.lock stands for them
    #[arg(value_name = "BUNDLE")]
    bundles: Vec<Utf8PathBuf>,
    /// The config; the lock sits beside it [default: the nearest assay-diff.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    /// Read the config, the lock and the cassette from this Git commit, not the working copy
    #[arg(long, value_name = "REF")]
    config_ref: Option<String>,
    /// Judge by the working copy, and say what it grants beyond this commit, as --config-ref does
    #[arg(long, value_name = "REF", conflicts_with = "config_ref")]
    compare_ref: Option<String>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    agent: AgentArgs,
    /// The runtime to store in its bundle
    #[arg(long, value_name = "NAME")]
    runtime: Option<String>,
    /// Save its bundle, a .tar.gz. For a suite, a folder for each scenario's bundle and output
    #[arg(long, value_name = "PATH")]
    keep: Option<Utf8PathBuf>,
    /// What that folder is called once it is downloaded, which only the Action knows
    #[arg(long, hide = true, requires = "keep")]
    artifact: Option<String>,
    #[command(flatten)]
    waiver: WaiverArgs,
    #[command(flatten)]
    sides: Sides,
    #[command(flatten)]
    outputs: Outputs<GateFormat>,
    /// Write what `assay-diff verify` needs to repeat this run
    #[arg(long, value_name = "FILE")]
    receipt: Option<Utf8PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Waiving a change")]
struct WaiverArgs {
    /// Append the narrowest rules for what is new to the config, then judge again
    #[arg(long, requires = "reason", conflicts_with = "config_ref")]
    allow_new: bool,
    /// Why the new rules are there
    #[arg(long, value_name = "TEXT", requires = "allow_new", value_parser = reason)]
    reason: Option<String>,
    /// The last day on which the new rules hold
    #[arg(long, value_name = "DATE", requires = "allow_new", value_parser = args::date)]
    expires: Option<Date>,
}

fn reason(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        Err("say why, for whoever reviews the rule")
    } else {
        Ok(text.to_owned())
    }
}

pub fn run(mut args: GateArgs) -> Ran {
    let (hint, scenarios) = (args.agent.hint(), args.agent.scenarios());
    let is_a_suite = scenarios.len() != 1 && args.agent.leaves_all_to_the_config(&args.bundles);
    let shapes_a_run = args.keep.is_some() || args.runtime.is_some();
    let (scenario, agent, head) = if is_a_suite {
        if args.receipt.is_some() || args.waiver.allow_new {
            let problem = problem!(Usage, "`--receipt` and `--allow-new` are for one run");
            return Err(problem.help("Give one `--scenario`, or a bundle.").into());
        }
        (None, Some(args.agent.for_a_suite(args.runtime)?), None)
    } else {
        let (scenario, agent) =
            (args.agent.scenario()?, args.agent.agent(args.runtime, &mut args.bundles)?);
        let head = if agent.is_some() { args.keep.take() } else { args.bundles.pop() };
        (scenario, agent, head)
    };
    if shapes_a_run && agent.is_none() {
        return Err(problem!(
            Usage,
            "`--keep` and `--runtime` need `--record` when bundles are given"
        )
        .into());
    }
    hint.iter().for_each(|hint| Console.note(hint));
    let head = args.sides.input(Side::Head, Origin { path: head, ..Origin::default() });
    let bases = args.bundles.iter().map(|path| args.sides.input(Side::Base, Origin::at(path)));
    let reports = args.outputs.reports(false);
    let plan = Plan {
        inputs: bases.chain([head]).collect(),
        workspace: Workspace::find(args.config, scenario, &INVOCATION),
        reports: reports.targets(),
        receipt: args.receipt.as_deref().map(Target::new),
        today: args.clock.today(),
        max_size: args.limits.max_size,
    };
    let judges = args.config_ref.is_some();
    let reference = args.config_ref.or(args.compare_ref).map(|name| Reference { name, judges });
    let waiver = args.waiver.reason.map(|reason| Terms { reason, expires: args.waiver.expires });
    let request = GateRequest { plan, reference, waiver, agent };
    if is_a_suite {
        let (keep, artifact) = (args.keep, args.artifact);
        return suite::gate(&SuiteRequest { gate: request, scenarios, keep, artifact }, &reports);
    }
    reports.deliver(gate::run(&request, &Console), |gated| present(&request, &reports, gated))
}

fn present<'a>(
    request: &GateRequest,
    reports: &Reports<GateFormat>,
    Gated { settings, judgement, approval, waived, .. }: &'a Gated,
) -> Result<Presented<'a>, Problems> {
    let workspace = &request.plan.workspace;
    let mut warnings = runs::warnings(judgement.bases.iter().chain([&judgement.head]));
    warnings.extend_from_slice(&settings.warnings);
    let needs_anchors = reports.0.iter().any(|(format, _)| format.needs_anchors());
    let report = GateReport {
        judgement,
        warnings: &warnings,
        commands: accept::commands(request, &INVOCATION),
        anchors: if needs_anchors { settings.anchors(workspace) } else { Anchors::default() },
        approval: approval.as_ref(),
    };
    let json = Rc::new(document::verdict(judgement, approval.as_ref())?);
    let performed = || Performed::gate(judgement, settings.lock.as_ref(), &json);
    let mut outputs = reports.receipt(&request.plan, performed)?;
    outputs.extend(reports.render(|format| format.render(&report, &json)));

    let mut notes = text::problems(&warnings);
    if !reports.shows_text() {
        notes += &text::gate_in_brief(&report);
    }
    if let Some(waived) = waived {
        outputs.push(output::file(&workspace.config, waived.config.clone()));
        notes += &text::problems(waived.warning.as_slice());
        let rules = plural(waived.rules_added, "rule");
        notes += &format!("Added {rules} to {}.\n", printable(workspace.config.as_str()));
    } else if request.waiver.is_some() {
        notes += "Nothing new can be waived, so no rule was added.\n";
    }
    Ok(Presented { outputs, notes, exit: Grade::from(judgement.verdict.outcome()).into() })
}
