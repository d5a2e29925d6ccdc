//! Makes a cassette of a live run's replies.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::examiner::Examiner;
use super::format::{Call, Cassette, Conversation, Exchange, RecordedUnder, Turn, rewritten};
use super::layout::{Node, conversations};
use super::request::Request;
use super::roots::TextRoots;
use super::take::{Take, Taken};
use super::threads::{Given, id_mark, replace_ids};
use super::vault::Vault;
use crate::json::Verbatim;
use crate::knowledge::APIS;
use crate::model::{Assembly, Native, Prompt, is_pending};
use crate::run::Place;

/// The replies so far, each by the number of its request.
#[derive(Default)]
pub struct Recorder {
    turns: BTreeMap<usize, Heard>,
    exchanges: BTreeMap<usize, Exchange>,
}

/// A turn as it was said, with its secrets, its paths and its ids.
#[derive(Default)]
struct Heard {
    turn: Turn,
    native: Option<Native>,
    aliases: Vec<(String, String)>,
    /// Whether it is no error, and came to its end.
    is_whole: bool,
    /// The request, while a later fetch may still bring the reply.
    pending: Option<Prompt>,
    was_polled: bool,
    /// Whether it was made before the run, which only fetched it.
    is_of_a_fetch: bool,
}

impl Recorder {
    /// Takes in as much of a reply as has come, in place of what had. If `prompt` only fetches it,
    /// `number` is the call's.
    pub fn hear(
        &mut self,
        examiner: &mut Examiner,
        number: usize,
        prompt: &Prompt,
        reply: &Assembly,
        is_whole: bool,
    ) {
        let earlier = self.turns.get_mut(&number).filter(|_| prompt.is_fetch);
        let was_polled = earlier.as_ref().is_some_and(|heard| !heard.is_of_a_fetch);
        let pending = match earlier {
            Some(heard) if was_polled && heard.pending.is_none() => return,
            Some(heard) => heard.pending.take(),
            None => None,
        };
        let is_of_a_fetch = prompt.is_fetch && !was_polled;
        let prompt = pending.as_ref().unwrap_or(prompt);
        let native = Native::of(prompt, reply.document.clone());
        let turn = match native.as_plain(prompt) {
            Some(reply) => Turn {
                text: Some(reply.text).filter(|text| !text.is_empty() || reply.calls.is_empty()),
                calls: Vec::from_iter(reply.calls.into_iter().map(|(tool, input)| Call {
                    offered: prompt.tool(&tool).is_some(),
                    tool,
                    input,
                })),
                ..Turn::default()
            },
            None => {
                Turn { api: Some(prompt.api), reply: native.document.clone(), ..Turn::default() }
            }
        };
        turn.rewritten(&mut learning(examiner));
        let Native { ids, reasoning_ids, .. } = &native;
        let (api, document, aliases) = (prompt.api, &reply.document, &reply.aliases);
        examiner.note_reply(number, &Given { api, document, ids, aliases, reasoning_ids });
        let pending = is_pending(document).then(|| prompt.clone());
        let (native, aliases) = (Some(native), aliases.clone());
        self.turns.insert(
            number,
            Heard { turn, native, aliases, is_whole, pending, was_polled, is_of_a_fetch },
        );
    }

    /// Takes in a reply whose status is no success.
    pub fn hear_error(&mut self, examiner: &mut Examiner, number: usize, status: u16, body: &[u8]) {
        let text = String::from_utf8_lossy(body);
        let json = Verbatim::parse(&text)
            .filter(|it| matches!(it, Verbatim::Object(_) | Verbatim::List(_)));
        let mut reply = json.unwrap_or_else(|| (*text).into());
        reply.take("request_id");
        let api = examiner.requests[number].api;
        let turn = Turn { api, status: Some(status), reply, ..Turn::default() };
        turn.rewritten(&mut learning(examiner));
        // A fetch that fails leaves the turn as it is.
        self.turns.entry(number).or_insert(Heard { turn, ..Heard::default() });
    }

    pub fn hear_exchange(&mut self, examiner: &mut Examiner, number: usize, exchange: Exchange) {
        exchange.rewritten(&mut learning(examiner));
        exchange.rewritten(&mut |key, text| {
            examiner.vault().learn_sessions(key, text);
            String::new()
        });
        self.exchanges.insert(number, exchange);
    }

