//! A bundle that was read and checked, and the run that it holds.

use super::raw_run::RawRun;
use super::trace::TraceLayer;
use super::v0::{
    Category, IO_URING_NOTE, KernelLayer, PolicyLayer, RECORDER_NOTE, SdkLayer, Surface,
};
use crate::kind::{Aspect, Kind};
use crate::run::{
    Act, Coverage, Declaration, EventKind, KernelState, Member, Omitted, PolicyState, RunInfo,
    SdkState, Witness,
};
use crate::text::Word;

/// A layer is `None` if it is missing, or was not asked for.
#[derive(Debug)]
pub struct Bundle {
    pub info: RunInfo,
    pub surface: Surface,
    pub kernel: Option<KernelLayer>,
    pub policy: Option<PolicyLayer>,
    pub sdk: Option<SdkLayer>,
    pub trace: Option<TraceLayer>,
}

impl Bundle {
    pub fn into_raw_run(self, declared: Declaration) -> RawRun {
        let mut coverage = self.coverage();
        let Self { info, surface, kernel, policy, sdk, trace } = self;
        let kernel = kernel.unwrap_or_default();
        let mut listed = Vec::new();
        for category in Category::all() {
            let values = kernel.unwitnessed(&surface, category);
            listed.extend(values.map(|(raw, offset)| {
                Act::new(category.plain_kind(), raw, Witness::Surface { offset })
            }));
        }
        let should_have_events =
            info.has(Member::Kernel) && info.health.kernel.value == KernelState::Complete;
        let lacks_events =
            listed.iter().any(|act| EventKind::all().any(|event| event.plain_kind() == act.kind))
                || stated_events(&info).is_some_and(|stated| stated > kernel.events);
        coverage.seems_cut = should_have_events && lacks_events && !info.has(Member::Manifest);
        let surface_text = if listed.is_empty() { String::new() } else { surface.into_text() };

        let mut acts = Vec::from_iter(kernel.kept().map(|(raw, event)| {
            let kind =
                if event.writes == Some(true) { Kind::Write } else { event.kind.plain_kind() };
            Act::new(kind, raw, Witness::Kernel(event))
        }));
        for (tool, line) in sdk.unwrap_or_default().tools {
            acts.push(Act::new(Kind::Tool, &tool, Witness::Sdk { line }));
        }
        add_decisions(&mut acts, policy.unwrap_or_default());
        let TraceLayer { trace, acts: traced, .. } = trace.unwrap_or_default();
        acts.extend(listed.into_iter().chain(traced));
        RawRun { info, declared, coverage, trace, acts, surface_text }
    }

    /// Returns what the v0 files say that their recorder observed.
    fn coverage(&self) -> Coverage {
        let Self { info, surface, kernel, sdk, .. } = self;
        let health = &info.health;
        let own_note = health.notes.iter().find_map(|note| note.strip_prefix(RECORDER_NOTE));
        let is_watched = health.kernel.value != KernelState::Absent;
        // A layer with no opens hides no write, unless the surface has files that it lacks.
        let has_modes = kernel.as_ref().is_some_and(|layer| {
            layer.opens_without_mode == 0
                && (layer.opens > 0 || surface.values(Category::Files).len() == 0)
        });
        let omitted = match own_note {
            None => Omitted::SystemOpens,
            Some(note) if note.split(' ').any(|word| word == "reads=all") => Omitted::Nothing,
            Some(_) => Omitted::InstalledReads,
        };
        let observes = |aspect: &Aspect| match aspect {
            Aspect::AccessModes => is_watched && has_modes,
            Aspect::ExitStatus => info.lifecycle.as_ref().is_some_and(|end| end.success.is_some()),
            Aspect::Daemons
            | Aspect::Details
            | Aspect::IoUring
            | Aspect::Model
            | Aspect::ModelCalls
            | Aspect::Requests
            | Aspect::Trace => false,
            Aspect::LibraryReads => is_watched && omitted == Omitted::Nothing,
            Aspect::Policy => health.policy.value == PolicyState::Present,
            Aspect::Programs => is_watched && own_note.is_some(),
            Aspect::Sdk => health.sdk.value != SdkState::Absent && sdk.is_some(),
        };
        let unread = vec![
            (Member::Kernel, kernel.as_ref().map_or(0, |layer| layer.unread)),
            (Member::Sdk, sdk.as_ref().map_or(0, |layer| layer.unread)),
        ];
        let used_a_ring = health.notes.iter().any(|note| note.starts_with(IO_URING_NOTE));
        Coverage {
            aspects: Aspect::all().filter(observes).collect(),
            evaded: used_a_ring.then_some(Aspect::IoUring).into_iter().collect(),
            saw_mcp: self.trace.as_ref().is_some_and(|TraceLayer { trace, .. }| {
                !trace.offers.is_empty() || !trace.calls.is_empty()
            }),
            omitted,
            seems_cut: false,
            unread,
        }
    }
}

/// Returns how many kernel events a health note says that there were. Both recorders count them
/// there.
fn stated_events(info: &RunInfo) -> Option<usize> {
    let mut words = info.health.notes.iter().flat_map(|note| note.split(' '));
    words.find_map(|word| word.strip_prefix("monitor_events=")?.parse().ok())
}

/// A decision to allow or deny also shows that its tool was called.
fn add_decisions(acts: &mut Vec<Act>, policy: PolicyLayer) {
    for (decision, line) in policy.decisions {
        let act = Act::new(Kind::Decision, &decision, Witness::Policy { line });
        if let Some(("allow" | "deny", tool)) = decision.split_once(':') {
            acts.push(Act { kind: Kind::Tool, value: tool.into(), ..act.clone() });
        }
        acts.push(act);
    }
}
