//! The `before` line loses no uncommitted work, and hides none from the test.

use super::*;

const CHECKOUT: &str = "git init -qb main; mkdir lib; echo 1 | tee agent.sh lib/a; printf '%s\n' .env data/ build/ > .gitignore
    git add .; git commit -qm one
    mkdir -p notes/empty data build; echo mine | tee .env notes/todo data/set build/old $'odd \\xff name'; ln -s notes link";

/// What `before` makes and removes shows in the times of folders, which are its own.
fn files(laptop: &Laptop) -> Snapshot {
    let mut snapshot = laptop.snapshot().without("/.git/").without("/build");
    snapshot
        .0
        .values_mut()
        .filter(|file| file.mode.starts_with('4'))
        .for_each(|it| it.modified = (0, 0));
    snapshot
}

#[track_caller]
fn loses_nothing(laptop: &Laptop, run: impl Fn() -> Ran) -> Ran {
    let status = || laptop.sh("git --no-optional-locks status --short; git diff --cached").stdout;
    let (before, status_before, ran) = (files(laptop), status(), run());
    before.assert_same(&files(laptop), &ran.stderr);
    assert_eq!(status(), status_before);
    ran
}

#[test]
fn untracked_and_ignored_files_are_gone_for_the_run_and_back_after_it() {
    let laptop = Laptop::with(CHECKOUT);
    let script =
        "agent 'ls -A; echo run > .env' --before 'git clean -qfdx; mkdir build; touch build/new'";
    let ran = loses_nothing(&laptop, || laptop.sh(script).exits(0));
    assert_eq!(ran.stdout, ".git\n.gitignore\nagent.sh\nassay-diff.toml\nbuild\nlib\n");
    ran.says(&["put back the uncommitted work", "work/.env, ", "work/notes"]);
    assert_eq!((laptop.gaps().len(), &*laptop.sh("ls build").stdout), (0, "new\n"));
    loses_nothing(&laptop, || {
        laptop.sh("agent : --before 'echo > .env; rm -r notes; false'").exits(2)
    });
    loses_nothing(&laptop, || {
        laptop.sh("assay-diff record -o ../run.tgz --before 'git clean -qfdx' -- true").exits(0)
    });
}

#[test]
fn an_edit_that_before_undid_is_a_gap_and_is_put_back() {
    let edits = [
        ("echo 2 > agent.sh", "git checkout -q -- .", "agent.sh"),
        (
            "echo 2 > agent.sh; git add agent.sh; echo 3 > agent.sh",
            "git reset -q --hard",
            "agent.sh",
        ),
        ("chmod +x agent.sh", "git stash -q", "agent.sh"),
        ("git update-index --assume-unchanged lib/a; echo 2 > lib/a", "echo 1 > lib/a", "lib/a"),
        ("git update-index --skip-worktree lib/a; echo 2 > lib/a", "echo 1 > lib/a", "lib/a"),
        ("rm -r lib", "git restore .", "lib/a"),
        ("echo 2 > added; git add added", "git reset -q --hard", "added"),
    ];
    for (edit, before, name) in edits {
        let laptop = Laptop::with(&format!("{CHECKOUT}; {edit}"));
        loses_nothing(&laptop, || {
            laptop
                .sh(&format!(
                    "git status > /dev/null; agent 'echo run > agent.sh' --before '{before}'"
                ))
                .exits(0)
        });
        let verdict = laptop.run("gate run.tgz run.tgz").exits(3);
        assert_eq!(verdict.listed("gaps"), ["edits-undone head"]);
        verdict.prints(&[&format!("the uncommitted changes to {name}\"")]);
        laptop.sh("agent : --before 'touch agent.sh; git status'").exits(0);
        assert_eq!(laptop.gaps(), [""; 0], "{edit}");
    }
}

#[test]
fn an_edit_that_is_saved_between_two_runs_is_safe_from_the_second() {
    let laptop = Laptop::with(CHECKOUT);
    laptop.write("agent", "echo > $ROOT/paused; read -rt 60 <> $ROOT/resumed");
    let script = "assay-diff init --scenario two --record --before 'git checkout -q -- lib' -- bash ../agent &
        meanwhile 'echo saved > lib/a'; meanwhile :; wait $!";
    laptop.sh(script).exits(3).says(&["edits-undone"]);
    assert_eq!(laptop.read("work/lib/a"), "saved\n");
}

