//! Reads one run under the config's roots.

use super::frontend::Frontend;
use super::plan::{Failure, Plan};
use super::runs::{recordings, settle};
use crate::config::Config;
use crate::run::{Run, View};

pub fn run(plan: &Plan, front: &dyn Frontend) -> Result<Run, Failure> {
    plan.begin(None, front)?;
    let config = Config::read(plan.workspace.read_config()?)?;
    let recording = recordings(&plan.inputs, &config, plan.max_size)?.remove(0);
    Ok(settle(recording, View::Full, &config))
}
