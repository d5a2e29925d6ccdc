//! The commands that accept a change, with a gate's own arguments in them.

use super::frontend::Invocation;
use super::gate::GateRequest;
use super::runs::RunSource;
use super::shell::line;
use crate::config::Declarable;
use crate::report::{Commands, HeadOrigin};
use crate::run::{Provenance, Side};

pub fn commands(request: &GateRequest, invocation: &Invocation) -> Commands {
    let GateRequest { plan, agent, .. } = request;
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
        Some(agent) => (HeadOrigin::Recorded, agent.in_brief(invocation)),
    };
    let quoted = |words: &[Vec<String>]| invocation.shell_line(&words.concat()).text;
    let of_head = quoted(&[paths(&inputs[bases.len()..]), shared.clone()]);
    let of_all = quoted(&[paths(inputs), shared, base_flags]);
    Commands {
        from_commit: request.is_judged_by_a_commit(),
        head: origin,
        add_to_baseline: line(&["assay-diff baseline --add", &of_head, &ending]),
        allow_new: line(&["assay-diff gate", &of_all, "--allow-new --reason 'WHY'", &ending]),
    }
}

/// Returns the flags that declared a side, each with its value.
fn flags(side: Side, RunSource { given, .. }: &RunSource) -> Vec<String> {
    let settings = [(Declarable::Runtime, &given.runtime), (Declarable::Prefix, &given.prefix)];
    let flags = settings.into_iter().filter_map(|(what, setting)| {
        let setting = setting.as_ref().filter(|setting| setting.from == Provenance::Flag)?;
        Some([what.flag(side), setting.value.clone()])
    });
    flags.flatten().collect()
}
