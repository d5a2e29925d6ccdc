//! A cassette that is about to get the digests of a run: a live one, or one whose replies are kept.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::difference::{Difference, places};
use super::format::{CASSETTE, Cassette, Exchange};
use super::recorded::{Probe, Recorded};
use super::request::{Part, Request};
use super::take::{Patterns, Take, Taken, patterns_of};
use super::varying::varying_words;
use crate::run::{Place, RequestDigests};
use crate::text::plural;

/// It is stored only while a command that failed waits to be run again, and then privately.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Draft {
    /// It lacks the digests of the take.
    pub(super) cassette: Cassette,
    pub(super) take: Take,
    /// Whether the take is that of a replay.
    pub(super) is_kept: bool,
    /// The origins to which the run sent a credential, or a query that may hold one.
    pub known_at: BTreeSet<String>,
}

/// A cassette that each of its replays fits.
#[derive(Debug)]
pub struct Settled {
    pub cassette: Cassette,
    /// The words that were seen to vary, as phrases such as `1 word of system text, line 3`.
    pub left_out: BTreeSet<String>,
}

/// Why a cassette cannot take the digests of a run.
pub enum Refusal {
    /// The results of these calls say that they failed, which they had not.
    NowFails(Vec<String>),
    /// The runs differ in more than single words.
    Unsteady(Vec<Difference>),
}

impl Draft {
    pub fn take(&self) -> &Take {
        &self.take
    }

    pub fn has_model_at(&self, origin: &str) -> bool {
        self.cassette.model_origins().any(|own| own == origin)
    }

    pub fn cassette_mut(&mut self) -> &mut Cassette {
        &mut self.cassette
    }

    /// Returns its exchanges, by their origins.
    pub fn services(&self) -> BTreeMap<String, Vec<&Exchange>> {
        let mut services = BTreeMap::<_, Vec<_>>::new();
        for exchange in &self.cassette.http {
            if let Some(origin) = exchange.origin() {
                services.entry(origin).or_default().push(exchange);
            }
        }
        services
    }

    /// Takes the exchanges at this origin out of a live run's cassette.
    pub fn forget_service(&mut self, origin: &str) {
        let mut places = HashMap::new();
        for (index, exchange) in std::mem::take(&mut self.cassette.http).into_iter().enumerate() {
            if exchange.origin().as_deref() != Some(origin) {
                places.insert(Place::Http(index), Place::Http(self.cassette.http.len()));
                self.cassette.http.push(exchange);
            }
        }
        let moved = |place| match place {
            Place::Http(_) => places.get(&place).copied(),
            Place::Turn { .. } => Some(place),
        };
        let take = std::mem::take(&mut self.take.0).into_iter();
        self.take.0 = take.filter_map(|it| Some(Taken { got: moved(it.got)?, ..it })).collect();
        if let Some(under) = &mut self.cassette.recorded_under {
            let spacing = std::mem::take(&mut under.spacing).into_iter();
            under.spacing = spacing.filter_map(|(place, it)| Some((moved(place)?, it))).collect();
        }
    }

    /// Returns the cassette that was replayed, with each exchange that the replay has added to the
    /// `known` ones, and the digests of those.
    pub fn with_new_exchanges(mut self, known: usize) -> Cassette {
        self.take.0.retain(|taken| matches!(taken.got, Place::Http(index) if index >= known));
        let digests = self.take.digests(&Patterns::new());
        self.cassette.recorded_under.get_or_insert_default().requests.extend(digests);
        self.cassette
    }

    /// Returns the cassette, with nothing learned of what varies.
    pub fn to_cassette(&self) -> Result<Cassette, Refusal> {
        self.with_digests(patterns_of(self.cassette.requests()))
    }

    /// Returns the cassette, without the words in which these replays of it differ from each other.
    pub fn settle(&self, replays: &[Take]) -> Result<Settled, Refusal> {
        let (mut patterns, mut left_out) = (patterns_of(self.cassette.requests()), BTreeSet::new());
        let differences = |cassette: &Cassette| {
            let recorded = Recorded::new(cassette.requests().to_vec());
            let mut seen = HashSet::new();
            let all = replays.iter().flat_map(|take| &take.0);
            Vec::from_iter(all.flat_map(|taken| differences(taken, cassette, &recorded, &mut seen)))
        };
        let cassette = if self.is_kept && differences(&self.cassette).is_empty() {
            Cassette { schema: CASSETTE.to_owned(), ..self.cassette.clone() }
        } else {
            learn(replays, &mut patterns, &mut left_out);
            self.with_digests(patterns)?
        };
        match differences(&cassette) {
            differences if differences.is_empty() => Ok(Settled { cassette, left_out }),
            differences => Err(Refusal::Unsteady(differences)),
        }
    }

