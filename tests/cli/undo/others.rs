//! Someone else works on the same files while the run does.

use super::*;

#[test]
fn a_file_that_someone_changed_after_the_run_is_left_and_its_original_kept() {
    let laptop =
        Laptop::with("for name in edited saved deleted remade alone; do echo mine > $name; done");
    let run = "for name in edited saved deleted alone; do echo run > $name; done; rm remade; mkdir new; touch new/own; pause";
    let theirs = "echo they >> edited; echo they > temp; mv temp saved; rm deleted; echo they > remade; echo they > new/file";
    let ran = laptop.sh(&format!("agent '{run}' & meanwhile '{theirs}'; wait $!")).exits(0);
    ran.says(&[
        "not-undone",
        "5 paths",
        "work/edited: someone else",
        "work/new/file: someone else",
        "until you remove them",
    ]);
    let listing = laptop.sh("grep -r '' --exclude '*.toml' | sort; ls new").stdout;
    assert_eq!(
        listing,
        "alone:mine\nedited:run\nedited:they\nnew/file:they\nremade:they\nsaved:they\nfile\n"
    );
    let originals =
        ["deleted", "edited", "remade", "saved"].map(|name| format!("work/{name}: mine"));
    assert_eq!(laptop.in_journal("originals"), originals);
}

#[test]
fn what_someone_saved_between_two_changes_of_the_run_is_what_comes_back() {
    let laptop = Laptop::with("echo mine > a; echo mine > b");
    let run = "echo 1 > a; mkdir temp; pause; echo 2 > a; echo 2 > b; rm -r temp";
    laptop.sh(&format!("agent '{run}' & meanwhile 'echo they | tee a b temp/c'; wait $!")).exits(0);
    assert_eq!(
        ["a", "b", "temp/c"].map(|name| laptop.read(&format!("work/{name}"))),
        ["they\n"; 3]
    );
    assert_eq!(laptop.in_journal("originals"), ["work/a: mine"]);
}

#[test]
fn another_writer_shows_even_while_the_run_has_the_file_open() {
    let laptop = Laptop::with("echo mine > log; echo mine > held");
    let script = "exec 7>> held
        agent 'exec 3>> log; echo run >&3; echo run >> held; pause' 7>&- & meanwhile 'echo they >> log'; wait $!";
    laptop.sh(script).exits(0).says(&["work/log: someone else", "work/held: someone else"]);
    assert_eq!(
        [laptop.read("work/log"), laptop.read("work/held")],
        ["mine\nrun\nthey\n", "mine\nrun\n"]
    );
}

#[test]
fn the_runs_own_writers_are_nobody_else() {
    let laptop = Laptop::with("echo mine > a");
    laptop.unchanged_by(
        "agent 'for n in {1..40}; do sh -c \"echo 1; echo 2 >&2\" >> a 2>> a & done; wait'",
    );
    laptop.unchanged_by("agent 'for n in {1..1100}; do echo $n > $n; done; for n in {1..300}; do exec {held}>> $n; echo >&$held; done'");
}

#[test]
fn a_removed_folder_is_filled_again_even_if_someone_has_made_it_anew() {
    let laptop = Laptop::with("mkdir -p ~/.config/app; echo mine > ~/.config/app/settings");
    laptop.sh("agent 'rm -r ~/.config; pause' & meanwhile 'mkdir -p ~/.config/app; echo they > ~/.config/app/pid'; wait $!").exits(0);
    assert_eq!(laptop.sh("cat ~/.config/app/{settings,pid}").stdout, "mine\nthey\n");
}

#[test]
fn a_moved_file_that_someone_edits_stays_and_comes_back_too() {
    let laptop = Laptop::with("echo mine > a");
    laptop
        .sh("agent 'mv a b; pause' & meanwhile 'echo they >> b'; wait $!")
        .exits(0)
        .says(&["work/b: someone else"]);
    assert_eq!([laptop.read("work/a"), laptop.read("work/b")], ["mine\n", "mine\nthey\n"]);
}

#[test]
fn a_database_and_its_side_files_are_restored_or_left_as_one() {
    for (run, theirs) in [
        ("app.db app.db-wal", "app.db-wal"),
        ("app.db-wal", "app.db"),
        ("app.db", "app.db-journal"),
    ] {
        let laptop = Laptop::with("echo mine | tee app.db app.db-wal other");
        let run = format!("echo run | tee {run} other");
        laptop.unchanged_by(&format!("agent '{run}'"));
        let script = format!(
            "agent '{run}; pause' & meanwhile 'echo they > {theirs}; cat app.* > ../seen'; wait $!; cat app.* | cmp ../seen"
        );
        laptop
            .sh(&script)
            .exits(0)
            .says(&["1 path", "work/app.db: someone else changed a part of it"]);
        assert_eq!(laptop.read("work/other"), "mine\n");
    }
}
