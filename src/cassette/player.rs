//! Answers a run from a cassette, and notes each way in which the run goes astray.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use log::debug;
use serde_json::Value;

use super::coding_agents::{drop_inherited, is_side_call};
use super::conditions::{Conditions, Part, Scrubber, line_digest};
use super::format::{Cassette, RecordedUnder, rewritten};
use super::roots::TextRoots;
use super::threads::Threads;
use crate::model::{Prompt, Reply};
use crate::secret::Mask;
use crate::text::plural;

/// Stands in each id of ours, before the numbers of its conversation and its turn.
const ID_MARK: &str = "replay";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct TurnId {
    conversation: usize,
    turn: usize,
}

pub struct Player {
    cassette: Cassette,
    roots: TextRoots,
    scrubber: Scrubber,
    threads: Threads<TurnId>,
    /// For each conversation, the conditions of each turn that was served.
    served: Vec<Vec<Conditions>>,
    /// The conversation that each opening last started, by the digest of its conditions.
    started_by: HashMap<String, usize>,
    others_served: BTreeMap<String, usize>,
    played: Played,
}

/// How a replay went. Only `new_lines` holds any text of a prompt.
#[derive(Debug, Default)]
pub struct Played {
    pub mismatches: Vec<String>,
    /// What differs from the recording, on its API.
    pub stale: BTreeSet<String>,
    pub differs_on_other_api: bool,
    /// By the name of their part.
    pub new_lines: BTreeMap<String, Vec<String>>,
}

impl Player {
    pub fn new(cassette: Cassette, roots: TextRoots, mask: Mask) -> Self {
        Self {
            scrubber: Scrubber::new(&roots, mask, &cassette.ignore),
            served: vec![Vec::new(); cassette.conversations.len()],
            cassette,
            roots,
            threads: Threads::new(),
            started_by: HashMap::new(),
            others_served: BTreeMap::new(),
            played: Played::default(),
        }
    }

    /// Returns the reply to a request, with its paths spelled out, or why there is none.
    pub fn answer(&mut self, prompt: &mut Prompt) -> Result<Reply, String> {
        drop_inherited(prompt);
        let history = self.threads.history(prompt, own_id);
        // A side call may quote the main conversation.
        let latest = if is_side_call(prompt) { None } else { self.threads.latest(&history) };
        let earlier = latest.map(|place| &self.served[place.conversation][place.turn]);
        let (conditions, parts) = self.scrubber.conditions(prompt, earlier);
        let place = match latest {
            Some(latest) => self.after(latest),
            None => self.start(prompt, &conditions),
        };
        let is_side = |place: &TurnId| self.cassette.conversations[place.conversation].side;
        if !place.as_ref().map_or(is_side_call(prompt), is_side) {
            self.check_conditions(prompt, &conditions, parts);
        }
        let place = place.inspect_err(|why| self.note_mismatch(why.clone()))?;
        let (model, tools) = (&prompt.model, plural(prompt.tools.len(), "tool"));
        let is_first_time = self.served[place.conversation].len() == place.turn;
        let again = if is_first_time { "" } else { " again, as a retry" };
        debug!("a request to {model} with {tools} gets {place}{again}");
        if is_first_time {
            self.served[place.conversation].push(conditions);
        }

        let stored = &self.cassette.conversations[place.conversation].turns[place.turn];
        let turn = stored.rewritten(&|text| self.roots.spelled_out(text));
        for call in
            turn.calls.iter().filter(|call| call.offered != prompt.tool(&call.tool).is_some())
        {
            let fault = if call.offered { "does not offer" } else { "offers, and must not" };
            self.note_mismatch(format!("{place} calls {}, which the request {fault}", call.tool));
        }
        let reply = Reply {
            ids: vec![format!("{ID_MARK}{}t{}", place.conversation, place.turn)],
            text: turn.text.unwrap_or_default(),
            calls: turn.calls.into_iter().map(|call| (call.tool, call.input)).collect(),
        };
        self.threads.note(&history, &reply, place);
        Ok(reply)
    }

    /// Returns the next stored reply to a request such as `POST /v1/embeddings`.
    pub fn other(&mut self, request: &str) -> Option<Value> {
        let replies = self.cassette.other.get(request)?;
        let served = self.others_served.entry(request.to_owned()).or_default();
        *served += 1;
        Some(rewritten(replies.get(*served - 1).or(replies.last())?, &|text| {
            self.roots.spelled_out(text)
        }))
    }

    pub fn note_mismatch(&mut self, why: String) {
        debug!("mismatch: {why}");
        if !self.played.mismatches.contains(&why) {
            self.played.mismatches.push(why);
        }
    }

    pub fn finish(&mut self) -> Played {
        let mut played = std::mem::take(&mut self.played);
        for (index, (conversation, served)) in
            self.cassette.conversations.iter().zip(&self.served).enumerate()
        {
            if !conversation.side && served.len() < conversation.turns.len() {
                let first = TurnId { conversation: index, turn: served.len() };
                debug!("mismatch: {first} was never asked for");
                played.mismatches.push(format!("{first} was never asked for"));
            }
        }
        played
    }

