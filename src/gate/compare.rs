//! Folds the decisions on the head's acts into one answer for each of its capabilities.

use std::collections::{BTreeMap, BTreeSet};

use super::endpoints::is_lookup_of_used_address;
use super::reasons::{old_base_help, unknown_manner_help, why_new};
use super::rule_use::RuleUse;
use super::{Finding, Verdict};
use crate::config::{Hit, one_for_each_rule};
use crate::diagnostic::{Class, Code};
use crate::kind::Kind;
use crate::policy::{Base, Decision, Doubt, Policy, Standing, Subject};
use crate::run::{Act, Capability, Reach, Role, Run, Uses, uses_of};

type Decided<'a> = (&'a Act, Decision);

/// Returns the findings of a run that is compared with nothing.
pub fn forbidden(run: &Run, policy: Policy) -> Vec<Finding> {
    let decided = run.acts.iter().map(|act| (act, policy.decide(Subject::of(run, act))));
    breaches(run, decided.filter(|(_, it)| it.standing == Standing::Forbidden).collect())
}

/// Returns one finding for each capability among some forbidden acts.
fn breaches(run: &Run, mut forbidden: Vec<Decided>) -> Vec<Finding> {
    // A write stands for the reads of its file, unless a trace says more of those.
    forbidden.retain(|(act, _)| {
        act.record().is_some() || !run.capabilities.uses(&act.value).is_covered(act.kind)
    });
    // An act that is forbidden as it was named needs no second finding under its real path.
    let compared = forbidden.iter().filter(|(act, _)| act.role != Role::Uncompared);
    let named = BTreeSet::from_iter(compared.map(|(act, _)| run.roots.unrooted(&act.value)));
    let mut by_capability = BTreeMap::<_, Vec<_>>::new();
    for (act, decision) in forbidden {
        if act.role != Role::Uncompared || !named.contains(&*act.raw) {
            by_capability.entry((act.kind, &act.value)).or_default().push((act, decision.broken));
        }
    }
    let each = by_capability.into_iter().map(|((kind, value), breaches)| {
        let (acts, broken): (Vec<_>, Vec<_>) = breaches.into_iter().unzip();
        let culprits = culprits(run, &acts, run.acts_of(kind, value).count());
        Finding {
            rules: one_for_each_rule(broken.concat()),
            ..Finding::weighed(Code::Never, kind, value, culprits, run)
        }
    });
    each.collect()
}

/// Returns the lines of the acts that a finding is about, or none if it is about all `total` acts.
fn culprits(run: &Run, acts: &[&Act], total: usize) -> Box<[u32]> {
    if !run.has_causes() || acts.len() == total {
        return Box::default();
    }
    let mut lines = Box::from_iter(acts.iter().filter_map(|act| act.witness.line()));
    lines.sort_unstable();
    lines
}

/// Returns a verdict with all that the head's capabilities and offers give rise to.
pub fn compare(base: &Base, head: &Run, policy: Policy, renew_lock: &str) -> Verdict {
    let (verdict, rule_use) = (Verdict::default(), RuleUse::new(policy.config));
    let old_base_help = old_base_help(base, renew_lock);
    let mut fold = Fold { base, head, policy, renew_lock, old_base_help, verdict, rule_use };
    let mut forbidden = Vec::new();
    for acts in head.acts_by_value() {
        let decided = acts.iter().map(|act| (act, policy.decide(Subject::of(head, act))));
        let one = OneValue { uses: uses_of(acts.iter()), decided: decided.collect() };
        for (kind, _) in one.uses.iter() {
            fold.judge(&one, kind);
        }
        if acts.iter().any(|act| act.role == Role::Denied) && !one.is_forbidden(Kind::Tool) {
            fold.report(Finding::of(Code::DeniedTool, Kind::Tool, &acts[0].value));
        }
        forbidden
            .extend(one.decided.into_iter().filter(|(_, it)| it.standing == Standing::Forbidden));
    }
    fold.judge_offers();

    let Fold { mut verdict, rule_use, .. } = fold;
    verdict.findings.extend(breaches(head, forbidden));
    for list in [&mut verdict.gaps, &mut verdict.notices] {
        list.sort_by_key(|finding| (finding.code.rank(), finding.kind));
    }
    verdict.notices.extend(rule_use.unused(policy.today));
    Verdict { allowed: rule_use.into_allowed(), ..verdict }
}

