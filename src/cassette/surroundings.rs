//! What a run found around it, and its replay must find again: addresses, and the variables that say
//! where its servers are.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};

use super::format::Cassette;
use super::vault::{Vault, with_made_up_secrets};
use crate::secret::is_a_variable_name;
use crate::url::{Origin, split_server};

/// The first port that a replay makes up. Nothing has to listen there.
const FIRST_MADE_UP_PORT: usize = 19_001;

/// What the recorder learned of a live run's network.
#[derive(Default)]
pub struct Surroundings {
    pub dns: BTreeMap<String, BTreeSet<IpAddr>>,
    pub unreachable: BTreeSet<SocketAddr>,
    /// The origins at which a model was called, as a cassette has them.
    pub model_origins: BTreeSet<String>,
    /// The loopback ports that a variable names.
    pub named_ports: BTreeMap<u16, String>,
}

impl Surroundings {
    pub(super) fn add_to(mut self, cassette: &mut Cassette, vault: &mut Vault) {
        self.dns.retain(|name, _| vault.stored("", name) == *name);
        let under = cassette.recorded_under.get_or_insert_default();
        (under.dns, under.unreachable) = (self.dns, self.unreachable);
        under.model_origins = self.model_origins;

        let (origins, mut settings) = (cassette.origins(), vault.sent_settings());
        for (name, value) in vault.environment().clone() {
            let mut ports = self.named_ports.iter().filter(|(_, variable)| **variable == name);
            let is_used = origins.iter().any(|origin| origin.ends_with(&format!(":${name}")));
            let value = match ports.next() {
                Some((port, _)) if is_used => value.replace(&port.to_string(), &format!("${name}")),
                _ if is_a_url_of(&value, &origins) => value,
                _ => continue,
            };
            settings.insert(name, vault.stored("", &value));
        }
        cassette.recorded_under.get_or_insert_default().settings = settings;
    }
}

/// Returns whether a value is one URL at any of these origins, with no user and no query.
fn is_a_url_of(value: &str, origins: &BTreeSet<String>) -> bool {
    !value.contains(['@', '?', ',', ' '])
        && Origin::of(value).is_some_and(|origin| origins.contains(&origin.to_string()))
}

impl Cassette {
    /// Returns where its model and its services were.
    pub fn origins(&self) -> BTreeSet<String> {
        self.service_origins().into_iter().chain(self.model_origins().cloned()).collect()
    }

    pub fn service_origins(&self) -> BTreeSet<String> {
        self.http.iter().filter_map(|exchange| origin_of(&exchange.request)).collect()
    }

    pub fn model_origins(&self) -> impl Iterator<Item = &String> {
        self.recorded_under.iter().flat_map(|under| &under.model_origins)
    }

    /// Returns the variables that said where those were, with made-up ports and secrets.
    pub fn settings(&self) -> Vec<(String, String)> {
        let settings = self.recorded_under.iter().flat_map(|under| &under.settings);
        let each = settings.zip(FIRST_MADE_UP_PORT..).map(|((name, value), port)| {
            let value = value.replace(&format!("${name}"), &port.to_string());
            (name.clone(), with_made_up_secrets(&value))
        });
        each.filter(|(name, _)| is_a_variable_name(name)).collect()
    }
}

/// Returns the origin in an exchange's `request`, unless that has only a path.
pub(super) fn origin_of(request: &str) -> Option<String> {
    let (_, url) = request.split_once(' ').filter(|(_, url)| !url.starts_with('/'))?;
    let (scheme, rest) = url.split_once("://")?;
    Some(format!("{scheme}://{}", split_server(rest).0))
}
