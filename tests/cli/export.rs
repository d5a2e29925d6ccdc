//! `export`, from a lock to a sandbox's settings. The field trial runs them under the real `srt`.

use serde_json::Value;

use crate::support::*;

const MODEL: &str = "endpoint \"api.example.com:443\"";

fn project(lines: &[&str], rules: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let header = "version = 2\nobserved = [\"access-modes\", \"details\", \"programs\", \"trace\"]";
    sandbox.write("assay-diff.lock", format!("{header}\n{}\n", lines.join("\n"))).config(rules);
    sandbox
}

fn rule(effect: &str, keys: &str) -> String {
    format!("[[{effect}]]\n{keys}\nreason = \"Test\"\n")
}

fn export(sandbox: &Sandbox, arguments: &str) -> Ran {
    sandbox.shell(&format!("HOME=/home/ci TMPDIR=/scratch assay-diff export --to {arguments}"))
}

fn list(settings: &Value, key: &str) -> Vec<String> {
    let found = ["network", "filesystem"].iter().find_map(|part| settings[part].get(key));
    serde_json::from_value(found.unwrap().clone()).unwrap()
}

fn has(settings: &Value, key: &str, entry: &str) -> bool {
    list(settings, key).iter().any(|it| it == entry)
}

#[test]
fn hosts_are_those_that_the_lock_reached_and_the_rules_allow() {
    let lines = [
        MODEL,
        "endpoint \"10.0.0.5:5432\"",
        "endpoint \"127.0.0.1:8080\"",
        "endpoint \"[2001:db8::1]:443\"",
        "endpoint \"db:5432\"",
        "endpoint \"down.example.com:443\" failed",
        "endpoint \"looked-up.example.com:0\"",
        "command \"git push\"",
    ];
    let rules = rule("allow", "endpoints = [\"*.cdn.example.com\"]\nports = [80, 443]")
        + &rule("allow", "endpoints = [\"old.example.com:443\"]\nexpires = 2020-01-01");
    let sandbox = project(&lines, &rules);
    let common = ["*.cdn.example.com:443", "*.cdn.example.com:80", "10.0.0.5:5432"];

    let ran = export(&sandbox, "hosts").exits(0).says(&[
        "1 command",
        "IPv6",
        "only looked up",
        "loopback",
        "expired",
    ]);
    assert_eq!(
        Vec::from_iter(ran.stdout.lines()),
        [&common[..], &["api.example.com:443", "db:5432"]].concat()
    );
    let ran = export(&sandbox, "sandbox-runtime")
        .exits(0)
        .says(&["db:5432: srt takes no name without a dot"]);
    let others = ["127.0.0.1:8080", "[2001:db8::1]:443", "api.example.com:443", "localhost:8080"];
    assert_eq!(list(&ran.json(), "allowedDomains"), [&common[..], &others].concat());
}

#[test]
fn a_write_opens_the_least_that_lets_it_work() {
    let cases: [(&[&str], &[&str], &str); 10] = [
        (&["read \"<work>/a\"", "write \"<work>/b\" failed", "write \"/dev/tty\""], &[], ""),
        (&["append \"<work>/log\""], &["./log"], "touch ./log"),
        (&["write \"<work>/out/a\"", "delete \"<work>/out/b/c\""], &["./out"], "./out: all of it"),
        (&["write \"<work>/out\"", "write \"<work>/out/a\""], &["."], ".: all of it"),
        (&["write \"<tmp>/a\"", "write \"/srv/data/a\""], &["/scratch", "/srv/data"], ""),
        (&["write \"/srv/remote.git\""], &["/srv/remote.git"], ""),
        (&["write \"<home>/my notes\""], &["~/my notes"], "touch ~/'my notes'"),
        (
            &[
                "write \"<home>/.cache\"",
                "write \"<home>/.cache/t\"",
                "write \"<home>/.cache/t/a\"",
            ],
            &["~/.cache/t"],
            "mkdir -p ~/.cache/t",
        ),
        // Its folder would show the keys.
        (&["write \"<home>/.ssh/known_hosts\""], &["~/.ssh/known_hosts"], ""),
        (&["write \"<work>/out/[id].txt\""], &["./out"], ""),
    ];
    for (lines, writable, remark) in cases {
        let ran = export(&project(lines, ""), "sandbox-runtime").exits(0).says(&[remark]);
        assert_eq!(list(&ran.json(), "allowWrite"), writable, "{lines:?}");
    }
}

