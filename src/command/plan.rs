//! What the diff, the gate and `show` read and write.

use camino::Utf8PathBuf;
use jiff::civil::Date;

use super::frontend::Frontend;
use super::output::{Target, check_targets};
use super::runs::RunSource;
use super::settings::workspace::Workspace;
use crate::bundle::Size;
use crate::diagnostic::{Problem, Problems, problem};
use crate::run::Member;
use crate::text::Word;

#[derive(Clone)]
pub struct Plan {
    /// The bases, then the head.
    pub inputs: Vec<RunSource>,
    pub workspace: Workspace,
    pub reports: Vec<Target>,
    pub receipt: Option<Target>,
    pub today: Date,
    pub max_size: Size,
}

/// Why a command that writes reports has no outcome.
pub enum Failure {
    /// Nothing may be written, not even a report of this.
    Refused(Problem),
    Unusable(Problems),
}

impl<P: Into<Problems>> From<P> for Failure {
    fn from(problems: P) -> Self {
        Self::Unusable(problems.into())
    }
}

impl Failure {
    pub fn into_problems(self) -> Problems {
        match self {
            Self::Refused(problem) => problem.into(),
            Self::Unusable(problems) => problems,
        }
    }
}

impl Plan {
    /// Refuses outputs that would overwrite an input, and inputs that a receipt could not name.
    pub fn begin(
        &self,
        also_read: Option<Utf8PathBuf>,
        front: &dyn Frontend,
    ) -> Result<(), Failure> {
        let read = self.inputs.iter().flat_map(files_of).chain(self.workspace.files());
        let read = Vec::from_iter(read.chain(also_read));
        check_targets(self.reports.iter().chain(&self.receipt), &read).map_err(Failure::Refused)?;
        if self.receipt.is_some()
            && let Some(path) = self.inputs.iter().find_map(|input| input.origin.stream())
        {
            let why = "so a receipt could not find it again";
            return Err(problem!(NoReceipt, "`{path}` is stdin or a pipe, {why}").into());
        }
        front.begin("reading and comparing");
        Ok(())
    }
}

/// Returns every file that reading a run may open.
pub fn files_of(RunSource { origin, .. }: &RunSource) -> impl Iterator<Item = Utf8PathBuf> {
    let members = origin.path.iter().flat_map(|path| Member::spellings().map(|it| path.join(it)));
    members.chain(origin.path.clone()).chain(origin.loose.iter().map(|(_, path)| path.clone()))
}
