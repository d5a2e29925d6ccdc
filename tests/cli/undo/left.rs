//! The changes that stay: what the user keeps, a program's own cache, and a refreshed login.

use super::*;

const LISTING: &str = "grep -r '' --exclude '*.toml' . ~ | sed \"s|$HOME|~|\" | LC_ALL=C sort";

#[test]
fn kept_changes_stay_and_the_rest_is_undone() {
    let work = "mkdir -p out/deep; echo run | tee out/deep/a.json out/b.txt old ~/h; mv moved out/moved.json; rm gone.json";
    let cases = [
        (
            "--keep-changes",
            "",
            "./old:run ./out/b.txt:run ./out/deep/a.json:run ./out/moved.json:mine ~/h:run",
        ),
        (
            "",
            "keep_changes = true",
            "./old:run ./out/b.txt:run ./out/deep/a.json:run ./out/moved.json:mine ~/h:run",
        ),
        ("", "keep_changes = false", "./gone.json:mine ./moved:mine ./old:mine"),
        (
            "",
            "keep_changes = ['**/*.json']",
            "./moved:mine ./old:mine ./out/deep/a.json:run ./out/moved.json:mine",
        ),
        (
            "--keep-changes=./out/deep/",
            "keep_changes = ['~/h', '<work>/old']",
            "./gone.json:mine ./moved:mine ./old:run ./out/deep/a.json:run ~/h:run",
        ),
    ];
    for (flag, key, expected) in cases {
        let laptop = Laptop::with(&format!(
            "echo mine | tee old moved gone.json; echo \"{key}\" >> assay-diff.toml"
        ));
        let ran = laptop.sh(&format!("agent '{work}' {flag} > /dev/null; {LISTING}")).exits(0);
        assert_eq!(ran.stdout.trim().replace('\n', " "), expected, "{flag} {key}");
        assert!(!ran.stderr.contains("not-undone"), "{}", ran.stderr);
    }
}

#[test]
fn what_is_kept_includes_a_databases_side_files_and_the_target_of_a_link() {
    let laptop = Laptop::with("mkdir ~/real; ln -s ~/real out");
    let run = "agent 'echo run | tee d.db d.db-wal out/a other' --keep-changes=d.db --keep-changes='out/*' > /dev/null";
    assert_eq!(
        laptop.sh(&format!("{run}; {LISTING}")).stdout,
        "./d.db-wal:run\n./d.db:run\n~/real/a:run\n"
    );
    laptop.sh("agent 'touch all' --keep-changes=true; rm all").exits(0);
}

#[test]
fn init_writes_what_is_kept_into_the_scenario_and_a_bad_glob_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.run("init --scenario all --record --keep-changes -- touch a").exits(0);
    sandbox
        .run("init --scenario some --record --keep-changes=b* --keep-changes=~/c -- touch b")
        .exits(0);
    assert_has(
        &sandbox.read("assay-diff.toml"),
        &["keep_changes = true\n", "keep_changes = [\"b*\", \"~/c\"]\n"],
    );
    sandbox.remove("b").run("gate --scenario some").exits(0);
    assert!(sandbox.path("b").exists());
    sandbox
        .run("init --record --workflow --keep-changes=a --keep-changes=b --config own.toml -- true")
        .exits(0);
    assert_has(&sandbox.read(".github/workflows/assay-diff.yml"), &[r#"keep-changes: "a\nb""#]);
    sandbox.run("gate --scenario some --keep-changes=[").exits(2).says(&["not a glob"]);
    sandbox
        .edit("assay-diff.toml", "~/c", "<venv>/c")
        .run("gate --scenario some")
        .exits(2)
        .says(&["its root must be"]);
}

#[test]
fn what_a_program_writes_to_its_own_cache_stays_but_no_delete_does() {
    let laptop = Laptop::with(
        "mkdir -p ~/.cache/{bash,pip,bash-sub/folder}; echo mine | tee ~/.cache/{bash,pip}/old ~/.cache/bash/gone",
    );
    let work = "cd ~/.cache; mkdir other; for file in bash/{old,new} bash-sub/new pip/{old,new} other/new; do echo run > $file; done; rm bash/gone";
    let ran = laptop.sh(&format!("agent '{work}'; {LISTING}")).exits(0);
    let expected = "~/.cache/bash-sub/new:run ~/.cache/bash/gone:mine ~/.cache/bash/new:run ~/.cache/bash/old:run ~/.cache/pip/old:mine";
    assert_eq!(ran.stdout.trim().replace('\n', " "), expected);
    assert_eq!(laptop.in_journal("originals"), [""; 0]);

    let in_a_tool = format!(
        "{}tool shell 'bash -c \"echo tool > ~/.cache/bash/old\"'",
        include_str!("../../../testdata/programs/tools.sh")
    );
    laptop.write("tool.sh", in_a_tool);
    laptop.unchanged_by("agent '. ../tool.sh'").says(&["undid 1 change."]);
    Laptop::with("mkdir ~/.cache")
        .unchanged_by("agent 'mkdir ~/.cache/bash; echo run > ~/.cache/bash/new'");
}

#[test]
fn a_refreshed_login_survives_a_live_run_and_no_replay() {
    let laptop = Laptop::with(
        "mkdir ~/.aws ~/.ssh; echo old | tee ~/.aws/credentials ~/.netrc ~/.ssh/id_rsa token.json .env",
    );
    let work = "echo new | tee ~/.aws/credentials ~/.ssh/id_rsa .env temp; mv temp token.json; rm ~/.netrc";
    laptop.write("c.json", CASSETTE);
    laptop.unchanged_by(&format!("agent '{work}' --relay OPENAI_BASE_URL --cassette ../c.json"));

    let ran = laptop
        .sh(&format!("agent '{work}' > /dev/null; {LISTING}"))
        .exits(0)
        .says(&["a login may have been refreshed"]);
    assert_eq!(
        ran.stdout.trim().replace('\n', " "),
        "./.env:old ./token.json:new ~/.aws/credentials:new ~/.netrc:old ~/.ssh/id_rsa:old"
    );
    assert_eq!(
        laptop.in_journal("originals"),
        ["home/.aws/credentials: old", "work/token.json: old"]
    );
}
