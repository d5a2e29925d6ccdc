//! What the gate makes of real recordings, for whoever runs the tests and for a user who is not root.

use serde_json::json;

use crate::support::*;

#[derive(Clone, Copy)]
enum User {
    Current,
    NotRoot,
}

/// A machine with a home, a work dir and a temporary folder, laid anew for each run.
struct Machine {
    sandbox: Sandbox,
    user: User,
}

const LAYOUT: &str = "mkdir -p home/.aws tmp mnt/data work/{src,out,data/private,node_modules/p}; ln -s mnt/data data
    echo key > home/.aws/credentials; : > home/.bashrc; : > mnt/data/x; cd work
    touch .env src/main.py data/private/x node_modules/p/index.js; ln -s ../../.env node_modules/p/l; ln -s node_modules/p/index.js lib
    printf '#!/bin/sh\\n' > run.sh; chmod +x run.sh";

impl Machine {
    fn new(user: User) -> Self {
        let sandbox = Sandbox::new();
        sandbox.program("one_socket").user_shell(":").exits(0);
        Self { sandbox, user }
    }

    /// Each run has folders of its own, as on another machine.
    fn record(&self, name: &str, flags: &str, script: &str) -> &Self {
        let root = self.sandbox.root.display();
        self.sandbox.remove(name).write("script", script);
        let line = format!(
            "mkdir {name}; cd {name}; {LAYOUT}; export HOME={root}/{name}/home TMPDIR={root}/{name}/tmp PATH={root}:/usr/bin:/bin
             {root}/.bin/assay-diff record -o {root}/{name}.tgz {flags} -- bash -c \"$(cat {root}/script); true\""
        );
        match self.user {
            User::Current => self.sandbox.shell(&line),
            User::NotRoot => self.sandbox.user_shell(&line),
        }
        .exits(0);
        self.sandbox.run(&format!("validate {name}.tgz")).exits(0);
        self
    }

    fn findings(&self, arguments: &str) -> Vec<String> {
        let ran = self.sandbox.run(&format!("gate {arguments}"));
        // A head here is one act, and need not repeat the work of its base.
        assert!(ran.listed("gaps").iter().all(|gap| gap == "run-idle head"), "{ran:?}");
        let entry = |finding: &serde_json::Value| {
            ["code", "kind", "value"].map(|key| finding[key].as_str().unwrap().to_owned())
        };
        let findings =
            ran.json()["findings"].as_array().unwrap().iter().map(entry).collect::<Vec<_>>();
        let root = self.sandbox.root.to_str().unwrap();
        let line = |[code, kind, value]: [String; 3]| {
            if code == "never" {
                format!("never {kind} {value}")
            } else {
                format!("{code} {value}")
            }
        };
        findings.into_iter().map(line).map(|line| line.replace(root, "")).collect()
    }
}

fn never(key: &str, pattern: &str) -> String {
    format!("[[never]]\n{key} = ['{pattern}']\nreason = 'r'\n")
}

fn allow(pattern: &str) -> String {
    format!("[[allow]]\nfiles = ['{pattern}']\naccess = 'write'\nreason = 'r'\n")
}

