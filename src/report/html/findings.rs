//! The lists of findings, gaps, warnings and what rules allowed, on a page.

use maud::{Markup, html};

use super::timeline::Timeline;
use super::{
    LIST_BUDGET, Tone, chain, entry, folded, items, listing, prose, shown, touched, within,
};
use crate::config::Rule;
use crate::diagnostic::{Class, Code, Snippet};
use crate::gate::{Finding, Judgement, Outcome};
use crate::policy::Severity;
use crate::report::allowed::{AllowedOnce, by_preset, waived};
use crate::report::groups::{Bond, Group, RECORD_OR_WAIVE, group};
use crate::text::{clip, printable, quoted};

pub fn tone_of(finding: &Finding) -> Tone {
    if finding.stands_out() || finding.code == Code::Never { Tone::Bad } else { Tone::Unsure }
}

pub fn groups(
    title: &str,
    findings: &[Finding],
    judgement: &Judgement,
    timeline: &Timeline,
) -> Markup {
    let (groups, mut budget) = (group(findings, judgement), LIST_BUDGET);
    let each = groups.iter().map(|group| {
        html! { (line(group, judgement, timeline)) (members(group, judgement, &mut budget)) }
    });
    listing(title, groups.len(), each)
}

fn line(group: &Group, judgement: &Judgement, timeline: &Timeline) -> Markup {
    let (first, (words, value)) = (group.first(), group.title());
    let badge = first.severity().map_or(first.code.as_str(), Into::into);
    let tone = if first.severity() == Some(Severity::Low) { Tone::Faint } else { tone_of(first) };
    html! {
        (entry(tone, badge, &printable(&clip(&words, 1_000)).replace('`', ""), value))
        @if let Some(origin) = group.origin(&judgement.head) {
            span.cause { (chain(&origin.cause)) } (timeline.place(&origin))
            @let others = group.other_causes(&origin, chain);
            @if !others.is_empty() { span.cause { "also " (others.join("; ")) } }
        }
        @for hit in first.rules.iter().take(3) { span.cause { (rule(&judgement.config.rules[hit.rule])) } }
        @if let (Bond::RunId(_), Some(root)) = (&group.bond, group.root(judgement)) {
            span.cause { "declare the root " code { "run = " (shown(&quoted(&root))) } }
        }
        // That of a gap stands under "What to do", unless the gap only warns.
        @if first.code.class() != Class::Gap || judgement.verdict.gaps.iter().all(|gap| gap.code != first.code) {
            @if let Some(hint) = &first.hint { span.cause { (prose(&shown(hint))) } }
        }
    }
}

/// Returns what opens under a group: all that its line only counts, and where the bundle shows it.
fn members(group: &Group, judgement: &Judgement, budget: &mut usize) -> Markup {
    let (first, value) =
        (group.first(), |finding: &&Finding| html! { code { (shown(&finding.value)) } });
    let is_counted = group.findings.len() > 1 || matches!(group.bond, Bond::RunId(_));
    let scenario = judgement.config.scenario_name();
    let waiver = group.waiver_for_gap().map(|it| it.lines(scenario, "TODO: say why", None));
    let waiver = waiver.map(|lines| {
        let lines = Vec::from_iter(lines.iter().map(|line| printable(line)));
        html! { li { (RECORD_OR_WAIVE) pre { (lines.join("\n")) } } }
    });
    let list = html! {
        @if is_counted { (folded("They are", group.findings.len(), group.findings.iter().map(value), budget)) }
        @if let Some(title) = group.effects_in_brief() {
            (folded(&title, group.effects.len(), group.effects.iter().map(value), budget))
        }
        (folded("Where it shows", first.at.len(), first.at.iter().map(excerpt), budget))
        @for waiver in within(budget, waiver.into_iter()) { (waiver) }
    };
    html! { @if !list.0.is_empty() { ul.under { (list) } } }
}

fn excerpt(Snippet { file, line, text, label, .. }: &Snippet) -> Markup {
    html! { (shown(file)) ":" (line) " " code { (text) } span.cause { (shown(label)) } }
}

fn rule(rule: &Rule) -> Markup {
    html! {
        code { (rule.effect) } " at line " (rule.line) ": " (shown(&rule.reason))
        @if let Some(last_day) = &rule.expires { ", until " (last_day.value) }
    }
}

/// Lists what the team's own rules waived, and for a pass counts what the presets let through.
pub fn allowed(judgement: &Judgement) -> Markup {
    let mut budget = LIST_BUDGET;
    let of_rule = |allowed: &AllowedOnce| {
        let uses = allowed.by_seriousness().map(touched);
        html! { (rule(allowed.rule)) ul.under { (items(uses.len(), uses, &mut budget)) } }
    };
    let (waived, presets) = (waived(judgement), by_preset(judgement));
    let counts = Vec::from_iter(presets.iter().map(|(preset, count)| format!("{preset} {count}")));
    let is_counted = judgement.verdict.outcome() == Outcome::Pass && !counts.is_empty();
    let presets = is_counted.then(|| html! { "presets: " (counts.join(", ")) });
    let total = waived.len() + usize::from(presets.is_some());
    listing("Allowed by rules", total, waived.iter().map(of_rule).chain(presets))
}
