//! One run as a tree of tool calls and programs, each with what it touched.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use super::usage::Touched;
use crate::kind::Kind;
use crate::path::short_name;
use crate::policy::is_built_in_housekeeping;
use crate::run::{Act, ActRecord, ActResult, Process, Role, Run};

/// A longer chain of programs loses its outermost ones.
const MAX_DEPTH: usize = 32;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Actor<'a> {
    /// The root. It has what no process is known to have done.
    Run,
    Call {
        id: usize,
        tool: &'a str,
    },
    /// Every process of this program and command under one parent.
    Program {
        path: String,
        command: Option<&'a str>,
    },
}

impl<'a> Actor<'a> {
    pub fn tool(&self) -> Option<&'a str> {
        if let Self::Call { tool, .. } = self { Some(tool) } else { None }
    }

    /// Returns `shell`, `grep` or `git push`
    pub fn name(&self) -> &str {
        match self {
            Self::Run => "the run",
            Self::Call { tool, .. } => tool,
            Self::Program { path, command } => command.unwrap_or(short_name(path)),
        }
    }
}

pub struct Step<'a> {
    pub actor: Actor<'a>,
    /// From its first act to its last, in microseconds. `None` without a trace.
    pub span: Option<RangeInclusive<u64>>,
    pub touched: Touched<'a>,
    /// The acts behind its touches.
    pub acts: Vec<&'a Act>,
    /// The acts that it stands for itself: calling its tool, or starting its program.
    pub own_acts: Vec<&'a Act>,
    /// For a call, whether it has an act that another call has too.
    pub overlaps: bool,
    steps: BTreeMap<Actor<'a>, Step<'a>>,
}

impl<'a> Step<'a> {
    /// Returns the root of a run's tree. Under it are the agent's own processes, and then each tool
    /// call.
    pub fn of(run: &'a Run) -> Self {
        let mut root = Self::new(Actor::Run);
        Builder::new(run).fill(&mut root);
        root
    }

    fn new(actor: Actor<'a>) -> Self {
        Self {
            actor,
            span: None,
            touched: Touched::default(),
            acts: Vec::new(),
            own_acts: Vec::new(),
            overlaps: false,
            steps: BTreeMap::new(),
        }
    }

    /// Returns them in the order in which they began.
    pub fn steps(&self) -> Vec<&Self> {
        let mut steps = Vec::from_iter(self.steps.values());
        steps.sort_by_key(|step| step.span.as_ref().map(|span| *span.start()));
        steps
    }

    /// Returns every step below this one with its depth, each before its own.
    pub fn descendants(&self) -> Vec<(usize, &Self)> {
        let mut all = Vec::new();
        for step in self.steps() {
            all.push((0, step));
            all.extend(step.descendants().into_iter().map(|(depth, below)| (depth + 1, below)));
        }
        all
    }

    /// Returns the step at the end of a path. Each one on the way was busy at `time`.
    fn descend(&mut self, path: impl IntoIterator<Item = Actor<'a>>, time: u64) -> &mut Self {
        let mut step = self;
        step.stretch(time);
        for actor in path {
            step = step.steps.entry(actor).or_insert_with_key(|actor| Self::new(actor.clone()));
            step.stretch(time);
        }
        step
    }

    fn touch(&mut self, act: &'a Act, is_housekeeping: bool) {
        self.touched.add(act.as_use(), is_housekeeping);
        self.acts.push(act);
    }

    fn stretch(&mut self, time: u64) {
        let (start, end) = self.span.take().map_or((time, time), RangeInclusive::into_inner);
        self.span = Some(start.min(time)..=end.max(time));
    }
}

struct Builder<'a> {
    run: &'a Run,
    /// The acts that started something, by their process and real value, in order.
    starts: HashMap<(Option<usize>, &'a str), Vec<&'a ActRecord>>,
}

impl<'a> Builder<'a> {
    fn new(run: &'a Run) -> Self {
        let mut starts = HashMap::<_, Vec<&ActRecord>>::new();
        for (_, record) in run.records().filter(|(_, record)| is_start(record)) {
            starts.entry((record.process, record.value.as_str())).or_default().push(record);
        }
        starts.values_mut().for_each(|records| records.sort_by_key(|record| record.time));
        Self { run, starts }
    }

