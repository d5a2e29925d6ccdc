//! Runs the `before` line, unrecorded.
//!
//! It is there to undo the last run's work, and cannot tell that from the user's own. An edit of the
//! agent that it undoes would be both lost and untested, so uncommitted edits are saved first.

use std::fs::{self, Permissions};
use std::process::{Command, Stdio};

use camino::Utf8Path;

use super::agent::Agent;
use super::frontend::{Frontend, Invocation};
use super::shell::in_a_shell;
use crate::diagnostic::{Code, Problem, problem};
use crate::digest::Digest;
use crate::git;

/// Runs the agent's `before` line, if it has one, and then `run`.
pub fn run_with_before<T>(
    agent: &Agent,
    front: &dyn Frontend,
    run: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Problem> {
    let Some(line) = &agent.options.before else { return run() };
    let folder = agent.folder.as_deref().unwrap_or(".".into());
    let edited = if agent.has_run { Vec::new() } else { git::edited_files(folder.as_ref()) };
    let saved = if edited.is_empty() { None } else { git::save(folder.as_ref(), &edited) };
    let states = || Vec::from_iter(edited.iter().map(|file| state_of(&folder.join(file))));

    let as_edited = states();
    let prepared = run_line(line, folder, front.invocation());
    let as_prepared = states();
    let outcome = prepared.and_then(|()| run());
    let as_left = states();

    // What the run changed again is its task's, which `before` is meant to undo.
    let is_lost = |&at: &usize| as_prepared[at] != as_edited[at] && as_prepared[at] == as_left[at];
    let lost = Vec::from_iter((0..edited.len()).filter(is_lost).map(|at| edited[at].as_str()));
    if !lost.is_empty() {
        front.warn(&[undone(&lost, saved.as_deref(), agent, front.invocation())]);
    }
    outcome
}

/// Returns `None` if the file is not there.
fn state_of(file: &Utf8Path) -> Option<(Permissions, Digest)> {
    let metadata = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
    Some((metadata.permissions(), Digest::of(&fs::read(file).ok()?)))
}

fn run_line(line: &str, folder: &Utf8Path, invocation: &Invocation) -> Result<(), Problem> {
    let words = in_a_shell(line);
    let mut shell = Command::new(&words[0]);
    shell.args(&words[1..]).stdin(Stdio::null()).stdout(std::io::stderr());
    let cause = match shell.current_dir(folder).status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => format!("ended with {status}"),
        Err(error) => format!("needs bash, which cannot be run: {error}"),
    };
    let line = invocation.mask().apply(line);
    Err(problem!(CannotRecord, "the `before` line, `{line}`, {cause}")
        .help("The agent was not run."))
}

/// `saved` is the tree that has the files as they were.
fn undone(files: &[&str], saved: Option<&str>, agent: &Agent, invocation: &Invocation) -> Problem {
    let message =
        format!("ahead of the run, `before` undid uncommitted changes to {}", files.join(", "));
    let problem = Problem::new(Code::EditsUndone, message);
    let Some(tree) = saved else {
        return problem
            .help("Git could not save them. Have `before` name only what the task changes.");
    };
    let mut restore = vec!["git", "--literal-pathspecs"];
    restore.extend(agent.folder.iter().flat_map(|folder| ["-C", folder.as_str()]));
    restore.extend(["restore", "--source", tree, "--"]);
    restore.extend(files);
    let restore =
        invocation.shell_line(&Vec::from_iter(restore.into_iter().map(str::to_owned))).text;
    problem
        .help("If they were yours, bring them back, and have `before` name only what the task changes:")
        .help(format!("  {restore}"))
}
