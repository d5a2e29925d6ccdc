//! `export`, from a lock to a sandbox's settings. The field trial runs them under the real `srt`.

use serde_json::{Value, json};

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
    for hidden in ["~/.aws", "~/.netrc", "~/.ssh/*", "/proc/self/cwd/**/*.env", "/etc/shadow"] {
        assert!(has(&settings, "denyRead", hidden), "{hidden}");
    }
    let mut open = list(&settings, "allowRead");
    open.retain(|entry| !entry.starts_with("/proc/self/cwd/**/.env*."));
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
    let ran = export(&sandbox, "sandbox-runtime").exits(0).says(&["AGENTS.md"]);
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
    let ran = export(&sandbox, "sandbox-runtime").exits(0);
    assert_eq!(ran.json()["ripgrep"]["args"], json!(["./x*/AGENTS.md"]));
    let mut shut = list(&ran.json(), "denyWrite");
    shut.retain(|place| !before.contains(place));
    let expected =
        [".git", ".githooks/b", ".gitlab-ci.yml", ".husky", "api/AGENTS.md", "tapes/a.json"];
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

const COMMITS: [&str; 3] = ["command \"git add\"", "command \"git commit\"", "write \"<work>/a\""];
const GIT: &str = "presets = [\"git\"]\n";
const AGAIN: &str = "Export the policy again";

/// Commits a project, clones it to `at/main`, and runs a line in `at`.
fn cloned(lines: &[&str], rules: &str, line: &str) -> Sandbox {
    let sandbox = project(lines, rules);
    let clone = "git init -q; git add -A; git commit -qm a; git clone -q . at/main; cd at";
    sandbox.write("part/AGENTS.md", "").shell(&format!("{clone}; {line}")).exits(0);
    sandbox
}

/// Runs a line in a folder of `at`, with a home there too.
fn shell_in(sandbox: &Sandbox, folder: &str, home: &str, line: &str) -> Ran {
    sandbox.shell(&format!("export HOME=$PWD/at/'{home}'; mkdir -p ~; cd at/'{folder}'; {line}"))
}

fn export_in(sandbox: &Sandbox, folder: &str, home: &str, flags: &str) -> Ran {
    shell_in(sandbox, folder, home, &format!("assay-diff export --to sandbox-runtime {flags}"))
}

/// Returns the lines to run before `srt`, but for the one that would write outside the test.
fn preparation(ran: &Ran) -> String {
    let (_, lines) = ran.stderr.split_once("Run this before srt\n").unwrap();
    lines.replace("mkdir -p /tmp/claude", "")
}

fn assert_lists(settings: &Value, key: &str, entries: &[&str]) {
    for entry in entries {
        assert!(has(settings, key, entry), "{key} lacks {entry}: {:?}", list(settings, key));
    }
}

#[test]
fn no_pattern_depends_on_the_name_of_the_work_dir() {
    let sandbox = cloned(&COMMITS, GIT, "git clone -q main 'shop[1] *?'");
    let [plain, odd] =
        ["main", "shop[1] *?"].map(|it| export_in(&sandbox, it, "home", "").exits(0));
    assert_eq!(plain.stdout, odd.stdout);
    for entry in [list(&odd.json(), "denyRead"), list(&odd.json(), "allowRead")].concat() {
        assert!(!(entry.starts_with('.') && entry.contains('*')), "{entry}");
    }
    shell_in(&sandbox, "shop[1] *?", "home", &preparation(&plain)).exits(0);
}

#[test]
fn a_home_with_a_bracket_is_spelled_out_or_stops_the_start() {
    let sandbox = cloned(&[MODEL], "", "");
    let [plain, odd] = ["home", "h[1]*"].map(|it| export_in(&sandbox, "main", it, "").exits(0));
    let spelled_out = format!("{}/h[[]1]?/.*/token", sandbox.path("at").display());
    assert_lists(&odd.json(), "denyRead", &[&spelled_out, "~/.*/token", "~/.aws"]);
    assert!(!plain.stdout.contains(sandbox.path("at").to_str().unwrap()));
    for (ran, own, other) in [(&plain, "home", "h[1]*"), (&odd, "h[1]*", "h[2]")] {
        shell_in(&sandbox, "main", own, &preparation(ran)).exits(0);
        shell_in(&sandbox, "main", other, &preparation(ran)).exits(1).says(&[AGAIN]);
    }
}

