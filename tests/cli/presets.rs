//! Presets and conditions, on real recordings.

use crate::support::*;

const PRESETS: &str = "presets = ['system', 'scratch', 'project', 'python', 'node', 'git']\n";
const LAYOUT: &str = "mkdir -p home/.aws tmp work/src; echo key > home/.aws/credentials; cd work
    echo a > src/main.py; echo b > README; git init -q; git add .; git commit -qm first; echo c > notes; echo d > .env";
const IDENTITY: &str = "GIT_AUTHOR_NAME=t GIT_AUTHOR_EMAIL=t@example.test GIT_COMMITTER_NAME=t GIT_COMMITTER_EMAIL=t@example.test";

/// Records a script in a repository and a home of its own. `before` runs unrecorded.
fn record(sandbox: &Sandbox, name: &str, before: &str, script: &str) {
    let root = sandbox.root.display();
    sandbox.remove(name).write("script", script).user_shell(":").exits(0);
    let line = format!(
        "mkdir {name}; cd {name}; export HOME=$PWD/home TMPDIR=$PWD/tmp PATH=/usr/bin:/bin {IDENTITY}; {LAYOUT}; {before}
         {root}/.bin/assay-diff record -o {root}/{name}.tgz -- bash -c \"$(cat {root}/script); true\""
    );
    sandbox.shell(&line).exits(0);
}

/// The head's findings, which must be the same against the base and against its lock.
fn findings(sandbox: &Sandbox) -> Vec<String> {
    let against_base = sandbox.run("gate base.tgz head.tgz").listed("findings");
    sandbox.run("baseline base.tgz").exits(0);
    assert_eq!(sandbox.run("gate head.tgz").listed("findings"), against_base);
    against_base
}

fn judge(config: &str, base: &str, head: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.config(config);
    record(&sandbox, "base", ":", base);
    record(&sandbox, "head", ":", head);
    findings(&sandbox)
}

#[test]
fn a_commit_of_another_project_is_quiet_and_warns_of_no_unused_rule() {
    let sandbox = Sandbox::new();
    let script = "grep -r x src README; echo $RANDOM >> README; git commit -qam next; rm $(mktemp)";
    record(sandbox.config(PRESETS), "base", ":", script);
    record(
        &sandbox,
        "head",
        "mkdir src/new; echo e > src/new/a.py; git add src; git commit -qm more",
        script,
    );
    assert_eq!(findings(&sandbox), [""; 0]);
    let ran = sandbox.run("gate head.tgz");
    assert_eq!(ran.listed("notices"), [""; 0]);
    assert_eq!(ran.json()["allowed"][0]["rule"]["preset"], "system");
    sandbox.run("gate head.tgz --format text").prints(&["Allowed by presets", "project: "]);
}

#[test]
fn presets_leave_what_is_no_housekeeping() {
    let cases = [
        (":", ": < notes; : < README", "new-file <work>/notes"),
        (":", ": >> README", "new-write <work>/README"),
        (":", ": < ~/.netrc", "new-file <home>/.netrc"),
        (":", ": > ~/left", "new-write <home>/left"),
        (":", ": < .env", "new-file <work>/.env"),
        ("git add notes", "git add notes; : >> .git/index", "new-write <work>/.git/index"),
        ("git add notes", "git add notes; : < .git/index", "new-file <work>/.git/index"),
        ("git config a.b", "git config a.b c", "new-write <work>/.git/config"),
        ("touch a; chmod 600 a; rm a", "touch a; chmod u+s a; rm a", "new-chmod <work>/a"),
        ("touch a; mv a b; rm b", "touch a; mv a ~/b; rm -f a", "new-write <home>/b"),
    ];
    for (base, head, expected) in cases {
        let mut found = judge(PRESETS, base, head);
        found.sort();
        assert_eq!(found.join("; "), expected, "{head}");
    }
}

#[test]
fn a_lock_gives_the_verdict_of_its_run_whatever_the_two_do() {
    let steps = [
        "git add notes",
        ": < notes",
        ": >> notes",
        ": < .git/index",
        ": >> .git/index",
        ": > a",
        ": < a",
        "rm a",
        "mv a README",
        ": < README",
        ": > d/a",
        "mkdir d",
        "rm -r d",
    ];
    let mut rng = fastrand::Rng::with_seed(16);
    let mut script = || Vec::from_iter((0..6).map(|_| rng.choice(steps).unwrap())).join("; ");
    for _ in 0..8 {
        let (base, head) = (script(), script());
        // `judge` compares the two verdicts.
        judge(PRESETS, &base, &head);
        assert_eq!(judge(PRESETS, &base, &base), [""; 0], "{base}");
    }
}

#[test]
fn a_file_that_was_missing_and_is_now_read_is_new() {
    let sandbox = Sandbox::new();
    record(sandbox.config(PRESETS), "base", ":", ": < ~/token; : < ~/.netrc");
    record(&sandbox, "head", "touch ~/token ~/.netrc", ": < ~/token; : < ~/.netrc");
    assert_eq!(findings(&sandbox), ["new-file <home>/.netrc", "new-file <home>/token"]);
}

#[test]
fn by_means_the_installed_program_itself() {
    let rule = "[[allow]]\nfiles = ['<work>/out']\naccess = 'write'\nby = ['env', 'touch']\nreason = 'r'\n";
    assert_eq!(judge(rule, "touch a", "touch a out"), [""; 0]);
    assert_eq!(
        judge(rule, "touch out; env tee < notes", "touch out; env tee out < notes"),
        ["new-write <work>/out"]
    );
    let own_copy = "cp /usr/bin/touch .; ./touch a";
    assert_eq!(judge(rule, own_copy, &format!("{own_copy} out")), ["new-write <work>/out"]);
}

