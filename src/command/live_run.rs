//! The run that records a cassette, and what the user must allow before that is written.
//!
//! Such a run costs money and has real effects. So if its command then fails for want of a flag, its
//! recording is held privately, and the same command with that flag goes on from it.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::PathBuf;

use camino::Utf8Path;

use super::agent::Agent;
use super::frontend::Frontend;
use super::recorder::{held_folder, new_held_folder};
use crate::cassette::{Cassette, Draft, Exchange};
use crate::config::{ListedName, NameList};
use crate::diagnostic::{Code, Problem, Problems, problem};
use crate::digest::Digest;
use crate::knowledge::{APIS, NETWORK, is_on_the_side};
use crate::secret::Secrets;
use crate::text::{first_few, printable};
use crate::url::split_server;

const DRAFT: &str = "draft.json";
const BUNDLE: &str = "bundle";
/// How many of a host's exchanges are shown.
const SHOWN: usize = 5;

/// What a cassette needs, beyond the flags that its command has.
#[derive(Default)]
pub struct Needs {
    /// The hosts whose replies nobody has allowed to be stored, each with lines that show them.
    store: Vec<(String, Vec<String>)>,
    pub pass_through: BTreeSet<String>,
}

impl Needs {
    pub fn is_empty(&self) -> bool {
        self.store.is_empty() && self.pass_through.is_empty()
    }

    /// Finds the hosts of a draft that are neither allowed nor in the cassette that it replaces.
    pub fn note_services(
        &mut self,
        draft: &Draft,
        agent: &Agent,
        old: &Cassette,
        front: &dyn Frontend,
    ) {
        let mut allowed = agent.name_list(&agent.options.store, front.invocation());
        // To name a relay is to ask for its replies.
        agent.options.relay.iter().for_each(|relay| allowed.add_variable(&relay.variable));
        let mut providers = agent.name_list(&[], front.invocation());
        for provider in &APIS.providers {
            providers.add(&provider.url());
            providers.add_variable(&provider.variable);
        }
        let stored = HashSet::<&String>::from_iter(old.http.iter().map(|it| &it.request));
        let may_be_public = |it: &Exchange| {
            it.request.starts_with("GET ") && is_at(it, |host, path| NETWORK.is_public(host, path))
        };
        // Nobody may have been asked about those.
        let confirmed =
            old.http.iter().filter(|it| !may_be_public(it)).filter_map(Exchange::origin);
        let stored_origins = BTreeSet::from_iter(confirmed);
        for (origin, mut exchanges) in draft.services() {
            if draft.has_model_at(&origin) || providers.has_origin(&origin) {
                // Embeddings and the like go with the turns, but an account's settings do not.
                exchanges.retain(|it| is_at(it, is_on_the_side) && !stored.contains(&it.request));
            } else if stored_origins.contains(&origin) {
                continue;
            }
            if draft.known_at.contains(&origin) {
                exchanges.retain(|it| !may_be_public(it) || !old.http.contains(it));
            } else {
                exchanges.retain(|it| !may_be_public(it));
            }
            if !allowed.has_origin(&origin) && !exchanges.is_empty() {
                let line = |it: &&Exchange| format!("  {}: {}", it.request, it.preview());
                let lines = first_few(SHOWN, exchanges.iter().map(line));
                self.store.push((NameList::entry_for(&origin), lines));
            }
        }
    }

    /// Asks whether to store those replies, if there is a terminal. Returns the hosts that may be.
    pub fn ask(&mut self, front: &dyn Frontend) -> Vec<ListedName> {
        if self.store.is_empty() {
            return Vec::new();
        }
        let lines =
            self.store.iter().flat_map(|(_, lines)| lines).map(|it| format!("{}\n", printable(it)));
        let question = format!(
            "The cassette is to be committed, and would hold these replies, with their secrets masked:\n{}Store the replies of {}?",
            String::from_iter(lines),
            printable(&self.hosts())
        );
        if !front.confirm(&question) {
            return Vec::new();
        }
        self.store.drain(..).map(|(host, _)| ListedName(host)).collect()
    }

    fn hosts(&self) -> String {
        Vec::from_iter(self.store.iter().map(|(host, _)| host.as_str())).join(", ")
    }

    /// Returns the errors that end in the command to run next. `refusals` say what was in the way.
    pub fn to_problems(&self, refusals: Problems, front: &dyn Frontend) -> Problems {
        let mut problems = refusals;
        if !self.store.is_empty() {
            let message = format!(
                "the replies of {} may be private, and are stored only if you say so",
                self.hosts()
            );
            let problem = Problem::new(Code::Usage, message)
                .help("The cassette is to be committed, and would hold these, with their secrets masked:")
                .help_lines(self.store.iter().flat_map(|(_, lines)| lines.clone()))
                .help("With `--pass-through` in place of `--store`, each test calls that host for real.");
            problems.push(problem);
        }
        let mut flags = Vec::new();
        let stored = self.store.iter().map(|(host, _)| ("--store", host));
        for (flag, name) in stored.chain(self.pass_through.iter().map(|it| ("--pass-through", it)))
        {
            flags.extend([flag.to_owned(), name.clone()]);
        }
        let mut words = front.invocation().arguments.clone();
        if let Some(transcript) = front.transcript() {
            words = for_one_scenario(&words, &transcript.borrow().scenario);
        }
        let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.splice(end..end, flags);
        let lead = if self.pass_through.is_empty() {
            "If they may be stored, run:"
        } else {
            "What passes through is real in each test. If that is safe, run:"
        };
        let command = format!("  assay-diff {}", front.invocation().shell_line(&words).text);
        let last = problems.pop().unwrap_or_else(|| problem!(ReplayRefused, "nothing was written"));
        problems.push(last.help(lead).help(command));
        problems
    }
}

