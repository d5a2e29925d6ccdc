//! What the v1 diff and `show` say of a run as a whole. These comments are in their schemas.

use schemars::JsonSchema;
use serde::Serialize;

use crate::diagnostic::{Code, Problem};
use crate::run::Capability;
use crate::show::Inventory;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "run")]
pub struct RunSummary<'a> {
    #[schemars(length(min = 1))]
    run_id: &'a str,
    /// As it was declared. It is never guessed from the frameworks.
    runtime: Option<&'a str>,
    /// The agent frameworks and model SDKs whose code it read.
    frameworks: Vec<&'a str>,
    /// Whether the agent finished successfully; null if the bundle does not say.
    succeeded: Option<bool>,
    /// The tools that were on offer, whether or not they were called.
    offers: Vec<&'a str>,
    /// The values of the surface on which every attempt failed.
    failed: Vec<Capability>,
    /// What is wrong with the recording, or kept the agent from its work.
    gaps: Vec<Gap>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "gap")]
struct Gap {
    /// See `assay-diff explain`.
    #[schemars(with = "String", length(min = 1))]
    code: Code,
    /// For people; the wording may change.
    message: String,
}

impl<'a> RunSummary<'a> {
    pub fn of(Inventory { run, touched, gaps, .. }: &Inventory<'a>) -> Self {
        let failed = touched.surface.iter().filter(|touch| touch.failed());
        let gap = |problem: &Problem| Gap { code: problem.code, message: problem.message.clone() };
        Self {
            run_id: &run.info.id,
            runtime: run.runtime(),
            frameworks: run.frameworks.iter().map(String::as_str).collect(),
            succeeded: run.succeeded(),
            offers: run.offers.keys().map(String::as_str).collect(),
            failed: failed.map(Capability::from).collect(),
            gaps: gaps.iter().map(gap).collect(),
        }
    }
}