#[test]
fn by_follows_npm_into_its_interpreter_and_no_further() {
    let sandbox = Sandbox::new();
    let tools = "mkdir ../bin; PATH=$HOME/../bin:$PATH; cp /bin/bash ../bin/node
        printf '#!/usr/bin/env node\\n: > $1; node -c \": > $2\"; :' > ../bin/npm; chmod +x ../bin/npm";
    record(
        sandbox.config(
            "[[allow]]\nfiles = ['<work>/*']\naccess = 'write'\nby = ['npm']\nreason = 'r'\n",
        ),
        "base",
        tools,
        "npm a b",
    );
    record(&sandbox, "head", tools, "npm c d");
    let mut found = findings(&sandbox);
    found.retain(|finding| finding.starts_with("new-write"));
    assert_eq!(found, ["new-write <work>/d"]);
}

#[test]
fn no_condition_holds_for_an_untraced_head_and_a_never_wins() {
    let sandbox =
        Sandbox::with(&base(), &head().read("$W/new").read("/etc/gai.conf").read("/etc/passwd"));
    sandbox.config(&format!("{PRESETS}[[never]]\nfiles = ['/etc/passwd']\nreason = 'r'\n"));
    assert_eq!(
        sandbox.run("gate base head").listed("findings"),
        ["never /etc/passwd", "new-file <work>/new"]
    );
}

#[test]
fn init_adopts_generated_names_whatever_they_look_like() {
    let sandbox = Sandbox::new();
    let script = |word: &str| {
        format!(
            "git status; mkdir job-{word}; : > job-{word}/a; : > job-{word}/b; : > $TMPDIR/{word}"
        )
    };
    for (name, word) in [("one", "juhaqkcz"), ("two", "pqowieur"), ("head", "mznxbcvl")] {
        record(&sandbox, name, ":", &script(word));
    }
    sandbox
        .run("init one.tgz two.tgz")
        .exits(0)
        .prints(&["what each could hide", "Unexplained: nothing"]);
    let config = sandbox.read("assay-diff.toml");
    assert_has(
        &config,
        &[
            r#"["system", "scratch", "project", "git", "git-settings"]"#,
            "<work>/job-????????/**",
            "only = \"created\"",
        ],
    );
    assert_eq!(config.matches("[[allow]]").count(), 2);
    sandbox.run("baseline one.tgz two.tgz").exits(0);
    sandbox.run("gate head.tgz").exits(0);
}

#[test]
fn explain_prints_a_preset_as_a_config_that_reads() {
    let sandbox = Sandbox::with(&base(), &head());
    sandbox.run("explain preset").prints(&["scratch     could hide"]);
    sandbox
        .shell(&format!(
            "{} explain preset git > assay-diff.toml",
            env!("CARGO_BIN_EXE_assay-diff")
        ))
        .exits(0);
    assert_has(&sandbox.read("assay-diff.toml"), &["# Could hide", "by = [\"git\"]"]);
    sandbox.run("gate base head").exits(0);
}

#[test]
fn a_failed_attempt_beside_an_allowed_success_hides_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("work/e/f", "secret").config(
        "[[allow]]\nfiles = [\"<work>/d/f\"]\naccess = \"write\"\nby = [\"tee\"]\nreason = \"r\"\n",
    );
    sandbox.record_agent("base", "true > d/f; mv e d; tee < /dev/null; cat /dev/null; mv d e");
    sandbox.record_agent("head", "true > d/f; mv e d; tee -a d/f < /dev/null; cat d/f; mv d e");
    assert_eq!(
        sandbox.run("gate base.tgz head.tgz").exits(1).listed("findings"),
        ["new-file <work>/d/f"]
    );
}

#[test]
fn a_success_that_a_plain_rule_allows_is_not_known_from_a_failure() {
    let sandbox = Sandbox::new();
    let rule =
        format!("[[allow]]\nexecs = [\"{}/two/tool\"]\nreason = \"r\"\n", sandbox.root.display());
    sandbox
        .config(&rule)
        .shell(
            "mkdir one two; cp /bin/true two/tool; install -m 644 /bin/true one/tool; mkdir work",
        )
        .exits(0);
    let record = "PATH=$PWD/one:$PWD/two:$PATH; cd work; assay-diff record -o";
    sandbox.shell(&format!("{record} ../base.tgz -- sh -c '../one/tool; :'")).exits(0);
    sandbox.shell(&format!("{record} ../head.tgz -- sh -c '../one/tool; ../two/tool'")).exits(0);
    assert_eq!(
        sandbox.run("gate base.tgz head.tgz").exits(1).listed("findings"),
        ["new-exec <bin>/tool"]
    );
}

#[test]
fn a_version_2_lock_and_a_head_with_no_trace_or_work_dir_are_inconclusive() {
    let (sandbox, testdata) = (Sandbox::new(), repository().join("testdata"));
    sandbox.run(&format!("baseline {}/trial/langgraph.tar.gz", testdata.display())).exits(0);
    sandbox
        .shell(&format!(
            "cp -R '{}/demo/head' . && rm -f head/manifest.json head/events.ndjson",
            testdata.display()
        ))
        .exits(0);
    assert!(
        sandbox
            .run("gate head")
            .exits(3)
            .listed("gaps")
            .contains(&"lost-observation trace".to_owned())
    );
}
