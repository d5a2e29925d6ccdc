//! The tools on offer: those that are new, and those that an MCP server now describes otherwise.

use super::Finding;
use crate::diagnostic::Code;
use crate::kind::{Aspect, Kind};
use crate::policy::Policy;
use crate::run::{Capabilities, Footprint, Run};

/// The findings, and the notices.
pub fn compare(known: &Footprint, head: &Run, policy: Policy) -> (Vec<Finding>, Vec<Finding>) {
    let (mut findings, mut notices) = (Vec::new(), Vec::new());
    for (tool, digests) in &head.offers {
        let is_called_in = |side: &Capabilities| side.uses(tool).get(Kind::Tool).is_some();
        let finding = |code| Finding::of(code, Kind::Tool, &tool.as_str().into());
        let is_allowed = || head.acts_of(Kind::Tool, tool).all(|act| policy.allows(head, act));
        match known.offers.get(tool) {
            None if !is_called_in(&head.capabilities) && !is_called_in(&known.capabilities) => {
                notices.push(finding(Code::NewOffer))
            }
            Some(before) if !before.is_empty() && !digests.is_subset(before) => {
                let list = if is_called_in(&head.capabilities) && !is_allowed() {
                    &mut findings
                } else {
                    &mut notices
                };
                list.push(finding(Code::ChangedTool));
            }
            _ => {}
        }
    }
    (findings, notices)
}

/// The notice for bases that do not say how MCP servers described their tools.
pub fn lacking_digests(known: &Footprint, head: &Run) -> Option<Finding> {
    let is_lacking = !known.observed.contains(&Aspect::Details)
        && head.offers.values().any(|digests| !digests.is_empty());
    let detail =
        "the lock or a base has no digests of its MCP tools, so a changed description would pass";
    is_lacking.then(|| Finding::about(Code::CoarseLock, "digest", detail.to_owned()))
}
