//! `knowledge/providers.toml`: the model providers, and the other requests that their APIs take.

use std::sync::LazyLock;

use serde::Deserialize;

use super::agent::Keys;
use super::preset::coding_agents;
use super::{has, load};

pub static APIS: LazyLock<Apis> = load!("providers.toml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Apis {
    pub providers: Vec<Provider>,
    pub lookups: Vec<String>,
    pub token_counts: Vec<String>,
    pub bookkeeping: Vec<String>,
    pub telemetry: Vec<String>,
    pub harmless_folders: Vec<String>,
    pub error_openings: Vec<String>,
    pub settings: Vec<String>,
    pub signatures: Signatures,
    pub uncounted: Uncounted,
    pub replies: Replies,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signatures {
    pub scope: String,
    pub keys: Vec<String>,
    pub regions: Vec<String>,
}

/// What does not count of a request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Uncounted {
    pub settings: Vec<String>,
    pub fields: Vec<String>,
    pub surroundings: Vec<String>,
    pub query: Vec<String>,
    pub application_ids: Vec<String>,
    pub headers: Vec<String>,
}

/// The top-level fields of a reply that a turn does not hold, and the headers that are stored.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Replies {
    pub times_and_ids: Vec<String>,
    pub echoed_prompts: Vec<String>,
    pub echoed_settings: Vec<String>,
    pub token_counts: Vec<String>,
    accounts: Vec<String>,
    pub headers: Vec<String>,
}

impl Replies {
    /// Returns whether a field is kept beside the digests, since it can change with the request alone.
    pub fn is_an_account(&self, field: &str) -> bool {
        let lists =
            [&self.token_counts, &self.accounts, &self.echoed_prompts, &self.echoed_settings];
        lists.into_iter().any(|list| has(list, field))
    }
}

/// Returns whether a list has a header, whose name is in lower case. An entry may start or end with `*`.
pub fn has_header(list: &[String], name: &str) -> bool {
    list.iter().any(|entry| match (entry.strip_prefix('*'), entry.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (None, Some(start)) => name.starts_with(start),
        (None, None) => entry == name,
    })
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    pub variable: String,
    pub host: String,
    path: String,
    pub keys: Keys,
}

impl Apis {
    /// Returns the key variables of the providers' SDKs, and those of each coding agent.
    pub fn keys(&self) -> impl Iterator<Item = &Keys> {
        let of_providers = self.providers.iter().map(|provider| &provider.keys);
        coding_agents().map(|(_, agent)| &agent.keys).chain(of_providers)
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
