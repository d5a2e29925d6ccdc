//! Follows each connection for as long as its bytes can name a host.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr};

use super::ledger::Stamp;
use crate::record::event::{Channel, Direction};
use crate::record::network::DNS_PORT;
use crate::record::wire::dns::{self, DnsStream, Lookup};
use crate::record::wire::varlink::VarlinkReader;
use crate::record::wire::{Destination, DestinationReader};

pub struct Connection {
    pub peer: SocketAddr,
    pub is_datagram: bool,
    pub has_sent: bool,
    pub stamp: Stamp,
    /// Whether the server saw a call to a model on it.
    pub is_to_a_model: bool,
    /// Where its bytes said that it is bound, each with who first said so.
    pub destinations: BTreeMap<Destination, Stamp>,
}

/// All that the run learned of one name, as it went over the wire.
#[derive(Default)]
pub struct LookedUp {
    pub addresses: BTreeSet<IpAddr>,
    /// The first time that each process asked.
    pub askers: Vec<Stamp>,
}

enum Reader {
    Destination(DestinationReader),
    DnsDatagrams,
    DnsStreams {
        sent: DnsStream,
        received: DnsStream,
    },
    Varlink(VarlinkReader),
    /// Datagrams, of which it only matters that one was sent.
    Datagrams,
}

struct Socket {
    connection: Option<usize>,
    reader: Reader,
}

#[derive(Default)]
pub struct Connections {
    pub all: Vec<Connection>,
    pub lookups: BTreeMap<String, LookedUp>,
    sockets: HashMap<Channel, Socket>,
}

impl Connections {
    /// A datagram socket can be turned from one peer to the next.
    pub fn open(
        &mut self,
        socket: Option<Channel>,
        peer: SocketAddr,
        is_datagram: bool,
        has_sent: bool,
        stamp: Stamp,
    ) {
        let peer = SocketAddr::new(peer.ip().to_canonical(), peer.port());
        let known = socket.and_then(|socket| self.sockets.get(&socket));
        if let Some(same) =
            known.and_then(|known| known.connection).filter(|&index| self.all[index].peer == peer)
        {
            self.all[same].has_sent |= has_sent;
            return;
        }
        let has_asked_dns = known.is_some_and(|known| matches!(known.reader, Reader::DnsDatagrams));
        let reader = match (peer.port() == DNS_PORT || has_asked_dns, is_datagram) {
            (true, true) => Reader::DnsDatagrams,
            (true, false) => {
                Reader::DnsStreams { sent: DnsStream::default(), received: DnsStream::default() }
            }
            (false, true) => Reader::Datagrams,
            (false, false) => Reader::Destination(DestinationReader::default()),
        };
        let (connection, destinations) = (Some(self.all.len()), BTreeMap::new());
        self.sockets.extend(socket.map(|socket| (socket, Socket { connection, reader })));
        let is_to_a_model = false;
        self.all.push(Connection {
            peer,
            is_datagram,
            has_sent,
            stamp,
            is_to_a_model,
            destinations,
        });
    }

    pub fn on(&mut self, socket: Channel) -> Option<&mut Connection> {
        Some(&mut self.all[self.sockets.get(&socket)?.connection?])
    }

    pub fn open_to_resolved(&mut self, socket: Channel) {
        let reader = Reader::Varlink(VarlinkReader::default());
        self.sockets.insert(socket, Socket { connection: None, reader });
    }

    /// Returns whether these bytes matter, or `None` if it is no connection of ours.
    pub fn wants(&self, channel: Channel, direction: Direction) -> Option<bool> {
        let socket = self.sockets.get(&channel)?;
        let has_sent = socket.connection.is_some_and(|index| self.all[index].has_sent);
        Some(match &socket.reader {
            Reader::Destination(reader) => direction == Direction::Sent && !reader.has_ended(),
            Reader::Datagrams => direction == Direction::Sent && !has_sent,
            Reader::DnsDatagrams | Reader::DnsStreams { .. } | Reader::Varlink(_) => true,
        })
    }

    pub fn feed(&mut self, channel: Channel, direction: Direction, bytes: &[u8], stamp: &Stamp) {
        let Some(Socket { connection, reader }) = self.sockets.get_mut(&channel) else { return };
        let sent_on = if direction == Direction::Sent { *connection } else { None };
        let mut connection = sent_on.map(|index| &mut self.all[index]);
        if let Some(connection) = &mut connection {
            connection.has_sent = true;
        }
        let lookups = match (reader, connection) {
            (Reader::Destination(reader), Some(connection)) => {
                for destination in reader.feed(bytes) {
                    connection.destinations.entry(destination).or_insert_with(|| stamp.clone());
                }
                return;
            }
            (Reader::DnsDatagrams, _) => dns::lookups(bytes),
            (Reader::DnsStreams { sent, .. }, Some(_)) => sent.feed(bytes),
            (Reader::DnsStreams { received, .. }, None) => received.feed(bytes),
            (Reader::Varlink(reader), _) => reader.feed(bytes),
            (Reader::Destination(_) | Reader::Datagrams, _) => return,
        };
        for Lookup { name, addresses } in lookups {
            let known = self.lookups.entry(name).or_default();
            // A query can carry records too, and those are the agent's own word.
            if direction == Direction::Received {
                known.addresses.extend(addresses.iter().map(IpAddr::to_canonical));
            }
            if known.askers.iter().all(|asker| asker.process != stamp.process) {
                known.askers.push(stamp.clone());
            }
        }
    }
}
