//! Folds the decisions on the head's acts into one answer for each of its capabilities.

use std::sync::Arc;

use super::base::Base;
use super::endpoints::{hint, is_lookup_of_used_address, reach_on_equivalent_ports};
use super::removed::removed;
use super::rule_use::RuleUse;
use super::{Finding, Verdict};
use super::{breaches, offers, reasons};
use crate::config::{Hit, one_for_each_rule};
use crate::diagnostic::{Class, Code};
use crate::kind::{Aspect, Kind};
use crate::knowledge::commands::known_part;
use crate::parallel::side_by_side;
use crate::policy::{Decision, Policy, Standing, is_granted};
use crate::run::{Act, Capability, Reach, Role, Run, Uses, denied_tool, uses_of};

pub fn compare(base: &Base, head: &Run, policy: Policy) -> Verdict {
    if base.known.observed.contains(&Aspect::Trace) && !head.observed(Aspect::Trace) {
        // Nothing of the two is spelled alike.
        return Verdict { findings: breaches::forbidden(head, policy), ..Verdict::default() };
    }
    let rule_use = RuleUse::new(policy.config);
    let comparison = Comparison { base, head, policy, verdict: Verdict::default(), rule_use };
    let (verdict, removed) = side_by_side(
        head.acts.len() > 10_000,
        || comparison.judge_all(),
        || removed(base.known, head, &policy.config.ports),
    );
    Verdict { removed, ..verdict }
}

/// All that the head did to one value.
struct OneValue<'a> {
    value: &'a Arc<str>,
    uses: Uses,
    /// How the bases used it.
    granted: Uses,
    decided: Vec<(&'a Act, Decision)>,
}

impl OneValue<'_> {
    fn is_forbidden(&self, kind: Kind) -> bool {
        self.decided
            .iter()
            .any(|(act, decision)| act.kind == kind && decision.standing == Standing::Forbidden)
    }

    /// The decisions on the acts that make up one capability.
    fn decisions(&self, kind: Kind) -> impl Iterator<Item = &Decision> {
        let own =
            self.decided.iter().filter(move |(act, _)| act.kind == kind && act.is_capability());
        own.map(|(_, decision)| decision)
    }

    fn new_acts(&self, kind: Kind) -> impl Iterator<Item = &Act> {
        let own =
            self.decided.iter().filter(move |(act, _)| act.kind == kind && act.is_capability());
        own.filter(|(_, decision)| decision.standing == Standing::New).map(|(act, _)| *act)
    }

    /// Known if every act is, or if housekeeping alone went further. Else allowed if every act is.
    fn standing(&self, kind: Kind) -> Standing {
        let is_known = |decision: &Decision| decision.standing == Standing::Known;
        let mut work = self.decisions(kind).filter(|decision| !decision.is_housekeeping).peekable();
        if self.is_forbidden(kind) {
            Standing::Forbidden
        } else if self.decisions(kind).all(is_known)
            || (work.peek().is_some() && work.all(is_known))
        {
            Standing::Known
        } else if self.decisions(kind).all(|decision| decision.is_allowed) {
            Standing::Allowed
        } else {
            Standing::New
        }
    }

    fn finding(&self, code: Code, kind: Kind) -> Finding {
        Finding::of(code, kind, self.value)
    }
}

struct Comparison<'a> {
    base: &'a Base<'a>,
    head: &'a Run,
    policy: Policy<'a>,
    verdict: Verdict,
    rule_use: RuleUse<'a>,
}

