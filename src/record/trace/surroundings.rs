//! What the trace knows so far of the run's programs, sockets and names.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use super::TraceBuilder;
use crate::cassette::TextRoots;

impl TraceBuilder {
    /// Returns each path of the programs that led to a process. Its own program comes last.
    pub fn programs_behind(&mut self, pid: u32) -> Vec<String> {
        self.catch_up();
        self.ledger.turn_to(pid);
        let lineage = self.ledger.current_lineage();
        let paths = lineage.iter().flat_map(|process| {
            process.script.iter().chain([&process.program]).chain(&process.known_as)
        });
        paths.cloned().collect()
    }

    /// Returns whether the run listens at an address of this machine.
    pub fn listens_at(&self, peer: SocketAddr) -> bool {
        let any = SocketAddr::from((Ipv4Addr::UNSPECIFIED, peer.port()));
        self.listeners.take(peer, false) || self.listeners.take(any, false)
    }

    pub fn has_made(&self, path: &str) -> bool {
        self.origins.made(path).is_some()
    }

    pub fn roots(&self) -> &TextRoots {
        &self.text_roots
    }

    /// Returns the names that a lookup, or the hosts file, gave this address.
    pub fn names_of(&self, address: IpAddr) -> Vec<String> {
        let looked_up = self.connections.lookups.iter();
        let looked_up = looked_up.filter(|(_, lookup)| lookup.addresses.contains(&address));
        let mut names = Vec::from_iter(looked_up.map(|(name, _)| name.clone()));
        let listed = || self.network.hosts.iter().filter(|(_, listed)| *listed == address);
        // A file that has `localhost` there says nothing of its other names.
        if !listed().any(|(name, _)| self.network.is_no_name(name)) {
            names.extend(listed().map(|(name, _)| name.clone()));
        }
        names.retain(|name| !self.network.is_no_name(name));
        names
    }

    /// Returns the addresses of each name that was looked up. A name that the resolver extended is
    /// there in both spellings, since the next machine may extend it otherwise.
    pub fn lookups(&self) -> BTreeMap<String, BTreeSet<IpAddr>> {
        let mut lookups = BTreeMap::<_, BTreeSet<_>>::new();
        for (whole, lookup) in &self.connections.lookups {
            let short = self.network.without_search_suffix(whole);
            let found_as = if lookup.addresses.is_empty() { short } else { whole };
            for name in [short, found_as] {
                lookups.entry(name.to_owned()).or_default().extend(&lookup.addresses);
            }
        }
        lookups.retain(|name, _| !self.network.is_no_name(name));
        lookups
    }
}
