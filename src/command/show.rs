//! Reads one run under the config's roots.

use super::frontend::Frontend;
use super::plan::{Failure, Plan};
use super::runs::{read_all, settle};
use crate::config::Config;
use crate::run::{Run, View};

pub fn run(plan: &Plan, front: &dyn Frontend) -> Result<Run, Failure> {
    plan.begin(None, front)?;
    let config = Config::read(plan.workspace.read_config()?)?;
    let raw = read_all(&plan.inputs, &config, plan.max_size)?.remove(0);
    Ok(settle(raw, View::Full, &config))
}
