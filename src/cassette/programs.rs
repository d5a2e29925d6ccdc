//! The programs of a run, as far as they say who asks the model and whether a tool call failed.

use std::collections::{HashMap, HashSet};

use crate::json::Verbatim;

#[derive(Default)]
pub struct Programs {
    all: Vec<Program>,
    /// The program that each process runs, or was forked from.
    current: HashMap<u32, usize>,
    /// The processes that run a known coding agent, with the name of its program.
    coding_agents: HashMap<u32, &'static str>,
}

struct Program {
    pid: u32,
    parent: Option<usize>,
    is_shell: bool,
    /// Its arguments, and the last of them, as [`letters`].
    arguments: String,
    last_argument: String,
    has_failed: bool,
}

/// What a process has begun to run.
pub struct Started<'a> {
    pub arguments: &'a [String],
    pub is_shell: bool,
    pub coding_agent: Option<&'static str>,
}

/// Returns the letters and digits of a command, which survive any quoting.
fn letters(text: &str) -> String {
    let unescaped = text.replace("\\n", "").replace("\\t", "");
    unescaped.chars().filter(|c| c.is_alphanumeric()).collect()
}

impl Programs {
    /// Returns how many have started so far.
    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn fork(&mut self, pid: u32, child: u32) {
        if let Some(&program) = self.current.get(&pid) {
            self.current.insert(child, program);
        }
    }

    pub fn start(&mut self, pid: u32, Started { arguments, is_shell, coding_agent }: Started) {
        let parent = self.current.insert(pid, self.all.len());
        let last_argument = letters(arguments.last().map_or("", String::as_str));
        let arguments = letters(&arguments.concat());
        self.all.push(Program {
            pid,
            parent,
            is_shell,
            arguments,
            last_argument,
            has_failed: false,
        });
        self.coding_agents.extend(coding_agent.map(|name| (pid, name)));
    }

    pub fn end(&mut self, pid: u32, has_failed: bool) {
        self.coding_agents.remove(&pid);
        // A program that started another in its own place ends as that one does.
        let mut next = self.current.remove(&pid);
        while let Some(program) = next.map(|it| &mut self.all[it]).filter(|it| it.pid == pid) {
            (program.has_failed, next) = (has_failed, program.parent);
        }
    }

    /// Returns whether a client that gives itself this name is a coding agent of the run.
    pub fn is_coding_agent(&self, user_agent: &str) -> bool {
        self.coding_agents.values().any(|name| user_agent.to_lowercase().contains(name))
    }

    /// Returns which of a reply's calls had a program that failed. `since` programs had started
    /// before it.
    ///
    /// A call's program is the outermost one whose arguments hold its input, or stand in it. Any
    /// other outermost one may be that of each call. A coding agent starts many for itself, so there
    /// only a shell with the call's command counts.
    pub fn failed_calls(
        &self,
        since: usize,
        inputs: &[&Verbatim],
        is_coding_agent: bool,
    ) -> HashSet<usize> {
        let (mut failed, mut claimed) = (HashSet::new(), HashSet::new());
        if !self.all[since..].iter().any(|program| program.has_failed) {
            return failed;
        }
        for (index, program) in self.all.iter().enumerate().skip(since) {
            if program.parent.is_some_and(|parent| claimed.contains(&parent)) {
                claimed.insert(index);
                continue;
            }
            let shared = Vec::from_iter(inputs.iter().map(|input| program.shared_with(input)));
            let most = shared.iter().copied().max().unwrap_or(0);
            if is_coding_agent && !(program.is_shell && most > 0) {
                continue;
            }
            claimed.insert(index);
            failed.extend((0..inputs.len()).filter(|&it| program.has_failed && shared[it] == most));
        }
        failed
    }
}

impl Program {
    /// Returns the length of the longest text that its arguments and an input have in common, of
    /// those that are a whole argument or a whole string.
    fn shared_with(&self, input: &Verbatim) -> usize {
        let mut longest = 0;
        input.visit_strings("", &mut |_, text| {
            let text = letters(text);
            if self.arguments.contains(&text) {
                longest = longest.max(text.len());
            } else if text.contains(&self.last_argument) {
                longest = longest.max(self.last_argument.len());
            }
        });
        longest
    }
}
