//! An HTTP server on loopback whose every byte a test chooses.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub trait Stream: Read + Write {}
impl<S: Read + Write> Stream for S {}

#[derive(Debug, Clone)]
pub struct Received {
    /// Which connection it came on, from 0.
    pub connection: usize,
    pub head: String,
    pub body: String,
}

/// Writes the reply to a request. An error closes the connection.
pub trait Script: Fn(&Received, &mut dyn Stream) -> io::Result<()> + Send + Sync + 'static {}
impl<F: Fn(&Received, &mut dyn Stream) -> io::Result<()> + Send + Sync + 'static> Script for F {}

pub struct Server {
    pub address: SocketAddr,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Server {
    pub fn plain(script: impl Script) -> Self {
        Self::start(|socket| socket, script)
    }

    /// Also gives its certificate, which is for `name`, as PEM.
    pub fn tls(name: &str, script: impl Script) -> (Self, String) {
        Self::tls_with(&rcgen::CertificateParams::new([name.to_owned()]).unwrap(), script)
    }

    #[expect(deprecated, reason = "the relay uses ring too")]
    pub fn tls_with(wishes: &rcgen::CertificateParams, script: impl Script) -> (Self, String) {
        let key = rcgen::KeyPair::generate().unwrap();
        let certificate = wishes.self_signed(&key).unwrap();
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let config =
            ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config =
            Arc::new(config.with_single_cert(vec![certificate.der().clone()], key).unwrap());
        let wrap =
            move |socket| StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
        (Self::start(wrap, script), certificate.pem())
    }

    fn start<S: Stream + Send + 'static>(
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
        script: impl Script,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), received: Arc::default() };
        let (log, script) = (server.received.clone(), Arc::new(script));
        thread::spawn(move || {
            for (connection, socket) in listener.incoming().enumerate() {
                let socket = socket.unwrap();
                socket.set_nodelay(true).unwrap();
                let mut stream = BufReader::new(wrap(socket));
                let (log, script) = (log.clone(), script.clone());
                thread::spawn(move || -> io::Result<()> {
                    loop {
                        let request = receive(&mut stream, connection)?;
                        log.lock().unwrap().push(request.clone());
                        script(&request, stream.get_mut())?;
                    }
                });
            }
        });
        server
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

pub fn receive(stream: &mut impl BufRead, connection: usize) -> io::Result<Received> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let lower = head.to_lowercase();
    let length = lower.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    stream.take(length.unwrap_or(0)).read_to_string(&mut body)?;
    Ok(Received { connection, head, body })
}

/// `head` is the status, and any headers after it.
pub fn reply(stream: &mut dyn Stream, head: &str, body: impl AsRef<[u8]>) -> io::Result<()> {
    let head = format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n", body.as_ref().len());
    stream.write_all(&[head.as_bytes(), body.as_ref()].concat())
}