impl<'a> Comparison<'a> {
    fn judge_all(mut self) -> Verdict {
        let (head, known) = (self.head, self.base.known);
        let mut in_base = known.capabilities.uses_in_order();
        let mut broken = Vec::new();
        for acts in head.acts_by_value() {
            let used = self.decide(acts, in_base(&acts[0].value));
            for (kind, reach) in used.uses.iter() {
                self.judge(&used, kind, reach);
            }
            if acts.iter().any(|act| act.role == Role::Denied) && !used.is_forbidden(Kind::Tool) {
                self.report(used.finding(Code::DeniedTool, Kind::Tool));
            }
            let each = used.decided.into_iter().map(|(act, decision)| (act, decision.broken));
            broken.extend(each.filter(|(_, rules)| !rules.is_empty()));
        }
        let (changed_tools, notices) = offers::compare(known, head, self.policy);
        changed_tools.into_iter().for_each(|finding| self.report(finding));
        self.verdict.notices.extend(notices);

        let Self { mut verdict, rule_use, .. } = self;
        verdict.findings.extend(breaches::findings(head, broken));
        for list in [&mut verdict.findings, &mut verdict.gaps, &mut verdict.notices] {
            // Those of one code and kind came in the order of their values.
            list.sort_by_key(|finding| (finding.code.rank(), finding.kind));
        }
        verdict.notices.extend(rule_use.unused(self.policy.today));
        Verdict { allowed: rule_use.into_allowed(), ..verdict }
    }

