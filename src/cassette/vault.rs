//! The secrets of one run: kept out of its cassette and its digests, and spelled out in its replay.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex};

use super::settings::Settings;
use crate::json::Verbatim;
use crate::knowledge::{APIS, Keys, has};
use crate::secret::entries::{self, Entry};
use crate::secret::{Mask, Secrets, as_variable, first_free_name, is_a_variable_name, made_up};

/// A replay's key for each provider that was sent none. It is too short to be taken for a secret.
pub const MADE_UP_KEY: &str = "replayed";

/// A shorter value, such as a language, could stand anywhere by chance.
pub(super) const SHORTEST_COOKIE: usize = 12;

/// Returns the name and the value of the cookie that `text` starts with. One with no `=` is all value.
pub(super) fn cookie_of(text: &str) -> (&str, &str) {
    let pair = text.split(';').next().unwrap_or_default();
    let (name, value) = pair.split_once('=').unwrap_or(("", pair));
    (name.trim(), value.trim().trim_matches('"'))
}

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<secret:([A-Za-z0-9_]+)>").expect("it is valid"));

pub struct Vault {
    secrets: Secrets,
    /// The mask, and how many secrets it was made from.
    mask: (Mask, usize),
    /// The variables that the agent starts with.
    environment: BTreeMap<String, String>,
    /// The value behind each token's name. No two are the same, unless two variables hold one.
    values: BTreeMap<String, String>,
    /// The entries of the sensitive files that the run has read.
    of_files: Vec<Entry>,
    /// The variables whose values were sent.
    sent: BTreeSet<String>,
    pub settings: Settings,
}

pub(super) fn with_made_up_secrets(text: &str) -> String {
    TOKEN.replace_all(text, |token: &Captures| made_up(&token[1])).into_owned()
}

/// Returns each `<secret:NAME>` that a text has.
pub fn tokens_in(text: &str) -> BTreeSet<String> {
    TOKEN.find_iter(text).map(|token| token.as_str().to_owned()).collect()
}

impl Vault {
    /// `listed` are variables that hold secrets, whatever their names say.
    pub fn new(
        secrets: Secrets,
        environment: BTreeMap<String, String>,
        listed: &BTreeSet<String>,
    ) -> Self {
        LazyLock::force(&TOKEN);
        let (values, of_files, sent) = Default::default();
        let settings = Settings::new(environment.clone());
        let mask = (secrets.mask(), secrets.count());
        let mut vault = Self { secrets, mask, environment, values, of_files, sent, settings };
        for (name, value) in vault.environment.clone() {
            let entry = entries::named(&name, &value);
            if let Some(part) = entry.as_ref().filter(|_| value.contains("://")) {
                vault.learn(part);
            } else if listed.contains(&name) || entry.is_some() {
                vault.secrets.learn_entry(&name, value.trim());
                vault.values.insert(name, value.trim().to_owned());
            }
        }
        vault
    }

