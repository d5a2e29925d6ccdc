//! Where an act came from. Every format takes a finding's cause and call from here.

use crate::gate::Finding;
use crate::kind::Kind;
use crate::run::{Act, Cause, Run};
use crate::text::clip;

pub struct Origin<'a> {
    pub act: &'a Act,
    pub cause: Cause,
    /// The tool calls that it belongs to. Several means that they overlapped.
    calls: Vec<usize>,
}

impl<'a> Origin<'a> {
    pub fn of_finding(finding: &Finding, head: &'a Run) -> Option<Self> {
        // Looking for the act would be wasted on a run that tells no causes.
        head.has_causes().then(|| Self::of(finding.act(head)?, head))?
    }

    pub fn of(act: &'a Act, run: &Run) -> Option<Self> {
        if let Some(record) = act.record() {
            return Some(Self { act, cause: run.cause(act)?, calls: record.calls.clone() });
        }
        // The agent's own log names only the tool, at its first call.
        let call = run.calls.iter().find(|it| act.kind == Kind::Tool && *it.tool == *act.value)?;
        let cause = Cause { tools: vec![call.tool.clone()], programs: Vec::new() };
        Some(Self { act, cause, calls: vec![call.id] })
    }

    /// Returns `call 3`, as `show` and the timeline number it.
    pub fn call(&self) -> Option<String> {
        let numbers = Vec::from_iter(self.calls.iter().map(|id| (id + 1).to_string()));
        (!numbers.is_empty()).then(|| format!("call {}", clip(&numbers.join(" or "), 60)))
    }

    /// Returns `tool shell → sh → cat (call 3)`, with the chain as `write` puts it.
    pub fn describe(&self, write: impl Fn(&Cause) -> String) -> String {
        write(&self.cause) + &String::from_iter(self.call().map(|call| format!(" ({call})")))
    }
}

/// Returns a finding's message with its severity and its origin, where it has them.
pub fn message_with_origin(finding: &Finding, head: &Run) -> String {
    let severity = finding.severity().map(|severity| format!("[{severity}] "));
    let origin = Origin::of_finding(finding, head)
        .map(|origin| format!(", by {}", origin.describe(|cause| cause.chain(str::to_owned))));
    severity.unwrap_or_default() + &finding.message() + &origin.unwrap_or_default()
}
