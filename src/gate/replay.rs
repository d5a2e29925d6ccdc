//! What is particular to a run under a cassette.

use std::collections::{BTreeMap, BTreeSet};

use super::Finding;
use crate::config::{Config, Effect};
use crate::diagnostic::Code;
use crate::kind::Kind;
use crate::knowledge::is_in_a_cache;
use crate::policy::is_built_in_housekeeping;
use crate::run::{Reach, Run, ShortfallCause};
use crate::text::first_few;

/// Goes before a command that records a cassette again, if the replay has findings.
pub const FINDINGS_FIRST: &str =
    "Read the findings first: recording again does them for real, and accepts them.";

/// The commands that bring a cassette up to date.
#[derive(Debug, Clone)]
pub struct CassetteCommands {
    /// The cassette's path, if a flag names one.
    pub file: Option<String>,
    pub record_again: String,
    pub keep_replies: String,
}

/// Returns what to do about a gap of a head that does not fit its cassette.
pub fn cassette_hint(
    code: Code,
    head: &Run,
    commands: Option<&CassetteCommands>,
    has_findings: bool,
) -> Option<String> {
    if head.replay.as_ref()?.written_by_hand {
        return Some(
            "The cassette was written by hand. If the change is intended, edit it to fit."
                .to_owned(),
        );
    }
    let CassetteCommands { record_again, keep_replies, .. } = commands?;
    let lead = if has_findings {
        &format!("{FINDINGS_FIRST} If they are intended")
    } else {
        "If the change is intended"
    };
    let mut hint =
        format!("{lead}, record the cassette again, with the model's key set: `{record_again}`");
    if code == Code::CassetteStale && may_keep_replies(head) {
        hint += &format!(". If its replies still hold, keep them, with no key: `{keep_replies}`");
    }
    Some(hint)
}

/// Returns whether the cassette answered all that a run asked, and no call fails that had not.
pub fn may_keep_replies(run: &Run) -> bool {
    run.shortfalls.iter().all(|shortfall| shortfall.cause == ShortfallCause::CassetteStale)
        && run.replay.as_ref().is_some_and(|replay| !replay.has_new_failure)
}

/// Returns a gap if a `never` on some addresses could not see a host, whose address was made up.
pub fn unrecorded_addresses(head: &Run, config: &Config) -> Option<Finding> {
    let names = &head.replay.as_ref()?.unrecorded_names;
    let blind = config.patterns(Effect::Never).filter(|(_, it)| it.is_on_some_addresses());
    let rules = Vec::from_iter(blind.map(|(hit, _)| hit));
    if names.is_empty() || rules.is_empty() {
        return None;
    }
    let names = first_few(5, names.iter().cloned()).join(", ");
    let detail = format!("the cassette has no address for {names}, so a `never` cannot see it");
    Some(Finding { rules, ..Finding::about(Code::UnrecordedAddress, "head", detail) })
}

pub fn passed_through(head: &Run) -> Option<Finding> {
    let names = head.passed_through.join(", ");
    let detail = format!("`pass_through` let the head reach these for real: {names}");
    (!names.is_empty()).then(|| Finding::about(Code::PassedThrough, "head", detail))
}

pub fn notices(head: &Run) -> Vec<Finding> {
    let Some(replay) = &head.replay else { return Vec::new() };
    let kept = replay.has_kept_replies.then(|| {
        let detail = "the cassette's replies were recorded under another request, and kept";
        Finding::about(Code::RepliesKept, "head", detail.to_owned())
    });
    let reduced = replay.reduction("head").map(|problem| Finding::from_problem("head", problem));
    kept.into_iter().chain(reduced).collect()
}

/// Returns what a live run did and its replay did not, each as a phrase. A name may differ from run
/// to run, so a value counts only if its tool also did fewer things of that kind.
pub fn left_undone(live: &Run, replay: &Run) -> Vec<String> {
    let (wanted, done) = (work(live), work(replay));
    let mut undone = Vec::new();
    for (&(tool, kind), values) in &wanted {
        // A request that passes through is not seen.
        let is_seen = kind != Kind::Request || replay.passed_through.is_empty();
        if is_seen && values.len() > done.get(&(tool, kind)).map_or(0, BTreeSet::len) {
            let lacking = values.iter().filter(|value| {
                !replay.capabilities.uses(value).covering(kind).is_some_and(Reach::worked)
            });
            let by = tool.map(|tool| format!(", by the tool {tool}")).unwrap_or_default();
            undone.extend(lacking.map(|value| format!("{kind} {value}{by}")));
        }
    }
    undone
}

/// Returns what each tool did, by kind. With no tool calls, it is what the agent did besides
/// reading and downloading, since later runs have that cached. Filling a cache is never work.
fn work(run: &Run) -> BTreeMap<(Option<&str>, Kind), BTreeSet<&str>> {
    let mut work = BTreeMap::<_, BTreeSet<_>>::new();
    for act in run.acts.iter().filter(|act| {
        // Timing decides what outlives the agent, and which number a descriptor gets.
        let is_by_chance = act.kind == Kind::Daemon || act.value.starts_with("/proc/self/fd/");
        act.is_capability()
            && act.reach.worked()
            && !is_by_chance
            && !is_in_a_cache(&act.value)
            && !is_built_in_housekeeping(run, act)
    }) {
        let only_fetches = matches!(act.kind, Kind::Read | Kind::Endpoint);
        let without_tools = (run.calls.is_empty() && !only_fetches).then_some(None);
        for tool in run.tools_behind(act).into_iter().map(Some).chain(without_tools) {
            work.entry((tool, act.kind)).or_default().insert(&*act.value);
        }
    }
    work
}
