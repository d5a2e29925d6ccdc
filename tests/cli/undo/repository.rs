//! An agent that works with Git.

use super::*;

const DIRTY_CHECKOUT: &str = "git init -qb main; echo 1 | tee a b c; git add .; git commit -qm one; git branch other
    git worktree add -q ~/linked other; cp assay-diff.toml ~/linked
    for tree in . ~/linked; do (cd $tree; echo staged >> a; git add a; echo dirty >> b; echo new > d); done";

const STATE: &str =
    "git --no-optional-locks status --porcelain=2 --branch; git for-each-ref; git reflog --all
    git stash list; git diff --cached; git fsck --no-dangling 2>&1";

#[test]
fn commits_switches_and_upkeep_leave_the_repository_as_it_was() {
    let laptop = Laptop::with(DIRTY_CHECKOUT);
    let tasks = [
        "git commit -qam two",
        "git switch -qc fix; git rm -q c; git commit -qm two; git tag v1; git stash -qu",
        "git commit -qam two; git reflog expire --expire=now --all; git gc -q --prune=now",
        "git reset -q --hard; git clean -qfd; git pack-refs --all; git repack -qad",
    ];
    for tree in ["$ROOT/work", "~/linked"] {
        for task in tasks {
            let state = || laptop.sh(&format!("cd {tree}; {STATE}")).exits(0).stdout;
            let (before, files) = (state(), laptop.snapshot().without(".git/objects"));
            let ran = laptop
                .sh(&format!("agent 'cd {tree}; {task}' --work-dir {tree}"))
                .exits(0)
                .says(&["undid"]);
            assert!(!ran.stderr.contains("not-undone"), "{}", ran.stderr);
            assert_eq!(state(), before, "{task}");
            files.assert_same(&laptop.snapshot().without(".git/objects"), task);
        }
    }
}

#[test]
fn new_objects_are_left_but_not_those_of_a_repository_that_the_run_made() {
    let laptop = Laptop::with(DIRTY_CHECKOUT);
    let commit = laptop.sh("agent 'git commit -qam two; git rev-parse HEAD'").exits(0).stdout;
    laptop.sh(&format!("git fsck {commit}")).exits(0);
    laptop.unchanged_by(
        "agent 'git clone -q . ~/clone; cd ~/clone; git commit -q --allow-empty -m two'",
    );
    laptop.unchanged_by("agent 'rm -rf .git; git init -q; git add .; git commit -qm anew'");
}

#[test]
fn a_repository_in_which_someone_has_committed_meanwhile_is_left_whole() {
    let laptop = Laptop::with(DIRTY_CHECKOUT);
    let script = "agent 'git switch -qc fix; git commit -qam run; pause' & meanwhile 'git add d; git commit -qm theirs'; wait $!";
    laptop.sh(script).exits(0).says(&["1 path", "work/.git: someone else changed a part of it"]);
    assert_eq!(
        laptop.sh("git fsck; git log --format=%s; git branch --show-current").exits(0).stdout,
        "theirs\nrun\none\nfix\n"
    );
    assert!(
        laptop.in_journal("originals").contains(&"work/.git/HEAD: ref: refs/heads/main".to_owned())
    );
}

#[test]
fn a_refresh_of_the_index_is_nobodys_work_but_staging_is() {
    let laptop = Laptop::with(DIRTY_CHECKOUT);
    let refresh = "was=$(stat -c %i .git/index); touch -d yesterday c; git status; test $was != $(stat -c %i .git/index)";
    for tree in ["$ROOT/work", "~/linked"] {
        let state = || laptop.sh(&format!("cd {tree}; {STATE}")).exits(0).stdout;
        let (before, refresh) =
            (state(), refresh.replace(".git/index", "$(git rev-parse --git-path index)"));
        let script = format!(
            "cd {tree}; agent 'cd {tree}; git commit -qam run; pause; git switch -qc fix; pause' &
            meanwhile '{refresh}'; meanwhile '{}'; wait $!",
            refresh.replace("yesterday", "tomorrow")
        );
        assert!(!laptop.sh(&script).exits(0).stderr.contains("not-undone"));
        assert_eq!(state(), before);
    }
    let script = "agent 'git commit -qam run; pause' & meanwhile 'git add d'; wait $!; git diff --cached --name-only";
    assert_eq!(laptop.sh(script).exits(0).says(&["work/.git: someone else"]).stdout, "d\n");
}

#[test]
#[ignore = "needs python3"]
fn the_readmes_agent_is_gated_twice_beside_uncommitted_work() {
    let laptop = Laptop::with(DIRTY_CHECKOUT);
    for name in ["agent.py", "notes.txt", "cassette.json"] {
        let example = fs::read(repository().join("examples/agents").join(name)).unwrap();
        laptop.write(&format!("work/{name}"), example);
    }
    let init = "echo mine > summary.txt; git add summary.txt; echo more >> summary.txt
        assay-diff init --scenario fix --record --relay OPENAI_BASE_URL --cassette cassette.json -- python3 agent.py";
    laptop.sh(init).exits(0);
    laptop.unchanged_by("assay-diff gate --scenario fix; assay-diff gate --scenario fix");
    assert_eq!(laptop.read("work/summary.txt"), "mine\nmore\n");
    assert_eq!(laptop.in_journal("changed"), ["work/summary.txt: The launch moves to Tuesday."; 4]);
}
