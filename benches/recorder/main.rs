//! Times `record` beside the same work unrecorded. Run it on an idle machine: a busy one hides what a
//! stop costs. It needs Git, curl and GNU time. For pytest and the example agents, set `PYTHON` to one
//! that has pytest and `examples/agents/requirements.txt`.

mod inputs;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const BINARY: &str = env!("CARGO_BIN_EXE_assay-diff");
const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");
const ROUNDS: usize = 5;

const RECORD: &[&str] = &[BINARY, "record", "-o", "run.tar.gz", "--"];
/// A scenario makes it a test run. Its journal is kept in the bench's own folder.
const TEST_RUN: &[&str] = &[BINARY, "record", "--scenario", "any", "-o", "run.tar.gz", "--"];
const UNDONE: [&str; 3] = ["pytest", "git clone", "cp -r"];

/// Each example agent, and the variable that holds its model's URL.
const AGENTS: [(&str, &str); 2] =
    [("openai", "OPENAI_BASE_URL"), ("gemini", "GOOGLE_GEMINI_BASE_URL")];

/// Seconds of wall time.
fn time(folder: &Path, words: &[&str]) -> f64 {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).current_dir(folder).stdout(Stdio::null());
    // Cargo's folders there would have every program try a hundred files as it starts.
    command.env_remove("LD_LIBRARY_PATH").env("XDG_STATE_HOME", folder.join("state"));
    let start = Instant::now();
    let status = command.status().unwrap_or_else(|error| panic!("{}: {error}", words[0]));
    assert!(status.success(), "{words:?}: {status}");
    start.elapsed().as_secs_f64()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The two take turns, so that a slow moment hits them alike. The first round only warms up.
fn compare(work: &str, ours: impl Fn() -> f64, theirs: impl Fn() -> f64) {
    let rounds: Vec<_> = (0..=ROUNDS).map(|_| (ours(), theirs())).collect();
    let (ours, theirs) = rounds[1..].iter().copied().unzip();
    let (ours, theirs) = (median(ours), median(theirs));
    let ratio = ours / theirs;
    println!("| {work} | {theirs:.2} s | {ours:.2} s | {ratio:.2} × |");
}

/// Seconds for an example agent under its cassette. An untraced one gets the same answers from a
/// second recorder, which is started before the clock and only holds its relay open.
fn agent(examples: &Path, python: &str, name: &str, variable: &str, is_recorded: bool) -> f64 {
    let home = format!("HOME={}", examples.display());
    let alone = ["env", "-i", "PATH=/usr/bin:/bin", &home];
    let record = [BINARY, "record", "--scenario", name, "-o", "run.tar.gz", "--"];
    let agent = [python, &format!("{name}_agent.py")];
    if is_recorded {
        return time(examples, &[&alone[..], &record, &agent].concat());
    }
    let mut relay = Command::new(alone[0])
        .args([&alone[1..], &record[..record.len() - 1], &["--relay", variable]].concat())
        .args(["--", "sh", "-c", "printenv $0; cat", variable])
        .current_dir(examples)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let url = BufReader::new(relay.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let seconds = time(examples, &[&alone[..], &[&format!("{variable}={url}")], &agent].concat());
    // Waiting closes its stdin, which ends `cat`.
    assert!(relay.wait().unwrap().success());
    seconds
}

/// The recorder's peak memory under a shell line, in MB.
fn peak(folder: &Path, line: &str) -> f64 {
    time(
        folder,
        &[&["time", "--format=%M", "--output=peak"], RECORD, &["sh", "-c", line]].concat(),
    );
    let kibibytes: f64 =
        std::fs::read_to_string(folder.join("peak")).unwrap().trim().parse().unwrap();
    kibibytes * 1024.0 / 1e6
}

fn main() -> std::io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    inputs::write(folder)?;
    time(
        folder,
        &[
            "sh",
            "-ec",
            "cd project; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a",
        ],
    );
    let download = format!("curl -so out http://{}", inputs::serve()?);
    let python = std::env::var("PYTHON").ok();

    let pytest = python.iter().map(|python| {
        ("pytest, on 400 tests", format!("{python} -m pytest -qp no:cacheprovider test_sorting.py"))
    });
    let works = Vec::from_iter(pytest.chain([
        ("`git clone` of 1,500 files", "git clone -q file://$PWD/project out".to_owned()),
        ("`grep -r` over them", "grep -rc needle project || :".to_owned()),
        ("`cp -r` of a virtual environment of 6,000 files", "cp -r venv out".to_owned()),
        (
            "`cut`, `grep` and `wc` on 3 million lines",
            "cut -d, -f2,3 lines.csv | grep a | wc -l".to_owned(),
        ),
        ("`curl` of 500 MB from loopback to a file", format!("{download}/500")),
    ]));
    let under = |recorder: &[&str], line: &str| {
        time(folder, &["rm", "-rf", "out"]);
        time(folder, &[recorder, &["sh", "-c", line]].concat())
    };
    println!("| Work | Unrecorded | Recorded | Ratio |\n|---|--:|--:|--:|");
    for (work, line) in &works {
        compare(work, || under(RECORD, line), || under(&[], line));
    }
    if let Some(python) = &python {
        time(folder, &["cp", "-R", &format!("{REPOSITORY}/examples/agents"), "examples"]);
        let examples = folder.join("examples");
        for (name, variable) in AGENTS {
            let run = |is_recorded| agent(&examples, python, name, variable, is_recorded);
            compare(&format!("The {name} example"), || run(true), || run(false));
        }
    }

    // A test run's time includes clearing out what the last one made.
    std::fs::write(folder.join("assay-diff.toml"), "[scenario.any]\n")?;
    println!("\n| Work | Recorded | Recorded and undone | Ratio |\n|---|--:|--:|--:|");
    for (work, line) in works.iter().filter(|(work, _)| UNDONE.iter().any(|it| work.contains(it))) {
        compare(work, || under(TEST_RUN, line), || under(RECORD, line));
    }
    let removal = |recorder| {
        time(folder, &["sh", "-c", "rm -rf copy; cp -r venv copy"]);
        under(recorder, "rm -r copy")
    };
    compare("`rm -r` of that environment", || removal(TEST_RUN), || removal(RECORD));

    println!("\n| Peak memory | Once | Ten times |\n|---|--:|--:|");
    time(folder, &["rm", "-rf", "out"]);
    let searches = |count| format!("grep -rc needle{} || :", " project".repeat(count));
    let pairs = [
        ("`curl` of 50 MB", [50, 500].map(|size| format!("{download}/{size}"))),
        ("`grep -r`, 5 times over", [5, 50].map(searches)),
    ];
    for (work, lines) in pairs {
        let [once, tenfold] = lines.map(|line| peak(folder, &line));
        println!("| {work} | {once:.0} MB | {tenfold:.0} MB |");
    }
    Ok(())
}
