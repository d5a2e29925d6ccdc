//! The variables that `record` was started with, and what they say of proxies.

use std::ffi::{OsStr, OsString};

use hyper::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use super::ADDRESS;
use crate::diagnostic::{Problem, problem};
use crate::url::Origin;

#[derive(Clone, Copy)]
pub struct Environment<'a>(pub &'a [(OsString, OsString)]);

impl<'a> Environment<'a> {
    /// An empty variable counts as unset.
    pub fn get(self, name: &str) -> Option<&'a OsStr> {
        let (_, value) = self.0.iter().find(|(known, _)| known == name)?;
        (!value.is_empty()).then_some(value)
    }

    /// Lower case wins, as it does for curl and Python.
    fn in_either_case(self, name: &str) -> &'a str {
        let value = self.get(name).or_else(|| self.get(&name.to_ascii_uppercase()));
        value.and_then(OsStr::to_str).unwrap_or_default()
    }

    fn proxies(self) -> [&'a str; 3] {
        ["http_proxy", "https_proxy", "all_proxy"].map(|name| self.in_either_case(name))
    }

    pub fn proxy_for(self, origin: &Origin) -> Result<Option<Intercept>, Problem> {
        let (port, uri): (_, Uri) = (origin.port, origin.to_string().parse().unwrap_or_default());
        let entries = self.in_either_case("no_proxy").split([',', ' ']);
        let exempt = Vec::from_iter(entries.filter_map(|entry| exempt_host(entry, port)));
        let own = format!("{}_proxy", origin.scheme());
        let variable =
            [&own, "all_proxy"].into_iter().find(|name| !self.in_either_case(name).is_empty());
        // The matcher applies `*` to names only.
        let (Some(variable), false) = (variable, exempt.contains(&"*")) else { return Ok(None) };
        let through = |proxy: &str, exempt: String| {
            Matcher::builder().all(proxy).no(exempt).build().intercept(&uri)
        };
        if through("proxy", exempt.join(",")).is_none() {
            return Ok(None);
        }
        // The matcher takes a URL that it cannot read for no proxy at all.
        let proxy = through(self.in_either_case(variable), String::new()).ok_or_else(|| {
            problem!(CannotRecord, "the relay cannot read the URL in {variable}").help(
                "Write it as http://HOST:PORT, with any password percent-encoded. Nothing was run.",
            )
        })?;
        Ok(Some(proxy))
    }

    /// Returns the variables that keep the command from asking a proxy for the relay.
    pub fn exempting_relay(self) -> Vec<(OsString, OsString)> {
        if self.proxies() == [""; 3] {
            return Vec::new();
        }
        let address = ADDRESS.to_string();
        // One that is unset starts from the other, which it would otherwise hide.
        let extended = [("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")].map(|(name, twin)| {
            let mut list = self.get(name).or(self.get(twin)).unwrap_or_default().to_owned();
            // Many clients know `*` only when it stands alone.
            if list != "*" && list.to_string_lossy().split(',').all(|entry| entry != address) {
                list.push(if list.is_empty() { "" } else { "," });
                list.push(&address);
            }
            (name.into(), list)
        });
        extended.into()
    }
}

/// Returns an entry of `no_proxy` as the matcher takes it, unless it is for another port.
fn exempt_host(entry: &str, port: u16) -> Option<&str> {
    let host = match entry.rsplit_once(':') {
        Some((host, own)) if host.ends_with(']') || !host.contains(':') => {
            (own.parse() == Ok(port)).then_some(host)?
        }
        _ => entry,
    };
    Some(host.trim_start_matches("*.").trim_matches(['[', ']'])).filter(|host| !host.is_empty())
}