    /// Adds all that it has heard to a cassette, and returns the requests for that.
    pub fn finish(
        &self,
        requests: &[Request],
        vault: &mut Vault,
        roots: &TextRoots,
        cassette: &mut Cassette,
    ) -> Take {
        let nodes = self.nodes(requests);
        let layout = conversations(&nodes);
        let mut places = BTreeMap::new();
        for (conversation, numbers) in layout.iter().enumerate() {
            let each = numbers.iter().enumerate();
            places.extend(each.map(|(turn, number)| (*number, Place::Turn { conversation, turn })));
        }

        let (mut ids, mut turns) = (HashMap::new(), BTreeMap::new());
        let mut store = |ids: &HashMap<String, String>, key: &str, text: &str| {
            roots.stored(&vault.stored(key, &replace_ids(key, text, ids)))
        };
        let mut under = RecordedUnder::default();
        for (number, &place) in &places {
            let heard = &self.turns[number];
            ids.extend(heard.own_ids(&requests[*number], place));
            turns.insert(number, heard.turn.rewritten(&mut |key, text| store(&ids, key, text)));
            under.polled.extend(heard.was_polled.then_some(place));
            let Some(Native { accounts, spacing, .. }) = &heard.native else { continue };
            if !accounts.fields().is_empty() {
                let accounts = rewritten("", accounts, &mut |key, text| store(&ids, key, text));
                under.accounts.insert(place, accounts);
            }
            if !spacing.is_empty() {
                under.spacing.insert(place, spacing.clone());
            }
        }
        let exchanges = self.exchanges.iter().map(|(number, exchange)| {
            let request = store(&ids, "", &exchange.request);
            (
                *number,
                Exchange { request, ..exchange.rewritten(&mut |key, text| store(&ids, key, text)) },
            )
        });
        let exchanges = Vec::from_iter(exchanges);

        let taken = |number: usize, got, after| Taken {
            got,
            after,
            order: number,
            request: requests[number].clone(),
        };
        let mut take = Vec::new();
        for numbers in &layout {
            let turns = numbers.iter().filter_map(|number| turns.remove(number)).collect();
            cassette.conversations.push(Conversation {
                when: None,
                side: nodes[&numbers[0]].is_side,
                turns,
            });
            take.extend(
                numbers
                    .iter()
                    .map(|it| taken(*it, places[it], nodes[it].parent.map(|it| places[&it]))),
            );
        }
        let models = places.keys().map(|number| &requests[*number]).filter(|it| !it.is_side);
        under.model =
            Vec::from_iter(BTreeSet::from_iter(models.map(|it| it.model.as_str()))).join(", ");
        if !places.is_empty() {
            let keys = APIS.keys().flat_map(|keys| keys.names());
            under.keys = keys.filter(|name| vault.is_set(name)).cloned().collect();
            cassette.recorded_under = Some(under);
        }
        for (number, mut exchange) in in_order(exchanges, requests) {
            let place = Place::Http(cassette.http.len());
            exchange.rewrite_binary(|text| vault.stored("", text));
            if let Some(outline) = exchange.spacing.take() {
                cassette
                    .recorded_under
                    .get_or_insert_default()
                    .spacing
                    .insert(place, vec![outline]);
            }
            take.push(taken(number, place, None));
            cassette.http.push(exchange);
        }
        Take(take)
    }

    /// Returns the turns to keep. An error, or a reply that broke off, is left out if the agent then
    /// sent the same request again. Otherwise the agent's next try goes on from it.
    fn nodes(&self, requests: &[Request]) -> BTreeMap<usize, Node> {
        let mut nodes = BTreeMap::new();
        let mut failed_after = HashMap::new();
        for (&number, heard) in &self.turns {
            let request = &requests[number];
            let is_sent_again =
                || requests[number + 1..].iter().any(|it| it.identity() == request.identity());
            if !heard.is_whole && is_sent_again() {
                continue;
            }
            let sent_after = request.parent.filter(|parent| nodes.contains_key(parent));
            let failed = failed_after.remove(&(sent_after, request.is_side));
            if heard.turn.is_an_error() && !request.is_side {
                failed_after.insert((sent_after, request.is_side), number);
            }
            let said = serde_json::to_string(&heard.turn).expect("its keys are strings");
            nodes.insert(
                number,
                Node { parent: failed.or(sent_after), is_side: request.is_side, said },
            );
        }
        nodes
    }
}

impl Heard {
    /// Returns each id that the provider gave it, with the one that a replay gives in its place.
    fn own_ids(&self, request: &Request, place: Place) -> Vec<(String, String)> {
        let Some((native, api)) = self.native.as_ref().zip(request.api) else { return Vec::new() };
        let ours = api.ids(&mut native.document.clone(), &id_mark(place));
        let pairs = native.ids.iter().zip(ours).filter_map(|(id, ours)| Some((id.clone()?, ours)));
        let mut pairs = Vec::from_iter(pairs);
        for (later, first) in &self.aliases {
            let ours = pairs.iter().find(|(id, _)| id == first).map(|(_, ours)| ours.clone());
            pairs.extend(ours.map(|ours| (later.clone(), ours)));
        }
        pairs
    }
}

/// Returns a function that learns the secrets in each string of a reply, and changes nothing.
fn learning(examiner: &mut Examiner) -> impl FnMut(&str, &str) -> String {
    |key, text| {
        examiner.vault().learn_from_reply(key, text);
        text.to_owned()
    }
}

/// Sorts exchanges by what they are, and not by when they came. Those of one request stay in their
/// order, and the last is kept only once, since it repeats.
fn in_order(exchanges: Vec<(usize, Exchange)>, requests: &[Request]) -> Vec<(usize, Exchange)> {
    let mut groups = indexmap::IndexMap::<u64, Vec<(usize, Exchange)>>::new();
    for (number, exchange) in exchanges {
        groups.entry(requests[number].exact_identity()).or_default().push((number, exchange));
    }
    let mut groups = Vec::from_iter(groups.into_values());
    for group in &mut groups {
        while matches!(&group[..], [.., (_, before), (_, last)] if before == last) {
            group.pop();
        }
    }
    groups.sort_by_cached_key(|group| serde_json::to_string(&group[0].1).ok());
    groups.concat()
}
