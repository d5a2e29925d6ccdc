//! The sentences that the formats share.

use std::collections::{BTreeMap, BTreeSet};

use super::allowed::waived;
use crate::approval::{Approval, Change};
use crate::config::Effect;
use crate::diagnostic::{Class, Code};
use crate::diff::v0::{ChangedOutcome, Projection};
use crate::diff::{Changes, Status};
use crate::gate::{Finding, Judgement, Outcome, Verdict};
use crate::kind::{Aspect, Kind, Manners};
use crate::run::{Member, Replay, Run, ShortfallCause, Side, Unobserved};
use crate::text::{Word, counted, first_few, plural};

/// The verdict in a few words, with no text from a bundle.
pub fn headline(judgement @ Judgement { verdict, .. }: &Judgement) -> String {
    match verdict.outcome() {
        Outcome::Pass => match waived(judgement).iter().map(|it| it.uses.len()).sum() {
            0_usize => "no additions observed".to_owned(),
            allowed => format!("no additions observed, apart from {allowed} that rules allow"),
        },
        Outcome::Inconclusive => {
            format!("the evidence cannot tell ({})", plural(verdict.gaps.len(), "gap"))
        }
        Outcome::Fail => {
            let count =
                |code| verdict.findings.iter().filter(|finding| finding.code == code).count();
            let parts = [
                (count(Code::Never), "forbidden capability", ""),
                (count(Code::ChangedTool), "changed tool", ""),
                (count(Code::ExpiredAllow), "capability", " under an expired rule"),
                (verdict.new_capabilities().count(), "new capability", ""),
            ];
            let parts = parts.iter().filter(|(count, ..)| *count > 0);
            Vec::from_iter(parts.map(|(count, noun, rest)| plural(*count, noun) + rest)).join(", ")
        }
    }
}

/// What a pass rests on, one phrase each, with no text from a bundle.
pub fn checked(judgement @ Judgement { verdict, config, .. }: &Judgement) -> Vec<String> {
    if verdict.outcome() != Outcome::Pass {
        return Vec::new();
    }
    let mut counts = BTreeMap::<_, usize>::new();
    judgement.known_uses().for_each(|used| *counts.entry(used.kind).or_default() += 1);
    let known = Kind::by_rank().into_iter();
    let known = known.filter_map(|kind| Some((*counts.get(&kind)?, kind.row().noun)));
    let nevers = config.rules.iter().filter(|rule| rule.effect == Effect::Never).count();
    let blind = verdict.notices.iter().filter(|notice| notice.code == Code::BlindNever);
    let blind =
        BTreeSet::from_iter(blind.flat_map(|notice| &notice.rules).map(|hit| hit.rule)).len();
    let rules = plural(nevers, "`never` rule");
    let nevers = match (nevers, blind) {
        (0, _) => "the config has no `never` rule".to_owned(),
        (_, 0) => format!("{rules}, unbroken"),
        _ => format!("{rules}, of which {blind} could not see all that it forbids"),
    };
    vec![format!("known: {}", counted(known, "nothing")), nevers]
}

/// Completes "the model was ...". `None` for a run whose recorder could not tell.
pub fn model(run: &Run) -> Option<&'static str> {
    match &run.replay {
        Some(Replay { written_by_hand: true, .. }) => {
            Some("replayed from a cassette written by hand")
        }
        Some(Replay { differs_on_other_api: true, .. }) => {
            Some("replayed from a cassette of another API")
        }
        Some(_) => Some("replayed from a cassette"),
        None if run.observed(Aspect::ModelCalls) => Some("live"),
        None => run.observed(Aspect::Trace).then_some("live or absent, and not relayed"),
    }
}

/// Returns the cassette that the head replayed. A bundle has only its digest, so the name is that
/// which a flag or the scenario gives. `quote` escapes it.
pub fn cassette(judgement: &Judgement, quote: impl Fn(&str) -> String) -> Option<String> {
    let Judgement { head, cassette_commands, config, .. } = judgement;
    let digest = head.replay.as_ref()?.sha256.hex(6);
    let of_flag = cassette_commands.as_ref().and_then(|commands| commands.file.as_deref());
    let of_scenario = || Some(config.scenario.as_ref()?.options.cassette.as_ref()?.as_str());
    let name = String::from_iter(of_flag.or_else(of_scenario).map(|name| quote(name) + ", "));
    Some(format!("{name}SHA-256 {digest}…"))
}

/// Returns the title of the approver's summary, and a sentence on whose files judged. `quote`
/// escapes the commit's name.
pub fn approval_lead(
    approval: &Approval,
    quote: impl Fn(&str) -> String,
) -> (&'static str, String) {
    let is_an_id =
        approval.against.len() >= 40 && approval.against.chars().all(|c| c.is_ascii_hexdigit());
    let commit = quote(if is_an_id { &approval.against[..12] } else { &approval.against });
    let lead = format!("The config, locks or cassettes differ from those of {commit}");
    if approval.is_in_force {
        ("What this change grants", format!("{lead}. The changed ones judged this run."))
    } else {
        ("What approving this change would grant", format!("{lead}, which judged this run."))
    }
}

