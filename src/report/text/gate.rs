//! The verdict, for a terminal.

use super::changes::approval;
use super::{BAD, DIM, GOOD, UNSURE, name, paint, problems, section, touched};
use crate::config::{Config, Effect};
use crate::diagnostic::{Code, Problem, Snippet};
use crate::gate::{Finding, Judgement, Outcome};
use crate::report::allowed::{by_preset, waived};
use crate::report::groups::{Bond, Group, RECORD_OR_WAIVE, group};
use crate::report::summary::{cassette, checked, headline, is_warning, model, unobserved};
use crate::report::{GateReport, TAKES_EFFECT_LATER};
use crate::run::Run;
use crate::text::{clip, first_few, printable, quoted, visible};

const GROUPS_SHOWN: usize = 40;
const VALUES_SHOWN: usize = 10;

pub fn gate(report: &GateReport) -> String {
    let Judgement { verdict, head, bases, .. } = report.judgement;
    let against: Vec<_> = bases.iter().map(|base| visible(&base.info.id)).collect();
    let against = if against.is_empty() { "the lock".to_owned() } else { against.join(", ") };
    let mut out = verdict_line(report);
    let (id, known) = (visible(&head.info.id), verdict.known);
    out +=
        &paint(DIM, format!("  run {id} against {against}: {known} of its capabilities are known"));
    out.extend(model(head).map(|model| format!("\n{}", paint(DIM, format!("  model: {model}")))));
    let cassette = cassette(report.judgement, name).filter(|_| !verdict.gaps.is_empty());
    out.extend(cassette.map(|it| format!("\n{}", paint(DIM, format!("  cassette: {it}")))));
    out += "\n\n";
    // A stale lock explains the findings, so it comes before them.
    let (causes, notices): (Vec<_>, Vec<_>) =
        verdict.notices.iter().cloned().partition(|notice| notice.code == Code::StaleLock);
    for list in [&causes, &verdict.findings, &verdict.gaps, &notices] {
        out += &groups(list, report.judgement);
    }

    let mut lines = vec![out.trim_end().to_owned()];
    lines.extend(section("Checked", checked(report.judgement)));
    lines.extend(waivers(report.judgement));
    let presets = by_preset(report.judgement);
    let presets = presets.iter().map(|(preset, count)| format!("{preset}: {count}"));
    lines.extend(section("Allowed by presets", presets));
    let removed = verdict.removed.iter().map(|it| format!("- {} {}", it.kind, visible(&it.value)));
    lines.extend(section("Removed", first_few(VALUES_SHOWN, removed)));
    lines.extend(section("Not observed", unobserved(report.judgement)));
    lines.extend(report.approval.into_iter().flat_map(approval));
    let ways = report.ways_to_accept();
    let caveat = (report.commands.from_commit && !ways.is_empty())
        .then(|| format!("# {TAKES_EFFECT_LATER}"));
    let ways = ways
        .iter()
        .flat_map(|(purpose, command)| [format!("# {purpose}"), printable(command).into_owned()]);
    lines.extend(section("If what is new is intended", ways.chain(caveat)));
    lines.join("\n") + "\n"
}

/// Returns a section for each of the team's own rules that let something through.
pub(super) fn waivers(judgement: &Judgement) -> Vec<String> {
    let sections = waived(judgement).into_iter().flat_map(|allowed| {
        let rule = allowed.rule;
        let title =
            format!("Allowed by {}:{} ({})", judgement.config.name(), rule.line, rule.reason);
        let uses = allowed.by_seriousness().map(|used| format!("+ {}", touched(used)));
        section(&printable(&title), first_few(VALUES_SHOWN, uses))
    });
    sections.collect()
}

/// Returns the part for stderr, when the report itself goes elsewhere: the warnings, and any
/// verdict but a pass.
pub fn gate_in_brief(report: &GateReport) -> String {
    let verdict = &report.judgement.verdict;
    // No JSON field holds the commands that mend a cassette.
    let of_cassette = verdict.gaps.iter().filter(|gap| gap.code.is_of_cassette());
    let warnings = verdict.notices.iter().filter(|notice| is_warning(notice.code));
    let warnings = Vec::from_iter(of_cassette.chain(warnings).cloned());
    let line = (verdict.outcome() != Outcome::Pass).then(|| verdict_line(report));
    groups(&warnings, report.judgement) + &line.unwrap_or_default()
}

/// Findings about one run, outside any verdict.
pub fn findings(findings: &[Finding], run: &Run, config: &Config) -> String {
    let each = findings.iter().take(GROUPS_SHOWN).map(|finding| {
        let message = format!("{}: {}", run.info.name, finding.message());
        Problem::new(finding.code, message)
            .at(places(finding, run, config))
            .help_lines(finding.hint.clone())
    });
    problems(&each.collect::<Vec<_>>()) + &left_out(findings.len().saturating_sub(GROUPS_SHOWN))
}

