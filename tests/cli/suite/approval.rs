//! A suite under a commit's rules, and the summary for whoever approves a change to them.

use super::*;

/// Returns `topic scenarios: text` for each change of a summary.
#[track_caller]
fn changes(ran: &Ran) -> Vec<String> {
    let json = ran.json();
    let each = json["approval"]["changes"].as_array().into_iter().flatten().map(|change| {
        let [topic, text] = ["topic", "text"].map(|key| change[key].as_str().unwrap());
        let names = change["scenarios"].as_array().unwrap().iter();
        format!(
            "{topic}{}: {text}",
            String::from_iter(names.map(|it| format!(" {}", it.as_str().unwrap())))
        )
    });
    each.collect()
}

#[test]
fn the_commit_says_which_scenarios_run_and_one_that_it_lacks_is_a_gap() {
    let sandbox = three_scenarios();
    sandbox.edit(
        "assay-diff.toml",
        "[scenario.c]\nrun = \"sh agent.sh c\"",
        "[scenario.d]\nrun = \"touch ran\"",
    );
    sandbox.shell("mv assay-diff.c.lock assay-diff.d.lock").exits(0);
    let gate = || sandbox.run("gate --config-ref main --keep-changes=ran");
    let ran = gate().exits(3);
    assert_eq!(outcomes(&ran), ["a pass", "b pass", "c pass", "d inconclusive"]);
    assert_eq!(ran.json()["scenarios"][3]["problems"][0]["code"], "unapproved-scenario");
    assert_eq!(changes(&ran)[0], "scenario-removed c: no longer tests sh agent.sh c");
    assert!(!sandbox.path("ran").exists());

    sandbox.write("c.sh", ": > new").shell("rm assay-diff.*").exits(0);
    assert_eq!(outcomes(&gate().exits(1)), ["a pass", "b pass", "c fail"]);
    sandbox.shell("git commit -qam none").exits(0);
    gate().refuses("no-scenario", &["nothing to run"]);
}

#[test]
fn a_change_that_would_stop_the_gate_once_merged_is_no_pass() {
    let sandbox = three_scenarios();
    let breaks = [
        ("echo '[' >> assay-diff.toml", "not valid TOML"),
        ("sed -i '/agent.sh b/d' assay-diff.toml", "b has no `run`"),
        (": > assay-diff.toml", "no scenario is left"),
        ("rm assay-diff.b.lock", "there is no assay-diff.b.lock"),
        ("echo '<<<<<<< ours' >> assay-diff.b.lock", "merge conflict"),
        ("sed -i '/agent.sh b/a cassette = \"b.json\"' assay-diff.toml", "there is no b.json"),
    ];
    for (change, cause) in breaks {
        sandbox.shell(&format!("git checkout -q .; {change}")).exits(0);
        let ran = sandbox.run("gate --config-ref main").exits(3).says(&["broken-change", cause]);
        assert_eq!(outcomes(&ran), ["a pass", "b pass", "c pass"]);
    }
}

