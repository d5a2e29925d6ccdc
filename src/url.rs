//! The server that a URL names.

use std::fmt::{self, Display};
use std::net::IpAddr;

/// A URL's scheme, host and port.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Origin {
    pub is_tls: bool,
    /// In lower case. An IPv6 address has no brackets.
    pub host: String,
    pub port: u16,
}

impl Origin {
    /// Returns `None` for any URL but one of HTTP or HTTPS.
    pub fn of(url: &str) -> Option<Self> {
        let (scheme, rest) = url.trim().split_once("://")?;
        let is_tls = scheme.eq_ignore_ascii_case("https");
        (is_tls || scheme.eq_ignore_ascii_case("http")).then(|| Self::at(is_tls, rest))
    }

    /// `rest` is what follows a URL's `://`.
    pub fn at(is_tls: bool, rest: &str) -> Self {
        let (host, port) = authority(rest);
        Self { is_tls, host, port: port.unwrap_or(if is_tls { 443 } else { 80 }) }
    }

    pub fn scheme(&self) -> &'static str {
        if self.is_tls { "https" } else { "http" }
    }

    /// Returns its host as it stands in front of a port.
    pub fn bracketed_host(&self) -> String {
        if self.host.contains(':') { format!("[{}]", self.host) } else { self.host.clone() }
    }

    /// Returns `host:port`.
    pub fn endpoint(&self) -> String {
        format!("{}:{}", self.bracketed_host(), self.port)
    }

    /// Returns its host, with its port unless that is the scheme's own.
    pub fn authority(&self) -> String {
        if self.port == usual_port(self.scheme()) { self.bracketed_host() } else { self.endpoint() }
    }
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}://{}", self.scheme(), self.authority())
    }
}

pub fn usual_port(scheme: &str) -> u16 {
    match &scheme.to_ascii_lowercase()[..] {
        "https" | "wss" => 443,
        "ftp" => 21,
        socks if socks.starts_with("socks") => 1080,
        _ => 80,
    }
}

/// Splits what follows a URL's `://` into its server, without credentials, and the rest.
pub fn split_server(rest: &str) -> (&str, &str) {
    let (server, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    (server.rsplit('@').next().unwrap_or_default(), tail)
}

/// Returns the host and the port in what follows a URL's `://`.
pub fn authority(rest: &str) -> (String, Option<u16>) {
    let (server, _) = split_server(rest);
    let (host, port) = match server.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, port.parse().ok()),
        _ => (server, None),
    };
    (host.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase(), port)
}

pub fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|it| it.to_canonical().is_loopback())
}

/// Returns whether a host is this one, or is under a pattern such as `*.example.com`.
pub fn host_matches(pattern: &str, host: &str) -> bool {
    pattern.strip_prefix('*').map_or(pattern == host, |ending| host.ends_with(ending))
}
