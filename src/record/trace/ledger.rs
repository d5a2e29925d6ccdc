//! Keeps each act once, with its time, its process and the tool calls that it belongs to.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use super::calls::Calls;
use super::origins::MadeId;
use crate::kind::Kind;
use crate::record::event::Channel;
use crate::run::{ActRecord, Loss, LossCause, Process, Processes, TraceRecord};

/// When an act happened, by whom, and for which tool calls.
#[derive(Debug, Clone)]
pub struct Stamp {
    time: u64,
    pub process: Option<usize>,
    pub calls: Vec<usize>,
}

/// A process that has not ended.
#[derive(Clone, Default)]
struct Running {
    /// Its record, or the one that it was forked from until it acts itself.
    process: Option<usize>,
    /// The tool calls that were open when it, or an ancestor, started.
    started_in: Vec<usize>,
    /// The standard input of itself and of its ancestors, by which it may be serving calls.
    inputs: Vec<Channel>,
    /// The name of the program that its shim, or an ancestor's, is still searching for.
    sought: Option<String>,
    /// The record of the shim that has found its program, which is about to take that record.
    vacated: Option<usize>,
}

pub struct Ledger {
    pub calls: Calls,
    began: Instant,
    /// The process whose event this is.
    pid: u32,
    running: HashMap<u32, Running>,
    processes: Vec<Process>,
    /// Each act without its time. Then its first time, its place, and its file if the run made that.
    acts: HashMap<ActRecord, (u64, usize, Option<MadeId>)>,
    losses: BTreeSet<Loss>,
}

impl Ledger {
    pub fn new() -> Self {
        let (calls, running, processes, acts, losses) = Default::default();
        Self { calls, began: Instant::now(), pid: 0, running, processes, acts, losses }
    }

    pub fn now(&self) -> u64 {
        self.began.elapsed().as_micros() as u64
    }

    /// Begins an event of this process.
    pub fn turn_to(&mut self, pid: u32) {
        self.pid = pid;
    }

    pub fn is_running(&self, pid: u32) -> bool {
        self.running.contains_key(&pid)
    }

    fn current(&mut self) -> &mut Running {
        self.running.entry(self.pid).or_default()
    }

    pub fn fork(&mut self, child: u32) {
        let forked = Running { started_in: self.current_calls(), ..self.current().clone() };
        self.running.insert(child, forked);
    }

    pub fn end(&mut self) {
        let Some(ended) = self.running.remove(&self.pid) else { return };
        let is_unserved = |inbox: Channel| {
            ended.inputs.contains(&inbox)
                && !self.running.values().any(|other| other.inputs.contains(&inbox))
        };
        // A server that has gone will answer none of its calls.
        let now = self.now();
        while self.calls.end(|handle, _| handle.inbox.is_some_and(is_unserved), now) {}
    }

    pub fn exec(
        &mut self,
        program: String,
        known_as: Option<String>,
        command: Option<String>,
        script: Option<String>,
        input: Option<Channel>,
    ) {
        let running = self.current();
        running.inputs.extend(input.filter(|input| !running.inputs.contains(input)));
        let (parent, vacated) = (running.process, running.vacated.take());
        let (id, pid, time) = (self.processes.len(), self.pid, self.now());
        let process = Process { id, parent, pid, time, program, known_as, command, script };
        match vacated {
            Some(id) => {
                let Process { parent, time, .. } = self.processes[id];
                self.processes[id] = Process { id, parent, time, ..process };
                self.current().process = Some(id);
            }
            None => self.push(process),
        }
    }

    pub fn begin_search_of_shim(&mut self, name: &str) {
        self.current().sought = Some(name.to_owned());
    }

    pub fn sought_by_shim(&mut self) -> Option<String> {
        self.current().sought.clone()
    }

    /// Is called before a program of this name starts. If it is the one that the current process has
    /// been searching for, it counts as started in the shim's place.
    pub fn end_search_of_shim(&mut self, name: &str) {
        let (sought, shim) = (self.current().sought.take(), self.current().process);
        if let Some(shim) = shim
            && sought.as_deref() == Some(name)
            && self.processes[shim].pid == self.pid
        {
            let parent = self.processes[shim].parent;
            let running = self.current();
            (running.process, running.vacated) = (parent, Some(shim));
        }
    }

