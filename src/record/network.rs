//! How the machine and the environment set up the network: the resolvers, the hosts file and the proxies.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::LazyLock;

use regex::Regex;

use crate::record::Request;
use crate::record::wire::host_name;
use crate::url::{authority, usual_port};

pub const DNS_PORT: u16 = 53;
const PROXY_VARIABLES: [&str; 3] = ["https_proxy", "http_proxy", "all_proxy"];
const LOCAL_NAMES: [&str; 4] =
    ["localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback"];
/// Where glibc asks before, or instead of, DNS.
pub const NSCD_SOCKETS: [&str; 2] = ["/var/run/nscd/socket", "/run/nscd/socket"];
pub const RESOLVED_SOCKET: &str = "/run/systemd/resolve/io.systemd.Resolve";

#[derive(Debug, Clone, Default)]
pub struct Network {
    pub resolvers: Vec<IpAddr>,
    /// Each with a dot before it, the longest first.
    search_suffixes: Vec<String>,
    /// Each name in the hosts file, in its order.
    pub hosts: Vec<(String, IpAddr)>,
    own_name: String,
    /// The host and port of each.
    pub proxies: Vec<(String, u16)>,
    /// The loopback ports that a variable names.
    pub named_ports: BTreeMap<u16, String>,
}

fn lines_of(path: &str) -> Vec<Vec<String>> {
    let text = String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
    let lines = text.lines().map(|line| line.split(['#', ';']).next().unwrap_or_default());
    lines
        .map(|line| line.split_whitespace().map(|word| host_name(word.as_bytes())).collect())
        .collect()
}

impl Network {
    pub fn of(request: &Request) -> Self {
        let own_name = lines_of("/proc/sys/kernel/hostname").concat().concat();
        let mut search = Vec::from_iter(own_name.split_once('.').map(|it| it.1.to_owned()));
        let mut resolvers = Vec::new();
        for line in lines_of("/etc/resolv.conf") {
            match &line[..] {
                [key, address, ..] if key == "nameserver" => resolvers
                    .extend(address.split('%').next().and_then(|ip| ip.parse::<IpAddr>().ok())),
                [key, domains @ ..] if key == "search" || key == "domain" => {
                    search = domains.to_vec()
                }
                _ => {}
            }
        }
        if resolvers.is_empty() {
            resolvers = vec![[127, 0, 0, 1].into(), std::net::Ipv6Addr::LOCALHOST.into()];
        }
        search.retain(|domain| !domain.is_empty());
        let mut search_suffixes = Vec::from_iter(search.iter().map(|domain| format!(".{domain}")));
        search_suffixes.sort_by_key(|suffix| std::cmp::Reverse(suffix.len()));

        let mut hosts = Vec::new();
        for line in lines_of("/etc/hosts") {
            if let [address, names @ ..] = &line[..]
                && let Ok(address) = address.parse()
            {
                hosts.extend(names.iter().map(|name| (name.clone(), address)));
            }
        }
        let mut proxies = Vec::new();
        for (name, url) in &request.environment {
            if PROXY_VARIABLES.iter().any(|variable| name.eq_ignore_ascii_case(variable))
                && let Some(url) = url.to_str().filter(|url| !url.is_empty())
            {
                let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
                let (host, port) = authority(rest);
                proxies.push((host, port.unwrap_or(usual_port(scheme))));
            }
        }
        let named_ports = named_ports(request);
        Self { resolvers, search_suffixes, hosts, own_name, proxies, named_ports }
    }

    /// Returns the name that a program asked for, which its resolver may have extended.
    pub fn without_search_suffix<'n>(&self, name: &'n str) -> &'n str {
        self.search_suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
    }

    /// Returns a name, and each that a resolver would try for it.
    pub fn with_search_suffixes(&self, name: &str) -> impl Iterator<Item = String> {
        [""].into_iter()
            .chain(self.search_suffixes.iter().map(String::as_str))
            .map(move |suffix| format!("{name}{suffix}"))
    }

    pub fn has_a_proxy_at(&self, port: u16) -> bool {
        self.proxies.iter().any(|(_, own)| *own == port)
    }

    /// Returns an origin of a cassette with a port in the place of the variable that names it.
    pub fn with_port_for_variable(&self, stored: &str) -> String {
        let port_of = |variable: &str| self.named_ports.iter().find(|(_, it)| *it == variable);
        let Some((start, variable)) = stored.split_once(":$") else { return stored.to_owned() };
        format!("{start}:{}", port_of(variable).map_or(0, |(port, _)| *port))
    }

    /// Returns whether a name is only an address, or a way to say "this machine".
    pub fn is_no_name(&self, name: &str) -> bool {
        let short = self.without_search_suffix(name);
        let is_local = LOCAL_NAMES.contains(&short) || short.ends_with(".localhost");
        let is_own = [name, short].contains(&&self.own_name[..])
            || Some(short) == self.own_name.split('.').next();
        name.is_empty() || is_local || is_own || name.parse::<IpAddr>().is_ok()
    }
}

/// Returns each loopback port that the command's environment names, with the variable. A relay's
/// wins, and then the first by name.
fn named_ports(request: &Request) -> BTreeMap<u16, String> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:localhost|127\.[0-9.]+|\[::1\]):([0-9]+)").expect("it is valid")
    });
    let inherited = request.environment.iter().filter_map(|it| it.0.to_str().zip(it.1.to_str()));
    let given = request.relayed.iter().filter_map(|it| Some((&*it.variable, it.url.as_deref()?)));
    // A proxy is no endpoint of the agent's.
    let is_usable = |name: &str| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !name.to_lowercase().ends_with("_proxy")
    };
    let mut variables = Vec::from_iter(inherited.chain(given).filter(|(name, _)| is_usable(name)));
    variables.sort_by_key(|&(name, _)| {
        (request.relayed.iter().all(|relay| relay.variable != name), name)
    });

    let mut ports = BTreeMap::new();
    for (name, value) in variables {
        let in_addresses =
            ADDRESS.captures_iter(value).filter_map(|address| address[1].parse().ok());
        let alone = if name.to_uppercase().contains("PORT") { value.parse().ok() } else { None };
        for port in in_addresses.chain(alone) {
            ports.entry(port).or_insert_with(|| name.to_owned());
        }
    }
    ports
}
