//! Says which programs of a run were ended before they had finished.

use std::collections::BTreeMap;

use super::Finding;
use crate::diagnostic::Code;
use crate::kind::Kind;
use crate::policy::{Policy, Subject};
use crate::run::{Detail, Run};

/// That a base left the same program running says nothing of what this one would have done, so no base
/// changes these. A preset's daemon is housekeeping, and is in neither list.
#[derive(Default)]
pub struct CutOff {
    /// For the programs that may have had work left.
    pub gaps: Vec<Finding>,
    /// For those that were idle, or that a rule allows.
    pub notices: Vec<Finding>,
}

impl CutOff {
    pub fn in_run(run: &Run, policy: Policy) -> Self {
        let mut may_have_had_work = BTreeMap::<_, bool>::new();
        for act in run.acts.iter().filter(|act| act.kind == Kind::Daemon && act.is_capability()) {
            let rules = policy.decide(Subject::of(run, act)).allowed_by;
            if !rules.iter().any(|&hit| policy.rule(hit).preset.is_some()) {
                *may_have_had_work.entry(&act.value).or_default() |=
                    rules.is_empty() && !act.has(Detail::Idle);
            }
        }
        let mut cut_off = Self::default();
        for (program, is_a_gap) in may_have_had_work {
            let about =
                |what| Finding::about(Code::WorkCutOff, program, format!("{program} {what}"));
            if is_a_gap {
                cut_off.gaps.push(about("was ended with work still ahead, which was not seen"));
            } else {
                let hint = Some("If it should end by itself, raise `--linger`.".to_owned());
                let notice = about("was left running, and so was not seen to its end");
                cut_off.notices.push(Finding { hint, ..notice });
            }
        }
        cut_off
    }
}
