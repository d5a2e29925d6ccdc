//! Who learns of what passes the server, through either of its doors.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::net::{IpAddr, SocketAddr};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard};

use super::answers::ModelCalls;
use super::obstacles::Obstacles;
use super::sessions::Sessions;
use super::trust::Trust;
use crate::record::event::Channel;
use crate::record::scope::Scope;
use crate::record::tape::{Tape, locked};
use crate::record::wire::ToolEvent;
use crate::record::wire::mcp::McpMessage;
use crate::url::Origin;

/// What the server tells the trace, in the order in which it happened.
pub enum News {
    Tool(ToolEvent),
    /// A capability of the kind `request`.
    Request {
        pid: u32,
        socket: Channel,
        value: String,
    },
    /// A message inside TLS, where the tracer cannot read it.
    Mcp {
        pid: u32,
        socket: Channel,
        message: McpMessage,
    },
    /// A server's answer to `tools/list` in plain HTTP. The tracer sees that only if the client takes it in
    /// pieces of certain sizes.
    McpTools {
        id: String,
        tools: Vec<(String, String)>,
    },
    /// A model is called on this connection.
    ModelOn(Channel),
}

/// The process that made a connection.
#[derive(Clone)]
pub struct Caller {
    pub pid: u32,
    pub socket: Channel,
    /// The last name of its program's path.
    pub program: String,
    /// Whether `pass_through` lists that program, or one that led to it.
    pub passes: bool,
    pub trust: Arc<Trust>,
}

#[derive(Clone)]
pub struct Audience {
    pub calls: ModelCalls,
    pub tape: Tape,
    /// Only a run under a cassette has one.
    pub scope: Option<Arc<Scope>>,
    pub sessions: Sessions,
    pub seen: Arc<Mutex<Seen>>,
    obstacles: Arc<Mutex<Obstacles>>,
    news: Sender<News>,
}

/// What the server has met of the run's network.
#[derive(Default)]
pub struct Seen {
    /// Each origin and path at which a model was called.
    pub models: HashSet<(Origin, String)>,
    pub has_served_a_service: bool,
    /// Whether each remote peer of a live run ever took a connection.
    reached: BTreeMap<SocketAddr, bool>,
    /// The addresses that a replay made up, and those of their names that the cassette does not know.
    pub made_up: BTreeSet<IpAddr>,
    pub unrecorded_names: BTreeSet<String>,
    /// For each server that gave no reply: to how many requests, and why to the first.
    pub failures: BTreeMap<String, (usize, String)>,
}

impl Seen {
    pub fn note_reach(&mut self, peer: SocketAddr, has_worked: bool) {
        *self.reached.entry(peer).or_default() |= has_worked;
    }

    pub fn unreachable(&self) -> BTreeSet<SocketAddr> {
        self.reached.iter().filter(|(_, has_worked)| !**has_worked).map(|(peer, _)| *peer).collect()
    }
}

impl Audience {
    pub fn new(tape: Tape, scope: Option<Arc<Scope>>, news: Sender<News>) -> Self {
        let (calls, sessions, seen, obstacles) = Default::default();
        Self { calls, tape, scope, sessions, seen, obstacles, news }
    }

    pub fn tell(&self, event: ToolEvent) {
        self.send(News::Tool(event));
    }

    pub fn send(&self, news: News) {
        // The command's traffic must pass even if nobody listens.
        let _ = self.news.send(news);
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        locked(&self.seen)
    }

    pub fn obstacles(&self) -> MutexGuard<'_, Obstacles> {
        locked(&self.obstacles)
    }

    /// Returns the scope of a run that is known to be under a cassette.
    pub fn scope(&self) -> &Scope {
        self.scope.as_ref().expect("the run has a cassette")
    }
}
