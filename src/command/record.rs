//! Records an agent into a bundle that the user keeps.

use std::io::Write;

use camino::Utf8Path;

use super::agent::Agent;
use super::frontend::Frontend;
use super::keep_replies::refused;
use super::model_source::{NewCassette, model_of};
use super::output::staged::Staged;
use super::output::{Target, check_targets, unwritable};
use super::recorder::{Then, record};
use super::settings::workspace::Workspace;
use crate::diagnostic::{Problem, Problems, problem};
use crate::text::printable;

/// Returns the command's own exit status. Only a scenario has a workspace.
pub fn run(
    agent: &Agent,
    workspace: Option<&Workspace>,
    output: &Utf8Path,
    front: &dyn Frontend,
) -> Result<u8, Problems> {
    let agent = match workspace {
        Some(workspace) => {
            agent.complete(&workspace.read_rules()?, &workspace.config, front.invocation())?
        }
        None => agent.check().map(|()| agent.clone())?,
    };
    let path = agent.options.cassette.as_deref();
    let read = workspace.into_iter().flat_map(Workspace::files).chain(path.map(Utf8Path::to_owned));
    check_targets([&Target::new(output)], &Vec::from_iter(read))?;
    let ended = record(&agent, &model_of(&agent, front)?, output, Then::Exit, front)?;
    front.warn(&ended.shortfalls);
    match (agent.cassette_to_record(), &ended.draft) {
        (None, _) => {}
        (Some(path), None) if ended.status == 0 => return Err(no_cassette(path).into()),
        (Some(path), None) => front.warn(&[no_cassette(path)]),
        (Some(path), Some(draft)) => {
            let new =
                NewCassette::of(path, &draft.to_cassette().map_err(|it| refused(it, false))?)?;
            let file = Staged::beside(path)?;
            file.content().write_all(new.text.as_bytes()).map_err(|it| unwritable(path, &it))?;
            new.save_replaced(front)?;
            file.commit()?;
            front.note(&format!("wrote the cassette {}", printable(path.as_str())));
        }
    }
    Ok(ended.status)
}

pub fn no_cassette(path: &Utf8Path) -> Problem {
    problem!(
        ModelFailed,
        "{path} was not written: the run failed, or not every reply could be read"
    )
    .help("Mend what went wrong in the run, and record again.")
}
