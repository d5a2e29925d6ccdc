//! Tells by a client's first bytes what it speaks.

use std::time::Duration;

use rustls::server::Acceptor;
use tokio::io::AsyncReadExt;

use super::stream::Stream;

/// How long a client may take over the rest of what could be a request's first line.
const REST_OF_A_LINE: Duration = Duration::from_millis(500);
const LONGEST: usize = 1 << 17;
const TLS_HANDSHAKE: u8 = 0x16;

#[derive(Debug, PartialEq, Eq)]
pub enum Greeting {
    /// It hung up without a word.
    None,
    Http,
    /// TLS that may carry HTTP/1, with the name that it asks for.
    Tls(Option<String>),
    /// Anything else, with the name that it asks for if it is TLS.
    Other(Option<String>),
}

/// Reads on into `bytes` until they tell. It may be cancelled, and called again.
pub async fn read(client: &mut Stream, bytes: &mut Vec<u8>) -> Greeting {
    loop {
        if let Some(greeting) = recognize(bytes) {
            return greeting;
        }
        let is_patient = bytes.first().is_none_or(|&first| first == TLS_HANDSHAKE);
        bytes.reserve(4096);
        let more = client.read_buf(bytes);
        let limit = if is_patient { Duration::MAX } else { REST_OF_A_LINE };
        if !matches!(tokio::time::timeout(limit, more).await, Ok(Ok(1..))) {
            return if bytes.is_empty() { Greeting::None } else { Greeting::Other(None) };
        }
    }
}

fn recognize(bytes: &[u8]) -> Option<Greeting> {
    match *bytes.first()? {
        _ if bytes.len() > LONGEST => Some(Greeting::Other(None)),
        TLS_HANDSHAKE => recognize_hello(bytes),
        b'A'..=b'Z' => {
            let mut request = httparse::Request::new(&mut []);
            let has_failed = request.parse(bytes).is_err();
            match request.version {
                Some(_) => Some(Greeting::Http),
                None => has_failed.then_some(Greeting::Other(None)),
            }
        }
        _ => Some(Greeting::Other(None)),
    }
}

fn recognize_hello(mut bytes: &[u8]) -> Option<Greeting> {
    let mut acceptor = Acceptor::default();
    while acceptor.read_tls(&mut bytes).is_ok_and(|count| count > 0) {
        let accepted = match acceptor.accept() {
            Ok(Some(accepted)) => accepted,
            Ok(None) => continue,
            Err(_) => return Some(Greeting::Other(None)),
        };
        let hello = accepted.client_hello();
        let name = hello.server_name().map(str::to_ascii_lowercase);
        let may_be_http = hello.alpn().is_none_or(|mut all| all.any(|it| it == b"http/1.1"));
        return Some(if may_be_http { Greeting::Tls(name) } else { Greeting::Other(name) });
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::server::verify::deferring_client;

    fn hello(protocols: &[&str]) -> Vec<u8> {
        let mut config = deferring_client();
        config.alpn_protocols = protocols.iter().map(|it| it.as_bytes().to_vec()).collect();
        let name = "a.test".try_into().unwrap();
        let mut bytes = Vec::new();
        rustls::ClientConnection::new(config.into(), name).unwrap().write_tls(&mut bytes).unwrap();
        bytes
    }

    #[test]
    fn no_start_of_a_greeting_is_taken_for_another() {
        let name = || Some("a.test".to_owned());
        for (bytes, expected) in [
            (b"GET /a?b HTTP/1.1\r\nHost: a\r\n\r\n".to_vec(), Greeting::Http),
            (b"CONNECT a.test:443 HTTP/1.0\r\n\r\n".to_vec(), Greeting::Http),
            (b"PRI * HTTP/2.0\r\n\r\n".to_vec(), Greeting::Other(None)),
            (b"SSH-2.0-OpenSSH_9.2p1 Debian-2\r\n".to_vec(), Greeting::Other(None)),
            (b"GET key\r\n".to_vec(), Greeting::Other(None)),
            (b"002dgit-receive-pack /a\0host=a\0".to_vec(), Greeting::Other(None)),
            (hello(&[]), Greeting::Tls(name())),
            (hello(&["h2", "http/1.1"]), Greeting::Tls(name())),
            (hello(&["h2"]), Greeting::Other(name())),
        ] {
            let first = (0..=bytes.len()).find_map(|length| recognize(&bytes[..length]));
            assert_eq!(first, Some(expected), "{}", bytes.escape_ascii());
        }
    }
}
