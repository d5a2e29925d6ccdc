//! The settings of `srt`, the command of `@anthropic-ai/sandbox-runtime`, as it reads them on Linux.

use std::collections::BTreeSet;

use serde::Serialize;

use super::files::{FileSettings, file_settings};
use super::hosts::{Allowed, few_ports, has_two_labels, spell_host};
use super::{Agreed, Remarks};
use crate::config::{Effect, EndpointPattern, Hosts};
use crate::kind::{Kind, RuleKey};

#[derive(Serialize)]
struct Settings<'a> {
    network: Network<'a>,
    #[serde(flatten)]
    files: FileSettings,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Network<'a> {
    allowed_domains: Vec<&'a str>,
    denied_domains: BTreeSet<String>,
    /// What an allowed name may not lead to.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    denied_resolved_addresses: BTreeSet<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    allow_all_unix_sockets: bool,
}

pub fn settings(agreed: Agreed, allowed: &Allowed, remarks: &mut Remarks) -> String {
    let mut network = Network {
        allowed_domains: allowed.keys().map(String::as_str).collect(),
        allow_all_unix_sockets: agreed.needs_sockets(),
        ..Network::default()
    };
    if network.allow_all_unix_sockets {
        remarks
            .widened
            .insert("Unix sockets: srt allows all or none, and the agent uses one".to_owned());
    }
    for used in agreed.done(Kind::Listen) {
        remarks.refused.insert(format!("connections from outside the sandbox to {}", used.value));
    }
    for (hit, _, pattern) in agreed.patterns(Effect::Never, RuleKey::Endpoints) {
        if let Some(Err(why)) = pattern.endpoint().map(|never| network.deny(never, allowed)) {
            remarks.unheld.insert(hit, why.to_owned());
        }
    }
    let settings = Settings { network, files: file_settings(agreed, remarks) };
    serde_json::to_string_pretty(&settings).expect("it has only strings and lists") + "\n"
}

impl Network<'_> {
    /// What cannot be denied is still held if nothing that is allowed could match it.
    fn deny(&mut self, never: &EndpointPattern, allowed: &Allowed) -> Result<(), &'static str> {
        let host = match &never.hosts {
            Hosts::Range(range) if range.prefix_len() == 0 && !never.ports.is_empty() => {
                Some("*".to_owned())
            }
            Hosts::Under(ending) if ending.is_empty() => Some("*".to_owned()),
            hosts => spell_host(hosts).ok().filter(|host| has_two_labels(host)),
        };
        match (host, few_ports(never), &never.hosts) {
            (Some(host), Some(ports), _) => {
                self.denied_domains.extend(ports.iter().map(|port| format!("{host}:{port}")))
            }
            (Some(host), None, _) if never.ports.is_empty() => {
                self.denied_domains.insert(host);
            }
            _ if allowed.values().any(|entry| never.overlaps(entry)) => {
                return Err("srt cannot make this exception to an allowed host");
            }
            (_, _, Hosts::Range(range)) if never.ports.is_empty() => {
                self.denied_resolved_addresses.insert(range.to_string());
            }
            (_, _, Hosts::Range(_))
                if allowed
                    .values()
                    .any(|entry| entry.is_by_name() && never.shares_a_port(entry)) =>
            {
                return Err("srt denies a range of addresses on every port or on none");
            }
            _ => {}
        }
        Ok(())
    }
}
