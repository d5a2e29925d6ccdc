//! The cassette of one run, which is being recorded or played.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::draft::Draft;
use super::examiner::Examiner;
use super::format::{CASSETTE, Cassette, Exchange, SET_COOKIE};
use super::http::{Headers, HttpReply, HttpRequest};
use super::player::{Answer, Played, Player};
use super::programs::Programs;
use super::recorder::Recorder;
use super::roots::TextRoots;
use super::scrubber::Scrubber;
use super::surroundings::Surroundings;
use super::take::patterns_of;
use super::vault::{Vault, tokens_in};
use crate::digest::Digest;
use crate::model::{Assembly, KnownEntries, Prompt};
use crate::run::RequestDigests;
use crate::secret::Secrets;

/// What answers the agent's calls to its model.
#[derive(Debug, Clone, Default)]
pub enum ModelSource {
    #[default]
    Live,
    /// The real one, whose replies become a cassette. That keeps the settings of the one it replaces.
    Recorded {
        replaced: Cassette,
    },
    Replayed {
        cassette: Cassette,
        sha256: Digest,
        purpose: Purpose,
    },
}

impl ModelSource {
    /// Returns whether a reply may hold a made-up secret, which must not stay in a login.
    pub fn hands_out_secrets(&self) -> bool {
        matches!(self, Self::Replayed { cassette, .. } if cassette.has_secrets())
    }
}

/// Why a cassette is replayed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Test,
    /// It has just been recorded, and its replays show what varies.
    Learn,
    /// It is version 1, so the exchanges that it lacks are made for real and added to it.
    Upgrade,
    /// It has just been recorded, and the replay starts cold. So a download that it lacks is made for
    /// real and added to it.
    Download,
}

/// What a user says not to count.
#[derive(Debug, Clone, Default)]
pub struct Exceptions {
    pub varies: Vec<String>,
    pub ignore: Vec<String>,
}

impl Exceptions {
    pub fn add_to(&self, cassette: &mut Cassette) {
        for (own, more) in
            [(&mut cassette.varies, &self.varies), (&mut cassette.ignore, &self.ignore)]
        {
            own.extend(Vec::from_iter(more.iter().filter(|entry| !own.contains(entry)).cloned()));
        }
    }
}

/// What a run starts with, besides its cassette.
pub struct Setting {
    pub roots: TextRoots,
    pub secrets: Secrets,
    /// The agent's variables, with those that a replay makes up.
    pub environment: BTreeMap<String, String>,
    /// What the scenario adds to the cassette's own lists.
    pub exceptions: Exceptions,
    pub now: fn() -> Timestamp,
}

pub struct Deck {
    pub known_entries: KnownEntries,
    /// Only a recording keeps them.
    pub surroundings: Surroundings,
    examiner: Examiner,
    recorder: Recorder,
    player: Option<(Player, Purpose)>,
    /// What a recording starts from.
    blank: Cassette,
    roots: TextRoots,
    /// Why a reply could not be kept.
    loss: Option<String>,
    /// The origins to which a request has said who asks.
    known_at: BTreeSet<String>,
}

/// What a run's cassette comes to.
#[derive(Default)]
pub struct Finished {
    /// `None` if a recording heard nothing, or lost a reply.
    pub draft: Option<Draft>,
    pub loss: Option<String>,
    /// The tokens that stand for secrets in the replies that were recorded.
    pub secrets: BTreeSet<String>,
    /// The variables that a recording's requests were made from, and which a replay does not set.
    pub needed_variables: Vec<String>,
    pub played: Played,
    /// The digests of a replay whose requests differ from the recorded ones.
    pub requests: Vec<RequestDigests>,
}

impl Deck {
    /// Returns `None` for a live model with no cassette.
    pub fn new(model: &ModelSource, setting: Setting) -> Option<Self> {
        let (cassette, player) = match model {
            ModelSource::Live => return None,
            ModelSource::Recorded { replaced } => (replaced, None),
            ModelSource::Replayed { cassette, purpose, .. } => {
                (cassette, Some((Player::new(cassette.clone()), *purpose)))
            }
        };
        let Cassette { editor_schema, varies, ignore, variables, .. } = cassette;
        let listed = if player.is_some() { variables } else { &BTreeSet::new() };
        let vault = Vault::new(setting.secrets, setting.environment, listed);
        let all_ignored = [&ignore[..], &setting.exceptions.ignore].concat();
        let scrubber = Scrubber::new(vault, &setting.roots, &all_ignored, setting.now);
        Some(Self {
            examiner: Examiner::new(scrubber, [&varies[..], &setting.exceptions.varies].concat()),
            known_entries: KnownEntries::default(),
            surroundings: Surroundings::default(),
            recorder: Recorder::default(),
            player,
            blank: Cassette {
                editor_schema: editor_schema.clone(),
                schema: CASSETTE.into(),
                varies: varies.clone(),
                ignore: ignore.clone(),
                ..Default::default()
            },
            roots: setting.roots,
            loss: None,
            known_at: BTreeSet::new(),
        })
    }

    pub fn vault(&mut self) -> &mut Vault {
        self.examiner.vault()
    }

    pub fn programs(&mut self) -> &mut Programs {
        &mut self.examiner.programs
    }

