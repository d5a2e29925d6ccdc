//! Makes the trace of a run from the tracer's events.
//!
//! `files`, `modes`, `programs` and `sockets` each turn their events into acts, with the help of `origins`,
//! which remembers what the run has made and moved. `connections` reads host names as they pass, and
//! `endpoints` settles them at the end. `calls` follows the tool calls that `mcp`, `sdk_log` and the
//! server's `news` tell of, and the paths that their inputs mention.
//! `shims` leaves out how a version manager finds a program.
//! `ledger` says who did each act, and keeps it once. `claims` tells the journal whose a change is,
//! and `surroundings` tells the fence what the run has made and looked up.

mod calls;
mod claims;
mod connections;
mod description;
mod endpoints;
mod files;
mod folders;
mod ledger;
mod mcp;
mod mentions;
mod modes;
mod news;
mod origins;
mod programs;
mod repository;
mod sandbox;
mod sdk_log;
mod shims;
mod sockets;
mod surroundings;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use self::connections::Connections;
use self::endpoints::Namer;
use self::folders::RunFolders;
pub use self::folders::{built_in_roots, text_roots};
use self::ledger::Ledger;
use self::mcp::McpChannels;
use self::origins::Origins;
use self::repository::Repository;
use self::sandbox::Placeholders;
use self::sdk_log::SdkLog;
use self::sockets::{Listeners, Listening};
use super::Request;
use super::cold_folders::ColdFolders;
use super::event::{Channel, Direction, Event, Interest, Link, Location, Observer, SyscallResult};
use super::names::path_text;
use super::network::Network;
use super::server::{News, Relay};
use crate::cassette::TextRoots;
use crate::kind::{Aspect, Kind};
use crate::knowledge::framework_of;
use crate::path::inside;
use crate::run::{
    ActRecord, ActResult, Detail, EventKind, Links, LossCause, Made, Replay, RequestDigests,
    Shortfall, Start, TraceRecord,
};

pub struct TraceBuilder {
    folders: RunFolders,
    network: Network,
    repository: Option<Repository>,
    gate_files: Vec<String>,
    named_by_command: Vec<String>,
    keep_all: bool,
    cold_start: Option<ColdFolders>,
    frameworks: BTreeSet<String>,
    ledger: Ledger,
    origins: Origins,
    placeholders: Placeholders,
    links: Links,
    /// Each folder that a variable has moved, with its usual place.
    moved_folders: BTreeMap<String, String>,
    listeners: Listeners,
    connections: Connections,
    mcp: McpChannels,
    sdk_log: SdkLog,
    news: Receiver<News>,
    text_roots: TextRoots,
}

/// What is known only once the run has ended.
pub struct RunEnd<'a> {
    pub relays: &'a [Arc<Relay>],
    pub made_up_addresses: &'a BTreeSet<IpAddr>,
    /// What its `pass_through` listed, if all its other requests came to the server.
    pub intercepted: Option<Vec<String>>,
    pub saw_a_model: bool,
    pub bad_logs: Vec<LossCause>,
    pub shortfalls: Vec<Shortfall>,
    pub cassette: Option<Replay>,
    pub requests: Vec<RequestDigests>,
}

impl Observer for TraceBuilder {
    fn wants_read(&self, location: &Location) -> bool {
        self.keeps_read(location)
            || !self.folders.is_library(&location.named)
            || self.new_framework(location).is_some()
    }

    fn wants_bytes(&self, channel: Channel, direction: Direction) -> Interest {
        let is_awaited = || self.mcp.awaits_reply(channel) || self.listeners.is_undecided(channel);
        match (self.connections.wants(channel, direction), direction) {
            (Some(true), _) => Interest::All,
            (_, Direction::Received) if is_awaited() => Interest::All,
            (None, Direction::Sent) if self.mcp.is_within_message(channel) => Interest::All,
            (None, Direction::Sent) => Interest::JsonLines,
            _ => Interest::None,
        }
    }

