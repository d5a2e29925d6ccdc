//! Says which programs of the head were ended before they had finished.

use std::collections::BTreeMap;

use super::{Finding, Verdict};
use crate::diagnostic::Code;
use crate::kind::Kind;
use crate::policy::{Policy, Subject};
use crate::run::{Detail, Run};

/// Adds a gap for each that may have had work left, and a notice for the others. That the base left the same
/// program running says nothing of what this one would have done. A preset's daemon is housekeeping.
pub fn add_cut_off(verdict: &mut Verdict, head: &Run, policy: Policy) {
    let mut may_have_had_work = BTreeMap::<_, bool>::new();
    for act in head.acts.iter().filter(|act| act.kind == Kind::Daemon && act.is_capability()) {
        let rules = policy.decide(Subject::of(head, act)).allowed_by;
        if !rules.iter().any(|&hit| policy.rule(hit).preset.is_some()) {
            *may_have_had_work.entry(&act.value).or_default() |=
                rules.is_empty() && !act.has(Detail::Idle);
        }
    }
    for (program, is_a_gap) in may_have_had_work {
        let (list, detail) = if is_a_gap {
            (&mut verdict.gaps, "was ended in the middle of its work, so the rest was not seen")
        } else {
            (&mut verdict.notices, "was left running, and so was not seen to its end")
        };
        list.push(Finding::about(Code::WorkCutOff, program, format!("{program} {detail}")));
    }
}
