//! What surrounds a test run: its turn, its journal, and its undoing.

use std::path::Path;

use crate::cassette::ModelSource;
use crate::command::agent::Agent;
use crate::command::frontend::{Frontend, Invocation};
use crate::config::KeptPaths;
use crate::diagnostic::{Problem, problem};
use crate::record::{Journal, Overtaken, Site, Turn, Undoing, Undone, Why, is_being_recorded};
use crate::text::{first_few, plural, printable};

/// Is set for the `before` line of a test run, which no tracer gives away.
pub const INSIDE_A_TEST_RUN: &str = "ASSAY_DIFF_IN_TEST_RUN";
/// How many paths a message lists.
const SHOWN: usize = 20;

pub fn site_of(work_dir: &Path, invocation: &Invocation) -> Site {
    let [home, state_home] =
        ["HOME", "XDG_STATE_HOME"].map(|name| invocation.variable(name).map(Path::new));
    Site::new(work_dir, home, state_home, &invocation.temp_dir, (invocation.now)())
}

/// Waits for the user's other test runs.
pub fn take_turn(site: &Site, front: &dyn Frontend) -> Result<Turn, Problem> {
    if front.invocation().variable(INSIDE_A_TEST_RUN).is_some() || is_being_recorded() {
        return Err(problem!(
            CannotRecord,
            "a test run cannot start or be undone inside another run"
        )
        .help("Run the two one after the other. Nothing was run."));
    }
    Ok(site.take_turn(|shared| {
        front.note(&printable(&format!("waiting for another test run in {}", shared.display())));
    }))
}

/// Does the same, and then refuses to start from the changes of one that was killed.
fn take_clean_turn(site: &Site, front: &dyn Frontend) -> Result<Turn, Problem> {
    let turn = take_turn(site, front)?;
    let Some(killed) = site.unfinished().into_iter().next() else { return Ok(turn) };
    let place = killed.work_dir().map(|folder| format!(" in {folder}")).unwrap_or_default();
    Err(problem!(UnfinishedUndo, "a test run{place} was killed before it was undone")
        .help("Run `assay-diff undo` there to put its files back. With `--forget`, it drops their originals instead.")
        .help(format!("Its journal is {}. Nothing was run.", killed.folder.display())))
}

/// Waits until no other test run has the files here changed. A command that is to make one reads its
/// config, lock and cassette only then.
pub fn await_other_tests(agent: &Agent, front: &dyn Frontend) -> Result<(), Problem> {
    if agent.is_a_test {
        take_clean_turn(&site_of(front.invocation().here()?, front.invocation()), front)?;
    }
    Ok(())
}

/// Returns the run's turn if it is a test, and its journal if it has anything to undo.
pub fn begin(
    agent: &Agent,
    model: &ModelSource,
    work_dir: &Path,
    front: &dyn Frontend,
) -> Result<(Option<Turn>, Option<Journal>), Problem> {
    let everything = [KeptPaths::everything()];
    let kept = if agent.is_a_test { &agent.options.keep_changes[..] } else { &everything };
    let needs_journal = agent.options.before.is_some()
        || !kept.contains(&everything[0])
        || model.hands_out_secrets();
    if !agent.is_a_test && !needs_journal {
        return Ok((None, None));
    }
    let site = site_of(work_dir, front.invocation());
    let turn = agent.is_a_test.then(|| take_clean_turn(&site, front)).transpose()?;
    if !agent.has_run {
        site.clear_out();
    }
    Ok((turn, needs_journal.then(|| Journal::begin(&site, kept)).transpose()?))
}

/// Puts the files back, and says so. Returns whether nothing failed.
pub fn carry_out(undoing: Undoing, front: &dyn Frontend) -> bool {
    let Undone { count, versions, left, saved_from_before, originals, has_guarded_itself } =
        undoing.carry_out();
    // The folder that we started in may have been removed, and made again.
    let _ = front.invocation().here().map(rustix::process::chdir);
    let safe = |line: String| printable(&front.invocation().mask().apply(&line)).into_owned();
    let note = |line: String| front.note(&safe(line));
    if has_guarded_itself {
        note("refused the calls that would have changed the run's journal, or moved it".to_owned());
    }
    if count > 0 {
        let place = versions.map(|it| format!(". The run's own versions are in {}", it.display()));
        let changes = plural(count, "change");
        front.remark(&safe(format!("undid {changes}{}", place.unwrap_or_default())));
    }
    if !saved_from_before.is_empty() {
        let paths = first_few(SHOWN, saved_from_before.into_iter()).join(", ");
        note(format!("put back the uncommitted work that changed while `before` ran: {paths}"));
    }
    if !left.is_empty() {
        let lines =
            first_few(SHOWN, left.iter().map(|(path, why)| format!("{path}: {}", explained(why))));
        let originals = originals
            .map(|it| format!("The originals stay in {} until you remove them.", it.display()));
        let problem = problem!(NotUndone, "the undoing left {}", plural(left.len(), "path"));
        front.warn(&[problem.help_lines(lines).help_lines(originals)]);
    }
    !left.iter().any(|(_, why)| matches!(why, Why::Failed(_)))
}

pub fn explained(why: &Why) -> &str {
    match why {
        Why::Overtaken(Overtaken::Made) => "someone else made it",
        Why::Overtaken(Overtaken::Changed) => "someone else changed it",
        Why::Overtaken(Overtaken::Opened) => "someone else opened it for writing",
        Why::Overtaken(Overtaken::Removed) => "someone else removed it",
        Why::Overtaken(Overtaken::OtherCommit) => {
            "`before` checked out another commit, so what you had staged is only in this file's original"
        }
        Why::OthersInPart => "someone else changed a part of it, so all of it is left",
        Why::PlaceTaken => "the run moved it here, from a place that is left as it is",
        Why::Kept => "`before` changed it, and the run's later change is kept",
        Why::Credential => "the live run rewrote it, and a login may have been refreshed",
        Why::Failed(cause) => cause,
    }
}
