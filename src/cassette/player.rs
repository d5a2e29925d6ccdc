//! Answers a run from a cassette, and notes each way in which the run goes astray.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use log::debug;

use super::chooser::Chooser;
use super::difference::Difference;
use super::examiner::Examiner;
use super::format::{CASSETTE, Cassette, Turn, rewritten};
use super::http::{HttpReply, HttpRequest};
use super::recorded::Probe;
use super::request::Request;
use super::roots::TextRoots;
use super::take::{Take, Taken};
use super::threads::{Given, id_mark};
use crate::json::Verbatim;
use crate::model::{Prompt, respace};
use crate::run::Place;
use crate::text::plural;

pub struct Player {
    chooser: Chooser,
    /// By the number of each request that was answered: its place, and a model's whole document.
    answers: HashMap<usize, (Place, Verbatim)>,
    take: Vec<Taken>,
    /// The parts whose difference has been named, each with its exchange and its digest.
    compared: HashSet<(String, Option<Place>, Option<u64>)>,
    played: Played,
}

/// How a replay went.
#[derive(Debug, Default)]
pub struct Played {
    /// What the agent asked for in vain, or got and could not have.
    pub mismatches: IndexSet<String>,
    pub unasked: Vec<Place>,
    /// The name of each part that differs from the recording, with its new lines. Only those hold
    /// any text of a request.
    pub stale: IndexMap<String, Vec<String>>,
    pub has_new_failure: bool,
    /// Whether the agent calls another API than the recorded one.
    pub other_api: bool,
    /// The native turns that another API got, of which it got only the text and the calls.
    pub reduced: IndexSet<Place>,
    /// Whether a request fitted only digests that `--keep-replies` added.
    pub has_kept_replies: bool,
}

/// What a call to a model gets.
pub enum Answer {
    Document(Verbatim),
    Error { status: u16, body: Verbatim },
}

impl Player {
    pub fn new(cassette: Cassette) -> Self {
        let (answers, take, compared, played) = Default::default();
        Self { chooser: Chooser::new(cassette), answers, take, compared, played }
    }

    pub fn cassette(&self) -> &Cassette {
        &self.chooser.cassette
    }

    /// Returns the reply to a call, with its paths and secrets spelled out, or why there is none.
    pub fn answer_call(
        &mut self,
        examiner: &mut Examiner,
        number: usize,
        prompt: &Prompt,
        roots: &TextRoots,
    ) -> Result<Answer, String> {
        if let Some((_, document)) = self.answers.get(&number) {
            debug!("a reply is fetched again");
            return Ok(Answer::Document(document.clone()));
        }
        let request = &examiner.requests[number];
        let parent = request.parent.and_then(|parent| Some(self.answers.get(&parent)?.0));
        let place =
            self.choose(request, parent, |chooser, probe| match (&request.unanswered, parent) {
                (Some(call), _) if !request.is_side => Err(format!(
                    "a request has no result for {call}, which a provider would refuse"
                )),
                (_, Some(parent)) => chooser.sequel(probe, prompt, parent, roots),
                (_, None) => chooser.opening(probe, prompt, roots),
            });
        let place = place.inspect_err(|why| self.note_mismatch(why.clone()))?;
        let is_first_time = !self.chooser.is_served(place);
        let again = if is_first_time { "" } else { " again, as a retry" };
        let (model, tools) = (&prompt.model, plural(prompt.tools.len(), "tool"));
        debug!("a request to {model} with {tools} gets {place}{again}");
        self.serve(request, number, place, parent);

        let mut spell =
            |_: &str, text: &str| examiner.vault().spelled_out(&roots.spelled_out(text));
        let turn = self.cassette().turn(place).expect("it was chosen").rewritten(&mut spell);
        if let Some(status) = turn.status.filter(|status| *status >= 300) {
            return Ok(Answer::Error { status, body: turn.reply });
        }
        // What is known of a turn beside its reply holds only on the API that gave it.
        let recorded_api = self.chooser.recorded.at(place).next().and_then(|it| it.digests().api);
        let under =
            self.cassette().recorded_under.as_ref().filter(|_| recorded_api == Some(prompt.api));
        let accounts = under.and_then(|under| under.accounts.get(&place));
        let accounts = accounts.map(|it| rewritten("", it, &mut spell)).unwrap_or_default();
        let is_polled = !prompt.streams && under.is_some_and(|under| under.polled.contains(&place));
        let spacing = under.and_then(|under| under.spacing.get(&place)).cloned();

        let mut document = self.document_of(turn, place, prompt);
        respace(&mut document, &spacing.unwrap_or_default());
        let mut document = prompt.whole_document(document, accounts);
        let ids =
            Vec::from_iter(prompt.api.ids(&mut document, &id_mark(place)).into_iter().map(Some));
        if is_first_time {
            let given = Given {
                api: prompt.api,
                document: &document,
                ids: &ids,
                aliases: &[],
                reasoning_ids: &[],
            };
            examiner.note_reply(number, &given);
        }
        self.answers.insert(number, (place, document.clone()));
        Ok(Answer::Document(if is_polled { prompt.api.as_queued(document) } else { document }))
    }

