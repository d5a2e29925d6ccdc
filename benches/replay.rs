//! Times the replies of a cassette, as a recorded agent sees them. The agent is this program again.
//! The cassette has the digests of every request, so each is checked in full.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_assay-diff");
const TURNS: usize = 1000;
/// The turns to report, each as the median of the 9 that end with it.
const SHOWN: [usize; 4] = [10, 100, 500, 1000];

/// Sends a request, and gives the milliseconds until the reply's first line, with its body.
fn post(stream: &mut BufReader<TcpStream>, path: &str, body: &str) -> (f64, Value) {
    let request = format!("POST {path} HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let (start, mut head) = (Instant::now(), String::new());
    stream.get_mut().write_all(request.as_bytes()).unwrap();
    stream.read_line(&mut head).unwrap();
    let time = start.elapsed().as_secs_f64() * 1e3;
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).unwrap();
    }
    assert!(head.starts_with("HTTP/1.1 200"), "{head}");
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    (time, serde_json::from_reader(stream.take(length.unwrap())).unwrap())
}

fn agent(url: &str) {
    let socket = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    socket.set_nodelay(true).unwrap();
    let mut stream = BufReader::new(socket);
    let system = "You are a careful engineer, at work on 2026-12-29 in /srv/project.\n".repeat(300);
    let tools = json!([{ "function": { "name": "shell", "description": "Runs a command." } }]);
    let mut messages = vec![
        json!({ "role": "system", "content": system }),
        json!({ "role": "user", "content": "Go." }),
    ];
    let mut rows = Vec::new();
    for _ in 0..TURNS {
        let body = json!({ "model": "m", "messages": messages, "tools": tools }).to_string();
        let (replied, reply) = post(&mut stream, "/chat/completions", &body);
        let start = Instant::now();
        drop(serde_json::from_str::<Value>(&body).unwrap());
        rows.push((body.len(), replied, start.elapsed().as_secs_f64() * 1e3));
        let message = reply["choices"][0]["message"].clone();
        let id = &message["tool_calls"][0]["id"];
        let result = json!({ "role": "tool", "tool_call_id": id, "content": "a line of output\n".repeat(20) });
        messages.extend([message, result]);
    }

    println!(
        "| Turn | Request | The reply starts after | Parsing the request | Ratio |\n|--:|--:|--:|--:|--:|"
    );
    let row = |turn: usize, replied: f64, parsed: f64| {
        println!(
            "| {turn} | {} kB | {replied:.2} ms | {parsed:.2} ms | {:.1} × |",
            rows[turn - 1].0 / 1000,
            replied / parsed
        );
    };
    row(1, rows[0].1, rows[0].2);
    for turn in SHOWN {
        let median = |pick: fn(&(usize, f64, f64)) -> f64| {
            let mut times = Vec::from_iter(rows[turn - 9..turn].iter().map(pick));
            times.sort_by(f64::total_cmp);
            times[4]
        };
        row(turn, median(|row| row.1), median(|row| row.2));
    }
}

fn main() -> std::io::Result<()> {
    if let Ok(url) = std::env::var("REPLAYED_MODEL") {
        agent(&url);
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    let turns = (0..TURNS).map(|n| json!({ "calls": [{ "tool": "shell", "input": { "command": format!("cat <work>/{n}") } }] }));
    let cassette = json!({ "schema": "assay_diff.cassette.v2", "conversations": [{ "turns": Value::from_iter(turns) }], "recorded_under": {} });
    std::fs::write(scratch.path().join("cassette.json"), cassette.to_string())?;
    let run = |command: &str| {
        let flags = "--relay REPLAYED_MODEL=http://model.test --cassette cassette.json --";
        let mut binary = Command::new(BINARY);
        binary.args(command.split(' ').chain(flags.split(' '))).arg(std::env::current_exe()?);
        let ended = binary.current_dir(&scratch).output()?;
        assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
        std::io::Result::Ok(ended)
    };
    run("baseline --keep-replies --runs 1 --record")?;
    let timed = run("record -o run.tar.gz")?;
    assert!(!String::from_utf8_lossy(&timed.stderr).contains("cassette-stale"));
    std::io::stdout().write_all(&timed.stdout)
}
