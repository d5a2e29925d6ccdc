//! Which events a relay has sent by the time its client has the reply.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};

use super::call_tests::tool_events;
use super::*;
use crate::record::wire::ToolEvent::{self, Unreadable};

const MODEL_CALL: &str = "POST /v1/messages";
const OFFER: &str = r#"{"messages":[],"tools":[{"name":"ls","input_schema":{}}]}"#;
const CALL: &[u8] = br#"{"type":"message","content":[{"type":"tool_use","id":"1","name":"ls"}]}"#;

/// A relay with a request in it, which the test answers by hand.
struct Exchange {
    ours: Server,
    events: Receiver<News>,
    client: TcpStream,
    server: TcpStream,
}

impl Exchange {
    fn start(request: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (ours, events) = Server::start(
            &["URL".to_owned().try_into().unwrap()],
            &[("URL".into(), url.into())],
            &Tape::default(),
            None,
            &mut Stores::new("unused".into(), ".".into(), false),
        )
        .unwrap();
        let mut client = TcpStream::connect(ours.relays[0].address).unwrap();
        let head = format!("Connection: close\r\nContent-Length: {}", OFFER.len());
        write!(client, "{request} HTTP/1.1\r\n{head}\r\n\r\n{OFFER}").unwrap();
        let (mut server, _) = listener.accept().unwrap();
        read_through(&mut server, OFFER);
        Self { ours, events, client, server }
    }

    fn events(&self) -> Vec<ToolEvent> {
        tool_events(&self.events)
    }
}

fn read_through(stream: &mut TcpStream, end: &str) {
    let (mut seen, mut byte) = (Vec::new(), [0]);
    while !seen.ends_with(end.as_bytes()) {
        stream.read_exact(&mut byte).unwrap();
        seen.extend(byte);
    }
}

/// Returns the events of the reply alone.
fn replied(request: &str, head: &str, body: &[u8]) -> Vec<ToolEvent> {
    let mut exchange = Exchange::start(request);
    exchange.events();
    write!(exchange.server, "HTTP/1.1 {head}\r\n\r\n").unwrap();
    exchange.server.write_all(body).unwrap();
    exchange.server.shutdown(Shutdown::Write).unwrap();
    exchange.client.read_to_end(&mut Vec::new()).unwrap();
    exchange.events()
}

fn called() -> ToolEvent {
    ToolEvent::Called { id: Some("1".into()), tool: "ls".into() }
}

fn all_of(mut encoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn an_offer_is_told_before_the_upstream_has_it() {
    assert_eq!(Exchange::start(MODEL_CALL).events(), [ToolEvent::Offered { tool: "ls".into() }]);
}

#[test]
fn a_call_is_read_in_each_encoding() {
    // One uncompressed meta-block, and an empty last one.
    let header = ((CALL.len() as u32 - 1) << 4 | 1 << 20).to_le_bytes();
    let bodies = [
        ("identity", CALL.to_vec()),
        ("GZIP", all_of(GzEncoder::new(CALL, Compression::fast()))),
        ("deflate", all_of(ZlibEncoder::new(CALL, Compression::fast()))),
        ("br", [&header[..3], CALL, &[3]].concat()),
        ("zstd", zstd::encode_all(CALL, 1).unwrap()),
    ];
    for (encoding, body) in bodies {
        let head = format!("200 OK\r\nContent-Encoding: {encoding}");
        assert_eq!(replied(MODEL_CALL, &head, &body)[0], called(), "{encoding}");
    }
}

#[test]
fn what_may_hide_a_call_is_a_gap() {
    for (request, head) in [
        (MODEL_CALL, "200 OK\r\nContent-Encoding: gzip"),
        (MODEL_CALL, "200 OK\r\nContent-Encoding: compress"),
        (MODEL_CALL, "200 OK\r\nContent-Length: 999"),
        ("POST /api/generate", "200 OK"),
        ("GET /v1/realtime", "101 Go\r\nUpgrade: websocket"),
    ] {
        assert_eq!(replied(request, head, b""), [Unreadable], "{request} {head}");
    }
}

#[test]
fn a_reply_that_is_fetched_later_is_read() {
    let fetched = br#"{"id":"resp_1","object":"response","output":[{"type":"function_call","call_id":"1","name":"ls","arguments":"{}"}]}"#;
    let given = ToolEvent::Given { tool: "ls".into(), input: crate::json::object! {} };
    assert_eq!(replied("GET /v1/responses/resp_1", "200 OK", fetched), [called(), given]);
}

#[test]
fn a_conversation_is_harmless_unless_a_model_answers_in_it() {
    let post = |reply: &str| replied("POST /v1/conversations", "200 OK", reply.as_bytes());
    assert_eq!(post(r#"{"id":"conv_1","object":"conversation"}"#), []);
    assert_eq!(post(r#"{"object":"conversation.response","outputs":[]}"#), [Unreadable]);
    assert_eq!(post("data: {}\n\n"), [Unreadable]);
}

#[test]
fn errors_and_harmless_requests_are_not_read() {
    for (request, head) in [
        (MODEL_CALL, "500 Oops"),
        ("POST /api/generate", "404 Not Found"),
        ("POST /v1/messages/count_tokens", "200 OK"),
        ("POST /v1beta/models/m:embedContent", "200 OK"),
        ("POST /v1/audio/speech", "200 OK"),
        ("GET /v1/models", "200 OK"),
        ("POST /v1/responses/compact", "200 OK"),
        ("POST /v1beta/cachedContents", "200 OK"),
        ("POST /api/show", "200 OK"),
        ("POST /api/event_logging/batch", "200 OK"),
    ] {
        assert_eq!(replied(request, head, CALL), [], "{request} {head}");
    }
}

#[test]
fn a_client_that_hangs_up_is_no_gap_and_the_upstream_is_let_go() {
    let mut exchange = Exchange::start(MODEL_CALL);
    exchange.events();
    write!(exchange.server, "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{{\"content").unwrap();
    read_through(&mut exchange.client, "{\"content");
    exchange.client.shutdown(Shutdown::Both).unwrap();
    exchange.server.read_to_end(&mut Vec::new()).unwrap();
    assert!(exchange.ours.stop().seen.failures.is_empty());
    assert_eq!(exchange.events.iter().count(), 0);
}

#[test]
fn stopping_does_not_wait_for_an_open_connection() {
    let mut exchange = Exchange::start(MODEL_CALL);
    assert_eq!(exchange.ours.stop().relays[0].traffic().requests, 1);
    assert_eq!(exchange.client.read(&mut [0]).unwrap(), 0);
}
