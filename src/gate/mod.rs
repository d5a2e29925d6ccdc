//! The judgement: folds the policy's decisions over a run, and weighs the evidence.
//!
//! Nothing here reads a file or a clock, and a finding is data, not an error.

mod base;
mod baseline;
mod breaches;
mod compare;
mod endpoints;
mod evidence;
mod finding;
mod idleness;
mod offers;
mod reasons;
mod removed;
mod replay;
mod rule_use;
mod verdict;
mod warnings;
mod weight;

use std::collections::HashSet;

use jiff::civil::Date;

use self::base::Base;
pub use self::baseline::{baseline_of, lost_trace, refusals, rules_used, unsoundness};
pub use self::finding::{Finding, fingerprint};
pub use self::idleness::idleness;
pub use self::replay::left_undone;
pub use self::verdict::{Allowed, Outcome, Verdict};
use crate::config::Config;
use crate::diagnostic::Code;
use crate::lock::Landmarks;
use crate::policy::Policy;
use crate::run::{Capability, Footprint, Reach, Run, Use};

/// A verdict, with everything that it rests on and that reports may quote.
#[derive(Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    /// What the bases or the lock grant.
    pub known: Footprint,
    pub bases: Vec<Run>,
    /// Stands in for the bases when there are none.
    pub lock: Option<Landmarks>,
    pub head: Run,
    pub config: Config,
    pub today: Date,
}

impl Judgement {
    /// The head's capabilities that a base has too. The verdict only counts them, since there can be a million.
    pub fn known_uses(&self) -> impl Iterator<Item = Use<'_>> {
        let Verdict { findings, gaps, notices, allowed, known, .. } = &self.verdict;
        let is_unknown = |finding: &&Finding| {
            !matches!(finding.code, Code::ExpiredAllow | Code::ChangedTool | Code::NowSucceeds)
        };
        let reported = findings.iter().chain(gaps).chain(notices).filter(is_unknown);
        let reported = reported.filter_map(|finding| Some((finding.kind?, &*finding.value)));
        let allowed = allowed.iter().flat_map(|allowed| &allowed.capabilities);
        let others: HashSet<_> =
            reported.chain(allowed.map(|allowed| (allowed.kind, &*allowed.value))).collect();
        self.head
            .capabilities
            .iter()
            .filter(move |used| *known > 0 && !others.contains(&(used.kind, used.value)))
    }

    /// How far the head got with a capability.
    pub fn in_head<'a>(&self, Capability { kind, value }: &'a Capability) -> Use<'a> {
        let reach = self.head.capabilities.uses(value).get(*kind).unwrap_or(Reach::Done);
        Use { kind: *kind, value, reach }
    }

    /// Judges the same runs by other rules. The roots and ports must be the same.
    pub fn judge_again(&mut self, config: Config) {
        self.verdict = judge(
            &self.known,
            &self.bases,
            &self.head,
            Policy { config: &config, today: self.today },
        );
        self.config = config;
    }
}

pub fn judge(known: &Footprint, bases: &[Run], head: &Run, policy: Policy) -> Verdict {
    let (base, config) = (Base::new(known, bases, head), policy.config);
    let mut verdict = compare::compare(&base, head, policy);
    if head.has_causes() {
        weight::weigh(&mut verdict.findings, head);
    }
    verdict.gaps.splice(0..0, evidence::gaps(&base, head, config));
    verdict.notices.extend(warnings::blind_rules(head, config));
    verdict.notices.extend(warnings::unjudged_events(head));
    verdict.notices.extend(warnings::stale_lock(&verdict, &base));
    verdict.notices.extend(warnings::limited_view(&base, head));
    verdict.notices.extend(idleness::unknown_idleness(head, known, config));
    verdict.notices.extend(offers::lacking_digests(known, head));
    verdict.notices.extend(replay::other_api(head));
    if evidence::all_crashed(bases) {
        verdict.notices.extend(evidence::crash("head", head));
    }
    verdict.notices.sort_by_key(|notice| notice.code);
    verdict.unobserved = warnings::unobserved(&base, head);
    verdict
}
