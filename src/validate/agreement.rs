//! Whether the parts of a bundle tell the same story.

use std::collections::{BTreeMap, HashSet};

use crate::bundle::Bundle;
use crate::bundle::v0::{ByCategory, Category, KernelLayer, PolicyLayer};
use crate::diagnostic::{Code, Located, Problem, Problems, Snippet, problem};
use crate::json::Node;
use crate::run::{EventKind, KernelState, LossCause, Member, PolicyState, SdkState};

/// How many disagreements of one bundle are spelled out.
const SHOWN: usize = 1000;

/// Checks the fields of one record that must agree with each other.
pub fn check_record(member: Member, record: Node) -> Option<()> {
    let contradicts = |node: Node, due: String| {
        node.report(|name, file| problem!(Contradiction, "{name} in {file} should be {due}"));
    };
    if member == Member::Manifest {
        for (key, entry) in record.get("files")?.members()? {
            if let Some(path) =
                entry.get("path").filter(|it| it.as_str().is_some_and(|it| it != key))
            {
                contradicts(path, key.to_owned());
            }
        }
    }
    if member == Member::Kernel {
        let (number, kind) = (record.get("event_type")?.as_count()?, record.get("kind")?);
        let due = EventKind::from_number(number)
            .map_or(format!("event_{number}"), |kind| kind.to_string());
        if kind.as_str()? != due {
            contradicts(kind, format!("{due}, as its `event_type` is {number}"));
        }
    }
    Some(())
}

pub fn disagreements(bundle: &Bundle) -> Problems {
    let Bundle { info, kernel, policy, sdk, .. } = bundle;
    let mut found = Found { bundle, problems: Vec::new(), unshown: 0 };
    if let Some(kernel) = kernel {
        found.check_kernel(kernel);
    }
    if let Some(policy) = policy {
        found.check_policy(policy);
    }
    if let Some(sdk) = sdk {
        found.check_absence(Member::Sdk, &info.health.sdk, SdkState::Absent, sdk.tools.len());
    }
    let mut losses = bundle.trace.iter().flat_map(|layer| &layer.trace.losses);
    if losses.any(|loss| loss.cause == LossCause::CutShort) {
        found.report(format!("{} is cut short", info.label(Member::Trace)), || None);
    }
    if found.unshown > 0 {
        found.problems.push(Problem::more(&info.name, found.unshown));
    }
    found.problems
}

struct Found<'a> {
    bundle: &'a Bundle,
    problems: Problems,
    unshown: usize,
}

impl Found<'_> {
    fn check_kernel(&mut self, kernel: &KernelLayer) {
        let Bundle { info, surface, .. } = self.bundle;
        let mut seen = ByCategory::<HashSet<&str>>::default();
        let mut events = Vec::from_iter(kernel.kept());
        events.sort_unstable_by_key(|(_, event)| event.line);
        for (value, event) in events {
            let category = Category::of(event.kind);
            // What was blocked may or may not be in the surface.
            if seen[category].insert(value) && !event.kind.is_blocked() {
                self.expect_listed(category, value, || {
                    event.snippet(&info.label(Member::Kernel), value)
                });
            }
        }
        for category in [Category::Files, Category::Endpoints, Category::Programs] {
            for (value, _) in kernel.unwitnessed(surface, category) {
                self.lacks_event(Member::Kernel, category, value);
            }
        }
        let events = kernel.kept().len();
        self.check_absence(Member::Kernel, &info.health.kernel, KernelState::Absent, events);
    }

    fn check_policy(&mut self, policy: &PolicyLayer) {
        let Bundle { info, surface, .. } = self.bundle;
        let tool_of = |(decision, line): (&'_ String, &u32)| {
            Some((decision.split_once(':')?.1.to_owned(), *line))
        };
        let tools: BTreeMap<_, _> = policy.decisions.iter().filter_map(tool_of).collect();
        for (category, values) in
            [(Category::Tools, &tools), (Category::Decisions, &policy.decisions)]
        {
            for (value, &line) in values {
                self.expect_listed(category, value, || {
                    Snippet::abridged(&info.label(Member::Policy), line, "", value, "")
                });
            }
            for value in surface.values(category).filter(|value| !values.contains_key(*value)) {
                self.lacks_event(Member::Policy, category, value);
            }
        }
        self.check_absence(Member::Policy, &info.health.policy, PolicyState::Absent, tools.len());
    }

    fn report(&mut self, message: String, at: impl FnOnce() -> Option<Snippet>) {
        match self.problems.len() {
            SHOWN => self.unshown += 1,
            _ => self.problems.push(Problem::new(Code::LayerMismatch, message).at(at())),
        }
    }

    fn expect_listed(&mut self, category: Category, value: &str, event: impl FnOnce() -> Snippet) {
        if !self.bundle.surface.contains(category, value) {
            let file = self.bundle.info.label(Member::Surface);
            let message = format!("`{category}` in {file} lacks `{value}`, which a layer has");
            self.report(message, || Some(event().label("not in the surface")));
        }
    }

    fn lacks_event(&mut self, layer: Member, category: Category, value: &str) {
        let Bundle { info, surface, .. } = self.bundle;
        let message =
            format!("{} has no event for `{value}`, which is in `{category}`", info.label(layer));
        let at = || surface.snippet(&info.label(Member::Surface), category, value);
        self.report(message, || Some(at()?.label("in no event")));
    }

    fn check_absence<S: Eq>(
        &mut self,
        layer: Member,
        state: &Located<S>,
        absent: S,
        events: usize,
    ) {
        if state.value == absent && events > 0 {
            let file = self.bundle.info.label(layer);
            let message = format!("{file} has events, but the health calls that layer absent");
            self.report(message, || Some(state.at.label("yet there are events")));
        }
    }
}
