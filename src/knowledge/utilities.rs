//! `knowledge/utilities.toml`, which explains its keys.

use std::sync::LazyLock;

use super::{has, load};

pub static UTILITIES: LazyLock<Utilities> = load!("utilities.toml");

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Utilities {
    only_touch: Vec<String>,
    only_wait: Vec<String>,
}

impl Utilities {
    pub fn only_touches(&self, program: &str) -> bool {
        has(&self.only_touch, program)
    }

    pub fn only_waits(&self, program: &str) -> bool {
        has(&self.only_wait, program)
    }
}