    fn with_digests(&self, patterns: Patterns) -> Result<Cassette, Refusal> {
        let (mut cassette, requests) = (self.cassette.clone(), self.take.digests(&patterns));
        if self.is_kept {
            cassette.keep(requests)?;
        } else {
            cassette.recorded_under.get_or_insert_default().requests = requests;
        }
        Ok(cassette)
    }
}

impl Cassette {
    /// Adds the digests of a replay beside its own, and so upgrades it. One that was written by hand
    /// needs none.
    pub fn keep(&mut self, requests: Vec<RequestDigests>) -> Result<(), Refusal> {
        self.schema = CASSETTE.to_owned();
        let Some(known) = self.recorded_under.as_mut().map(|it| &mut it.requests) else {
            return Ok(());
        };
        let mut now_fail = Vec::new();
        for request in &requests {
            let earlier = Vec::from_iter(known.iter().filter(|old| old.got == request.got));
            let is_new = |name: &&String| earlier.iter().all(|old| !old.failed.contains(name));
            now_fail.extend(
                request.failed.iter().filter(|it| !earlier.is_empty() && is_new(it)).cloned(),
            );
        }
        if !now_fail.is_empty() {
            return Err(Refusal::NowFails(now_fail));
        }
        let requests =
            Vec::from_iter(requests.into_iter().map(|it| RequestDigests { kept: true, ..it }));
        if !requests.is_empty() && !known.windows(requests.len()).any(|old| old == requests) {
            known.extend(requests);
        }
        Ok(())
    }
}

/// Returns how a request of a replay differs from a cassette, apart from what has been `seen`.
fn differences(
    Taken { got, request, .. }: &Taken,
    cassette: &Cassette,
    recorded: &Recorded,
    seen: &mut HashSet<String>,
) -> Vec<Difference> {
    let probe = Probe::new(request);
    if request.is_excused
        || cassette.recorded_under.is_none()
        || recorded.all().any(|it| it.fits(&probe))
    {
        return Vec::new();
    }
    let Some(entry) = recorded.closest(*got, &probe) else {
        return vec![Difference::named(format!("{got} has no recorded request"))];
    };
    entry.differences(&probe, |name, _| {
        let name = cassette.name_of(name, *got);
        seen.insert(name.clone()).then_some(name)
    })
}

/// Adds a pattern for each part whose words differ between these replays.
fn learn(replays: &[Take], patterns: &mut Patterns, left_out: &mut BTreeSet<String>) {
    let Some((first, others)) = replays.split_first() else { return };
    let by_place = |take| HashMap::<Place, &Request>::from_iter(requests_of(take));
    let others = Vec::from_iter(others.iter().map(by_place));
    let mut seen = HashSet::new();
    for (place, request) in requests_of(first).filter(|(_, request)| !request.is_excused) {
        let twins = others.iter().filter_map(|other| other.get(&place));
        let twins = Vec::from_iter(twins.map(|twin| twin.by_name()));
        for Part { name, content, .. } in
            request.parts.iter().map(|it| &**it).filter(|it| !it.is_excused)
        {
            let samples = twins.iter().filter_map(|twin| Some(&*twin.get(name.as_str())?.content));
            let samples = Vec::from_iter(samples.filter(|it| it.digest != content.digest));
            if samples.is_empty() || !seen.insert((name, content.digest, samples[0].digest)) {
                continue;
            }
            let Some(varying) = varying_words(content, &samples) else { continue };
            let lines = Vec::from_iter(varying.iter().map(|word| word.line));
            let of = if request.api.is_some() { String::new() } else { format!(" of {place}") };
            let count = plural(varying.len(), "word");
            left_out.insert(format!("{count} of {name}{of}{}", places(&content.lines, &lines)));
            patterns.entry(name.clone()).or_default().push(content.to_digest(varying));
        }
    }
}

fn requests_of(take: &Take) -> impl Iterator<Item = (Place, &Request)> {
    take.0.iter().map(|taken| (taken.got, &taken.request))
}
