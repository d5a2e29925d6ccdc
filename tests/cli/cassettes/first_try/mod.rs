//! A new agent is adopted on a laptop with no hand edit, and then gated as CI would.

mod cold;
mod places;
mod state;

use super::{AGENT, Model, in_checkout, project};
use crate::support::*;

const LOCK: &str = "checkout/assay-diff.fix.lock";
const CONFIG: &str = "checkout/assay-diff.toml";
const GATE: &str = "assay-diff gate --scenario fix --format json";

/// A committed project whose agent runs these lines of shell before it asks its model.
fn starting_with(lines: &str) -> Sandbox {
    let sandbox = project();
    sandbox.write("checkout/start.sh", format!("set -e\n{lines}\n{AGENT}\n"));
    in_checkout(&sandbox, "git add -A; git commit -qm agent").exits(0);
    sandbox
}

/// Records it from a model that has the shell run these commands. `line` has `INIT` for that command.
fn init_in(sandbox: &Sandbox, line: &str, commands: &'static [&'static str]) -> Ran {
    let model = Model::running(commands);
    let init = format!("{} assay-diff init --scenario fix --live", model.variables());
    in_checkout(sandbox, &format!("{} -- sh start.sh", line.replace("INIT", &init)))
}

fn init(sandbox: &Sandbox) -> Ran {
    init_in(sandbox, "INIT", &["cat notes.txt"])
}

/// Commits all, and runs a script in a new clone of that name, with an empty home.
fn in_ci(sandbox: &Sandbox, name: &str, script: &str) -> Ran {
    in_checkout(sandbox, "git add -A; git commit -qm adopt --allow-empty").exits(0);
    sandbox.shell(&format!(
        "rm -rf ci; mkdir -p ci/home ci/tmp; git clone -q checkout 'ci/{name}'
         export HOME=$PWD/ci/home TMPDIR=$PWD/ci/tmp; cd 'ci/{name}'\n{script}"
    ))
}
