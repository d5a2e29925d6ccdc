//! Answers a replay's DNS from its cassette. Only a name that passes through is really looked up.

use std::collections::BTreeSet;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UdpSocket;

use super::audience::Audience;
use super::stream::Stream;
use crate::digest::Digest;
use crate::record::wire::dns::lookups;

const SECONDS_TO_LIVE: u32 = 60;
const LONGEST_MESSAGE: usize = 4096;
/// So many addresses fit the 512 bytes that any client takes.
const MOST_ADDRESSES: usize = 8;
const FORWARDING_LIMIT: Duration = Duration::from_secs(5);

/// `server` is the resolver that the client meant to ask.
pub async fn serve_datagrams(
    socket: UdpSocket,
    server: SocketAddr,
    program_passes: bool,
    audience: Audience,
) -> io::Result<()> {
    let (socket, mut buffer) = (Arc::new(socket), [0; LONGEST_MESSAGE]);
    loop {
        let (length, client) = socket.recv_from(&mut buffer).await?;
        let (query, socket, audience) =
            (buffer[..length].to_vec(), socket.clone(), audience.clone());
        tokio::spawn(async move {
            if let Some(answer) = answer(&query, server, program_passes, &audience).await {
                // The client may have given up.
                let _ = socket.send_to(&answer, client).await;
            }
        });
    }
}

pub async fn serve_stream(
    mut client: Stream,
    server: SocketAddr,
    program_passes: bool,
    audience: Audience,
) {
    while let Ok(length) = client.read_u16().await
        && let mut query = vec![0; length.into()]
        && client.read_exact(&mut query).await.is_ok()
        && let Some(answer) = answer(&query, server, program_passes, &audience).await
    {
        // The next read fails too.
        let _ =
            client.write_all(&[&(answer.len() as u16).to_be_bytes(), &answer[..]].concat()).await;
    }
}

async fn answer(
    query: &[u8],
    server: SocketAddr,
    program_passes: bool,
    audience: &Audience,
) -> Option<Vec<u8>> {
    let name = lookups(query).pop().map(|lookup| lookup.name);
    let passes = name.as_ref().is_some_and(|it| audience.scope().passes(it, None, program_passes));
    if passes && let Ok(answer) = forward(query, server).await {
        return Some(answer);
    }
    let asked = Packet::parse(query).ok()?;
    let mut reply = Packet::new_reply(asked.id());
    reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
    let addresses = match &name {
        Some(name) if !passes => addresses_of(name, audience),
        _ => BTreeSet::new(),
    };
    if addresses.is_empty() {
        *reply.rcode_mut() = if passes { RCODE::ServerFailure } else { RCODE::NameError };
    }
    let question = asked.questions.first()?;
    let records = addresses.into_iter().filter_map(|address| match (address, question.qtype) {
        (IpAddr::V4(address), QTYPE::TYPE(TYPE::A)) => Some(RData::A(address.into())),
        (IpAddr::V6(address), QTYPE::TYPE(TYPE::AAAA)) => Some(RData::AAAA(address.into())),
        _ => None,
    });
    let record =
        |data| ResourceRecord::new(question.qname.clone(), CLASS::IN, SECONDS_TO_LIVE, data);
    reply.answers = records.take(MOST_ADDRESSES).map(record).collect();
    reply.questions.push(question.clone());
    reply.build_bytes_vec_compressed().ok()
}

async fn forward(query: &[u8], server: SocketAddr) -> io::Result<Vec<u8>> {
    let any = if server.is_ipv4() {
        IpAddr::from(Ipv4Addr::UNSPECIFIED)
    } else {
        Ipv6Addr::UNSPECIFIED.into()
    };
    let socket = UdpSocket::bind((any, 0)).await?;
    socket.connect(server).await?;
    socket.send(query).await?;
    let mut answer = Vec::with_capacity(LONGEST_MESSAGE);
    tokio::time::timeout(FORWARDING_LIMIT, socket.recv_buf(&mut answer)).await??;
    Ok(answer)
}

/// Returns the recorded addresses of a name, or else one that is made up. None means no such name.
fn addresses_of(name: &str, audience: &Audience) -> BTreeSet<IpAddr> {
    let scope = audience.scope();
    let short = scope.network.without_search_suffix(name);
    if let Some(recorded) = scope.dns.get(name) {
        return recorded.clone();
    }
    if scope.network.is_no_name(name) {
        return [Ipv4Addr::LOCALHOST.into()].into();
    }
    // The resolver has extended a whole name, and will next try it as it is.
    if short != name && short.contains('.') && !scope.knows_name(name) {
        return BTreeSet::new();
    }
    if let Some(recorded) = scope.dns.get(short) {
        return recorded.clone();
    }
    // 198.18.0.0/15 is kept for tests, and leads nowhere.
    let [high, middle, low, ..] = Digest::of(short.as_bytes()).0;
    let address = IpAddr::from([198, 18 + high % 2, middle, low.clamp(1, 254)]);
    let mut seen = audience.seen();
    seen.made_up.insert(address);
    if !scope.knows_name(name) && !scope.knows_name(short) {
        seen.unrecorded_names.insert(short.to_owned());
    }
    [address].into()
}
