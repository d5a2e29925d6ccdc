//! The patterns of `endpoints` and `listens`: a name, a wildcard, an address or a range, with ports.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnet::{IpNet, Ipv4Net};

use crate::diagnostic::{Code, Problem, problem};
use crate::run::{EquivalentPorts, parse_endpoint, parse_named_endpoint};

pub type Ports = Vec<RangeInclusive<u16>>;

#[derive(Debug, Clone)]
pub struct EndpointPattern {
    pub hosts: Hosts,
    /// None means any.
    pub ports: Ports,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Hosts {
    Range(IpNet),
    Name(String),
    /// Every name that ends so: in a dot and a domain, or in nothing.
    Under(String),
}

impl EndpointPattern {
    /// `ports` are the rule's, and apply unless the text has its own.
    pub fn new(text: &str, ports: &Ports) -> Result<Self, Problem> {
        let (hosts, port) = match (parse_endpoint(text), range(text)?) {
            (Some(endpoint), _) => (Hosts::Range(endpoint.ip().into()), Some(endpoint.port())),
            (None, Some(range)) => (Hosts::Range(range), None),
            (None, None) => {
                let (name, port) = parse_named_endpoint(text)
                    .map_or((text, None), |(name, port)| (name, Some(port)));
                (names(name, text)?, port)
            }
        };
        let Some(port) = port else { return Ok(Self { hosts, ports: ports.clone() }) };
        if !ports.is_empty() && !ports.iter().any(|range| range.contains(&port)) {
            return Err(problem!(BadEndpoint, "`{text}` has a port that the rule's `ports` lacks")
                .help("Give the port in one place only."));
        }
        Ok(Self { hosts, ports: vec![port..=port] })
    }

    pub fn is_by_name(&self) -> bool {
        !matches!(self.hosts, Hosts::Range(_))
    }

    /// Returns whether anyone could register a name that it matches, as under `*.com` or
    /// `*.github.io`.
    pub fn is_open_to_all(&self) -> bool {
        let Hosts::Under(ending) = &self.hosts else { return false };
        let any_name = format!("any{ending}");
        ending.is_empty()
            || psl::suffix(any_name.as_bytes()).is_some_and(|suffix| {
                suffix.is_known() && suffix.as_bytes().len() + 1 >= ending.len()
            })
    }

    fn has_port(&self, port: u16) -> bool {
        self.ports.is_empty() || self.ports.iter().any(|range| range.contains(&port))
    }

    /// With `takes_lookups`, a name that was only looked up matches whatever the ports.
    pub fn matches(&self, value: &str, equivalent: &EquivalentPorts, takes_lookups: bool) -> bool {
        if let Hosts::Range(range) = &self.hosts {
            let Some(endpoint) =
                parse_endpoint(value).filter(|endpoint| range.contains(&endpoint.ip()))
            else {
                return false;
            };
            return self.has_port(endpoint.port())
                || (equivalent.0.contains(&endpoint.port())
                    && equivalent.0.iter().any(|&port| self.has_port(port)));
        }
        parse_named_endpoint(value).is_some_and(|(name, port)| {
            self.hosts.hold(&Hosts::Name(name.to_owned()))
                && (self.has_port(port) || (port == 0 && takes_lookups))
        })
    }

    /// Returns whether some endpoint matches both.
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.hosts.hold(&other.hosts) || other.hosts.hold(&self.hosts))
            && self.shares_a_port(other)
    }

    pub fn shares_a_port(&self, other: &Self) -> bool {
        let starts_in =
            |one: &Self, other: &Self| one.ports.iter().any(|ports| other.has_port(*ports.start()));
        self.ports.is_empty() || starts_in(self, other) || starts_in(other, self)
    }

    /// Returns whether it matches everything that `inner` does.
    pub fn contains(&self, inner: &Self) -> bool {
        let is_within = |ports: &RangeInclusive<u16>| {
            self.ports.iter().any(|own| own.contains(ports.start()) && own.contains(ports.end()))
        };
        self.hosts.hold(&inner.hosts)
            && (self.ports.is_empty()
                || (!inner.ports.is_empty() && inner.ports.iter().all(is_within)))
    }
}

impl Hosts {
    fn hold(&self, inner: &Self) -> bool {
        match (self, inner) {
            (Self::Range(range), Self::Range(inner)) => range.contains(inner),
            (Self::Under(ending), Self::Name(inner) | Self::Under(inner)) => {
                inner.ends_with(ending)
            }
            _ => self == inner,
        }
    }
}

fn range(text: &str) -> Result<Option<IpNet>, Problem> {
    let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let Ok(range) = bare.parse::<IpAddr>().map(IpNet::from).or_else(|_| text.parse::<IpNet>())
    else {
        return Ok(None);
    };
    if range != range.trunc() {
        let message = format!("the range `{text}` has bits set beyond its prefix length");
        let help = format!(
            "Write `{}` for the range, or `{}` for the one address.",
            range.trunc(),
            range.addr()
        );
        return Err(Problem::new(Code::BadEndpoint, message).help(help));
    }
    let as_ipv4 = match (range.addr().to_canonical(), range.prefix_len().checked_sub(96)) {
        (IpAddr::V4(address), Some(length)) => Ipv4Net::new(address, length).ok(),
        _ => None,
    };
    Ok(Some(as_ipv4.map_or(range, IpNet::V4)))
}

/// `text` is the whole pattern, for messages.
fn names(name: &str, text: &str) -> Result<Hosts, Problem> {
    let name = name.strip_suffix('.').unwrap_or(name).to_ascii_lowercase();
    if name == "*" {
        return Ok(Hosts::Under(String::new()));
    }
    let domain = name.strip_prefix("*.").unwrap_or(&name);
    let is_label = |label: &str| {
        !label.is_empty()
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let is_an_address = !domain.contains(char::is_alphabetic)
        || (text.matches(':').count() > 1 && !text.contains("://"));
    let unusable = |fault: &str| problem!(HostName, "`{text}` {fault}");
    if is_an_address {
        Err(problem!(BadEndpoint, "`{text}` is not a name, an address or a CIDR range"))
    } else if domain == "localhost" {
        Err(unusable("is recorded as its address").help("Write `127.0.0.1` and `::1`."))
    } else if !domain.split('.').all(is_label) {
        Err(unusable(if domain.is_ascii() {
            "is not a host name"
        } else {
            "is not in ASCII; write its `xn--` form"
        }))
    } else if domain == name {
        Ok(Hosts::Name(name))
    } else {
        Ok(Hosts::Under(format!(".{domain}")))
    }
}
