//! Makes a cassette of a live run's requests and replies.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::coding_agents::{drop_inherited, is_side_call};
use super::conditions::{Conditions, Part, Scrubber, line_digest};
use super::format::{CASSETTE, Call, Cassette, Conversation, RecordedUnder, Turn, rewritten};
use super::roots::TextRoots;
use super::threads::{History, Threads};
use super::when::distinctive;
use crate::model::{Api, Prompt, Reply};
use crate::secret::Mask;

pub struct Recorder {
    /// What is kept of the cassette that this one replaces.
    settings: Cassette,
    roots: TextRoots,
    scrubber: Scrubber,
    threads: Threads<usize>,
    /// Each request, in the order in which they came.
    exchanges: Vec<Exchange>,
    others: BTreeMap<String, Vec<Value>>,
    has_lost_reply: bool,
}

struct Exchange {
    /// The one whose reply it goes on from.
    parent: Option<usize>,
    /// How many turns came before it.
    depth: usize,
    /// Without its system text, its tools' descriptions, and its messages unless it opens a conversation.
    prompt: Prompt,
    history: History,
    is_side: bool,
    conditions: Conditions,
    parts: Vec<Part>,
    /// `None` unless the model gave a whole reply.
    turn: Option<Turn>,
}

impl Recorder {
    pub fn new(replaced: Option<Cassette>, roots: TextRoots, mask: Mask) -> Self {
        let settings = replaced.unwrap_or_default();
        let scrubber = Scrubber::new(&roots, mask, &settings.ignore);
        Self {
            settings,
            roots,
            scrubber,
            threads: Threads::new(),
            exchanges: Vec::new(),
            others: BTreeMap::new(),
            has_lost_reply: false,
        }
    }

    /// Takes in a request, and returns the number by which to give it its reply.
    pub fn request(&mut self, mut prompt: Prompt) -> usize {
        drop_inherited(&mut prompt);
        let (history, is_side) = (self.threads.history(&prompt, |id| id), is_side_call(&prompt));
        let parent = if is_side { None } else { self.threads.latest(&history) };
        let earlier = parent.map(|parent| &self.exchanges[parent]);
        let (conditions, parts) =
            self.scrubber.conditions(&prompt, earlier.map(|it| &it.conditions));
        let depth = earlier.map_or(0, |it| it.depth + 1);
        log::debug!("a request to {} is turn {}; side call: {is_side}", prompt.model, depth + 1);
        (prompt.system, prompt.results) = Default::default();
        prompt.tools.iter_mut().for_each(|tool| tool.description = String::new());
        if parent.is_some() {
            prompt.messages = Vec::new();
        }
        self.exchanges.push(Exchange {
            parent,
            depth,
            prompt,
            history,
            is_side,
            conditions,
            parts,
            turn: None,
        });
        self.exchanges.len() - 1
    }

    pub fn reply(&mut self, request: usize, reply: Reply) {
        let Exchange { prompt, history, turn, .. } = &mut self.exchanges[request];
        self.threads.note(history, &reply, request);
        history.forget_replies();
        let call = |(tool, input): (String, Value)| Call {
            offered: prompt.tool(&tool).is_some(),
            tool: prompt.shortest_name(&tool),
            input,
        };
        let text = Some(reply.text).filter(|text| !text.is_empty() || reply.calls.is_empty());
        *turn = Some(Turn { text, calls: reply.calls.into_iter().map(call).collect() });
    }

    pub fn note_lost_reply(&mut self) {
        self.has_lost_reply = true;
    }

    pub fn other(&mut self, request: String, reply: Value) {
        self.others.entry(request).or_default().push(reply);
    }

