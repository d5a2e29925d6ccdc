//! Picks the reply that a request gets.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use log::debug;

use super::coding_agents::{inherited, is_side_call};
use super::format::{Cassette, Conversation, Exchange, Turn};
use super::recorded::{Entry, Probe, Recorded};
use super::roots::TextRoots;
use crate::model::{Prompt, Role};
use crate::run::Place;
use crate::text::plural;

pub struct Chooser {
    pub cassette: Cassette,
    pub recorded: Recorded,
    /// The replies that were given, each with the identities of the requests that got it.
    served: HashMap<Place, Vec<u64>>,
    continued: HashSet<Place>,
}

impl Chooser {
    pub fn new(cassette: Cassette) -> Self {
        let recorded = Recorded::new(cassette.requests().to_vec());
        Self { cassette, recorded, served: HashMap::new(), continued: HashSet::new() }
    }

    pub fn is_served(&self, place: Place) -> bool {
        self.served.contains_key(&place)
    }

    /// Notes that a request got a reply. Returns whether it had not got that before.
    pub fn serve(&mut self, place: Place, identity: u64, parent: Option<Place>) -> bool {
        self.continued.extend(parent);
        let askers = self.served.entry(place).or_default();
        let is_new = !askers.contains(&identity);
        askers.extend(is_new.then_some(identity));
        is_new
    }

    pub fn is_side(&self, place: Place) -> bool {
        let Place::Turn { conversation, .. } = place else { return false };
        self.cassette.conversations[conversation].side
    }

