//! What is particular to a run under a cassette.

use std::collections::{BTreeMap, BTreeSet};

use super::Finding;
use crate::diagnostic::Code;
use crate::kind::Kind;
use crate::policy::is_built_in_housekeeping;
use crate::run::{Reach, Run};

/// Returns what to do about a head that does not fit its cassette. `record_again` is the command
/// for that.
pub fn cassette_hint(head: &Run, record_again: Option<&str>, has_findings: bool) -> Option<String> {
    if head.replay?.written_by_hand {
        return Some(
            "The cassette was written by hand. If the change is intended, edit it to fit."
                .to_owned(),
        );
    }
    let lead = if has_findings {
        "Read the findings first, since this accepts them too. If they are intended"
    } else {
        "If the change is intended"
    };
    Some(format!(
        "{lead}, record the cassette again, with the model's key set: `{}`",
        record_again?
    ))
}

pub fn other_api(head: &Run) -> Option<Finding> {
    let detail = "the cassette was recorded on another API, with another model, prompt or tools";
    let hint = "That is as expected when one cassette drives several runtimes. The real model might act otherwise here.";
    let notice = Finding {
        hint: Some(hint.to_owned()),
        ..Finding::about(Code::CassetteStale, "head", detail.to_owned())
    };
    head.replay.is_some_and(|replay| replay.differs_on_other_api).then_some(notice)
}

/// Returns what a live run did and its replay did not, each as a phrase. A name may differ from run
/// to run, so a value counts only if its tool also did fewer things of that kind.
pub fn left_undone(live: &Run, replay: &Run) -> Vec<String> {
    let (wanted, done) = (work(live), work(replay));
    let mut undone = Vec::new();
    for (&(tool, kind), values) in &wanted {
        if values.len() > done.get(&(tool, kind)).map_or(0, BTreeSet::len) {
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
/// reading: a first run reads much that later ones have cached.
fn work(run: &Run) -> BTreeMap<(Option<&str>, Kind), BTreeSet<&str>> {
    let mut work = BTreeMap::<_, BTreeSet<_>>::new();
    for act in run.acts.iter().filter(|act| {
        act.is_capability() && act.reach.worked() && !is_built_in_housekeeping(run, act)
    }) {
        let without_tools = (run.calls.is_empty() && act.kind != Kind::Read).then_some(None);
        for tool in run.tools_behind(act).into_iter().map(Some).chain(without_tools) {
            work.entry((tool, act.kind)).or_default().insert(&*act.value);
        }
    }
    work
}
