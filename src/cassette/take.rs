//! The requests of one run, each with the reply that it got, and their digests.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::recorded::exact_mark;
use super::request::{Part, Request};
use crate::run::{PartDigest, Place, RequestDigests};

/// It holds the text of the requests, which no cassette has.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Take(pub(super) Vec<Taken>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Taken {
    pub got: Place,
    /// The turn that it went on from, which comes earlier in its take.
    pub after: Option<Place>,
    pub order: usize,
    pub request: Request,
}

/// Digests with words that vary, by the names of their parts. A part that fits one is stored as it.
pub type Patterns = HashMap<String, Vec<PartDigest>>;

/// Returns the patterns among these digests.
pub fn patterns_of(requests: &[RequestDigests]) -> Patterns {
    let mut patterns = Patterns::new();
    for (name, digest) in requests.iter().flat_map(|request| &request.parts) {
        if let Some(digest) = digest.as_ref().filter(|digest| !digest.varying.is_empty()) {
            patterns.entry(name.clone()).or_default().push(digest.clone());
        }
    }
    patterns
}

impl Take {
    /// Returns the names of the results whose calls failed.
    pub fn failures(&self) -> Vec<String> {
        self.0.iter().flat_map(|taken| taken.request.failed.clone()).collect()
    }

    pub(super) fn digests(&self, patterns: &Patterns) -> Vec<RequestDigests> {
        let hasher = RandomState::new();
        let mut known = HashMap::<*const Part, Rc<(PartDigest, u64)>>::new();
        let mut digest_of = |part: &Arc<Part>| {
            Rc::clone(known.entry(Arc::as_ptr(part)).or_insert_with(|| {
                let digest = stored_digest(part, patterns);
                let hash = hasher.hash_one((&part.name, &digest));
                Rc::new((digest, hash))
            }))
        };
        let (mut entries, mut latest) = (Vec::new(), HashMap::<Place, &Request>::new());
        let mut alike = HashMap::<u64, Vec<usize>>::new();
        for (index, Taken { got, after, order, request }) in self.0.iter().enumerate() {
            let after = after.filter(|place| latest.contains_key(place));
            let before = after.iter().flat_map(|place| &latest[place].parts);
            let mut before = HashMap::<_, _>::from_iter(before.map(|part| (&part.name, part)));
            let (mut parts, mut whole) = (BTreeMap::new(), 0u64);
            for part in &request.parts {
                let digest = digest_of(part);
                whole = whole.wrapping_add(digest.1);
                if before.remove(&part.name).is_none_or(|old| digest_of(old).1 != digest.1) {
                    parts.insert(part.name.clone(), Some(digest.0.clone()));
                }
            }
            parts.extend(before.into_keys().map(|name| (name.clone(), None)));
            let (api, failed) = (request.api, request.failed.clone());
            let (got, order, kept, exact) = (*got, *order, false, Vec::new());
            entries.push(RequestDigests { got, after, api, order, kept, parts, failed, exact });
            latest.insert(got, request);
            alike.entry(whole).or_default().push(index);
        }
        for rivals in alike.values().filter(|rivals| rivals.len() > 1) {
            self.mark_rivals(rivals, &mut entries);
        }
        entries
    }

    /// Gives each of these requests, whose digests are the same, the marks that not all of them have.
    fn mark_rivals(&self, rivals: &[usize], entries: &mut [RequestDigests]) {
        let marks_of = |&index: &usize| self.0[index].request.parts.iter().map(|it| exact_mark(it));
        let marks =
            Vec::from_iter(rivals.iter().map(|it| HashSet::<String>::from_iter(marks_of(it))));
        for index in rivals {
            let own = marks_of(index).filter(|mark| !marks.iter().all(|set| set.contains(mark)));
            entries[*index].exact = own.collect();
        }
    }
}

fn stored_digest(part: &Part, patterns: &Patterns) -> PartDigest {
    if part.is_excused {
        return PartDigest::default();
    }
    let fitting = patterns.get(&part.name).into_iter().flatten().filter(|it| part.content.fits(it));
    let widest = fitting.max_by_key(|pattern| pattern.varying.len());
    widest.cloned().unwrap_or_else(|| part.content.to_digest(Vec::new()))
}
