//! A run as its bundle has it, and how that becomes a [`Run`].
//!
//! Settling it picks the acts that are compared, spells them, and gives each its role. After that the
//! two views differ only in how much each act tells.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::actors::actors;
use crate::kind::{Aspect, Kind};
use crate::knowledge::{Preset, coding_agents, family_of};
use crate::path::short_name;
use crate::run::{
    Act, Capabilities, Coverage, Declaration, EquivalentPorts, Processes, Reach, Role, Roots, Run,
    RunInfo, Speller, Trace, Uses, View, Witness, denied_tool, uses_of,
};
use crate::text::Word;

#[derive(Debug, Clone)]
pub struct RawRun {
    pub info: RunInfo,
    pub declared: Declaration,
    /// Of the v0 files alone.
    pub coverage: Coverage,
    pub trace: Trace,
    /// Those of the layers, then of the surface, then of the trace.
    pub acts: Vec<Act>,
    /// The text that the surface's acts point into.
    pub surface_text: String,
}

impl RawRun {
    /// Returns the fullest view that it has.
    pub fn view(&self) -> View {
        View::of(&self.trace.start.observed)
    }

    /// Frees what only a quotation would need, so that each act's spelling can take its room.
    pub fn without_quotations(mut self) -> Self {
        let nothing = Arc::<str>::default();
        self.acts.iter_mut().for_each(|act| act.raw = nothing.clone());
        Self { surface_text: String::new(), ..self }
    }

    /// Returns the run in the `wanted` view, unless it has only a lesser one.
    pub fn into_run(self, wanted: View, roots: Roots, ports: &EquivalentPorts) -> Run {
        let view = self.view().min(wanted);
        let Self { info, declared, mut coverage, mut trace, mut acts, surface_text } = self;
        let speller = Speller::new(roots, &trace);
        let mut compared = coverage.aspects.clone();
        coverage.aspects.extend(&trace.start.observed);
        coverage.evaded.extend(trace.start.cassette.as_ref().map(|_| Aspect::Model));
        let roots = match view {
            View::Full => {
                compared.extend(&trace.start.observed);
                acts.retain(|act| act.record().is_some() || act.kind.is_from_a_log());
                speller.all.clone()
            }
            View::V0 => {
                // Only `never` rules see the trace, and they need neither its offers nor its calls.
                (trace.offers, trace.calls) = Default::default();
                for act in &mut acts {
                    if let Witness::Trace { record, .. } = &mut act.witness {
                        record.calls.clear();
                        act.role = Role::Uncompared;
                    }
                }
                speller.declared.clone()
            }
        };

        for act in &mut acts {
            let value = speller.spell(act);
            if value != *act.value {
                act.value = value.into();
            }
        }
        let processes = Processes::new(std::mem::take(&mut trace.processes));
        let actors = actors(&processes);
        drop_listings_for_sandboxes(&mut acts, &actors);
        if compared.contains(&Aspect::Details) {
            acts.iter_mut().for_each(|act| name_user(act, &processes));
        }
        mark_denied_tools(&mut acts);
        // The kernel's events go back into the order of their lines. The sort keeps that of the rest.
        let line = |act: &Act| act.kernel_event().map_or(u32::MAX, |event| event.line);
        acts.sort_by(|a, b| a.value.cmp(&b.value).then_with(|| line(a).cmp(&line(b))));
        let blocked = blocked_values(&acts, ports);
        let mut capabilities = Capabilities::default();
        for on_one_value in acts.chunk_by_mut(|a, b| a.value == b.value) {
            set_aside_echoes(on_one_value);
            apply_blocks(on_one_value, &blocked);
            capabilities.push(&on_one_value[0].value, uses_of(on_one_value.iter()));
        }

        coverage.aspects = capabilities.seen_with(&coverage.aspects);
        let Trace { start, calls, offers, losses, shortfalls, .. } = trace;
        Run {
            info,
            declared,
            coverage,
            compared,
            roots,
            speller,
            capabilities,
            offers,
            frameworks: start.frameworks,
            coding_agents: agents_among(&actors),
            actors,
            processes,
            calls,
            losses,
            shortfalls,
            replay: start.cassette,
            passed_through: start.passed_through,
            acts,
            surface_text,
        }
    }
}

