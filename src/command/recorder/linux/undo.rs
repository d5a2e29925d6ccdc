//! Finishes the undoing of test runs whose recorder was killed.

use super::test_run::{carry_out, explained, site_of, take_turn};
use crate::command::frontend::Frontend;
use crate::command::output::unwritable;
use crate::diagnostic::{Problems, problem};
use crate::record::{Journal, Step, Undoing};
use crate::text::printable;

/// Returns whether nothing failed. `show` gets each line of the result, before it is acted on.
pub fn undo(
    forget: bool,
    front: &dyn Frontend,
    show: impl Fn(String) -> Result<(), Problems>,
) -> Result<bool, Problems> {
    let invocation = front.invocation();
    let site = site_of(invocation.here()?, invocation);
    let show = |lines: Vec<String>| {
        show(
            lines
                .iter()
                .map(|line| format!("{}\n", printable(&invocation.mask().apply(line))))
                .collect(),
        )
    };
    let _turn = take_turn(&site, front)?;
    site.clear_out();
    let (unfinished, mut has_worked) = (site.unfinished(), true);
    if unfinished.is_empty() {
        show(vec!["There is nothing to undo: no test run here was killed.".to_owned()])?;
    }
    for run in unfinished {
        let journal = run.folder.display();
        let work_dir = run.work_dir().unwrap_or("an unknown folder");
        if forget && !site.is_in_project_of(&run) {
            return Err(problem!(
                UnfinishedUndo,
                "the test run that was killed is another project's"
            )
            .help(format!("Run `assay-diff undo` in {work_dir}. Its journal was not dropped."))
            .into());
        }
        if forget {
            run.forget().map_err(|error| unwritable(&journal, &error))?;
            show(vec![format!(
                "Dropped the journal of the test run in {work_dir}, and the originals in it."
            )])?;
            continue;
        }
        let waiting = || {
            front.note("waiting for the processes of its `before` line, which are still running")
        };
        let undoing = Undoing::plan(Journal::resume(&run, waiting)?);
        let mut lines = vec![format!("Undoing the test run in {work_dir}:")];
        lines.extend(undoing.steps.iter().map(|step| match step {
            Step::Remove(path) => format!("  remove   {path}"),
            Step::Restore(path) => format!("  restore  {path}"),
        }));
        lines.extend(
            undoing.left.iter().map(|(path, why)| format!("  leave    {path}: {}", explained(why))),
        );
        if lines.len() == 1 {
            lines.push("  It had changed nothing.".to_owned());
        }
        show(lines)?;
        has_worked &= carry_out(undoing, front);
    }
    Ok(has_worked)
}
