//! Whether the evidence can tell at all.

use super::{Finding, idleness};
use crate::config::{Config, Requirement};
use crate::diagnostic::{Code, Located};
use crate::kind::Aspect;
use crate::policy::Base;
use crate::run::{Member, Run, ShortfallCause, Soundness};
use crate::text::Word;

/// Returns everything about the runs themselves that makes a verdict inconclusive.
pub fn gaps(
    base: &Base,
    head: &Run,
    config: &Config,
    cassette_hint: &dyn Fn(Code) -> Option<String>,
) -> Vec<Finding> {
    let mut gaps = Vec::new();
    for (index, run) in base.runs.iter().enumerate() {
        let who =
            if base.runs.len() == 1 { "base".to_owned() } else { format!("base {}", index + 1) };
        gaps.extend(damage(&who, run, config));
    }
    if base.runs.is_empty() {
        let unmet = config.require.iter().filter(|required| {
            aspect_of(required.value).is_some_and(|aspect| !base.known.observed.contains(&aspect))
        });
        gaps.extend(unmet.map(|requirement| unmet_requirement("lock", requirement)));
    }
    gaps.extend(damage("head", head, config));
    let mut endings = shortfalls("head", head, cassette_hint);
    if !all_crashed(base.runs) {
        endings.splice(..0, crash("head", head));
    }
    // Any of those already says why a run did nothing.
    if endings.is_empty() {
        endings.extend(idleness("head", head, base.known, config));
    }
    gaps.extend(endings);
    let (lost, health) = (&base.known.observed - &head.compared, &head.info.health);
    for &aspect in lost.iter().filter(|it| it.part_of().is_none_or(|whole| !lost.contains(&whole)))
    {
        let at = match aspect {
            Aspect::Policy => vec![health.policy.at.label("the base had this layer")],
            Aspect::Sdk if head.info.has(Member::Sdk) => {
                vec![health.sdk.at.label("the base had this layer")]
            }
            _ => Vec::new(),
        };
        let detail = format!("the base observed {}, and the head does not", aspect.describe());
        gaps.push(Finding { at, ..Finding::about(Code::LostObservation, aspect.as_str(), detail) });
    }
    gaps
}

/// Returns what is wrong with one run's recording, and what the config requires of it in vain.
pub fn damage(who: &str, run: &Run, config: &Config) -> Vec<Finding> {
    let meets = |requirement| match requirement {
        Requirement::Manifest => run.info.has(Member::Manifest),
        Requirement::Clean => Soundness::of(&run.info) == Soundness::FULL,
        layer => aspect_of(layer).is_some_and(|aspect| run.compared.contains(&aspect)),
    };
    let unmet = config.require.iter().filter(|required| !meets(required.value));
    let damage = run.damage(who).into_iter().map(|problem| Finding::from_problem(who, problem));
    damage.chain(unmet.map(|required| unmet_requirement(who, required))).collect()
}

/// With several bases, one that finished is enough to expect it of the head.
pub fn all_crashed(bases: &[Run]) -> bool {
    !bases.is_empty() && bases.iter().all(|run| crash("base", run).is_some())
}

pub fn shortfalls(
    who: &str,
    run: &Run,
    cassette_hint: &dyn Fn(Code) -> Option<String>,
) -> Vec<Finding> {
    let moved = run.replay.as_ref().and_then(|replay| replay.other_api(who));
    let each = run.unfinished_work(who).chain(moved).map(|problem| {
        let hint = if problem.code.is_of_cassette() { cassette_hint(problem.code) } else { None };
        Finding::from_problem(who, problem.help_lines(hint))
    });
    each.collect()
}

pub fn crash(who: &str, run: &Run) -> Option<Finding> {
    // Each of these says why the agent ended.
    let causes = [
        ShortfallCause::RunTimeout,
        ShortfallCause::CassetteMismatch,
        ShortfallCause::StoppedEarly,
    ];
    if run.shortfalls.iter().any(|shortfall| causes.contains(&shortfall.cause)) {
        return None;
    }
    let lifecycle = run.info.lifecycle.as_ref()?;
    let success = lifecycle.success.as_ref().filter(|success| !success.value)?;
    let detail = format!("the {who}'s agent did not finish successfully");
    let finding = Finding::about(Code::RunCrashed, who, detail);
    let remedy = Code::RunCrashed.remedy();
    let hint = lifecycle.failure.as_ref().map(|how| format!("It ended with {how}. {remedy}"));
    Some(Finding { hint, at: vec![success.at.label("it may have stopped early")], ..finding })
}

fn aspect_of(requirement: Requirement) -> Option<Aspect> {
    match requirement {
        Requirement::Policy => Some(Aspect::Policy),
        Requirement::Sdk => Some(Aspect::Sdk),
        Requirement::Manifest | Requirement::Clean => None,
    }
}

fn unmet_requirement(who: &str, requirement: &Located<Requirement>) -> Finding {
    let lack = match requirement.value {
        Requirement::Policy => "has no policy layer",
        Requirement::Sdk => "has no SDK layer",
        Requirement::Manifest => "has no manifest",
        Requirement::Clean => "does not meet all the v0 preconditions",
    };
    let subject = format!("{who}: {}", requirement.value);
    let finding = Finding::about(Code::RequireUnmet, &subject, format!("the {who} {lack}"));
    Finding { at: vec![requirement.at.label("required here")], ..finding }
}
