//! Reads a cassette, pointing at whatever is wrong with it.

use regex::Regex;

use super::report;
use crate::cassette::{ANY_CASSETTE, CASSETTE, Cassette, MAX_CASSETTE};
use crate::diagnostic::{NamedText, Problems, problem, unless};
use crate::document::{self, Schema};
use crate::json::{Json, Node, ParsedJson, cause_of};

pub fn read_cassette(file: &NamedText) -> Result<Cassette, Problems> {
    let name = &file.name;
    if file.text.len() > MAX_CASSETTE {
        let problem = problem!(LimitExceeded, "{name} is over the limit of 64 MiB for a cassette");
        return Err(problem.help("Split the task into scenarios.").into());
    }
    let document = ParsedJson::parse(file.source())?;
    let schema = document.root().get("schema").and_then(Node::as_str);
    if let Some(newer) =
        schema.filter(|schema| schema.starts_with(ANY_CASSETTE) && *schema != CASSETTE)
    {
        return Err(
            problem!(NewerVersion, "{name} is {newer}, and this release reads {CASSETTE}").into()
        );
    }
    report(&document, document::check(Schema::Cassette, file.text.as_bytes()));
    check_meaning(document.root());
    unless(document.into_problems(), ())?;
    serde_json::from_str(&file.text).map_err(|error| {
        problem!(BadCassette, "{name} cannot be used: {}", cause_of(&error)).into()
    })
}

/// Checks what the schema cannot say.
fn check_meaning(root: Node) {
    let fault = |node: Node, what: &str, help: &str| {
        node.report(|value, file| problem!(BadCassette, "{value} in {file} {what}").help(help));
    };
    for pattern in list(root, "ignore") {
        if let Some(Err(error)) = pattern.as_str().map(Regex::new) {
            let cause = error.to_string();
            fault(pattern, "is no regular expression", cause.lines().last().unwrap_or_default());
        }
    }
    for conversation in list(root, "conversations") {
        let is_side =
            conversation.get("side").is_some_and(|side| matches!(side.json, Json::Bool(true)));
        for turn in list(conversation, "turns") {
            if turn.optional("text").is_none()
                && turn.get("text").is_some()
                && turn.get("calls").is_none()
            {
                fault(turn, "has neither text nor calls", "Give it one or both.");
            }
            if is_side && let Some(calls) = turn.get("calls") {
                let what = "belongs to a side conversation, which is offered no tools";
                fault(calls, what, "Take out `side`, or the calls.");
            }
        }
    }
    let other = root.get("other").filter(|other| matches!(other.json, Json::Object(_)));
    for (_, replies) in other.and_then(Node::members).into_iter().flatten() {
        if replies.as_items().is_some_and(|replies| replies.len() == 0) {
            fault(replies, "has no reply", "Give it one, or take it out.");
        }
    }
}

fn list<'d>(parent: Node<'d>, key: &str) -> impl Iterator<Item = Node<'d>> {
    parent.get(key).and_then(Node::as_items).into_iter().flatten()
}