#[test]
fn resetting_an_output_that_is_kept_is_no_gap_and_loses_nothing() {
    let laptop = Laptop::with(&format!("{CHECKOUT}; echo mine > lib/a"));
    laptop
        .sh("agent 'echo run >> lib/a' --keep-changes --before 'git checkout -q -- lib; rm .env'")
        .exits(0)
        .says(&["work/lib/a: `before`"]);
    assert_eq!(laptop.sh("cat lib/a .env").stdout, "1\nrun\nmine\n");
    assert_eq!(
        (laptop.gaps().len(), laptop.in_journal("originals")),
        (0, vec!["work/lib/a: mine".to_owned()])
    );
    let again =
        laptop.sh("agent 'echo run >> lib/a' --keep-changes --before 'git checkout -q -- lib'");
    assert_eq!(again.exits(0).stderr, "");
}

#[test]
#[ignore = "needs user namespaces"]
fn before_may_time_out_or_be_interrupted_or_killed() {
    let laptop = Laptop::with(CHECKOUT);
    let before = "--before 'git clean -qfdx; sleep 60 <&0 & echo > $ROOT/paused; wait'";
    let start =
        |flags: &str| format!("agent 'touch ../ran' {before} {flags} & read -rt 60 <> ../paused");
    let ended = "wait $! || echo $?; pgrep -x sleep || :";
    let timed_out =
        loses_nothing(&laptop, || laptop.isolated(&format!("{}; {ended}", start("--timeout 2s"))));
    assert_eq!(timed_out.says(&["run-timeout"]).stdout, "3\n");
    let interrupted = loses_nothing(&laptop, || {
        laptop.isolated(&format!("{}; pkill -x assay-diff; {ended}", start("")))
    });
    assert_eq!(interrupted.says(&["was interrupted"]).stdout, "2\n");
    loses_nothing(&laptop, || {
        laptop
            .isolated(&format!(
                "{}; pkill -KILL -x assay-diff; wait; pkill -x sleep || :; assay-diff undo",
                start("")
            ))
            .exits(0)
    });
    assert!(!laptop.path("ran").exists());
}

#[test]
fn a_file_that_before_deleted_comes_back_as_itself_and_no_other_has_a_link_more() {
    let laptop = Laptop::with(&format!("{CHECKOUT}; ln .env ~/same"));
    let script =
        "agent 'stat -c %h notes/todo' --before 'echo more >> .env; rm .env report' > report";
    laptop.sh(script).exits(0);
    assert_eq!(laptop.sh("cat report .env; stat -c %h .env").stdout, "1\nmine\n2\n");
}

#[test]
fn a_new_file_that_before_removed_is_a_gap_if_the_run_looked_for_it() {
    let laptop = Laptop::with(&format!("{CHECKOUT}; echo 2 > lib/b; echo old > out.txt"));
    let runs = [
        ("cat lib/*", Some("lib/b")),
        ("cat notes/todo || :", Some("notes/todo")),
        ("ls . lib; cat agent.sh .env || :", None),
        ("cat out.txt || echo new > out.txt", None),
    ];
    for (run, missed) in runs {
        loses_nothing(&laptop, || {
            laptop.sh(&format!("agent '{run}' --before 'git clean -qfdx'")).exits(0)
        });
        let verdict =
            laptop.run("gate run.tgz run.tgz").exits(if missed.is_some() { 3 } else { 0 });
        verdict.prints(&[&missed.map(|name| format!("changes to {name}\"")).unwrap_or_default()]);
    }
}

#[test]
fn what_was_staged_is_kept_and_named_if_before_checks_out_another_commit() {
    let laptop = Laptop::with(&format!(
        "{CHECKOUT}; git commit -q --allow-empty -m two; echo 2 > lib/a; git add lib/a; echo 3 > lib/a"
    ));
    laptop
        .sh("agent : --before 'git reset -q --hard HEAD~'")
        .exits(0)
        .says(&[".git/index: `before` checked out another commit"]);
    let staged = "GIT_INDEX_FILE=$(echo $XDG_STATE_HOME/assay-diff/*/originals$PWD/.git/index) git show :lib/a; cat lib/a";
    assert_eq!(laptop.sh(staged).stdout, "2\n3\n");
}

#[test]
#[ignore = "needs user namespaces"]
fn undo_waits_for_what_a_killed_runs_before_line_still_does() {
    let laptop = Laptop::with(CHECKOUT);
    laptop.write("set-up", "echo > $ROOT/paused; read -rt 60 <> $ROOT/resumed; git clean -qfdx");
    let script = "agent : --before 'bash ../set-up; :' & read -rt 60 <> ../paused; pkill -KILL -x assay-diff; wait; : > ../said
        assay-diff undo 2> ../said & until grep -q waiting ../said; do sleep 0.02; done; echo > ../resumed; wait $!";
    loses_nothing(&laptop, || laptop.isolated(script).exits(0));
}
