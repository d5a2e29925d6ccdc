//! Seeded random changes by several processes at once. `UNDO_SEEDS=500` tries more of them.

use super::*;

fn seeds(usual: u32) -> std::ops::Range<u32> {
    0..std::env::var("UNDO_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

/// A laptop whose `~/files` the same program has filled.
fn filled(seed: u32) -> Laptop {
    let laptop = Laptop::with("");
    laptop.program("churn");
    laptop
        .sh(&format!(
            "mkdir ~/files; cd ~/files; mkdir -p {{a,b}}/{{a,b}}; $ROOT/churn {seed}1 1 150"
        ))
        .exits(0);
    laptop
}

fn churn(seed: u32, round: u32, steps: u32) -> String {
    format!("cd ~/files; $ROOT/churn {seed}{round} 4 {steps}")
}

#[test]
fn any_changes_are_undone() {
    for seed in seeds(12) {
        filled(seed)
            .unchanged_by(&format!("echo seed {seed} >&2; agent '{}'", churn(seed, 2, 150)))
            .says(&["undid"]);
    }
}

#[test]
fn any_changes_are_undone_on_another_file_system_than_the_journals() {
    for seed in seeds(8) {
        let (laptop, memory) = (Laptop::with(""), tempfile::tempdir_in("/dev/shm").unwrap());
        let device = |path: &Path| path.metadata().unwrap().dev();
        fs::set_permissions(&memory, Permissions::from_mode(0o777)).unwrap();
        let files = memory.path().join("files");
        laptop.program("churn");
        let fill = format!(
            "mkdir {0}; ln -s {0} ~/files; cd ~/files; mkdir -p {{a,b}}/{{a,b}}; $ROOT/churn {seed}1 1 150",
            files.display()
        );
        laptop.sh(&fill).exits(0);
        assert_ne!(device(&files), device(&laptop.root));

        let before = Snapshot::of(std::slice::from_ref(&files));
        let ran =
            laptop.unchanged_by(&format!("echo seed {seed} >&2; agent '{}'", churn(seed, 2, 150)));
        before.assert_same(&Snapshot::of(&[files]), &ran.says(&["undid"]).stderr);
    }
}

#[test]
fn nothing_of_an_outside_writers_is_lost() {
    let mut lines_checked = 0;
    for seed in seeds(12) {
        let laptop = filled(seed);
        let theirs = |round, mode| {
            format!("(cd ~/files; $ROOT/churn {seed}{round} 1 40 {mode}) > $ROOT/{round}")
        };
        // One writer goes on all the time, in files of its own. The other comes between the rounds.
        let script = format!(
            "agent '{}; pause; {}; pause' & run=$!
             {} & meanwhile '{}'; meanwhile '{}'; wait $run; wait",
            churn(seed, 2, 60),
            churn(seed, 3, 60),
            theirs(4, "apart"),
            theirs(5, "theirs"),
            theirs(6, "theirs"),
        );
        let ran = laptop.sh(&script).exits(0);
        let (files, journal) = (laptop.snapshot(), Snapshot::of(&[laptop.state.path().to_owned()]));
        let for_good = journal.without("/changed/").without("/made/");
        for round in ["4", "5", "6"] {
            for line in laptop.read(round).lines() {
                // What the run went on to overwrite may have lost its place, and is then in the journal.
                let is_safe = files.has_text(line) || (round == "5" && for_good.has_text(line));
                assert!(is_safe, "seed {seed}: {line} is lost\n{}", ran.stderr);
                lines_checked += 1;
            }
        }
    }
    assert!(lines_checked > 100, "{lines_checked}");
}

#[test]
#[ignore = "needs user namespaces"]
fn undo_gets_there_wherever_the_recorder_or_an_earlier_undo_was_killed() {
    let mut undone_later = 0;
    for seed in seeds(25) {
        let (laptop, mut random) = (filled(seed), fastrand::Rng::with_seed(seed.into()));
        let before = laptop.snapshot();
        // The log grows with each step of the run and of its undoing, however fast the machine is.
        let script = format!(
            r#"size() {{ cat "$XDG_STATE_HOME"/assay-diff/*/log.ndjson 2> /dev/null | wc -c || :; }}
            kill_at() {{
                while kill -0 $! 2> /dev/null && (($(size) < $1)); do :; done
                pkill -KILL -x assay-diff || :; wait
            }}
            agent '{}' & kill_at {}
            goal=$(($(size) + {})); assay-diff undo >&2 & kill_at $goal
            assay-diff undo"#,
            churn(seed, 2, 150),
            random.u32(..150_000),
            random.u32(..30_000),
        );
        let ran = laptop.isolated(&script).exits(0);
        before
            .assert_same(&laptop.snapshot(), &format!("seed {seed}\n{}{}", ran.stdout, ran.stderr));
        undone_later +=
            usize::from(ran.stdout.contains("Undoing") || ran.stderr.contains("Undoing"));
    }
    assert!(undone_later > 5, "{undone_later}");
}