/// Returns a suite's arguments, narrowed to one of its scenarios.
fn for_one_scenario(arguments: &[String], scenario: &str) -> Vec<String> {
    let (mut rest, mut words) = (arguments.iter(), Vec::new());
    while let Some(word) = rest.next() {
        if word == "--scenario" {
            rest.next();
        } else if !word.starts_with("--scenario=") {
            words.push(word.clone());
        }
    }
    words.extend(["--scenario".to_owned(), scenario.to_owned()]);
    words
}

/// `is_listed` is given the exchange's host and path.
fn is_at(exchange: &Exchange, is_listed: fn(&str, &str) -> bool) -> bool {
    let (_, rest) = exchange.request.split_once("://").unwrap_or_default();
    let (server, path) = split_server(rest);
    is_listed(server, path)
}

/// Takes out of a live run's draft what its flags have since let pass, and adds what they excuse.
pub fn apply_flags(draft: &mut Draft, agent: &Agent, front: &dyn Frontend) {
    let passed = agent.name_list(&agent.options.pass_through, front.invocation());
    for origin in Vec::from_iter(draft.services().into_keys()) {
        if passed.has_origin(&origin) && !draft.has_model_at(&origin) {
            draft.forget_service(&origin);
        }
    }
    agent.flagged.add_to(draft.cassette_mut());
}

/// The place of one command's held recording.
pub struct Hold<'a> {
    name: String,
    front: &'a dyn Frontend,
}

impl<'a> Hold<'a> {
    /// `subject` is what else the recording depends on, such as the bundle that the command keeps.
    pub fn of(agent: &Agent, subject: &str, front: &'a dyn Frontend) -> Self {
        let (options, here) = (&agent.options, front.invocation().here().ok());
        // A server may answer another token in another way.
        let secrets = Secrets::of(&front.invocation().environment(), &[]);
        let run =
            (here, &agent.folder, &agent.command, &options.cassette, &options.before, secrets);
        let key = Digest::of(format!("{} {run:?} {subject}", env!("CARGO_PKG_VERSION")).as_bytes());
        Self { name: key.hex(16), front }
    }

    fn folder(&self) -> Option<PathBuf> {
        held_folder(&self.name, self.front.invocation())
    }

    /// Returns the draft that is held, and copies its run's bundle. What cannot be read is not held.
    pub fn take_up(&self, bundle: Option<&Utf8Path>) -> Option<Draft> {
        let folder = self.folder()?;
        let draft =
            serde_json::from_reader(BufReader::new(File::open(folder.join(DRAFT)).ok()?)).ok()?;
        if let Some(bundle) = bundle {
            fs::copy(folder.join(BUNDLE), bundle).ok()?;
        }
        self.front.note(&printable(&format!(
            "going on from the last try's recording, so nothing is called again. To record anew, delete {}",
            folder.display()
        )));
        Some(draft)
    }

    /// Holds a recording, and says so. One whose token was refused is not worth it.
    pub fn keep(&self, draft: &Draft, bundle: Option<&Utf8Path>) {
        self.release();
        let is_refused = |exchange: &&Exchange| matches!(exchange.status, Some(401 | 403));
        if let Some((origin, _)) = draft.services().iter().find(|(_, it)| it.iter().all(is_refused))
        {
            let note = format!(
                "{origin} refused every request, so check its token. The next try records anew."
            );
            return self.front.note(&printable(&note));
        }
        let keep = || {
            let folder = new_held_folder(&self.name, self.front.invocation())?;
            bundle.map(|bundle| fs::copy(bundle, folder.join(BUNDLE))).transpose()?;
            let mut file = BufWriter::new(File::create(folder.join(DRAFT))?);
            serde_json::to_writer(&mut file, draft)?;
            file.flush().map(|()| folder)
        };
        let note = match keep() {
            io::Result::Ok(folder) => format!(
                "the live run's recording stays in {} for a day, so the next try need not repeat it",
                folder.display()
            ),
            Err(error) => format!("the live run's recording could not be kept: {error}"),
        };
        self.front.note(&printable(&note));
    }

    pub fn release(&self) {
        if let Some(folder) = self.folder() {
            // Otherwise it goes once it is a day old.
            let _ = fs::remove_dir_all(&folder).map(|()| folder.parent().map(fs::remove_dir));
        }
    }
}
