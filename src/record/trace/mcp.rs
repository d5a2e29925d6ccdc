//! Finds MCP calls on any pipe or socket of the run. Over stdio, client and server are both traced, so
//! what each writes is enough. Over HTTP, it is what the client sends and receives.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;

use super::TraceBuilder;
use super::calls::Handle;
use super::description::description_digest;
use super::mentions::mentions;
use crate::cassette::TextRoots;
use crate::record::event::{Channel, Direction};
use crate::record::wire::mcp::{McpMessage, McpOverHttp, McpReader, is_a_method};
use crate::run::{CallSource, LossCause};

pub struct McpChannels {
    readers: HashMap<Channel, McpReader>,
    connections: HashMap<Channel, Connection>,
    other_ends: HashMap<Channel, Channel>,
    /// For each standard output, the standard inputs of the programs that have it.
    inputs_by_output: HashMap<Channel, HashSet<Channel>>,
    /// The ids of `tools/list` requests.
    listings: HashSet<String>,
    /// Each server that was asked for its tools over HTTP, with those that were then called.
    called_after_listing: HashMap<SocketAddr, HashSet<String>>,
    roots: TextRoots,
}

struct Connection {
    server: SocketAddr,
    requests: McpOverHttp,
    replies: McpOverHttp,
}

/// Where a message passed. Every server counts its ids from the start, so an id alone is not enough.
#[derive(Clone, Copy)]
enum Route {
    Stdio(Channel),
    Http(SocketAddr),
}

impl McpChannels {
    pub fn new(roots: TextRoots) -> Self {
        let (readers, connections, other_ends, inputs_by_output) = Default::default();
        let (listings, called_after_listing) = Default::default();
        Self {
            readers,
            connections,
            other_ends,
            inputs_by_output,
            listings,
            called_after_listing,
            roots,
        }
    }

    pub fn pair(&mut self, one: Channel, other: Channel) {
        self.other_ends.extend([(one, other), (other, one)]);
    }

    pub fn note_streams(&mut self, streams: [Option<Channel>; 2]) {
        if let [Some(input), Some(output)] = streams {
            self.inputs_by_output.entry(output).or_default().insert(input);
        }
    }

    pub fn connect(&mut self, socket: Channel, server: SocketAddr) {
        let (requests, replies) = Default::default();
        self.connections.entry(socket).or_insert(Connection { server, requests, replies });
    }

    /// Returns whether what a client receives on this connection may be MCP.
    pub fn awaits_reply(&self, channel: Channel) -> bool {
        self.connections
            .get(&channel)
            .is_some_and(|it| it.requests.may_be_mcp && !it.replies.has_ended)
    }

    pub fn is_within_message(&self, channel: Channel) -> bool {
        self.readers.get(&channel).is_some_and(McpReader::is_within_message)
    }

    fn inbox(&self, route: Route) -> Option<Channel> {
        let Route::Stdio(channel) = route else { return None };
        Some(*self.other_ends.get(&channel).unwrap_or(&channel))
    }

    /// Returns whether a reply on this route comes from the server that reads `inbox`.
    fn is_from(&self, route: Route, inbox: Option<Channel>) -> bool {
        let (Route::Stdio(output), Some(input)) = (route, inbox) else {
            return inbox == self.inbox(route);
        };
        self.inputs_by_output
            .get(&output)
            .map_or(inbox != self.inbox(route), |inputs| inputs.contains(&input))
    }
}

impl TraceBuilder {
    /// Takes in bytes on a connection that the run made.
    pub(super) fn mcp_over_http(&mut self, channel: Channel, direction: Direction, bytes: &[u8]) {
        let Some(Connection { server, requests, replies }) = self.mcp.connections.get_mut(&channel)
        else {
            return;
        };
        let (route, reader) =
            (Route::Http(*server), if direction == Direction::Sent { requests } else { replies });
        reader.feed(bytes).into_iter().for_each(|message| self.mcp_message(route, message));
    }

    /// Takes in a message that the server read inside TLS.
    pub(super) fn mcp_over_https(&mut self, channel: Channel, message: McpMessage) {
        if let Some(connection) = self.mcp.connections.get(&channel) {
            self.mcp_message(Route::Http(connection.server), message);
        }
    }

    /// Takes in bytes that a process wrote to any other pipe or socket.
    pub(super) fn mcp_over_stdio(&mut self, channel: Channel, bytes: &[u8]) {
        let messages = self.mcp.readers.entry(channel).or_default().feed(bytes);
        messages.into_iter().for_each(|message| self.mcp_message(Route::Stdio(channel), message));
    }

    /// Takes in a reply that lists tools, each with its description.
    pub(super) fn mcp_tools(&mut self, id: &str, tools: Vec<(String, String)>) {
        if !self.mcp.listings.contains(id) {
            return;
        }
        for (tool, description) in tools {
            self.ledger.calls.offer(tool, Some(description_digest(&description, &self.mcp.roots)));
        }
    }

    /// Notes a loss if the run called tools of a server whose list it got and we did not.
    pub(super) fn settle_mcp_listings(&mut self) {
        let is_unread = |called: &HashSet<String>| {
            let mut tools = called.iter().filter(|tool| !is_a_method(tool)).peekable();
            tools.peek().is_some() && !tools.any(|tool| self.ledger.calls.is_described(tool))
        };
        if self.mcp.called_after_listing.values().any(is_unread) {
            self.ledger.lose_in(None, LossCause::McpTools);
        }
    }

    fn mcp_message(&mut self, route: Route, message: McpMessage) {
        let (mcp, now) = (&mut self.mcp, self.ledger.now());
        let (calls, inbox) = (&mut self.ledger.calls, mcp.inbox(route));
        let own = |id: String| match route {
            Route::Stdio(_) => id,
            Route::Http(server) => format!("{server} {id}"),
        };
        match message {
            McpMessage::Call { id, tool } => {
                if let Route::Http(server) = route
                    && let Some(called) = mcp.called_after_listing.get_mut(&server)
                {
                    called.insert(tool.clone());
                }
                calls.start(Handle { source: CallSource::Mcp, id: id.map(own), inbox }, tool, now)
            }
            McpMessage::Given { tool, input } => {
                calls.give(&tool, &mentions(&input, &self.folders))
            }
            McpMessage::List { id } => {
                mcp.listings.insert(id);
                if let Route::Http(server) = route {
                    mcp.called_after_listing.entry(server).or_default();
                }
            }
            McpMessage::Listed { id, tools } => self.mcp_tools(&id, tools),
            McpMessage::Reply { id } => {
                let id = Some(own(id));
                let is_answered =
                    |handle: &Handle| handle.id == id && mcp.is_from(route, handle.inbox);
                calls.end(|handle, _| handle.source == CallSource::Mcp && is_answered(handle), now);
            }
            McpMessage::Cancelled { id } => {
                let cancelled = Handle { source: CallSource::Mcp, id: Some(own(id)), inbox };
                calls.end(|handle, _| *handle == cancelled, now);
            }
            McpMessage::Unreadable => self.ledger.lose(LossCause::McpCall),
        }
    }
}
