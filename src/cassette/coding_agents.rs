//! What Claude Code, Codex, Gemini CLI and opencode say to a model on their own account.

use super::prompt::{Message, Prompt};

/// What they fill in from the machine and the checkout. None of it is the agent's own doing.
///
/// These apply to any agent's prompt, so each holds enough of its context to match nothing else.
pub const SURROUNDINGS: &[&str] = &[
    // Claude Code
    r"x-anthropic-billing-header: .*",
    r"(?s)# gitStatus\nThis is the git status .*?</system-reminder>",
    r" - Platform: \w+\n - Shell: .*\n - OS Version: .*",
    r"\.claude/projects/[^/\s]+",
    // Its sandbox lists only the paths that are there. What it lets through is judged anyway.
    r#"Filesystem: \{"read":\{"denyOnly":.*"#,
    // Codex. Its permission profile names the writable roots again, in a fixed order.
    r"<shell>\w+</shell>\n *<current_date>[0-9-]+</current_date>\n *<timezone>[^<]*</timezone>",
    r"The writable roots? (?:are|is) `.*`\.\n</permissions instructions>",
    r#"(?:<entry access="read"><path>[^<]*/\.git(?:/[^<]*)?</path></entry>)+"#,
    // Gemini CLI
    r"Today's date is .* \(formatted according to the user's locale\)\.\nMy operating system is: \w+",
    r"Showing up to [0-9]+ items \(files \+ folders\)\..*\n\n.*/(?:\n[│ ]*[├└]───.*)*",
    r"\.gemini/tmp/[^/\s]+",
    r"<location>[^<]*/gemini-cli/bundle/",
    // opencode
    r"Be aware: OS: \w+, Shell: \w+",
    r"  Is directory a git repo: \w+\n  Platform: \w+",
];

/// What a tool gave back late. It comes as system text, at whichever turn is next.
pub const LATE_RESULTS: &[&str] = &[
    // Claude Code
    r"(?s)(?:<tools-used-before-summary>[^<]*</tools-used-before-summary>\n)?\[SYSTEM NOTIFICATION - NOT USER INPUT\]\n.*?</task-notification>",
];

/// How the task of a sub-agent begins, if the messages before it may be those of its parent.
const FORKS: &[&str] = &[
    // Claude Code
    "<fork-boilerplate>\n",
    // Codex
    "Message Type: NEW_TASK\n",
];

/// How the instructions of their side calls begin.
const SIDE_CALLS: &[&str] = &[
    // Claude Code
    "Write a short summary label describing what these tool calls",
    // Gemini CLI
    "You are a specialized Task Routing AI",
    "Analyze *only* the content and structure of your immediately preceding response",
    "You are a diagnostic agent that determines whether a conversational AI assistant is stuck",
    // opencode
    "You are a title generator.",
];

pub fn is_side_call(prompt: &Prompt) -> bool {
    let mut instructions =
        prompt.system.iter().map(String::as_str).chain(prompt.user_texts().next_back());
    prompt.tools.is_empty()
        && instructions
            .any(|text| SIDE_CALLS.iter().any(|start| text.trim_start().starts_with(start)))
}

/// Drops the messages that a sub-agent has from its parent, so that its conversation is its own.
pub fn drop_inherited(prompt: &mut Prompt) {
    let is_task = |message: &Message| matches!(message, Message::User(text) if FORKS.iter().any(|start| text.starts_with(start)));
    let task = prompt.messages.iter().rposition(is_task);
    prompt.messages.drain(..task.unwrap_or(0));
}
