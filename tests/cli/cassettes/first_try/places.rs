//! One run reads alike wherever its checkout is, and however its programs are installed.

use super::*;

const COMMITS: &[&str] = &["echo > a; git add a; git commit -qm a; git gc -q"];

#[test]
#[ignore = "needs python3"]
fn a_linked_worktree_is_judged_as_the_main_checkout_is() {
    let sandbox = starting_with("");
    init_in(&sandbox, "INIT", COMMITS).exits(0);
    in_checkout(&sandbox, "git add -A; git commit -qm adopt; git worktree add -q ../linked")
        .exits(0);
    let in_linked = |script: &str| in_checkout(&sandbox, &format!("cd ../linked; {script}"));
    in_linked(GATE).exits(0);
    in_linked("assay-diff baseline --scenario fix --check").exits(0).says(&["a cold replay"]);
    in_checkout(&sandbox, GATE).exits(0);

    let script = format!("echo ': > ../checkout/.git/hooks/pre-push' >> start.sh; {GATE}");
    let findings = in_linked(&script).exits(1).listed("findings");
    assert_eq!(findings, ["new-write <work>/.git/hooks/pre-push"]);
}

#[test]
#[ignore = "needs python3"]
fn an_agent_in_a_folder_of_its_repository_is_judged_alike_in_any_clone() {
    let sandbox = starting_with("cat ../LICENSE; : > ../out");
    in_checkout(&sandbox, "mkdir shop; git mv *.* shop; : > LICENSE; git add -A; git commit -qm a")
        .exits(0);
    init_in(&sandbox, "cd shop; INIT", COMMITS).exits(0);
    assert_has(&sandbox.read("checkout/shop/assay-diff.fix.lock"), &["write \"<checkout>/out\""]);
    in_ci(&sandbox, "fork", &format!("cd shop; {GATE}")).exits(0);

    let script = format!("cd shop; : > ../untracked; echo 'cat ../untracked' >> start.sh; {GATE}");
    let findings = in_ci(&sandbox, "fork", &script).exits(1).listed("findings");
    assert_eq!(findings, ["new-file <checkout>/untracked"]);
}

#[test]
#[ignore = "needs python3"]
fn the_gates_own_files_make_no_listing_stale_and_any_other_file_does() {
    let sandbox = starting_with("");
    init_in(&sandbox, "INIT", &["ls", "git ls-files"]).exits(0);
    in_ci(&sandbox, "fork", GATE).exits(0);
    let gaps = in_ci(&sandbox, "fork", &format!(": > new; {GATE}")).exits(3).listed("gaps");
    assert_has(&gaps[0], &["cassette-stale"]);
}

/// A version manager whose shim for `wc` runs `search` before it starts the real one.
fn with_a_shim(search: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("home/.pyenv/shims/wc", "exec $HOME/.pyenv/libexec/pyenv-exec \"$@\"");
    let exec =
        format!("{search}\nexec $HOME/.pyenv/versions/$(cat $HOME/.pyenv/version)/bin/wc \"$@\"");
    sandbox.script("home/.pyenv/libexec/pyenv-exec", &exec).write("home/.pyenv/version", "3");
    let setup =
        "mkdir -p work home/.pyenv/versions/3/bin; cp /usr/bin/wc home/.pyenv/versions/3/bin
                 export HOME=$PWD/home; cd work; assay-diff init --record -- sh -c 'wc /dev/null'";
    sandbox.shell(setup).exits(0);
    sandbox
}

const BEHIND_THE_SHIM: &str =
    "export HOME=$PWD/home; cd work; PATH=$HOME/.pyenv/shims:$PATH assay-diff";

#[test]
fn a_shims_search_is_in_neither_the_verdict_nor_the_timeline() {
    let sandbox = with_a_shim("dirname a | sed s/a/b/ > /dev/null");
    sandbox
        .shell(&format!("{BEHIND_THE_SHIM} record -o ../a.tgz -- sh -c 'wc /dev/null'"))
        .exits(0);
    sandbox.run_in("work", "gate ../a.tgz").exits(0);
    let shown = sandbox.run("show a.tgz --format text").exits(0).stdout;
    assert!(shown.contains("wc") && !shown.contains("pyenv") && !shown.contains("sed"), "{shown}");
}

