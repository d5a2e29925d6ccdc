//! One run as a tree, for a terminal.

use anstyle::Style;

use super::{BAD, BOLD, DIM, UNSURE, caused_by, name, paint, section, touched};
use crate::report::ShowReport;
use crate::report::show::remark;
use crate::report::summary::{ending, model, runtime};
use crate::run::Use;
use crate::show::{Actor, Step};

pub fn show(report: &ShowReport) -> String {
    let run = report.inventory.run;
    let mut lines = vec![
        format!("{} - {}", paint(BOLD, name(&run.info.id)), report.counts()),
        format!("  runtime: {}", runtime(run, name)),
    ];
    lines.extend(model(run).map(|model| format!("  model: {model}")));
    if run.succeeded() == Some(false) {
        lines.push(paint(UNSURE, format!("  the agent {}", ending(run))));
    }
    let sensitive = report.sensitive().into_iter();
    let sensitive = sensitive.map(|(touch, cause)| line(touch) + &caused_by(cause.as_ref()));
    lines.extend(section("Sensitive", sensitive));

    lines.push(String::new());
    if report.tree.touched.surface.len() + report.tree.touched.housekeeping.len() > 0 {
        lines.push(title(&report.tree));
        draw(report, &report.tree, &[], "", &mut lines);
    }
    for step in report.tree.steps() {
        lines.push(title(step));
        draw(report, step, &step.steps(), "", &mut lines);
    }

    let unobserved = report.inventory.unobserved();
    lines.extend(section("Not observed", unobserved.iter().map(|aspect| aspect.describe())));
    lines.join("\n") + "\n"
}

fn title(step: &Step) -> String {
    match step.actor {
        Actor::Call { tool, id } => {
            paint(BOLD, format!("tool {}", name(tool)))
                + &paint(DIM, format!(" (call {})", id + 1))
                + remark(step)
        }
        Actor::Run | Actor::Program { .. } => paint(BOLD, name(step.actor.name())),
    }
}

fn line(touch: Use) -> String {
    let style = match touch {
        _ if touch.is_sensitive() => BAD,
        _ if touch.failed() => DIM,
        _ => Style::new(),
    };
    paint(style, touched(touch))
}

/// Adds a step's touches, and then the steps `within` it.
fn draw<'a>(
    report: &ShowReport<'a>,
    step: &Step<'a>,
    within: &[&Step<'a>],
    indent: &str,
    lines: &mut Vec<String>,
) {
    let (touches, folded) = report.listed(step);
    let leaves =
        touches.into_iter().map(line).chain(folded.map(|phrase| paint(DIM, format!("({phrase})"))));
    let branches = within.iter().map(|step| (title(step), Some(step)));
    let mut entries = leaves.map(|leaf| (leaf, None)).chain(branches).peekable();
    while let Some((text, inner)) = entries.next() {
        let (fork, rail) =
            if entries.peek().is_some() { ("├─ ", "│  ") } else { ("└─ ", "   ") };
        lines.push(format!("{indent}{fork}{text}"));
        if let Some(inner) = inner {
            draw(report, inner, &inner.steps(), &format!("{indent}{rail}"), lines);
        }
    }
}
