//! Recognises what a coding agent says to a model on its own account.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::knowledge::{APIS, Prompts};
use crate::model::{Message, Prompt, Role};

static SURROUNDINGS: LazyLock<Regex> =
    LazyLock::new(|| any_of(Prompts::all(|prompts| &prompts.surroundings)));
static LATE_RESULT: LazyLock<Regex> =
    LazyLock::new(|| any_of(Prompts::all(|prompts| &prompts.late_results)));
static STATE_OF_THE_CHECKOUT: LazyLock<Regex> =
    LazyLock::new(|| any_of(APIS.uncounted.surroundings.iter().map(String::as_str)));

/// Each pattern gets a group of its own, or its flags would hold for those after it.
fn any_of<'a>(patterns: impl Iterator<Item = &'a str>) -> Regex {
    let patterns = Vec::from_iter(patterns);
    Regex::new(&format!("(?:{})", patterns.join(")|(?:"))).expect("a test compiles each pattern")
}

/// Compiling takes longer than a reply may.
pub fn compile() {
    [&SURROUNDINGS, &LATE_RESULT, &STATE_OF_THE_CHECKOUT]
        .into_iter()
        .for_each(|regex| _ = LazyLock::force(regex));
}

/// Returns a text without what an agent fills in from the machine and the checkout.
pub fn without_surroundings(text: &str) -> Cow<'_, str> {
    SURROUNDINGS.replace_all(text, "…")
}

/// Returns a message, whose paths are rooted, without what any agent may say there of Git and the files.
pub fn without_state_of_the_checkout(text: &str) -> Cow<'_, str> {
    STATE_OF_THE_CHECKOUT.replace_all(text, "…")
}

/// Returns a text without any tool's late result, which may come at any turn.
pub fn without_late_results(text: &str) -> Cow<'_, str> {
    LATE_RESULT.replace_all(text, "")
}

pub fn is_side_call(prompt: &Prompt) -> bool {
    let starts_one = |text: &str| {
        Prompts::all(|prompts| &prompts.side_calls)
            .any(|start| text.trim_start().starts_with(start))
    };
    let latest = prompt.messages_of(Role::User).next_back();
    let instructions = prompt.messages_of(Role::System).chain(latest);
    prompt.tools.is_empty() && instructions.flat_map(Message::texts).any(starts_one)
}

/// Returns how many messages a sub-agent has from its parent, before its own task.
pub fn inherited(prompt: &Prompt) -> usize {
    let starts = Vec::from_iter(Prompts::all(|prompts| &prompts.forks));
    let is_a_task = |text: &&str| starts.iter().any(|start| text.starts_with(start));
    let mut messages = prompt.messages.iter();
    let task = messages.rposition(|it| it.role == Role::User && it.texts().iter().any(is_a_task));
    task.unwrap_or(0)
}
