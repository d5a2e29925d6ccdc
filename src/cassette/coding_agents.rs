//! Recognises the requests that a coding agent makes on its own account.

use crate::knowledge::Prompts;
use crate::model::{Message, Prompt};

pub fn is_side_call(prompt: &Prompt) -> bool {
    let starts_one = |text: &str| {
        Prompts::all(|prompts| &prompts.side_calls)
            .any(|start| text.trim_start().starts_with(start))
    };
    let mut instructions =
        prompt.system.iter().map(String::as_str).chain(prompt.user_texts().next_back());
    prompt.tools.is_empty() && instructions.any(starts_one)
}

/// Drops the messages that a sub-agent has from its parent, so that its conversation is its own.
pub fn drop_inherited(prompt: &mut Prompt) {
    let starts = Vec::from_iter(Prompts::all(|prompts| &prompts.forks));
    let task = prompt.messages.iter().rposition(|message| {
        matches!(message, Message::User(text) if starts.iter().any(|start| text.starts_with(start)))
    });
    prompt.messages.drain(..task.unwrap_or(0));
}