    /// Learns the secrets that a program of the run is started with.
    pub fn learn_program<'a>(
        &mut self,
        variables: impl Iterator<Item = (&'a str, &'a str)>,
        arguments: &[String],
    ) {
        variables.for_each(|(name, value)| self.secrets.learn_variable(name, value));
        self.secrets.learn_command(arguments);
    }

    pub fn learn_file(&mut self, file_name: &str, text: &str) {
        for entry in self.secrets.learn_file(file_name, text) {
            if !self.of_files.contains(&entry) {
                self.learn(&entry);
                self.of_files.push(entry);
            }
        }
        self.settings.learn_file(text);
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Learns what a reply gives away by name: one of its strings, or JSON inside that.
    pub fn learn_from_reply(&mut self, key: &str, text: &str) {
        let found = entries::in_data(key, text).into_iter().chain(entries::in_text(text));
        found.for_each(|entry| self.learn(&entry));
    }

    pub fn learn_sessions(&mut self, key: &str, text: &str) {
        entries::sessions(key, text).iter().for_each(|entry| self.learn(entry));
    }

    /// Returns whether a header's credential is a model's key, and no other variable's value.
    pub fn has_a_models_key(&self, name: &str, value: &str) -> bool {
        let holders = entries::named(name, value).map(|(_, it)| self.settings.holders(&it));
        let is_a_key = |name: &String| APIS.keys().flat_map(Keys::names).any(|key| key == name);
        holders.is_some_and(|names| !names.is_empty() && names.iter().all(is_a_key))
    }

    /// Takes the id of an application out of the lines of a form, or the top of a JSON object, if a
    /// variable holds it. It is one half of a credential, so a replay makes it up.
    pub fn drop_application_ids(&mut self, part: &mut Verbatim) {
        let mut is_kept = |key: &str, value: &str| {
            let is_an_id = has(&APIS.uncounted.application_ids, key);
            let holders = if is_an_id { self.settings.holders(value) } else { Vec::new() };
            self.sent.extend(holders.iter().cloned());
            holders.is_empty()
        };
        match part {
            Verbatim::String(form) if form.starts_with('&') => {
                let lines = form.split('\n').filter(|line| {
                    let pair = line.strip_prefix('&').and_then(|pair| pair.split_once('='));
                    pair.is_none_or(|(key, value)| is_kept(key, value))
                });
                *form = Vec::from_iter(lines).join("\n");
            }
            json => json.retain(|key, value| is_kept(key, value.text())),
        }
    }

    /// Returns whether a header holds a credential. If so it learns that, and its variables.
    pub fn learn_header(&mut self, name: &str, value: &str) -> bool {
        let Some((name, credential)) = entries::named(name, value) else { return false };
        let is_a_variables = || self.environment.values().any(|held| held.trim() == credential);
        // The names of cookies are no secrets, and a replay has to give them back.
        if name == "COOKIE" && !is_a_variables() {
            self.masked("", value);
            value.split(';').for_each(|cookie| self.learn_cookie(cookie));
            return true;
        }
        self.note_signature(value);
        let login = BASE64_STANDARD.decode(&credential).ok().filter(|_| value.starts_with("Basic"));
        let login = String::from_utf8(login.unwrap_or_default()).unwrap_or_default();
        let login = login.split_once(':');
        self.sent.extend(login.into_iter().flat_map(|(user, _)| self.settings.holders(user)));
        let password = login.map(|(user, it)| if it.is_empty() { user } else { it });
        for value in password.into_iter().chain([credential.as_str()]) {
            let of_files = self.of_files.iter().map(|(name, held)| (name, held));
            let holders = self.environment.iter().chain(of_files);
            let holders = holders.filter(|(_, held)| held.trim() == value);
            let holders = Vec::from_iter(holders.map(|(name, _)| name.clone()));
            self.learn(&(holders.first().unwrap_or(&name).clone(), value.to_owned()));
            self.sent.extend(holders);
        }
        self.masked("", value);
        true
    }

    pub fn learn_cookie(&mut self, text: &str) {
        let (_, value) = cookie_of(text);
        if value.len() >= SHORTEST_COOKIE {
            self.learn(&("COOKIE".to_owned(), value.to_owned()));
        }
    }

    /// Notes what a client needs to sign a request again, if this credential is a signature.
    fn note_signature(&mut self, credential: &str) {
        static SCOPE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(&APIS.signatures.scope).expect("a test signs a request"));
        let Some(scope) = SCOPE.captures(credential) else { return };
        self.sent.extend(APIS.signatures.keys.iter().cloned());
        self.settings.note_region(&scope[1]);
    }

    pub(super) fn environment(&self) -> &BTreeMap<String, String> {
        &self.environment
    }

    pub fn is_set(&self, variable: &str) -> bool {
        self.environment.get(variable).is_some_and(|value| !value.is_empty())
    }

    /// Returns the names of the variables whose values were sent, and are secrets.
    pub fn sent_variables(&self) -> impl Iterator<Item = String> {
        let is_made_up =
            |name: &str| self.environment.get(name).is_some_and(|it| it == MADE_UP_KEY);
        self.sent.iter().filter(move |name| is_a_variable_name(name) && !is_made_up(name)).cloned()
    }

    fn learn(&mut self, (name, value): &Entry) {
        self.secrets.learn_entry(name, value);
        name_of(&mut self.values, name, value);
    }

    fn refresh_mask(&mut self) {
        if self.mask.1 != self.secrets.count() {
            self.mask = (self.secrets.mask(), self.secrets.count());
        }
    }

    /// Returns the text of a request's entry, with the same token for a secret in any run. It notes
    /// the variables that hold one.
    pub fn masked(&mut self, key: &str, text: &str) -> String {
        self.refresh_mask();
        self.mask.0.replace(key, text, |name, value| {
            let holders = self.environment.iter().filter(|(_, held)| held.trim() == value);
            self.sent.extend(holders.map(|(name, _)| name.clone()));
            let unnumbered = name.trim_end_matches(|last: char| last.is_ascii_digit());
            format!("<secret:{}>", unnumbered.trim_end_matches('_'))
        })
    }

    /// Returns the text of a reply's entry as it is stored, with a token of its own for each secret.
    pub fn stored(&mut self, key: &str, text: &str) -> String {
        self.refresh_mask();
        self.mask.0.replace(key, text, |name, value| {
            format!("<secret:{}>", name_of(&mut self.values, name, value))
        })
    }

    /// Returns stored text with a value for each token: its variable's or its file's, or else one
    /// that is made up.
    pub fn spelled_out(&mut self, text: &str) -> String {
        let spell = |token: &Captures| {
            let name = &token[1];
            let known = self.values.get(name).or(self.environment.get(name));
            let value = known.filter(|it| !it.is_empty()).cloned().unwrap_or_else(|| made_up(name));
            self.learn(&(name.to_owned(), value.clone()));
            value
        };
        TOKEN.replace_all(text, spell).into_owned()
    }
}

/// Returns the name in a value's token: the one that it has, or else the first that is free.
fn name_of(values: &mut BTreeMap<String, String>, name: &str, value: &str) -> String {
    if values.get(name).is_some_and(|known| known == value) {
        return name.to_owned();
    }
    if let Some((known, _)) = values.iter().find(|(_, known)| *known == value) {
        return known.clone();
    }
    let name = if is_a_variable_name(name) {
        name.to_owned()
    } else {
        as_variable(&format!("secret {name}"))
    };
    let free = first_free_name(&name, |name| !values.contains_key(name));
    values.insert(free.clone(), value.to_owned());
    free
}
