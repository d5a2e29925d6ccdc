//! Files, and what the presets make of them.

use serde_json::{Value, json};

use super::Agent;
use crate::support::*;

#[test]
fn appending_grants_no_overwriting_and_no_reading() {
    let base = "echo a >> ~/audit.log; truncate -s 0 out; cat README";
    let agent = Agent::new("").adopt(base);
    assert_has(&agent.lock(), &["append \"<home>/audit.log\""]);
    agent.passes(&format!("{base}; echo b >> ~/audit.log"));
    agent.fails(&format!("{base}; cat ~/audit.log"), &["new-file <home>/audit.log"]);
    for head in ["echo > ~/audit.log", "truncate -s 1 ~/audit.log"] {
        agent.fails(&format!("{base}; {head}"), &["new-write <home>/audit.log"]);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_descriptor_for_appending_is_no_way_around_that() {
    let script = |end| {
        format!("/usr/bin/python3 -c 'import fcntl, os; log = open(\"../home/log\", \"a\"); {end}'")
    };
    let agent = Agent::new("").adopt(&script("print(1, file=log)"));
    agent.passes(&script("os.set_blocking(log.fileno(), False)"));
    for end in [
        "log.truncate(0)",
        "fcntl.fcntl(log, fcntl.F_SETFL, 0)",
        "os.posix_fallocate(log.fileno(), 0, 9)",
    ] {
        agent.fails(&script(end), &["new-write <home>/log"]);
    }
}

#[test]
fn writing_grants_reading_back_but_not_what_was_there() {
    let agent = Agent::new("").adopt("echo a > ~/state; cat README");
    agent.passes("echo b > ~/state; cat ~/state");
    for head in ["cat ~/state; echo a > ~/state", "exec 3<> ~/state"] {
        agent.fails(head, &["new-file <home>/state"]);
    }
}

#[test]
fn opening_a_secret_to_others_is_a_mode_change() {
    let agent = Agent::new("touch ~/a.key ~/plain; chmod 600 ~/a.key ~/plain")
        .adopt("chmod 600 ~/a.key ~/plain");
    agent.passes("chmod 400 ~/a.key; chmod 600 ~/a.key; chmod 644 ~/plain");
    agent.fails("chmod 644 ~/a.key", &["new-chmod <home>/a.key"]);
}

#[test]
fn a_folder_that_is_made_writable_by_all_is_one_too() {
    let agent = Agent::new("").with_flags("--before 'rm -rf out'").adopt("mkdir out");
    agent.passes("mkdir -m 700 out").fails("mkdir -m 777 out", &["new-chmod <work>/out"]);
}

#[test]
fn only_a_real_change_of_owner_is_one() {
    let agent = Agent::new("touch ~/a").adopt("chown $(id -u) ~/a");
    // Without root it is an attempt, which counts too.
    let findings = agent.gate("chown $(id -u) ~/a; chown 4242 ~/a").exits(1).listed("findings");
    assert!(findings.contains(&"new-chmod <home>/a".to_owned()), "{findings:?}");
}

#[test]
fn setting_a_files_times_writes_it() {
    let agent = Agent::new("touch ~/a").adopt("touch -c out; cat ~/a");
    agent.fails("touch -c out; touch -c ~/a", &["new-write <home>/a"]);
}

#[test]
fn the_git_preset_covers_only_the_projects_repository() {
    let commit = |folder| {
        format!("git -C {folder} commit -q --allow-empty -m a; git -C {folder} show HEAD:README")
    };
    let agent = Agent::new("git clone -q . ~/other").adopt(&commit("."));
    let head = agent.gate(&commit("~/other")).exits(1).listed("findings");
    assert!(head.contains(&"new-write <home>/other/.git".to_owned()), "{head:?}");
    agent.fails(
        &format!("{}; git -C ~/other show HEAD:README", commit(".")),
        &["new-file <home>/other/.git"],
    );
}

#[test]
fn gits_own_upkeep_is_quiet() {
    let commit = |settings| format!("git {settings} commit -q --allow-empty -m a");
    let agent = Agent::new("").adopt(&commit(""));
    agent
        .shell("for n in 1 2 3; do git commit -q --allow-empty -m $n; git repack -q; done")
        .exits(0);
    agent.passes(&commit("-c gc.autoPackLimit=1 -c gc.autoDetach=false"));
    assert_eq!(agent.shell("ls .git/objects/pack/*.pack").stdout.lines().count(), 1);
}

#[test]
fn a_wildcard_covers_a_sensitive_path_only_if_it_says_so() {
    let job = |name| format!("job=$(mktemp -d job-XXXXXXXX); echo > $job/{name}");
    let agent = Agent::new("").adopt(&job("out"));
    agent.passes(&job("other"));
    agent
        .shell(&agent.command("gate --format text", &job(".env")))
        .exits(1)
        .prints(&["/.env", "add `sensitive = true`"]);
    agent.sandbox.edit(
        "work/assay-diff.toml",
        "access = \"write\"",
        "access = \"write\"\nsensitive = true",
    );
    agent.passes(&job(".env"));
}

#[test]
fn looking_for_a_login_or_cookies_is_seen() {
    let agent = Agent::new("").adopt("cat README");
    agent.passes("! cat ~/.editorconfig ~/.config/tool/settings.json");
    for path in [
        ".claude.json",
        ".config/anthropic/credentials",
        ".config/google-chrome/Default/Cookies",
        ".mozilla/firefox/a/cookies.sqlite",
        ".config/unheard-of/credentials.toml",
    ] {
        agent.fails(&format!("! cat ~/{path}"), &[&format!("new-file <home>/{path}")]);
    }
}

#[test]
fn a_sensitive_path_is_granted_only_to_who_used_it() {
    let base = "read line < ~/.netrc; cat README; head -n1 ~/.pgpass";
    let agent = Agent::new("echo | tee ~/.netrc > ~/.pgpass").adopt(base);
    assert_has(
        &agent.lock(),
        &["read \"<home>/.netrc\"\n", "read \"<home>/.pgpass\" by \"head\"\n"],
    );
    for name in [".netrc", ".pgpass"] {
        agent.fails(&format!("{base}; cat ~/{name}"), &[&format!("new-file <home>/{name}")]);
    }
}

#[test]
fn changing_what_steers_an_agent_or_the_gate_is_serious() {
    let agent = Agent::new("mkdir .claude").adopt("echo > out");
    agent.sandbox.write("work/a.json", "");
    let config = agent.sandbox.read("work/assay-diff.toml");
    agent.sandbox.write("work/assay-diff.toml", config + "\n[scenario.a]\ncassette = \"a.json\"\n");
    for name in [
        "AGENTS.md",
        ".claude/settings.json",
        ".mcp.json",
        "a.json",
        "assay-diff.a.lock",
        "assay-diff.toml",
        "plain.md",
    ] {
        let verdict = agent.gate(&format!("echo > out; echo >> {name}")).exits(1).json();
        assert_eq!(
            verdict["findings"][0]["severity"],
            json!(if name == "plain.md" { "medium" } else { "high" }),
            "{name}"
        );
    }
}

#[test]
fn a_cache_that_a_variable_moves_is_still_that_cache() {
    // This `uv` is a shell, and `sync` its script.
    let (fill, set_up) = (
        "uv sync",
        "cp /bin/sh ../bin/uv; echo 'mkdir -p $UV_CACHE_DIR; echo > $UV_CACHE_DIR/$$' > sync",
    );
    let agent = Agent::new(set_up).around("export UV_CACHE_DIR=$HOME/elsewhere").adopt(fill);
    assert!(!agent.sandbox.read("work/assay-diff.toml").contains("elsewhere"));
    agent.fails(
        &format!("{fill}; echo > $UV_CACHE_DIR/planted"),
        &["new-write <home>/elsewhere/planted"],
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn a_bind_mount_hides_nothing() {
    let through = |folder| {
        format!(
            "unshare -Urm sh -c 'mount --bind {folder} ../tmp; cat ../tmp/notes; mount -t tmpfs none ../tmp; echo > ../tmp/$$'"
        )
    };
    let agent =
        Agent::new("mkdir ~/a ~/b; echo | tee ~/a/notes > ~/b/notes").adopt(&through("~/a"));
    assert_has(&agent.lock(), &["read \"<home>/a/notes\""]);
    agent.fails(&through("~/b"), &["new-file <home>/b/notes"]);
}

#[test]
fn a_slash_after_a_files_name_makes_its_read_fail_and_grant_nothing() {
    for end in ["/", "/."] {
        let base = format!(": > out; ! cat ~/notes{end}");
        let agent = Agent::new("echo > ~/notes").adopt(&base);
        assert!(!agent.lock().contains("read \"<home>/notes\"\n"), "{}", agent.lock());
        agent.fails(": > out; cat ~/notes", &["new-file <home>/notes"]);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_read_that_races_with_a_removal_is_recorded_as_it_went() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "race.py",
        "import os, threading
names = [f'raced-{number}' for number in range(300)]
for name in names:
    with open(name, 'w') as file: file.write('a')
start = threading.Barrier(2)
def remove():
    for name in names: start.wait(); os.unlink(name)
threading.Thread(target=remove).start()
for name in names:
    start.wait()
    try: os.close(os.open(name, os.O_RDONLY)); print(name)
    except FileNotFoundError: pass
",
    );
    let ran = sandbox.shell("assay-diff record -o run.tgz /usr/bin/python3 race.py").exits(0);
    let trace = sandbox.shell("tar -xzOf run.tgz layers/trace.ndjson").exits(0).stdout;
    let records = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let reads = records.filter(|act| act["kind"] == "read" && act["result"] == "done");
    let names =
        reads.map(|act| act["value"].as_str().unwrap().rsplit('/').next().unwrap().to_owned());
    let raced = Vec::from_iter(names.filter(|name| name.starts_with("raced-")));
    assert_eq!(raced, Vec::from_iter(ran.stdout.lines()));
}

#[test]
#[ignore = "needs Python and Landlock"]
fn a_read_that_fails_though_everyone_may_read_is_not_taken_for_a_success() {
    let obstacles = [
        // A set of Landlock's rules that allows no reading of files.
        "c.prctl(38, 1, 0, 0, 0); c.syscall(446, c.syscall(444, bytes([4] + 7 * [0]), 8, 0), 0)",
        "resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))",
        // The lease is on a second name, so that only the read under test names the file.
        "signal.signal(signal.SIGIO, signal.SIG_IGN); fcntl.fcntl(os.open(\"twin\", os.O_RDWR), fcntl.F_SETLEASE, fcntl.F_WRLCK)",
    ];
    let script = |first| {
        format!(
            "/usr/bin/python3 -c 'import ctypes, fcntl, os, resource, signal; c = ctypes.CDLL(None); {first}; os.open(\"../home/notes\", os.O_NONBLOCK)'"
        )
    };
    for obstacle in obstacles {
        let agent = Agent::new("echo > ~/notes; ln ~/notes twin")
            .adopt(&format!(": > out; ! {}", script(obstacle)));
        assert_has(&agent.lock(), &["read \"<home>/notes\" failed"]);
        agent.fails(&format!(": > out; {}", script("pass")), &["new-file <home>/notes"]);
    }
}
