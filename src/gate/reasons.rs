//! Why a capability is new, where the lock or a rule seems to cover it.

use super::endpoints::lookup_hint;
use crate::config::Hit;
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
        let line = policy.rule(hit).line;
        let cure = format!("If the rule at line {line} should, add `sensitive = true` to it.");
        let hint = format!("The path is sensitive, so a wildcard does not cover it. {cure}");
        return Some((Some(hit), hint));
    }
    if let Some(hit) = rule_for_shorter_command(act, head, policy) {
        let (line, command) = (policy.rule(hit).line, shown(&act.value));
        let cure = format!("If it should cover this one, add `\"{command}\"` to its `commands`.");
        let hint = format!("The rule at line {line} covers only a shorter command. {cure}");
        return Some((Some(hit), hint));
    }
    let hint = if let Some(user) = act.user()
        && let Some(users) = base.known.users.get(&(act.kind, act.value.clone()))
        && !users.contains_key(user)
    {
        let named = |user: &str| match user {
            "" => "the command's own process".to_owned(),
            _ => format!("`{}`", shown(user)),
        };
        let users = Vec::from_iter(users.keys().map(|user| named(user))).join(" or ");
        format!(
            "The base grants this sensitive path only to {users}, and here {} used it.",
            named(user)
        )
    } else if act.kind == Kind::Write && decision.granted == Some(Reach::Appended) {
        "The base only appended to this file.".to_owned()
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
