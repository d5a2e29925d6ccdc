//! What differs between two cassettes: their replies, and the requests that those may answer.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::{Value, json};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::settings::setting_changes;
use super::{Change, Topic};
use crate::cassette::{Cassette, Exchange, Turn};
use crate::run::{PartDigest, Place, RequestDigests};
use crate::text::{boundary, first_few};

/// How many parts of requests one line names.
const PARTS_SHOWN: usize = 12;
/// The keys of `recorded_under` that say how a reply is given back, and are too long to list.
const FORM_OF_REPLIES: [&str; 3] = ["accounts", "spacing", "polled"];

/// With no `old`, this describes all that a cassette has.
pub fn cassette_changes(old: Option<&Cassette>, new: &Cassette) -> Vec<Change> {
    let mut changes = reply_changes(&old.map(replies).unwrap_or_default(), &replies(new));
    let empty = Cassette { schema: new.schema.clone(), ..Cassette::default() };
    let (old_settings, old_form) = settings_and_form(old.unwrap_or(&empty));
    let (new_settings, new_form) = settings_and_form(new);
    if changes.is_empty() && old_form != new_form {
        let words = "the replies have other token counts or other spacing";
        changes.push(Change::new(Topic::ReplyChanged, words, []));
    }
    if new.recorded_under.is_none() && old.is_none_or(|old| old.recorded_under.is_some()) {
        let words = "the cassette checks no request, so it is never stale";
        changes.push(Change::new(Topic::RuleLoosened, words, []));
    }
    changes.extend(request_changes(old, new));
    changes.extend(setting_changes(&old_settings, &new_settings));
    if changes.is_empty() && old.is_some_and(|old| old.requests() != new.requests()) {
        let words = "the cassette answers fewer requests, or has them in another order";
        changes.push(Change::new(Topic::RequestChanged, words, []));
    }
    changes
}

/// Returns every key that is neither a reply nor a digest, apart from the [form](FORM_OF_REPLIES).
fn settings_and_form(cassette: &Cassette) -> (Value, Vec<Value>) {
    let bare = Cassette { conversations: Vec::new(), http: Vec::new(), ..cassette.clone() };
    let mut settings = json!(Cassette { editor_schema: None, ..bare });
    let Some(Value::Object(under)) = settings.get_mut("recorded_under") else {
        return (settings, Vec::new());
    };
    under.remove("requests");
    let form = FORM_OF_REPLIES.iter().filter_map(|key| under.remove(*key)).collect();
    (settings, form)
}

struct StoredReply {
    place: Place,
    /// What it amounts to, such as `call read_file {"path":"a"}`.
    gist: String,
    /// All of it, as JSON.
    whole: String,
}

fn replies(cassette: &Cassette) -> Vec<StoredReply> {
    let mut replies = Vec::new();
    for (conversation, own) in cassette.conversations.iter().enumerate() {
        for (turn, reply) in own.turns.iter().enumerate() {
            let mut whole = as_json(reply);
            if turn == 0 {
                whole += &format!(" {}", json!({ "when": own.when, "side": own.side }));
            }
            let place = Place::Turn { conversation, turn };
            replies.push(StoredReply { place, gist: gist_of_turn(reply), whole });
        }
    }
    for (index, exchange) in cassette.http.iter().enumerate() {
        let (gist, whole) = (gist_of_exchange(exchange), as_json(exchange));
        replies.push(StoredReply { place: Place::Http(index), gist, whole });
    }
    replies
}

fn as_json(reply: &impl serde::Serialize) -> String {
    serde_json::to_string(reply).expect("its keys are strings")
}

fn gist_of_turn(turn: &Turn) -> String {
    let said = turn.said();
    let calls = said.calls.iter().map(|(tool, input)| format!("call {tool} {input}"));
    let text = (!said.text.is_empty()).then(|| format!("say {}", json!(said.text)));
    match Vec::from_iter(calls.chain(text)) {
        acts if acts.is_empty() => as_json(turn),
        acts => acts.join("; "),
    }
}

fn gist_of_exchange(exchange: &Exchange) -> String {
    format!("{}: {}", exchange.request, exchange.preview())
}

fn reply_changes(old: &[StoredReply], new: &[StoredReply]) -> Vec<Change> {
    let [old_texts, new_texts] =
        [old, new].map(|all| Vec::from_iter(all.iter().map(|it| &it.whole)));
    let (topic, mut changes) = (Topic::ReplyChanged, Vec::new());
    for step in capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts) {
        let (tag, old_range, new_range) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let mut replaced = old[old_range].iter();
        for reply @ StoredReply { place, .. } in &new[new_range] {
            changes.push(match replaced.next() {
                Some(earlier) => {
                    let [now, was] = telling_parts(reply, earlier);
                    Change::new(topic, format!("{place} is now {{}}, and was {{}}"), [&now, &was])
                }
                None => Change::new(topic, format!("{place} is {{}}"), [&reply.gist]),
            });
        }
        for StoredReply { place, gist, .. } in replaced {
            changes.push(Change::new(topic, format!("{place} is gone, and was {{}}"), [gist]));
        }
    }
    changes
}

