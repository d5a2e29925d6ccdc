//! What differs between the replies of two cassettes.

use std::time::Duration;

use serde_json::json;
use similar::{DiffOp, DiffTag, TextDiff};

use super::{Change, Topic};
use crate::cassette::{Cassette, Conversation, Exchange, Turn};
use crate::run::Place;
use crate::text::clip;

/// A report shortens a longer text, so of such a reply each edit is listed by itself.
const LONGEST_WHOLE: usize = 380;
const MOST_EDITS: usize = 8;
/// How many words and spaces stand on each side of an edit.
const CONTEXT: usize = 10;

struct StoredReply {
    place: Place,
    /// What it amounts to, such as `call read_file {"path":"a"}`. Only a native turn has more.
    gist: String,
    whole: String,
}

/// With no `old`, this lists every reply.
pub fn reply_changes(old: Option<&Cassette>, new: &Cassette) -> Vec<Change> {
    let added = if old.is_some() { "is new: {}" } else { "is {}" };
    let (old, new) = (old.map(replies).unwrap_or_default(), replies(new));
    let [old_texts, new_texts] =
        [&old, &new].map(|all| Vec::from_iter(all.iter().map(|it| &*it.whole)));
    let mut changes = Vec::new();
    for (tag, old_range, new_range) in
        compared(&old_texts, &new_texts).iter().map(DiffOp::as_tag_tuple)
    {
        if tag == DiffTag::Equal {
            continue;
        }
        let mut replaced = old[old_range].iter();
        for reply in &new[new_range] {
            match replaced.next() {
                Some(earlier) => changes.extend(edits(earlier, reply)),
                None => changes.push(change(reply.place, added, [&reply.gist])),
            }
        }
        changes.extend(replaced.map(|it| change(it.place, "is gone, and was {}", [&it.gist])));
    }
    changes
}

fn change<const N: usize>(place: Place, words: &str, values: [&str; N]) -> Change {
    Change::new(Topic::ReplyChanged, format!("{place} {words}"), values)
}

/// Past its timeout, a diff is still right, only longer.
fn compared(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(old, new).ops().to_vec()
}

fn edits(old: &StoredReply, new: &StoredReply) -> Vec<Change> {
    let [was, now] =
        if old.gist == new.gist { [&old.whole, &new.whole] } else { [&old.gist, &new.gist] };
    if was.len().max(now.len()) <= LONGEST_WHOLE {
        return vec![change(new.place, "is now {}, and was {}", [now, was])];
    }
    let [old_words, new_words] =
        [was, now].map(|text| Vec::from_iter(text.split_inclusive(|c: char| !c.is_alphanumeric())));
    let groups = similar::group_diff_ops(compared(&old_words, &new_words), CONTEXT);
    if groups.len() > MOST_EDITS {
        let words = format!("differs in {} places. It is now {{}}, and was {{}}", groups.len());
        return vec![change(new.place, &words, [now, was])];
    }
    let each = groups.iter().map(|group| {
        let excerpt = |words: &[&str], range_of: fn(&DiffOp) -> std::ops::Range<usize>| {
            let pieces =
                group.iter().map(|step| match (step.tag(), words[range_of(step)].concat()) {
                    (DiffTag::Equal, same) => clip(&same, 80).into_owned(),
                    (_, edited) => edited,
                });
            String::from_iter(pieces)
        };
        let (now, was) =
            (excerpt(&new_words, DiffOp::new_range), excerpt(&old_words, DiffOp::old_range));
        change(new.place, "now has {}, where it had {}", [&now, &was])
    });
    each.collect()
}

fn replies(cassette: &Cassette) -> Vec<StoredReply> {
    let mut replies = Vec::new();
    for (conversation, own) in cassette.conversations.iter().enumerate() {
        for (turn, reply) in own.turns.iter().enumerate() {
            let (mut gist, mut whole) = (gist_of_turn(reply), as_json(reply));
            if turn == 0 {
                gist += &conditions(own);
                whole += &format!(", which starts its conversation{}", conditions(own));
            }
            replies.push(StoredReply { place: Place::Turn { conversation, turn }, gist, whole });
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

fn conditions(Conversation { when, side, .. }: &Conversation) -> String {
    let when = when.iter().map(|text| format!(", when asked {}", json!(text)));
    when.chain(side.then(|| ", on the side".to_owned())).collect()
}

fn gist_of_turn(turn: &Turn) -> String {
    let said = turn.said();
    let mut acts =
        Vec::from_iter(said.calls.iter().map(|(tool, input)| format!("call {tool} {input}")));
    for (act, _) in acts.iter_mut().zip(&turn.calls).filter(|(_, call)| !call.offered) {
        *act += ", which must not be on offer";
    }
    acts.extend((!said.text.is_empty()).then(|| format!("say {}", json!(said.text))));
    if acts.is_empty() || turn.status.is_some() { as_json(turn) } else { acts.join("; ") }
}

fn gist_of_exchange(
    Exchange { request, status, headers, json, text, base64, .. }: &Exchange,
) -> String {
    let mut parts = vec![format!("{request}: status {}", status.unwrap_or(200))];
    parts.extend(headers.iter().map(|(name, value)| format!("{name}: {value}")));
    parts.extend((!json.is_null()).then(|| json.to_string()));
    parts.extend(text.iter().chain(base64).cloned());
    parts.join(", ")
}
