//! The hosts that an export allows, and the `hosts` format, which is a list of them.

use std::collections::BTreeMap;
use std::net::IpAddr;

use super::{Agreed, Format, Remarks};
use crate::config::{Effect, EndpointPattern, Hosts};
use crate::diagnostic::{Problem, problem};
use crate::kind::{Kind, RuleKey};
use crate::policy::Standing;
use crate::run::{has_named_port, parse_endpoint, parse_named_endpoint};

/// A longer range of ports is not spelled out.
const MAX_PORTS: usize = 32;
/// What a list that needs a port has for a rule that names none.
const HTTPS: u16 = 443;

/// Each entry, as it is written and as it matches.
pub type Allowed = BTreeMap<String, EndpointPattern>;

pub fn allowed(format: Format, agreed: Agreed, remarks: &mut Remarks) -> Result<Allowed, Problem> {
    refuse_bare_addresses(agreed)?;
    let mut wanted = Vec::new();
    for used in agreed.done(Kind::Endpoint) {
        match exactly(used.value) {
            Ok(endpoint) => wanted.push((used.value, endpoint)),
            Err(why) => remarks.refuse(Kind::Endpoint, used.value, why),
        }
    }
    for (_, rule, pattern) in agreed.patterns(Effect::Allow, RuleKey::Endpoints) {
        if !rule.conditions.is_empty() {
            remarks.widened.insert(format!("{}: every program may connect", pattern.text));
        }
        match pattern.endpoint() {
            Some(endpoint) => wanted.push((&pattern.text, endpoint.clone())),
            None => remarks.refuse(Kind::Endpoint, &pattern.text, NAMED_PORT),
        }
    }
    let mut allowed = Allowed::new();
    for (text, endpoint) in wanted {
        match entries(format, text, &endpoint, remarks) {
            Ok(entries) => allowed.extend(entries.into_iter().flat_map(with_localhost)),
            Err(why) => remarks.refuse(Kind::Endpoint, text, why),
        }
    }
    Ok(allowed)
}

/// A lock has `localhost` as its address, and a proxy is asked for the name.
fn with_localhost((entry, endpoint): (String, EndpointPattern)) -> Vec<(String, EndpointPattern)> {
    let port = ["127.0.0.1", "[::1]"].iter().find_map(|address| entry.strip_prefix(address));
    let by_name = port
        .filter(|port| port.is_empty() || port.starts_with(':'))
        .map(|port| format!("localhost{port}"));
    by_name.into_iter().chain([entry]).map(|entry| (entry, endpoint.clone())).collect()
}

/// An address is no stand-in for a name, since the name will lead elsewhere tomorrow.
fn refuse_bare_addresses(agreed: Agreed) -> Result<(), Problem> {
    let endpoints = || agreed.done(Kind::Endpoint).map(|used| used.value);
    let is_unexplained = |value: &&str| {
        parse_endpoint(value).is_some_and(|address| !address.ip().is_loopback())
            && agreed.standing(Kind::Endpoint, value) != Standing::Allowed
    };
    match endpoints().find(is_unexplained) {
        Some(address) if !endpoints().any(|value| parse_named_endpoint(value).is_some()) => {
            Err(problem!(
                NoHostNames,
                "{} has addresses, such as {address}, and no names",
                agreed.lock_name
            ))
        }
        _ => Ok(()),
    }
}

const NAMED_PORT: &str = "its port is a variable's";

/// Returns the pattern of one value of a lock, which is never a wildcard or a range.
fn exactly(value: &str) -> Result<EndpointPattern, &'static str> {
    if has_named_port(value) {
        return Err(NAMED_PORT);
    }
    let endpoint = EndpointPattern::new(value, &Vec::new()).ok();
    let endpoint =
        endpoint.filter(|endpoint| !value.contains(['*', '/']) && !endpoint.ports.is_empty());
    match endpoint {
        Some(endpoint) if endpoint.ports == [0..=0] => Err("it was only looked up"),
        Some(endpoint) => Ok(endpoint),
        None => Err("it is no host and port"),
    }
}

