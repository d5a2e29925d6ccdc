//! The journal itself: its place, its limits, a killed recorder, and taking turns.

use super::*;

#[test]
fn the_journal_is_private_and_the_run_cannot_harm_it() {
    let laptop = Laptop::with("echo mine > a");
    let attempts = "echo run > a; cd $XDG_STATE_HOME; stat -c %a assay-diff
        for file in assay-diff/*/log.ndjson assay-diff/*/saved/*; do rm -f $file; echo > $file || ln $file x || echo refused; done
        mv assay-diff moved || mv $PWD $PWD.moved || chmod 0 . || mkdir assay-diff/x || echo refused";
    assert_eq!(
        laptop.unchanged_by(&format!("agent '{attempts}'")).stdout,
        "700\nrefused\nrefused\nrefused\n"
    );
    let shown = laptop.run("show run.tgz").exits(0).stdout;
    assert!(shown.contains("/assay-diff\"") && !shown.contains("log.ndjson"), "{shown}");
}

#[test]
fn the_journal_is_on_the_work_dirs_mount() {
    let (laptop, memory) =
        (Laptop::with("git init -q; echo mine > a"), tempfile::tempdir_in("/dev/shm").unwrap());
    fs::set_permissions(&memory, Permissions::from_mode(0o777)).unwrap();
    let run = format!("XDG_STATE_HOME={} agent 'echo run > a'", memory.path().display());
    laptop.sh(&run).exits(0).says(&[&format!("{}/work/.git/assay-diff/", laptop.root.display())]);
    laptop.remove("work/.git");
    laptop.unchanged_by(&run).says(&[&format!("{}/.assay-diff-", laptop.root.display())]);
    assert_eq!(memory.path().read_dir().unwrap().count(), 0);
}

#[test]
fn what_the_run_made_stays_until_the_next_command_and_its_edits_for_seven_days() {
    let laptop = Laptop::with("echo mine | tee a b");
    laptop.sh("agent 'echo run | tee a b c; pause' & meanwhile 'echo they > b'; wait $!").exits(0);
    let after_days = |days: u32| {
        laptop
            .sh(&format!("touch -d '{days} days ago' $XDG_STATE_HOME/assay-diff/*/*; agent :"))
            .exits(0);
        ["made", "changed", "originals"].map(|drawer| laptop.in_journal(drawer).len())
    };
    assert_eq!(laptop.in_journal("made"), ["work/c: run"]);
    assert_eq!(after_days(6), [0, 1, 1]);
    assert_eq!(after_days(8), [0, 0, 1]);
}

#[test]
fn a_file_that_is_too_large_to_copy_cannot_be_written_but_can_be_moved_removed_or_kept() {
    let laptop = Laptop::with("truncate -s 1025M ../large");
    let can_clone = laptop.sh("cp --reflink=always ../large ../clone").code == Some(0);
    let size = || laptop.path("large").metadata().unwrap().len();
    laptop.sh("agent 'echo >> ../large || :'").exits(0);
    assert_eq!(laptop.gaps().contains(&"cannot-undo head".to_owned()), !can_clone);
    laptop.sh("agent 'mv ../large moved; rm moved'").exits(0);
    assert_eq!((size(), laptop.gaps().len()), (1025 << 20, 0));
    laptop.sh("agent 'echo > ../large' --keep-changes=../large").exits(0);
    assert_eq!((size(), laptop.gaps().len()), (1, 0));
}

