//! `assay-diff verify RECEIPT`

use camino::Utf8PathBuf;

use super::console::{self, Console};
use super::exit::{Exit, Ran};
use super::output;
use crate::command::verify::{self, Verification};
use crate::text::{plural, printable};

const EXAMPLES: &str = "\
Examples:
  assay-diff gate out/head.tgz -o out/verdict.json --receipt out/receipt.json
  assay-diff verify out/receipt.json";

/// Repeat the run in a receipt, and compare the result
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct VerifyArgs {
    /// A file that --receipt wrote. The bundles are found relative to it
    receipt: Utf8PathBuf,
}

pub fn run(args: VerifyArgs) -> Ran {
    let Verification { receipt, mismatches, stored_result } = verify::run(&args.receipt, &Console)?;
    if !mismatches.is_empty() {
        console::warn(&mismatches);
        return Ok(Exit::Failure);
    }
    let files = plural(receipt.inputs().map(|input| input.files.len()).sum(), "file");
    let (result, date) = (&receipt.result, receipt.date);
    let (outcome, digest) = (result.outcome, result.content_sha256.unwrap_or(result.sha256));
    let [config, lock] = [&receipt.config, &receipt.lock]
        .map(|file| file.as_ref().map_or("none".to_owned(), |file| file.sha256.to_string()));
    let stored = match stored_result {
        Some(path) => format!("{} matches", printable(path.as_str())),
        None => "no file was checked against it".to_owned(),
    };
    output::print(format!(
        "verified - the same {files} give {outcome}, as of {date}\n  \
         result  {digest} ({stored})\n  config  {config}\n  lock    {lock}\n"
    ))?;
    Ok(Exit::Success)
}
