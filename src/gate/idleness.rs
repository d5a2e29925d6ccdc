//! Whether a run did any of the work that its bases did.

use super::Finding;
use crate::config::Config;
use crate::diagnostic::Code;
use crate::kind::Kind;
use crate::policy::signs_of_work;
use crate::run::{Footprint, Run};

/// Returns the gap of a run that lacks the first sign of work that every base has. Nothing is left
/// to chance in a replay, so that needs them all.
pub fn idleness(who: &str, run: &Run, known: &Footprint, config: &Config) -> Option<Finding> {
    if config.may_idle {
        return None;
    }
    let shown = signs_of_work(run)?;
    let detail = if let Some(expected) = &known.signs_of_work {
        let needed = if run.replay.is_some() { expected.len() } else { 1 };
        let lacking = expected.iter().take(needed).find(|sign| !shown.contains(sign))?;
        format!("every base {}, and the {who} did not", lacking.describe())
    } else {
        let mut worked = known.capabilities.iter().filter(|used| !used.failed());
        let has_work =
            worked.any(|used| matches!(used.kind, Kind::Tool | Kind::Write | Kind::Delete));
        (has_work && shown.is_empty())
            .then(|| format!("the lock has work, and the {who} did none"))?
    };
    Some(Finding::about(Code::RunIdle, who, detail))
}
