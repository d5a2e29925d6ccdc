//! The verdict, in Markdown. The sections' budgets add up to less than a comment can hold.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::changes::approval;
use super::{
    bullets, code, fenced, fitting, folded, folded_list, icon, quoting, section, touched, within,
};
use crate::config::waiver::Waiver;
use crate::diagnostic::Code;
use crate::gate::{Finding, Judgement, Outcome};
use crate::kind::Kind;
use crate::policy::Severity;
use crate::report::allowed::{AllowedOnce, each_once};
use crate::report::groups::{Bond, Group, group};
use crate::report::summary::{
    against, cassette, checked, headline, model, unobserved, warnings_and_notes,
};
use crate::report::{GateReport, HeadOrigin, TAKES_EFFECT_LATER, remedies};
use crate::text::{clip, first_few, printable, quoted};

const VALUES_SHOWN: usize = 10;
const CLOSE_THE_GAPS: &str =
    "What is new can be accepted only from a sound run, so first close the gaps below.";

pub fn gate(report: &GateReport) -> String {
    let judgement @ Judgement { verdict, head, config, .. } = report.judgement;
    let icon = icon(verdict.outcome().into());
    let approval = report.approval.map(|it| approval(it, 12_000)).unwrap_or_default();
    let against = against(&judgement.bases, code);
    let scenario = config.scenario_name().map(|name| format!(", scenario {}", code(name)));
    let mut out =
        format!("## {icon} assay-diff: {}{}\n\n", verdict.outcome(), scenario.unwrap_or_default());
    let model = model(head).map(|model| format!(" The model was {model}.")).unwrap_or_default();
    let (id, headline) = (code(&head.info.id), headline(judgement));
    let _ = writeln!(out, "Run {id} against {against}: **{headline}**.{model}\n");
    out.extend(cassette_in_doubt(judgement).map(|line| line + "\n\n"));
    let checked = checked(judgement);
    if !checked.is_empty() {
        let _ = write!(out, "Checked:\n\n{}", bullets(1_000, checked.into_iter()));
    }
    // A warning can make the verdict mean less than it seems to, so none is folded away.
    let (warned, notes) = warnings_and_notes(verdict);
    let warned = section("Warnings", &listed(&warned, 2_500, judgement));
    // With causes to show, the findings themselves say more than their counts.
    let leads_with_findings = verdict.findings.iter().any(|finding| finding.severity().is_some());
    if verdict.outcome() == Outcome::Pass {
        let _ = writeln!(out, "{warned}");
    }
    if !leads_with_findings {
        out += &counts(judgement);
    }

    let warnings = report.warnings.iter().map(|it| format!("\n> ⚠️ {}\n", quoting(&it.message)));
    out += &fitting(2_000, warnings);
    if !verdict.findings.is_empty() {
        out += &section("Findings", &listed(&verdict.findings, 26_000 - approval.len(), judgement));
        out += &advice(report);
    }
    if leads_with_findings {
        let _ = write!(out, "\n{}", counts(judgement));
    }
    out += &section("Why the evidence cannot tell", &listed(&verdict.gaps, 7_000, judgement));
    out += &section("To get a real answer", &remedy_list(report.remedies_for_gaps()));
    for (purpose, line) in report.ways_to_mend_the_cassette() {
        let _ = write!(out, "\n{purpose}:\n\n{}", command(line));
    }
    if verdict.outcome() != Outcome::Pass {
        out += &warned;
    }
    out += &approval;
    out += &folded("Notes", notes.len(), &listed(&notes, 1_500, judgement));
    let by_rule = Vec::from_iter(each_once(judgement));
    let allowed = verdict.allowed_capabilities().len();
    out += &folded("Allowed by rules", allowed, &fitting(6_000, by_rule.iter().map(of_rule)));
    let removed = verdict.removed.iter().map(|gone| format!("{} {}", gone.kind, code(&gone.value)));
    out += &folded_list("Removed", 4_000, removed);
    out + &folded_list("Not observed", 1_000, unobserved(judgement).iter())
}

/// Names the cassette if there is a gap, which may be its fault.
pub(super) fn cassette_in_doubt(judgement: &Judgement) -> Option<String> {
    let cassette = cassette(judgement, code).filter(|_| !judgement.verdict.gaps.is_empty())?;
    Some(format!("Cassette: {cassette}"))
}

/// A row for each kind of which there is anything to count.
fn counts(Judgement { verdict, .. }: &Judgement) -> String {
    let allowed = verdict.allowed_capabilities();
    let rows = Kind::by_key().filter_map(|kind| {
        let among = |findings: &[Finding]| {
            findings.iter().filter(|finding| finding.kind == Some(kind)).count()
        };
        let (failing, unsure) = (among(&verdict.findings), among(&verdict.gaps));
        let allowed = allowed.iter().filter(|allowed| allowed.kind == kind).count();
        let removed = verdict.removed.iter().filter(|gone| gone.kind == kind).count();
        let (title, bold) = (kind.row().title, if failing > 0 { "**" } else { "" });
        (failing + unsure + allowed + removed > 0).then(|| {
            format!("| {title} | {bold}{failing}{bold} | {unsure} | {allowed} | {removed} |\n")
        })
    });
    let heading = "| | Failing | Cannot tell | Allowed | Removed |\n|---|--:|--:|--:|--:|\n";
    let rows = String::from_iter(rows);
    if rows.is_empty() { rows } else { heading.to_owned() + &rows }
}

