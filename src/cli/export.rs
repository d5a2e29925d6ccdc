//! `assay-diff export --to FORMAT`

use camino::Utf8PathBuf;

use super::args::{Clock, one_of};
use super::console::{self, INVOCATION};
use super::exit::{Exit, Ran};
use super::output;
use crate::command::export::{self, ExportRequest};
use crate::command::output::Target;
use crate::command::settings::workspace::Workspace;
use crate::config::scenario_name;
use crate::export::Format;
use crate::report::{Rendered, text};

const EXAMPLES: &str = "\
Examples:
  assay-diff export --to sandbox-runtime -o srt.json   For `srt --settings srt.json -- CMD`
  assay-diff export --to hosts --scenario fix          One host:port a line, for a firewall

Stderr lists what had to be widened, and what the format cannot hold.";

/// Turn the lock and the config into the policy of a sandbox or a firewall
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ExportArgs {
    /// What will read it
    #[arg(long, value_name = "FORMAT", value_parser = one_of::<Format>())]
    to: Format,
    /// Take this scenario's lock and rules
    #[arg(long, value_name = "NAME", value_parser = scenario_name)]
    scenario: Option<String>,
    /// Write to FILE instead of stdout
    #[arg(short, long, value_name = "FILE")]
    output: Option<Utf8PathBuf>,
    /// Export even if the format cannot enforce some `never` rule
    #[arg(long)]
    allow_partial: bool,
    /// The config; the lock sits beside it [default: the nearest assay-diff.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(args: ExportArgs) -> Ran {
    let request = ExportRequest {
        format: args.to,
        workspace: Workspace::find(args.config, args.scenario, &INVOCATION),
        target: args.output.as_deref().map_or(Target::Stdout, Target::new),
        allow_partial: args.allow_partial,
        today: args.clock.today(),
    };
    let config = request.workspace.read_rules()?;
    let exported = export::run(&request, &config, &INVOCATION)?;
    output::write_all(&[(request.target, Rendered::verbatim(exported.text))])?;
    console::say(&text::remarks(&exported.remarks, &config));
    Ok(Exit::Success)
}
