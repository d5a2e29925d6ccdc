//! MCP's older transport. Its client keeps one stream open, which first names a URL to post to. The
//! reply to each post then comes on that stream.
//!
//! A cassette has the stream with its first event alone, and each later event as the text of the post
//! that it answers. A replay sends that text on the stream again, when the post comes.

use std::convert::Infallible;
use std::io::{self, Write};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use hyper::body::{Body, Bytes, Frame};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::tap::{BodyReader, End};
use crate::cassette::{HttpReply, HttpRequest};
use crate::json::Verbatim;
use crate::record::tape::{Tape, locked};

#[derive(Clone, Default)]
pub struct Sessions(Arc<Mutex<Vec<Session>>>);

struct Session {
    origin: String,
    /// The URL to post to, which may be relative.
    inbox: String,
    /// In a live run, the posts that await their replies, each with its number in the cassette.
    posts: Vec<(usize, HttpRequest)>,
    /// In a replay, the stream.
    events: Option<UnboundedSender<Bytes>>,
}

impl Session {
    fn takes(&self, post: &HttpRequest) -> bool {
        post.method == "POST"
            && post.origin == self.origin
            && (post.target.ends_with(&self.inbox) || self.inbox.ends_with(&post.target))
    }
}

/// Returns the URL that a stream names, if its first event does so.
fn inbox_in(events: &[u8]) -> Option<String> {
    let mut lines = str::from_utf8(events).ok()?.lines().filter(|it| !it.starts_with(':'));
    let mut field = |name| Some(lines.find(|line| !line.is_empty())?.strip_prefix(name)?.trim());
    (field("event:")? == "endpoint").then(|| field("data:"))?.map(str::to_owned)
}

fn accepted(events: Vec<u8>) -> HttpReply {
    HttpReply { status: 202, headers: Vec::new(), body: events }
}

impl Sessions {
    fn open(&self, stream: &HttpRequest, inbox: String, events: Option<UnboundedSender<Bytes>>) {
        let session = Session { origin: stream.origin.clone(), inbox, posts: Vec::new(), events };
        locked(&self.0).push(session);
    }

    /// In a replay, returns a stream that stays open, if this reply begins a session.
    pub fn reopen(&self, sent: &HttpRequest, reply: &HttpReply) -> Option<OpenStream> {
        let inbox = inbox_in(&reply.body).filter(|_| sent.method == "GET")?;
        let (sender, receiver) = unbounded_channel();
        sender.send(reply.body.clone().into()).ok()?;
        self.open(sent, inbox, Some(sender));
        Some(OpenStream(receiver))
    }

    /// In a replay, moves the body of a reply to the stream of its session, if it has one.
    pub fn divert(&self, post: &HttpRequest, reply: &mut HttpReply) {
        let sessions = locked(&self.0);
        let session = sessions.iter().rfind(|session| session.takes(post));
        if let Some(events) = session.and_then(|session| session.events.as_ref())
            && reply.status == 202
        {
            // The client may have left.
            let _ = events.send(std::mem::take(&mut reply.body).into());
        }
    }

    /// In a live run, returns whether a post belongs to a session, whose stream then records it.
    pub fn await_reply(&self, number: usize, post: &HttpRequest, tape: &Tape) -> bool {
        let mut sessions = locked(&self.0);
        let Some(session) = sessions.iter_mut().rfind(|it| it.takes(post)) else { return false };
        tape.hear_http(number, post, accepted(Vec::new()));
        session.posts.push((number, post.clone()));
        true
    }

    /// Returns the post that an event answers.
    fn answered_by(&self, inbox: &str, event: &[u8]) -> Option<(usize, HttpRequest)> {
        let data = str::from_utf8(event).ok()?.lines().filter_map(|it| it.strip_prefix("data:"));
        let message = Verbatim::parse(&String::from_iter(data))?;
        let id = message.get("id").filter(|_| message.get("method").is_none())?;
        let mut sessions = locked(&self.0);
        let posts = &mut sessions.iter_mut().rfind(|session| session.inbox == inbox)?.posts;
        Some(posts.remove(posts.iter().position(|(_, post)| post.rpc_ids().contains(id))?))
    }
}

/// Records a live stream of events. One that begins no session goes to `whole`, as any reply does.
pub struct StreamRecorder {
    pub sessions: Sessions,
    pub tape: Tape,
    pub number: usize,
    pub sent: HttpRequest,
    pub head: HttpReply,
    pub whole: Box<dyn BodyReader>,
    pub state: StreamState,
}

#[derive(Default)]
pub struct StreamState {
    is_plain: bool,
    inbox: Option<String>,
    /// The event that has not ended, and those since the last reply.
    event: Vec<u8>,
    unanswered: Vec<u8>,
}

impl StreamRecorder {
    fn end_event(&mut self) {
        let Self { sessions, tape, state, .. } = self;
        let event = std::mem::take(&mut state.event);
        // A comment only keeps the connection alive.
        if event.starts_with(b":") || event.trim_ascii().is_empty() {
            return;
        }
        if let Some(inbox) = &state.inbox {
            state.unanswered.extend(&event);
            if let Some((number, post)) = sessions.answered_by(inbox, &event) {
                tape.hear_http(number, &post, accepted(std::mem::take(&mut state.unanswered)));
            }
        } else if let Some(inbox) = inbox_in(&event) {
            tape.hear_http(self.number, &self.sent, HttpReply { body: event, ..self.head.clone() });
            sessions.open(&self.sent, state.inbox.insert(inbox).clone(), None);
        } else {
            state.is_plain = true;
        }
    }
}

impl Write for StreamRecorder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.state.inbox.is_none() {
            self.whole.write_all(bytes)?;
        }
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.state.is_plain {
                break;
            }
            self.state.event.extend(line);
            if self.state.event.ends_with(b"\n\n") || self.state.event.ends_with(b"\n\r\n") {
                self.end_event();
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl BodyReader for StreamRecorder {
    fn finish(&mut self, end: End) {
        if self.state.inbox.is_none() {
            self.whole.finish(end);
        }
    }
}

/// The body of a replayed stream, which ends only with the run.
pub struct OpenStream(UnboundedReceiver<Bytes>);

impl Body for OpenStream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.0.poll_recv(context).map(|bytes| Some(Ok(Frame::data(bytes?))))
    }
}
