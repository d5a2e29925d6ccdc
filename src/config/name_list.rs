//! The entries of `pass_through` and `store`: hosts, sockets, programs, and variables that hold one.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use crate::path::short_name;
use crate::url::{Origin, authority, host_matches, is_loopback};

const EVERYTHING: &str = "*";

/// What `--pass-through` and `--store` take.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ListedName(pub String);

impl ListedName {
    pub fn is_everything(&self) -> bool {
        self.0 == EVERYTHING
    }
}

impl TryFrom<String> for ListedName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let has_a_path = name.contains('/')
            && !name.starts_with(['/', '@', '<'])
            && name.parse::<IpNet>().is_err();
        if name.trim().is_empty() || name.contains(',') || has_a_path {
            return Err(
                "expected one name, with no scheme and no path, such as api.example.com, db.example.com:5432 or '$DATABASE_URL'",
            );
        }
        Ok(Self(name))
    }
}

/// A bare word may be a host, a program or a socket's file, so each entry is read in all three ways.
#[derive(Debug, Default)]
pub struct NameList {
    /// A variable has given way to its value.
    names: Vec<String>,
    servers: Vec<(String, Option<u16>)>,
    variables: BTreeMap<String, String>,
}

impl NameList {
    pub fn new(entries: &[ListedName], variables: BTreeMap<String, String>) -> Self {
        let mut list = Self { variables, ..Self::default() };
        for ListedName(entry) in entries {
            match entry.strip_prefix('$') {
                Some(variable) => list.add_variable(variable.trim_matches(['{', '}'])),
                None => list.add(entry),
            }
        }
        list
    }

    pub fn add_variable(&mut self, name: &str) {
        // D-Bus writes its socket so.
        let value = self.variables.get(name).map(|it| it.trim().replace("unix:path=", ""));
        value.iter().for_each(|value| self.add(value));
    }

    /// Adds a name, an address with its port, a port on loopback, or a URL of any scheme.
    pub fn add(&mut self, text: &str) {
        let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
        if !rest.is_empty() {
            self.names.push(rest.to_owned());
            self.servers.push(server_in(text));
        }
    }

    /// `port` is `None` for a name that is only looked up.
    pub fn has_host(&self, host: &str, port: Option<u16>) -> bool {
        let is_in = |range: &str| {
            let both = range.parse::<IpNet>().ok().zip(host.parse::<IpAddr>().ok());
            both.is_some_and(|(range, address)| range.contains(&address))
        };
        self.servers.iter().any(|(listed, own_port)| {
            let is_this_machine = |host| ["localhost", "127.0.0.1", "::1"].contains(&host);
            let is_its_host = host_matches(listed, host)
                || (is_this_machine(listed.as_str()) && is_this_machine(host))
                || is_in(listed);
            is_its_host && own_port.zip(port).is_none_or(|(own, port)| own == port)
        })
    }

    /// `stored` is an origin as a cassette has it, where a variable may stand for the port.
    pub fn has_origin(&self, stored: &str) -> bool {
        let Some(Origin { host, mut port, .. }) = Origin::of(stored) else { return false };
        if let Some((_, variable)) = stored.split_once(":$").filter(|_| is_loopback(&host)) {
            port = self.variables.get(variable).and_then(|it| server_in(it).1).unwrap_or_default();
        }
        self.has_host(&host, Some(port))
    }

    /// Returns the entry that stands for such an origin.
    pub fn entry_for(stored: &str) -> String {
        let server = stored.split_once("://").map_or(stored, |(_, server)| server);
        server.find('$').map_or(server, |at| &server[at..]).to_owned()
    }

    /// Returns whether it has a program or a socket, by its whole path or by its last name.
    pub fn has_file(&self, path: &str) -> bool {
        self.names.iter().any(|name| [EVERYTHING, path, short_name(path)].contains(&name.as_str()))
    }
}

fn server_in(text: &str) -> (String, Option<u16>) {
    if let Some(origin) = Origin::of(text) {
        return (origin.host, Some(origin.port));
    }
    if let Ok(port) = text.parse() {
        return ("localhost".to_owned(), Some(port));
    }
    if text.parse::<IpNet>().is_ok() || text.parse::<IpAddr>().is_ok() {
        return (text.to_owned(), None);
    }
    authority(text.split_once("://").map_or(text, |(_, rest)| rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(entry: &str) -> NameList {
        let variables = [
            ("DB", "postgres://me:pw@db.test:5432/shop"),
            ("API", "http://localhost:8000/v1"),
            ("PORT", "9000"),
            ("DOCKER_HOST", "unix:///run/docker.sock"),
        ];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
        NameList::new(&[entry.to_owned().try_into().unwrap()], variables.into())
    }

    #[test]
    fn an_entry_has_its_own_hosts_and_ports_alone() {
        for (entry, has, lacks) in [
            ("A.test", ("a.test", 22), ("b.a.test", 22)),
            ("a.test:22", ("a.test", 22), ("a.test", 443)),
            ("*.a.test", ("b.a.test", 1), ("ba.test", 1)),
            ("10.0.0.0/8", ("10.1.2.3", 1), ("11.0.0.1", 1)),
            ("::1", ("localhost", 1), ("127.0.0.2", 1)),
            ("$DB", ("db.test", 5432), ("db.test", 443)),
            ("${API}", ("127.0.0.1", 8000), ("127.0.0.1", 8001)),
            ("$PORT", ("::1", 9000), ("a.test", 9000)),
        ] {
            assert!(list(entry).has_host(has.0, Some(has.1)), "{entry}");
            assert!(!list(entry).has_host(lacks.0, Some(lacks.1)), "{entry}");
        }
        assert!(list("*").has_host("a.test", None) && !list("$UNSET").has_host("", None));
    }

    #[test]
    fn a_socket_or_a_program_is_known_by_its_path_or_its_name() {
        for entry in ["*", "docker.sock", "/run/docker.sock", "$DOCKER_HOST"] {
            assert!(list(entry).has_file("/run/docker.sock"), "{entry}");
        }
        assert!(!list("docker").has_file("/run/docker.sock"));
    }

    #[test]
    fn a_stored_port_is_that_of_its_variable() {
        let has = |entry| list(entry).has_origin("http://127.0.0.1:$API");
        assert_eq!(
            ["$API", "localhost", "127.0.0.1:8000", "$PORT"].map(has),
            [true, true, true, false]
        );
    }

    #[test]
    fn a_url_or_a_list_is_no_entry() {
        for entry in ["", "https://a.test", "a.test/v1", "a.test,b.test"] {
            assert!(ListedName::try_from(entry.to_owned()).is_err(), "{entry}");
        }
    }
}
