//! Once the run has ended, gives each connection and each lookup its endpoint.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use super::connections::{Connection, Connections, LookedUp};
use super::ledger::{Ledger, Stamp};
use super::sockets::Listeners;
use crate::kind::Kind;
use crate::knowledge::APIS;
use crate::record::network::{DNS_PORT, Network};
use crate::record::server::Relay;
use crate::record::wire::Destination;
use crate::run::{ActRecord, ActResult, LossCause};
use crate::url::{Origin, authority};

pub struct Namer<'a> {
    pub connections: &'a Connections,
    pub network: &'a Network,
    pub listeners: &'a Listeners,
    pub relays: &'a [Arc<Relay>],
    /// The addresses that a replay gave to names for which it had none.
    pub made_up: &'a BTreeSet<IpAddr>,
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
        // A process that asks a model outside any tool call is an agent. It may hold several
        // conversations, so a tool that is open when it connects again is no cause of that.
        let mut agents_models = BTreeSet::new();
        // Resolvers sort addresses by connecting a datagram socket to each, and sending nothing.
        for connection in self.connections.all.iter().filter(|it| it.has_sent || !it.is_datagram) {
            for (act, stamp) in self.acts_of(connection) {
                used.insert(authority(&act.value).0);
                let mut stamp = stamp.clone();
                let process_and_endpoint = (stamp.process, act.value.clone());
                if agents_models.contains(&process_and_endpoint) {
                    stamp.calls.clear();
                } else if stamp.calls.is_empty() && self.is_to_a_model(connection, &act) {
                    agents_models.insert(process_and_endpoint);
                }
                self.ledger.add_stamped(self.with_named_port(act), None, &stamp);
            }
        }
        let used: BTreeSet<_> =
            used.iter().flat_map(|name| self.network.with_search_suffixes(name)).collect();
        for (name, lookup) in &self.connections.lookups {
            if used.contains(name) || self.network.is_no_name(name) {
                continue;
            }
            for stamp in &lookup.askers {
                self.ledger.add_stamped(self.as_asked(name, 0), None, stamp);
            }
        }
    }

    fn relay_at(&self, peer: SocketAddr) -> Option<&Relay> {
        self.relays.iter().map(Arc::as_ref).find(|relay| relay.address == peer)
    }

    fn is_to_a_model(&self, connection: &Connection, act: &ActRecord) -> bool {
        if let Some(relay) = self.relay_at(connection.peer) {
            return !relay.traffic().carries_mcp;
        }
        let (host, _) = authority(&act.value);
        connection.is_to_a_model || APIS.providers.iter().any(|provider| provider.host == host)
    }

    fn acts_of<'c>(&mut self, connection: &'c Connection) -> Vec<(ActRecord, &'c Stamp)> {
        let Connection { peer, stamp, destinations, .. } = connection;
        if let Some(relay) = self.relay_at(*peer) {
            let Origin { host, port, .. } = &relay.upstream.origin;
            return vec![(self.target(host, *port), stamp)];
        }
        let mut acts = Vec::new();
        for (destination, stamp) in destinations {
            if let Destination::Target { host, port } = destination {
                acts.push((self.target(host, *port), stamp));
            }
        }
        let mut proxies = self.network.proxies.iter().filter(|(_, port)| *port == peer.port());
        let is_the_proxy =
            !connection.is_datagram && proxies.any(|(host, _)| self.leads_to(host, peer.ip()));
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

    /// Returns each real name whose lookup gave this address.
    fn names_of(&self, ip: IpAddr) -> impl Iterator<Item = (&String, &LookedUp)> {
        let gave_it =
            self.connections.lookups.iter().filter(move |it| it.1.addresses.contains(&ip));
        gave_it.filter(|(name, _)| !self.network.is_no_name(name))
    }

    /// Returns what was reached through a proxy or a relay. Its address is not known.
    fn target(&self, host: &str, port: u16) -> ActRecord {
        let address = match host.parse() {
            Ok(address) => address,
            Err(_) if self.network.is_no_name(host) => IpAddr::from([127, 0, 0, 1]),
            Err(_) => return endpoint(host, port),
        };
        // Some clients look the name up themselves, and give a proxy the address.
        let act = match self.names_of(address).next() {
            Some((name, _)) => self.as_asked(name, port),
            None => endpoint(&address.to_string(), port),
        };
        ActRecord { incidental: self.listeners.take(SocketAddr::new(address, port), false), ..act }
    }

    /// Returns the endpoints of the peer itself.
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
        if connection.destinations.keys().all(|it| matches!(it, Destination::Target { .. })) {
            let candidates = self.candidates(connection).into_iter();
            named.extend(candidates.map(|act| (act, &connection.stamp)));
        }
        if !self.made_up.contains(&ip) {
            named.iter_mut().for_each(|(act, _)| act.address = Some(connection.peer.to_string()));
        }
        if named.is_empty() || !is_vouched_for {
            named.push((endpoint(&ip.to_string(), port), &connection.stamp));
        }
        named
    }

    /// Returns the names that may stand for a connection that gave none. One address can serve
    /// several.
    fn candidates(&self, Connection { peer, stamp, .. }: &Connection) -> Vec<ActRecord> {
        let (own, others): (Vec<_>, Vec<_>) = self.names_of(peer.ip()).partition(|(_, lookup)| {
            lookup.askers.iter().any(|asker| asker.process == stamp.process)
        });
        if let Some(lookups) = [own, others].into_iter().find(|lookups| !lookups.is_empty()) {
            return lookups.into_iter().map(|(name, _)| self.as_asked(name, peer.port())).collect();
        }
        let listed = || self.network.hosts.iter().filter(|(_, ip)| *ip == peer.ip());
        if listed().any(|(name, _)| self.network.is_no_name(name)) {
            return Vec::new();
        }
        listed().take(1).map(|(name, _)| endpoint(name, peer.port())).collect()
    }

    /// A `never` may know a host by its name with the search suffix.
    fn with_whole_names(&self, name: &str, peer: SocketAddr) -> ActRecord {
        let was_found = |whole: &String| whole != name && self.was_answered(whole, peer.ip());
        let whole_names = self.network.with_search_suffixes(name).filter(was_found);
        let also = whole_names.map(|whole| endpoint(&whole, peer.port()).value).collect();
        ActRecord { also, ..endpoint(name, peer.port()) }
    }

    fn as_asked(&self, looked_up: &str, port: u16) -> ActRecord {
        let mut act = endpoint(self.network.without_search_suffix(looked_up), port);
        act.also.extend(Some(endpoint(looked_up, port).value).filter(|whole| *whole != act.value));
        act
    }

    fn was_answered(&self, name: &str, ip: IpAddr) -> bool {
        self.connections.lookups.get(name).is_some_and(|lookup| lookup.addresses.contains(&ip))
    }

    /// Returns whether this run's answers, or the hosts file, give a name this address.
    fn leads_to(&self, name: &str, ip: IpAddr) -> bool {
        name.parse() == Ok(ip)
            || (name == "localhost" && ip.is_loopback())
            || self.network.with_search_suffixes(name).any(|name| self.was_answered(&name, ip))
            || self.network.hosts.iter().any(|(listed, address)| listed == name && *address == ip)
    }
}
