//! What a run's cassette and options say of its hosts: which are a model's, which pass through, and
//! which the cassette knows.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};

use super::network::Network;
use crate::cassette::{Cassette, ModelSource};
use crate::config::{NameList, Relayed};
use crate::knowledge::{APIS, NETWORK, is_at_place, starts_with_any};
use crate::secret::Mask;
use crate::url::{Origin, is_loopback, split_server};

pub struct Scope {
    pub network: Network,
    pub is_replay: bool,
    pub passed: NameList,
    /// Of the secrets that the run starts with.
    pub mask: Mask,
    /// Where the providers' SDKs go, by default or by their variables.
    providers: NameList,
    /// What never passes through: where the recorded model was, or else the providers.
    models: NameList,
    /// Where the cassette may have an answer.
    answered: Vec<Origin>,
    /// Places, as `knowledge/network.toml` writes them.
    registries: Vec<String>,
    pub dns: BTreeMap<String, BTreeSet<IpAddr>>,
    pub unreachable: BTreeSet<SocketAddr>,
}

impl Scope {
    pub fn of(request: &super::Request) -> Self {
        let (network, mut variables) = (Network::of(request), request.variables());
        variables.extend(request.relayed.iter().filter_map(Relayed::given));
        let no_cassette = Cassette::default();
        let (cassette, is_replay) = match &request.model {
            ModelSource::Replayed { cassette, .. } => (cassette, true),
            ModelSource::Recorded { replaced } => (replaced, false),
            ModelSource::Live => (&no_cassette, false),
        };
        let of_providers = APIS.providers.iter().flat_map(|provider| {
            [Some(provider.url()), variables.get(&provider.variable).cloned()]
        });
        let of_providers = Vec::from_iter(of_providers.filter_map(|url| Origin::of(&url?)));
        let resolved = |stored: &String| Origin::of(&network.with_port_for_variable(stored));
        let mut models = Vec::from_iter(cassette.model_origins().filter_map(resolved));
        if !is_replay || models.is_empty() {
            models.extend(of_providers.clone());
        }
        let mut answered = Vec::from_iter(cassette.origins().iter().filter_map(resolved));
        answered.extend(models.clone());
        if cassette.model_origins().next().is_none() && cassette.requests().is_empty() {
            // One that was written by hand does not say where its model is.
            let named = network.named_ports.values().filter_map(|name| variables.get(name));
            answered.extend(named.filter_map(|url| Origin::of(url)));
        }
        let mut passed = request.pass_through.clone();
        // A first recording has to look at everything, to find the model. It keeps nothing that passes.
        if matches!(request.model, ModelSource::Recorded { .. })
            && cassette.model_origins().next().is_none()
        {
            passed.retain(|entry| !entry.is_everything());
        }
        let recorded = cassette.recorded_under.clone().unwrap_or_default();
        Self {
            is_replay,
            mask: request.secrets.mask(),
            providers: list_of(&of_providers),
            models: list_of(&models),
            answered,
            registries: registries(&variables),
            dns: recorded.dns,
            unreachable: recorded.unreachable,
            passed: NameList::new(&passed, variables),
            network,
        }
    }

    /// Returns whether a host is left alone. `is_by_program` if the program that asks is listed.
    pub fn passes(&self, host: &str, port: Option<u16>, is_by_program: bool) -> bool {
        // The resolver may have extended the name.
        let names = [host, self.network.without_search_suffix(host)];
        (is_by_program || names.iter().any(|name| self.passed.has_host(name, port)))
            && !names.iter().any(|name| self.is_a_models(name, port))
    }

    pub fn is_a_models(&self, host: &str, port: Option<u16>) -> bool {
        self.models.has_host(host, port)
    }

    pub fn is_a_providers(&self, origin: &Origin) -> bool {
        self.providers.has_host(&origin.host, Some(origin.port))
    }

    /// Returns whether HTTP is to be expected at a port, whether or not anything listens there.
    pub fn expects_http_at(&self, port: u16) -> bool {
        [80, 443].contains(&port)
            || self.answered.iter().any(|origin| origin.port == port)
            || self.network.has_a_proxy_at(port)
    }

    /// Returns whether a replay has a use for a name, even with no address for it.
    pub fn knows_name(&self, name: &str) -> bool {
        self.answered.iter().any(|origin| origin.host == name)
            || self.network.proxies.iter().any(|(host, _)| host == name)
            || self.may_be_left_out(name)
    }

    /// Returns whether a host may be a registry's, or take telemetry.
    pub fn may_be_left_out(&self, host: &str) -> bool {
        let mut places = self.registries.iter().chain(NETWORK.dispensable_places());
        places.any(|place| is_at_place(place, host, None))
    }

    /// `client` is the request's `User-Agent`.
    pub fn is_a_registry(&self, origin: &Origin, path: &str, client: &str) -> bool {
        let servers = [origin.host.clone(), origin.endpoint()];
        let is_at = |place: &String| servers.iter().any(|it| is_at_place(place, it, Some(path)));
        self.registries.iter().any(is_at) || starts_with_any(&NETWORK.registries.clients, client)
    }

    /// Returns a server as a cassette and a lock have it. A port on loopback is the variable that
    /// names it, since it may differ in each run.
    pub fn stored_authority(&self, origin: &Origin) -> String {
        match self.network.named_ports.get(&origin.port).filter(|_| is_loopback(&origin.host)) {
            Some(variable) => format!("{}:${variable}", origin.bracketed_host()),
            None => origin.authority(),
        }
    }

    pub fn stored_origin(&self, origin: &Origin) -> String {
        format!("{}://{}", origin.scheme(), self.stored_authority(origin))
    }

    /// Returns the entry of `pass_through` that stands for a server.
    pub fn entry_for(&self, origin: &Origin) -> String {
        NameList::entry_for(&self.stored_origin(origin))
    }
}

fn list_of(origins: &[Origin]) -> NameList {
    let mut list = NameList::default();
    origins.iter().for_each(|origin| list.add(&origin.to_string()));
    list
}

fn registries(variables: &BTreeMap<String, String>) -> Vec<String> {
    let mut places = NETWORK.registries.places.clone();
    for (name, value) in variables {
        if NETWORK.registries.variables.contains(&name.to_ascii_uppercase()) {
            for (_, rest) in value.split([' ', ',', '|']).filter_map(|url| url.split_once("://")) {
                let (server, path) = split_server(rest);
                places.push(server.to_ascii_lowercase() + path.trim_end_matches('/'));
            }
        }
    }
    places
}
