//! Why a capability is new, where the lock or a rule seems to cover it.

use std::collections::BTreeSet;

use super::endpoints::lookup_hint;
use crate::config::{Hit, Rule};
use crate::kind::Kind;
use crate::policy::{Base, Decision, Policy, Subject};
use crate::run::{Act, Reach, Run};
use crate::text::visible;

/// Returns the help for whatever a base lacks that an earlier release recorded. `renew_lock` is the
/// command that writes the lock again.
pub fn old_base_help(base: &Base, renew_lock: &str) -> Option<String> {
    let help = if base.runs.is_empty() {
        let command = shown(renew_lock);
        format!(
            "The lock is old. To tell whether this is new, renew it from the unchanged agent: `{command}`"
        )
    } else {
        "The base is old. To tell whether this is new, record the unchanged agent again.".to_owned()
    };
    base.is_old.then_some(help)
}

/// Returns the help for a mode change or a signal of which only one side says which it was.
pub fn unknown_manner_help(base: &Base, renew_lock: &str) -> String {
    if base.runs.is_empty() {
        format!("Renew the lock from the unchanged agent: `{}`", shown(renew_lock))
    } else {
        "Record both with this release.".to_owned()
    }
}

/// Returns the rule that falls short of a new act, if there is one, and a hint.
pub fn why_new(
    act: &Act,
    decision: &Decision,
    base: &Base,
    head: &Run,
    policy: Policy,
) -> Option<(Option<Hit>, String)> {
    let known = &base.known.capabilities;
    if let Some(hit) = decision.too_broad {
        let Rule { line, conditions, .. } = policy.rule(hit);
        let hint = match act.manner() {
            Some(manner) if act.kind == Kind::Chmod && conditions.manners.is_empty() => {
                format!(
                    "The rule at line {line} covers no mode change. For this one, add a rule with `as = [\"{manner}\"]`."
                )
            }
            _ => format!(
                "The path is sensitive, so a wildcard does not cover it. If the rule at line {line} should, add `sensitive = true` to it."
            ),
        };
        return Some((Some(hit), hint));
    }
    if let Some(hit) = rule_for_shorter_command(act, head, policy) {
        let (line, command) = (policy.rule(hit).line, shown(&act.value));
        let cure = format!("If it should cover this one, add `\"{command}\"` to its `commands`.");
        let hint = format!("The rule at line {line} covers only a shorter command. {cure}");
        return Some((Some(hit), hint));
    }
    let ways = base.known.ways_of(act.kind, &act.value);
    let users = BTreeSet::from_iter(ways.keys().map(|way| way.user.as_str()));
    let manners: Option<BTreeSet<_>> =
        ways.iter().filter(|(_, reach)| **reach >= act.reach).map(|(way, _)| way.manner).collect();
    let hint = if let Some(user) = act.user()
        && !users.is_empty()
        && !users.contains(user)
    {
        let named = |user: &str| match user {
            "" => "the command's own process".to_owned(),
            _ => format!("`{}`", shown(user)),
        };
        let users = Vec::from_iter(users.into_iter().map(named)).join(" or ");
        format!(
            "The base grants this sensitive path only to {users}, and here {} used it.",
            named(user)
        )
    } else if let Some(manners) = manners.filter(|manners| !manners.is_empty()) {
        let known = Vec::from_iter(manners.iter().map(|manner| format!("`{manner}`"))).join(" or ");
        let full = || format!("the full {}", act.kind.row().noun);
        let here = act.manner().map_or_else(full, |manner| format!("`{manner}`"));
        format!("The base grants this only as {known}, and this is {here}.")
    } else if act.record().is_some()
        && act.kind == Kind::Read
        && known.uses(&act.value).get(Kind::Write).is_some_and(Reach::worked)
    {
        "The base wrote this file, and did not read what was in it.".to_owned()
    } else if act.kind == Kind::Endpoint {
        lookup_hint(&act.value, known, &head.capabilities, &policy.config.ports)?.to_owned()
    } else {
        return None;
    };
    Some((None, hint))
}

fn rule_for_shorter_command(act: &Act, head: &Run, policy: Policy) -> Option<Hit> {
    if act.kind != Kind::Command {
        return None;
    }
    let starts = act.value.rmatch_indices(' ').map(|(at, _)| &act.value[..at]);
    let mut matched = starts
        .flat_map(|start| policy.decide(Subject::named(act.kind, start, &head.roots)).matched);
    matched.find(|&hit| policy.rule(hit).preset.is_none())
}

/// Returns text that can stand between a hint's backticks.
fn shown(text: &str) -> String {
    visible(text).replace('`', "")
}