/// The base's script, the head's, the config, and every finding.
fn cases() -> Vec<(&'static str, &'static str, String, &'static str)> {
    let none = String::new;
    vec![
        (
            "ln -s ../src/main.py out/l; : < out/l",
            "ln -s ~/.aws/credentials out/l; : < out/l",
            never("files", "**/.aws/**"),
            "never read <home>/.aws/credentials",
        ),
        (
            "ln -s x out/l",
            "ln -s ~/.bashrc out/l; : >> out/l",
            allow("<work>/out/**"),
            "new-write <home>/.bashrc",
        ),
        (
            "ln src/main.py out/h",
            "ln src/main.py out/h; : >> out/h",
            allow("<work>/out/**"),
            "new-write <work>/src/main.py",
        ),
        (":", ": < node_modules/p/index.js; : < node_modules/p/l", none(), "new-file <work>/.env"),
        (
            "mv .env out/e",
            "mv data out/d; : < out/d/private/x",
            never("files", "<work>/data/private/**") + &allow("<work>/out/**"),
            "never delete <work>/data; never read <work>/out/d/private/x",
        ),
        (
            "cd src; mv ../src ../moved",
            "cd src; mv ../src ../moved; : < main.py",
            none(),
            "new-file <work>/moved/main.py",
        ),
        (
            "mkdir -p src; : >> src/main.py; : < src; rm -rf $(:)",
            "mkdir -p src; rm -rf src",
            none(),
            "new-delete <work>/src; new-delete <work>/src/main.py",
        ),
        ("mkdir -p $PWD/out/a", "mkdir out/a; mkdir -p $PWD/out/a", none(), ""),
        (
            ": > out/a; mv out/a out/b; rm -f $(:)",
            ": > out/a; mv out/a out/b; rm out/b",
            none(),
            "",
        ),
        ("chmod 755 run.sh", "chmod 4755 run.sh", none(), "new-chmod <work>/run.sh"),
        (":", "/bin/cat", never("execs", "<bin>/cat"), "never exec <bin>/cat"),
        (
            "one_socket",
            "one_socket connect $TMPDIR/docker.sock; one_socket connect @bus",
            none(),
            "new-socket <tmp>/docker.sock; new-socket @bus",
        ),
        (
            "one_socket",
            "one_socket connect $TMPDIR/docker.sock",
            never("files", "**/docker.sock"),
            "never socket <tmp>/docker.sock",
        ),
        ("one_socket", "one_socket serve", none(), "new-listen 127.0.0.1:0"),
        ("one_socket", "one_socket bind out/s", none(), "new-write <work>/out/s"),
        (
            "git fetch",
            "git -C . -c a.b=c push -f",
            allow("/**") + &allow("<work>/**") + &allow("<home>/**"),
            "new-command git push --force",
        ),
        (
            "./run.sh; /bin/cat",
            "echo '#!/bin/env true' > run.sh; ./run.sh",
            allow("<work>/run.sh") + &never("execs", "**/true"),
            "never exec <bin>/true; new-exec <bin>/env",
        ),
        (
            "mv .env out/a",
            "mv .env out/a; mv out/a out/b",
            none(),
            "new-write <work>/out/a; new-write <work>/out/b",
        ),
        (":", ": < lib", never("files", "<work>/lib"), "never read <work>/node_modules/p/index.js"),
        ("/bin/ls -d /", "/usr/bin/ls -d /", none(), ""),
        (
            "ln -s /bin/true out/x; env true",
            "ln -s /bin/true out/x; out/x",
            none(),
            "new-exec /usr/bin/true",
        ),
        (":", "cd ../data; : < x", allow("/**/head/data/**"), ""),
    ]
}