    /// Returns the recorded request that this one fits. Of several, each is given once in its order,
    /// and then the last again, unless its conversation has gone on.
    pub fn fitting(&self, probe: &Probe, parent: Option<Place>) -> Option<Entry<'_>> {
        let is_open = |place: Place| match place {
            Place::Http(index) => index < self.cassette.http.len(),
            turn => {
                self.cassette.turn(turn).is_some()
                    && (!self.continued.contains(&turn) || self.is_side(turn))
            }
        };
        let fitting =
            self.recorded.all().filter(|entry| entry.fits(probe) && is_open(entry.digests().got));
        fitting.max_by_key(|entry| {
            let digests = entry.digests();
            let (is_unused, due) = self.in_turn(digests.got, digests.order);
            (entry.exactness(probe), digests.after == parent, is_unused, !digests.kept, due)
        })
    }

    /// Returns the turn for a request that fits no recorded one, and goes on from no reply.
    pub fn opening(
        &self,
        probe: &Probe,
        prompt: &Prompt,
        roots: &TextRoots,
    ) -> Result<Place, String> {
        let wants_side = is_side_call(prompt) && self.firsts().any(|(_, it)| it.side);
        let identity = probe.request.identity();
        let mut open = Vec::new();
        for (first, conversation) in self.firsts().filter(|(_, it)| it.side || !wants_side) {
            let Some(place) = self.past_errors(first) else { continue };
            let is_a_retry = self.was_got_by(place, identity) && !self.continued.contains(&place);
            let is_free = conversation.side || !self.is_served(place) || is_a_retry;
            if is_free && may_open(first, conversation, prompt, roots) {
                open.push(place);
            }
        }
        self.closest(open, probe).ok_or_else(|| self.why_none_opens(prompt))
    }

    /// Returns the turn for a request that fits no recorded one, and goes on from `parent`: the next
    /// of that conversation, or the first of a branch.
    pub fn sequel(
        &self,
        probe: &Probe,
        prompt: &Prompt,
        parent: Place,
        roots: &TextRoots,
    ) -> Result<Place, String> {
        let Place::Turn { conversation, turn } = parent else {
            unreachable!("only a turn has ids")
        };
        let next = self.past_errors(Place::Turn { conversation, turn: turn + 1 });
        let identity = probe.request.identity();
        let is_anothers =
            next.is_some_and(|it| self.is_served(it) && !self.was_got_by(it, identity));
        let mut open = Vec::new();
        for (first, branch) in self.firsts().filter(|(first, _)| !self.is_served(*first)) {
            let was_recorded_so =
                self.recorded.at(first).any(|it| it.digests().after == Some(parent));
            // A branch that was written by hand is known by its `when`.
            let is_written_so = || branch.when.is_some() && may_open(first, branch, prompt, roots);
            if was_recorded_so || (is_anothers && is_written_so()) {
                open.push(first);
            }
        }
        if !is_anothers || open.is_empty() {
            open.splice(..0, next);
        }
        self.closest(open, probe).ok_or_else(|| {
            let turns = plural(self.cassette.conversations[conversation].turns.len(), "turn");
            format!("conversation {} went on after its {turns}", conversation + 1)
        })
    }

    /// Returns the exchange that is the most like a request which fits none, of those that `is_its`.
    pub fn exchange(&self, probe: &Probe, is_its: impl Fn(&Exchange) -> bool) -> Option<Place> {
        let exchanges = self.cassette.http.iter().enumerate().filter(|(_, it)| is_its(it));
        self.closest(exchanges.map(|(index, _)| Place::Http(index)).collect(), probe)
    }

    /// Returns the first turn of each conversation that was never asked for.
    pub fn unasked(&self) -> Vec<Place> {
        let own = self.cassette.conversations.iter().enumerate().filter(|(_, it)| !it.side);
        let first_unasked = |(conversation, it): (usize, &Conversation)| {
            let mut places = (0..it.turns.len()).map(|turn| Place::Turn { conversation, turn });
            places.find(|place| !self.is_served(*place))
        };
        own.filter_map(first_unasked).collect()
    }

    /// Returns each conversation, with the place of its first turn.
    fn firsts(&self) -> impl Iterator<Item = (Place, &Conversation)> {
        let all = self.cassette.conversations.iter().enumerate();
        all.map(|(conversation, it)| (Place::Turn { conversation, turn: 0 }, it))
    }

    /// Returns the reply whose request has the most equal parts, and of those the one that is due.
    fn closest(&self, places: Vec<Place>, probe: &Probe) -> Option<Place> {
        if let [only] = places[..] {
            return Some(only);
        }
        let identity = probe.request.identity();
        let rank = |&(index, place): &(usize, Place)| {
            let entries =
                self.recorded.at(place).map(|it| (it.likeness(probe), it.digests().order));
            let (likeness, order) = entries.max().unwrap_or(((0, 0), index));
            debug!("{place} has {} equal parts", likeness.0);
            let (is_unused, due) = self.in_turn(place, order);
            // An exchange that is asked for again gets the last recording, whichever it got before.
            let is_a_retry = probe.request.api.is_some() && self.was_got_by(place, identity);
            (likeness, is_unused, is_a_retry, due, Reverse(index))
        };
        places.into_iter().enumerate().max_by_key(rank).map(|(_, place)| place)
    }

    /// Returns whether a reply is unused, and a rank: highest for the earliest of the unused, and for
    /// the last of the others.
    fn in_turn(&self, place: Place, order: usize) -> (bool, usize) {
        if self.is_served(place) { (false, order) } else { (true, usize::MAX - order) }
    }

    fn was_got_by(&self, place: Place, identity: u64) -> bool {
        self.served.get(&place).is_some_and(|askers| askers.contains(&identity))
    }

    /// Returns this turn, or the first after it that is no error which has been given. An error has
    /// no id, so no request can show that it follows one.
    fn past_errors(&self, from: Place) -> Option<Place> {
        let Place::Turn { conversation, turn } = from else { return None };
        let turns = self.cassette.conversations[conversation].turns.iter().enumerate().skip(turn);
        let mut places = turns.map(|(turn, it)| (Place::Turn { conversation, turn }, it));
        let is_spent =
            |&(place, turn): &(Place, &Turn)| turn.is_an_error() && self.is_served(place);
        let unspent = places.clone().find(|it| !is_spent(it));
        unspent.or(places.next_back()).map(|(place, _)| place)
    }

    fn why_none_opens(&self, prompt: &Prompt) -> String {
        let offers = match prompt.tools.len() {
            0 => "no tools".to_owned(),
            count => plural(count, "tool"),
        };
        let model = if prompt.model.is_empty() { "the model" } else { &prompt.model };
        let waiting = self.firsts().find(|(first, it)| !it.side && !self.is_served(*first));
        let when = waiting.and_then(|(_, conversation)| conversation.when.as_ref());
        let when = when.map(|when| format!("; the next one has the `when` {when:?}"));
        format!(
            "at a first turn, no conversation is left that fits a request to {model} with {offers}{}",
            when.unwrap_or_default()
        )
    }
}

/// Returns whether a request has the tools and the `when` that a conversation needs.
fn may_open(first: Place, conversation: &Conversation, prompt: &Prompt, roots: &TextRoots) -> bool {
    let needs_tools =
        || conversation.turns.iter().flat_map(|turn| &turn.calls).any(|call| call.offered);
    let suits_tools = if prompt.tools.is_empty() { !needs_tools() } else { !conversation.side };
    let has_when = conversation.when.as_ref().is_none_or(|when| {
        let (when, own) = (roots.spelled_out(when), &prompt.messages[inherited(prompt)..]);
        own.iter().any(|it| it.role == Role::User && it.texts().join("\n").contains(&when))
    });
    debug!("{first}: tools fit: {suits_tools}, `when` fits: {has_when}");
    suits_tools && has_when
}
