//! Runs the `before` line, unrecorded.
//!
//! It is there to undo the last run's work, and cannot tell that from the user's own. An edit of the
//! agent that it undoes would be both lost and untested, so uncommitted edits are saved first.

use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

use super::agent::Agent;
use super::frontend::{Frontend, Surroundings};
use super::shell::in_a_shell;
use crate::diagnostic::{Code, Problem};
use crate::git::{Uncommitted, save_uncommitted};
use crate::run::Digest;

/// Runs the agent's `before` line, if it has one, and then `run`.
pub fn then<T>(
    agent: &Agent,
    front: &dyn Frontend,
    run: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Problem> {
    let Some(line) = &agent.options.before else { return run() };
    let folder = agent.folder.as_deref().unwrap_or(".".into());
    let edits = if agent.has_run { None } else { save_uncommitted(folder.as_std_path()) };
    let contents = || {
        let files = edits.iter().flat_map(|edits| &edits.files);
        Vec::from_iter(files.map(|file| content_of(&folder.join(file))))
    };

    let as_edited = contents();
    let prepared = run_line(line, folder, front.surroundings());
    let as_prepared = contents();
    let outcome = prepared.and_then(|()| run());
    let as_left = contents();

    if let Some(Uncommitted { commit, files }) = &edits {
        // What the run changed again is its task's, which `before` is meant to undo.
        let is_lost =
            |at: usize| as_prepared[at] != as_edited[at] && as_prepared[at] == as_left[at];
        let lost = (0..files.len()).filter(|&at| is_lost(at)).map(|at| files[at].clone());
        let lost = Vec::from_iter(lost);
        if !lost.is_empty() {
            front.warn(&[undone(&lost, commit, agent.folder.as_ref(), front.surroundings())]);
        }
    }
    outcome
}

/// `None` if it is not there.
fn content_of(file: &Utf8Path) -> Option<Digest> {
    std::fs::read(file).ok().map(|bytes| Digest::of(&bytes))
}

fn run_line(line: &str, folder: &Utf8Path, around: &Surroundings) -> Result<(), Problem> {
    let words = in_a_shell(line);
    let mut shell = Command::new(&words[0]);
    shell.args(&words[1..]).stdin(Stdio::null()).stdout(std::io::stderr());
    let cause = match shell.current_dir(folder).status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => format!("ended with {status}"),
        Err(error) => format!("needs bash, which cannot be run: {error}"),
    };
    let line = around.mask().apply(line);
    Err(Problem::new(Code::CannotRecord, format!("the `before` line, `{line}`, {cause}"))
        .help("The agent was not run."))
}

fn undone(
    files: &[String],
    commit: &str,
    folder: Option<&Utf8PathBuf>,
    around: &Surroundings,
) -> Problem {
    let mut restore = vec!["git"];
    restore.extend(folder.iter().flat_map(|folder| ["-C", folder.as_str()]));
    restore.extend(["restore", "--source", commit, "--"]);
    restore.extend(files.iter().map(String::as_str));
    let restore = around.shell_line(&Vec::from_iter(restore.into_iter().map(str::to_owned))).text;
    let message = format!(
        "`before` undid uncommitted changes to {}, so they were not tested",
        files.join(", ")
    );
    Problem::new(Code::EditsUndone, message)
        .help("If they were yours, bring them back, and have `before` name only what the task changes:")
        .help(format!("  {restore}"))
}