    fn after(&self, TurnId { conversation, turn }: TurnId) -> Result<TurnId, String> {
        let turns = self.cassette.conversations[conversation].turns.len();
        if turn + 1 == turns {
            return Err(format!(
                "conversation {} went on after its {}",
                conversation + 1,
                plural(turns, "turn")
            ));
        }
        Ok(TurnId { conversation, turn: turn + 1 })
    }

    fn start(&mut self, prompt: &Prompt, conditions: &Conditions) -> Result<TurnId, String> {
        let conversations = &self.cassette.conversations;
        let wants_side =
            is_side_call(prompt) && conversations.iter().any(|conversation| conversation.side);
        let fits =
            |&index: &usize| (conversations[index].side || !wants_side) && self.fits(index, prompt);
        let unstarted =
            (0..conversations.len()).filter(|&index| self.served[index].is_empty()).find(fits);
        // The very same opening is a retry, unless its conversation has gone on since.
        let is_repeatable =
            |&index: &usize| conversations[index].side || self.served[index].len() == 1;
        let repeated = self.started_by.get(&conditions.digest).copied().filter(is_repeatable);
        let used_again =
            || (0..conversations.len()).filter(|&index| conversations[index].side).rfind(fits);
        let Some(conversation) = unstarted.or(repeated).or_else(used_again) else {
            let offers = if prompt.tools.is_empty() {
                "no tools".to_owned()
            } else {
                plural(prompt.tools.len(), "tool")
            };
            let model = if prompt.model.is_empty() { "the model" } else { &prompt.model };
            let waiting = conversations
                .iter()
                .zip(&self.served)
                .find(|(conversation, served)| served.is_empty() && !conversation.side);
            let when = waiting
                .and_then(|(conversation, _)| conversation.when.as_ref())
                .map(|when| format!("; the next one has the `when` {when:?}"));
            return Err(format!(
                "at a first turn, no conversation is left that fits a request to {model} with {offers}{}",
                when.unwrap_or_default()
            ));
        };
        self.started_by.insert(conditions.digest.clone(), conversation);
        Ok(TurnId { conversation, turn: 0 })
    }

    fn fits(&self, index: usize, prompt: &Prompt) -> bool {
        let conversation = &self.cassette.conversations[index];
        let needs_tools =
            || conversation.turns.iter().flat_map(|turn| &turn.calls).any(|call| call.offered);
        let suits_tools = if prompt.tools.is_empty() { !needs_tools() } else { !conversation.side };
        let when = conversation.when.as_ref().map(|when| self.roots.spelled_out(when));
        let has_when = when.is_none_or(|when| prompt.user_texts().any(|text| text.contains(&when)));
        debug!("conversation {}: tools fit: {suits_tools}, `when` fits: {has_when}", index + 1);
        suits_tools && has_when
    }

    /// `parts` is empty if these conditions were checked at an earlier turn.
    fn check_conditions(&mut self, prompt: &Prompt, conditions: &Conditions, parts: Vec<Part>) {
        let Some(RecordedUnder { apis, model, tools, digests, lines }) =
            &self.cassette.recorded_under
        else {
            return;
        };
        if parts.is_empty() || digests.contains(&conditions.digest) {
            return;
        }
        let Played { stale, new_lines, differs_on_other_api, .. } = &mut self.played;
        if !apis.contains(&prompt.api) {
            *differs_on_other_api = true;
            return;
        }
        if !model.split(", ").any(|name| name == prompt.model) {
            stale.insert(format!("the model is {}, and was {model}", prompt.model));
        }
        let recorded: HashSet<_> = lines.split(' ').collect();
        for Part { name, text } in parts {
            let new = Vec::from_iter(
                text.lines()
                    .filter(|line| !recorded.contains(&*line_digest(line)))
                    .map(str::to_owned),
            );
            if !new.is_empty() {
                stale.insert(format!("{name} changed"));
                new_lines.entry(name).or_insert(new);
            }
        }
        if stale.is_empty() {
            let gone = Vec::from_iter(
                tools.iter().filter(|tool| prompt.tool(tool).is_none()).map(String::as_str),
            );
            stale.insert(match gone[..] {
                [] => "lines of the prompt were removed or moved".to_owned(),
                _ => format!(
                    "lines of the prompt were removed, or it no longer offers {}",
                    gone.join(", ")
                ),
            });
        }
    }
}

impl std::fmt::Display for TurnId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "turn {} of conversation {}", self.turn + 1, self.conversation + 1)
    }
}

/// Returns our part of an id, without what an API or a client has put around it.
fn own_id(id: &str) -> &str {
    let Some(start) = id.rfind(ID_MARK) else { return id };
    let after =
        id[start + ID_MARK.len()..].trim_start_matches(|c: char| c.is_ascii_digit() || c == 't');
    &id[start..id.len() - after.len()]
}
