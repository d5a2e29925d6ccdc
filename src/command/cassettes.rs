//! Describes one cassette, or what differs between two, in the words of the approver's summary.

use super::frontend::Frontend;
use super::output::is_cassette_file;
use super::plan::{Failure, Plan};
use super::runs::{RunSource, all_or_problems};
use super::settings::workspace::read_text;
use crate::approval::{Change, cassette_changes, in_order};
use crate::cassette::Cassette;
use crate::diagnostic::{Problems, problem};
use crate::validate::read_cassette;

/// Returns whether a diff or `show` was given cassettes. One of two may come through a pipe.
pub fn are_the_inputs(plan: &Plan) -> bool {
    plan.inputs.iter().flat_map(|input| &input.origin.path).any(|path| is_cassette_file(path))
}

pub fn run(plan: &Plan, front: &dyn Frontend) -> Result<Vec<Change>, Failure> {
    if plan.receipt.is_some() {
        return Err(problem!(Usage, "a diff of cassettes has no receipt").into());
    }
    plan.begin(None, front)?;
    let mut cassettes = all_or_problems(plan.inputs.iter().map(read).collect())?;
    let new = cassettes.pop().expect("there is always an input");
    let mask = |value: &str| front.invocation().mask().apply(value).into_owned();
    Ok(in_order(cassette_changes(cassettes.first(), &new), mask))
}

fn read(RunSource { origin, .. }: &RunSource) -> Result<Cassette, Problems> {
    match origin.path.as_deref() {
        _ if origin.is_stdin() => read_cassette(&read_text("/dev/stdin".as_ref())?),
        Some(path) if origin.stream().is_some() || !path.exists() || is_cassette_file(path) => {
            read_cassette(&read_text(path)?)
        }
        other => {
            let name = other.map_or("the other side", |path| path.as_str());
            let problem =
                problem!(Usage, "{name} is no cassette, so it cannot be compared with one");
            Err(problem.help("Give two cassettes, or two bundles.").into())
        }
    }
}
