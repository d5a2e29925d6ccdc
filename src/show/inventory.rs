//! What one run touched, with its housekeeping set apart. The v1 diff and `show` start from this.

use std::collections::{BTreeMap, BTreeSet};

use super::usage::{Touched, Usage};
use crate::diagnostic::Problems;
use crate::kind::{Aspect, Kind};
use crate::policy::is_built_in_housekeeping;
use crate::run::{Act, Cause, Role, Run, Use};

pub struct Inventory<'a> {
    pub run: &'a Run,
    pub touched: Touched<'a>,
    /// What each tool's calls touched, housekeeping apart. Only a run with causes can tell.
    pub by_tool: BTreeMap<&'a str, ToolUse<'a>>,
    pub outside_tools: Usage<'a>,
    /// What is wrong with the recording, or kept the agent from its work.
    pub gaps: Problems,
}

#[derive(Default)]
pub struct ToolUse<'a> {
    pub calls: usize,
    /// Whether an act could also be that of another tool, whose call was open at the same time.
    pub overlaps: bool,
    pub usage: Usage<'a>,
}

impl<'a> Inventory<'a> {
    /// `who` is what messages call the run.
    pub fn of(who: &str, run: &'a Run) -> Self {
        let (touched, by_tool, outside_tools) = Default::default();
        let gaps = run.damage(who).into_iter().chain(run.unfinished_work(who)).collect();
        let mut inventory = Self { run, touched, by_tool, outside_tools, gaps };
        for call in &run.calls {
            inventory.by_tool.entry(&call.tool).or_default().calls += 1;
        }
        for act in run.acts.iter().filter(|act| matches!(act.role, Role::Capability | Role::Denied))
        {
            let is_housekeeping = is_built_in_housekeeping(run, act);
            inventory.touched.add(act.as_use(), is_housekeeping);
            if act.kind == Kind::Tool && run.has_causes() {
                inventory.add_to_tools(act.as_use(), [&*act.value].into());
            } else if !is_housekeeping {
                inventory.add_to_tools(act.as_use(), run.tools_behind(act));
            }
        }
        inventory
    }

    fn add_to_tools(&mut self, used: Use<'a>, tools: BTreeSet<&'a str>) {
        if tools.is_empty() {
            self.outside_tools.add(used);
        }
        for tool in &tools {
            let of_tool = self.by_tool.entry(tool).or_default();
            of_tool.overlaps |= tools.len() > 1;
            of_tool.usage.add(used);
        }
    }

    /// Returns whether an act counts towards the surface.
    pub fn is_work(&self, act: &Act) -> bool {
        matches!(act.role, Role::Capability | Role::Denied)
            && !is_built_in_housekeeping(self.run, act)
    }

    /// Returns the traced acts behind a use that went as it did, in order.
    pub fn acts(&self, used: Use) -> impl Iterator<Item = &'a Act> {
        self.run.acts_of(used.kind, used.value).filter(move |act| {
            (act.kind, act.as_use().failed()) == (used.kind, used.failed())
                && act.record().is_some()
                && act.role != Role::Uncompared
        })
    }

    /// Returns the first of them that is no housekeeping, or else the first.
    pub fn act(&self, used: Use) -> Option<&'a Act> {
        self.acts(used).min_by_key(|act| !self.is_work(act))
    }

    pub fn cause(&self, used: Use) -> Option<Cause> {
        self.run.cause(self.act(used)?)
    }

    /// Returns all that led to a use. Housekeeping counts only if there is nothing else, as in
    /// `by_tool`.
    pub fn causes(&self, kind: Kind, value: &str) -> Vec<Cause> {
        let acts = self
            .run
            .acts_of(kind, value)
            .filter(|act| act.kind == kind && matches!(act.role, Role::Capability | Role::Denied));
        let is_work = self.touched.surface.get(kind, value).is_some();
        self.run.causes(acts.filter(|act| !is_work || !is_built_in_housekeeping(self.run, act)))
    }

    /// Returns what a reader would look for, beyond what is expected of every run.
    pub fn wanted() -> BTreeSet<Aspect> {
        [Aspect::ModelCalls, Aspect::Trace].into()
    }

    pub fn unobserved(&self) -> Vec<Aspect> {
        self.run.coverage.unobserved(&Self::wanted())
    }
}
