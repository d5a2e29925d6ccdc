//! `assay-diff BASE HEAD`

use serde_json::json;

use crate::support::*;

const FLAGS: &str = "--base-runtime s5_openai_agents --head-runtime gemini_google_genai \
                     --base-work-dir-prefix /ci/run_a/work/ --head-work-dir-prefix /ci/run_b/work/";

#[test]
fn the_demo_pair_gives_its_expected_bytes() {
    let demo = repository().join("testdata/demo");
    let ran = Ran::of(Sandbox::new().command(BINARY).args([demo.join("base"), demo.join("head")]))
        .exits(0);
    assert_eq!(ran.stdout, std::fs::read_to_string(demo.join("expected.json")).unwrap());
    assert_eq!(ran.stderr, "");
}

#[test]
fn values_are_in_code_point_order_and_in_ascii() {
    let head = head().read("/\u{1f600}").read("/\u{ff5e}").read("/é\u{7f}").read("$W/../x");
    let ran = Sandbox::with(&base(), &head).run("base head").exits(0);
    ran.prints(&["\"/\\u00e9\\u007f\",\n        \"/\\uff5e\",\n        \"/\\ud83d\\ude00\",\n        \"<work>/../x\"\n"]);
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_config_which_beats_the_bundle() {
    let sandbox = Sandbox::with(
        &base(),
        &["/flag", "/env", "/own", "/shared/run_b"]
            .iter()
            .fold(head(), |run, it| run.read(&format!("{it}{it}"))),
    );
    let rooted = |flag: &str, variable: &str| {
        let mut command = sandbox.command(BINARY);
        let ran = Ran::of(
            command
                .args(["base", "head"])
                .args(flag.split_whitespace())
                .env("ASSAY_DIFF_HEAD_WORK_DIR_PREFIX", variable),
        );
        let added = ran.json()["surface"]["filesystem_paths"]["added"].as_array().unwrap().clone();
        added
            .iter()
            .filter_map(|it| Some(it.as_str()?.strip_prefix("<work>/")?.to_owned()))
            .collect::<Vec<_>>()
    };
    assert!(rooted("", "").is_empty());
    sandbox.config("[roots]\nwork = '/shared/{run_id}/'");
    assert_eq!(rooted("", ""), ["shared/run_b"]);
    sandbox.config(
        "[roots]\nwork = '/shared/{run_id}/'\n[runtime.gemini_google_genai.roots]\nwork = '/own/'",
    );
    assert_eq!(rooted("", ""), ["own"]);
    assert_eq!(rooted("", "/env/"), ["env"]);
    assert_eq!(rooted("--head-work-dir-prefix /flag/", "/env/"), ["flag"]);
}

#[test]
fn the_config_is_found_upward_but_not_beyond_the_repository() {
    let sandbox = Sandbox::with(&base().unset(EVENTS, "work_dir"), &head());
    sandbox
        .config("[roots]\nwork = '/ci/{run_id}/work/'")
        .write("a/b/x", "")
        .write("other/.git", "");
    sandbox.run_in("a/b", "../../base ../../head").exits(0);
    sandbox
        .run_in("other", "../base ../head")
        .refuses("undeclared-prefix", &["--base-work-dir-prefix", "work = "]);
}

#[test]
fn a_partial_diff_shows_each_field_and_exits_3() {
    let head = head().set(HEALTH, "ringbuf_drops", 7).set(HEALTH, "sdk_layer", "present");
    let sandbox = Sandbox::with(&base().set(CORRELATION, "ambiguities", json!(["why"])), &head);
    let ran = sandbox.run("base head").exits(3);
    assert_eq!(ran.json()["status"], "partial:health");
    ran.says(&[
        "\"ringbuf_drops\":7",
        "\"sdk_layer\":\"present\"",
        "base/correlation-report.json:1:",
        "partial-health",
        "partial-correlation",
        "why",
    ]);
    sandbox.run("base head --allow-partial").exits(0);
    assert_eq!(
        sandbox.bundle("head", &crate::support::head()).run("base head").json()["status"],
        "partial:correlation"
    );
}

#[test]
fn all_problems_of_both_sides_come_at_once() {
    let base = base().set(HEALTH, "ringbuf_drops", "0").set(HEALTH, "kernel_layer", "complet");
    let head = head().set(SURFACE, "run_id", "run_x").unset(SDK, "sdk_name");
    Sandbox::with(&base, &head)
        .run("base head --base-runtime langgraph --head-work-dir-prefix here")
        .refuses(
            "run-id-mismatch",
            &[
                "`ringbuf_drops`",
                "Did you mean `complete`?",
                "head/capability-surface.json:1:",
                "head/observation-health.json:1:",
                "bad-sdk-metadata",
                "langgraph",
                "bad-prefix",
            ],
        );
}

#[test]
fn an_error_in_a_long_line_shows_a_short_excerpt_and_the_archive() {
    let head =
        (0..2000).fold(head(), |run, n| run.listed("filesystem_paths", &format!("/file/{n}")));
    let head = head.each(SURFACE, |surface| surface["filesystem_paths"][1000] = json!(7));
    let sandbox = Sandbox::with(&base(), &base());
    let ran = sandbox.write("head.tgz", tar_gz(&head.files())).run("base head.tgz");
    assert!(
        ran.refuses(
            "wrong-type",
            &["`filesystem_paths[1000]`", "head.tgz/capability-surface.json:1:"]
        )
        .stderr
        .len()
            < 900
    );
}

#[test]
fn equal_runtimes_point_to_the_same_runtime_diff() {
    let sandbox = Sandbox::with(&base(), &base().tool("rm", "deny").empty(SDK));
    sandbox.run("base base").refuses("same-runtime", &["--same-runtime"]);
    assert_eq!(
        sandbox.run("base base --same-runtime").exits(0).json()["notes"].as_array().unwrap().len(),
        1
    );
    let changed = sandbox.run("base head --same-runtime").exits(0).json();
    assert_eq!(
        (&changed["binding_ids"]["added"], &changed["notes"]),
        (&json!(["call_1"]), &json!([]))
    );
}

#[test]
fn a_changed_outcome_is_listed_and_a_missing_one_is_inconsistent() {
    let denied = Run::new("run_b", "x").tool("read_file", "deny");
    let sandbox = Sandbox::with(&base(), &denied);
    let changed = &sandbox.run("base head --same-runtime").json()["policy_outcomes"]["changed"];
    assert_eq!(*changed, json!([{ "tool_call_id": "call_0", "base": "allow", "head": "deny" }]));
    sandbox.bundle("head", &base().listed("policy_decisions", "deny:x"));
    sandbox.run("base head --same-runtime").refuses("inconsistent-outcomes", &["deny:x"]);
}

#[test]
fn bad_sdk_metadata_and_leaks_are_refused() {
    let sandbox = Sandbox::with(&base().listed("process_execs", "gemini-google-genai"), &head());
    sandbox.run("base head").refuses("sdk-leak", &["base/capability-surface.json:1:"]);
    sandbox
        .bundle("base", &base().set(SDK, "sdk_name", ""))
        .run("base head")
        .refuses("bad-sdk-metadata", &["empty"]);
}

#[test]
fn the_text_view_escapes_counts_and_respects_no_color() {
    let sandbox = Sandbox::with(&base(), &head().read("/a\n\u{1b}[2J"));
    let plain = sandbox.run("base head --format text").prints(&[
        "  + /a\\n\\u{1b}[2J",
        "3 unchanged",
        "SDKs: ",
        "does not say",
    ]);
    assert!(plain.stdout.starts_with("what differs") && !plain.stdout.contains("/etc/hosts"));
    sandbox.run("base head --format text --unchanged").prints(&["  = /etc/hosts"]);
    let colored = |no_color| {
        Ran::of(
            sandbox
                .command(BINARY)
                .args(["base", "head", "--format=text"])
                .envs([("CLICOLOR_FORCE", "1"), ("NO_COLOR", no_color)]),
        )
    };
    assert!(colored("").stdout.contains("\u{1b}[32m"));
    assert_eq!(colored("1").stdout, plain.stdout);
}

#[test]
fn scripts_for_the_python_projector_carry_over() {
    let sandbox = Sandbox::with(&base(), &head().set(HEALTH, "policy_layer", "absent"));
    let expected = sandbox.run("base head").exits(3).stdout;
    let files = |side| {
        format!(
            "--{side}-health {side}/{HEALTH} --{side}-surface {side}/{SURFACE} --{side}-correlation {side}/{CORRELATION} --{side}-sdk-layer {side}/{SDK}"
        )
    };
    assert_eq!(
        sandbox.run(&format!("{} {} {FLAGS}", files("base"), files("head"))).exits(0).stdout,
        expected
    );
    sandbox.run("--base-dir base --head-dir head --output out.json").exits(0);
    assert_eq!(sandbox.read("out.json"), expected);

    sandbox
        .write("compact.json", sandbox.json("out.json").to_string())
        .run("--base-dir base --head-dir head --expected compact.json")
        .exits(0);
    sandbox.write(
        "edited.json",
        sandbox.read(&format!("head/{SURFACE}")).replace("/etc/hosts", "/etc/shadow"),
    );
    let ran = sandbox
        .run("--base-dir base --head-dir head --head-surface edited.json --expected out.json");
    ran.exits(1).says(&["unexpected-result", "--- out.json", "+        \"/etc/shadow\""]);
    assert!(!sandbox.run("-h").stdout.contains("--base-dir"));
    sandbox.run("--help").prints(&["--base-dir"]);
}

#[test]
fn the_word_diff_may_be_typed_or_left_out() {
    let sandbox = Sandbox::with(&base(), &head().read("/new"));
    let typed = sandbox.run("diff base head --receipt r.json").exits(0).prints(&["/new"]);
    assert_eq!(typed.stdout, sandbox.run("base head").exits(0).stdout);
    sandbox.run("verify r.json").exits(0);
}

#[test]
fn wrong_usage_exits_2() {
    let sandbox = Sandbox::new();
    sandbox.run("gat").refuses("usage", &["Did you mean `gate`?"]);
    sandbox.run("diff a").refuses("usage", &["two bundles"]);
    sandbox.run("- -").refuses("usage", &["standard input"]);
    sandbox.run("a b --format sarif").exits(2).says(&["markdown"]);
    sandbox.run("gate a --report pdf=x").exits(2).says(&["FORMAT=FILE"]);
    sandbox.run("").exits(2).says(&["Usage"]);
}

#[test]
fn what_is_built_in_can_be_printed() {
    let sandbox = Sandbox::new();
    for name in sandbox.run("schema").stdout.lines().filter_map(|line| line.split(' ').next()) {
        let file =
            std::fs::read_to_string(repository().join(format!("schemas/{name}.schema.json")))
                .unwrap();
        assert_eq!(sandbox.run(&format!("schema {name}")).exits(0).stdout, file);
    }
    sandbox.run("explain").prints(&["new-write", "digest-mismatch"]);
    sandbox.run("explain new-write").exits(0).prints(&["creates or truncates", "baseline --add"]);
    sandbox.run("explain new-writ").refuses("usage", &["Did you mean `new-write`?"]);
    sandbox.run("completions zsh").exits(0).prints(&["--config-ref"]);
    sandbox.run("man").exits(0).prints(&[".TH assay-diff 1", "ASSAY-DIFF GATE"]);
}

#[test]
fn a_prefix_that_no_path_has_warns() {
    let sandbox = Sandbox::with(&base(), &head());
    sandbox
        .run("base head --head-work-dir-prefix /ci/run_c/")
        .exits(0)
        .says(&["unused-prefix", "/ci/run_c/"]);
    assert_eq!(sandbox.run(&format!("base head {FLAGS}")).stderr, "");
}

#[test]
#[cfg(target_os = "linux")]
fn bash_completes_a_subcommands_flags() {
    let script = "set +eu; source <(assay-diff completions bash); COMP_WORDS=(assay-diff gate --allo); COMP_CWORD=2
                  $(complete -p assay-diff | sed 's/.*-F //; s/ .*//') assay-diff --allo gate; echo $COMPREPLY";
    assert_eq!(Sandbox::new().shell(script).stdout, "--allow-new\n");
}

#[test]
fn a_runtime_must_be_declared_and_known() {
    let sandbox = Sandbox::with(&base().unset(EVENTS, "agent_shim"), &head());
    sandbox
        .run("base head")
        .refuses("undeclared-runtime", &["--base-runtime", "ASSAY_DIFF_BASE_RUNTIME"]);
    sandbox
        .run("base head --base-runtime openai-agents")
        .refuses("unknown-runtime", &["Did you mean `s5_openai_agents`?"]);
}
