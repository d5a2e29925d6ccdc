//! The programs that ran, and which started which.

use super::Process;

/// In a rule's `by`, this before a name stands for a program of that name in any folder.
pub const ANYWHERE: &str = "**/";

#[derive(Debug, Default)]
pub struct Processes {
    list: Vec<Process>,
    /// For each, the process that started its program: itself, or the one that it is a fork of.
    starters: Vec<usize>,
}

impl Processes {
    /// A parent comes before its children.
    pub fn new(list: Vec<Process>) -> Self {
        let mut starters = Vec::with_capacity(list.len());
        for process in &list {
            let is_forked_from = |&id: &usize| {
                (&list[id].program, &list[id].command) == (&process.program, &process.command)
            };
            starters.push(
                process.parent.filter(is_forked_from).map_or(process.id, |parent| starters[parent]),
            );
        }
        Self { list, starters }
    }

    pub fn get(&self, id: usize) -> &Process {
        &self.list[id]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Process> {
        self.list.iter()
    }

    /// Returns the processes that are no forks.
    pub fn starters(&self) -> impl Iterator<Item = &Process> {
        self.iter().filter(|process| self.starters[process.id] == process.id)
    }

    /// Returns the program of a process, and then each that led to it. Forks are left out.
    pub fn ancestry(&self, process: Option<usize>) -> impl Iterator<Item = &Process> {
        let starter = |id: Option<usize>| Some(&self.list[self.starters[id?]]);
        std::iter::successors(starter(process), move |process| starter(process.parent))
    }

    /// Returns the program of a process, and those of its ancestry that started at `began` or
    /// later.
    pub fn ancestry_since(
        &self,
        process: Option<usize>,
        began: u64,
    ) -> impl Iterator<Item = &Process> {
        let mut ancestry = self.ancestry(process);
        ancestry.next().into_iter().chain(ancestry.take_while(move |process| process.time >= began))
    }
}
