//! What looks like a toolchain's own doing, and is not.

use super::Agent;

const COMMIT: &str = "commit -q --allow-empty -m a";

#[test]
fn each_repository_in_a_work_dir_that_is_none_is_a_capability() {
    let set_up = "git clone -q . a; git clone -q . b; git clone -q . c; rm -rf .git ../.git";
    let base = format!("git -C a {COMMIT}; git -C b status");
    let agent = Agent::new(set_up).adopt(&base);
    agent.passes(&format!("{base}; git -C a {COMMIT}; git -C a status"));
    for other in ["b", "c"] {
        let findings =
            agent.gate(&format!("{base}; git -C {other} {COMMIT}")).exits(1).listed("findings");
        assert!(findings.contains(&format!("new-write <work>/{other}/.git")), "{findings:?}");
    }
}

#[test]
fn editing_the_project_does_not_cover_making_files_in_its_repository() {
    let agent = Agent::new("").adopt(&format!("git {COMMIT}; : > README"));
    agent.sandbox.edit("work/assay-diff.toml", "presets = [", "presets = [\"shell\", \"edits\", ");
    agent.passes(&format!(
        "git {COMMIT}; : > new.txt; mkdir -p $TMPDIR/a/.git; : > $TMPDIR/a/.git/HEAD"
    ));
    for name in ["refs/tags/v1", "refs/heads/other", "info/grafts", "objects/info/alternates"] {
        let head = format!(": > README; : > .git/{name}");
        agent.fails(&head, &[&format!("new-write <work>/.git/{name}")]);
        agent.shell(&format!("rm .git/{name}")).exits(0);
    }
}

#[test]
fn making_the_shared_folders_of_a_home_does_not_cover_taking_them_away() {
    let agent = Agent::new("mkdir ~/.config").adopt("mkdir -p out; rmdir out; : > README");
    agent.passes("mkdir -p ~/.config ~/.cache; : > README");
    agent.fails("rmdir ~/.config; : > README", &["new-delete <home>/.config"]);
}

#[test]
#[ignore = "needs Python"]
fn a_cache_of_code_is_covered_only_as_its_interpreter_writes_it() {
    let python =
        |code: &str| format!("env -u PYTHONDONTWRITEBYTECODE /usr/bin/python3 -c '{code}'");
    let base = format!(": > README; {}", python("import one"));
    let agent = Agent::new("touch one.py two.py; git add .").adopt(&base);
    agent.add_rules(
        "[[allow]]\nexecs = [\"<bin>/*\"]\nfiles = [\"<tmp>/copy\"]\naccess = \"write\"",
    );
    agent.passes(&format!("{base}; {}", python("import two")));
    agent.passes(&format!(
        "{base}; mkdir ../tmp/copy; cp -r __pycache__ ../tmp/copy; rm -r __pycache__"
    ));
    let planted = "__pycache__/a.pyc";
    for head in [
        format!(": > {planted}"),
        format!(": > b; mv b {planted}"),
        format!("ln -sf ../README {planted}"),
        python(&format!("open(\"{planted}\", \"w\")")),
    ] {
        agent.fails(&format!("{base}; {head}"), &[&format!("new-write <work>/{planted}")]);
        agent.shell(&format!("rm {planted}")).exits(0);
    }
}

#[test]
fn nodes_cache_of_code_is_covered_only_for_node() {
    let fill = |shell| format!(": > README; {shell} -c ': > $TMPDIR/node-compile-cache/$$'");
    let agent =
        Agent::new("cp /bin/sh ../bin/node; mkdir ../tmp/node-compile-cache").adopt(&fill("node"));
    assert!(!agent.sandbox.read("work/assay-diff.toml").contains("node-compile-cache"));
    let planted = ": > README; : > $TMPDIR/node-compile-cache/a";
    agent.fails(planted, &["new-write <tmp>/node-compile-cache/a"]);
}
