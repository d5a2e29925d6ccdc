//! DNS queries and answers.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use simple_dns::rdata::RData;
use simple_dns::{Packet, QTYPE, TYPE};

use super::host_name;

/// A name that was asked for, with the addresses that it got, at the end of any CNAME chain.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lookup {
    pub name: String,
    pub addresses: Vec<IpAddr>,
}

/// Returns what one query or answer says. Asking for an address's name reaches no host of the
/// agent's choice.
pub fn lookups(message: &[u8]) -> Vec<Lookup> {
    let Ok(packet) = Packet::parse(message) else { return Vec::new() };
    let addresses = packet.answers.iter().filter_map(|answer| match &answer.rdata {
        RData::A(record) => Some(IpAddr::from(Ipv4Addr::from(record.address))),
        RData::AAAA(record) => Some(IpAddr::from(Ipv6Addr::from(record.address))),
        _ => None,
    });
    let addresses: Vec<_> = addresses.collect();
    let mut lookups = Vec::new();
    for question in &packet.questions {
        let name = host_name(&question.qname.as_bytes().collect::<Vec<_>>().join(&b'.'));
        let is_reverse = question.qtype == QTYPE::TYPE(TYPE::PTR) && name.ends_with(".arpa");
        if !is_reverse && !name.is_empty() {
            lookups.push(Lookup { name, addresses: addresses.clone() });
        }
    }
    lookups
}

/// One direction of DNS over TCP, where each message follows its length in two bytes.
#[derive(Default)]
pub struct DnsStream {
    unfinished: Vec<u8>,
}

impl DnsStream {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Lookup> {
        self.unfinished.extend(bytes);
        let (mut found, mut rest) = (Vec::new(), &self.unfinished[..]);
        while let Some((length, after)) = rest.split_first_chunk()
            && let Some((message, after)) =
                after.split_at_checked(u16::from_be_bytes(*length).into())
        {
            found.extend(lookups(message));
            rest = after;
        }
        self.unfinished = rest.to_vec();
        found
    }
}
