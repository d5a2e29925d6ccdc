//! Decides where each call of a run under a cassette leads: to our server, to where it was bound, or
//! nowhere. `neighbours` says who holds a socket on this machine.

mod neighbours;

use std::collections::HashMap;
use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::path::Path;
use std::sync::Arc;

use rustix::io::Errno;

pub use self::neighbours::Mark;
use self::neighbours::{Holder, Neighbours};
use super::event::{Attempt, Channel, Event, Found, IpAttempt, Outsider, UnixAddress, Way};
use super::network::DNS_PORT;
use super::scope::Scope;
use super::server::{Arrival, Caller, Server, Stores, Trust};
use super::trace::TraceBuilder;
use crate::knowledge::{NETWORK, starts_with_any};
use crate::path::short_name;
use crate::url::Origin;

pub struct Fence<'a> {
    server: &'a Server,
    scope: &'a Scope,
    stores: Stores,
    /// Whom each process would have trusted.
    trusts: HashMap<u32, Arc<Trust>>,
    neighbours: Neighbours,
    /// Where each socket was sent. A program may repeat its `connect`, to learn how that went.
    doors: HashMap<(Channel, SocketAddr), SocketAddr>,
    /// The same for datagrams, by their peer, and by whether their program passes through.
    datagram_doors: HashMap<(SocketAddr, bool), SocketAddr>,
}

impl<'a> Fence<'a> {
    /// `before` marks what the `before` line has started, if there is one.
    pub fn new(server: &'a Server, scope: &'a Scope, stores: Stores, before: Option<Mark>) -> Self {
        let (trusts, doors, datagram_doors) = Default::default();
        let neighbours = Neighbours::new(before);
        Self { server, scope, stores, trusts, neighbours, doors, datagram_doors }
    }

    pub fn is_offline(&self) -> bool {
        self.scope.is_replay
    }

    pub fn follow(&mut self, pid: u32, event: &Event) {
        match event {
            Event::Forked { child } => {
                let inherited = self.trusts.get(&pid).cloned();
                self.trusts.extend(inherited.map(|trust| (*child, trust)));
            }
            Event::Ended { .. } => drop(self.trusts.remove(&pid)),
            _ => {}
        }
    }

    pub fn variables_for(
        &mut self,
        pid: u32,
        own: &[(OsString, OsString)],
    ) -> Vec<(OsString, OsString)> {
        // If its files cannot be written, the program refuses our certificates, which is reported.
        let Ok((trust, variables)) = self.stores.equip(own, Path::new(&format!("/proc/{pid}/cwd")))
        else {
            return Vec::new();
        };
        self.trusts.insert(pid, trust);
        variables
    }

    pub fn route(&mut self, pid: u32, attempt: Attempt, trace: &mut TraceBuilder) -> Way {
        let is_a_stream = matches!(attempt, Attempt::Ip(IpAttempt { is_datagram: false, .. }));
        if !self.scope.is_replay && !is_a_stream {
            return Way::Untouched;
        }
        let programs = trace.programs_behind(pid);
        let passes = programs.iter().any(|program| self.scope.passed.has_file(program));
        match attempt {
            Attempt::Ip(ip) if ip.is_datagram => self.datagram(ip, passes, trace),
            Attempt::Ip(ip) => {
                let program = programs.last().map_or("", |path| short_name(path)).to_owned();
                self.stream(pid, program, passes, ip, trace)
            }
            _ if passes => Way::Untouched,
            Attempt::Unix(address) => self.unix_socket(address, trace),
            Attempt::Process(outsider) => self.process(outsider),
            // The tracer has lost sight there, which is a gap of its own.
            Attempt::Unknown => Way::Refused(Errno::PERM),
        }
    }

    fn stream(
        &mut self,
        pid: u32,
        program: String,
        passes: bool,
        IpAttempt { peer: named, socket, .. }: IpAttempt,
        trace: &TraceBuilder,
    ) -> Way {
        if let Some(door) = socket.and_then(|socket| self.doors.get(&(socket, named))) {
            return Way::Redirected(*door);
        }
        let (peer, scope) = (canonical(named), self.scope);
        let (names, relay) = (trace.names_of(peer.ip()), self.server.relay_at(peer));
        let is_local = is_of_this_machine(peer.ip());
        let is_for_dns = scope.is_replay && peer.port() == DNS_PORT;
        if relay.is_none() {
            let is_the_runs =
                is_local && (trace.listens_at(peer) || self.neighbours.is_befores_listener(peer));
            if is_the_runs || (!is_for_dns && self.passes(peer, &names, passes)) {
                return Way::Untouched;
            }
            if scope.is_replay && !is_for_dns && self.takes_no_connection(peer, &names, is_local) {
                return Way::Fails(Errno::CONNREFUSED);
            }
        }
        let Some((socket, trust)) = socket.zip(self.trusts.get(&pid).cloned()) else {
            self.note_obstacle(peer, &names, "could not be redirected");
            return if scope.is_replay { Way::Refused(Errno::CONNREFUSED) } else { Way::Untouched };
        };
        let caller = Caller { pid, socket, program, passes, trust };
        let is_remote = !is_local || !names.is_empty();
        let arrival = Arrival { caller, peer, name: names.first().cloned(), is_remote, relay };
        match self.server.open_door(arrival, named) {
            Ok(door) => Way::Redirected(*self.doors.entry((socket, named)).or_insert(door)),
            Err(error) => Way::Fails(Errno::from_io_error(&error).unwrap_or(Errno::CONNREFUSED)),
        }
    }