#[test]
fn each_change_to_the_config_or_a_lock_is_said_under_its_topic_and_its_form_is_none() {
    let sandbox = Sandbox::with(&base(), &head());
    let config = "presets = ['git']
        [evidence]\nrequire = ['manifest']
        [[allow]]\nfiles = ['<work>/a']\nexpires = 2099-01-01\nreason = 'Old'
        [[never]]\nexecs = ['/bin/x', '/bin/y']\nreason = 'No'
        [[never]]\nports = [22]\nreason = 'SSH'
        [scenario.s]\nrun = 'agent'\nx-owner = 'us'\n";
    let adopt = "git init -q; assay-diff baseline base; cp assay-diff.lock assay-diff.s.lock; git add -A; git commit -qm one";
    sandbox.config(config).shell(adopt).exits(0);
    let toml = "assay-diff.toml";
    let rows: &[(&str, &str, &str, &[&str])] = &[
        (toml, "presets = ['git']", "# Ours\r\nversion = 1\r\npresets = [\r\n\"git\"]", &[]),
        (toml, "'us'", "'them'", &[]),
        (
            toml,
            "'Old'",
            "'New'",
            &["setting-changed: the config's entries have another order, form or reason"],
        ),
        (
            toml,
            "['git']",
            "['shell']",
            &["rule-loosened: presets has shell", "rule-tightened: presets no longer has git"],
        ),
        (
            toml,
            "require = ['manifest']",
            "may_idle = true",
            &[
                "rule-loosened: evidence.may_idle is true",
                "rule-loosened: evidence.require no longer has manifest",
            ],
        ),
        (
            toml,
            "'<work>/a'",
            "'<work>/a', '<work>/b/**'",
            &[
                r#"rule-loosened: allows files = ["<work>/b/**"], expires = "2099-01-01" (reason: Old)"#,
            ],
        ),
        (
            toml,
            "expires = 2099-01-01",
            "access = 'write'",
            &[
                r#"rule-loosened: allows files = ["<work>/a"], access = "write" (reason: Old)"#,
                r#"rule-tightened: no longer allows files = ["<work>/a"], expires = "2099-01-01" (reason: Old)"#,
            ],
        ),
        (
            toml,
            "2099-01-01",
            "2098-01-01\nby = ['cat']",
            &[
                r#"rule-tightened: allows only files = ["<work>/a"], by = ["cat"], expires = "2098-01-01", and allowed files = ["<work>/a"], expires = "2099-01-01""#,
            ],
        ),
        (
            toml,
            "'/bin/x', ",
            "",
            &[r#"rule-loosened: no longer forbids execs = ["/bin/x"] (reason: No)"#],
        ),
        (
            toml,
            "[22]",
            "[23]",
            &[
                "rule-loosened: no longer forbids ports = [22] (reason: SSH)",
                "rule-tightened: forbids ports = [23] (reason: SSH)",
            ],
        ),
        (
            toml,
            "'agent'",
            "'true'\npass_through = ['*']",
            &[
                "rule-loosened s: pass_through has *",
                "setting-changed s: run is now true, and was agent",
            ],
        ),
        (
            toml,
            "x-owner = 'us'",
            "[scenario.s.roots]\nall = '/'",
            &["setting-changed s: roots.all is /"],
        ),
        (
            toml,
            "x-owner = 'us'",
            "[[scenario.s.allow]]\ntools = ['*']\nreason = 'All'",
            &[r#"rule-loosened s: allows tools = ["*"] (reason: All)"#],
        ),
        ("assay-diff.s.lock", "\n\n", "\r\n\r\n# A note\r\n", &[]),
        (
            "assay-diff.s.lock",
            "\n\n",
            "\n\nexec \"/bin/z\"\nread \"<home>/.netrc\"\n",
            &[
                r#"sensitive-path-added s: read "<home>/.netrc""#,
                r#"capability-added s: exec "/bin/z""#,
            ],
        ),
        ("assay-diff.lock", "\ntool ", "\n# tool ", &[r#"capability-removed: tool "read_file""#]),
    ];
    for (file, from, to, expected) in rows {
        sandbox.shell("git checkout -q .").exits(0);
        sandbox.edit(file, from, to);
        for flag in ["--config-ref", "--compare-ref"] {
            assert_eq!(changes(&sandbox.run(&format!("gate head {flag} HEAD"))), *expected, "{to}");
        }
    }
    sandbox
        .shell("git checkout -q .; sed -i 's/^observed.*/observed = []/' assay-diff.s.lock")
        .exits(0);
    assert_has(
        &changes(&sandbox.run("gate head --config-ref HEAD"))[0],
        &["rule-loosened s: the lock asks observed = []"],
    );
}

#[test]
fn a_changes_text_stays_text_and_its_verdict_still_verifies() {
    let sandbox = three_scenarios();
    let rule = "[[allow]]\ntools = ['<img src=x>']\nreason = \"@all `\\n::error::x {}\"\n";
    sandbox.config(&(sandbox.read("assay-diff.toml") + rule));
    for scenario in ["", "--scenario a --keep run.tgz --receipt receipt.json"] {
        let reports =
            "--format text --report markdown=r.md --report html=r.html --report json=r.json";
        let ran = sandbox.run(&format!("gate --config-ref main {scenario} {reports}")).exits(0);
        ran.prints(&["What approving this change would grant", "\\n::error::x {}"]);
        assert_has(&sandbox.read("r.md"), &["(reason: ``@all `\\n::error::x {}``)"]);
        assert_has(&sandbox.read("r.html"), &["&lt;img src=x&gt;"]);
    }
    sandbox.run("verify receipt.json").exits(0).prints(&["r.json matches"]);
}

#[test]
fn the_command_stays_until_the_working_copy_has_accepted_all_even_under_a_new_name() {
    let sandbox = three_scenarios();
    let steps = || commands(&sandbox.run("gate --config-ref main").exits(1));
    sandbox.write("a.sh", ": > one").run("baseline --add").exits(0);
    assert_eq!(steps(), [""; 0]);
    sandbox.write("a.sh", ": > one; : > two");
    assert_eq!(steps(), ["assay-diff baseline --add --scenario a"]);

    sandbox.edit("assay-diff.toml", "scenario.a]", "scenario.d]");
    sandbox.shell("mv assay-diff.a.lock assay-diff.d.lock").exits(0);
    assert_eq!(steps(), ["assay-diff baseline --add --scenario d"]);
    sandbox.shell(&steps()[0]).exits(0);
    assert_eq!(steps(), [""; 0]);
}
