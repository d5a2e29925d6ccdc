//! `assay-diff show RUN`

use std::rc::Rc;

use camino::Utf8PathBuf;

use super::args::{self, Limits, Outputs, RunDeclaration};
use super::console::{Console, INVOCATION};
use super::exit::{Exit, Ran};
use super::reports::Presented;
use crate::bundle::Origin;
use crate::command::plan::Plan;
use crate::command::runs::RunSource;
use crate::command::settings::workspace::Workspace;
use crate::command::{cassettes, show};
use crate::document;
use crate::report::{DescriptionFormat, ShowReport, text};
use crate::show::{Inventory, Step};

const EXAMPLES: &str = "\
Examples:
  assay-diff show run.tar.gz
  assay-diff show run.tar.gz --format html -o run.html
  assay-diff show cassettes/fix.json

Exit status: 0, or 2 for unusable input, or 3 if the recording is damaged";

/// Show what one run did: its tool calls, its programs, and what each touched
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ShowArgs {
    /// A bundle: a directory, tar, tar.gz or zip, or - for stdin. Or a cassette
    run: Utf8PathBuf,
    /// Fold nothing: list housekeeping, and every value of a long list
    #[arg(long)]
    all: bool,
    /// The config, for its roots [default: the nearest assay-diff.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<Utf8PathBuf>,
    #[command(flatten)]
    declaration: RunDeclaration,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    outputs: Outputs<DescriptionFormat>,
}

pub fn run(args: ShowArgs) -> Ran {
    let reports = args.outputs.reports(false);
    let plan = Plan {
        inputs: vec![RunSource::new(Origin::at(args.run), args.declaration.given())],
        workspace: Workspace::find(args.config, None, &INVOCATION),
        reports: reports.targets(),
        receipt: None,
        today: args::today(),
        max_size: args.limits.max_size,
    };
    if cassettes::are_the_inputs(&plan) {
        return super::cassettes::run(&plan, &reports);
    }
    reports.deliver(show::run(&plan, &Console), |run| {
        let inventory = Inventory::of("run", run);
        let report = ShowReport { inventory, tree: Step::of(run), lists_all: args.all };
        let json = Rc::new(document::show(&report.inventory, &report.tree)?);
        let gaps = &report.inventory.gaps;
        Ok(Presented {
            outputs: reports.render(|format| format.show(&report, &json)),
            notes: text::problems(&run.info.warnings) + &text::problems(gaps),
            exit: if gaps.is_empty() { Exit::Success } else { Exit::CannotTell },
        })
    })
}