#[test]
fn rules_and_presets_add_what_they_need_to_write() {
    let writable = |lines, rules: &str| {
        list(&export(&project(lines, rules), "sandbox-runtime").exits(0).json(), "allowWrite")
    };
    let own = rule(
        "allow",
        "files = [\"<work>/{a,b}/**\", \"<work>/runs/job-[0-9]*/log\"]\naccess = \"write\"",
    ) + &rule("allow", "files = [\"<work>/docs/**\"]");
    assert_eq!(writable(&[], &own), ["./a", "./b", "./runs"]);
    let presets = "presets = [\"system\", \"scratch\", \"python\", \"node\", \"git\"]";
    assert_eq!(writable(&["command \"git status\""], presets), [""; 0]);
    assert_eq!(
        writable(&["command \"git commit\"", "exec \"<bin>/npx\""], presets),
        ["./.git", "~/.npm"]
    );

    let ran = export(&project(&[], "presets = [\"codex\"]"), "sandbox-runtime")
        .exits(0)
        .says(&["mkdir -p ~/.codex/rules"]);
    assert!(has(&ran.json(), "denyWrite", "~/.codex/config.toml"));
    assert!(has(&ran.json(), "allowRead", "~/.codex/auth.json"));
}

#[test]
fn a_secret_is_readable_only_if_the_lock_has_read_it() {
    let lines = [
        "read \"<home>/.netrc\" failed",
        "read \"<home>/.ssh\"",
        "read \"<home>/.ssh/known_hosts\"",
        "read \"<work>/.env\"",
    ];
    let settings = export(&project(&lines, ""), "sandbox-runtime").exits(0).json();
    for hidden in ["~/.aws", "~/.netrc", "~/.ssh/*", "./**/*.env", "/etc/shadow"] {
        assert!(has(&settings, "denyRead", hidden), "{hidden}");
    }
    let mut open = list(&settings, "allowRead");
    open.retain(|entry| !entry.starts_with("./**/.env*."));
    assert_eq!(open, ["./.env", "~/.ssh", "~/.ssh/known_hosts"]);
}

#[test]
fn a_writable_folder_that_holds_the_home_does_not_open_its_start_up_files() {
    let settings = export(&project(&["write \"/home/a\""], ""), "sandbox-runtime").exits(0).json();
    assert_eq!(list(&settings, "allowWrite"), ["/home"]);
    assert!(has(&settings, "denyWrite", "~/.bashrc"));
}

#[test]
fn a_never_is_held_or_is_an_error() {
    let lines = [MODEL, "write \"<work>/a\"", "read \"<home>/private/a\""];
    let wide = rule("allow", "endpoints = [\"*.example.com:443\"]");
    let held = [
        ("files = [\"<home>/private/**\"]", "denyRead", "~/private"),
        ("files = [\"/srv/{a,b}/*.pem\"]", "denyRead", "/srv/b/*.pem"),
        ("files = [\"<work>/deploy\"]\naccess = \"write\"", "denyWrite", "./deploy"),
        ("endpoints = [\"bad.example.com\"]", "deniedDomains", "bad.example.com"),
        ("endpoints = [\"0.0.0.0/0\"]\nports = [22]", "deniedDomains", "*:22"),
        ("endpoints = [\"10.0.0.0/8\"]", "deniedResolvedAddresses", "10.0.0.0/8"),
    ];
    for (keys, key, entry) in held {
        let sandbox = project(&lines, &(rule("never", keys) + &wide));
        assert!(has(&export(&sandbox, "sandbox-runtime").exits(0).json(), key, entry), "{keys}");
    }
    let unheld = [
        ("sandbox-runtime", "commands = [\"git push\"]"),
        ("sandbox-runtime", "files = [\"**/.ssh/**\"]"),
        ("sandbox-runtime", "files = [\"<work>/**/*.pem\"]"),
        ("sandbox-runtime", "endpoints = [\"10.0.0.0/8\"]\nports = [443]"),
        ("hosts", "files = [\"<home>/private/**\"]"),
        ("hosts", "endpoints = [\"bad.example.com\"]"),
    ];
    for (format, keys) in unheld {
        let sandbox = project(&lines, &(rule("never", keys) + &wide));
        sandbox.write("out", "old");
        export(&sandbox, &format!("{format} -o out"))
            .refuses("never-not-held", &["assay-diff.toml:2", "--allow-partial"]);
        assert_eq!(sandbox.read("out"), "old");
        export(&sandbox, &format!("{format} --allow-partial")).exits(0).says(&["the `never` on"]);
    }
}