    fn fill(&self, root: &mut Step<'a>) {
        let run = self.run;
        for call in &run.calls {
            for time in [call.start].into_iter().chain(call.end) {
                root.descend([self.call(call.id)], time);
            }
        }
        let mut started = HashMap::<_, Vec<&Process>>::new();
        for process in run.processes.starters() {
            for name in [&process.program].into_iter().chain(&process.command) {
                started.entry((process.parent, name.as_str())).or_default().push(process);
            }
            for path in self.paths_to(process) {
                root.descend(path, process.time);
            }
        }
        let mut called = HashMap::<_, Vec<usize>>::new();
        for call in &run.calls {
            called.entry(call.tool.as_str()).or_default().push(call.id);
        }

        for act in &run.acts {
            if let Some(calls) = called.get(&*act.value).filter(|_| act.kind == Kind::Tool) {
                // The agent's own log does not say which of the tool's calls it means.
                for &id in act.record().map_or(calls, |record| &record.calls) {
                    root.descend([self.call(id)], run.calls[id].start).own_acts.push(act);
                }
                continue;
            }
            let Some(record) = act.record() else {
                if act.role != Role::Incidental {
                    root.touch(act, false);
                }
                continue;
            };
            // A step's name would not say that its command was a dry run, so that is listed as an act.
            if is_start(record)
                && record.manner.is_none()
                && let Some(processes) = started.get(&(record.process, record.value.as_str()))
            {
                let next = processes.partition_point(|process| process.time < record.time);
                let process = processes[next.min(processes.len() - 1)];
                for path in self.paths_to(process) {
                    root.descend(path, process.time).own_acts.push(act);
                }
                continue;
            }
            let is_minor = act.role == Role::Incidental || is_built_in_housekeeping(run, act);
            for path in self.paths(record.process, &record.calls) {
                root.descend(path, record.time).touch(act, is_minor);
            }
            if record.calls.len() > 1 && !is_minor {
                for &id in &record.calls {
                    root.descend([self.call(id)], record.time).overlaps = true;
                }
            }
        }
    }

    fn paths_to(&self, process: &Process) -> Vec<Vec<Actor<'a>>> {
        self.paths(Some(process.id), self.calls_that_started(process))
    }

    fn calls_that_started(&self, process: &Process) -> &'a [usize] {
        let starts = self
            .starts
            .get(&(process.parent, process.program.as_str()))
            .map_or(&[][..], Vec::as_slice);
        let earlier = &starts[..starts.partition_point(|record| record.time <= process.time)];
        earlier.last().map_or(&[], |record| &record.calls)
    }

    fn call(&self, id: usize) -> Actor<'a> {
        Actor::Call { id, tool: &self.run.calls[id].tool }
    }

    /// Returns the way from the root to a process: through each of these calls, or else through
    /// none.
    fn paths(&self, process: Option<usize>, calls: &[usize]) -> Vec<Vec<Actor<'a>>> {
        if calls.is_empty() {
            return vec![self.programs(process, 0)];
        }
        let through = |&id: &usize| {
            [vec![self.call(id)], self.programs(process, self.run.calls[id].start)].concat()
        };
        calls.iter().map(through).collect()
    }

    /// Returns a process and its ancestors, the outermost first. Those that ran before `began` are
    /// left out.
    fn programs(&self, process: Option<usize>, began: u64) -> Vec<Actor<'a>> {
        let ancestry = self.run.processes.ancestry_since(process, began).take(MAX_DEPTH);
        let mut programs = Vec::from_iter(ancestry.map(|process| Actor::Program {
            path: self.run.program(process),
            command: process.command.as_deref(),
        }));
        programs.reverse();
        programs
    }
}

fn is_start(act: &ActRecord) -> bool {
    matches!(act.kind, Kind::Exec | Kind::Command) && act.result == ActResult::Done
}
