//! `assay-diff undo`

use super::console::Console;
use super::exit::{Exit, Ran};
use super::output;
use crate::command::recorder;

const EXAMPLES: &str = "\
Examples:
  assay-diff undo            List what a killed test run changed, and put that back
  assay-diff undo --forget   Leave its changes as they are

A test run that ends in any other way undoes itself.
The exit status is 1 if a file could not be put back.";

/// Put back the files of a test run that was killed
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct UndoArgs {
    /// Drop its journal, and the originals in it, and put nothing back
    #[arg(long)]
    forget: bool,
}

pub fn run(UndoArgs { forget }: UndoArgs) -> Ran {
    let has_worked = recorder::undo(forget, &Console, output::print)?;
    Ok(if has_worked { Exit::Success } else { Exit::Failure })
}
