//! Why a capability is new, where the lock or a rule seems to cover it.

use super::Finding;
use super::base::Base;
use crate::kind::Kind;
use crate::policy::Policy;
use crate::run::{Act, Reach, Run, Uses, Witness};
use crate::text::visible;

/// Gives a finding the rule that no longer covers it, and a hint. `act` is the first new act behind it,
/// and `uses` how the bases used its value.
pub fn explain(
    finding: &mut Finding,
    act: &Act,
    uses: Uses,
    base: &Base,
    head: &Run,
    policy: Policy,
) {
    let shown = |text: &str| visible(text).replace('`', "");

    let shorter =
        act.value.rmatch_indices(' ').filter(|_| act.kind == Kind::Command).find_map(|(at, _)| {
            let start = Act::new(act.kind, &act.value[..at], Witness::Surface { offset: None });
            policy.allowing(head, &start).into_iter().find(|&hit| policy.rule(hit).preset.is_none())
        });
    finding.hint = Some(if let Some(hit) = policy.withheld(head, act) {
        finding.rules.push(hit);
        format!(
            "The path is sensitive, so a wildcard does not cover it. If the rule at line {} should, add `sensitive = true` to it.",
            policy.rule(hit).line
        )
    } else if let Some(hit) = shorter {
        finding.rules.push(hit);
        format!(
            "The rule at line {} covers only a shorter command. If it should cover this one, add `\"{}\"` to its `commands`.",
            policy.rule(hit).line,
            shown(&act.value)
        )
    } else if let Some(users) = base.known.users.get(&(act.kind, act.value.clone()))
        && let Some(user) = head.user(act).filter(|user| !users.contains_key(user))
    {
        let named = |user: &String| {
            if user.is_empty() {
                "the command's own process".to_owned()
            } else {
                format!("`{}`", shown(user))
            }
        };
        format!(
            "The base grants this sensitive path only to {}, and here {} used it.",
            Vec::from_iter(users.keys().map(named)).join(" or "),
            named(&user)
        )
    } else if act.kind == Kind::Write && uses.get(Kind::Write) == Some(Reach::Appended) {
        "The base only appended to this file.".to_owned()
    } else if act.kind == Kind::Read && uses.get(Kind::Write).is_some_and(Reach::worked) {
        "The base wrote this file, and did not read what was in it.".to_owned()
    } else {
        return;
    });
}
