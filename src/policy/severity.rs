//! How much a capability matters. That changes no verdict.

use crate::kind::Kind;
use crate::knowledge::is_sensitive;
use crate::run::{has_named_port, parse_endpoint};

/// The most serious first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(serde::Serialize, schemars::JsonSchema, strum::Display, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[schemars(inline)]
pub enum Severity {
    High,
    Medium,
    Low,
}

impl Severity {
    pub fn of(kind: Kind, value: &str) -> Self {
        let is_local = || {
            has_named_port(value)
                || parse_endpoint(value).is_some_and(|endpoint| endpoint.ip().is_loopback())
        };
        match kind {
            _ if is_sensitive(kind, value) => Self::High,
            Kind::Endpoint | Kind::Listen if !is_local() && !value.starts_with('@') => Self::High,
            Kind::Chmod | Kind::Signal => Self::High,
            Kind::Read => Self::Low,
            _ => Self::Medium,
        }
    }
}
