//! Reads a cassette, pointing at whatever is wrong with it.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::report;
use crate::cassette::{ANY_CASSETTE, CASSETTE, Cassette, MAX_CASSETTE, VERSION_1, Version1};
use crate::config::IgnoredText;
use crate::diagnostic::{NamedText, Problems, problem, unless};
use crate::document::{self, Schema};
use crate::json::{Json, Node, ParsedJson, cause_of};
use crate::text::is_a_conflict_marker;

pub fn read_cassette(file: &NamedText) -> Result<Cassette, Problems> {
    let (name, bytes) = (&file.name, file.text.as_bytes());
    if bytes.len() > MAX_CASSETTE {
        let problem = problem!(LimitExceeded, "{name} is over the limit of 64 MiB for a cassette");
        return Err(problem.help("Split the task into scenarios, or give `--pass-through` the host of the large replies.").into());
    }
    if let Some(line) = file.text.lines().position(is_a_conflict_marker) {
        let problem =
            problem!(BadCassette, "{name} has an unresolved merge conflict, at line {}", line + 1);
        return Err(problem.help("Settle it, with no key: `assay-diff baseline --keep-replies`, with the gate's own `--record` and command if it has no scenario.").help("`--live` in place of `--keep-replies` records it again. If both sides wrote turns by hand, merge those yourself.").into());
    }
    let document = ParsedJson::parse(file.source())?;
    let schema = document.root().get("schema").and_then(Node::as_str);
    let is_version_1 = schema == Some(VERSION_1);
    if let Some(newer) =
        schema.filter(|it| it.starts_with(ANY_CASSETTE) && *it != CASSETTE && !is_version_1)
    {
        return Err(
            problem!(NewerVersion, "{name} is {newer}, and this release reads {CASSETTE}").into()
        );
    }
    let violations = if is_version_1 {
        document::check_type::<Version1>(bytes)
    } else {
        document::check(Schema::Cassette, bytes)
    };
    report(&document, violations);
    check_meaning(document.root());
    unless(document.into_problems(), ())?;
    let read = if is_version_1 {
        serde_json::from_slice::<Version1>(bytes).map(Cassette::from)
    } else {
        serde_json::from_slice(bytes)
    };
    read.map_err(|error| {
        problem!(BadCassette, "{name} cannot be used: {}", cause_of(&error)).into()
    })
}

fn fault(node: Node, what: &str, help: &str) {
    node.report(|value, file| problem!(BadCassette, "{value} in {file} {what}").help(help));
}

/// Checks what the schema cannot say.
fn check_meaning(root: Node) {
    for pattern in list(root, "ignore") {
        if let Some(Err(cause)) = pattern.as_str().map(|it| IgnoredText::try_from(it.to_owned())) {
            fault(pattern, "is no regular expression", &cause);
        }
    }
    if list(root, "conversations").chain(list(root, "http")).next().is_none() {
        fault(root, "has neither conversations nor `http`", "Give it at least one reply.");
    }
    for conversation in list(root, "conversations") {
        let is_side =
            conversation.get("side").is_some_and(|side| matches!(side.json, Json::Bool(true)));
        list(conversation, "turns").for_each(|turn| check_turn(turn, is_side));
    }
    for exchange in list(root, "http") {
        if ["json", "text", "base64"].iter().filter_map(|key| exchange.optional(key)).count() > 1 {
            fault(exchange, "has more than one body", "Keep one of `json`, `text` and `base64`.");
        }
        if let Some(encoded) = exchange.get("base64")
            && encoded.as_str().is_some_and(|it| BASE64_STANDARD.decode(it).is_err())
        {
            fault(encoded, "is not base64", "For a body that is text, use `text`.");
        }
    }
}

fn check_turn(turn: Node, is_side: bool) {
    let has = |key: &str| turn.optional(key).is_some();
    let is_plain = has("text") || has("calls");
    let is_native = has("api") || has("reply") || has("status");
    let is_an_object = turn.get("reply").is_some_and(|it| matches!(it.json, Json::Object(_)));
    let help = "A plain turn has `text`, `calls` or both. A native one has `api` and `reply`.";
    if is_plain && is_native {
        fault(turn, "is both plain and native", help);
    } else if is_native && !(has("api") && has("reply")) {
        fault(turn, "lacks `api` or `reply`", help);
    } else if is_native && !is_an_object && !has("status") {
        fault(
            turn,
            "has a reply that is no object",
            "Only an error, which has a `status`, may be text or a list.",
        );
    } else if !is_plain
        && !is_native
        && matches!(turn.json, Json::Object(fields) if !fields.is_empty())
    {
        fault(turn, "has neither text nor calls", help);
    }
    if is_side && let Some(calls) = turn.get("calls") {
        let what = "belongs to a side conversation, which is offered no tools";
        fault(calls, what, "Take out `side`, or the calls.");
    }
}

fn list<'d>(parent: Node<'d>, key: &str) -> impl Iterator<Item = Node<'d>> {
    parent.get(key).and_then(Node::as_items).into_iter().flatten()
}
