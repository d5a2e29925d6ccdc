//! The requests that a cassette was recorded under, to hold new ones against.

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::content::Line;
use super::difference::Difference;
use super::request::{ORDER, Part, Request};
use crate::run::{PartDigest, Place, RequestDigests};

pub struct Recorded {
    entries: Vec<RequestDigests>,
    /// For each, the earlier one whose parts it has too.
    bases: Vec<Option<usize>>,
}

/// A recorded request.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    all: &'a Recorded,
    index: usize,
}

/// A new request, ready to be compared with many.
pub struct Probe<'a> {
    pub request: &'a Request,
    parts: HashMap<&'a str, &'a Part>,
}

impl<'a> Probe<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self { request, parts: request.by_name() }
    }
}

impl Recorded {
    pub fn new(entries: Vec<RequestDigests>) -> Self {
        let (mut latest, mut bases) = (HashMap::new(), Vec::new());
        for (index, entry) in entries.iter().enumerate() {
            bases.push(entry.after.and_then(|place| latest.get(&place).copied()));
            latest.insert(entry.got, index);
        }
        Self { entries, bases }
    }

    pub fn all(&self) -> impl Iterator<Item = Entry<'_>> {
        (0..self.entries.len()).map(|index| Entry { all: self, index })
    }

    /// Returns the requests that got the reply at this place.
    pub fn at(&self, place: Place) -> impl Iterator<Item = Entry<'_>> {
        self.all().filter(move |entry| entry.digests().got == place)
    }

    /// Returns the request of this API that got a reply, and is the most like a new one.
    pub fn closest(&self, place: Place, probe: &Probe) -> Option<Entry<'_>> {
        let of_its_api = self.at(place).filter(|it| it.digests().api == probe.request.api);
        let entries = Vec::from_iter(of_its_api);
        match entries[..] {
            [only] => Some(only),
            _ => entries.into_iter().max_by_key(|entry| entry.likeness(probe)),
        }
    }
}

impl<'a> Entry<'a> {
    pub fn digests(self) -> &'a RequestDigests {
        &self.all.entries[self.index]
    }

    /// Returns all its parts, its own first.
    fn parts(self) -> impl Iterator<Item = (&'a str, &'a PartDigest)> {
        let lineage = std::iter::successors(Some(self.index), |&index| self.all.bases[index]);
        let mut seen = HashSet::new();
        let parts = lineage.flat_map(|index| &self.all.entries[index].parts);
        let latest = parts.filter(move |(name, _)| seen.insert(name.as_str()));
        latest.filter_map(|(name, digest)| Some((name.as_str(), digest.as_ref()?)))
    }

    /// Returns whether nothing that counts differs.
    pub fn fits(self, probe: &Probe) -> bool {
        let fits = |name: &str, digest: &PartDigest| {
            probe
                .parts
                .get(name)
                .is_some_and(|part| part.fits(digest) && self.ends_alike(part, digest, probe))
        };
        // The order of the messages rules out most others at once.
        let order = self.digests().parts.get(ORDER).and_then(Option::as_ref);
        if self.digests().api != probe.request.api || order.is_some_and(|it| !fits(ORDER, it)) {
            return false;
        }
        let count = self
            .parts()
            .try_fold(0, |count, (name, digest)| fits(name, digest).then_some(count + 1));
        count == Some(probe.request.parts.len())
    }

    /// Returns whether a call failed both times or neither, where its text does not say so.
    fn ends_alike(self, part: &Part, digest: &PartDigest, probe: &Probe) -> bool {
        let counts_whole = !part.is_excused && digest.varying.is_empty();
        counts_whole
            || self.digests().failed.contains(&part.name)
                == probe.request.failed.contains(&part.name)
    }

    /// Returns how many of the marks that tell it from its like a request has.
    pub fn exactness(self, probe: &Probe) -> usize {
        let has = |mark: &&String| probe.parts.values().any(|part| **mark == exact_mark(part));
        self.digests().exact.iter().filter(has).count()
    }

    /// Returns how many parts are equal, and how many lines of the others.
    pub fn likeness(self, probe: &Probe) -> (usize, usize) {
        let (mut parts, mut lines) = (0, 0);
        for (name, digest) in self.parts() {
            match probe.parts.get(name) {
                Some(part) if part.fits(digest) => parts += 1,
                Some(part) => {
                    let known = HashSet::<&u16>::from_iter(&digest.hints);
                    let hints = part.content.lines.iter().map(Line::hint);
                    lines += hints.filter(|hint| known.contains(hint)).count();
                }
                None => {}
            }
        }
        (parts, lines)
    }

    /// Returns each difference. `describe` is given a part's name and any digest that it now has, and
    /// returns what to call it, or `None` to pass over it.
    pub fn differences(
        self,
        probe: &Probe,
        mut describe: impl FnMut(&str, Option<u64>) -> Option<String>,
    ) -> Vec<Difference> {
        let mut recorded = indexmap::IndexMap::<&str, &PartDigest>::from_iter(self.parts());
        let (mut differences, mut has_other_parts) = (Vec::new(), false);
        let order = recorded.swap_remove(ORDER);
        for part in probe.request.parts.iter().filter(|part| part.name != ORDER) {
            let digest = recorded.swap_remove(part.name.as_str());
            has_other_parts |= digest.is_none();
            if digest.is_some_and(|it| part.fits(it) && self.ends_alike(part, it, probe)) {
                continue;
            }
            let Some(name) = describe(&part.name, Some(part.content.digest)) else { continue };
            let mut difference = Difference::of(&name, part, digest);
            match [&self.digests().failed, &probe.request.failed].map(|it| it.contains(&part.name))
            {
                [false, true] if digest.is_some() => {
                    difference.name = format!("{name}, which now fails");
                    difference.now_fails = true;
                }
                [true, false] => difference.name = format!("{name}, which no longer fails"),
                _ => {}
            }
            differences.push(difference);
        }
        recorded.sort_keys();
        let gone = recorded.keys().filter_map(|name| describe(name, None));
        differences.extend(gone.map(|name| Difference::named(format!("{name} is gone"))));
        let is_reordered =
            probe.parts.get(ORDER).zip(order).is_some_and(|(part, it)| !part.fits(it));
        if is_reordered && !has_other_parts && recorded.is_empty() {
            differences.extend(describe(ORDER, None).map(Difference::named));
        }
        differences
    }
}

pub fn exact_mark(part: &Part) -> String {
    format!("{:016x}", part.content.exact)
}
