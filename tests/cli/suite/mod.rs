//! Several scenarios in one command. `action::month` has them in a team's pull requests.

mod approval;
mod baseline;
mod cassettes;
mod gate;

use crate::support::*;

/// A committed repository with the scenarios `a`, `b` and `c`. Each writes a file of its name, and
/// then runs the line in NAME.sh.
pub fn three_scenarios() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.remove(".git").write("agent.sh", "echo \"I am $1\"; echo > $1.txt; . ./$1.sh");
    let script = "git init -qb main; touch a.sh b.sh c.sh; git add -A
        for name in a b c; do assay-diff init --scenario $name --record -- sh agent.sh $name; done
        git add -A; git commit -qm adopt";
    sandbox.shell(script).exits(0);
    sandbox
}

/// Returns `name outcome` for each scenario of a suite's JSON.
#[track_caller]
fn outcomes(ran: &Ran) -> Vec<String> {
    let json = ran.json();
    let each = json["scenarios"].as_array().unwrap().iter();
    each.map(|it| format!("{} {}", it["name"], it["outcome"]).replace('"', "")).collect()
}

/// Returns the commands of a suite's next steps.
#[track_caller]
fn commands(ran: &Ran) -> Vec<String> {
    let json = ran.json();
    let each = json["next_steps"].as_array().unwrap().iter();
    each.filter_map(|step| step["command"].as_str().map(str::to_owned)).collect()
}