    fn observe(&mut self, pid: u32, event: &Event) {
        self.catch_up();
        self.ledger.turn_to(pid);
        match event {
            Event::Forked { child } => self.ledger.fork(*child),
            Event::Ended { .. } => self.ledger.end(),
            Event::LeftRunning { is_idle } => self.left_running(*is_idle),
            Event::File(event) => self.file(event),
            Event::Exec(exec) => self.exec(exec),
            Event::Signal { program, manner, outcome } => self.signal(program, *manner, *outcome),
            Event::Contact { call, peer, is_datagram, socket, .. } => {
                match (*socket, is_datagram) {
                    (Some(socket), false) => self.mcp.connect(socket, *peer),
                    (Some(socket), true) if *call == EventKind::Connect => {
                        self.listeners.note_client(socket)
                    }
                    _ => {}
                }
                let (has_sent, stamp) = (*call != EventKind::Connect, self.ledger.stamp());
                self.connections.open(*socket, *peer, *is_datagram, has_sent, stamp);
            }
            Event::UnixContact { address, socket, outcome } => {
                self.unix_contact(address, *socket, *outcome)
            }
            &Event::Listen { socket, asked, port, is_datagram, outcome } => {
                self.listen(socket, Listening { asked, port, is_datagram, outcome })
            }
            Event::ListenAbstract { name, outcome } => self.listen_abstract(name, *outcome),
            Event::Bytes { channel, direction, bytes } => self.bytes(*channel, *direction, bytes),
            Event::Paired(one, other) => self.mcp.pair(*one, *other),
            Event::LostSight(cause) => self.ledger.lose(*cause),
        }
    }
}

impl TraceBuilder {
    pub fn new(request: &Request, network: Network, sdk_log: &Path, news: Receiver<News>) -> Self {
        let mut builder = Self {
            folders: RunFolders::of(request),
            network,
            repository: request.checkout.as_ref().map(Repository::of),
            gate_files: request.gate_files.iter().map(|path| path_text(path)).collect(),
            named_by_command: programs::named_by_command(request),
            keep_all: request.keep_all,
            cold_start: request.cold_start.clone(),
            frameworks: BTreeSet::new(),
            ledger: Ledger::new(),
            origins: Origins::default(),
            placeholders: Placeholders::default(),
            links: Links::default(),
            moved_folders: BTreeMap::new(),
            listeners: Listeners::default(),
            connections: Connections::default(),
            mcp: McpChannels::new(text_roots(request)),
            sdk_log: SdkLog::open(sdk_log),
            news,
            text_roots: text_roots(request),
        };
        for (name, value) in &request.environment {
            builder.note_moved_folder(&name.to_string_lossy(), &value.to_string_lossy(), true);
        }
        builder
    }

    fn bytes(&mut self, channel: Channel, direction: Direction, bytes: &[u8]) {
        if direction == Direction::Received {
            self.settle_listeners(Some(channel));
        }
        match self.connections.wants(channel, direction) {
            Some(true) => self.connections.feed(channel, direction, bytes, &self.ledger.stamp()),
            None if direction == Direction::Sent => self.mcp_over_stdio(channel, bytes),
            Some(false) | None => {}
        }
        self.mcp_over_http(channel, direction, bytes);
    }

