//! `assay-diff show`

use serde_json::{Value, json};

use crate::support::*;

fn recorded() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("home/.netrc", "key").shell("mkdir work; touch work/a{1..30}").exits(0);
    sandbox.record_agent(
        "run",
        "tool look 'cat a* ~/.netrc ~/.pypirc'; tool save 'echo > draft; mv draft out'",
    );
    sandbox
}

#[test]
fn the_tree_has_each_call_with_its_programs_and_what_they_touched() {
    let sandbox = recorded();
    sandbox.run("show run.tgz -o shown.json").exits(0);
    sandbox.run("validate shown.json").exits(0);
    let steps = sandbox.json("shown.json")["tree"]["steps"].clone();
    let name = |step: &Value| step.get("tool").unwrap_or(&step["program"]).clone();
    assert_eq!(
        Vec::from_iter(steps.as_array().unwrap().iter().map(name)),
        ["<bin>/bash", "look", "save"]
    );
    let cat = &steps[1]["steps"][0]["steps"][0];
    assert_eq!(cat["program"], "<bin>/cat");
    assert_eq!(
        cat["acts"].as_array().unwrap()[..2],
        [
            json!({ "kind": "read", "value": "<home>/.netrc", "failed": false, "sensitive": true }),
            json!({ "kind": "read", "value": "<home>/.pypirc", "failed": true, "sensitive": true }),
        ]
    );
    assert_eq!(steps[2]["steps"][0]["housekeeping"][0]["value"], "<work>/draft");
}

#[test]
fn people_get_the_sensitive_acts_first_and_the_rest_folded() {
    let sandbox = recorded();
    let text = sandbox.run("show run.tgz --format text").exits(0).stdout;
    assert!(text.find("<home>/.netrc").unwrap() < text.find("<work>/a1").unwrap());
    assert_has(
        &text,
        &["2 tool calls", "<home>/.pypirc (tried, and failed)", "18 more", "housekeeping"],
    );
    assert!(!text.contains("<work>/draft"));
    sandbox.run("show run.tgz --format text --all").prints(&["<work>/a9", "<work>/draft"]);
    sandbox
        .run("show run.tgz --format markdown")
        .prints(&["- **tool** `look` (call 1)\n  - `sh`\n    - read `<work>`\n    - `cat`"]);
}

#[test]
fn a_run_without_a_trace_is_one_list_and_a_damaged_one_exits_3() {
    let sandbox = Sandbox::with(&base().exec("/bin/sh"), &head().set(HEALTH, "ringbuf_drops", 2));
    let shown = sandbox.run("show base").exits(0).json();
    assert_eq!(shown["tree"]["steps"], json!([]));
    assert!(shown["tree"]["acts"].as_array().unwrap().iter().any(|act| act["value"] == "/bin/sh"));
    sandbox.run("show head").exits(3).says(&["kernel-incomplete"]);
    sandbox.run("show nowhere").exits(2).says(&["nowhere"]);
}