fn verdict_line(report: &GateReport) -> String {
    let verdict = &report.judgement.verdict;
    let style = match verdict.outcome() {
        Outcome::Pass => GOOD,
        Outcome::Fail => BAD,
        Outcome::Inconclusive => UNSURE,
    };
    format!("{} - {}\n", paint(style.bold(), verdict.outcome()), headline(report.judgement))
}

fn left_out(count: usize) -> String {
    if count == 0 {
        String::new()
    } else {
        format!("{count} more are not shown. The JSON report has them all.\n\n")
    }
}

pub(super) fn groups(findings: &[Finding], judgement: &Judgement) -> String {
    let groups = group(findings, judgement);
    let shown: Vec<_> =
        groups.iter().take(GROUPS_SHOWN).map(|group| problem(group, judgement)).collect();
    problems(&shown) + &left_out(groups.iter().skip(GROUPS_SHOWN).map(Group::len).sum())
}

fn problem(group: &Group, judgement: &Judgement) -> Problem {
    let (first, (words, value)) = (group.first(), group.title());
    let message =
        value.map_or(words.clone(), |value| format!("{words} {}", visible(&clip(value, 1000))));
    let severity = first.severity().map(|severity| format!("[{severity}] ")).unwrap_or_default();
    let mut problem = Problem::new(first.code, severity + &message);
    let causes = group.causes(&judgement.head, |cause| cause.chain(name));
    problem = problem.help_lines(causes.iter().map(|cause| format!("Caused by {cause}")));
    if let Bond::RunId(earlier) = &group.bond {
        return renamed(problem, group, earlier, judgement);
    }
    problem = problem.at(places(first, &judgement.head, &judgement.config));
    let waiver = group.waiver_for_gap();
    let item = |text: &str| format!("- {}", visible(&clip(text, 300)));
    if group.findings.len() > 1
        && waiver.as_ref().is_none_or(|waiver| waiver.patterns.len() < group.findings.len())
    {
        let values = group.findings.iter().map(|finding| item(&finding.value));
        problem = problem.help("They are:").help_lines(first_few(VALUES_SHOWN, values));
    }
    if !group.effects.is_empty() {
        let effects = group.effects.iter().map(|effect| item(&effect.message()));
        problem = problem.help("It also brings:").help_lines(first_few(VALUES_SHOWN, effects));
    }
    problem = problem.help_lines(first.hint.clone());
    match waiver.map(|it| it.lines(judgement.config.scenario_name(), "TODO: say why", None)) {
        Some(rule) => {
            problem.help(RECORD_OR_WAIVE).help_lines(rule.iter().map(|line| format!("  {line}")))
        }
        // The report ends with how to accept what is new.
        None if first.hint.is_some() || first.is_new() => problem,
        None => problem.help_lines(first.code.remedy().lines().map(str::to_owned)),
    }
}

/// Shows the two spellings with their run ids marked, and the root that would make them one.
fn renamed(problem: Problem, group: &Group, earlier: &str, judgement: &Judgement) -> Problem {
    let (value, id) = (&group.first().value, &judgement.head.info.id);
    let (before, after) = value.split_once(id.as_str()).unwrap_or_default();
    let spelling = |side: &str, id: &str, label: &str| {
        let after = after.replace(&judgement.head.info.id, id);
        Snippet::of(side, &clip(before, 60), id, &clip(&after, 60)).label(label)
    };
    let problem = problem.at([
        spelling("base", earlier, "the base's run id"),
        spelling("head", id, "the head's run id"),
    ]);
    match group.root(judgement) {
        Some(root) => problem
            .help("Declare that folder as a root in assay-diff.toml, or let `assay-diff init RUN...` do it:")
            .help("  [roots]")
            .help(format!("  run = {}", quoted(&root))),
        None => problem.help("Allow the name with `*` for the run id, or let `assay-diff init RUN...` propose that."),
    }
}

/// Returns the event behind a finding, the rules that it broke, and the fields that it rests on.
fn places(finding: &Finding, head: &Run, config: &Config) -> Vec<Snippet> {
    let label = match finding.code {
        Code::Never | Code::ExpiredAllow | Code::NowSucceeds | Code::DeniedTool => {
            "the agent did this"
        }
        Code::NotComparable | Code::RedactionKey => "neither new nor known",
        _ => "no base has this",
    };
    let event = finding.act(head).and_then(|act| Some(head.snippet(act)?.label(label)));
    let rules = finding.rules.iter().map(|&hit| {
        let rule = &config.rules[hit.rule];
        let pattern = || config.snippet(&config.pattern(hit).span);
        match (finding.code, rule.effect, &rule.expires) {
            (Code::ExpiredAllow, _, Some(last_day)) => {
                config.snippet(&last_day.span).label(format!("expired: {}", rule.reason))
            }
            (Code::BlindNever, ..) => pattern().label("gives no protection"),
            (_, Effect::Never, _) => pattern().label(format!("never: {}", rule.reason)),
            (_, Effect::Allow, _) => pattern().label(&rule.reason),
        }
    });
    event.into_iter().chain(rules).chain(finding.at.iter().cloned()).collect()
}
