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
        let (recorded, served, continued) =
            (Recorded::new(cassette.requests().to_vec()), HashMap::new(), HashSet::new());
        Self { cassette, recorded, served, continued }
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
        matches!(place, Place::Turn { conversation, .. } if self.cassette.conversations[conversation].side)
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
            let order = self.in_turn(digests.got, digests.order);
            (entry.exactness(probe), digests.after == parent, !digests.kept, order)
        })
    }

    /// Returns the turn for a request that fits no recorded one, or why there is none.
    pub fn turn(
        &self,
        probe: &Probe,
        prompt: &Prompt,
        parent: Option<Place>,
        roots: &TextRoots,
    ) -> Result<Place, String> {
        let all = self.cassette.conversations.iter().enumerate();
        let firsts = all.map(|(conversation, it)| (Place::Turn { conversation, turn: 0 }, it));
        let identity = probe.request.identity();
        let Some(Place::Turn { conversation, turn }) = parent else {
            let wants_side = is_side_call(prompt) && firsts.clone().any(|(_, it)| it.side);
            let fitting = firsts.filter(|&(first, it)| {
                (it.side || !wants_side) && may_open((first, it), prompt, roots)
            });
            let places =
                fitting.filter_map(|(first, it)| Some((self.past_errors(first)?, it.side)));
            let open = places.filter(|&(place, is_side)| {
                is_side
                    || !self.is_served(place)
                    || (self.was_got_by(place, identity) && !self.continued.contains(&place))
            });
            return self
                .closest(open.map(|(place, _)| place), probe)
                .ok_or_else(|| self.why_none_opens(prompt));
        };
        let next = self.past_errors(Place::Turn { conversation, turn: turn + 1 });
        let is_taken =
            next.is_none_or(|next| self.is_served(next) && !self.was_got_by(next, identity));
        // A branch that was written by hand is a conversation whose `when` this request holds.
        let branches = firsts.filter(|&(first, it)| {
            let goes_on = self.recorded.at(first).any(|entry| entry.digests().after == parent);
            !self.is_served(first)
                && (goes_on
                    || (is_taken
                        && next.is_some()
                        && it.when.is_some()
                        && may_open((first, it), prompt, roots)))
        });
        let branches = Vec::from_iter(branches.map(|(first, _)| first));
        let next = next.filter(|_| !is_taken || branches.is_empty());
        self.closest(next.into_iter().chain(branches), probe).ok_or_else(|| {
            let turns = plural(self.cassette.conversations[conversation].turns.len(), "turn");
            format!("conversation {} went on after its {turns}", conversation + 1)
        })
    }

    /// Returns the exchange that is the most like a request which fits none, of those that `is_its`.
    pub fn exchange(&self, probe: &Probe, is_its: impl Fn(&Exchange) -> bool) -> Option<Place> {
        let exchanges = self.cassette.http.iter().enumerate().filter(|(_, it)| is_its(it));
        self.closest(exchanges.map(|(index, _)| Place::Http(index)), probe)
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

    /// Returns the reply whose request has the most equal parts, and of those the one that is due.
    fn closest(&self, places: impl Iterator<Item = Place>, probe: &Probe) -> Option<Place> {
        let (places, identity) = (Vec::from_iter(places), probe.request.identity());
        if places.len() == 1 {
            return places.first().copied();
        }
        let ranked = places.into_iter().enumerate().map(|(index, place)| {
            let entries =
                self.recorded.at(place).map(|it| (it.likeness(probe), it.digests().order));
            let (likeness, order) = entries.max().unwrap_or(((0, 0), index));
            debug!("{place} has {} equal parts", likeness.0);
            let (is_new, order) = self.in_turn(place, order);
            (
                (
                    likeness,
                    is_new,
                    matches!(place, Place::Turn { .. }) && self.was_got_by(place, identity),
                    order,
                    Reverse(index),
                ),
                place,
            )
        });
        ranked.max().map(|(_, place)| place)
    }

    /// Returns a rank that is highest for the earliest reply that is still unused, and else the last.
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
        let waiting = self.unasked().into_iter().find_map(|place| match place {
            Place::Turn { conversation, turn: 0 } => {
                Some(&self.cassette.conversations[conversation])
            }
            _ => None,
        });
        let when = waiting.and_then(|conversation| conversation.when.as_ref());
        let when = when.map(|when| format!("; the next one has the `when` {when:?}"));
        format!(
            "at a first turn, no conversation is left that fits a request to {model} with {offers}{}",
            when.unwrap_or_default()
        )
    }
}

/// Returns whether a request has the tools and the `when` that a conversation needs.
fn may_open(
    (first, conversation): (Place, &Conversation),
    prompt: &Prompt,
    roots: &TextRoots,
) -> bool {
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
