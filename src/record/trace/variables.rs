//! What the environment says of a run: where caches are moved to, and which local ports it names.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::TraceBuilder;
use super::folders::real;
use crate::kind::Kind;
use crate::knowledge::Preset;
use crate::path::{inside, resolve};
use crate::record::Request;
use crate::run::Roots;
use crate::text::Word;

/// Returns the usual place of the folder that a variable moves.
fn usual_place(variable: &str, is_inherited: bool) -> Option<&'static String> {
    Preset::all().map(Preset::data).find_map(|preset| match preset.moved_by.get(variable) {
        None if is_inherited => preset.moved_before_the_run_by.get(variable),
        usual => usual,
    })
}

impl TraceBuilder {
    /// Returns where a path in a moved folder would usually be, if it is sensitive there.
    pub(super) fn usual_sensitive_name(&self, kind: Kind, real: &str) -> Option<String> {
        let mut names = self
            .moved_folders
            .iter()
            .filter_map(|(moved, usual)| Some(format!("{usual}{}", inside(moved, real)?)));
        names.find(|name| self.folders.is_sensitive(kind, name))
    }

    /// Gives a folder that this variable moves its usual place as another spelling.
    pub(super) fn note_moved_folder(&mut self, name: &str, value: &str, is_inherited: bool) {
        let Some(usual) = usual_place(name, is_inherited) else { return };
        let roots = Roots::new(
            self.folders.roots().into_iter().map(|(root, folder)| (root.to_string(), folder)),
        );
        let absolute = std::path::Path::new(&self.folders.work).join(value);
        if let (Some(usual), Some(moved)) = (roots.unroot(usual), real(absolute.as_os_str()))
            && !value.is_empty()
            && usual != moved
            && !self.folders.holds_a_root(&resolve(&moved))
        {
            self.links.add(&usual, &moved);
            self.moved_folders.insert(moved, usual);
        }
    }
}

/// Returns each loopback port that the command's environment names, with the variable. A relay's
/// wins, and then the first by name.
pub fn named_ports(request: &Request) -> BTreeMap<u16, String> {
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
