//! Turns listening, and connecting to a Unix socket, into acts.

use std::collections::{HashMap, HashSet};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use super::ledger::Stamp;
use super::{TraceBuilder, result_of};
use crate::kind::Kind;
use crate::record::event::{Channel, SyscallResult, UnixAddress};
use crate::record::network::{NSCD_SOCKETS, RESOLVED_SOCKET};
use crate::run::{ActRecord, ActResult};

pub struct Listening {
    pub asked: SocketAddr,
    pub port: u16,
    pub is_datagram: bool,
    pub outcome: SyscallResult,
}

/// Where the run itself listens. A connection to one of these stays inside the run.
#[derive(Default)]
pub struct Listeners {
    /// Each address with its real port, and whether it is for datagrams.
    addresses: HashSet<(SocketAddr, bool)>,
    abstract_names: HashSet<String>,
    chosen_ports: HashSet<u16>,
    /// Datagram sockets that are bound, and have neither connected nor received. A client may bind too.
    undecided: HashMap<Channel, Vec<(Listening, Stamp)>>,
}

impl Listeners {
    pub fn is_undecided(&self, socket: Channel) -> bool {
        self.undecided.contains_key(&socket)
    }

    /// Once it is connected, a socket takes datagrams from its peer alone.
    pub fn note_client(&mut self, socket: Channel) {
        self.undecided.remove(&socket);
    }

    pub fn has_abstract(&self, name: &str) -> bool {
        self.abstract_names.contains(name)
    }

    /// Returns whether one of them takes this connection. It may have been tried before they were
    /// ready.
    pub fn take(&self, peer: SocketAddr, is_datagram: bool) -> bool {
        let is_local = peer.ip().is_loopback() || peer.ip().is_unspecified();
        self.addresses.iter().any(|&(own, takes_datagrams)| {
            let takes_address =
                own.ip().to_canonical() == peer.ip() || (own.ip().is_unspecified() && is_local);
            takes_datagrams == is_datagram && own.port() == peer.port() && takes_address
        })
    }
}

impl TraceBuilder {
    pub(super) fn unix_contact(
        &mut self,
        address: &UnixAddress,
        socket: Option<Channel>,
        outcome: SyscallResult,
    ) {
        let is_pending = outcome == SyscallResult::Failed(libc::EAGAIN);
        let result = if is_pending { ActResult::Attempted } else { result_of(outcome) };
        match address {
            UnixAddress::Abstract(name) => {
                self.ledger.add(ActRecord::new(Kind::Socket, format!("@{name}"), result), None)
            }
            UnixAddress::Path(location) => {
                let is_resolved = location.named == RESOLVED_SOCKET;
                if let Some(socket) = socket
                    && is_resolved
                {
                    self.connections.open_to_resolved(socket);
                }
                let is_the_resolver = (is_resolved || NSCD_SOCKETS.contains(&&location.named[..]))
                    && !self.origins.has_changed(&location.named);
                let incidental = is_the_resolver || self.origins.made(&location.real).is_some();
                let act = ActRecord { incidental, ..self.act_at(Kind::Socket, location, result) };
                self.add_on_file(act, &location.real);
            }
        }
    }

    pub(super) fn listen(&mut self, socket: Channel, listening: Listening) {
        let stamp = self.ledger.stamp();
        if listening.is_datagram {
            self.listeners.undecided.entry(socket).or_default().push((listening, stamp));
        } else {
            self.add_listener(listening, &stamp);
        }
    }

    /// Takes one undecided socket for a listener, or else all of them.
    pub(super) fn settle_listeners(&mut self, only: Option<Channel>) {
        let is_meant = |socket: &Channel| only.is_none_or(|only| only == *socket);
        let settled = self.listeners.undecided.extract_if(|socket, _| is_meant(socket));
        for (listening, stamp) in Vec::from_iter(settled.flat_map(|(_, binds)| binds)) {
            self.add_listener(listening, &stamp);
        }
    }

    fn add_listener(&mut self, listening: Listening, stamp: &Stamp) {
        let Listening { mut asked, port, is_datagram, outcome } = listening;
        let result = result_of(outcome);
        if result == ActResult::Done {
            self.listeners.addresses.insert((SocketAddr::new(asked.ip(), port), is_datagram));
        }
        // A server may ask on one address for the port that the kernel chose on another.
        if asked.port() == 0 {
            self.listeners.chosen_ports.insert(port);
        }
        if self.listeners.chosen_ports.contains(&port) {
            asked = SocketAddr::new(asked.ip(), 0);
        }
        let mut act = ActRecord::new(Kind::Listen, asked.to_string(), result);
        if asked.ip() == Ipv6Addr::UNSPECIFIED {
            // Such a socket usually takes IPv4 too.
            act.also.push(SocketAddr::from((Ipv4Addr::UNSPECIFIED, asked.port())).to_string());
        }
        self.ledger.add_stamped(act, None, stamp);
    }

    pub(super) fn listen_abstract(&mut self, name: &str, outcome: SyscallResult) {
        let act = ActRecord::new(Kind::Listen, format!("@{name}"), result_of(outcome));
        if act.result == ActResult::Done {
            self.listeners.abstract_names.insert(act.value.clone());
        }
        self.ledger.add(act, None);
    }
}