#[test]
fn a_never_wins_over_the_lock() {
    let lines = [MODEL, "endpoint \"bad.example.com:443\"", "read \"<home>/.aws/config\""];
    let sandbox = project(
        &lines,
        &rule("never", "endpoints = [\"bad.example.com\"]\nfiles = [\"<home>/.aws\"]"),
    );
    let settings =
        export(&sandbox, "sandbox-runtime").exits(0).says(&["a `never` forbids it"]).json();
    assert_eq!(list(&settings, "allowedDomains"), ["api.example.com:443"]);
    assert!(!has(&settings, "allowRead", "~/.aws/config"));
}

#[test]
fn no_value_of_a_lock_adds_an_entry_or_becomes_a_wildcard() {
    let lines = [
        MODEL,
        "endpoint \"*.example.com:443\"",
        "endpoint \"a.example.com:443 b.example.com:443\"",
        "endpoint \"a.example.com:443\\nb.example.com:443\"",
        "endpoint \"portless.example.com\"",
        "endpoint \"0.0.0.0/0\"",
        "read \"<home>/.ssh/*\"",
        "write \"<home>/**\"",
        "write \"<work>/../../a\"",
        "write \"~/a\"",
        "append \"<home>/\\u001b[2J\"",
    ];
    let sandbox = project(&lines, "");
    assert_eq!(export(&sandbox, "hosts").exits(0).stdout, "api.example.com:443\n");
    let ran = export(&sandbox, "sandbox-runtime").exits(0);
    assert_eq!(ran.stdout, export(&project(&[MODEL], ""), "sandbox-runtime").stdout);
    assert!(!ran.stderr.contains('\x1b'));
}

#[test]
fn the_same_bytes_come_from_any_checkout_and_home() {
    let lines =
        [MODEL, "write \"<work>/out/a\"", "write \"<home>/.tool/a\"", "write \"<venv>/lib/a\""];
    let [first, second] = ["/home/a", "/users/b"].map(|home| {
        project(&lines, "")
            .shell(&format!(
                "HOME={home} VIRTUAL_ENV=$PWD/.venv assay-diff export --to sandbox-runtime"
            ))
            .exits(0)
    });
    assert_eq!(first.stdout, second.stdout);
    assert_eq!(list(&first.json(), "allowWrite"), ["./.venv/lib", "./out", "~/.tool"]);
}

#[test]
fn addresses_without_names_are_refused() {
    let address = ["endpoint \"203.0.113.7:443\""];
    export(&project(&address, ""), "hosts").refuses("no-host-names", &["203.0.113.7:443"]);
    let fixed = project(&address, &rule("allow", "endpoints = [\"203.0.113.7:443\"]"));
    assert_eq!(export(&fixed, "hosts").exits(0).stdout, "203.0.113.7:443\n");
    fixed.write("assay-diff.lock", "version = 1\nobserved = []\n");
    export(&fixed, "sandbox-runtime").refuses("no-host-names", &["version 1"]);
}

