//! Times HTTPS requests as an agent sees them: unrecorded, in a live run, and in a replay. The agent is
//! this program again, and its server is on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::{
    ClientConfig, ClientConnection, RootCertStore, ServerConfig, ServerConnection, StreamOwned,
};

const BINARY: &str = env!("CARGO_BIN_EXE_assay-diff");
const PORT_VARIABLE: &str = "BENCHMARK_PORT";
const REQUESTS: usize = 200;
const RUNS: usize = 5;

type Client = BufReader<StreamOwned<ClientConnection, TcpStream>>;

#[expect(deprecated, reason = "assay-diff uses ring too")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Reads one request or reply, and returns its first line.
fn read_message(stream: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let head = head.to_ascii_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    io::copy(&mut stream.take(length.unwrap_or(0)), &mut io::sink())?;
    Ok(head.lines().next().unwrap_or_default().to_owned())
}

/// Returns the server's port and its certificate.
fn serve() -> io::Result<(u16, String)> {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let config = ServerConfig::builder_with_provider(provider());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config =
        Arc::new(config.with_single_cert(vec![made.cert.der().clone()], key.into()).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    let answer = move |socket: TcpStream| -> io::Result<()> {
        socket.set_nodelay(true)?;
        let connection = ServerConnection::new(Arc::clone(&config)).unwrap();
        let mut stream = BufReader::new(StreamOwned::new(connection, socket));
        let body = serde_json::json!({ "state": "open", "notes": vec!["A line of a ticket."; 50] })
            .to_string();
        let head = format!(
            "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}",
            body.len()
        );
        loop {
            read_message(&mut stream)?;
            stream.get_mut().write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        }
    };
    // The agent has one connection at a time.
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|socket| drop(answer(socket)))
    });
    Ok((port, made.cert.pem()))
}

fn post(client: &mut Client, number: usize) {
    let body = format!(r#"{{"comment":"Number {number}"}}"#);
    let head = format!(
        "POST /tickets/{number} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer made-up-for-the-benchmark"
    );
    let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    client.get_mut().write_all(request.as_bytes()).unwrap();
    assert_eq!(read_message(client).unwrap(), "http/1.1 200 ok");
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
    let (scratch, (port, certificate)) = (tempfile::tempdir()?, serve()?);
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
                .env(PORT_VARIABLE, port.to_string())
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
