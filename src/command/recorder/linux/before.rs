//! Runs the `before` line, untraced, with the uncommitted work that it could destroy saved.

use std::fs::File;
use std::process::Command;
use std::time::Duration;

use super::test_run::INSIDE_A_TEST_RUN;
use crate::command::agent::Agent;
use crate::command::frontend::Frontend;
use crate::command::shell::in_a_shell;
use crate::diagnostic::{Code, Problem};
use crate::record::{Journal, Mark, Signals, Stopped, run_untraced};

/// Runs the agent's `before` line, if it has one. It prints to `log`, or else to our stderr.
pub fn run_before(
    agent: &Agent,
    timeout: Option<Duration>,
    mark: Mark,
    signals: &Signals,
    journal: &mut Journal,
    log: Option<&File>,
    front: &dyn Frontend,
) -> Result<(), Problem> {
    let Some(line) = &agent.options.before else { return Ok(()) };
    let (words, folder) = (in_a_shell(line), agent.folder.as_deref().unwrap_or(".".into()));
    let mut shell = Command::new(&words[0]);
    shell.args(&words[1..]).current_dir(folder).stdout(std::io::stderr());
    shell.envs(agent.is_a_test.then_some((INSIDE_A_TEST_RUN, "1")));
    mark.put_on(&mut shell);
    let run = move |journal: &mut Journal, stdin: File| {
        if let Some(log) = log {
            shell.stdout(log.try_clone()?).stderr(log.try_clone()?);
        }
        run_untraced(shell.stdin(stdin), signals, timeout, || journal.tick())
    };
    let (code, cause) = match journal.guard_uncommitted(folder.as_ref(), run)? {
        Ok(Ok(status)) if status.success() => return Ok(()),
        Ok(Ok(status)) => (Code::CannotRecord, format!("ended with {status}")),
        Ok(Err(Stopped::Interrupted)) => {
            front.transcript().inspect(|it| it.borrow_mut().was_interrupted = true);
            (Code::CannotRecord, "was interrupted".to_owned())
        }
        Ok(Err(Stopped::TimedOut)) => (Code::RunTimeout, "was ended by `--timeout`".to_owned()),
        Err(error) => (Code::CannotRecord, format!("needs bash, which cannot be run: {error}")),
    };
    let line = front.invocation().mask().apply(line);
    Err(Problem::new(code, format!("the `before` line, `{line}`, {cause}"))
        .help("The agent was not run."))
}
