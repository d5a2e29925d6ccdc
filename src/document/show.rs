//! `assay_diff.show.v1`. The comments on these types are the descriptions in its schema.

use schemars::JsonSchema;
use serde::Serialize;

use super::run::RunSummary;
use super::{Schema, Validated, checked};
use crate::diagnostic::Problems;
use crate::kind::{Aspect, Kind, Manner};
use crate::show::{Actor, Inventory, Step, Usage};

pub const SHOW: &str = "assay_diff.show.v1";

/// What one run did. Later releases may add fields and kinds.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "What one run did")]
pub struct ShowDocument<'a> {
    #[schemars(extend("const" = SHOW))]
    schema: &'static str,
    run: RunSummary<'a>,
    /// The whole run. Without a trace it has every act itself, and no steps.
    tree: StepEntry<'a>,
    /// What the recording says nothing about.
    not_observed: Vec<Aspect>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "step")]
struct StepEntry<'a> {
    #[serde(flatten)]
    actor: ActorEntry<'a>,
    /// Microseconds since the recording began; null without a trace.
    start: Option<u64>,
    /// When it was last seen to act.
    end: Option<u64>,
    /// Whether it is a call with acts that another call, open at the same time, lists too.
    overlaps: bool,
    /// The most serious first.
    acts: Vec<ActEntry<'a>>,
    housekeeping: Vec<ActEntry<'a>>,
    /// The tool calls and programs within it, in the order in which they began.
    steps: Vec<StepEntry<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
enum ActorEntry<'a> {
    Run,
    ToolCall { tool: &'a str },
    Program { program: &'a str, command: Option<&'a str> },
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "act")]
struct ActEntry<'a> {
    kind: Kind,
    value: &'a str,
    /// Left out for a full write, a real command, and the kinds that have no manners.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    manners: Vec<Manner>,
    /// Whether every attempt failed.
    failed: bool,
    sensitive: bool,
}

pub fn show(inventory: &Inventory, tree: &Step) -> Result<Validated<'static>, Problems> {
    let document = ShowDocument {
        schema: SHOW,
        run: RunSummary::of(inventory),
        tree: entry(tree),
        not_observed: inventory.unobserved(),
    };
    checked(Schema::Show, &document)
}

fn entry<'a>(step: &'a Step) -> StepEntry<'a> {
    StepEntry {
        actor: match &step.actor {
            Actor::Run => ActorEntry::Run,
            Actor::Call { tool, .. } => ActorEntry::ToolCall { tool },
            Actor::Program { path, command } => {
                ActorEntry::Program { program: path, command: *command }
            }
        },
        start: step.span.as_ref().map(|span| *span.start()),
        end: step.span.as_ref().map(|span| *span.end()),
        overlaps: step.overlaps,
        acts: acts(&step.touched.surface),
        housekeeping: acts(&step.touched.housekeeping),
        steps: step.steps().into_iter().map(entry).collect(),
    }
}

fn acts<'a>(usage: &Usage<'a>) -> Vec<ActEntry<'a>> {
    let entries = usage.by_seriousness().into_iter().map(|touch| ActEntry {
        kind: touch.kind,
        value: touch.value,
        manners: touch.manners.iter().collect(),
        failed: touch.failed(),
        sensitive: touch.is_sensitive(),
    });
    entries.collect()
}
