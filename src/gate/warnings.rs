//! Where the gate's silence means less than it seems to.

use std::collections::{BTreeMap, BTreeSet};

use super::{Finding, Outcome, Verdict};
use crate::config::{BlindSpot, Config, Effect, Hit, Pattern};
use crate::diagnostic::Code;
use crate::kind::{Aspect, Kind, RuleKey, Syntax};
use crate::policy::{Base, Policy, Subject};
use crate::run::{
    Coverage, Member, Run, Unobserved, Use, WORK, has_secret, parse_named_endpoint, split_root,
};
use crate::text::{Word, plural};

pub fn blind_rules(head: &Run, policy: Policy) -> Vec<Finding> {
    let config = policy.config;
    if !config.has_rules(Effect::Never) {
        return Vec::new();
    }
    let mut spots = config.blind_spots(&head.coverage, &head.speller.all);
    let warned: BTreeSet<_> = spots.iter().map(|spot| spot.hit).collect();
    spots.extend(near_misses(head, policy).into_iter().filter(|spot| !warned.contains(&spot.hit)));
    spots.extend(hidden_addresses(head, config));
    spots.extend(masked_secrets(head, config));
    spots.extend(unread_requests(head, config));
    let warnings = spots.into_iter().map(|spot| {
        let finding =
            Finding::about(Code::BlindNever, &config.pattern(spot.hit).text, spot.message(config));
        Finding { rules: vec![spot.hit], hint: Some(spot.help), ..finding }
    });
    warnings.collect()
}

/// Returns each `never` on some addresses, if the head reached a host whose address it did not
/// learn.
fn hidden_addresses(head: &Run, config: &Config) -> Vec<BlindSpot> {
    let indirect = head.records().find(|(act, record)| {
        act.kind == Kind::Endpoint
            && record.address.is_none()
            && parse_named_endpoint(&act.value).is_some_and(|(_, port)| port != 0)
    });
    let Some(host) = indirect.map(|(act, _)| &act.value) else { return Vec::new() };
    let on_addresses =
        config.patterns(Effect::Never).filter(|(_, pattern)| pattern.is_on_some_addresses());
    let spot = |(hit, _)| BlindSpot {
        hit,
        reason: format!("a proxy, the relay or a replay hides the address of {host}"),
        help: "Forbid the hosts by name too.".to_owned(),
    };
    on_addresses.map(spot).collect()
}

/// Returns each `never` on requests, if anything passed through.
fn unread_requests(head: &Run, config: &Config) -> Vec<BlindSpot> {
    let names = head.passed_through.join(", ");
    let is_blind = |(_, it): &(Hit, &Pattern)| it.key == RuleKey::Requests && !names.is_empty();
    let spot = |(hit, _)| BlindSpot {
        hit,
        reason: format!("requests are not read where they pass through: {names}"),
        help: "If any of those takes HTTP, move it from `pass_through` to `store`.".to_owned(),
    };
    config.patterns(Effect::Never).filter(is_blind).map(spot).collect()
}

/// Returns each `never` on a kind of which the head has a value with a secret's token in it.
fn masked_secrets(head: &Run, config: &Config) -> Vec<BlindSpot> {
    let masked = head.records().filter(|(act, _)| has_secret(&act.value));
    let masked = BTreeMap::from_iter(masked.map(|(act, _)| (act.kind.key(), &act.value)));
    let spot = |(hit, pattern): (Hit, &Pattern)| {
        Some(BlindSpot {
            hit,
            reason: format!("a secret is masked in {}", masked.get(&pattern.key)?),
            help: "If that value is no secret, rename the variable or the option that holds it."
                .to_owned(),
        })
    };
    config.patterns(Effect::Never).filter_map(spot).collect()
}

