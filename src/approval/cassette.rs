//! What differs between two cassettes, and above all in the requests that their replies may answer.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::replies::reply_changes;
use super::settings::setting_changes;
use super::{Change, Topic};
use crate::cassette::Cassette;
use crate::run::{PartDigest, Place, RequestDigests};
use crate::text::first_few;

/// How many parts of requests one line names.
const PARTS_SHOWN: usize = 12;
/// The keys of `recorded_under` that say how a reply is given back, and are too long to list.
const FORM_OF_REPLIES: [&str; 3] = ["accounts", "spacing", "polled"];

/// With no `old`, this describes all that a cassette has.
pub fn cassette_changes(old: Option<&Cassette>, new: &Cassette) -> Vec<Change> {
    let mut changes = reply_changes(old, new);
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
        let words = "the cassette has fewer digests of requests, or has them in another order";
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
    let mut is_no_longer_kept = false;
    for request in new.requests() {
        let earlier = earlier.get(&request.got).map_or(&[][..], Vec::as_slice);
        let same = Vec::from_iter(earlier.iter().filter(|it| asks_the_same(it, request)));
        if !same.is_empty() {
            is_no_longer_kept |= !request.kept && same.iter().all(|it| it.kept);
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
            "the replies stand as recorded under a request with a change in {}",
            recorded,
        ),
    ];
    let list = |parts: IndexSet<String>| first_few(PARTS_SHOWN, parts.into_iter()).join("; ");
    let mut changes = Vec::new();
    for (topic, words, parts) in lines.into_iter().filter(|(.., parts)| !parts.is_empty()) {
        changes.push(Change::new(topic, words, [&list(parts)]));
    }
    if is_no_longer_kept {
        let words = "the replies stand as recorded under a request that they were only kept for";
        changes.push(Change::new(Topic::RequestChanged, words, []));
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
