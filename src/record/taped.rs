//! What a run's cassette comes to, once the run has ended.

use super::scope::Scope;
use super::server::{Obstacle, Seen};
use super::trace::TraceBuilder;
use super::tracer::Ending;
use crate::cassette::{Cassette, Finished, Played, Surroundings};
use crate::diagnostic::{Code, Problem, Problems};
use crate::digest::Digest;
use crate::run::{Replay, Shortfall, ShortfallCause};
use crate::text::first_few;

/// How many mismatches or secrets a message names, and how many parts that are stale.
const FEW: usize = 5;
const PARTS_SHOWN: usize = 40;

/// Returns why a replay may not have done its work.
pub fn shortfalls(played: &Played, obstacles: &[Obstacle], ending: Ending) -> Vec<Shortfall> {
    let mut shortfalls = Vec::new();
    let mut add = |cause, limit, reasons: Vec<String>| {
        let detail = first_few(limit, reasons.into_iter()).join("; ");
        shortfalls.extend((!detail.is_empty()).then_some(Shortfall { cause, detail }));
    };
    add(ShortfallCause::ReplayRefused, FEW, obstacles.iter().map(Obstacle::to_string).collect());
    let mut mismatches = Vec::from_iter(played.mismatches.iter().cloned());
    match played.unasked.first() {
        // An agent that was refused nothing has failed by itself, so the cassette is not to blame.
        Some(_) if mismatches.is_empty() && ending.timed_out => {}
        Some(first) if mismatches.is_empty() && !ending.succeeded() => {
            let status = ending.status();
            let why = format!("it ended with status {status} before it asked for {first}");
            add(ShortfallCause::StoppedEarly, 1, vec![why]);
        }
        _ => mismatches.extend(played.unasked.iter().map(|it| format!("{it} was never asked for"))),
    }
    add(ShortfallCause::CassetteMismatch, FEW, mismatches);
    add(ShortfallCause::CassetteStale, PARTS_SHOWN, played.stale.keys().cloned().collect());
    shortfalls
}

/// Returns what a recording keeps of the network.
pub fn surroundings(scope: &Scope, seen: &Seen, trace: &TraceBuilder) -> Surroundings {
    Surroundings {
        dns: trace.lookups(),
        unreachable: seen.unreachable(),
        model_origins: seen.models.iter().map(|(origin, _)| scope.stored_origin(origin)).collect(),
        named_ports: scope.network.named_ports.clone(),
    }
}

/// Returns what a trace says of the cassette that was replayed.
pub fn replay(cassette: &Cassette, sha256: Digest, finished: &Finished, seen: &Seen) -> Replay {
    let Played { other_api, has_kept_replies, has_new_failure, reduced, .. } = &finished.played;
    Replay {
        sha256,
        replies: (!finished.requests.is_empty()).then(|| cassette.replies_digest()),
        differs_on_other_api: *other_api,
        written_by_hand: cassette.recorded_under.is_none(),
        has_kept_replies: *has_kept_replies,
        has_new_failure: *has_new_failure,
        reduced: reduced.iter().copied().collect(),
        unrecorded_names: seen.unrecorded_names.clone(),
    }
}

pub fn warnings(finished: &Finished) -> Problems {
    let poor = |message: &str, help| Problem::new(Code::PoorRecording, message).help(help);
    let lost = finished.loss.iter().map(|why| poor(why, "A cassette needs every reply."));
    let tokens = first_few(FEW, finished.secrets.iter().cloned()).join(", ");
    let masked = (!tokens.is_empty()).then(|| {
        poor(
            &format!("the cassette has a name in the place of each secret: {tokens}"),
            "A replay takes the value from the variable of that name, or makes one up. If the agent needs the real one, set that variable.",
        )
    });
    let names = first_few(FEW, finished.needed_variables.iter().cloned()).join(", ");
    let needed = (!names.is_empty()).then(|| {
        poor(
            &format!("requests held the value of {names}, which may be private, and is not stored"),
            "Unless the agent has the same value by default, set it wherever the gate runs.",
        )
    });
    lost.chain(masked).chain(needed).collect()
}
