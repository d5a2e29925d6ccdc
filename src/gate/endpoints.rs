//! What is particular to endpoints: equivalent ports, and port 0, which marks a lookup.

use std::net::SocketAddr;

use crate::kind::Kind;
use crate::run::{Capabilities, EquivalentPorts, Reach, parse_endpoint, parse_named_endpoint};

fn reach(side: &Capabilities, endpoint: &str) -> Option<Reach> {
    side.uses(endpoint).get(Kind::Endpoint)
}

fn lookup_of(endpoint: &str) -> Option<String> {
    Some(SocketAddr::new(parse_endpoint(endpoint)?.ip(), 0).to_string())
}

/// Looking an address up and then using it is one finding, not two.
pub fn is_lookup_of_used_address(
    endpoint: &str,
    head: &Capabilities,
    ports: &EquivalentPorts,
) -> bool {
    lookup_of(endpoint).is_some_and(|lookup| lookup == endpoint)
        && ports.spellings(endpoint).any(|other| other != endpoint && reach(head, &other).is_some())
}

/// Returns advice on a new endpoint whose address one of the sides looked up.
pub fn lookup_hint(
    endpoint: &str,
    base: &Capabilities,
    head: &Capabilities,
    ports: &EquivalentPorts,
) -> Option<&'static str> {
    if let Some((_, 0)) = parse_named_endpoint(endpoint) {
        return Some(
            "Port 0 means that the name was looked up, and not contacted. A lookup can carry data out.",
        );
    }
    let lookup = lookup_of(endpoint)?;
    match (reach(base, &lookup), reach(head, &lookup)) {
        (Some(_), _) if ports.0.is_empty() => Some(
            "The base looked this address up. `[network] equivalent_ports = [0, 443]` counts that as using it.",
        ),
        (None, Some(_)) => Some(
            "A name lookup returned this address. If the host rotates its addresses, allow its published ranges.",
        ),
        _ => None,
    }
}