/// Returns, for each `never` pattern, the first file of the head that it looks meant for and does
/// not match.
fn near_misses(head: &Run, policy: Policy) -> Vec<BlindSpot> {
    let mut spots = BTreeMap::new();
    for Use { kind, value, .. } in
        head.capabilities.iter().filter(|it| it.kind.syntax() == Syntax::File)
    {
        let broken = |value: &str| policy.decide(Subject::named(kind, value, &head.roots)).broken;
        let mut note = |hits: Vec<Hit>, why: &str, help: &str| {
            for hit in hits {
                if !spots.contains_key(&hit) && broken(value).is_empty() {
                    let (reason, help) = (format!("{why} {value}"), help.to_owned());
                    spots.insert(hit, BlindSpot { hit, reason, help });
                }
            }
        };
        let stopped = policy.config.stopping_short_of(kind, value, &head.roots);
        note(stopped, "`*` stops at `/`, so it misses", "To forbid every level, end it in `/**`.");
        if !value.starts_with(['/', '<']) {
            let help = "Start it with `**/`, which matches those too.";
            note(broken(&format!("<{WORK}>/{value}")), "it misses the relative path", help);
        }
    }
    spots.into_values().collect()
}

pub fn unjudged_events(head: &Run) -> Vec<Finding> {
    let mut warnings = Vec::new();
    let listed = head.acts.iter().filter(|act| act.is_only_listed() && act.is_capability());
    let eventless = listed.filter(|act| act.kind == Kind::Read).count();
    if eventless > 0 && head.compared.contains(&Aspect::AccessModes) {
        let files = plural(eventless, "file");
        let detail = format!(
            "the head's surface has {files} without a kernel event, taken as read and not written"
        );
        warnings.push(Finding::about(Code::MissingEvents, Member::Kernel.as_str(), detail));
    }
    for &(member, count) in head.coverage.unread.iter().filter(|(_, count)| *count > 0) {
        let detail =
            format!("the head's {member} has {} that could not be judged", plural(count, "event"));
        warnings.push(Finding::about(Code::UnreadEvents, member.as_str(), detail));
    }
    warnings
}

pub fn limited_view(base: &Base, head: &Run) -> Option<Finding> {
    if !head.observed(Aspect::Trace) || head.has_causes() {
        return None;
    }
    if base.runs.is_empty() {
        let detail = "the lock is version 1, so only the v0 view was compared; `assay-diff baseline --upgrade RUN...` lifts that";
        return Some(Finding::about(Code::LimitedView, "lock", detail.to_owned()));
    }
    let detail =
        "a base has no trace, so only the v0 view was compared; record the bases again to upgrade";
    let hint = Some("Record each base with this release of `assay-diff record`.".to_owned());
    Some(Finding { hint, ..Finding::about(Code::LimitedView, "base", detail.to_owned()) })
}

/// A finding's help says this too, but the JSON has no help.
pub fn old_base(verdict: &Verdict, base: &Base) -> Option<Finding> {
    let who = if base.runs.is_empty() { "lock" } else { "base" };
    let detail = format!("the {who} is old, and may lack what the agent has always done");
    (base.is_old && verdict.outcome() != Outcome::Pass)
        .then(|| Finding::about(Code::CoarseLock, who, detail))
}

/// A lock that was written before a root was declared has that root's paths under other names.
pub fn stale_lock(verdict: &Verdict, base: &Base) -> Option<Finding> {
    let mut paths = verdict.new_capabilities().filter(|(kind, _)| kind.is_path());
    let (root, rest) = paths.find_map(|(_, value)| split_root(value))?;
    let was_absolute = || {
        verdict.removed.iter().any(|gone| gone.value.starts_with('/') && gone.value.ends_with(rest))
    };
    let uses_root = || {
        let mut values = base.known.capabilities.values();
        values.any(|(value, _)| split_root(value).is_some_and(|(used, _)| used == root))
    };
    let detail = format!("the lock seems to be older than the root `<{root}>`");
    (base.runs.is_empty() && !rest.is_empty() && was_absolute() && !uses_root())
        .then(|| Finding::about(Code::StaleLock, root, detail))
}

pub fn unobserved(base: &Base, head: &Run) -> Vec<Unobserved> {
    let evaded = base.runs.iter().flat_map(|run| &run.coverage.evaded).copied().collect();
    let aspects = base.known.capabilities.seen_with(&base.known.observed);
    let of_base = Coverage { aspects, evaded, ..Coverage::default() };
    let of_head =
        Coverage { aspects: head.capabilities.seen_with(&head.compared), ..head.coverage.clone() };
    Unobserved::between(&of_base, &of_head, &base.known.observed)
}