    pub fn is_coding_agent(&self, headers: &Headers) -> bool {
        self.examiner.is_coding_agent(headers)
    }

    /// Returns the cassette that is being played, and why.
    pub fn playing(&self) -> Option<(&Cassette, Purpose)> {
        self.player.as_ref().map(|(player, purpose)| (player.cassette(), *purpose))
    }

    /// Takes in a call to a model, and returns its number. A fetch has that of the call it fetches.
    pub fn call(&mut self, prompt: &Prompt, headers: &Headers) -> usize {
        self.examiner
            .fetched_by(prompt)
            .unwrap_or_else(|| self.examiner.model_call(prompt, headers))
    }

    /// Takes in any other request, and returns its number.
    pub fn http(&mut self, sent: &HttpRequest) -> usize {
        self.examiner.http(sent)
    }

    /// Returns the replayed reply to a call, or why there is none.
    pub fn answer_call(&mut self, number: usize, prompt: &Prompt) -> Result<Answer, String> {
        let (player, _) = self.player.as_mut().ok_or("no cassette is being played")?;
        player.answer_call(&mut self.examiner, number, prompt, &self.roots)
    }

    /// Returns the replayed reply to any other request, if there is one.
    pub fn answer_http(&mut self, number: usize, sent: &HttpRequest) -> Option<HttpReply> {
        let line = self.stored_line(sent);
        let (player, purpose) = self.player.as_mut()?;
        let is_loose = *purpose == Purpose::Learn || self.examiner.is_varying(sent);
        player.answer_http(&mut self.examiner, number, sent, &line, is_loose, &self.roots)
    }

    /// Returns whether the cassette that is being played has an exchange at this URL, by any method.
    pub fn has_exchange_at(&mut self, sent: &HttpRequest) -> bool {
        if self.playing().is_none_or(|(cassette, _)| cassette.http.is_empty()) {
            return false;
        }
        let line = self.stored_line(sent);
        let exchanges = self.playing().into_iter().flat_map(|(cassette, _)| &cassette.http);
        exchanges.into_iter().any(|exchange| exchange.is_at(&line))
    }

    /// Returns a request's method and URL as a cassette has them, which is with no secret.
    pub fn stored_line(&mut self, sent: &HttpRequest) -> String {
        self.roots.stored(&self.examiner.vault().stored("", &sent.line()))
    }

    pub fn note_mismatch(&mut self, why: String) {
        self.player.iter_mut().for_each(|(player, _)| player.note_mismatch(why.clone()));
    }

    /// Records as much of a model's reply as came.
    pub fn hear(&mut self, number: usize, prompt: &Prompt, reply: &Assembly, is_whole: bool) {
        self.recorder.hear(&mut self.examiner, number, prompt, reply, is_whole);
    }

    /// Records a model's reply whose status is no success.
    pub fn hear_error(&mut self, number: usize, status: u16, body: &[u8]) {
        self.recorder.hear_error(&mut self.examiner, number, status, body);
    }

    pub fn hear_http(&mut self, number: usize, sent: &HttpRequest, reply: HttpReply) {
        for (_, cookie) in reply.headers.iter().filter(|(name, _)| name == SET_COOKIE) {
            self.vault().learn_cookie(cookie);
        }
        let exchange = Exchange::of(sent.line(), reply, &sent.rpc_ids());
        let mut headers = sent.headers.iter();
        if sent.target.contains('?')
            || headers.any(|(name, it)| self.vault().learn_header(name, it))
        {
            self.known_at.extend(exchange.origin());
        }
        self.recorder.hear_exchange(&mut self.examiner, number, exchange);
    }

    pub fn note_loss(&mut self, why: String) {
        self.loss.get_or_insert(why);
    }

    pub fn finish(&mut self) -> Finished {
        let mut cassette = self.playing().map_or(&self.blank, |(cassette, _)| cassette).clone();
        let (requests, vault) = self.examiner.requests_and_vault();
        let heard = self.recorder.finish(requests, vault, &self.roots, &mut cassette);
        if self.player.is_none() {
            std::mem::take(&mut self.surroundings).add_to(&mut cassette, vault);
        }
        let secrets =
            if heard.0.is_empty() { BTreeSet::new() } else { tokens_in(&cassette.replies_text()) };
        cassette.variables.extend(self.examiner.vault().sent_variables());
        let mut finished = Finished { loss: self.loss.take(), secrets, ..Finished::default() };
        let is_kept = self.player.is_some();
        let take = match &mut self.player {
            Some((player, _)) => {
                let (played, mut take) = player.finish();
                if !played.stale.is_empty() || played.other_api {
                    finished.requests = take.digests(&patterns_of(cassette.requests()));
                }
                finished.played = played;
                take.0.extend(heard.0);
                take
            }
            None => {
                let sent = self.examiner.vault().settings.unstorable();
                finished.needed_variables =
                    sent.filter(|name| !cassette.sets(name)).cloned().collect();
                heard
            }
        };
        if finished.loss.is_none() && (is_kept || !take.0.is_empty()) {
            finished.draft =
                Some(Draft { cassette, take, is_kept, known_at: self.known_at.clone() });
        }
        finished
    }
}
