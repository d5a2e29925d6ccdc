//! What the environment says of a run's surroundings: where caches are moved to, and which local ports it names.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::TraceBuilder;
use super::folders::real;
use crate::kind::Kind;
use crate::path::{inside, resolve};
use crate::record::Request;
use crate::run::Roots;

/// Each variable that moves one program's own folder, and that folder's usual place.
const FOLDERS_OF_A_PROGRAM: [(&str, &str); 10] = [
    ("CLAUDE_CONFIG_DIR", "<home>/.claude"),
    ("CODEX_HOME", "<home>/.codex"),
    ("XDG_CONFIG_HOME", "<home>/.config"),
    ("XDG_DATA_HOME", "<home>/.local/share"),
    ("XDG_STATE_HOME", "<home>/.local/state"),
    ("XDG_CACHE_HOME", "<home>/.cache"),
    ("UV_CACHE_DIR", "<home>/.cache/uv"),
    ("PIP_CACHE_DIR", "<home>/.cache/pip"),
    ("NPM_CONFIG_CACHE", "<home>/.npm"),
    ("npm_config_cache", "<home>/.npm"),
];
/// The presets let any program write these, so the run itself must not be able to move them.
const FOLDERS_OF_ANY: [(&str, &str); 4] = [
    ("PYTHONPYCACHEPREFIX", "<home>/.cache/python-bytecode"),
    ("MYPY_CACHE_DIR", "<work>/.mypy_cache"),
    ("RUFF_CACHE_DIR", "<work>/.ruff_cache"),
    ("NODE_COMPILE_CACHE", "<tmp>/node-compile-cache"),
];

impl TraceBuilder {
    /// Where a path in a moved folder would usually be, if it is sensitive there.
    pub(super) fn usual_sensitive_name(&self, kind: Kind, real: &str) -> Option<String> {
        let mut names = self
            .moved_folders
            .iter()
            .filter_map(|(moved, usual)| Some(format!("{usual}{}", inside(moved, real)?)));
        names.find(|name| self.folders.is_sensitive(kind, name))
    }

    /// Gives a folder that this variable moves its usual place as another spelling.
    pub(super) fn note_moved_folder(&mut self, name: &str, value: &str, is_inherited: bool) {
        let mut folders =
            FOLDERS_OF_A_PROGRAM.iter().chain(FOLDERS_OF_ANY.iter().filter(|_| is_inherited));
        let Some((_, usual)) = folders.find(|(variable, _)| *variable == name && !value.is_empty())
        else {
            return;
        };
        let roots = Roots::new(
            self.folders.roots().into_iter().map(|(root, folder)| (root.to_string(), folder)),
        );
        let absolute = std::path::Path::new(&self.folders.work).join(value);
        if let (Some(usual), Some(moved)) = (roots.unroot(usual), real(absolute.as_os_str()))
            && usual != moved
            && !self.folders.holds_a_root(&resolve(&moved))
        {
            self.links.add(&usual, &moved);
            self.moved_folders.insert(moved, usual);
        }
    }
}

/// Each loopback port that the command's environment names, with the variable. A relay's wins, and then the first by name.
pub fn named_ports(request: &Request) -> BTreeMap<u16, String> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:localhost|127\.[0-9.]+|\[::1\]):([0-9]+)").expect("it is valid")
    });
    let inherited = request
        .environment
        .iter()
        .filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
    let given = request
        .relayed
        .iter()
        .filter_map(|relay| Some((relay.variable.as_str(), relay.url.as_deref()?)));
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
        let alone = value.parse().ok().filter(|_| name.to_uppercase().contains("PORT"));
        for port in in_addresses.chain(alone) {
            ports.entry(port).or_insert_with(|| name.to_owned());
        }
    }
    ports
}