    fn push(&mut self, process: Process) {
        self.current().process = Some(process.id);
        self.processes.push(process);
    }

    /// Returns the current process's record. A fork gets one of its own when it first needs it.
    fn process(&mut self) -> Option<usize> {
        let known = self.current().process?;
        if self.processes[known].pid != self.pid && self.current().sought.is_none() {
            let (id, pid, time) = (self.processes.len(), self.pid, self.now());
            let forked = self.processes[known].clone();
            self.push(Process { id, parent: Some(known), pid, time, ..forked });
        }
        self.current().process
    }

    pub fn current_program(&mut self) -> Option<&Process> {
        let id = self.current().process?;
        Some(&self.processes[id])
    }

    /// Returns the programs that led to the current process, which comes last.
    pub fn current_lineage(&mut self) -> Processes {
        let ancestry = std::iter::successors(self.process(), |&id| self.processes[id].parent);
        let renumbered = |(id, known): (usize, usize)| Process {
            id,
            parent: id.checked_sub(1),
            ..self.processes[known].clone()
        };
        Processes::new(
            Vec::from_iter(ancestry).into_iter().rev().enumerate().map(renumbered).collect(),
        )
    }

    /// Returns whether the current process was started as this file, and has since become its
    /// interpreter.
    pub fn began_as(&mut self, program: &str) -> bool {
        let current = self.current().process;
        let ancestry = std::iter::successors(current, |&id| self.processes[id].parent);
        let mut own = ancestry.map(|id| &self.processes[id]).take_while(|it| it.pid == self.pid);
        own.any(|process| process.program == program)
    }

    pub fn current_calls(&mut self) -> Vec<usize> {
        let Running { started_in, inputs, .. } = self.running.entry(self.pid).or_default();
        self.calls.behind(started_in, inputs)
    }

    pub fn stamp(&mut self) -> Stamp {
        Stamp { process: self.process(), time: self.now(), calls: self.current_calls() }
    }

    pub fn add(&mut self, act: ActRecord, made: Option<MadeId>) {
        let stamp = if matches!(act.kind, Kind::Exec | Kind::Command) {
            // Starting a program is the act of the one that it replaces, or was forked from.
            Stamp { process: self.current().process, time: self.now(), calls: self.current_calls() }
        } else {
            self.stamp()
        };
        self.add_stamped(act, made, &stamp);
    }

    pub fn add_stamped(&mut self, act: ActRecord, made: Option<MadeId>, stamp: &Stamp) {
        let act = ActRecord { process: stamp.process, calls: stamp.calls.clone(), ..act };
        let first = (stamp.time, self.acts.len(), made);
        let (_, _, kept) = self.acts.entry(act).or_insert(first);
        // A file that is made again ends as its last making does. One that was ever not the run's own stays so.
        *kept = kept.and(made);
    }

    pub fn lose(&mut self, cause: LossCause) {
        let process = self.process();
        self.lose_in(process, cause);
    }

    pub fn lose_in(&mut self, process: Option<usize>, cause: LossCause) {
        self.losses.insert(Loss { cause, process });
    }

    /// `settle` completes each act, and says whether to keep it.
    pub fn into_records(
        self,
        settle: impl Fn(&mut ActRecord, Option<MadeId>, &Calls) -> bool,
    ) -> Vec<TraceRecord> {
        let mut acts: Vec<_> = self.acts.into_iter().collect();
        acts.sort_unstable_by_key(|(_, (time, place, _))| (*time, *place));
        let acts = Vec::from_iter(acts.into_iter().filter_map(|(act, (time, _, made))| {
            let mut act = ActRecord { time, ..act };
            settle(&mut act, made, &self.calls).then_some(TraceRecord::Act(act))
        }));
        let processes = self.processes.into_iter().map(TraceRecord::Process);
        let losses = self.losses.into_iter().map(TraceRecord::Lost);
        processes.chain(self.calls.into_records()).chain(acts).chain(losses).collect()
    }
}