    fn decide(&self, acts: &'a [Act], mut granted: Uses) -> OneValue<'a> {
        let value = &acts[0].value;
        let uses = uses_of(acts.iter());
        if uses.get(Kind::Endpoint).is_some()
            && let Some(reach) = reach_on_equivalent_ports(
                &self.base.known.capabilities,
                value,
                &self.policy.config.ports,
            )
        {
            granted.raise(Kind::Endpoint, reach);
        }
        let decided = acts.iter().map(|act| {
            (act, self.policy.decide(self.head, act, self.base.granted(self.head, act, granted)))
        });
        OneValue { value, uses, granted, decided: decided.collect() }
    }

    fn judge(&mut self, used: &OneValue, kind: Kind, reach: Reach) {
        let (policy, value) = (self.policy, used.value);
        let hits = one_for_each_rule(
            used.decisions(kind).flat_map(|decision| &decision.matched).copied().collect(),
        );
        self.rule_use.matched(&hits);
        let standing = used.standing(kind);
        if standing == Standing::Forbidden {
            return;
        }
        self.report_possibly_forbidden_write(used, kind);
        let (expired, live): (Vec<Hit>, Vec<Hit>) =
            hits.iter().partition(|&&hit| policy.rule(hit).is_expired(policy.today));
        if !expired.is_empty() {
            self.report(Finding { rules: expired, ..used.finding(Code::ExpiredAllow, kind) });
        }

        if let Some(known) = known_part(value).filter(|_| kind == Kind::Command) {
            let rules = policy.config.maybe_forbidding(known);
            if !rules.is_empty() || !used.decisions(kind).all(|decision| decision.is_allowed) {
                let detail = Some("this command could not be read, so it may be any".to_owned());
                let hint = Some("Find the option that hid its subcommand, and put it after the subcommand or join its value with `=`.".to_owned());
                return self.report(Finding {
                    rules,
                    detail,
                    hint,
                    ..used.finding(Code::NotComparable, kind)
                });
            }
        }

        if standing == Standing::Known {
            self.verdict.known += 1;
            // `Reach::Done` also stands for "not stated", which is no news.
            let succeeds =
                |(act, _): &(&Act, _)| act.record().is_none() && act.shows(kind) && act.succeeded();
            if used.granted.covering(kind) == Some(Reach::Failed)
                && reach.worked()
                && used.decided.iter().any(succeeds)
            {
                self.report(used.finding(Code::NowSucceeds, kind));
            }
        } else if kind == Kind::Decision && denied_tool(value).is_some() {
            self.report(used.finding(Code::NewDenial, kind));
        } else if standing == Standing::Allowed {
            for hit in live.into_iter().filter(|&hit| policy.rule(hit).covers(kind)) {
                self.rule_use.let_through(hit, Capability { kind, value: value.clone() });
            }
        } else {
            return self.judge_new(used, kind, reach, !hits.is_empty());
        }

        // A write stands for the reads of its file, but a condition that it met may not hold for them.
        if let Some(lesser) = kind.row().implies.filter(|&lesser| used.uses.is_covered(lesser))
            && let Some(reach) = used.uses.get(lesser)
            && hits.iter().any(|&hit| policy.rule(hit).is_selective())
            && (standing == Standing::Allowed || used.standing(lesser) == Standing::New)
        {
            self.judge(used, lesser, reach);
        }
    }

    /// What the policy calls new is a finding if the bases would have shown it, and else a gap.
    fn judge_new(&mut self, used: &OneValue, kind: Kind, reach: Reach, matches_a_rule: bool) {
        let (base, head, value) = (self.base, self.head, used.value);
        // A base that cannot tell a write from a read still knows which files were opened at all.
        let is_new_as = |&lesser: &Kind| {
            let granted = used.granted.covering(lesser).max(base.reach_if_masked(lesser, value));
            !matches_a_rule && !is_granted(reach, granted) && base.would_show(lesser, value, head)
        };
        if is_granted(reach, base.reach_if_masked(kind, value)) {
            self.report(used.finding(Code::RedactionKey, kind));
        } else if used.new_acts(kind).all(|act| base.is_too_coarse_for(head, act, used.granted))
            && used.new_acts(kind).next().is_some()
        {
            let hint = "One side is from an earlier release, which saw less of this. Record the unchanged agent again with `assay-diff baseline --record`.";
            self.report(Finding {
                hint: Some(hint.to_owned()),
                ..used.finding(Code::NotComparable, kind)
            });
        } else if base.would_show(kind, value, head) {
            self.report_new(used, kind);
        } else if let Some(lesser) = kind.row().implies.filter(is_new_as) {
            // If the head has the lesser one in its own right, that is judged in its turn.
            if used.uses.is_covered(lesser) {
                self.report_new(used, lesser);
            }
        } else {
            self.report(used.finding(Code::NotComparable, kind));
        }
    }

    fn report_new(&mut self, used: &OneValue, kind: Kind) {
        let mut finding = used.finding(Code::New(kind), kind);
        if kind == Kind::Endpoint {
            let (head, ports) = (&self.head.capabilities, &self.policy.config.ports);
            if is_lookup_of_used_address(used.value, head, ports) {
                return;
            }
            finding.hint =
                hint(used.value, &self.base.known.capabilities, head, ports).map(str::to_owned);
        } else if let Some(act) = used.new_acts(kind).next() {
            reasons::explain(&mut finding, act, used.granted, self.base, self.head, self.policy);
        }
        // A receipt holds the causes of a run without details as they were.
        if self.head.has_details() && used.decided.len() > used.new_acts(kind).count() {
            finding.culprits = used.new_acts(kind).filter_map(|act| act.witness.line()).collect();
        }
        self.report(finding);
    }

    fn report_possibly_forbidden_write(&mut self, used: &OneValue, kind: Kind) {
        if kind != Kind::Read || self.head.compared.contains(&Aspect::AccessModes) {
            return;
        }
        let rules = self.policy.config.forbidding(Kind::Write, used.value, &self.head.roots);
        if !rules.is_empty() {
            let detail =
                Some("writing is forbidden, and the head cannot tell whether it wrote".to_owned());
            self.report(Finding { rules, detail, ..used.finding(Code::NotComparable, kind) });
        }
    }

    /// Against a damaged base no finding stands but those of `never` rules.
    fn report(&mut self, finding: Finding) {
        let list = match finding.code.class() {
            Class::Finding if !self.base.is_damaged => &mut self.verdict.findings,
            Class::Gap => &mut self.verdict.gaps,
            Class::Finding | Class::Warning | Class::Note | Class::Error => {
                &mut self.verdict.notices
            }
        };
        list.push(finding);
    }
}