#[test]
fn a_call_that_the_user_may_not_make_fails_as_ever_with_no_gap() {
    let laptop = Laptop::with(
        "mkdir shut read-only; touch shut/a read-only/a; chmod 0 shut; chmod 555 read-only",
    );
    let ran =
        laptop.unchanged_by("agent 'echo > shut/a || rm -f read-only/a || mkdir none/x || :'");
    assert_eq!(ran.stderr.matches("Permission denied").count(), 2, "{}", ran.stderr);
    assert_eq!(laptop.gaps(), [""; 0]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_disk_refuses_the_call_and_a_run_that_fills_it_is_undone() {
    let script = "cp assay-diff.toml ..; mount -t tmpfs -o size=1m none .; cd $PWD; cp ../assay-diff.toml .
        export XDG_STATE_HOME=$PWD/state; head -c 600k /dev/urandom > large; echo mine > small; cksum large small > ../before
        agent 'echo run > small; cat /dev/zero >> small || :'; cksum large small | cmp ../before
        agent 'echo run > large || :'; cksum large small | cmp ../before";
    let laptop = Laptop::with("");
    laptop.write("script", [PRELUDE, script].concat());
    laptop
        .user_shell("unshare -Urm bash -eu script")
        .exits(0)
        .says(&["large: No space left on device"]);
    laptop
        .run("gate run.tgz run.tgz --format text")
        .exits(3)
        .prints(&["cannot-undo", "cannot be saved first"]);
}

const KILLED: &str = "agent 'echo run | tee a b; rm c; mkdir new; exec 3> new/open; echo > $ROOT/paused; sleep 60' > /dev/null &
    read -rt 60 <> ../paused; pkill -KILL -x assay-diff; wait\n";

#[test]
#[ignore = "needs user namespaces"]
fn after_a_kill_no_test_run_starts_until_undo_has_finished_the_job() {
    let laptop = Laptop::with("echo mine | tee a b c");
    laptop.isolated(KILLED).exits(0);
    laptop
        .sh("agent 'touch ../ran'")
        .refuses("unfinished-undo", &["was killed", "`assay-diff undo`"]);
    laptop
        .sh("mkdir ../other; HOME=$ROOT/other XDG_STATE_HOME= agent 'touch ../ran'")
        .refuses("unfinished-undo", &[]);
    assert!(!laptop.path("ran").exists());

    let ran = laptop.sh("sleep 0.3; echo they | tee -a b > new/open; assay-diff undo").exits(0);
    let listing = ran.stdout.replace(&format!("{}/", laptop.root.display()), "");
    let lines = Vec::from_iter(listing.lines().map(|line| line.split(':').next().unwrap().trim()));
    assert_eq!(
        lines,
        [
            "Undoing the test run in work",
            "restore  work/a",
            "restore  work/c",
            "leave    work/b",
            "leave    work/new/open"
        ]
    );
    assert_eq!(laptop.sh("cat a b c new/open").stdout, "mine\nrun\nthey\nmine\nthey\n");
    laptop.unchanged_by("assay-diff undo; agent 'rm a'").prints(&["nothing to undo"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_journal_can_be_forgotten_even_if_it_is_damaged() {
    let laptop = Laptop::with("echo mine | tee a b c");
    laptop.isolated(KILLED).exits(0);
    laptop
        .sh("sed -i '2s/.*/junk/' $XDG_STATE_HOME/assay-diff/*/log.ndjson; assay-diff undo")
        .refuses("unfinished-undo", &["line 2"]);
    laptop
        .unchanged_by("assay-diff undo --forget; agent 'cat a'")
        .prints(&["Dropped the journal", "run\n"]);
}

#[test]
#[ignore = "needs user namespaces"]
fn an_interrupted_run_is_undone() {
    let laptop = Laptop::with("echo mine > a");
    let before = laptop.snapshot();
    for signal in ["TERM", "HUP"] {
        let script = format!(
            "agent 'rm a; touch b; echo > $ROOT/paused; sleep 60' & read -rt 60 <> ../paused; pkill -{signal} -x assay-diff; wait"
        );
        before.assert_same(
            &{
                laptop.isolated(&script).exits(0);
                laptop.snapshot()
            },
            signal,
        );
    }
}

#[test]
fn runs_that_share_a_folder_take_turns_and_a_nested_one_is_an_error() {
    let laptop = Laptop::with(
        "git init -q; git commit -q --allow-empty -m one; git worktree add -q ../linked; mkdir ../other; echo mine > a",
    );
    let others = [
        "HOME=$ROOT/other agent",
        "elsewhere() { agent \"$1\" --work-dir ../other; }; elsewhere",
        "linked() { HOME=$ROOT/other agent \"$1\" --work-dir ../linked; }; linked",
    ];
    for other in others {
        let script = format!(
            "agent 'echo run > a; pause' & first=$!; read -rt 60 <> ../paused; : > ../said
             {{ {other} 'cat a'; }} 2> ../said & until grep -q waiting ../said; do sleep 0.02; done
             echo > ../resumed; wait $first; wait $!"
        );
        assert_eq!(laptop.unchanged_by(&script).stdout, "mine\n", "{other}");
    }
    let inner = "assay-diff record --scenario s -o ../inner.tgz -- true";
    laptop
        .sh(&format!("agent 'env -i PATH=$PATH HOME=$HOME {inner}'"))
        .exits(2)
        .says(&["inside another run"]);
    laptop.sh(&format!("agent : --before '{inner}'")).exits(2).says(&["inside another run"]);
}

#[test]
fn a_waiting_run_reads_its_config_only_once_the_other_is_undone() {
    let script = "agent 'rm assay-diff.toml; pause' & read -rt 60 <> ../paused; : > ../said
        agent 'echo ran' 2> ../said & until [ -s ../said ]; do sleep 0.02; done
        echo > ../resumed; wait $!";
    assert_eq!(Laptop::with("").unchanged_by(script).stdout, "ran\n");
}

#[test]
fn a_writer_that_waits_for_its_reader_holds_up_no_other_change() {
    let run =
        "agent 'mkfifo pipe; echo through > pipe & sleep 0.2; touch other; cat pipe' --timeout 30s";
    assert_eq!(Laptop::with("").unchanged_by(run).stdout, "through\n");
}

#[test]
fn a_call_whose_file_cannot_be_found_out_is_refused() {
    let laptop = Laptop::with("echo mine > a");
    laptop.program("process");
    let cases =
        ["undumpable"].into_iter().chain(cfg!(target_arch = "x86_64").then_some("abi_i386"));
    for case in cases {
        laptop.unchanged_by(&format!("agent '../process {case} || :'"));
        assert!(laptop.gaps().contains(&"cannot-undo head".to_owned()), "{case}");
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_mode_that_was_set_long_after_the_journals_last_line_is_still_the_runs() {
    let laptop = Laptop::with("mkdir -m 755 folder");
    let before = laptop.snapshot();
    // The log is made to end as it would if the machine had stalled inside the call.
    let script = r#"agent 'chmod 700 folder; echo > $ROOT/paused; sleep 60' &
        read -rt 60 <> ../paused; pkill -KILL -x assay-diff; wait
        log=$(echo "$XDG_STATE_HOME"/assay-diff/*/log.ndjson)
        sed -i '/"chmod"/q' "$log"; touch -d '1 minute ago' "$log"; assay-diff undo"#;
    let ran = laptop.isolated(script).exits(0);
    before.assert_same(&laptop.snapshot(), &ran.stderr);
}
