//! `knowledge/network.toml`, which explains its lists.

use std::sync::LazyLock;

use serde::Deserialize;

use super::load;
use super::preset::coding_agents;
use crate::url::{host_matches, split_server};

pub static NETWORK: LazyLock<Network> = load!("network.toml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    telemetry: Vec<String>,
    telemetry_paths: Vec<String>,
    telemetry_clients: Vec<String>,
    public_downloads: Vec<String>,
    pub probed_sockets: Vec<String>,
    pub user_directories: Vec<String>,
    pub distrustful_programs: Vec<String>,
    pub system_bundles: Vec<String>,
    pub registries: Registries,
    pub stores: Vec<Store>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Registries {
    pub places: Vec<String>,
    pub variables: Vec<String>,
    pub clients: Vec<String>,
}

/// The authorities that some clients trust.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Store {
    /// It names their file.
    pub variable: String,
    /// A variable that names the file while the first is unset.
    pub falls_back_to: Option<String>,
    /// A key of Git's config that does so.
    pub git_setting: Option<String>,
    /// A variable that names a folder with more.
    pub folder: Option<String>,
    /// Whom the clients trust while nothing names a file. With `None`, the variable is left unset.
    pub unset: Option<UsualAuthorities>,
    /// Whether they trust those even with a file.
    #[serde(default)]
    pub only_adds: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UsualAuthorities {
    /// The machine's, which may have a company's own among them.
    System,
    /// Mozilla's, of which the client has its own copy.
    Public,
}

/// Returns whether a text starts as any of these do.
pub fn starts_with_any(starts: &[String], text: &str) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

/// Returns whether a URL is at a place, such as `*.example.com` or `example.com/api/`. With no `path`,
/// it returns whether any URL of that host may be.
pub fn is_at_place(place: &str, host: &str, path: Option<&str>) -> bool {
    let (pattern, start) = split_server(place);
    host_matches(pattern, host) && path.is_none_or(|path| path.starts_with(start))
}

/// Returns whether a coding agent asks this for itself.
pub fn is_on_the_side(host: &str, path: &str) -> bool {
    side_places().any(|place| is_at_place(place, host, Some(path)))
}

fn side_places<'a>() -> impl Iterator<Item = &'a String> {
    coding_agents().flat_map(|(_, agent)| &agent.side_requests)
}

impl Network {
    fn telemetry_places(&self) -> impl Iterator<Item = &String> {
        self.telemetry.iter().chain(coding_agents().flat_map(|(_, agent)| &agent.telemetry))
    }

    /// Returns the places that a run can do without.
    pub fn dispensable_places(&self) -> impl Iterator<Item = &String> {
        self.telemetry_places().chain(side_places())
    }

    pub fn is_public(&self, host: &str, path: &str) -> bool {
        self.public_downloads.iter().any(|place| is_at_place(place, host, Some(path)))
    }

    /// `client` is the request's `User-Agent`.
    pub fn is_telemetry(&self, host: &str, path: &str, client: &str) -> bool {
        self.telemetry_places().any(|place| is_at_place(place, host, Some(path)))
            || self.telemetry_paths.iter().any(|part| path.contains(part))
            || starts_with_any(&self.telemetry_clients, client)
    }
}