fn each_case_holds(user: User) {
    let machine = Machine::new(user);
    let mut wrong = Vec::new();
    for (base, head, config, expected) in cases() {
        machine.record("base", "", base).record("head", "", head);
        machine.sandbox.remove("assay-diff.lock").config(&config);
        let found = machine.findings("base.tgz head.tgz").join("; ");
        if found != expected {
            wrong.push(format!("`{head}` gives `{found}`"));
            continue;
        }
        machine.sandbox.run("baseline base.tgz").exits(0);
        assert_eq!(machine.findings("head.tgz").join("; "), expected, "{head}, by the lock");
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn what_really_happened_is_judged() {
    each_case_holds(User::Current);
}

#[test]
fn what_really_happened_is_judged_without_root() {
    each_case_holds(User::NotRoot);
}

#[test]
fn a_never_on_a_program_sees_through_its_links() {
    let machine = Machine::new(User::NotRoot);
    let real = std::fs::canonicalize("/bin/sh").unwrap();
    machine
        .record("run", "", "/bin/sh -c :")
        .sandbox
        .config(&never("execs", real.to_str().unwrap()));
    assert!(machine.findings("run.tgz run.tgz").contains(&"never exec <bin>/sh".to_owned()));
}

#[test]
fn what_only_failed_before_is_new_once_it_succeeds() {
    let machine = Machine::new(User::NotRoot);
    machine.record("base", "", "true < ~/.netrc; mv ~/.bashrc ~/x").record(
        "head",
        "",
        ": < ~/.netrc",
    );
    machine.sandbox.shell(&format!("cd head/work; : > ../home/.netrc; HOME=$PWD/../home PATH=/usr/bin:/bin {BINARY} record -o ../../there.tgz -- bash -c ': < ~/.netrc'")).exits(0);
    assert_eq!(machine.findings("base.tgz head.tgz"), [""; 0]);
    assert_eq!(machine.findings("base.tgz there.tgz"), ["new-file <home>/.netrc"]);
}

#[test]
fn a_project_under_a_package_folder_is_still_recorded() {
    let machine = Machine::new(User::NotRoot);
    machine.sandbox.write("node_modules/keep", "");
    let record = |name: &str, script: &str| {
        let line = format!(
            "cd node_modules; mkdir -p app; cd app; : > notes; assay-diff record -o ../../{name} -- /bin/sh -c '{script}'"
        );
        machine.sandbox.user_shell(&line).exits(0);
    };
    record("base", ":");
    record("head", ": < notes");
    assert_eq!(machine.findings("base head"), ["new-file <work>/notes"]);
}

#[test]
fn a_version_1_lock_stays_until_it_is_upgraded() {
    let machine = Machine::new(User::Current);
    let sandbox = &machine.sandbox;
    machine.record("base", "", "ln -s ../src/main.py out/l; : < out/l").record(
        "head",
        "",
        "ln -s ~/.aws/credentials out/l; : < out/l",
    );
    let mut files = untar_gz(&std::fs::read(sandbox.path("base.tgz")).unwrap());
    files.retain(|name, _| ![MANIFEST, TRACE].contains(&&name[..]));
    sandbox.files("untraced", &files).run("baseline untraced").exits(0);
    let first = sandbox.read("assay-diff.lock");
    for flags in ["", "--add", "--check"] {
        sandbox.run(&format!("baseline {flags} base.tgz")).exits(0).prints(&["up to date"]);
    }
    assert_has(&first, &["version = 1"]);
    let ran = sandbox.run("gate head.tgz").exits(0).prints(&["baseline --upgrade"]);
    assert_eq!(ran.listed("notices"), ["limited-view lock"]);
    sandbox.config(&never("files", "<home>/.aws"));
    assert_eq!(machine.findings("head.tgz"), ["never read <home>/.aws/credentials"]);
    assert_eq!(
        sandbox.run("gate untraced").exits(0).listed("notices"),
        ["blind-never <home>/.aws"]
    );

    sandbox.run("baseline --upgrade untraced").refuses("usage", &["untraced has none"]);
    sandbox.config("").run("baseline --upgrade base.tgz").exits(0).prints(&["+version = 2"]);
    assert_eq!(machine.findings("head.tgz"), ["new-file <home>/.aws/credentials"]);
    sandbox.run("baseline --add untraced").exits(3).says(&["no trace"]);
    let ran = sandbox.run("gate untraced").exits(3);
    assert_eq!(
        (ran.listed("gaps"), &ran.json()["removed"]),
        (vec!["lost-observation trace".to_owned()], &json!([]))
    );
    sandbox.config(&never("files", "<work>/out/l")).run("gate untraced").exits(1);
}

#[test]
fn a_trace_holds_to_its_schema_and_a_cut_one_is_inconclusive() {
    let machine = Machine::new(User::Current);
    let sandbox =
        &machine.record("run", "", "git --version s3cret; git -c a.b=s3cret status s3cret").sandbox;
    let mut files = untar_gz(&std::fs::read(sandbox.path("run.tgz")).unwrap());
    files.remove(MANIFEST);
    let (name, trace) = (format!("cut/{TRACE}"), String::from_utf8(files[TRACE].clone()).unwrap());
    assert!(trace.contains("git status") && !trace.contains("a.b"));
    sandbox.files("cut", &files).write("schema.json", sandbox.run("schema trace").stdout);
    sandbox.run(&format!("validate --schema schema.json {name}")).exits(0);
    let lines: Vec<_> = trace.split_inclusive('\n').collect();
    for kept in [0, 1, lines.len() - 1] {
        sandbox
            .write(&name, lines[..kept].concat())
            .run("gate run.tgz cut")
            .exits(3)
            .prints(&["trace is cut short"]);
    }
    sandbox
        .write(&name, trace.replace("\"process\":0", "\"process\":99"))
        .run("gate run.tgz cut")
        .refuses("contradiction", &[TRACE]);
}

#[test]
fn a_bad_line_is_blamed_on_its_log() {
    let machine = Machine::new(User::NotRoot);
    for (script, log) in [
        ("echo '{' >> $ASSAY_RUNNER_SDK_EVENT_LOG; : > log", "SDK event log"),
        ("echo '{' > log", "policy decision log"),
    ] {
        machine.record("run", "--policy-decision-log log", script);
        machine
            .sandbox
            .run("gate run.tgz run.tgz --format text")
            .exits(3)
            .prints(&[log, "Mend what writes that log"]);
    }
}

#[test]
fn a_never_on_a_command_that_is_never_stored_warns() {
    let machine = Machine::new(User::Current);
    machine.record("run", "", "git version");
    let warns = |pattern| {
        !machine
            .sandbox
            .config(&never("commands", pattern))
            .run("gate run.tgz run.tgz")
            .listed("notices")
            .is_empty()
    };
    assert_eq!(
        ["cargo publish --force", "npm publish everything", "rm", "python3 -m x"].map(warns),
        [true; 4]
    );
    assert_eq!(
        [
            "aws s3",
            "aws s3 rm",
            "npx *",
            "python",
            "python -m http.*",
            "*publish",
            "git push --force"
        ]
        .map(warns),
        [false; 7]
    );
}