/// Gives an act on a sensitive path its [user](Act::user).
fn name_user(act: &mut Act, processes: &Processes) {
    if act.record().is_some()
        && act.is_sensitive()
        && let Witness::Trace { record, .. } = &mut act.witness
    {
        let children =
            processes.ancestry(record.process).filter(|process| process.parent.is_some());
        let mut names = Vec::from_iter(children.map(|process| {
            family_of(short_name(process.known_as.as_ref().unwrap_or(&process.program))).to_owned()
        }));
        names.dedup();
        names.extend(record.named_by.iter().map(|tool| format!("tool {tool}")));
        names.reverse();
        record.user = Some(names.join(" > "));
    }
}

/// Returns the presets of the coding agents that ran.
fn agents_among(actors: &[Vec<String>]) -> BTreeSet<Preset> {
    let has_run = |preset: &Preset| actors.iter().flatten().any(|name| name == preset.as_str());
    coding_agents().map(|(preset, _)| preset).filter(has_run).collect()
}

/// Drops each listing of a folder that a coding agent makes only to build its sandbox.
fn drop_listings_for_sandboxes(acts: &mut Vec<Act>, actors: &[Vec<String>]) {
    for (preset, agent) in coding_agents() {
        let Some(sandbox) = &agent.sandbox else { continue };
        let (name, helper) = (preset.to_string(), format!("{preset}-{}", sandbox.program));
        if !actors.iter().any(|names| names.contains(&helper)) {
            continue;
        }
        acts.retain(|act| {
            let is_its_own = act.record().is_some_and(|record| {
                record.named_by.is_none()
                    && record.process.is_some_and(|id| actors[id].contains(&name))
            });
            !(is_its_own
                && act.kind == Kind::Read
                && sandbox.lists.iter().any(|it| **it == *act.value))
        });
    }
}

/// A tool whose every decision was a denial is no capability.
fn mark_denied_tools(acts: &mut Vec<Act>) {
    let decisions = acts.iter().filter(|act| act.kind == Kind::Decision);
    let (denials, others): (Vec<_>, Vec<_>) =
        decisions.cloned().partition(|act| denied_tool(&act.value).is_some());
    let tool_of =
        |act: &Act| act.value.split_once(':').map_or(&*act.value, |(_, tool)| tool).to_owned();
    let granted = BTreeSet::from_iter(others.iter().map(tool_of));
    let denied = &BTreeSet::from_iter(denials.iter().map(tool_of)) - &granted;

    let mut uncalled = denied.clone();
    for act in acts.iter_mut().filter(|act| act.kind == Kind::Tool && act.is_capability()) {
        if denied.contains(&*act.value) {
            uncalled.remove(&*act.value);
            (act.role, act.reach) = (Role::Denied, Reach::Blocked);
        }
    }
    // A surface may list the denial alone.
    for denial in denials.into_iter().filter(|denial| uncalled.remove(&tool_of(denial))) {
        let (value, role, reach) = (tool_of(&denial).into(), Role::Denied, Reach::Blocked);
        acts.push(Act { kind: Kind::Tool, value, role, reach, ..denial });
    }
}

/// The surface adds only what no event shows, since an event knows better.
fn set_aside_echoes(acts: &mut [Act]) {
    let mut uses = Uses::default();
    for act in acts.iter_mut().filter(|act| act.is_capability()) {
        if act.is_only_listed() && uses.covering(act.kind).is_some() {
            act.role = Role::Incidental;
        } else {
            uses.raise(act.kind, act.reach);
        }
    }
}

/// Returns each value that enforcement stopped, with the kinds of use that it stopped.
fn blocked_values(acts: &[Act], ports: &EquivalentPorts) -> BTreeMap<String, BTreeSet<Kind>> {
    let mut blocked = BTreeMap::<_, BTreeSet<_>>::new();
    for block in acts.iter().filter(|act| act.witness.is_block()) {
        for value in ports.spellings(&block.value).chain([block.value.to_string()]) {
            blocked.entry(value).or_default().extend(block.kind.key().kinds());
        }
    }
    blocked
}

/// The recorder sees an attempt and its blocking as two events, and the surface has the attempt.
/// So a block stands for every use of its value that is not known to have succeeded.
fn apply_blocks(acts: &mut [Act], blocked: &BTreeMap<String, BTreeSet<Kind>>) {
    for &kind in blocked.get(&*acts[0].value).into_iter().flatten() {
        if !acts.iter().any(|act| act.kind == kind && act.is_capability() && act.succeeded()) {
            acts.iter_mut()
                .filter(|act| act.kind == kind)
                .for_each(|act| act.reach = Reach::Blocked);
        }
    }
}
