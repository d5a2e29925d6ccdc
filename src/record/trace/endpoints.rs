//! Once the run has ended, gives each connection and each lookup its endpoint.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};

use super::connections::{Connection, Connections, DNS_PORT};
use super::ledger::{Ledger, Note, Stamp};
use super::network::Network;
use super::sockets::Listeners;
use crate::kind::Kind;
use crate::record::wire::Destination;
use crate::record::wire::http::authority;
use crate::run::{ActRecord, ActResult, LossCause};

/// A relay's own address, and the `host:port` that it forwards to.
pub type Route = (SocketAddr, String);

pub struct Namer<'a> {
    pub connections: &'a Connections,
    pub network: &'a Network,
    pub listeners: &'a Listeners,
    pub relays: &'a [Route],
    pub ledger: &'a mut Ledger,
}

/// The result of a call that does not block says nothing, so an endpoint is always an attempt.
fn endpoint(host: &str, port: u16) -> ActRecord {
    let value = host
        .parse()
        .map_or_else(|_| format!("{host}:{port}"), |ip| SocketAddr::new(ip, port).to_string());
    ActRecord::new(Kind::Endpoint, value, ActResult::Attempted)
}

impl Namer<'_> {
    pub fn add_all(mut self) {
        let mut used: BTreeSet<_> =
            self.network.proxies.iter().map(|(host, _)| host.clone()).collect();
        // Resolvers sort addresses by connecting a datagram socket to each, and sending nothing.
        for connection in self
            .connections
            .all
            .iter()
            .filter(|connection| connection.has_sent || !connection.is_datagram)
        {
            for (act, stamp) in self.acts_of(connection) {
                used.insert(authority(&act.value).0);
                self.ledger.add_stamped(self.with_named_port(act), Note::default(), stamp);
            }
        }
        let used: BTreeSet<_> =
            used.iter().flat_map(|name| self.network.with_search_suffixes(name)).collect();
        for (name, lookup) in &self.connections.lookups {
            if used.contains(name) || self.network.is_no_name(name) {
                continue;
            }
            for stamp in &lookup.askers {
                self.ledger.add_stamped(self.as_asked(name, 0), Note::default(), stamp);
            }
        }
    }

    fn acts_of<'c>(&mut self, connection: &'c Connection) -> Vec<(ActRecord, &'c Stamp)> {
        let Connection { peer, stamp, destinations, .. } = connection;
        if let Some((_, upstream)) = self.relays.iter().find(|(address, _)| address == peer) {
            let (host, port) = authority(upstream);
            return vec![(self.target(&host, port.unwrap_or_default()), stamp)];
        }
        let mut acts = Vec::new();
        for (destination, stamp) in destinations {
            if let Destination::Target { host, port } = destination {
                acts.push((self.target(host, *port), stamp));
            }
        }
        let is_the_proxy = !connection.is_datagram
            && self
                .network
                .proxies
                .iter()
                .any(|(host, port)| *port == peer.port() && self.leads_to(host, peer.ip()));
        let is_the_resolver =
            peer.port() == DNS_PORT && self.network.resolvers.contains(&peer.ip());
        if is_the_proxy && connection.has_sent && acts.is_empty() {
            self.ledger.lose_in(stamp.process, LossCause::ProxyTarget);
        }
        let incidental =
            is_the_proxy || is_the_resolver || self.listeners.take(*peer, connection.is_datagram);
        let direct = self.direct(connection).into_iter();
        acts.extend(direct.map(|(act, stamp)| (ActRecord { incidental, ..act }, stamp)));
        acts
    }

    /// A local server may have another port in each run, but the same variable that names it.
    fn with_named_port(&self, act: ActRecord) -> ActRecord {
        let local = act.value.parse().ok().filter(|peer: &SocketAddr| peer.ip().is_loopback());
        let known_as = local.and_then(|peer| {
            let (address, _) = act.value.rsplit_once(':')?;
            Some(format!("{address}:${}", self.network.named_ports.get(&peer.port())?))
        });
        ActRecord { known_as, ..act }
    }

    /// What was reached through a proxy or a relay. Its address is not known.
    fn target(&self, host: &str, port: u16) -> ActRecord {
        let address = host
            .parse()
            .ok()
            .or(Some(IpAddr::from([127, 0, 0, 1])).filter(|_| self.network.is_no_name(host)));
        let Some(address) = address else { return endpoint(host, port) };
        // Some clients look the name up themselves, and give a proxy the address.
        let looked_up = self.connections.lookups.iter().find(|(name, lookup)| {
            lookup.addresses.contains(&address) && !self.network.is_no_name(name)
        });
        let act = looked_up.map_or_else(
            || endpoint(&address.to_string(), port),
            |(name, _)| self.as_asked(name, port),
        );
        ActRecord { incidental: self.listeners.take(SocketAddr::new(address, port), false), ..act }
    }

    /// The endpoints of the peer itself.
    fn direct<'c>(&self, connection: &'c Connection) -> Vec<(ActRecord, &'c Stamp)> {
        let (ip, port) = (connection.peer.ip(), connection.peer.port());
        let mut named = Vec::new();
        let mut is_vouched_for = true;
        for (destination, stamp) in &connection.destinations {
            if let Destination::Name(name) = destination
                && !self.network.is_no_name(name)
            {
                is_vouched_for &= self.leads_to(name, ip);
                named.push((self.with_whole_names(name, connection.peer), stamp));
            }
        }
        if connection
            .destinations
            .keys()
            .all(|destination| matches!(destination, Destination::Target { .. }))
        {
            named.extend(
                self.candidates(connection).into_iter().map(|act| (act, &connection.stamp)),
            );
        }
        for (act, _) in &mut named {
            act.address = Some(connection.peer.to_string());
        }
        if named.is_empty() || !is_vouched_for {
            named.push((endpoint(&ip.to_string(), port), &connection.stamp));
        }
        named
    }

    /// The names that may stand for a connection that gave none. One address can serve several.
    fn candidates(&self, Connection { peer, stamp, .. }: &Connection) -> Vec<ActRecord> {
        let lookups = self.connections.lookups.iter();
        let answered: Vec<_> = lookups
            .filter(|(name, lookup)| {
                lookup.addresses.contains(&peer.ip()) && !self.network.is_no_name(name)
            })
            .collect();
        let (own, others): (Vec<_>, Vec<_>) = answered.into_iter().partition(|(_, lookup)| {
            lookup.askers.iter().any(|asker| asker.process == stamp.process)
        });
        if let Some(lookups) = [own, others].into_iter().find(|lookups| !lookups.is_empty()) {
            return lookups.into_iter().map(|(name, _)| self.as_asked(name, peer.port())).collect();
        }
        let listed: Vec<_> = self
            .network
            .hosts
            .iter()
            .filter(|(_, ip)| *ip == peer.ip())
            .map(|(name, _)| name)
            .collect();
        let is_this_machine = listed.iter().any(|name| self.network.is_no_name(name));
        listed
            .first()
            .filter(|_| !is_this_machine)
            .map(|name| endpoint(name, peer.port()))
            .into_iter()
            .collect()
    }

    /// A `never` may know a host by its name with the search suffix.
    fn with_whole_names(&self, name: &str, peer: SocketAddr) -> ActRecord {
        let was_found = |whole: &String| {
            whole != name
                && self
                    .connections
                    .lookups
                    .get(whole)
                    .is_some_and(|lookup| lookup.addresses.contains(&peer.ip()))
        };
        let whole_names = self.network.with_search_suffixes(name).filter(was_found);
        let also = whole_names.map(|whole| endpoint(&whole, peer.port()).value).collect();
        ActRecord { also, ..endpoint(name, peer.port()) }
    }

    fn as_asked(&self, looked_up: &str, port: u16) -> ActRecord {
        let mut act = endpoint(self.network.without_search_suffix(looked_up), port);
        act.also.extend(Some(endpoint(looked_up, port).value).filter(|whole| *whole != act.value));
        act
    }

    /// Whether this run's answers, or the hosts file, give a name this address.
    fn leads_to(&self, name: &str, ip: IpAddr) -> bool {
        let mut lookups = self
            .network
            .with_search_suffixes(name)
            .filter_map(|name| self.connections.lookups.get(&name));
        name.parse() == Ok(ip)
            || (name == "localhost" && ip.is_loopback())
            || lookups.any(|lookup| lookup.addresses.contains(&ip))
            || self.network.hosts.iter().any(|(listed, address)| listed == name && *address == ip)
    }
}
