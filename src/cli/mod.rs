//! The command line: the only reader of arguments, the environment and the clock.

mod agent;
mod args;
mod baseline;
mod cassettes;
mod console;
mod diff;
mod exit;
mod export;
mod gate;
mod init;
mod lock_update;
mod output;
mod record;
mod reference;
mod reports;
mod show;
mod spinner;
mod suite;
mod undo;
mod validate;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, Parser, Subcommand};

use self::console::INVOCATION;
use self::exit::{Exit, Ran};
use crate::diagnostic::Problems;
use crate::logging;
use crate::suite::Grade;
use crate::text::printable;

const EXAMPLES: &str = "\
Examples:
  assay-diff init --scenario fix --live -- ./agent
                                             Record an agent, and write its config and lock
  assay-diff gate                            Replay every scenario, and fail on anything new
  assay-diff record -o run.tgz -- ./agent    Keep a run as a bundle
  assay-diff show run.tgz                    Show what it did
  assay-diff diff base.tgz head.tgz          Show what differs between two runs

Exit status:
  0  a clean diff (whatever differs), a pass, valid, verified
  1  the gate failed, invalid, or a mismatch
  2  wrong usage, or input or output that cannot be used
  3  the evidence cannot tell: a partial diff, an inconclusive gate";

/// Shows and gates what an AI agent now touches that it did not before
#[derive(Parser)]
#[command(
    name = "assay-diff",
    bin_name = "assay-diff",
    version,
    max_term_width = 100,
    after_help = EXAMPLES,
    override_usage = "assay-diff [OPTIONS] <BASE> <HEAD>\n       assay-diff <COMMAND>",
    args_conflicts_with_subcommands = true,
    arg_required_else_help = true,
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Log each step of a run to stderr, with secrets masked; -vv adds each file
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
    #[command(flatten)]
    diff: diff::DiffArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Show what differs between two runs; the word `diff` may be left out
    #[command(override_usage = "assay-diff diff [OPTIONS] <BASE> <HEAD>")]
    Diff(Box<diff::DiffArgs>),
    Gate(Box<gate::GateArgs>),
    Init(init::InitArgs),
    Baseline(baseline::BaselineArgs),
    Record(record::RecordArgs),
    Undo(undo::UndoArgs),
    Show(show::ShowArgs),
    Export(export::ExportArgs),
    Validate(validate::ValidateArgs),
    Verify(verify::VerifyArgs),
    Explain(reference::Explain),
    Schema(reference::PrintSchema),
    Completions(reference::Completions),
    Man(reference::Man),
}

pub fn main() -> ExitCode {
    let mut words = Vec::from_iter(std::env::args_os());
    // After an option, clap would take a command's name for a bundle's.
    let is_verbose = |word: &&OsString| {
        word.to_str()
            .is_some_and(|it| it == "--verbose" || (it != "-" && it.trim_end_matches('v') == "-"))
    };
    let first_other = 1 + words.iter().skip(1).take_while(is_verbose).count();
    if first_other > 1
        && words.get(first_other).is_some_and(|it| Cli::command().find_subcommand(it).is_some())
    {
        words[1..=first_other].rotate_right(1);
    }
    let cli = match Cli::try_parse_from(words) {
        Ok(cli) => cli,
        Err(error) => return ExitCode::from(usage(&error).unwrap_or_else(stopped) as u8),
    };
    if cli.verbose > 0 {
        logging::start(cli.verbose, &INVOCATION.secrets());
    }
    let ran = match cli.command {
        None => diff::run(cli.diff, Cli::command),
        Some(Command::Diff(args)) => diff::run(*args, Cli::command),
        Some(Command::Gate(args)) => gate::run(*args),
        Some(Command::Init(args)) => init::run(args),
        Some(Command::Baseline(args)) => baseline::run(args),
        Some(Command::Record(args)) => match record::run(args) {
            Ok(status) => return ExitCode::from(status),
            Err(problems) => Err(problems),
        },
        Some(Command::Undo(args)) => undo::run(args),
        Some(Command::Show(args)) => show::run(args),
        Some(Command::Export(args)) => export::run(args),
        Some(Command::Validate(args)) => validate::run(args),
        Some(Command::Verify(args)) => verify::run(args),
        Some(Command::Explain(args)) => args.run(),
        Some(Command::Schema(args)) => args.run(),
        Some(Command::Completions(args)) => args.run(Cli::command()),
        Some(Command::Man(_)) => reference::Man::run(Cli::command()),
    };
    ExitCode::from(ran.unwrap_or_else(stopped) as u8)
}

fn stopped(problems: Problems) -> Exit {
    console::warn(&problems);
    Grade::of_problems(&problems).into()
}

/// Shows what clap has to say: help, the version, or wrong usage.
fn usage(error: &clap::Error) -> Ran {
    let message = error.render();
    if !error.use_stderr() {
        output::print(message.ansi().to_string())?;
        return Ok(Exit::Success);
    }
    // The message quotes an argument, which may be a name from an artifact.
    let safe = |line: &str| printable(&INVOCATION.mask().apply(line)).into_owned() + "\n";
    console::say(&String::from_iter(message.to_string().lines().map(safe)));
    Ok(Exit::Unusable)
}
