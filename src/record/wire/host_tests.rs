//! The readers of host names, on whole messages, and on any split or damage of them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::Config;

use super::dns::{DnsStream, Lookup};
use super::samples::seeded;
use super::varlink::VarlinkReader;
use super::{Destination, DestinationReader};

fn counted(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_be_bytes(), bytes].concat()
}

/// Returns a ClientHello in three records, with a large extension before the name.
fn hello() -> Vec<u8> {
    let name = counted(&counted(&[&[0][..], &counted(b"API.Example.com")].concat()));
    let extensions = [&[0x0a, 0x0a][..], &counted(&[7; 1500]), &[0, 0], &name].concat();
    let body = [&[3, 3][..], &[9; 32], &[0], &counted(&[0x13, 1]), &[1, 0], &counted(&extensions)]
        .concat();
    let message = [&[1, 0][..], &counted(&body)].concat();
    message.chunks(600).flat_map(|record| [&[0x16, 3, 1][..], &counted(record)].concat()).collect()
}

fn destinations() -> Vec<(Vec<u8>, Vec<Destination>)> {
    let name = |name: &str| Destination::Name(name.to_owned());
    let target = |host: &str, port| Destination::Target { host: host.to_owned(), port };
    let long = "x".repeat(3000);
    let decoy = "GET http://decoy/ HTTP/1.1\r\n\r\n";
    let kept_alive = format!(
        "POST http://u:p@a.test/{long} HTTP/1.1\r\nHost: other\r\nContent-Length: {0}\r\n\r\n{decoy}\
         PUT http://b.test:81/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n{0:x}\r\n{decoy}\r\n0\r\n\r\n\
         CONNECT [::1]:8443 HTTP/1.1\r\n\r\n",
        decoy.len()
    );
    vec![
        (hello(), vec![name("api.example.com")]),
        (
            format!("GET /?u=http://x HTTP/1.1\r\nCookie: {long}\r\nhOST: A.test.:8080\r\n\r\n")
                .into(),
            vec![name("a.test")],
        ),
        (
            [kept_alive.into_bytes(), hello()].concat(),
            vec![target("a.test", 80), target("b.test", 81), target("::1", 8443)],
        ),
        (
            b"\x05\x01\x02\x01\x01u\x01p\x05\x01\x00\x03\x06a.test\x01\xbb".into(),
            vec![target("a.test", 443)],
        ),
        (b"SSH-2.0-OpenSSH\r\nHost: a\r\n".into(), Vec::new()),
    ]
}

/// Returns a query, and its answer by way of a CNAME, as they go over TCP.
fn dns() -> Vec<u8> {
    let question = b"\x01A\x04test\x00\x00\x01\x00\x01";
    let alias = b"\xc0\x0c\x00\x05\x00\x01\x00\x00\x00\x09\x00\x03\x01b\x00";
    let address = b"\x01b\x00\x00\x01\x00\x01\x00\x00\x00\x09\x00\x04\xc0\x00\x02\x07";
    let query = [&b"\x00\x07\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00"[..], question].concat();
    let answer =
        [&b"\x00\x07\x81\x80\x00\x01\x00\x02\x00\x00\x00\x00"[..], question, alias, address]
            .concat();
    [counted(&query), counted(&answer)].concat()
}

const VARLINK: &[u8] =
    b"{\"method\":\"io.systemd.Resolve.ResolveHostname\",\"parameters\":{\"name\":\"A.test\"}}\0\
    {\"parameters\":{\"addresses\":[{\"family\":2,\"address\":[192,0,2,7]}],\"name\":\"b\"}}\0";

/// Returns what each reader makes of bytes that are cut at these places.
fn read(bytes: &[u8], cuts: &[Index]) -> (Vec<Destination>, Vec<Lookup>, Vec<Lookup>) {
    let mut ends: Vec<_> =
        cuts.iter().map(|cut| cut.index(bytes.len())).chain([0, bytes.len()]).collect();
    ends.sort_unstable();
    let pieces = || ends.windows(2).map(|pair| &bytes[pair[0]..pair[1]]);
    let (mut destination, mut dns, mut varlink) =
        (DestinationReader::default(), DnsStream::default(), VarlinkReader::default());
    (
        pieces().flat_map(|piece| destination.feed(piece)).collect(),
        pieces().flat_map(|piece| dns.feed(piece)).collect(),
        pieces().flat_map(|piece| varlink.feed(piece)).collect(),
    )
}

#[test]
fn each_protocol_gives_its_names() {
    for (bytes, expected) in destinations() {
        assert_eq!(read(&bytes, &[]).0, expected);
    }
    let lookups = [Vec::new(), vec![[192, 0, 2, 7].into()]]
        .map(|addresses| Lookup { name: "a.test".to_owned(), addresses });
    assert_eq!(read(&dns(), &[]).1, lookups);
    assert_eq!(read(VARLINK, &[]).2, lookups);
}

fn messages() -> impl Strategy<Value = Vec<u8>> {
    let all: Vec<_> =
        destinations().into_iter().map(|(bytes, _)| bytes).chain([dns(), VARLINK.into()]).collect();
    vec(select(all), 1..3).prop_map(|joined| joined.concat())
}

proptest! {
    #![proptest_config(Config { cases: 800, ..seeded() })]

    #[test]
    fn no_split_changes_the_result_and_no_damage_panics(
        mut bytes in messages(),
        damage in vec((any::<Index>(), any::<u8>()), 0..4),
        cuts in vec(any::<Index>(), 0..30),
    ) {
        for (place, byte) in damage {
            *place.get_mut(&mut bytes) = byte;
        }
        prop_assert_eq!(read(&bytes, &cuts), read(&bytes, &[]));
    }
}
