//! What a run found around it, and its replay must find again: addresses, and the variables that say
//! where its servers are.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};

use super::format::{Cassette, Exchange};
use super::vault::{Vault, with_made_up_secrets};
use crate::secret::is_a_variable_name;
use crate::url::split_server;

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

        let origins = cassette.origins();
        let mut settings = vault.settings.stored_for(&origins);
        for (port, name) in &self.named_ports {
            if let Some(value) = vault.environment().get(name)
                && origins.iter().any(|origin| origin.ends_with(&format!(":${name}")))
            {
                let value = value.replace(&port.to_string(), &format!("${name}"));
                settings.insert(name.clone(), value);
            }
        }
        settings.values_mut().for_each(|value| *value = vault.stored("", value));
        cassette.recorded_under.get_or_insert_default().settings = settings;
    }
}

impl Cassette {
    /// Returns where its model and its services were.
    pub fn origins(&self) -> BTreeSet<String> {
        self.http.iter().filter_map(Exchange::origin).chain(self.model_origins().cloned()).collect()
    }

    pub fn model_origins(&self) -> impl Iterator<Item = &String> {
        self.recorded_under.iter().flat_map(|under| &under.model_origins)
    }

    /// Returns whether a replay gives this variable a value.
    pub(super) fn sets(&self, name: &str) -> bool {
        let mut under = self.recorded_under.iter();
        self.variables.contains(name)
            || under.any(|it| it.settings.contains_key(name) || it.keys.contains(name))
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

impl Exchange {
    /// Returns the origin in its `request`, unless that has only a path.
    pub fn origin(&self) -> Option<String> {
        let (_, url) = self.request.split_once(' ').filter(|(_, url)| !url.starts_with('/'))?;
        let (scheme, rest) = url.split_once("://")?;
        Some(format!("{scheme}://{}", split_server(rest).0))
    }
}
