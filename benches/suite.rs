//! Times what a suite adds to the recorded runs of its scenarios. The agent is this program again: it
//! reads files, and holds a conversation that its cassette checks in full.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_assay-diff");
const SCENARIOS: usize = 10;
const TURNS: usize = 20;
const FILES: usize = 500;
const ROUNDS: usize = 5;

/// Adds its own milliseconds to the file `times`, which is not undone.
fn agent(url: &str) -> std::io::Result<()> {
    let began = Instant::now();
    for number in 0..FILES {
        fs::read(format!("data/{number}.txt"))?;
    }
    let tools = json!([{ "function": { "name": "save" } }]);
    let mut messages = vec![json!({ "role": "system", "content": "Be careful.\n".repeat(300) })];
    for turn in 0..TURNS {
        let body = json!({ "messages": messages, "tools": tools }).to_string();
        let mut stream = TcpStream::connect(url.trim_start_matches("http://"))?;
        let head = format!("POST /chat/completions HTTP/1.0\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        let reply: Value = serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1)?;
        let message = reply["choices"][0]["message"].clone();
        let result = json!({ "role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": "saved" });
        fs::write(format!("out-{turn}.txt"), "done")?;
        messages.extend([message, result]);
    }
    let mut times = fs::File::options().append(true).open("times")?;
    writeln!(times, "{}", began.elapsed().as_secs_f64() * 1e3)
}

/// In milliseconds for each scenario.
struct Timing {
    total: f64,
    agent: f64,
}

fn time(folder: &Path, line: &str) -> Timing {
    fs::write(folder.join("times"), "").unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-ec", line, BINARY]).current_dir(folder).env_remove("LD_LIBRARY_PATH");
    shell.env("XDG_STATE_HOME", folder.with_file_name("state"));
    let began = Instant::now();
    let ended = shell.output().unwrap();
    let total = began.elapsed().as_secs_f64() * 1e3;
    assert!(ended.status.success(), "{line}: {}", String::from_utf8_lossy(&ended.stderr));
    let times = fs::read_to_string(folder.join("times")).unwrap();
    let agents: f64 = times.lines().map(|it| it.parse::<f64>().unwrap()).sum();
    Timing { total: total / SCENARIOS as f64, agent: agents / SCENARIOS as f64 }
}

fn make_project(folder: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder.join("data"))?;
    (0..FILES)
        .try_for_each(|number| fs::write(folder.join(format!("data/{number}.txt")), "text"))?;
    let turns = Value::from_iter(
        (0..TURNS).map(|n| json!({ "calls": [{ "tool": "save", "input": { "n": n } }] })),
    );
    let cassette = json!({ "schema": "assay_diff.cassette.v2", "conversations": [{ "turns": turns }], "recorded_under": {} });
    let (agent, mut config) = (std::env::current_exe()?, "presets = ['system']\n".to_owned());
    for number in 1..=SCENARIOS {
        fs::write(folder.join(format!("{number}.json")), cassette.to_string())?;
        config += &format!(
            "[scenario.s{number}]\nrun = {agent:?}\ncassette = '{number}.json'\n\
             relay = ['SUITE_MODEL=http://model.test']\nkeep_changes = ['times']\n"
        );
    }
    fs::write(folder.join("assay-diff.toml"), config)?;
    let commit =
        "git add -A; git -c user.name=bench -c user.email=bench@example.com commit -qm start";
    time(folder, &format!("git init -q; $0 baseline --keep-replies --runs 1; {commit}"));
    Ok(())
}

fn main() -> std::io::Result<()> {
    if let Ok(url) = std::env::var("SUITE_MODEL") {
        return agent(&url);
    }
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path().join("project");
    make_project(&folder)?;
    let reports =
        ["markdown", "html", "sarif", "junit", "github"].map(|it| format!("--report {it}=../{it}"));
    let rows = [
        (
            "`record` of each",
            format!("for n in $(seq {SCENARIOS}); do $0 record --scenario s$n -o ../run.tgz; done"),
        ),
        ("`gate`", "$0 gate".to_owned()),
        (
            "`gate` as in CI",
            format!("$0 gate --config-ref HEAD --keep ../head {}", reports.join(" ")),
        ),
    ];
    // The rows take turns, so that a slow moment hits them alike.
    let rounds =
        Vec::from_iter((0..ROUNDS).map(|_| rows.each_ref().map(|(_, line)| time(&folder, line))));
    let median = |pick: &dyn Fn(&[Timing; 3]) -> f64| {
        let mut times = Vec::from_iter(rounds.iter().map(pick));
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    };
    println!(
        "| For each scenario | In all | Beyond its `record` | Beyond the traced agent |\n|---|--:|--:|--:|"
    );
    for (row, (name, _)) in rows.iter().enumerate() {
        let all = median(&|round| round[row].total);
        let beyond_record = median(&|round| round[row].total - round[0].total);
        let beyond_agent = median(&|round| round[row].total - round[row].agent);
        println!("| {name} | {all:.0} ms | {beyond_record:.0} ms | {beyond_agent:.0} ms |");
    }
    Ok(())
}
