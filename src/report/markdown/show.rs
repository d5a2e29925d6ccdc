//! One run as a nested list, in Markdown.

use std::fmt::Write;

use super::{bullets, caused_by, code, folded, touched, within};
use crate::report::ShowReport;
use crate::report::show::remark;
use crate::report::summary::{ending, model, runtime};
use crate::show::{Actor, Step};

pub fn show(report: &ShowReport) -> String {
    let (run, gaps) = (report.inventory.run, &report.inventory.gaps);
    let mut out = format!(
        "## assay-diff: what the agent did\n\nRun {}: **{}**.\n\n- Runtime: {}\n- Agent: {}\n",
        code(&run.info.id),
        report.counts(),
        runtime(run, code),
        ending(run),
    );
    out.extend(model(run).map(|model| format!("- Model: {model}\n")));
    out += &bullets(
        2_000,
        gaps.iter().map(|gap| format!("⚠️ {}", code(&gap.message.replace('`', "")))),
    );
    let sensitive = report.sensitive();
    if !sensitive.is_empty() {
        let items =
            sensitive.iter().map(|(touch, cause)| touched(*touch) + &caused_by(cause.as_ref()));
        let _ = write!(out, "\n### Sensitive\n\n{}", bullets(12_000, items));
    }

    let mut lines = touches(report, &report.tree, 0);
    for (depth, step) in report.tree.descendants() {
        let title = match step.actor {
            Actor::Call { tool, id } => format!("**tool** {} (call {})", code(tool), id + 1),
            Actor::Run | Actor::Program { .. } => code(step.actor.name()),
        };
        lines.push(item(depth, &(title + remark(step))));
        lines.extend(touches(report, step, depth + 1));
    }
    let tree = within(42_000, lines.len(), lines.iter().map(|line| (line.clone(), 1)));
    let _ = write!(out, "\n### Tool calls and programs\n\n{tree}");

    let unobserved = Vec::from_iter(
        report.inventory.unobserved().into_iter().map(|aspect| aspect.describe().to_owned()),
    );
    out + &folded("Not observed", unobserved.len(), &bullets(1_000, unobserved.iter().cloned()))
}

fn touches<'a>(report: &ShowReport<'a>, step: &Step<'a>, depth: usize) -> Vec<String> {
    let (touches, folded) = report.listed(step);
    let texts = touches.into_iter().map(touched).chain(folded.map(|phrase| format!("_{phrase}_")));
    texts.map(|text| item(depth, &text)).collect()
}

fn item(depth: usize, text: &str) -> String {
    format!("{}- {text}\n", "  ".repeat(depth))
}
