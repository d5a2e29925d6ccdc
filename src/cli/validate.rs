//! `assay-diff validate PATH...`

use camino::Utf8PathBuf;

use super::args::{Format, Limits, Outputs, with_formats};
use super::output::{self, Target};
use super::{Exit, Ran, console, progress};
use crate::report::validation;
use crate::validate::{Checked, CustomSchema, validate};

const FORMATS: &[Format] = &[Format::Auto, Format::Text, Format::Json];
const EXAMPLES: &str = "\
Examples:
  assay-diff validate run.tar.gz diff.json assay-diff.toml
  assay-diff validate --schema team-rules.json verdict.json";

/// Check bundles and our documents, or any JSON against a schema
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_args = |arg| with_formats(arg, FORMATS))]
pub struct Args {
    /// A bundle, one of its files, a diff, a verdict, a config, a lock or a receipt; - for stdin
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<Utf8PathBuf>,
    /// Check JSON or NDJSON against this JSON Schema instead (draft 4 to 2020-12)
    #[arg(long, value_name = "FILE")]
    schema: Option<Utf8PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    outputs: Outputs,
}

pub fn run(args: &Args) -> Ran {
    let plan = args.outputs.plan(false);
    output::check_targets(
        plan.iter().map(|(_, target)| target),
        &[],
        args.paths.iter().chain(&args.schema).cloned(),
    )?;
    let schema = args.schema.as_deref().map(CustomSchema::load).transpose()?;
    let check = |path: &Utf8PathBuf| {
        schema.as_ref().map_or_else(|| validate(path, args.limits.max_size), |it| it.check(path))
    };
    let checked: Vec<_> =
        progress::while_showing("checking", || args.paths.iter().map(check).collect());
    if checked.iter().all(Checked::is_unusable) {
        return Err(checked.into_iter().flat_map(|it| it.problems).collect());
    }
    let outputs = plan.iter().map(|(format, target)| match format {
        Format::Json => (target.clone(), validation::json(&checked)),
        _ => (target.clone(), validation::text(&checked, target.palette()).into()),
    });
    output::write_all(&outputs.collect::<Vec<_>>())?;
    if !plan.contains(&(Format::Text, Target::Stdout)) {
        console::warn(&checked.iter().flat_map(|it| it.problems.clone()).collect::<Vec<_>>());
    }
    let exit = |checked: &Checked| match checked.is_valid() {
        true => Exit::Success,
        false if checked.is_unusable() => Exit::Unusable,
        false => Exit::Failure,
    };
    Ok(checked.iter().map(exit).max().unwrap_or(Exit::Success))
}