fn entries(
    format: Format,
    text: &str,
    endpoint: &EndpointPattern,
    remarks: &mut Remarks,
) -> Result<Allowed, &'static str> {
    let host = spell_host(&endpoint.hosts)?;
    let address = single_address(&endpoint.hosts);
    match (format, address) {
        (Format::Hosts, Some(address)) if address.is_loopback() => {
            remarks
                .not_enforced
                .insert(format!("endpoint {text}: a firewall leaves loopback alone"));
            return Ok(Allowed::new());
        }
        (Format::Hosts, Some(IpAddr::V6(_))) => {
            return Err("the list has no way to write an IPv6 address");
        }
        (Format::SandboxRuntime, None) if !has_two_labels(&host) => {
            return Err("srt takes no name without a dot");
        }
        (Format::SandboxRuntime, Some(address)) if is_exempt_from_proxy(address) => {
            remarks.refused.insert(format!(
                "endpoint {text}, unless the agent serves it itself, or you clear NO_PROXY inside the sandbox"
            ));
        }
        _ => {}
    }
    let ports = match (few_ports(endpoint), format) {
        (Some(ports), _) => ports,
        (None, Format::SandboxRuntime) => {
            if !endpoint.ports.is_empty() {
                remarks.widened.insert(format!("{host}: on every port, for a rule's long range"));
            }
            return Ok([(host, EndpointPattern { ports: Vec::new(), ..endpoint.clone() })].into());
        }
        (None, Format::Hosts) if endpoint.ports.is_empty() => {
            remarks
                .refused
                .insert(format!("endpoint {text}, on any port but {HTTPS}: give its rule `ports`"));
            vec![HTTPS]
        }
        (None, Format::Hosts) => return Err("its rule has too many ports to list"),
    };
    let on = |port| {
        (format!("{host}:{port}"), EndpointPattern { ports: vec![port..=port], ..endpoint.clone() })
    };
    Ok(ports.into_iter().map(on).collect())
}

/// Returns a name, `*.` and a domain, or one address.
pub fn spell_host(hosts: &Hosts) -> Result<String, &'static str> {
    match (hosts, single_address(hosts)) {
        (_, Some(IpAddr::V6(address))) => Ok(format!("[{address}]")),
        (_, Some(address)) => Ok(address.to_string()),
        (Hosts::Range(_), None) => Err("the format has no ranges of addresses"),
        (Hosts::Under(ending), _) if ending.is_empty() => Err("the format cannot allow every host"),
        (Hosts::Under(ending), _) => Ok(format!("*{ending}")),
        (Hosts::Name(name), _) => Ok(name.clone()),
    }
}

fn single_address(hosts: &Hosts) -> Option<IpAddr> {
    let Hosts::Range(range) = hosts else { return None };
    (range.prefix_len() == range.max_prefix_len()).then(|| range.addr())
}

pub fn has_two_labels(host: &str) -> bool {
    host.starts_with('[') || host.trim_start_matches("*.").contains('.')
}

/// `srt` tells clients to reach these directly, and inside it no direct way leads out.
fn is_exempt_from_proxy(address: IpAddr) -> bool {
    address.is_loopback()
        || matches!(address, IpAddr::V4(address) if address.is_private() || address.is_link_local())
}

/// Returns `None` for any port, or too many to list.
pub fn few_ports(endpoint: &EndpointPattern) -> Option<Vec<u16>> {
    let ports = endpoint.ports.iter().cloned().flatten().filter(|port| *port != 0);
    Some(Vec::from_iter(ports.take(MAX_PORTS + 1)))
        .filter(|ports| (1..=MAX_PORTS).contains(&ports.len()))
}

/// Returns the `hosts` format. It can only allow, so it holds a `never` by having no line that
/// overlaps it.
pub fn list(agreed: Agreed, allowed: &Allowed, remarks: &mut Remarks) -> String {
    for (hit, _, pattern) in agreed.patterns(Effect::Never, RuleKey::Endpoints) {
        let overlaps = |entry| pattern.endpoint().is_some_and(|never| never.overlaps(entry));
        if let Some((line, _)) = allowed.iter().find(|(_, entry)| overlaps(entry)) {
            remarks.unheld.insert(hit, format!("it can make no exception to its line {line}"));
        }
    }
    allowed.keys().map(|line| format!("{line}\n")).collect()
}
