//! `baseline`, for several scenarios, and after a merge.

use super::*;

#[test]
fn the_reports_one_command_accepts_what_can_be_accepted_and_no_more() {
    let sandbox = three_scenarios();
    sandbox.config(
        &(sandbox.read("assay-diff.toml") + "[[never]]\nfiles = ['<work>/bad']\nreason = 'r'\n"),
    );
    sandbox.write("a.sh", ": > one").write("b.sh", ": > two").write("c.sh", ": > bad");
    let steps = commands(&sandbox.run("gate").exits(1));
    assert_eq!(
        steps,
        ["assay-diff baseline --add --scenario a --scenario b", "assay-diff gate --scenario c"]
    );
    sandbox.run("baseline --check").exits(1).prints(&["1 not written", "2 outdated"]);
    sandbox.shell(&steps[0]).exits(0).prints(&["+write \"<work>/one\"", "2 scenarios: 2 written"]);
    assert_eq!(outcomes(&sandbox.run("gate")), ["a pass", "b pass", "c fail"]);

    let ran = sandbox.write("a.sh", "").run("baseline").exits(1);
    let ran = ran.prints(&[
        "-write \"<work>/one\"",
        "│ I am c",
        "1 not written, 1 written, 1 up to date",
    ]);
    assert!(!format!("{ran:?}").contains("I am a"));
}

#[test]
fn each_bundle_of_an_artifact_goes_to_its_own_lock_however_it_was_downloaded() {
    let sandbox = three_scenarios();
    sandbox.write("a.sh", ": > one").write("b.sh", ": > two");
    assert_eq!(
        commands(&sandbox.run("gate --keep out/head").exits(1)),
        ["assay-diff baseline --add out/head"]
    );
    let packed = ["a", "b", "c"].map(|name| {
        let path = format!("head/assay-diff.{name}.tar.gz");
        entry(&path, std::fs::read(sandbox.path(&format!("out/{path}"))).unwrap())
    });
    let litter = entry("__MACOSX/head/._assay-diff.a.tar.gz", "");
    let zipped = zip(&[packed.concat(), entry("report.html", ""), litter].concat());
    sandbox.write("head.zip", &zipped).write("cut.zip", &zipped[..zipped.len() / 2]);
    sandbox.shell("git checkout -q a.sh b.sh").exits(0);

    let added = |arguments: &str| {
        let script = format!(
            "git checkout -q .; assay-diff baseline {arguments} >&2; git diff -U0 | grep '^[+][+w]' | tr -d '\\n'"
        );
        sandbox.shell(&script).exits(0).stdout
    };
    let [a, b] = [("a", "one"), ("b", "two")]
        .map(|(name, file)| format!("+++ b/assay-diff.{name}.lock+write \"<work>/{file}\""));
    for arguments in
        ["--add head.zip", "--add out", "--add out/head/*.gz", "--keep-replies head.zip"]
    {
        assert_eq!(added(arguments), a.clone() + &b, "{arguments}");
    }
    assert_eq!(added("--add --scenario b head.zip"), b);
    assert_eq!(added("--add --scenario a --scenario c head.zip"), a);

    sandbox.shell("cp out/head/assay-diff.b.tar.gz assay-diff.mine.tar.gz").exits(0);
    assert_eq!(added("--add --scenario b assay-diff.mine.tar.gz"), b);

    sandbox.run("baseline --add nope.zip").refuses("unreadable", &["nope.zip"]);
    sandbox.run("baseline --add cut.zip").refuses("archive-damaged", &["cut.zip"]);
    sandbox.run("baseline --add head.zip agent.sh").refuses("usage", &["go with nothing else"]);
    sandbox
        .run("baseline --add --scenario a out/head/assay-diff.b.tar.gz")
        .refuses("not-a-bundle", &["`a`"]);
    sandbox.edit("assay-diff.toml", "scenario.a]", "scenario.d]");
    sandbox
        .run("baseline --add head.zip")
        .exits(2)
        .prints(&["has no scenario `a`", "2 up to date"]);
}

#[test]
fn an_earlier_bundle_is_not_left_for_a_scenario_that_did_not_run() {
    let sandbox = three_scenarios();
    sandbox.run("gate --keep head").exits(0);
    let ran = sandbox.remove("assay-diff.b.lock").run("gate --keep head --scenario a --scenario b");
    assert_eq!(commands(&ran.exits(2)), ["assay-diff baseline --add --scenario b"]);
    assert_eq!(sandbox.shell("cd head; echo *.gz").stdout, "assay-diff.a.tar.gz\n");
}

#[test]
fn a_conflict_in_a_lock_is_settled_with_what_both_added_and_without_what_either_removed() {
    let sandbox = three_scenarios();
    let script = r#"lines() { git show main:assay-diff.a.lock | grep -v only; printf 'write "<work>/only-%s"\n' "$@"; }
        commit() { lines "$@" > new; mv new assay-diff.a.lock; git commit -qam lock; }
        commit old; git checkout -qb other; commit theirs; git checkout -qb mine main; commit old ours; git merge other"#;
    sandbox.shell(script).exits(1).prints(&["CONFLICT"]);
    let steps = commands(&sandbox.run("gate").exits(2));
    sandbox.shell(&steps[0]).exits(0).says(&["joining both sides"]);
    assert_eq!(
        sandbox.shell("grep -o 'only-[a-z]*' assay-diff.a.lock").stdout,
        "only-ours\nonly-theirs\n"
    );
    sandbox.run("gate").exits(0);
}
