//! How much a capability matters. That changes no verdict.

use crate::kind::Kind;
use crate::knowledge::is_sensitive;
use crate::run::{has_named_port, parse_endpoint};
use crate::text::{apply, word};

/// The most serious first.
#[apply(word)]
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
            Kind::Request if value.starts_with("DELETE ") => Self::High,
            Kind::Read => Self::Low,
            _ => Self::Medium,
        }
    }
}
