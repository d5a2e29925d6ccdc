//! `knowledge/providers.toml`: the model providers, and the other requests that their APIs take.

use std::sync::LazyLock;

use serde::Deserialize;

use super::agent::Keys;
use super::load;
use super::preset::coding_agents;

pub static APIS: LazyLock<Apis> = load!("providers.toml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Apis {
    pub providers: Vec<Provider>,
    pub lookups: Vec<String>,
    pub token_counts: Vec<String>,
    pub bookkeeping: Vec<String>,
    pub harmless_folders: Vec<String>,
    keys: Keys,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    variable: String,
    pub host: String,
    path: String,
}

impl Apis {
    /// Returns the key variables of the providers' SDKs, and those of each coding agent.
    pub fn keys(&self) -> impl Iterator<Item = &Keys> {
        coding_agents().map(|(_, agent)| &agent.keys).chain([&self.keys])
    }
}

impl Provider {
    pub fn of(variable: &str) -> Option<&'static Self> {
        APIS.providers.iter().find(|provider| provider.variable == variable)
    }

    pub fn url(&self) -> String {
        format!("https://{}{}", self.host, self.path)
    }

    /// Returns the flag that relays the provider's own API.
    pub fn flag(&self) -> String {
        format!("--relay {}={}", self.variable, self.url())
    }
}
