//! `assay-diff validate PATH...`

use camino::Utf8PathBuf;

use super::args::{Limits, Outputs};
use super::console::{self, Console};
use super::exit::{Exit, Ran};
use super::output;
use crate::command::validate::{self, ValidateRequest, problems_of};
use crate::report::ValidateFormat;
use crate::validate::Checked;

const EXAMPLES: &str = "\
Examples:
  assay-diff validate
  assay-diff validate run.tar.gz diff.json assay-diff.toml
  assay-diff validate --schema team-rules.json verdict.json";

/// Check bundles and our documents, or any JSON against a schema
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ValidateArgs {
    /// A bundle, one of its files, a diff, a verdict, a config, a lock, a cassette or a receipt; - for stdin [default: the nearest config, with its locks and cassettes]
    #[arg(value_name = "PATH")]
    paths: Vec<Utf8PathBuf>,
    /// Check JSON or NDJSON against this JSON Schema instead (draft 4 to 2020-12)
    #[arg(long, value_name = "FILE", requires = "paths")]
    schema: Option<Utf8PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    outputs: Outputs<ValidateFormat>,
}

pub fn run(ValidateArgs { paths, schema, limits, outputs }: ValidateArgs) -> Ran {
    let (reports, max_size) = (outputs.reports(false), limits.max_size);
    let request = ValidateRequest { paths, schema, reports: reports.targets(), max_size };
    let checked = validate::run(&request, &Console)?;
    output::write_all(&reports.render(|format| format.render(&checked)))?;
    if !reports.shows_text() {
        console::warn(&problems_of(&checked));
    }
    Ok(checked.iter().map(exit).max().unwrap_or(Exit::Success))
}

fn exit(checked: &Checked) -> Exit {
    if checked.is_valid() {
        Exit::Success
    } else if checked.is_unusable() {
        Exit::Unusable
    } else {
        Exit::Failure
    }
}