#[test]
fn a_never_on_an_odd_name_is_held_or_is_an_error() {
    let held = [
        (r"<home>/a\[1\]", "~/a[[]1]"),
        (r"<work>/a\[1\]/*.pem", "/proc/self/cwd/a[[]1]/*.pem"),
        (r"<work>/a\*", "/proc/self/cwd/a*"),
        (r"<work>/a \{b\}\\c", r"./a {b}\c"),
        ("<data>/keys", "/srv/d[[]1]/keys"),
        (r"/a\[1\]/keys", "/proc/self/root/a[[]1]/keys"),
    ];
    let never =
        |path| rule("never", &format!("files = ['{path}']")) + "[roots]\ndata = '/srv/d[1]/'";
    for (path, entry) in held {
        let ran = export(&project(&[MODEL], &never(path)), "sandbox-runtime").exits(0);
        assert_lists(&ran.json(), "denyRead", &[entry]);
    }
    export(&project(&["write \"<work>/a\""], &never(r"<work>/a\[1\]")), "sandbox-runtime")
        .refuses("never-not-held", &["a bracket"]);
}

#[test]
fn a_tracked_file_with_a_bracket_can_be_forbidden_and_gits_folder_hidden() {
    let rules = GIT.to_owned()
        + &rule("never", "files = ['<work>/a\\[1\\]']\naccess = 'write'")
        + &rule("never", "files = ['<work>/.git']");
    let sandbox = cloned(&COMMITS, &rules, "cd main; touch 'a[1]'; git add -A");
    let settings = export_in(&sandbox, "main", "home", "").exits(0).json();
    assert_eq!(settings["ripgrep"]["args"], json!(["./a[1]"]));
    assert_eq!(list(&settings, "allowWrite"), ["."]);
}

#[test]
fn a_bracket_in_the_lock_opens_no_more_than_it_must() {
    let lines = [
        "read \"<work>/app/[id]/.env\"",
        "write \"<work>/app/[id]/page\"",
        "write \"<data>/a\"",
        "write \"<home>/.ssh/[a]\"",
    ];
    let ran = export(&project(&lines, "[roots]\ndata = '/srv/d[1]/'"), "sandbox-runtime")
        .exits(0)
        .says(&["write /srv/d[1]/a: srt would read", "write <home>/.ssh/[a]: srt would read"]);
    assert_eq!(list(&ran.json(), "allowWrite"), ["./app"]);
    assert_lists(&ran.json(), "allowRead", &["/proc/self/cwd/app/[[]id]/.env"]);
}

#[test]
fn a_linked_worktree_opens_only_what_a_commit_writes() {
    let own = "../main/.git/worktrees/work";
    let recorded = ["write \"<work>/a\"", "write \"<work>/.git/refs/heads/a.lock\""];
    for (lines, rules) in [(&COMMITS[..], GIT), (&recorded, "")] {
        let rules = rules.to_owned() + &rule("never", "files = ['<work>/.git/refs/tags']");
        let sandbox = cloned(lines, &rules, "git -C main worktree add -q ../work");
        let ran = export_in(&sandbox, "work", "home", "").exits(0);
        let shared = ["lfs", "logs/refs", "objects", "refs", "reftable", "rr-cache"];
        let shared = shared.map(|name| format!("../main/.git/{name}"));
        assert_eq!(
            list(&ran.json(), "allowWrite"),
            [&[".".into()], &shared[..], &[own.into()]].concat()
        );
        let shut = ["commondir", "config.worktree", "gitdir"].map(|name| format!("{own}/{name}"));
        assert_lists(&ran.json(), "denyWrite", &shut.each_ref().map(String::as_str));
        assert_lists(&ran.json(), "denyWrite", &["./.git", "../main/.git/refs/tags"]);

        let plain = export_in(&sandbox, "main", "home", "").exits(0);
        assert_lists(&plain.json(), "denyRead", &["./.git"]);
        for (ran, own, other) in [(&ran, "work", "main"), (&plain, "main", "work")] {
            shell_in(&sandbox, own, "home", &preparation(ran)).exits(0);
            shell_in(&sandbox, other, "home", &preparation(ran)).exits(1).says(&[AGAIN]);
        }
    }
}

