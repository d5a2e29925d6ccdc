//! What some runs grant, and what was being watched when they were seen.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Act, Capabilities, Offers, Reach};
use crate::kind::{Aspect, Kind, Manner};
use crate::text::{Word, apply, word};

/// What shows that a run did something. The most telling comes first.
#[apply(word)]
pub enum SignOfWork {
    ToolCall,
    WorkChange,
    OtherChange,
    Program,
}

impl SignOfWork {
    /// Completes "every base ...".
    pub fn describe(self) -> &'static str {
        match self {
            Self::ToolCall => "called a tool",
            Self::WorkChange => "wrote or deleted a file in the work dir",
            Self::OtherChange => "wrote or deleted a file outside the work dir",
            Self::Program => "started a second program",
        }
    }
}

/// How much of a run is compared.
#[apply(word)]
pub enum View {
    /// What the v0 files hold: paths as they were named, addresses, and the two logs' tools.
    V0,
    /// What the trace holds.
    Full,
}

impl View {
    /// Returns the fullest one for runs that observed this much.
    pub fn of(observed: &BTreeSet<Aspect>) -> Self {
        if observed.contains(&Aspect::Trace) { Self::Full } else { Self::V0 }
    }
}

/// Who used a capability, and how. The default is the plain use, which most lines of a lock stand for.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Way {
    /// The [user](Act::user) of a sensitive path. It is empty for the command's own process.
    pub user: String,
    pub manner: Option<Manner>,
}

impl Way {
    pub fn of(act: &Act) -> Self {
        Self { user: act.user().unwrap_or_default().to_owned(), manner: act.manner() }
    }

    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }
}

/// How far some runs got with one capability, in each way.
pub type Ways = BTreeMap<Way, Reach>;

/// What some runs grant as bases. A lock stores one.
#[derive(Debug, Clone, Default)]
pub struct Footprint {
    pub capabilities: Capabilities,
    pub observed: BTreeSet<Aspect>,
    /// The tools that were on offer. An offer is no capability.
    pub offers: Offers,
    /// Every way of each capability that has any besides the plain one.
    pub ways: BTreeMap<(Kind, Arc<str>), Ways>,
    /// Those that every run has. `None` if that is not known.
    pub signs_of_work: Option<BTreeSet<SignOfWork>>,
    /// For each value with a redaction token, the keys that it was seen under. `None` is a key that
    /// no other run shares.
    pub redacted: BTreeMap<String, BTreeSet<Option<String>>>,
}

impl Footprint {
    /// Returns that of no runs, to [`absorb`](Self::absorb) some.
    pub fn empty() -> Self {
        Self { signs_of_work: Some(SignOfWork::all().collect()), ..Self::default() }
    }

    pub fn view(&self) -> View {
        View::of(&self.observed)
    }

    /// Returns it as a lock has it. One with details lists a read apart from a write of the same
    /// file.
    pub fn into_locked(mut self) -> Self {
        if self.observed.contains(&Aspect::Details) {
            self.capabilities.set_reads_apart();
        }
        self
    }

    /// Returns the ways of any capability, which are none if the runs lack it.
    pub fn ways_of(&self, kind: Kind, value: &str) -> Ways {
        let plain = || self.capabilities.uses(value).get(kind).map(|reach| (Way::default(), reach));
        self.ways.get(&(kind, value.into())).cloned().unwrap_or_else(|| Ways::from_iter(plain()))
    }

    pub fn add_way(&mut self, kind: Kind, value: &Arc<str>, way: Way, reach: Reach) {
        let ways = self.ways.entry((kind, value.clone())).or_default();
        let furthest = ways.entry(way).or_insert(reach);
        *furthest = reach.max(*furthest);
    }

    pub fn absorb(&mut self, mut other: Self) {
        self.signs_of_work = self
            .signs_of_work
            .take()
            .zip(other.signs_of_work.take())
            .map(|(ours, theirs)| &ours & &theirs);
        self.observed.append(&mut other.observed);
        for (tool, digests) in std::mem::take(&mut other.offers) {
            self.offers.entry(tool).or_default().extend(digests);
        }
        for (value, keys) in std::mem::take(&mut other.redacted) {
            self.redacted.entry(value).or_default().extend(keys);
        }
        self.absorb_uses(other);
    }

    /// Takes in only the other's capabilities, with their ways.
    pub fn absorb_uses(&mut self, other: Self) {
        let with_ways = BTreeSet::from_iter(self.ways.keys().chain(other.ways.keys()).cloned());
        for (kind, value) in with_ways {
            let [ours, theirs] = [&*self, &other].map(|side| side.ways_of(kind, &value));
            for (way, reach) in ours.into_iter().chain(theirs) {
                self.add_way(kind, &value, way, reach);
            }
        }
        self.capabilities.absorb(other.capabilities);
    }
}
