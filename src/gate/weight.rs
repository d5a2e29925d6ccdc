//! Weighs findings by their severity and their causes. Neither changes a verdict.

use super::finding::{Finding, Weight};
use crate::diagnostic::Code;
use crate::policy::Severity;
use crate::run::{Reach, Role, Run};

/// Weighs each finding, and puts the most serious first. What worked comes before what only failed.
pub fn weigh(findings: &mut [Finding], head: &Run) {
    for finding in findings.iter_mut() {
        let Some(kind) = finding.kind else { continue };
        let is_forbidden = finding.code == Code::Never;
        let acts = head
            .acts_of(kind, &finding.value)
            .filter(|act| (is_forbidden || act.role != Role::Incidental) && finding.is_about(act));
        let weight = Weight {
            severity: if is_forbidden
                || acts
                    .clone()
                    .any(|act| head.has_details() && act.kind == kind && act.is_sensitive())
            {
                Severity::High
            } else {
                Severity::of(kind, &finding.value)
            },
            causes: head.causes(acts.clone()),
            only_failed: acts.map(|act| act.reach).max() == Some(Reach::Failed),
        };
        finding.weight = Some(weight.into());
    }
    findings.sort_by_key(|finding| {
        finding.weight.as_ref().map(|weight| (weight.severity, weight.only_failed))
    });
}
