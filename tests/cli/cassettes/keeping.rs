//! `baseline --keep-replies`.

use serde_json::json;

use super::{adopted, in_checkout};
use crate::support::*;

#[test]
#[ignore = "needs python3"]
fn a_changed_request_is_accepted_with_no_key_and_later_verdicts_say_so() {
    let (sandbox, model) = adopted();
    let run =
        |command: &str| in_checkout(&sandbox, &format!("assay-diff {command} --scenario fix"));
    let recorded = sandbox.read("checkout/fix.json");
    run("baseline --keep-replies").exits(0);
    assert_eq!(sandbox.read("checkout/fix.json"), recorded);

    let replies = sandbox.json("checkout/fix.json")["conversations"].clone();
    sandbox.edit("checkout/agent.json", "Be careful.", "Be very careful.");
    run("baseline --keep-replies --check").exits(1).says(&["fix.json would change"]);
    run("baseline --keep-replies")
        .exits(0)
        .says(&["system text, line 1"])
        .prints(&["Wrote the cassette"]);
    assert_eq!(sandbox.json("checkout/fix.json")["conversations"], replies);
    assert_eq!(run("gate --format json").exits(0).listed("notices"), ["replies-kept head"]);
    sandbox.edit("checkout/agent.json", "Be very careful.", "Be careful.");
    assert_eq!(run("gate --format json").exits(0).listed("notices"), [""; 0]);
    assert_eq!(model.stop(), 3);
}

#[test]
#[ignore = "needs python3"]
fn a_result_that_differs_only_in_ci_is_accepted_from_its_bundle() {
    let (sandbox, _model) = adopted();
    let run = |script: &str| in_checkout(&sandbox, script);
    run("echo in CI > notes.txt; assay-diff gate --scenario fix --keep ../head.tgz").exits(3);
    run("git checkout -q notes.txt; assay-diff baseline --scenario fix --add ../head.tgz").exits(3);

    let recorded = sandbox.read("checkout/fix.json");
    sandbox.edit("checkout/fix.json", "Done.", "Other.");
    run("assay-diff baseline --scenario fix --keep-replies ../head.tgz")
        .refuses("usage", &["other replies"]);
    sandbox.write("checkout/fix.json", recorded);
    run("assay-diff baseline --keep-replies ../head.tgz").exits(2);
    run("assay-diff baseline --scenario fix --keep-replies ../head.tgz").exits(0);
    run("assay-diff gate --scenario fix").exits(0);
    run("echo in CI > notes.txt; assay-diff gate --scenario fix").exits(0);
}

#[test]
#[ignore = "needs python3"]
fn a_call_that_now_fails_is_not_accepted() {
    let (sandbox, _model) = adopted();
    let recorded = sandbox.read("checkout/fix.json");
    let ran =
        in_checkout(&sandbox, "rm notes.txt; assay-diff gate --scenario fix --keep ../head.tgz")
            .exits(3);
    assert!(!ran.stderr.contains("keep them"));
    for bundle in ["", "../head.tgz"] {
        in_checkout(
            &sandbox,
            &format!("assay-diff baseline --scenario fix --keep-replies {bundle}"),
        )
        .exits(3)
        .says(&["now fails", "the result of shell, call 1"]);
    }
    assert_eq!(sandbox.read("checkout/fix.json"), recorded);
}

#[test]
#[ignore = "needs curl"]
fn the_released_version_1_cassette_is_stale_until_the_changelogs_step_upgrades_it() {
    let step = "assay-diff baseline --scenario NAME --keep-replies";
    assert!(std::fs::read_to_string(repository().join("CHANGELOG.md")).unwrap().contains(step));
    let (sandbox, release) = (Sandbox::new(), repository().join("testdata/releases/0a8edc7"));
    for name in ["assay-diff.toml", "assay-diff.fix.lock", "fix.json", "agent.sh", "task.sh"] {
        sandbox.write(&format!("checkout/{name}"), std::fs::read(release.join(name)).unwrap());
    }
    let old = sandbox.json("checkout/fix.json");
    in_checkout(&sandbox, "mkdir ../home; git init -qb main; git add -A; git commit -qm start")
        .exits(0);
    let ran = in_checkout(&sandbox, "assay-diff gate --scenario fix --format json");
    assert_eq!(ran.listed("gaps"), ["cassette-stale head"]);
    ran.prints(&["version 1"]).says(&["--keep-replies"]);

    in_checkout(&sandbox, &step.replace("NAME", "fix")).exits(0);
    let new = sandbox.json("checkout/fix.json");
    assert_eq!(
        [&new["schema"], &new["conversations"]],
        [&json!("assay_diff.cassette.v2"), &old["conversations"]]
    );
    in_checkout(&sandbox, "assay-diff gate --scenario fix").exits(0);
    sandbox.edit("checkout/agent.sh", "Go.", "Stop.");
    in_checkout(&sandbox, "assay-diff gate --scenario fix").exits(3).says(&["user message 1"]);
}

#[test]
#[ignore = "needs curl"]
fn an_upgrade_keeps_the_other_replies_and_records_what_a_service_says_once() {
    let service =
        Server::plain(|_: &Received, stream: &mut dyn Stream| reply(stream, "200 OK", "open"));
    let (sandbox, digests) = (
        Sandbox::new(),
        json!({ "apis": [], "model": "m", "tools": [], "digests": [], "lines": "" }),
    );
    let old = json!({
        "schema": "assay_diff.cassette.v1", "ignore": ["x"], "conversations": [{ "turns": [{ "text": "Hi" }] }],
        "other": { "POST /embeddings": [[1], [2]] }, "recorded_under": digests,
    });
    let script = "curl -so reply -d {} $URL/messages; for n in $ORDER; do curl -s -d $n $URL/embeddings; done; curl -s $TICKETS/T-1";
    sandbox.write("c.json", old.to_string()).write("agent.sh", script);
    let flags = format!(
        "--relay URL=https://model.test --relay TICKETS=http://{} --cassette c.json -- sh agent.sh",
        service.address
    );
    sandbox
        .shell(&format!("ORDER='7 8' assay-diff baseline --keep-replies --record {flags}"))
        .exits(0);
    sandbox
        .shell(&format!("ORDER='8 7' assay-diff gate --record {flags}"))
        .exits(0)
        .says(&["[2][1]open"]);
    assert_eq!((service.received().len(), &sandbox.json("c.json")["ignore"]), (1, &old["ignore"]));
}

#[test]
#[ignore = "needs curl"]
fn an_upgrade_that_waits_for_store_does_not_call_its_service_again() {
    let service =
        Server::plain(|_: &Received, stream: &mut dyn Stream| reply(stream, "200 OK", "closed"));
    let sandbox = Sandbox::new();
    let old = json!({ "schema": "assay_diff.cassette.v1", "conversations": [{ "turns": [{ "text": "Hi" }] }] });
    let script =
        format!("curl -s -d {{}} $URL/messages; curl -s -d 1 http://{}/close", service.address);
    sandbox.write("c.json", old.to_string()).write("agent.sh", script);
    let upgrade = |flags: &str| {
        let how = "--record --relay URL=https://model.test --cassette c.json";
        sandbox.run(&format!("baseline --keep-replies {how} {flags} -- sh agent.sh"))
    };
    upgrade("").exits(2).says(&["with its real services", "--store"]);
    upgrade("--store localhost").exits(0);
    assert_eq!(sandbox.json("c.json")["http"][0]["text"], "closed");
    assert_eq!(service.received().len(), 1);
}