    /// Returns the cassette, and whether a secret had to be taken out of it. `None` if the model
    /// never replied, or a reply could not be kept.
    pub fn finish(&self, mask: &Mask) -> Option<(Cassette, bool)> {
        let had_secret = Cell::new(false);
        let store = |text: &str| {
            let masked = mask.apply(text);
            had_secret.set(had_secret.get() || masked != text);
            self.roots.stored(&masked)
        };
        let threads = self.threads_to_keep();
        let openings = Vec::from_iter(threads.iter().map(|thread| {
            Vec::from_iter(thread[0].prompt.user_texts().map(|text| mask.apply(text).into_owned()))
        }));
        let mut conversations = Vec::new();
        for (thread, opening) in threads.iter().zip(&openings) {
            let side = thread[0].is_side;
            let rivals = threads
                .iter()
                .zip(&openings)
                .filter(|(other, theirs)| other[0].is_side == side && *theirs != opening);
            let rivals = Vec::from_iter(rivals.map(|(_, theirs)| theirs.as_slice()));
            let when = if rivals.is_empty() {
                None
            } else {
                distinctive(opening, &rivals, &self.scrubber)
            };
            let when = when.filter(|when| !when.contains("<secret:")).map(|when| store(&when));
            let turns = thread
                .iter()
                .flat_map(|exchange| &exchange.turn)
                .map(|turn| turn.rewritten(&store));
            conversations.push(Conversation { when, side, turns: turns.collect() });
        }
        put_in_order(&mut conversations);
        let other = self.others.iter().map(|(request, replies)| {
            let mut replies = Vec::from_iter(replies.iter().map(|reply| rewritten(reply, &store)));
            while matches!(&replies[..], [.., before, last] if before == last) {
                replies.pop();
            }
            (mask.apply(request).into_owned(), replies)
        });
        let cassette = Cassette {
            schema: CASSETTE.to_owned(),
            other: other.collect(),
            recorded_under: Some(recorded_under(
                threads.iter().flatten().copied().filter(|it| !it.is_side),
                mask,
            )),
            conversations,
            ..self.settings.clone()
        };
        (!threads.is_empty() && !self.has_lost_reply).then(|| (cassette, had_secret.get()))
    }

    /// Returns, for each opening that got a reply, the longest way on from it. A retry starts a
    /// second way, and the later of two that are as long is the one that the agent took.
    fn threads_to_keep(&self) -> Vec<Vec<&Exchange>> {
        let mut opener = Vec::new();
        let mut ends = BTreeMap::<usize, &Exchange>::new();
        for (index, exchange) in self.exchanges.iter().enumerate() {
            opener.push(exchange.parent.map_or(index, |parent| opener[parent]));
            if exchange.turn.is_some()
                && ends.get(&opener[index]).is_none_or(|end| end.depth <= exchange.depth)
            {
                ends.insert(opener[index], exchange);
            }
        }
        let way_to = |end| {
            let mut way = Vec::from_iter(std::iter::successors(Some(end), |it: &&Exchange| {
                Some(&self.exchanges[it.parent?])
            }));
            way.reverse();
            way
        };
        ends.into_values().map(way_to).collect()
    }
}

/// An order that does not depend on which of two conversations happened to start first. One without
/// a `when` must come after those with one, or it would take their requests.
fn put_in_order(conversations: &mut [Conversation]) {
    let turns = conversations.iter().map(|conversation| &conversation.turns);
    let said = serde_json::to_string(&Vec::from_iter(turns)).expect("its keys are strings");
    conversations.sort_by_cached_key(|Conversation { side, when, .. }| {
        let is_delegated = when.as_ref().is_some_and(|when| said.contains(when));
        (*side, when.is_none(), is_delegated, when.clone())
    });
}

fn recorded_under<'a>(exchanges: impl Iterator<Item = &'a Exchange>, mask: &Mask) -> RecordedUnder {
    let (mut apis, mut models) = (BTreeSet::<Api>::new(), BTreeSet::new());
    let [mut tools, mut digests, mut lines] = <[BTreeSet<String>; 3]>::default();
    for Exchange { prompt, conditions, parts, .. } in exchanges {
        apis.insert(prompt.api);
        models.insert(mask.apply(&prompt.model));
        tools.extend(prompt.tools.iter().map(|tool| mask.apply(&tool.name).into_owned()));
        digests.insert(conditions.digest.clone());
        lines.extend(parts.iter().flat_map(|part| part.text.lines()).map(line_digest));
    }
    RecordedUnder {
        apis,
        model: Vec::from_iter(models).join(", "),
        tools,
        digests,
        lines: Vec::from_iter(lines).join(" "),
    }
}