/// All that the head did to one value.
struct OneValue<'a> {
    uses: Uses,
    decided: Vec<Decided<'a>>,
}

impl<'a> OneValue<'a> {
    fn is_forbidden(&self, kind: Kind) -> bool {
        self.decided.iter().any(|(act, it)| act.kind == kind && it.standing == Standing::Forbidden)
    }

    /// Returns the acts that make up one capability.
    fn acts(&self, kind: Kind) -> impl Iterator<Item = &Decided<'a>> {
        self.decided.iter().filter(move |(act, _)| act.kind == kind && act.is_capability())
    }

    /// Returns the lines of those acts of a capability whose decisions give rise to a finding.
    fn culprits(&self, head: &Run, kind: Kind, is_meant: impl Fn(&Decided) -> bool) -> Box<[u32]> {
        let acts = self.acts(kind).filter(|decided| is_meant(decided)).map(|(act, _)| *act);
        culprits(head, &Vec::from_iter(acts), self.decided.len())
    }

    /// Returns how a capability stands: as its most serious act does. It stays known if only
    /// housekeeping goes further, and rules allow it only if they allow each of its acts.
    fn standing(&self, kind: Kind) -> Standing {
        let work = self.acts(kind).filter(|(_, decision)| !decision.is_housekeeping);
        let of_work = work.map(|(_, decision)| decision.standing).max();
        let is_partly_allowed = || self.acts(kind).any(|(_, it)| it.allowed_by.is_empty());
        match self.acts(kind).map(|(_, decision)| decision.standing).max() {
            _ if self.is_forbidden(kind) => Standing::Forbidden,
            Some(Standing::Allowed) if of_work == Some(Standing::Known) => Standing::Known,
            Some(Standing::Allowed) if is_partly_allowed() => Standing::New(kind),
            most_serious => most_serious.unwrap_or(Standing::Known),
        }
    }

    /// Returns the rules in one list of the decisions on a capability's acts, each once.
    fn rules(&self, kind: Kind, list: fn(&Decision) -> &Vec<Hit>) -> Vec<Hit> {
        one_for_each_rule(
            self.acts(kind).flat_map(|(_, decision)| list(decision)).copied().collect(),
        )
    }
}

struct Fold<'a> {
    base: &'a Base<'a>,
    head: &'a Run,
    policy: Policy<'a>,
    renew_lock: &'a str,
    old_base_help: Option<String>,
    verdict: Verdict,
    rule_use: RuleUse<'a>,
}

