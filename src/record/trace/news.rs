//! Takes in what was told outside the tracer: by our server, and by the agent's own log.

use super::TraceBuilder;
use super::calls::Handle;
use super::mentions::mentions;
use crate::kind::Kind;
use crate::record::event::Channel;
use crate::record::server::News;
use crate::record::wire::ToolEvent;
use crate::run::{ActRecord, ActResult, CallSource, LossCause};

impl TraceBuilder {
    /// Takes in all that came before the next event. The ledger must then turn to that one's process.
    pub(super) fn catch_up(&mut self) {
        while let Ok(news) = self.news.try_recv() {
            match news {
                News::Tool(event) => self.tool_event(event),
                News::Request { pid, socket, value } => self.request(pid, socket, value),
                News::Mcp { pid, socket, message } => {
                    self.ledger.turn_to(pid);
                    self.mcp_over_https(socket, message);
                }
                News::McpTools { id, tools } => self.mcp_tools(&id, tools),
                News::ModelOn(socket) => {
                    self.connections.on(socket).into_iter().for_each(|it| it.is_to_a_model = true);
                }
            }
        }
        let now = self.ledger.now();
        self.sdk_log.catch_up(&mut self.ledger.calls, now);
    }

    fn tool_event(&mut self, event: ToolEvent) {
        let (now, source) = (self.ledger.now(), CallSource::Model);
        let calls = &mut self.ledger.calls;
        match event {
            ToolEvent::Offered { tool } => calls.offer(tool, None),
            ToolEvent::Given { tool, input } => calls.give(&tool, &mentions(&input, &self.folders)),
            ToolEvent::Called { id, tool } => {
                calls.start(Handle { source, id, inbox: None }, tool, now)
            }
            ToolEvent::Answered { id, tool } => {
                calls.answer(source, id.as_deref(), tool.as_deref(), now)
            }
            ToolEvent::Unreadable => self.ledger.lose_in(None, LossCause::ModelReply),
        }
    }

    /// A connection may be kept from one tool call to the next, so a request belongs to the calls that
    /// are open now. If its process has ended, it belongs to those of its connection.
    fn request(&mut self, pid: u32, socket: Channel, value: String) {
        self.ledger.turn_to(pid);
        let stamp = match self.connections.on(socket) {
            Some(connection) if !self.ledger.is_running(pid) => connection.stamp.clone(),
            _ => self.ledger.stamp(),
        };
        let act = ActRecord::new(Kind::Request, value, ActResult::Attempted);
        self.ledger.add_stamped(act, None, &stamp);
    }
}
