//! Endpoints compare as addresses, however they are written.

use std::collections::BTreeSet;
use std::net::SocketAddr;

/// Returns the address and port in `1.2.3.4:443` or `[::1]:443`. An IPv4 address in IPv6 form is
/// IPv4.
pub fn parse_endpoint(text: &str) -> Option<SocketAddr> {
    let endpoint: SocketAddr = text.parse().ok()?;
    Some(SocketAddr::new(endpoint.ip().to_canonical(), endpoint.port()))
}

/// Returns the name and port in `api.example.com:443`, if it is no address.
pub fn parse_named_endpoint(text: &str) -> Option<(&str, u16)> {
    let (name, port) = text.rsplit_once(':')?;
    if parse_endpoint(text).is_some() { None } else { Some((name, port.parse().ok()?)) }
}

/// Ports such that an address known on one of them is known on all.
#[derive(Debug, Clone, Default)]
pub struct EquivalentPorts(pub BTreeSet<u16>);

impl EquivalentPorts {
    /// Returns the endpoint on each equivalent port, highest last; nothing if its own port is not
    /// one.
    pub fn spellings(&self, endpoint: &str) -> impl Iterator<Item = String> {
        let endpoint = parse_endpoint(endpoint).filter(|known| self.0.contains(&known.port()));
        self.0
            .iter()
            .filter_map(move |&port| Some(SocketAddr::new(endpoint?.ip(), port).to_string()))
    }
}

/// Returns whether it is a loopback address with a variable for its port: `127.0.0.1:$API_URL`.
pub fn has_named_port(value: &str) -> bool {
    let port_zero =
        value.split_once(":$").and_then(|(address, _)| parse_endpoint(&format!("{address}:0")));
    port_zero.is_some_and(|endpoint| endpoint.ip().is_loopback())
}
