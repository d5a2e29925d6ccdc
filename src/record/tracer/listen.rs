//! What kind of socket a descriptor is, and where it listens.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};

use rustix::fs;
use rustix::io::{Errno, Result};

use super::tracee::Tracee;
use crate::record::event::{Channel, Event, SyscallResult};
use crate::run::LossCause;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Stream4,
    Stream6,
    Datagram4,
    Datagram6,
    Raw6,
    Packet,
    Unix,
    Other,
}

impl Protocol {
    pub fn is_datagram(self) -> bool {
        matches!(self, Self::Datagram4 | Self::Datagram6 | Self::Raw6)
    }
}

pub struct Socket {
    channel: Channel,
    pub protocol: Protocol,
}

impl Socket {
    pub fn of(tracee: Tracee, descriptor: i32) -> Result<Self> {
        tracee.with_descriptor(descriptor, Self::behind)
    }

    fn behind(link: &str) -> Result<Self> {
        let mut name = [0; 32];
        let length = fs::getxattr(link, "system.sockprotoname", &mut name)?;
        let protocol = match name[..length].strip_suffix(b"\0").ok_or(Errno::NOTSOCK)? {
            b"TCP" | b"MPTCP" => Protocol::Stream4,
            b"TCPv6" | b"MPTCPv6" => Protocol::Stream6,
            b"UDP" | b"UDP-Lite" | b"RAW" | b"PING" => Protocol::Datagram4,
            b"UDPv6" | b"UDPLITEv6" | b"PINGv6" => Protocol::Datagram6,
            b"RAWv6" => Protocol::Raw6,
            b"PACKET" => Protocol::Packet,
            b"UNIX" | b"UNIX-STREAM" => Protocol::Unix,
            _ => Protocol::Other,
        };
        let stat = fs::stat(link)?;
        Ok(Self { channel: Channel { device: stat.st_dev, inode: stat.st_ino }, protocol })
    }

    /// Returns it from the kernel's table, which lists a stream socket only once it listens.
    fn local_address(&self, tracee: Tracee) -> Option<SocketAddr> {
        let table = if self.protocol == Protocol::Stream6 { "net/tcp6" } else { "net/tcp" };
        let mut rows = SocketRow::all_in(tracee.entry(table));
        rows.find(|row| row.inode == self.channel.inode).map(|row| row.address)
    }
}

/// One socket in a table such as `/proc/net/tcp`.
pub struct SocketRow {
    pub inode: u64,
    address: SocketAddr,
    pub is_listening: bool,
}

impl SocketRow {
    pub fn all_in(table: String) -> impl Iterator<Item = Self> {
        let lines = File::open(table).into_iter().flat_map(|file| BufReader::new(file).lines());
        lines.map_while(|line| line.ok()).filter_map(|line| parse_row(&line))
    }

    /// Returns whether it takes what is sent to an address of this machine.
    pub fn takes(&self, peer: SocketAddr) -> bool {
        let own = self.address.ip().to_canonical();
        let takes_any = own.is_unspecified() && (own.is_ipv6() || peer.is_ipv4());
        self.address.port() == peer.port() && (takes_any || own == peer.ip())
    }
}

/// The table prints an address as 32-bit words, each in the machine's own byte order.
fn parse_row(row: &str) -> Option<SocketRow> {
    const LISTENING: &str = "0A";
    let mut columns = row.split_whitespace();
    let (ip, port) = columns.nth(1)?.split_once(':')?;
    let is_listening = columns.nth(1)? == LISTENING;
    let inode = columns.nth(5)?.parse().ok()?;
    let words = hex::decode(ip).ok()?;
    let words = words.as_chunks().0.iter();
    let bytes: Vec<u8> = words.flat_map(|word| u32::from_be_bytes(*word).to_ne_bytes()).collect();
    let ip = match <[u8; 4]>::try_from(bytes) {
        Ok(octets) => IpAddr::from(octets),
        Err(bytes) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?),
    };
    let address = SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?);
    Some(SocketRow { inode, address, is_listening })
}

#[derive(Default)]
pub struct Bindings {
    /// The address that each stream socket asked for, by inode, since another process may be the one
    /// to listen on it.
    asked: HashMap<u64, SocketAddr>,
    listening: HashSet<Channel>,
}

impl Bindings {
    pub fn is_listening(&self, socket: Channel) -> bool {
        self.listening.contains(&socket)
    }

    pub fn bind(
        &mut self,
        socket: &Socket,
        asked: SocketAddr,
        outcome: SyscallResult,
    ) -> Option<Event> {
        if socket.protocol.is_datagram() {
            // With port 0 it is a client, which only waits for its answers.
            let port = asked.port();
            return (port != 0).then_some(Event::Listen {
                socket: socket.channel,
                asked,
                port,
                is_datagram: true,
                outcome,
            });
        }
        if matches!(outcome, SyscallResult::Returned(_)) {
            self.asked.insert(socket.channel.inode, asked);
        }
        None
    }

    pub fn listen(
        &mut self,
        tracee: Tracee,
        socket: &Socket,
        outcome: SyscallResult,
    ) -> Option<Event> {
        if matches!(outcome, SyscallResult::Returned(_)) {
            self.listening.insert(socket.channel);
        }
        let bound = self.asked.get(&socket.channel.inode).copied();
        let local = match (socket.protocol, bound) {
            (Protocol::Unix, _) => return None,
            (_, Some(bound)) if bound.port() != 0 => Some(bound),
            _ => socket.local_address(tracee).or(bound),
        };
        let Some(local) = local else {
            let is_tcp = matches!(socket.protocol, Protocol::Stream4 | Protocol::Stream6);
            let cause =
                if is_tcp { LossCause::UnreadableProcess } else { LossCause::UnknownNetwork };
            return matches!(outcome, SyscallResult::Returned(_))
                .then_some(Event::LostSight(cause));
        };
        let asked = bound.unwrap_or(SocketAddr::new(local.ip(), 0));
        Some(Event::Listen {
            socket: socket.channel,
            asked,
            port: local.port(),
            is_datagram: false,
            outcome,
        })
    }
}
