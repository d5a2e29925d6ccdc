//! Joins what two branches made of one cassette.

use std::collections::HashSet;

use super::format::Cassette;
use crate::run::RequestDigests;
use crate::text::merged;

impl Cassette {
    /// Returns one cassette for two sides of a merge. `base` is what both began with, or else empty.
    ///
    /// Digests refer to replies by their places, so a side's digests stay only if its replies do.
    /// Where both sides have new replies, ours stay.
    pub fn merge(ours: &Self, theirs: &Self, base: &Self) -> Self {
        let sides = [ours, theirs, base];
        let [our_replies, their_replies, old_replies] = sides.map(Self::replies_digest);
        let mut cassette = if our_replies == old_replies && their_replies != old_replies {
            theirs.clone()
        } else {
            ours.clone()
        };
        cassette.varies = merged(sides.map(|side| side.varies.clone())).into_iter().collect();
        cassette.ignore = merged(sides.map(|side| side.ignore.clone())).into_iter().collect();
        cassette.variables = merged(sides.map(|side| side.variables.clone())).into_iter().collect();
        if let Some(under) = &mut cassette.recorded_under
            && our_replies == their_replies
        {
            let runs = merged(sides.map(|side| by_run(side.requests())));
            under.requests = runs.into_iter().flatten().cloned().collect();
        }
        cassette
    }
}

/// Returns the digests of each run that a cassette was given. A request refers to earlier ones of
/// its own run, so a run is kept or dropped whole.
fn by_run(requests: &[RequestDigests]) -> Vec<&[RequestDigests]> {
    let (mut runs, mut start, mut orders) = (Vec::new(), 0, HashSet::new());
    for (index, request) in requests.iter().enumerate() {
        if !orders.insert(request.order) {
            runs.push(&requests[start..index]);
            (start, orders) = (index, HashSet::from([request.order]));
        }
    }
    runs.push(&requests[start..]);
    runs
}
