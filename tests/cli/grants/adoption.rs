//! What `init` makes of runs that differ.

use super::Agent;
use crate::support::*;

const HEX: &str = "$(od -An -N8 -tx8 /dev/urandom | tr -d ' ')";

#[test]
fn each_kind_of_generated_name_passes_in_the_next_run() {
    for script in [
        format!("echo > ~/$$.{HEX}.key"),
        format!("mkdir -p ~/s/{HEX} && cd ~/s/$(ls -t ~/s | head -n1) && echo > run-$$.{HEX}.json"),
        "cat ~/state-* > /dev/null || echo first; rm -f ~/state-*; echo > $(mktemp ~/state-XXXXXXXX)".to_owned(),
        "d=$(mktemp -d); git init -q $d; echo > $d/.env; rm -r $d".to_owned(),
        "f=$(mktemp); echo : > $f; sh $f; rm $f".to_owned(),
    ] {
        Agent::new("").adopt(&script).passes(&script);
    }
}

#[test]
fn no_rule_holds_the_day_of_the_runs() {
    let on = |day| {
        format!(
            "now=$(date -d '{day}' +%Y/%m/%d); mkdir -p ~/log/$now; echo | tee ~/log/$now/a-{HEX} > out-$(date -d '{day}' +%F)"
        )
    };
    let agent = Agent::new("").adopt(&on("today"));
    agent
        .passes(&on("+400 days"))
        .fails(&format!("{}; echo > out-other", on("today")), &["new-write <work>/out-other"]);
}

#[test]
fn a_search_of_the_project_passes_though_init_added_files() {
    let search = "grep -r x . > /dev/null; find . > /dev/null";
    let agent = Agent::new("").adopt(search);
    agent.shell("git add .; git commit -qm two; git checkout -qb a/b").exits(0);
    agent.passes(search);
}

#[test]
fn init_says_when_the_next_run_will_not_pass() {
    let init = |flags, script| {
        let agent = Agent::new("").with_flags(flags);
        agent.shell(&agent.command("init", script)).exits(0).stdout
    };
    let (red, done) = ("expect the next to fail", "changed tracked files, such as <work>/README");
    assert_has(&init("", "if [ -e one ]; then echo > two; else echo > one; fi"), &[red]);
    assert_has(&init("", "kubectl --unheard-of get"), &["`kubectl ?` could not be read"]);
    assert_has(&init("", "echo >> README"), &[done, "--scenario"]);
    let quiet =
        init("--before 'git checkout -- README'", "[ -d out ] || mkdir out; echo >> README");
    assert!(![red, done, "edits"].iter().any(|text| quiet.contains(text)), "{quiet}");
}
