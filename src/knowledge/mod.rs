//! What we know of other products: the data in `knowledge/`, and the questions that it answers.
//!
//! The comments on the types that are read from those files describe their keys.

mod agent;
mod cold;
pub mod commands;
mod frameworks;
mod interpreters;
mod libraries;
mod network;
mod preset;
mod providers;
pub mod sensitive;
mod shims;
#[cfg(test)]
mod tests;
mod undo;
mod utilities;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::agent::{CodingAgent, Keys, Prompts};
pub use self::cold::COLD;
pub use self::frameworks::framework_of;
pub use self::interpreters::{Script, is_shell, script_of};
pub use self::libraries::{is_compiled, is_dropped_by_runner, is_installed};
pub use self::network::{
    NETWORK, Store, UsualAuthorities, is_at_place, is_on_the_side, starts_with_any,
};
pub use self::preset::{
    Occasion, Preset, coding_agents, family_of, only_reads, toolchain_programs,
};
pub use self::providers::{APIS, Provider, has_header};
pub use self::sensitive::{is_named_like_a_lock, is_sensitive};
pub use self::shims::SHIMS;
pub use self::undo::{
    UNDO, database_of, is_a_build_folder, is_in_a_cache, may_hold_a_login, owners_of,
};
pub use self::utilities::UTILITIES;

include!(concat!(env!("OUT_DIR"), "/knowledge.rs"));

/// Reads one file of `knowledge/` when it is first used.
macro_rules! load {
    ($file:literal) => {
        LazyLock::new(|| {
            $crate::knowledge::parse($file, include_str!(concat!("../../knowledge/", $file)))
        })
    };
}
use load;

fn parse<T: DeserializeOwned>(name: &str, text: &str) -> T {
    toml_edit::de::from_str(text).unwrap_or_else(|error| panic!("{name} in knowledge/: {error}"))
}

pub fn has(list: &[String], word: &str) -> bool {
    list.iter().any(|listed| listed == word)
}

/// The regular expression of each well-known key, by the variable that usually holds it.
pub static KEY_SHAPES: LazyLock<BTreeMap<String, String>> = load!("key-shapes.toml");

pub static SANDBOX_RUNTIME: LazyLock<SandboxRuntime> = load!("sandbox-runtime.toml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SandboxRuntime {
    pub temp_folder: String,
    pub stand_ins: Vec<String>,
}
