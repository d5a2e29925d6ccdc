//! Which tool call and which programs led to an act. A cause is shown in reports, and changes no verdict.

use std::collections::BTreeSet;

use super::{Act, Process, Run};
use crate::kind::Kind;
use crate::path::short_name;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "cause")]
pub struct Cause {
    /// The tools whose calls were open. Several means that their calls overlapped.
    pub tools: Vec<String>,
    /// From the outermost program to the one that acted.
    pub programs: Vec<String>,
}

impl Cause {
    /// Returns `tool shell → sh → grep`, with each name as `quote` gives it.
    pub fn chain(&self, quote: impl Fn(&str) -> String) -> String {
        let tools: Vec<_> = self.tools.iter().map(|tool| quote(tool)).collect();
        let mut links = Vec::new();
        if !tools.is_empty() {
            links.push(format!("tool {}", tools.join(" or ")));
        }
        links.extend(self.programs.iter().map(|program| quote(short_name(program))));
        links.join(" → ")
    }
}

impl Run {
    /// Returns a process's program, spelled as its capability is.
    pub fn program(&self, process: &Process) -> String {
        self.speller.spell_real(&process.program, process.known_as.as_deref())
    }

    pub fn tools_behind(&self, act: &Act) -> BTreeSet<&str> {
        let calls = act.record().into_iter().flat_map(|record| &record.calls);
        calls.map(|&call| self.calls[call].tool.as_str()).collect()
    }

    /// Returns the causes of these acts, each once, in the order in which they first happened.
    pub fn causes<'a>(&self, acts: impl Iterator<Item = &'a Act>) -> Vec<Cause> {
        let mut seen = BTreeSet::new();
        acts.filter_map(|act| self.cause(act)).filter(|cause| seen.insert(cause.clone())).collect()
    }

    /// Within a tool call, the chain leaves out the ancestors that were running before it.
    pub fn cause(&self, act: &Act) -> Option<Cause> {
        let record = act.record()?;
        let began = record.calls.iter().map(|&call| self.calls[call].start).min().unwrap_or(0);
        let started = match act.kind {
            Kind::Exec => Some(&*act.value),
            Kind::Command => act.value.split(' ').next(),
            _ => None,
        };
        let ancestry = self.processes.ancestry_since(record.process, began);
        let ancestry = ancestry.take_while(|process| started.is_none() || process.time >= began);
        let mut programs = Vec::from_iter(started.map(str::to_owned));
        programs.extend(ancestry.map(|process| self.program(process)));
        programs.reverse();
        programs.dedup_by(|later, earlier| short_name(later) == short_name(earlier));
        let tools = self.tools_behind(act).into_iter().map(str::to_owned).collect();
        Some(Cause { tools, programs }).filter(|cause| *cause != Cause::default())
    }
}