impl Fold<'_> {
    fn judge(&mut self, one: &OneValue, kind: Kind) {
        let (value, standing) = (&one.decided[0].0.value, one.standing(kind));
        let head = self.head;
        let finding = |code| Finding {
            culprits: one.culprits(head, kind, |(_, it)| it.standing == standing),
            ..Finding::of(code, kind, value)
        };
        let matched = one.rules(kind, |decision| &decision.matched);
        self.rule_use.matched(&matched);
        if standing == Standing::Forbidden {
            return;
        }
        let may_break = one.rules(kind, |decision| &decision.may_break);
        if kind == Kind::Read && !may_break.is_empty() {
            let detail =
                Some("writing is forbidden, and the head cannot tell whether it wrote".to_owned());
            self.report(Finding {
                rules: may_break.clone(),
                detail,
                culprits: one.culprits(head, kind, |(_, it)| !it.may_break.is_empty()),
                ..finding(Code::NotComparable)
            });
        }
        let rules = one.rules(kind, |decision| &decision.expired);
        if !rules.is_empty() {
            let culprits = one.culprits(head, kind, |(_, it)| !it.expired.is_empty());
            let expired = Finding::weighed(Code::ExpiredAllow, kind, value, culprits, head);
            self.report(Finding { rules, ..expired });
        }
        match standing {
            Standing::Known => {
                self.verdict.known += 1;
                let now_succeeds = |(act, decision): &Decided| {
                    (decision.standing, decision.granted) == (standing, Some(Reach::Failed))
                        && act.succeeded()
                };
                if one.acts(kind).any(now_succeeds) {
                    let culprits = one.culprits(head, kind, now_succeeds);
                    self.report(Finding { culprits, ..finding(Code::NowSucceeds) });
                }
            }
            Standing::Allowed | Standing::Expired => {
                for hit in one.rules(kind, |decision| &decision.allowed_by) {
                    self.rule_use.let_through(hit, Capability { kind, value: value.clone() });
                }
            }
            Standing::Denied => self.report(finding(Code::NewDenial)),
            Standing::Unclear(Doubt::RedactionKey) => self.report(finding(Code::RedactionKey)),
            Standing::Unclear(Doubt::Unobserved) => self.report(finding(Code::NotComparable)),
            Standing::Unclear(Doubt::UnknownManner) => {
                let noun = kind.row().noun;
                let detail =
                    Some(format!("an earlier release did not record which {noun} this was"));
                let hint = Some(unknown_manner_help(self.base, self.renew_lock));
                self.report(Finding { detail, hint, ..finding(Code::NotComparable) });
            }
            Standing::Unclear(Doubt::UnreadableCommand) => {
                let detail = Some("this command could not be read, so it may be any".to_owned());
                let hint = Some("Find the option that hid its subcommand, and put it after the subcommand or join its value with `=`.".to_owned());
                self.report(Finding {
                    rules: may_break,
                    detail,
                    hint,
                    ..finding(Code::NotComparable)
                });
            }
            // If the head has the lesser kind in its own right, that is judged in its turn.
            Standing::New(lesser) if lesser != kind && !one.uses.is_covered(lesser) => {}
            Standing::New(new) => self.report_new(one, new),
            Standing::Forbidden => {}
        }

        // A write stands for the reads of its file, but a condition that it met may not hold for them.
        if let Some(lesser) = kind.row().implies
            && standing <= Standing::Expired
            && one.uses.is_covered(lesser)
            && one.uses.get(lesser).is_some()
            && matched.iter().any(|&hit| self.policy.rule(hit).is_selective())
            && (standing != Standing::Known || one.standing(lesser) > Standing::Expired)
        {
            self.judge(one, lesser);
        }
    }

    fn report_new(&mut self, one: &OneValue, kind: Kind) {
        let (head, value) = (self.head, &one.decided[0].0.value);
        if kind == Kind::Endpoint
            && is_lookup_of_used_address(value, &head.capabilities, &self.policy.config.ports)
        {
            return;
        }
        let is_new = |(_, it): &Decided| matches!(it.standing, Standing::New(_));
        let culprits = one.culprits(head, kind, is_new);
        // The hint speaks of the act that the reports point at.
        let shown = one.acts(kind).filter(|it| is_new(it)).min_by_key(|(act, _)| !act.succeeded());
        let reason = shown.and_then(|(act, it)| why_new(act, it, self.base, head, self.policy));
        let (rule, reason) = reason.unzip();
        let hint = reason
            .into_iter()
            .chain(self.old_base_help.clone())
            .reduce(|one, other| one + " " + &other);
        let finding = Finding::weighed(Code::New(kind), kind, value, culprits, head);
        self.report(Finding { rules: Vec::from_iter(rule.flatten()), hint, ..finding });
    }

    /// Reports the tools that are newly on offer, and those that an MCP server now describes
    /// otherwise.
    fn judge_offers(&mut self) {
        let (head, known) = (self.head, self.base.known);
        for (tool, digests) in &head.offers {
            let [is_called, was_called] = [&head.capabilities, &known.capabilities]
                .map(|side| side.uses(tool).get(Kind::Tool).is_some());
            let notice = |code| Finding::of(code, Kind::Tool, &tool.as_str().into());
            let Some(before) = known.offers.get(tool) else {
                self.verdict
                    .notices
                    .extend((!is_called && !was_called).then(|| notice(Code::NewOffer)));
                continue;
            };
            // A base with no digest has the tool from a model's request alone, unless it is old.
            if digests.is_subset(before) || (before.is_empty() && !self.base.is_old) {
                continue;
            }
            let needs_a_rule =
                |act| self.policy.decide(Subject::of(head, act)).allowed_by.is_empty();
            if is_called && head.acts_of(Kind::Tool, tool).any(needs_a_rule) {
                let changed = Finding::weighed(
                    Code::ChangedTool,
                    Kind::Tool,
                    &tool.as_str().into(),
                    Box::default(),
                    head,
                );
                self.report(Finding { hint: self.old_base_help.clone(), ..changed });
            } else if !before.is_empty() {
                self.verdict.notices.push(notice(Code::ChangedTool));
            }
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