#[test]
fn a_scenario_has_its_own_lock_and_rules_and_no_input_is_overwritten() {
    let rules = format!(
        "[scenario.fix]\nrun = \"true\"\n{}",
        rule("scenario.fix.allow", "endpoints = [\"b.example.com:443\"]")
    );
    let sandbox = project(&[MODEL], &rules);
    assert_eq!(export(&sandbox, "hosts").exits(0).stdout, "api.example.com:443\n");
    export(&sandbox, "hosts -o assay-diff.lock").refuses("usage", &["is an input"]);
    sandbox.shell("mv assay-diff.lock assay-diff.fix.lock").exits(0);
    export(&sandbox, "hosts").refuses("no-base", &["--scenario fix"]);
    assert_eq!(
        export(&sandbox, "hosts --scenario fix").exits(0).stdout,
        "api.example.com:443\nb.example.com:443\n"
    );
}

#[test]
fn a_writable_work_dir_keeps_the_gates_own_files_shut() {
    let scenarios = "[scenario.a]\nrun = \"true\"\n[scenario.b]\nrun = \"true\"";
    let sandbox = project(&["command \"git add\"", "write \"<work>/a\""], scenarios);
    let ran =
        export(&sandbox, "sandbox-runtime").exits(0).says(&[".git/info/exclude", "AGENTS.md"]);
    let shut = [
        ".github/workflows",
        "assay-diff.a.lock",
        "assay-diff.b.lock",
        "assay-diff.lock",
        "assay-diff.toml",
        "srt.json",
    ];
    assert_eq!(list(&ran.json(), "denyWrite"), shut.map(|name| format!("./{name}")));
}

#[test]
fn what_steers_an_agent_or_ci_stays_shut_if_git_tracks_it() {
    let lines =
        ["write \"<work>/a\"", "write \"<work>/GEMINI.md\"", "write \"<work>/.githooks/a\""];
    let sandbox = project(&lines, "[scenario.a]\nrun = \"true\"\ncassette = \"./tapes/a.json\"");
    let before = list(&export(&sandbox, "sandbox-runtime").exits(0).json(), "denyWrite");
    let tracked = [
        ".env",
        ".githooks/a",
        ".githooks/b",
        ".gitlab-ci.yml",
        ".husky/_/h",
        "GEMINI.md",
        "README.md",
        "api/AGENTS.md",
        "tapes/a.json",
        "x*/AGENTS.md",
    ];
    tracked.iter().for_each(|name| _ = sandbox.write(name, ""));
    sandbox.shell("git init -q; git add -A; touch CLAUDE.md").exits(0);
    let ran = export(&sandbox, "sandbox-runtime").exits(0).says(&["changes to ./x*/AGENTS.md"]);
    let mut shut = list(&ran.json(), "denyWrite");
    shut.retain(|place| !before.contains(place));
    let expected = [".githooks/b", ".gitlab-ci.yml", ".husky", "api/AGENTS.md", "tapes/a.json"];
    assert_eq!(shut, expected.map(|name| format!("./{name}")));

    sandbox.shell("cp assay-diff.lock assay-diff.a.lock").exits(0);
    let from = |folder: &str, flags: &str| {
        let line =
            format!("cd {folder}; HOME=/home/ci assay-diff export --to sandbox-runtime {flags}");
        sandbox.shell(&line).exits(0).stdout
    };
    assert_eq!(from("api", ""), from(".", ""));
    assert_eq!(from("api", "--scenario a"), from(".", "--scenario a"));
    assert_eq!(
        from("/", "--scenario a --config \"$OLDPWD/assay-diff.toml\""),
        from(".", "--scenario a")
    );
}

#[test]
fn a_config_under_another_name_stays_shut_tracked_or_not() {
    let sandbox = project(&["write \"<work>/a\""], "");
    for line in ["mv assay-diff.toml policy.toml", "git init -q; git add -A"] {
        sandbox.shell(line).exits(0);
        let settings = export(&sandbox, "sandbox-runtime --config policy.toml").exits(0).json();
        assert!(has(&settings, "allowWrite", "."), "{line}");
        assert!(has(&settings, "denyWrite", "./policy.toml"), "{line}");
    }
}
