//! The commands that accept a change, with a gate's own arguments in them.

use super::agent::Agent;
use super::frontend::Invocation;
use super::gate::GateRequest;
use super::runs::RunSource;

use crate::gate::Judgement;
use crate::report::{Commands, HeadOrigin};
use crate::run::{Declarable, Provenance, Run, Side};

pub fn commands(request: &GateRequest, judged: &Run, invocation: &Invocation) -> Commands {
    let GateRequest { plan, agent, config_ref, .. } = request;
    let inputs = &plan.inputs;
    let (head, bases) = inputs.split_last().expect("there is always a head");
    let shared = [plan.workspace.flags(), flags(Side::Head, head)].concat();
    let base_flags = bases.first().map(|base| flags(Side::Base, base)).unwrap_or_default();
    let paths = |inputs: &[RunSource]| {
        Vec::from_iter(inputs.iter().flat_map(|input| &input.origin.path).map(ToString::to_string))
    };
    let (origin, ending) = match agent {
        None => (HeadOrigin::Given, String::new()),
        Some(_) if head.origin.path.is_some() => (HeadOrigin::RecordedAndKept, String::new()),
        Some(agent) => (HeadOrigin::Recorded, in_brief(agent, invocation)),
    };
    let line = |parts: &[&str]| {
        Vec::from_iter(parts.iter().copied().filter(|part| !part.is_empty())).join(" ")
    };
    let quoted = |words: &[Vec<String>]| invocation.shell_line(&words.concat()).text;
    let of_head = quoted(&[paths(&inputs[bases.len()..]), shared.clone()]);
    let of_all = quoted(&[paths(inputs), shared, base_flags]);
    Commands {
        from_commit: config_ref.is_some(),
        head: origin,
        record_again: record_again(request, judged, invocation),
        add_to_baseline: line(&["assay-diff baseline --add", &of_head, &ending]),
        allow_new: line(&["assay-diff gate", &of_all, "--allow-new --reason 'WHY'", &ending]),
    }
}

/// A cassette that was written by hand tests what no real model would reply.
fn record_again(request: &GateRequest, head: &Run, invocation: &Invocation) -> Option<String> {
    head.replay.filter(|replay| !replay.written_by_hand)?;
    let live = in_brief(&Agent { live: true, ..request.agent.clone()? }, invocation);
    let start =
        [vec!["assay-diff".to_owned(), "baseline".to_owned()], request.plan.workspace.flags()];
    Some(format!("{} {live}", invocation.shell_line(&start.concat()).text))
}

/// Puts the command that records the cassette again into the gaps that call for it.
pub fn advise_recording(
    request: &GateRequest,
    Judgement { verdict, head, .. }: &mut Judgement,
    invocation: &Invocation,
) {
    let hint = match record_again(request, head, invocation) {
        Some(command) if verdict.findings.is_empty() => format!(
            "If the change is intended, record the cassette again, with the model's key set: `{command}`"
        ),
        Some(command) => format!(
            "Read the findings first, since this accepts them too. If they are intended, record the cassette again, with the model's key set: `{command}`"
        ),
        None if head.replay.is_some_and(|replay| replay.written_by_hand) => {
            "The cassette was written by hand. If the change is intended, edit it to fit."
                .to_owned()
        }
        None => return,
    };
    for gap in verdict.gaps.iter_mut().filter(|gap| gap.code.is_of_cassette()) {
        gap.hint = Some(hint.clone());
    }
}

/// Others read a report, so `...` stands for the agent's own arguments.
fn in_brief(agent: &Agent, invocation: &Invocation) -> String {
    let (words, own) = (agent.arguments(), agent.command.len().saturating_sub(1));
    invocation.shell_line(&words[..words.len() - own]).text + if own > 0 { " ..." } else { "" }
}

/// The flags that declared a side, each with its value.
fn flags(side: Side, RunSource { given, .. }: &RunSource) -> Vec<String> {
    let settings = [(Declarable::Runtime, &given.runtime), (Declarable::Prefix, &given.prefix)];
    let flags = settings.into_iter().filter_map(|(what, setting)| {
        let setting = setting.as_ref().filter(|setting| setting.from == Provenance::Flag)?;
        Some([what.flag(side), setting.value.clone()])
    });
    flags.flatten().collect()
}
