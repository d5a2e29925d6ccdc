//! The cassette of a run, which its server and its tracer share.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard};

use super::Request;
use super::event::{Event, Exec, FileAction, FileEvent, Found, Location, Observer};
use super::event::{Storage, SyscallResult};
use crate::bundle::v0::AccessMode;
use crate::cassette::{
    Deck, HttpReply, HttpRequest, MADE_UP_KEY, ModelSource, Setting, Started, TextRoots,
};
use crate::digest::Digest;
use crate::encoding::decode;
use crate::kind::Kind;
use crate::knowledge::{APIS, Keys, Provider, coding_agents, is_sensitive, is_shell};
use crate::path::short_name;
use crate::secret::{Secrets, made_up};

/// In bytes. A longer file is no list of secrets.
const LONGEST_SENSITIVE_FILE: u64 = 1 << 20;

/// It is empty under a live model with no cassette.
#[derive(Clone, Default)]
pub struct Tape(Option<Arc<Mutex<Deck>>>);

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no holder panics")
}

impl Tape {
    pub fn new(request: &Request, roots: TextRoots) -> Self {
        let setting = Setting {
            roots,
            secrets: request.secrets.clone(),
            environment: request.variables(),
            exceptions: request.exceptions.clone(),
            now: request.now,
        };
        Self(Deck::new(&request.model, setting).map(|deck| Arc::new(Mutex::new(deck))))
    }

    pub fn deck(&self) -> Option<MutexGuard<'_, Deck>> {
        self.0.as_deref().map(locked)
    }

    pub fn hear_http(&self, number: usize, sent: &HttpRequest, reply: HttpReply) {
        if let Some(mut deck) = self.deck() {
            deck.hear_http(number, sent, reply);
        }
    }

    pub fn is_there(&self) -> bool {
        self.0.is_some()
    }

    pub fn is_playing(&self) -> bool {
        self.deck().is_some_and(|deck| deck.playing().is_some())
    }
}

/// Returns the variables that a replay makes up: every model's key that is set, those that the agent
/// may look for, and any other secret or setting that was sent while recording and is now unset.
pub fn made_up_variables(request: &Request) -> Vec<(OsString, OsString)> {
    let ModelSource::Replayed { cassette, .. } = &request.model else { return Vec::new() };
    let is_set = |name: &&String| {
        request.environment.iter().any(|(known, value)| known == name.as_str() && !value.is_empty())
    };
    let was_set = |name: &&String| cassette.recorded_under.iter().any(|it| it.keys.contains(*name));
    let all_keys = || APIS.keys().flat_map(Keys::names);
    // An agent may choose its model by which keys are set, so a recording's are set again, and no
    // others. But a relay may be for a provider that it did not call.
    let relayed =
        Vec::from_iter(request.relayed.iter().filter_map(|it| Provider::of(&it.variable)));
    let has_origins = cassette.model_origins().next().is_some();
    let is_known = has_origins || (all_keys().any(|name| was_set(&name)) && !relayed.is_empty());
    let providers = if is_known { relayed } else { APIS.providers.iter().collect() };
    let lacking = providers.into_iter().map(|provider| &provider.keys);
    let lacking = lacking.filter(|keys| !(is_known && keys.names().any(|name| was_set(&name))));
    let needed = lacking.chain(coding_agents().map(|(_, agent)| &agent.keys));
    let names = needed.flat_map(|keys| &keys.always);
    let names = names.chain(all_keys().filter(|name| is_set(name) || was_set(name)));
    let mut variables = BTreeMap::from_iter(names.map(|name| (name, MADE_UP_KEY.to_owned())));
    for name in &cassette.variables {
        if variables.contains_key(name) || !is_set(&name) {
            variables.insert(name, made_up(name));
        }
    }
    let mut settings = cassette.settings();
    settings.retain(|(name, _)| !is_set(&name));
    let variables = variables.into_iter().map(|(name, value)| (name.clone(), value));
    variables.chain(settings).map(|(name, value)| (name.into(), value.into())).collect()
}

