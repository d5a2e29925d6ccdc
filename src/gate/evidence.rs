//! Whether the evidence can tell at all.

use super::base::Base;
use super::{Finding, idleness};
use crate::config::{Config, Requirement};
use crate::diagnostic::{Code, Located};
use crate::kind::Aspect;
use crate::run::{Member, Run, ShortfallCause, Soundness};
use crate::text::Word;

/// Everything about the runs themselves that makes a verdict inconclusive.
pub fn gaps(base: &Base, head: &Run, config: &Config) -> Vec<Finding> {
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
    let mut endings = Vec::from_iter(crash("head", head).filter(|_| !all_crashed(base.runs)));
    endings.extend(shortfalls("head", head));
    // Any of those already says why a run did nothing.
    let idle = idleness("head", head, base.known, config).filter(|_| endings.is_empty());
    gaps.extend(endings.into_iter().chain(idle));
    let is_missed = |aspect: &&Aspect| match aspect {
        // A recorder that did not note daemons waited for them, and so missed nothing.
        Aspect::Daemons => false,
        // The lack of a trace says it all.
        Aspect::Details => head.has_causes(),
        _ => true,
    };
    gaps.extend(base.known.observed.difference(&head.compared).filter(is_missed).map(|&aspect| {
        let health = &head.info.health;
        let at = match aspect {
            Aspect::Policy => Some(&health.policy.at),
            Aspect::Sdk => Some(&health.sdk.at).filter(|_| head.info.has(Member::Sdk)),
            _ => None,
        };
        let detail = format!("the base observed {}, and the head does not", aspect.describe());
        let at = at.map(|at| at.label("the base had this layer")).into_iter().collect();
        Finding { at, ..Finding::about(Code::LostObservation, aspect.as_str(), detail) }
    }));
    gaps
}

/// What is wrong with one run's recording, and what the config requires of it in vain.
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

pub fn shortfalls(who: &str, run: &Run) -> Vec<Finding> {
    run.unfinished_work(who).map(|problem| Finding::from_problem(who, problem)).collect()
}

pub fn crash(who: &str, run: &Run) -> Option<Finding> {
    // Either of these ends an agent, and says why.
    let causes = [ShortfallCause::RunTimeout, ShortfallCause::CassetteMismatch];
    if run.shortfalls.iter().any(|shortfall| causes.contains(&shortfall.cause)) {
        return None;
    }
    let success = run.info.lifecycle.as_ref()?.success.as_ref().filter(|success| !success.value)?;
    let finding = Finding::about(
        Code::RunCrashed,
        who,
        format!("the {who}'s agent did not finish successfully"),
    );
    Some(Finding { at: vec![success.at.label("it may have stopped early")], ..finding })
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
    let finding = Finding::about(
        Code::RequireUnmet,
        &format!("{who}: {}", requirement.value),
        format!("the {who} {lack}"),
    );
    Finding { at: vec![requirement.at.label("required here")], ..finding }
}