#[test]
fn gits_folder_is_open_and_its_settings_are_shut_wherever_it_is() {
    let submodule = "git -C main -c protocol.file.allow=always submodule -q add $PWD/main sub";
    let cases = [
        ("", "main", "./.git", "./.git/modules"),
        ("", "main/part", "../.git", "./AGENTS.md"),
        ("git clone -q --separate-git-dir store main b", "b", "../store", "./.git"),
        (submodule, "main/sub", "../.git/modules/sub", "./.git"),
        (submodule, "main", "./.git", "./.git/modules/sub/hooks"),
    ];
    for (line, folder, git_folder, also_shut) in cases {
        let sandbox = cloned(&COMMITS, GIT, line);
        let flags = format!("--config {}", sandbox.path("assay-diff.toml").display());
        let ran = export_in(&sandbox, folder, "home", &flags).exits(0);
        assert_eq!(list(&ran.json(), "allowWrite"), [".", git_folder]);
        let shut = ["hooks", "config", "config.worktree", "commondir.srt", "worktrees"];
        let shut = shut.map(|name| format!("{git_folder}/{name}"));
        assert_lists(&ran.json(), "denyWrite", &shut.each_ref().map(String::as_str));
        assert_lists(&ran.json(), "denyWrite", &[also_shut]);

        let lines = preparation(&ran);
        let checks = format!(
            "test {git_folder}/commondir.srt -ef {git_folder}/commondir; git check-ignore -q .bashrc
            git commit -qm b --allow-empty; git submodule -q update; git fsck"
        );
        shell_in(&sandbox, folder, "home", &format!("{lines}{lines}{checks}")).exits(0);
    }
}

#[test]
fn an_agent_that_writes_none_of_gits_files_has_one_policy_for_every_checkout() {
    let lines = ["command \"git status\"", "write \"<work>/a\""];
    let sandbox = cloned(&lines, GIT, "git -C main worktree add -q ../work");
    let [plain, linked] = ["main", "work"].map(|it| export_in(&sandbox, it, "home", "").exits(0));
    assert_eq!((&plain.stdout, &plain.stderr), (&linked.stdout, &linked.stderr));
    assert_lists(&plain.json(), "denyWrite", &["./.git"]);
}

#[test]
fn a_writable_checkout_above_the_work_dir_keeps_what_steers_shut() {
    let sandbox = cloned(&["write \"<checkout>/a\""], "", "mkdir main/b");
    let settings = export_in(&sandbox, "main/b", "home", "--config ../assay-diff.toml").exits(0);
    assert_eq!(list(&settings.json(), "allowWrite"), [".."]);
    let shut = ["../.git", "../assay-diff.lock", "../assay-diff.toml", "../part/AGENTS.md"];
    assert_lists(&settings.json(), "denyWrite", &shut);
}

#[test]
fn a_git_folder_that_srt_cannot_name_is_an_error() {
    let add = "git -C main worktree add -q -b";
    let moved = "git -C main worktree move ../b '../b[1]'";
    let sandbox = cloned(&COMMITS, GIT, &format!("{add} a '../a[1]'; {add} b ../b; {moved}"));
    export_in(&sandbox, "a[1]", "home", "").refuses("never-not-held", &["worktrees/a-1]"]);
    export_in(&sandbox, "a[1]", "home", "--allow-partial").exits(0).says(&["it cannot let Git"]);
    export_in(&sandbox, "b[1]", "home", "").exits(0);
}

#[test]
fn the_manual_installs_and_lists_what_our_own_checks_do() {
    let read = |name| std::fs::read_to_string(repository().join(name)).unwrap();
    let (page, setup) = (read("docs/enforcing.md"), read(".ci/allow-namespaces"));
    for start in ["sudo sysctl", "sudo apparmor_parser"] {
        let line = page.lines().find(|line| line.starts_with(start)).unwrap();
        assert_has(&setup, &[line.split("  #").next().unwrap()]);
    }
    let pins: Value =
        serde_json::from_str(&read("benches/trial/frameworks/pins/sandbox/package.json")).unwrap();
    let package = "@anthropic-ai/sandbox-runtime";
    assert_has(
        &page,
        &[&format!("{package}@{}\n", pins["dependencies"][package].as_str().unwrap())],
    );

    let config = repository().join("testdata/trial/assay-diff.toml");
    let hosts = export(&Sandbox::new(), &format!("hosts --config {}", config.display())).exits(0);
    let folded = String::from_iter(hosts.stdout.lines().map(|host| format!("      {host}\n")));
    assert_has(&page, &[&format!("allowed-endpoints: >\n{folded}")]);
}
