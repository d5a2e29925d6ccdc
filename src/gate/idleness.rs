//! Whether a run did any of the work that its bases did.

use super::Finding;
use crate::config::Config;
use crate::diagnostic::Code;
use crate::kind::Aspect;
use crate::policy::signs_of_work;
use crate::run::{Footprint, Run};

/// The gap of a run that lacks the first sign of work that every base has. A replay has no chance
/// in it, and so needs them all.
pub fn idleness(who: &str, run: &Run, known: &Footprint, config: &Config) -> Option<Finding> {
    let expected = known.signs_of_work.as_ref().filter(|_| !config.may_idle)?;
    let shown = signs_of_work(run)?;
    let needed = if run.replay.is_some() { expected.len() } else { 1 };
    let lacking = expected.iter().take(needed).find(|sign| !shown.contains(sign))?;
    Some(Finding::about(
        Code::RunIdle,
        who,
        format!("every base {}, and the {who} did not", lacking.describe()),
    ))
}

/// The notice for a lock that does not say what its runs did. A head that is as old as such a lock
/// gets none, since receipts hold its verdict.
pub fn unknown_idleness(head: &Run, known: &Footprint, config: &Config) -> Option<Finding> {
    let is_unknown = known.signs_of_work.is_none() && head.compared.contains(&Aspect::Daemons);
    let detail =
        "the lock does not say what work its runs did, so a run that does nothing would pass";
    (is_unknown && !config.may_idle)
        .then(|| Finding::about(Code::CoarseLock, "every-run", detail.to_owned()))
}
