//! The judgement: folds the policy's decisions over a run, and weighs the evidence.
//!
//! Nothing here reads a file or a clock, and a finding is data, not an error.

mod baseline;
mod compare;
mod daemons;
mod endpoints;
mod evidence;
mod finding;
mod idleness;
mod reasons;
mod removed;
mod replay;
mod rule_use;
mod verdict;
mod warnings;

use std::collections::HashSet;

use jiff::civil::Date;

pub use self::baseline::{lost_trace, refusals, rules_used, unsoundness};
pub use self::daemons::CutOff;
pub use self::finding::{Finding, fingerprint};
pub use self::idleness::idleness;
pub use self::replay::{CassetteCommands, FINDINGS_FIRST, left_undone, may_keep_replies};
pub use self::verdict::{Allowed, Outcome, Verdict};
use crate::config::Config;
use crate::diagnostic::Code;
use crate::kind::Aspect;
use crate::lock::Landmarks;
use crate::parallel::side_by_side;
use crate::policy::{Base, Policy};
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
    /// Known only if the gate ran the agent.
    pub cassette_commands: Option<CassetteCommands>,
    /// The command that writes the lock again, from the agent as it is.
    pub renew_lock: String,
}

impl Judgement {
    /// Returns the head's capabilities that a base has too. The verdict only counts them, since
    /// there can be a million.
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
        self.head.with_manners(Use::new(*kind, value, reach))
    }

    /// Returns whether the head broke a `never`, which nothing can accept.
    pub fn has_forbidden(&self) -> bool {
        self.verdict.findings.iter().any(|finding| finding.code == Code::Never)
    }

    /// Returns whether the head has something new, and a lock may take it.
    pub fn may_be_added(&self) -> bool {
        let is_news = |finding: &Finding| finding.is_new() || finding.code == Code::ChangedTool;
        self.verdict.findings.iter().any(is_news)
            && !self.has_forbidden()
            && unsoundness(&self.head, &self.config).is_empty()
    }

    /// Adding to an old lock would keep its coarse lines, and hide that it is old.
    pub fn has_old_lock(&self) -> bool {
        self.bases.is_empty() && self.verdict.notices.iter().any(|it| it.code == Code::CoarseLock)
    }

    /// Returns whether the head does not fit a cassette that was recorded. One that was written by
    /// hand tests what no real model would reply.
    pub fn has_outgrown_its_cassette(&self) -> bool {
        self.verdict.gaps.iter().any(|gap| gap.code.is_of_cassette())
            && self.head.replay.as_ref().is_some_and(|replay| !replay.written_by_hand)
    }

    /// Returns it with the verdict that its other fields give.
    pub fn judged(self) -> Self {
        let Self { known, bases, head, config, today, .. } = &self;
        let base = Base::new(known, bases, head);
        let policy = Policy { config, today: *today, base: Some(&base) };
        let mut verdict = if known.observed.contains(&Aspect::Trace) && !head.has_causes() {
            // Nothing of the two is spelled alike.
            Verdict { findings: compare::forbidden(head, policy), ..Verdict::default() }
        } else {
            let (verdict, removed) = side_by_side(
                head.acts.len() > 10_000,
                || compare::compare(&base, head, policy, &self.renew_lock),
                || removed::removed(known, head, &config.ports),
            );
            Verdict { removed, ..verdict }
        };
        // What worked comes before what only failed. Findings that are alike stay in the order of their values.
        verdict
            .findings
            .sort_by_key(|it| (it.severity(), it.only_failed(), it.code.rank(), it.kind));

        let has_findings = !verdict.findings.is_empty();
        let hint =
            |code| replay::cassette_hint(code, head, self.cassette_commands.as_ref(), has_findings);
        verdict.gaps.splice(..0, evidence::gaps(&base, head, config, &hint));
        verdict.gaps.extend(replay::unrecorded_addresses(head, config));
        let CutOff { gaps, notices } = CutOff::in_run(head, policy);
        verdict.gaps.extend(gaps);
        verdict.notices.extend(notices);
        verdict.notices.extend(replay::passed_through(head));
        verdict.notices.extend(warnings::blind_rules(head, policy));
        verdict.notices.extend(warnings::unjudged_events(head));
        verdict.notices.extend(warnings::stale_lock(&verdict, &base));
        verdict.notices.extend(warnings::old_base(&verdict, &base));
        verdict.notices.extend(warnings::limited_view(&base, head));
        verdict.notices.extend(replay::notices(head));
        if evidence::all_crashed(bases) {
            verdict.notices.extend(evidence::crash("head", head));
        }
        verdict.notices.sort_by_key(|notice| notice.code);
        verdict.unobserved = warnings::unobserved(&base, head);
        Self { verdict, ..self }
    }
}