/// Tells a cassette what no request shows: the run's secrets, and how its programs end. With no
/// cassette, it still learns the secrets of files if the run's output is kept.
pub struct Witness {
    tape: Tape,
    roots: TextRoots,
    /// The sensitive files that have been read, by the digests of their contents.
    known_files: HashSet<[u8; 32]>,
    /// What those files hold, if the run's output is kept.
    of_files: Option<Secrets>,
}

impl Observer for Witness {
    fn wants_read(&self, location: &Location) -> bool {
        self.reads_files() && self.is_sensitive(location)
    }

    fn observe(&mut self, pid: u32, event: &Event) {
        if let (Event::File(event), true) = (event, self.reads_files()) {
            self.learn_file(event);
        }
        let Some(deck) = &self.tape.0 else { return };
        match event {
            Event::Forked { child } => locked(deck).programs().fork(pid, *child),
            Event::Ended { has_failed } => locked(deck).programs().end(pid, *has_failed),
            Event::Exec(exec @ Exec { outcome: SyscallResult::Returned(_), .. }) => {
                let mut deck = locked(deck);
                deck.vault().learn_program(exec.variables(), &exec.arguments);
                deck.programs().start(pid, self.started(exec));
            }
            _ => {}
        }
    }
}

impl Witness {
    pub fn new(tape: &Tape, roots: TextRoots, keeps_output: bool) -> Self {
        let of_files = keeps_output.then(Secrets::default);
        Self { tape: tape.clone(), roots, known_files: HashSet::new(), of_files }
    }

    /// Returns the secrets that only it and the cassette have met.
    pub fn into_secrets(self) -> Secrets {
        let mut secrets = self.of_files.unwrap_or_default();
        if let Some(deck) = &self.tape.0 {
            secrets.absorb(locked(deck).vault().secrets());
        }
        secrets
    }

    fn reads_files(&self) -> bool {
        self.tape.is_there() || self.of_files.is_some()
    }

    fn learn_file(&mut self, event: &FileEvent) {
        let path = &event.location.real;
        if let Some(bytes) = self.sensitive_bytes(event)
            && self.known_files.insert(Digest::of(&bytes).0)
            && let Ok(text) = decode(path, bytes)
        {
            if let Some(deck) = &self.tape.0 {
                locked(deck).vault().learn_file(short_name(path), &text);
            } else if let Some(secrets) = &mut self.of_files {
                secrets.learn_file(short_name(path), &text);
            }
        }
    }

    fn is_sensitive(&self, location: &Location) -> bool {
        let is_sensitive = |path: &String| is_sensitive(Kind::Read, &self.roots.stored(path));
        matches!(location.found, Found::File { holds_data: true, .. })
            && location.storage == Storage::Ours
            && [&location.real, &location.named].into_iter().any(is_sensitive)
    }

    /// Returns the content of a sensitive file that was opened to be read.
    fn sensitive_bytes(
        &self,
        FileEvent { location, action, outcome }: &FileEvent,
    ) -> Option<Vec<u8>> {
        let is_read =
            matches!(action, FileAction::Open { access, .. } if *access != AccessMode::Write);
        if !is_read || matches!(outcome, SyscallResult::Failed(_)) || !self.is_sensitive(location) {
            return None;
        }
        let mut bytes = Vec::new();
        let file = std::fs::File::open(&location.real).ok()?;
        file.take(LONGEST_SENSITIVE_FILE).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// A program of the project's own is no coding agent, whatever its name.
    fn started<'e>(&self, exec: &'e Exec) -> Started<'e> {
        let files = || [&exec.program].into_iter().chain(&exec.script);
        let is_named = |name: &str, file: &Location| {
            short_name(&file.named) == name && !self.roots.stored(&file.real).starts_with("<work>")
        };
        let coding_agent = coding_agents().map(|(_, agent)| agent).find(|agent| {
            let is_installed =
                |file: &Location| agent.installed_in.iter().any(|it| file.real.contains(it));
            files().any(|file| is_named(&agent.program, file) || is_installed(file))
        });
        Started {
            arguments: &exec.arguments,
            is_shell: is_shell(short_name(&exec.program.real)),
            coding_agent: coding_agent.map(|agent| agent.program.as_str()),
        }
    }
}