    /// Returns the recorded reply to any other request, whose method and URL are stored as `line`.
    /// With `is_loose`, one for another path of its host will do.
    pub fn answer_http(
        &mut self,
        examiner: &mut Examiner,
        number: usize,
        sent: &HttpRequest,
        line: &str,
        is_loose: bool,
        roots: &TextRoots,
    ) -> Option<HttpReply> {
        let host = format!("{} {}/", sent.method, sent.origin);
        let request = &examiner.requests[number];
        let place = self.choose(request, None, |chooser, probe| {
            let of_its_host =
                || chooser.exchange(probe, |it| is_loose && it.request.starts_with(&host));
            chooser.exchange(probe, |it| it.is_for(line)).or_else(of_its_host).ok_or(())
        });
        let place @ Place::Http(index) = place.ok()? else { return None };
        debug!("{line} gets {place}");
        self.serve(request, number, place, None);
        let mut spell =
            |_: &str, text: &str| examiner.vault().spelled_out(&roots.spelled_out(text));
        let mut exchange = self.cassette().http[index].rewritten(&mut spell);
        exchange.rewrite_binary(|text| examiner.vault().spelled_out(text));
        let spacing = self.cassette().recorded_under.iter().flat_map(|it| it.spacing.get(&place));
        exchange.spacing = spacing.flatten().next().cloned();
        Some(exchange.into_reply(&sent.rpc_ids()))
    }

    pub fn note_mismatch(&mut self, why: String) {
        debug!("mismatch: {why}");
        self.played.mismatches.insert(why);
    }

    pub fn finish(&mut self) -> (Played, Take) {
        self.played.unasked = self.chooser.unasked();
        self.played.unasked.iter().for_each(|place| debug!("{place} was never asked for"));
        (std::mem::take(&mut self.played), Take(std::mem::take(&mut self.take)))
    }

    /// Returns the reply whose recorded request this one fits. Failing that it asks `otherwise`, and
    /// notes how the request differs.
    fn choose<E>(
        &mut self,
        request: &Request,
        parent: Option<Place>,
        otherwise: impl FnOnce(&Chooser, &Probe) -> Result<Place, E>,
    ) -> Result<Place, E> {
        let probe = Probe::new(request);
        if let Some(entry) = self.chooser.fitting(&probe, parent) {
            self.played.has_kept_replies |= entry.digests().kept && !request.is_excused;
            return Ok(entry.digests().got);
        }
        let place = otherwise(&self.chooser, &probe)?;
        // A side conversation that was added by hand answers whatever it is asked.
        let is_unchecked =
            self.chooser.is_side(place) && self.chooser.recorded.at(place).next().is_none();
        if !request.is_excused && !is_unchecked {
            for Difference { name, new_lines, now_fails } in self.differences(&probe, place) {
                debug!("stale: {name}");
                self.played.has_new_failure |= now_fails;
                self.played.stale.entry(name).or_insert(new_lines);
            }
        }
        Ok(place)
    }

    fn differences(&mut self, probe: &Probe, place: Place) -> Vec<Difference> {
        let Chooser { cassette, recorded, .. } = &self.chooser;
        let Some(under) = &cassette.recorded_under else { return Vec::new() };
        if cassette.schema != CASSETTE {
            let why = "the cassette is version 1, which cannot show what was asked. `--keep-replies` upgrades it";
            return vec![Difference::named(why.to_owned())];
        }
        let Some(entry) = recorded.closest(place, probe) else {
            if recorded.at(place).next().is_none() {
                return vec![Difference::named(format!("{place} has no recorded request"))];
            }
            self.played.other_api = true;
            return Vec::new();
        };
        // The requests of one conversation, and those of several, share their parts.
        let exchange = Some(place).filter(|place| matches!(place, Place::Http(_)));
        entry.differences(probe, |name, digest| {
            if !self.compared.insert((name.to_owned(), exchange, digest)) {
                return None;
            }
            if name == "model" && digest.is_some() && !under.model.is_empty() {
                return Some(format!(
                    "the model is {}, and was {}",
                    probe.request.model, under.model
                ));
            }
            Some(cassette.name_of(name, place))
        })
    }

    fn serve(&mut self, request: &Request, number: usize, got: Place, after: Option<Place>) {
        if self.chooser.serve(got, request.identity(), after) {
            self.take.push(Taken { got, after, order: number, request: request.clone() });
        }
    }

    /// Returns a turn as a document of the request's API, and checks its calls against the offers.
    fn document_of(&mut self, turn: Turn, place: Place, prompt: &Prompt) -> Verbatim {
        if turn.api == Some(prompt.api) {
            return turn.reply;
        }
        self.played.reduced.extend(turn.api.map(|_| place));
        let reply = turn.said();
        for (index, (tool, _)) in reply.calls.iter().enumerate() {
            let must_be_offered = turn.calls.get(index).is_none_or(|call| call.offered);
            if must_be_offered != prompt.tool(tool).is_some() {
                let fault = if must_be_offered { "does not offer" } else { "offers, and must not" };
                self.note_mismatch(format!("{place} calls {tool}, which the request {fault}"));
            }
        }
        prompt.plain_document(&reply)
    }
}
