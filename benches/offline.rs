//! Times HTTPS requests as an agent sees them: unrecorded, in a live run, and in a replay. The agent is
//! this program again, and its server is on loopback.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/support/server.rs"]
mod server;

use std::io::{self, BufReader, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use self::server::{Received, Server, Stream, receive, reply};

const BINARY: &str = env!("CARGO_BIN_EXE_assay-diff");
const PORT_VARIABLE: &str = "BENCHMARK_PORT";
const REQUESTS: usize = 200;
const RUNS: usize = 5;

type Client = BufReader<StreamOwned<ClientConnection, TcpStream>>;

#[expect(deprecated, reason = "assay-diff uses ring too")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn answer(_: &Received, stream: &mut dyn Stream) -> io::Result<()> {
    let body = serde_json::json!({ "state": "open", "notes": vec!["A line of a ticket."; 50] });
    reply(stream, "200 OK\r\nContent-Type: application/json", body.to_string())
}

fn post(client: &mut Client, number: usize) {
    let body = format!(r#"{{"comment":"Number {number}"}}"#);
    let head = format!(
        "POST /tickets/{number} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer made-up-for-the-benchmark"
    );
    let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    client.get_mut().write_all(request.as_bytes()).unwrap();
    assert_eq!(receive(client, 0).unwrap().head.lines().next(), Some("HTTP/1.1 200 OK"));
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Prints the milliseconds of a request on a kept connection, and of one on a new connection.
fn agent(port: u16) {
    let mut roots = RootCertStore::empty();
    let file = std::env::var("SSL_CERT_FILE").unwrap();
    roots.add_parsable_certificates(CertificateDer::pem_file_iter(file).unwrap().flatten());
    let config = ClientConfig::builder_with_provider(provider());
    let config = config.with_safe_default_protocol_versions().unwrap();
    let mut config = config.with_root_certificates(roots).with_no_client_auth();
    config.resumption = rustls::client::Resumption::disabled();
    let config = Arc::new(config);
    let connect = || {
        let socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        socket.set_nodelay(true).unwrap();
        let connection =
            ClientConnection::new(Arc::clone(&config), "localhost".try_into().unwrap());
        BufReader::new(StreamOwned::new(connection.unwrap(), socket))
    };
    let timed = |request: &mut dyn FnMut(usize)| {
        let each = (0..REQUESTS).map(|number| {
            let start = Instant::now();
            request(number);
            start.elapsed().as_secs_f64() * 1e3
        });
        median(each.collect())
    };
    let new = timed(&mut |number| post(&mut connect(), number));
    let mut client = connect();
    let kept = timed(&mut |number| post(&mut client, REQUESTS + number));
    println!("{kept} {new}");
}

fn main() -> io::Result<()> {
    if let Ok(port) = std::env::var(PORT_VARIABLE) {
        agent(port.parse().unwrap());
        return Ok(());
    }
    let (scratch, (server, certificate)) = (tempfile::tempdir()?, Server::tls("localhost", answer));
    std::fs::write(scratch.path().join("ca.pem"), certificate)?;
    let own = std::env::current_exe()?.display().to_string();
    let record = [BINARY, "record", "-o", "run.tar.gz", "--cassette", "cassette.json"];
    let live = ["--live", "--store", "localhost"];
    let ways = [
        ("Unrecorded", vec![&*own]),
        ("Live, and stored", [&record[..], &live, &["--", &own]].concat()),
        ("Replayed", [&record[..], &["--", &own]].concat()),
    ];
    println!("| | On a kept connection | On a new connection |\n|---|--:|--:|");
    for (name, words) in ways {
        let (mut kept, mut new) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            let mut command = Command::new(words[0]);
            command.args(&words[1..]).current_dir(&scratch).env_clear().env("HOME", scratch.path());
            let ended = command
                .env(PORT_VARIABLE, server.address.port().to_string())
                .env("SSL_CERT_FILE", "ca.pem")
                .output()?;
            assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
            let printed = String::from_utf8_lossy(&ended.stdout);
            let (on_kept, on_new) = printed.trim().split_once(' ').unwrap();
            kept.push(on_kept.parse().unwrap());
            new.push(on_new.parse().unwrap());
        }
        println!("| {name} | {:.2} ms | {:.2} ms |", median(kept), median(new));
    }
    Ok(())
}