/// Returns a text for each of two replies in which their first difference comes early, since a
/// report shortens a long one.
fn telling_parts(new: &StoredReply, old: &StoredReply) -> [String; 2] {
    const CONTEXT: usize = 60;
    let texts =
        if new.gist == old.gist { [&new.whole, &old.whole] } else { [&new.gist, &old.gist] };
    let shared = texts[0].bytes().zip(texts[1].bytes()).take_while(|(a, b)| a == b).count();
    texts.map(|text| {
        if shared <= 2 * CONTEXT {
            return text.clone();
        }
        let [start, end] = [CONTEXT, shared - CONTEXT].map(|offset| boundary(text, offset));
        format!("{}…{}", &text[..start], &text[end..])
    })
}

type ByReply<'a> = HashMap<Place, Vec<&'a RequestDigests>>;

fn by_reply<'a>(requests: impl IntoIterator<Item = &'a RequestDigests>) -> ByReply<'a> {
    let mut all = ByReply::new();
    requests.into_iter().for_each(|request| all.entry(request.got).or_default().push(request));
    all
}

/// Names the parts in which the requests that `new` answers differ from any that `old` did.
fn request_changes(old: Option<&Cassette>, new: &Cassette) -> Vec<Change> {
    let earlier = by_reply(old.map_or(&[][..], Cassette::requests));
    let seen_by_model = by_reply(new.requests().iter().filter(|request| !request.kept));
    let [mut kept, mut recorded, mut unchecked] = <[IndexSet<String>; 3]>::default();
    for request in new.requests() {
        let earlier = earlier.get(&request.got).map_or(&[][..], Vec::as_slice);
        if earlier.iter().any(|it| asks_the_same(it, request)) {
            continue;
        }
        let mut known = earlier.to_vec();
        if request.kept {
            known.extend(seen_by_model.get(&request.got).into_iter().flatten());
        }
        let named = |part: String| new.name_of(&part, request.got);
        let parts = if request.kept { &mut kept } else { &mut recorded };
        if request.kept || !known.is_empty() {
            parts.extend(differing_parts(request, &known).into_iter().map(named));
        }
        for (name, digest) in &request.parts {
            let left_out = words_left_out(digest);
            let before = known.iter().filter_map(|it| it.parts.get(name)).map(words_left_out).max();
            unchecked.extend((left_out > before.unwrap_or(0)).then(|| named(name.clone())));
        }
    }
    let lines = [
        (
            Topic::ReplyKept,
            "the replies answer a request that the model never saw, with a change in {}",
            kept,
        ),
        (
            Topic::RequestChanged,
            "the replies were recorded under a request with a change in {}",
            recorded,
        ),
    ];
    let list = |parts: IndexSet<String>| first_few(PARTS_SHOWN, parts.into_iter()).join("; ");
    let mut changes = Vec::new();
    for (topic, words, parts) in lines.into_iter().filter(|(.., parts)| !parts.is_empty()) {
        changes.push(Change::new(topic, words, [&list(parts)]));
    }
    if !unchecked.is_empty() {
        let words = "the cassette does not check all the text of {}";
        changes.push(Change::new(Topic::RuleLoosened, words, [&list(unchecked)]));
    }
    changes
}

fn asks_the_same(a: &RequestDigests, b: &RequestDigests) -> bool {
    (a.api, a.after, &a.parts, &a.failed) == (b.api, b.after, &b.parts, &b.failed)
}

/// Returns the names of the parts in which a request differs from the most similar known one.
fn differing_parts(request: &RequestDigests, known: &[&RequestDigests]) -> Vec<String> {
    let differences = known.iter().map(|other| {
        let names = IndexSet::<&String>::from_iter(request.parts.keys().chain(other.parts.keys()));
        let differs = |name: &&String| {
            request.parts.get(*name) != other.parts.get(*name)
                || request.failed.contains(name) != other.failed.contains(name)
        };
        let mut names = Vec::from_iter(names.into_iter().filter(differs).cloned());
        names.extend((request.api != other.api).then(|| "the API".to_owned()));
        names.extend((request.after != other.after).then(|| "the turn before".to_owned()));
        names
    });
    differences.min_by_key(Vec::len).unwrap_or_else(|| vec!["every part".to_owned()])
}

/// Returns how many words of a part do not count.
fn words_left_out(digest: &Option<PartDigest>) -> usize {
    match digest {
        Some(digest) if digest.readings.is_empty() => usize::MAX,
        Some(digest) => digest.varying.len(),
        None => 0,
    }
}
