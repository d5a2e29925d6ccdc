//! What the cold replay adds, what it leaves alone, and when it is left out.

use super::*;

#[test]
#[ignore = "needs python3"]
fn what_only_a_first_run_does_is_in_the_lock_and_is_no_lost_work() {
    let sandbox = starting_with("test -e ~/seen || { uname > ~/seen; }");
    init_in(&sandbox, "INIT --keep-changes='~/seen'", &[]).exits(0).prints(&[
        "Only in the cold replay",
        "exec <bin>/uname",
        "write <home>/seen",
    ]);
    in_ci(&sandbox, "fork", GATE).exits(0);
    in_checkout(&sandbox, "assay-diff baseline --scenario fix --check").exits(0);
}

#[test]
#[ignore = "needs python3"]
fn it_has_the_uncommitted_work_and_the_installed_packages_and_leaves_nothing_behind() {
    let sandbox = starting_with(
        "cat new.txt node_modules/a/index.js; test $(git branch --show-current) = topic
         echo changed > node_modules/a/index.js; echo changed > notes.txt; git commit -qam mine
         mkdir -p ~/.kept/a; chmod 500 ~/.kept",
    );
    sandbox.write("checkout/new.txt", "").write("checkout/node_modules/a/index.js", "original");
    sandbox.write("checkout/.gitignore", "node_modules\n");
    let state = "git log --oneline; cat notes.txt node_modules/a/index.js; ls ../tmp";
    let before = in_checkout(&sandbox, &format!("mkdir ../tmp; git checkout -qb topic; {state}"));
    let ran = init_in(&sandbox, "TMPDIR=$PWD/../tmp INIT", &[]).exits(0).says(&["a cold replay"]);
    assert!(!ran.stderr.contains("cold-start"), "{}", ran.stderr);
    assert_eq!(in_checkout(&sandbox, state).stdout, before.stdout);
    let lock = sandbox.read(LOCK);
    assert!(!lock.contains(sandbox.path("").to_str().unwrap()), "{lock}");
}

#[test]
#[ignore = "needs python3"]
fn the_files_that_ci_will_need_are_named_and_the_rest_is_still_learned() {
    let sandbox = starting_with("cat ~/settings.ini local.txt; mkdir -p ~/.shop; : > ~/.shop/$$");
    sandbox.write("home/settings.ini", "").write("checkout/local.txt", "");
    sandbox.write("checkout/.gitignore", "local.txt\n");
    init(&sandbox).exits(0).says(&[
        "cold-start",
        "  <home>/settings.ini\n",
        "  <work>/local.txt\n",
    ]);
    in_ci(&sandbox, "fork", &format!("touch ~/settings.ini local.txt; {GATE}")).exits(0);
}

#[test]
#[ignore = "needs python3"]
fn one_that_cannot_follow_the_cassette_grants_nothing() {
    let sandbox = starting_with(
        "test $(basename $PWD) = checkout || : > only-elsewhere; mkdir -p ~/.shop; : > ~/.shop/a",
    );
    init_in(&sandbox, "INIT", &["basename {dir}"])
        .exits(0)
        .says(&["left out of the lock", "cassette-stale: the result of shell, call 1"]);
    assert!(!sandbox.read(LOCK).contains("only-elsewhere"));
    assert_has(&sandbox.read(CONFIG), &["<home>/.shop/**"]);
    in_checkout(&sandbox, GATE).exits(0);
}

#[test]
#[ignore = "needs python3"]
fn before_runs_in_the_users_checkout_and_the_copy_has_what_it_made() {
    let sandbox = starting_with("cat made.txt");
    let ran = init_in(&sandbox, "INIT --before 'pwd >> ../places; : > made.txt'", &[]).exits(0);
    assert!(!ran.stderr.contains("cold-start"), "{}", ran.stderr);
    let places = sandbox.read("places");
    assert!(places.lines().count() == 4 && places.lines().all(|it| it.ends_with("/checkout")));
}

#[test]
#[ignore = "needs python3 and curl"]
fn a_download_that_only_it_makes_is_stored_once_allowed_and_a_post_is_never_sent() {
    let files =
        Server::plain(|_: &Received, stream: &mut dyn Stream| reply(stream, "200 OK", "words"));
    let fetching = |curl: &str| {
        let sandbox = starting_with(&format!("test -e ~/.words || curl -sf {curl} > ~/.words"));
        sandbox.write("home/.words", "words");
        sandbox
    };
    let variable = format!("export FILES=http://{}", files.address);
    let sandbox = fetching("$FILES/words");
    init_in(&sandbox, &format!("{variable}; INIT"), &[]).exits(2).says(&["--store '$FILES'"]);
    init_in(&sandbox, &format!("{variable}; INIT --store '$FILES'"), &[]).exits(0);
    let downloads = files.received().len();
    in_ci(&sandbox, "fork", &format!("{variable}; {GATE}")).exits(0);

    init_in(&fetching("-d a $FILES/words"), &format!("{variable}; INIT --store '$FILES'"), &[])
        .exits(0)
        .says(&["left out of the lock", "no reply to POST"]);
    assert_eq!(files.received().len(), downloads);
}

#[test]
#[ignore = "needs python3"]
fn a_command_and_an_empty_folder_that_no_clone_has_are_warned_of() {
    let sandbox = starting_with("");
    sandbox.script("checkout/bin/built", "sh start.sh").write("checkout/.gitignore", "bin\n");
    init_in(&sandbox, "INIT -- bin/built #", &[]).exits(0).says(&["  <work>/bin/built\n"]);

    let sandbox = starting_with(": > out/a");
    init_in(&sandbox, "mkdir out; INIT", &[]).exits(0).says(&["left out of the lock"]);
}

#[test]
#[ignore = "needs python3"]
fn copying_never_writes_through_a_link() {
    let sandbox = starting_with("");
    sandbox.write("checkout/data/a", "kept");
    let moves = "git add -A; git commit -qm a; mv data ../data; ln -s $PWD/../data data
                 mv .git/config ../config; ln -s $PWD/../config .git/config";
    in_checkout(&sandbox, moves).exits(0);
    let config = sandbox.read("config");
    init(&sandbox).exits(0).says(&["a cold replay"]);
    assert_eq!([sandbox.read("data/a"), sandbox.read("config")], ["kept".to_owned(), config]);
}

#[test]
#[ignore = "needs python3"]
fn a_coding_agent_keeps_the_settings_that_turn_its_reports_off() {
    let sandbox = starting_with("codex -c 'read line < ~/.codex/config.toml || uname'");
    sandbox.write("home/.codex/config.toml", "quiet\n");
    init_in(&sandbox, "mkdir ../bin; cp /bin/sh ../bin/codex; PATH=$PWD/../bin:$PATH INIT", &[])
        .exits(0)
        .says(&["gets your <home>/.codex/config.toml, which CI will need"]);
    assert!(!sandbox.read(LOCK).contains("uname"));
}