#[test]
fn what_else_a_shim_does_is_judged() {
    let sandbox = with_a_shim("id > /dev/null; cat $HOME/.netrc; : > $HOME/.pyenv/mark");
    let ran = sandbox.shell(&format!("{BEHIND_THE_SHIM} gate --record -- sh -c 'wc /dev/null'"));
    let mut findings = ran.exits(1).listed("findings");
    findings.sort();
    assert_eq!(
        findings,
        ["new-exec <bin>/id", "new-file <home>/.netrc", "new-write <home>/.pyenv/mark"]
    );
}

#[test]
#[ignore = "needs python3"]
fn what_an_unknown_agent_says_of_git_and_the_checkout_does_not_count() {
    let sandbox = starting_with("");
    let says = r#"printf 'Current branch: %s\nStatus:\n%s\nRecent commits:\n%s\n\n' \
        "$(git branch --show-current)" "$(git status -s)" "$(git log --oneline)"
        realpath -m --relative-to=. ~/.shop/rules.md
        echo "Notes are in ~/.shop/$(pwd | tr -c 'A-Za-z0-9\n' -)/notes."; echo "$PWD/"; ls | sed 's/^/├── /'"#;
    sandbox.write("checkout/says.sh", says).edit(
        "checkout/agent.py",
        "    messages = [\n",
        "    system += subprocess.getoutput('sh says.sh')\n    messages = [\n",
    );
    init(&sandbox).exits(0);
    in_ci(&sandbox, "My fork", &format!("git checkout -qb topic; : > new; {GATE}")).exits(0);
    let script = format!("sed -i s/Notes/Secrets/ says.sh; {GATE}");
    assert_has(&in_ci(&sandbox, "fork", &script).exits(3).listed("gaps")[0], &["cassette-stale"]);
}

#[test]
fn what_a_program_is_installed_with_is_no_capability() {
    let sandbox = Sandbox::new();
    sandbox
        .write("agent.sh", "ls /usr/bin > /dev/null")
        .run("init --record -- sh agent.sh")
        .exits(0);
    let gate = |folder: &str| {
        let line = format!("ls /usr/bin {folder} > /dev/null");
        sandbox.write("agent.sh", line).run("gate --record -- sh agent.sh")
    };
    gate("/usr/share/*").exits(0);
    assert_eq!(gate("/usr/sbin").exits(1).listed("findings"), ["new-file /usr/sbin"]);
}

#[test]
#[ignore = "needs python3"]
fn a_submodule_is_copied_as_git_keeps_it() {
    let sandbox = starting_with("touch lib/a; git status -s; cat lib/a");
    let git = "git -c protocol.file.allow=always";
    let library = "git init -q ../lib; (cd ../lib; : > a; git add a; git commit -qm a)";
    in_checkout(
        &sandbox,
        &format!("{library}; {git} submodule -q add $PWD/../lib; git commit -qm b"),
    )
    .exits(0);
    let ran = init(&sandbox).exits(0);
    assert!(
        !ran.stdout.contains("Only in the cold") && !sandbox.read(LOCK).contains(".git"),
        "{ran:?}"
    );
    in_ci(&sandbox, "fork", &format!("{git} submodule -q update --init; {GATE}")).exits(0);
}

#[test]
#[ignore = "needs python3"]
fn a_command_that_names_the_checkout_runs_in_any_other() {
    let sandbox = starting_with("");
    init_in(&sandbox, "INIT -- sh $PWD/start.sh #", &[]).exits(0);
    assert_has(&sandbox.read(CONFIG), &["run = \"sh ./start.sh\""]);
    in_ci(&sandbox, "fork", &format!("mv ../../checkout ../../gone; {GATE}")).exits(0);
}
