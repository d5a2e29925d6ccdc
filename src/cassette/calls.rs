//! Pairs each result in a request with its call.

use std::fmt;

use super::threads::Threads;
use crate::model::{Prompt, Role};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CallName {
    /// Empty if the result answers no call that is known.
    pub tool: String,
    /// Counts the calls of the request from 1, or else those of its reply.
    number: usize,
    pub place_in_reply: usize,
}

pub struct Pairing {
    /// For each message that is a result, its call.
    pub calls: Vec<Option<CallName>>,
    /// A call that has no result.
    pub unanswered: Option<CallName>,
}

/// `kept` is the reply whose calls the request must answer without repeating them, since the
/// provider keeps the conversation.
pub fn pair(prompt: &Prompt, threads: &Threads, kept: Option<usize>) -> Pairing {
    let name =
        |tool: &str, number, place_in_reply| CallName { tool: tool.into(), number, place_in_reply };
    let of_kept = kept.into_iter().flat_map(|reply| threads.calls_of(reply)).enumerate();
    let mut open = Vec::from_iter(of_kept.map(|(place, call)| {
        (Vec::from_iter(call.ids.iter().map(String::as_str)), name(&call.tool, place + 1, place))
    }));
    let mut count = open.len();
    let mut calls = Vec::new();
    for message in &prompt.messages {
        if message.role == Role::Assistant {
            for (place, (id, tool)) in message.calls(prompt.api).iter().enumerate() {
                count += 1;
                open.push((Vec::from_iter(id.as_deref()), name(tool, count, place)));
            }
        }
        let Role::Result { call_id, tool, .. } = &message.role else {
            calls.push(None);
            continue;
        };
        let is_answered = |(ids, call): &(Vec<&str>, CallName)| match call_id.as_deref() {
            Some(id) if !ids.is_empty() => ids.contains(&id),
            _ => tool.as_ref().is_none_or(|tool| *tool == call.tool),
        };
        let given_earlier = || {
            let id = call_id.as_ref()?;
            let mut given = threads.calls_of(threads.with_id(id)?).iter().enumerate();
            let (place, call) = given.find(|(_, call)| call.ids.contains(id))?;
            Some(name(&call.tool, place + 1, place))
        };
        let call = open.iter().position(is_answered).map(|index| open.remove(index).1);
        calls.push(Some(call.or_else(given_earlier).unwrap_or(name("", 0, usize::MAX))));
    }
    Pairing { calls, unanswered: open.into_iter().next().map(|(_, call)| call) }
}

impl fmt::Display for CallName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tool.as_str() {
            "" => f.write_str("an unknown call"),
            tool => write!(f, "{tool}, call {}", self.number),
        }
    }
}