pub(super) fn of_rule(allowed @ AllowedOnce { rule, uses }: &AllowedOnce) -> String {
    let (line, reason) = (rule.line, code(&rule.reason));
    match rule.preset {
        Some(preset) => format!("- the preset `{preset}`, {reason}: {}\n", uses.len()),
        None => {
            format!("- line {line}, {reason}\n{}", nested(allowed.by_seriousness().map(touched)))
        }
    }
}

fn nested(lines: impl ExactSizeIterator<Item = String>) -> String {
    first_few(VALUES_SHOWN, lines).iter().map(|line| format!("  - {line}\n")).collect()
}

pub(super) fn listed(findings: &[Finding], budget: usize, judgement: &Judgement) -> String {
    let groups = group(findings, judgement);
    within(budget, findings.len(), groups.iter().map(|group| (item(group, judgement), group.len())))
}

fn item(group: &Group, judgement: &Judgement) -> String {
    let (first, (words, value)) = (group.first(), group.title());
    // Of all the sentences, only these quote the config or a bundle.
    let quotes = matches!(
        first.code,
        Code::BlindNever | Code::StaleLock | Code::ModelFailed | Code::RunTimeout
    );
    let words = if quotes || first.code.is_of_cassette() { quoting(&words) } else { words };
    let severity = match first.severity() {
        Some(Severity::High) => "🔴 **high** · ".to_owned(),
        Some(lower) => format!("{lower} · "),
        None => String::new(),
    };
    let mut line = format!("- {severity}**{}** · {words}", first.code);
    line.extend(value.map(|value| format!(" {}", code(value))));
    let causes = group.causes(&judgement.head, |cause| cause.chain(code));
    if !causes.is_empty() {
        let _ = write!(line, " · {}", causes.join("; "));
    }
    if let Some(effects) = group.effects_in_brief() {
        let reads = first_few(3, group.effects.iter().map(|read| code(&read.value)));
        let _ = write!(line, " · {effects}: {}", reads.join(", "));
    }
    for rule in first.rules.iter().take(3).map(|hit| &judgement.config.rules[hit.rule]) {
        let _ = write!(line, " · `{}` at line {}: {}", rule.effect, rule.line, code(&rule.reason));
    }
    if let (Bond::RunId(_), Some(root)) = (&group.bond, group.root(judgement)) {
        let _ = write!(line, " · declare the root {}", code(&format!("run = {}", quoted(&root))));
    }
    if let (Some(_), Some(hint)) = (first.kind, &first.hint) {
        let _ = write!(line, " · {hint}");
    }
    line.push('\n');
    if group.findings.len() > 1 || matches!(group.bond, Bond::RunId(_)) {
        line += &nested(group.findings.iter().map(|finding| code(&finding.value)));
    }
    line
}

pub(super) fn remedy_list(remedies: BTreeSet<(Code, &str)>) -> String {
    let line = |(code, remedy): (Code, &str)| {
        // The commands in the hint for a cassette have the user's own arguments.
        let has_arguments =
            code.is_of_cassette() && remedy.contains('`') && remedy != code.remedy();
        let remedy = if has_arguments { quoting(remedy) } else { remedy.replace('\n', " ") };
        format!("- **{code}** · {remedy}\n")
    };
    remedies.into_iter().map(line).collect()
}

pub(super) fn command(line: &str) -> String {
    fenced("sh", &clip(&printable(line), 1_500))
}

fn advice(report: &GateReport) -> String {
    let Judgement { verdict, config, .. } = report.judgement;
    let mut out = "\n### What to do\n".to_owned();
    let broken = remedy_list(remedies(&verdict.findings));
    if !broken.is_empty() {
        let _ = write!(out, "\n{broken}");
    }
    let (count, ways) = (verdict.new_capabilities().count(), report.ways_to_accept());
    if ways.is_empty() {
        return if broken.is_empty() { format!("{out}\n{CLOSE_THE_GAPS}\n") } else { out };
    }
    for (index, (purpose, line)) in ways.into_iter().enumerate() {
        let lead = match (index, report.commands.head) {
            (1.., _) => "Or",
            (0, HeadOrigin::Recorded) => "If what is new is intended,",
            (0, HeadOrigin::Given | HeadOrigin::RecordedAndKept) => {
                "If what is new is intended, get this run's bundle and"
            }
        };
        let _ = write!(out, "\n{lead} {purpose}:\n\n{}", command(line));
    }
    if report.commands.from_commit {
        let _ = write!(out, "\n{TAKES_EFFECT_LATER}\n");
    }
    let waivers = Waiver::exactly(verdict.waivable().take(21));
    let rule =
        |waiver: &Waiver| waiver.lines(config.scenario_name(), "TODO: say why", None).join("\n");
    let rules = fenced("toml", &Vec::from_iter(waivers.iter().map(rule)).join("\n\n"));
    if (1..=20).contains(&count) && rules.len() < 4_000 {
        out += &folded("The rules that would allow it", waivers.len(), &rules);
    }
    out
}
