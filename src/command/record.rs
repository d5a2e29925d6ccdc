//! Records an agent into a bundle that the user keeps.

use std::io::Write;

use camino::Utf8Path;

use super::agent::Agent;
use super::frontend::Frontend;
use super::keep_replies::refused;
use super::live_run::{Hold, Needs, apply_flags};
use super::model_source::{NewCassette, model_of};
use super::output::staged::Staged;
use super::output::{Target, check_targets, unwritable};
use super::recorder::{Then, record};
use super::settings::workspace::Workspace;
use crate::cassette::{Draft, ModelSource};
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
    let model = model_of(&agent, front)?;
    let (ModelSource::Recorded { replaced }, Some(path)) = (&model, path) else {
        let ended = record(&agent, &model, output, Then::Exit, front)?;
        front.warn(&ended.shortfalls);
        return Ok(ended.status);
    };
    let (hold, mut needs) = (Hold::of(&agent, output.as_str(), front), Needs::default());
    // The run that is held has written its bundle already.
    let mut draft = match output.is_file().then(|| hold.take_up(None)).flatten() {
        Some(draft) => draft,
        None => {
            let ended = record(&agent, &model, output, Then::Exit, front)?;
            needs.pass_through = ended.lacking_passes;
            if !needs.is_empty() {
                return Err(needs.to_problems(ended.shortfalls, front));
            }
            front.warn(&ended.shortfalls);
            match (ended.draft, ended.status) {
                (Some(draft), _) => draft,
                (None, 0) => return Err(no_cassette(path).into()),
                (None, status) => {
                    front.warn(&[no_cassette(path)]);
                    return Ok(status);
                }
            }
        }
    };
    apply_flags(&mut draft, &agent, front);
    needs.note_services(&draft, &agent, replaced, front);
    needs.ask(front);
    if !needs.is_empty() {
        hold.keep(&draft, None);
        return Err(needs.to_problems(Vec::new(), front));
    }
    write_cassette(&draft, path, front)?;
    hold.release();
    Ok(0)
}

fn write_cassette(draft: &Draft, path: &Utf8Path, front: &dyn Frontend) -> Result<(), Problems> {
    let new = NewCassette::of(path, &draft.to_cassette().map_err(|it| refused(it, false))?)?;
    new.make_its_folder()?;
    let file = Staged::beside(path)?;
    file.content().write_all(new.text.as_bytes()).map_err(|it| unwritable(path, &it))?;
    new.save_replaced(front)?;
    file.commit()?;
    front.note(&format!("wrote the cassette {}", printable(path.as_str())));
    Ok(())
}

pub fn no_cassette(path: &Utf8Path) -> Problem {
    problem!(
        ModelFailed,
        "{path} was not written: the run failed, or not every reply could be read"
    )
    .help("Mend what went wrong in the run, and record again.")
}