    /// Returns whether all that a peer may stand for passes through. Where only some of it does, as
    /// at a proxy, the server decides by what the client asks for.
    fn passes(&self, peer: SocketAddr, names: &[String], is_by_program: bool) -> bool {
        let (scope, port) = (self.scope, Some(peer.port()));
        let address = peer.ip().to_string();
        let is_a_proxy = scope.network.has_a_proxy_at(peer.port());
        // Where the lookup was not seen, a model's host has only its port to give it away.
        let may_be_a_models = is_a_proxy || (names.is_empty() && peer.port() == 443);
        if may_be_a_models || scope.is_a_models(&address, port) {
            return false;
        }
        let is_listed = is_by_program || scope.passed.has_host(&address, port);
        if names.is_empty() {
            return is_listed;
        }
        names.iter().all(|name| scope.passes(name, port, is_listed))
    }

    /// Returns whether a connection would have failed: as it did when it was recorded, or since it is
    /// bound for a port of this machine at which nothing listens.
    fn takes_no_connection(&self, peer: SocketAddr, names: &[String], is_local: bool) -> bool {
        if is_local && names.is_empty() {
            return !self.scope.expects_http_at(peer.port()) && !neighbours::has_listener(peer);
        }
        self.scope.unreachable.contains(&peer)
    }

    fn datagram(&mut self, attempt: IpAttempt, passes: bool, trace: &TraceBuilder) -> Way {
        let (named, peer) = (attempt.peer, canonical(attempt.peer));
        let (names, is_for_dns) = (trace.names_of(peer.ip()), peer.port() == DNS_PORT);
        if is_of_this_machine(peer.ip()) {
            match self.neighbours.holder_of_datagram_port(peer) {
                Holder::Ours => return Way::Untouched,
                Holder::Nobody if !is_for_dns && names.is_empty() => return Way::Untouched,
                Holder::Nobody | Holder::Stranger => {}
            }
        }
        if !is_for_dns && self.passes(peer, &names, passes) {
            return Way::Untouched;
        }
        // Connecting sends nothing, and resolvers do it to sort addresses.
        if attempt.socket.is_some() && (is_for_dns || !attempt.sends) {
            if let Some(door) = self.datagram_doors.get(&(named, passes)) {
                return Way::Redirected(*door);
            }
            let entry = self.entry_for(peer, &names);
            if let Ok(door) = self.server.open_datagram_door(named, passes, entry) {
                self.datagram_doors.insert((named, passes), door);
                return Way::Redirected(door);
            }
        }
        if attempt.sends {
            self.note_obstacle(peer, &names, "was sent a datagram");
        }
        Way::Refused(Errno::NETUNREACH)
    }

    fn unix_socket(&mut self, address: &UnixAddress, trace: &TraceBuilder) -> Way {
        let (names, holder) = match address {
            UnixAddress::Path(location) if location.found == Found::Nothing => {
                return Way::Fails(Errno::NOENT);
            }
            UnixAddress::Path(location) => {
                let holder = if location.is_private() || trace.has_made(&location.real) {
                    Holder::Ours
                } else {
                    self.neighbours.holder_of_file(&location.real)
                };
                (vec![location.named.clone(), location.real.clone()], holder)
            }
            UnixAddress::Abstract(name) => {
                (vec![format!("@{name}")], self.neighbours.holder_of_name(name))
            }
        };
        let is_in = |starts| names.iter().any(|name| starts_with_any(starts, name));
        let roots = trace.roots();
        let is_listed = |name: &String| {
            self.scope.passed.has_file(name) || self.scope.passed.has_file(&roots.stored(name))
        };
        match holder {
            Holder::Ours => Way::Untouched,
            Holder::Nobody => Way::Fails(Errno::CONNREFUSED),
            _ if is_in(&NETWORK.probed_sockets) => Way::Refused(Errno::CONNREFUSED),
            _ if is_in(&NETWORK.user_directories) || names.iter().any(is_listed) => Way::Untouched,
            Holder::Stranger => {
                self.server.obstacles().add(roots.stored(&names[0]), "is a socket outside the run");
                Way::Refused(Errno::CONNREFUSED)
            }
        }
    }

    fn process(&self, Outsider { pid, program }: &Outsider) -> Way {
        let is_befores = pid.is_some_and(|pid| self.neighbours.is_befores(pid));
        if is_befores || self.scope.passed.has_file(program) {
            return Way::Untouched;
        }
        let entry = if pid.is_some() { short_name(program) } else { "*" };
        self.server.obstacles().add(entry.to_owned(), "is a process outside the run");
        Way::Refused(Errno::PERM)
    }

    fn note_obstacle(&self, peer: SocketAddr, names: &[String], why: &'static str) {
        self.server.obstacles().add(self.entry_for(peer, names), why);
    }

    fn entry_for(&self, peer: SocketAddr, names: &[String]) -> String {
        let host = names.first().cloned().unwrap_or_else(|| peer.ip().to_string());
        self.scope.entry_for(&Origin { is_tls: false, host, port: peer.port() })
    }
}

/// Returns the peer that the kernel takes an address for.
fn canonical(peer: SocketAddr) -> SocketAddr {
    match peer.ip().to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => (Ipv4Addr::LOCALHOST, peer.port()).into(),
        IpAddr::V4(address) => (address, peer.port()).into(),
        IpAddr::V6(_) => peer,
    }
}

fn is_of_this_machine(address: IpAddr) -> bool {
    let is_shared = address.is_multicast() || address == Ipv4Addr::BROADCAST;
    address.is_loopback() || (!is_shared && UdpSocket::bind((address, 0)).is_ok())
}
