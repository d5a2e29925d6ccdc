//! The variables of a run that are no secrets, and which of them its requests were made from.

use std::collections::{BTreeMap, BTreeSet};

use crate::json::Verbatim;
use crate::knowledge::APIS;
use crate::secret::entries;
use crate::url::{Origin, split_server};

/// A shorter value could be sent by chance.
const SHORTEST: usize = 4;
/// Any login sets these.
const USUAL: [&str; 6] = ["USER", "LOGNAME", "HOSTNAME", "LANG", "TERM", "TZ"];

#[derive(Default)]
pub struct Settings {
    /// The agent's variables, with those of the files such as `.env` that it has read.
    known: BTreeMap<String, String>,
    /// Those that a cassette may store, since it shows their values anyway.
    storable: BTreeMap<String, String>,
    /// The names of all whose values were sent.
    sent: BTreeSet<String>,
}

impl Settings {
    pub fn new(environment: BTreeMap<String, String>) -> Self {
        Self { known: environment, ..Self::default() }
    }

    pub fn learn_file(&mut self, text: &str) {
        for (name, value) in entries::variables_in(text) {
            self.known.entry(name).or_insert(value);
        }
    }

    /// Returns the names of the variables that hold this value.
    pub fn holders(&self, value: &str) -> Vec<String> {
        let holders =
            self.known.iter().filter(|(_, held)| !value.is_empty() && held.trim() == value);
        holders.map(|(name, _)| name.clone()).collect()
    }

    /// Notes the variables that a request's URL starts with, and the providers' settings that it holds.
    pub fn note_url(&mut self, url: &str) {
        for (name, value) in &self.known {
            let is_a_providers =
                APIS.settings.contains(name) && !value.is_empty() && url.contains(value);
            if is_a_providers || is_the_start_of(url, value) {
                self.sent.insert(name.clone());
                // A user and a query may be private, and no exchange has them.
                if !value.contains(['@', '?', '#']) {
                    self.storable.insert(name.clone(), value.clone());
                }
            }
        }
    }

    /// Notes the variables whose values a string of `part` is, or has between the separators of a path
    /// or a form.
    pub fn note_values_in(&mut self, part: &Verbatim) {
        let mut pieces = BTreeSet::new();
        part.visit_strings("", &mut |_, text| {
            let of_text = text.split(['/', '=', '\n']).chain([text]);
            pieces.extend(of_text.filter(|piece| piece.len() >= SHORTEST));
        });
        let is_telling = |name: &str, value: &str| {
            !USUAL.contains(&name) && !value.starts_with('/') && !entries::is_a_switch(value)
        };
        let holders = self
            .known
            .iter()
            .filter(|(name, it)| pieces.contains(it.as_str()) && is_telling(name, it));
        self.sent.extend(holders.map(|(name, _)| name.clone()));
    }

    /// Notes the region of a signed request, which a client needs to sign it again.
    pub fn note_region(&mut self, signed_for: &str) {
        let names = &APIS.signatures.regions;
        let set = names.iter().find_map(|name| self.known.get(name));
        for name in names {
            let region = set.map_or(signed_for, String::as_str);
            self.storable.entry(name.clone()).or_insert_with(|| region.to_owned());
        }
    }

    /// Returns what a cassette whose servers are at these origins stores.
    pub fn stored_for(&self, origins: &BTreeSet<String>) -> BTreeMap<String, String> {
        let mut stored = self.storable.clone();
        stored.retain(|_, it| Origin::of(it).is_none_or(|it| origins.contains(&it.to_string())));
        stored
    }

    /// Returns the names of those that were sent, and may not be stored.
    pub fn unstorable(&self) -> impl Iterator<Item = &String> {
        self.sent.iter().filter(|name| !self.storable.contains_key(*name))
    }
}

/// `url` has its origin in the usual form.
fn is_the_start_of(url: &str, value: &str) -> bool {
    let Some((origin, (_, rest))) = Origin::of(value).zip(value.split_once("://")) else {
        return false;
    };
    let path = split_server(rest).1.split(['?', '#']).next().unwrap_or_default();
    let after = url.strip_prefix(&format!("{origin}{}", path.trim_end_matches('/')));
    after.is_some_and(|after| after.is_empty() || after.starts_with(['/', '?']))
}
