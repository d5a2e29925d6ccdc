//! Reads MCP over HTTP: a message in a body, or in each of its server-sent events.

use super::{McpMessage, McpReader};
use crate::json::{Documents, Piece};
use crate::model::Api;
use crate::record::wire::Progress;
use crate::record::wire::http::{HttpReader, Part};

/// Reads one direction of one connection.
#[derive(Default)]
pub struct McpOverHttp {
    http: HttpReader,
    documents: Documents,
    lines: McpReader,
    is_model_call: bool,
    /// Whether the replies to these requests may hold MCP.
    pub may_be_mcp: bool,
    pub has_ended: bool,
}

impl McpOverHttp {
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<McpMessage> {
        let mut messages = Vec::new();
        let mut read = |piece: Piece| match piece {
            Piece::Json(json) => messages
                .extend(json.split(|&byte| byte == b'\n').flat_map(|line| self.lines.feed(line))),
            Piece::End => messages.extend(self.lines.feed(b"\n")),
        };
        self.has_ended = self.has_ended
            || Progress::Ended
                == self.http.feed(bytes, &mut |part| match part {
                    Part::Request(line) => {
                        self.is_model_call = is_model_call(&String::from_utf8_lossy(line))
                    }
                    Part::Body(_) if self.is_model_call => {}
                    Part::Body(body) => self.documents.feed(body, &mut read),
                    Part::End => {
                        self.documents = Documents::default();
                        read(Piece::End);
                    }
                    Part::AsksForEvents => self.may_be_mcp = true,
                    Part::Destination(_) => {}
                });
        self.may_be_mcp |= !messages.is_empty();
        messages
    }
}

/// Such a body is long, and is not worth reading. MCP's older transport also posts to `/messages`,
/// with a session.
fn is_model_call(request_line: &str) -> bool {
    request_line
        .split(' ')
        .nth(1)
        .is_some_and(|target| Api::called_at(target).is_some() && !target.contains("session"))
}
