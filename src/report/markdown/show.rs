//! One run as a nested list, in Markdown.

use super::{bullets, caused_by, code, fitting, folded_list, quoting, section, touched};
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
    out += &bullets(2_000, gaps.iter().map(|gap| format!("⚠️ {}", quoting(&gap.message))));
    let sensitive = report.sensitive().into_iter();
    let sensitive = sensitive.map(|(touch, cause)| touched(touch) + &caused_by(cause.as_ref()));
    out += &section("Sensitive", &bullets(12_000, sensitive));

    let mut lines = touches(report, &report.tree, 0);
    for (depth, step) in report.tree.descendants() {
        let title = match step.actor {
            Actor::Call { tool, id } => format!("**tool** {} (call {})", code(tool), id + 1),
            Actor::Run | Actor::Program { .. } => code(step.actor.name()),
        };
        lines.push(item(depth, &(title + remark(step))));
        lines.extend(touches(report, step, depth + 1));
    }
    out += &format!("\n### Tool calls and programs\n\n{}", fitting(42_000, lines.into_iter()));
    let unobserved = report.inventory.unobserved();
    out + &folded_list("Not observed", 1_000, unobserved.iter().map(|aspect| aspect.describe()))
}

fn touches<'a>(report: &ShowReport<'a>, step: &Step<'a>, depth: usize) -> Vec<String> {
    let (touches, folded) = report.listed(step);
    let texts = touches.into_iter().map(touched).chain(folded.map(|phrase| format!("_{phrase}_")));
    texts.map(|text| item(depth, &text)).collect()
}

fn item(depth: usize, text: &str) -> String {
    format!("{}- {text}\n", "  ".repeat(depth))
}
