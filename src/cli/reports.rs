//! The reports that a command was asked for.

use std::mem::ManuallyDrop;

use super::console::{self, INVOCATION};
use super::exit::{Exit, Ran};
use super::output::{self, Output};
use crate::command::output::Target;
use crate::command::plan::{Failure, Plan};
use crate::command::receipt::{self, Performed};
use crate::diagnostic::Problems;
use crate::report::{Rendered, ReportFormat};

/// An outcome, ready to be written.
pub struct Presented<'a> {
    pub outputs: Vec<Output<'a>>,
    /// For stderr.
    pub notes: String,
    pub exit: Exit,
}

/// Each format and where it goes, the main result first.
pub struct Reports<F>(pub Vec<(F, Target)>);

impl<F: ReportFormat> Reports<F> {
    pub fn targets(&self) -> Vec<Target> {
        self.0.iter().map(|(_, target)| target.clone()).collect()
    }

    /// Returns whether stdout has the report for people, so that stderr need not repeat it.
    pub fn shows_text(&self) -> bool {
        self.0.contains(&(F::TEXT, Target::Stdout))
    }

    pub fn render<'a>(&self, render: impl Fn(F) -> Rendered<'a>) -> Vec<Output<'a>> {
        self.0.iter().map(|(format, target)| (target.clone(), render(*format))).collect()
    }

    /// Returns the receipt, if one was asked for. `performed` digests the whole result, so it is
    /// put off.
    pub fn receipt<'p>(
        &self,
        plan: &Plan,
        performed: impl FnOnce() -> Performed<'p>,
    ) -> Result<Vec<Output<'static>>, Problems> {
        let Some(target) = &plan.receipt else { return Ok(Vec::new()) };
        let mut json = self.0.iter().filter(|(format, _)| *format == F::JSON);
        let json_file = json.find_map(|(_, target)| target.file());
        let receipt = receipt::make(plan, json_file, &performed(), &INVOCATION)?;
        Ok(vec![(target.clone(), Rendered::Verbatim(receipt.to_json()?))])
    }

    /// Writes what `present` makes of an outcome, or the reports of why there is none.
    pub fn deliver<T>(
        &self,
        outcome: Result<T, Failure>,
        present: impl FnOnce(&T) -> Result<Presented<'_>, Problems>,
    ) -> Ran {
        // The process is about to end, and freeing a million findings one by one takes a while.
        let outcome = ManuallyDrop::new(outcome.map_err(|failure| match failure {
            Failure::Refused(problem) => problem.into(),
            Failure::Unusable(problems) => self.write_failure(problems),
        })?);
        let presented = present(&outcome).map_err(|problems| self.write_failure(problems))?;
        output::write_all(&presented.outputs)?;
        console::say(&presented.notes);
        Ok(presented.exit)
    }

    /// Writes why the input could not be used, in each format that reports that. Returns the
    /// problems, with any that writing them met.
    fn write_failure(&self, problems: Problems) -> Problems {
        let problems = INVOCATION.without_secrets(&problems);
        let report = |(format, target): &(F, Target)| {
            Some((target.clone(), Rendered::verbatim(format.failure(&problems)?)))
        };
        let unwritten = output::write_all(&Vec::from_iter(self.0.iter().filter_map(report))).err();
        [problems, unwritten.unwrap_or_default()].concat()
    }
}