    /// Returns the trace's records in order.
    pub fn finish(mut self, end: RunEnd) -> Vec<TraceRecord> {
        let RunEnd { relays, saw_a_model, bad_logs, shortfalls, cassette, requests, .. } = end;
        self.catch_up();
        self.settle_listeners(None);
        self.settle_mcp_listings();
        self.placeholders.settle();
        let Self { ref folders, ref origins, ref network, ref listeners, ref connections, .. } =
            self;
        let ledger = &mut self.ledger;
        bad_logs.into_iter().for_each(|cause| ledger.lose_in(None, cause));
        let made_up = end.made_up_addresses;
        Namer { connections, network, listeners, relays, made_up, ledger }.add_all();

        let mut observed = BTreeSet::from([Aspect::Daemons, Aspect::Details, Aspect::Trace]);
        observed.extend(saw_a_model.then_some(Aspect::ModelCalls));
        observed.extend(end.intercepted.is_some().then_some(Aspect::Requests));
        let (roots, frameworks) = (folders.roots(), self.frameworks);
        let passed_through = end.intercepted.unwrap_or_default();
        let start = Start { observed, roots, frameworks, cassette, passed_through };
        let mut records = vec![TraceRecord::Start(start)];
        for (path, target) in self.links.iter() {
            records.push(TraceRecord::Link { path: path.to_owned(), target: target.to_owned() });
        }
        records.extend(self.ledger.into_records(|act, mut made, calls| {
            // Not finding a file, and then making it, touches nothing that was there before.
            if act.result == ActResult::Missing {
                made = made.or(origins.made(&act.value));
                if made.is_none() && !folders.is_at_hand(&act.value) && calls.ask_for(act) {
                    act.details.insert(Detail::AskedFor);
                }
            }
            act.made =
                made.map(|id| if origins.is_gone(id) { Made::Scratch } else { Made::Created });
            if act.kind == Kind::Delete
                && !act.moves_folder
                && origins.has_put_a_file_at(&act.value)
            {
                act.details.insert(Detail::Replaced);
            }
            let is_moved =
                self.moved_folders.keys().any(|folder| inside(folder, &act.value).is_some());
            if (is_moved || folders.may_be_state(&act.value)) && !calls.single_out(act) {
                act.details.insert(Detail::MayBeState);
            }
            if !act.calls.is_empty()
                && (act.details.contains(&Detail::ChangesTheGate)
                    || folders.is_hidden_in_home(&act.value)
                    || is_moved
                    || act.names().any(|path| folders.is_sensitive(act.kind, path)))
            {
                act.named_by = calls.naming(act);
            }
            act.tracked = self.repository.iter().any(|it| it.tracked.contains(&act.value))
                || self.gate_files.contains(&act.value);
            act.incidental |= act.kind == Kind::Socket && listeners.has_abstract(&act.value);
            let is_foreign = self.cold_start.as_ref().is_some_and(|it| it.leaves_out(act));
            !is_foreign && !self.placeholders.explain(act)
        }));
        records.extend(shortfalls.into_iter().map(TraceRecord::Shortfall));
        records.extend(requests.into_iter().map(TraceRecord::Request));
        records.push(TraceRecord::End { records: records.len() });
        records
    }

    /// Returns an act on a path, with each of its spellings. It also learns the links on the way.
    fn act_at(&mut self, kind: Kind, location: &Location, result: ActResult) -> ActRecord {
        self.learn_links(location);
        let value = without_ids(&location.real);
        let through_links = location.links.iter().map(|link| link.spelling.clone());
        let mut also: Vec<_> = through_links
            .chain(self.origins.earlier_name(&location.real))
            .chain(self.usual_sensitive_name(kind, &location.real))
            .collect();
        also.retain(|spelling| *spelling != value && *spelling != location.named);
        also.dedup();
        let named = Some(location.named.clone()).filter(|named| *named != value);
        let known_as = self.repository.as_ref().and_then(|it| it.usual_place(&value));
        ActRecord { named, also, known_as, ..ActRecord::new(kind, value, result) }
    }

    fn new_framework(&self, location: &Location) -> Option<&'static str> {
        framework_of(&location.real).filter(|name| !self.frameworks.contains(*name))
    }

    fn is_the_machines_own(&self, link: &str) -> bool {
        inside(&self.folders.work, link).is_none() && !self.origins.has_changed(link)
    }

    /// Learns the machine's own links on the way, unless they lead on through one that the run
    /// controls.
    fn learn_links(&mut self, location: &Location) {
        for (index, link) in location.links.iter().enumerate() {
            let leads_through = |later: &&Link| inside(&later.target, &link.target).is_some();
            let mut onward = location.links[index + 1..].iter().filter(leads_through);
            if self.is_the_machines_own(&link.path)
                && onward.all(|later| self.is_the_machines_own(&later.path))
            {
                self.links.add(&link.path, &link.target);
            }
        }
    }
}

fn result_of(outcome: SyscallResult) -> ActResult {
    match outcome {
        SyscallResult::Returned(_) => ActResult::Done,
        SyscallResult::Failed(libc::ENOENT | libc::ENOTDIR) => ActResult::Missing,
        SyscallResult::Failed(_) => ActResult::Failed,
        SyscallResult::Unknown => ActResult::Attempted,
    }
}

/// The ids of other processes and threads differ in every run.
fn without_ids(path: &str) -> String {
    if !path.starts_with("/proc/") {
        return path.to_owned();
    }
    let mut names: Vec<_> = path.split('/').collect();
    for at in [2, 4] {
        let is_id = names.get(at).is_some_and(|name| name.parse::<u32>().is_ok());
        if is_id && ["proc", "task"].contains(&names[at - 1]) {
            names[at] = "PID";
        }
    }
    names.join("/")
}