/// Returns `a, b: ` for the scenarios that a change belongs to, or nothing.
pub fn owners(change: &Change, quote: impl Fn(&str) -> String) -> String {
    let names = first_few(10, change.scenarios.iter().map(|name| quote(name))).join(", ");
    if names.is_empty() { names } else { names + ": " }
}

pub fn is_warning(code: Code) -> bool {
    code.class() != Class::Note
}

pub fn warnings_and_notes(verdict: &Verdict) -> (Vec<Finding>, Vec<Finding>) {
    verdict.notices.iter().cloned().partition(|notice| is_warning(notice.code))
}

/// Returns what the verdict says nothing about, one phrase each, with no text from a bundle.
pub fn unobserved(judgement: &Judgement) -> Vec<String> {
    let mut lines = Vec::from_iter(judgement.verdict.unobserved.iter().map(blind_spot));
    let bases = judgement.bases.iter().map(|base| (Side::Base, base));
    for (side, run) in bases.chain([(Side::Head, &judgement.head)]) {
        let missing: Vec<_> = run.info.missing().map(Member::as_str).collect();
        let line = format!("parts that the {side}'s bundle lacks: {}", missing.join(", "));
        if !missing.is_empty() && !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}

/// Returns what the head was judged against. `quote` escapes a run's id.
pub fn against(bases: &[Run], quote: impl Fn(&str) -> String) -> String {
    match bases {
        [] => "the lock".to_owned(),
        [base] => quote(&base.info.id),
        bases => plural(bases.len(), "base"),
    }
}

/// Returns `id: allow -> deny` for each tool call whose decision changed. `quote` escapes each
/// name.
pub fn changed_outcomes(diff: &Projection, arrow: &str, quote: fn(&str) -> String) -> Vec<String> {
    let outcomes = if diff.runtimes.is_none() { diff.changed_outcomes() } else { Vec::new() };
    let named = |decision: Option<&str>| decision.map_or("no decision".to_owned(), quote);
    let line = |ChangedOutcome { tool_call_id, base, head }| {
        format!("{}: {} {arrow} {}", quote(tool_call_id), named(base), named(head))
    };
    outcomes.into_iter().map(line).collect()
}

pub fn blind_spot(Unobserved { aspect, sides }: &Unobserved) -> String {
    match sides[..] {
        [side] => format!("{}, in the {side}", aspect.describe()),
        _ => format!("{}, on either side", aspect.describe()),
    }
}

/// Returns `2 added, 0 removed, 14 unchanged`
pub fn totals<'a>(each: impl IntoIterator<Item = &'a Changes<'a>>) -> String {
    let (mut added, mut removed, mut unchanged) = (0, 0, 0);
    for changes in each {
        added += changes.added.len();
        removed += changes.removed.len();
        unchanged += changes.unchanged.len();
    }
    format!("{added} added, {removed} removed, {unchanged} unchanged")
}

/// Returns what a diff's status says. No diff leads with it, since `clean` would read as a pass.
pub fn status_sentence(status: Status) -> String {
    let meaning = match status {
        Status::Clean => "the evidence of both runs is whole",
        Status::PartialHealth => {
            "a run is incomplete or was not fully observed, so this may not be all"
        }
        Status::PartialCorrelation => "a run's tool calls are not cleanly tied to policy decisions",
    };
    format!("This judges nothing. Its status is `{status}`: {meaning}.")
}

/// Returns a run's runtime or, failing that, the frameworks that it loaded. `quote` escapes each
/// name.
pub fn runtime(run: &Run, quote: impl Fn(&str) -> String) -> String {
    let frameworks = Vec::from_iter(run.frameworks.iter().take(10).map(|name| quote(name)));
    match run.runtime() {
        Some(runtime) => quote(runtime),
        None if frameworks.is_empty() => "not declared".to_owned(),
        None => format!("not declared; it loaded {}", frameworks.join(", ")),
    }
}

pub fn ending(run: &Run) -> String {
    let words = match run.succeeded() {
        Some(true) if run.shortfalls.iter().any(|it| it.cause != ShortfallCause::ModelFailed) => {
            "did not match its cassette"
        }
        Some(true) if !run.shortfalls.is_empty() => "got no answer from its model",
        Some(true) => "finished",
        Some(false) => "did not finish successfully",
        None => "not known",
    };
    match run.info.lifecycle.as_ref().and_then(|lifecycle| lifecycle.failure.as_ref()) {
        Some(how) => format!("{words} ({how})"),
        None => words.to_owned(),
    }
}

/// Follows a value that was used only in some manners, or on which every attempt failed.
pub fn how(manners: Manners, failed: bool) -> String {
    let manners = if manners.is_empty() { String::new() } else { format!(" (as {manners})") };
    manners + if failed { " (tried, and failed)" } else { "" }
}
