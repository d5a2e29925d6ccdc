//! Reads MCP on a client's connection: all of it inside TLS, and on a plain one what the tracer may miss.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::audience::{Audience, Caller, News};
use super::stream::Stream;
use crate::record::wire::mcp::{McpMessage, McpOverHttp};

pub struct McpTap {
    client: Stream,
    /// `None` if the connection is plain.
    caller: Option<Caller>,
    audience: Audience,
    requests: McpOverHttp,
    replies: McpOverHttp,
    /// How many bytes of replies have been read and are not yet written. Each is read first, so that
    /// its news comes before what the client does on it.
    ahead: usize,
}

impl McpTap {
    pub fn new(client: Stream, caller: Option<Caller>, audience: Audience) -> Self {
        let (requests, replies) = Default::default();
        Self { client, caller, audience, requests, replies, ahead: 0 }
    }

    fn tell(&self, messages: Vec<McpMessage>) {
        for message in messages {
            match (&self.caller, message) {
                (&Some(Caller { pid, socket, .. }), message) => {
                    self.audience.send(News::Mcp { pid, socket, message })
                }
                (None, McpMessage::Listed { id, tools }) => {
                    self.audience.send(News::McpTools { id, tools })
                }
                (None, _) => {}
            }
        }
    }
}

impl AsyncRead for McpTap {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.client).poll_read(context, buffer))?;
        let messages = self.requests.feed(&buffer.filled()[before..]);
        self.tell(messages);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for McpTap {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        if self.requests.may_be_mcp && bytes.len() > self.ahead {
            let unread = &bytes[self.ahead..];
            let messages = self.replies.feed(unread);
            self.tell(messages);
            self.ahead = bytes.len();
        }
        let written = ready!(Pin::new(&mut self.client).poll_write(context, bytes))?;
        self.ahead = self.ahead.saturating_sub(written);
        Poll::Ready(Ok(written))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.client).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.client).poll_shutdown(context)
    }
}
